"""Tables of people with survey weights or clusters: shares are weighted, and judged at their effective sample size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairlib.stats.comparison import Columns
from fairlib.stats.intervals import Z95, divide
from fairlib.stats.rates import Rate
from fairlib.stats.shares import Shares
from fairlib.stats.student import t95

_WEIGHTS, _SQUARES, _POOLED_SQUARES = range(3)
_FEWEST_CLUSTERS = 5  # fewer cannot show how alike a cluster's rows are, so each counts as one person


@dataclass(frozen=True)
class WeighedShares(Shares):
    """`events` and `total` are real people. The value and its interval are those of `worth`."""

    worth: Shares = field(kw_only=True)

    def __getitem__(self, index: Any) -> "WeighedShares":
        return WeighedShares(self.events[index], self.total[index], worth=self.worth[index])

    @property
    def value(self) -> np.ndarray:
        return self.worth.value

    def describe(self) -> Columns:
        return self.worth.describe() | {"events": self.events.astype(np.int64), "total": self.total.astype(np.int64)}


def effective(shares: Shares) -> Shares:
    """The same shares, among as many independent people as they are worth."""
    return shares.worth if isinstance(shares, WeighedShares) else shares


@dataclass(frozen=True, eq=False)
class Weighed:
    """People by cell. With a design, `design` stacks three more such tables, as `design_sums` makes them."""

    people: np.ndarray
    design: np.ndarray | None = None

    @property
    def weights(self) -> np.ndarray:
        return self.people if self.design is None else self.design[_WEIGHTS]

    @property
    def squares(self) -> np.ndarray:
        """What each cell adds to a variance."""
        return self.people if self.design is None else self.design[_SQUARES]

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> "Weighed":
        return Weighed(change(self.people), None if self.design is None else np.array([*map(change, self.design)]))

    def __getitem__(self, index: Any) -> "Weighed":
        return self.map(lambda table: table[index])

    def sum(self, axis: int | tuple[int, ...]) -> "Weighed":
        return self.map(lambda table: table.sum(axis=axis))

    def pooled(self, axis: int | tuple[int, ...]) -> "Weighed":
        """The sum over groups, which may share clusters."""
        if self.design is None:
            return self.sum(axis)
        return Weighed(self.people, self.design[[_WEIGHTS, _POOLED_SQUARES, _POOLED_SQUARES]]).sum(axis)

    def shares(self, rate: Rate) -> Shares:
        """From confusion cells in the last dimension."""
        if self.design is None:
            return Shares(*rate.count(self.people))
        (weight_of_events, weight), (squares_of_events, squares) = rate.count(self.weights), rate.count(self.squares)
        value = divide(weight_of_events, weight).clip(0, 1)
        # Kish's size is too large where the rarer outcome has the heavier weights, so the linearised one caps it.
        spread = squares_of_events * (1 - value) ** 2 + (squares - squares_of_events) * value**2
        size = np.nan_to_num(weight**2 * np.fmin(divide(1, squares), divide(value * (1 - value), spread)))
        return WeighedShares(*rate.count(self.people), worth=Shares(np.nan_to_num(value) * size, size))


def design_sums(weights: np.ndarray, squares: np.ndarray, effects: np.ndarray) -> np.ndarray:
    """From tables by group: the weights, and their squares times each group's and everyone's `cluster_effects`."""
    by_group = effects[:-1].reshape(-1, *[1] * (squares.ndim - 1))
    return np.array([weights, squares * by_group, squares * effects[-1]])


def decision_outcomes(positive: np.ndarray, old: np.ndarray, new: np.ndarray) -> list[np.ndarray]:
    """What the rates of two decisions, and their changes, are made of."""
    return [positive, old, new, new == positive, new.astype(int) - old]


def cluster_effects(
    outcomes: Sequence[np.ndarray], weights: np.ndarray, cluster: np.ndarray | None, group: np.ndarray, groups: int
) -> np.ndarray:
    """How many times clusters multiply a variance, in each group and lastly among everyone."""
    if cluster is None:
        return np.ones(groups + 1)
    by_group = _largest_effects(outcomes, weights, cluster, group, groups)
    return np.append(by_group, _largest_effects(outcomes, weights, cluster, np.zeros_like(group), 1))


def _largest_effects(
    outcomes: Sequence[np.ndarray], weights: np.ndarray, cluster: np.ndarray, group: np.ndarray, groups: int
) -> np.ndarray:
    """The largest over the outcomes. It is at least 1, and at most what counts each cluster as one person."""
    keys, part = np.unique(cluster.astype(np.int64) * groups + group, return_inverse=True)

    def by_row(scores: np.ndarray) -> np.ndarray:
        return np.bincount(group, scores**2, groups)

    def by_cluster(scores: np.ndarray) -> np.ndarray:
        return np.bincount(keys % groups, np.bincount(part, scores) ** 2, groups)

    total = np.bincount(group, weights, groups)
    largest = np.full(groups, np.nan)
    for outcome in outcomes:
        mean = divide(np.bincount(group, weights * outcome, groups), total)
        scores = weights * (outcome - mean[group])
        largest = np.fmax(largest, divide(by_cluster(scores), by_row(scores)))
    clusters = divide(total**2, by_cluster(weights))
    freedom = np.where(clusters >= _FEWEST_CLUSTERS, clusters - 1, np.nan)
    for_few_clusters = clusters / freedom * (t95(freedom) / Z95) ** 2
    most = divide(by_cluster(weights), by_row(weights))
    return np.fmax(1, np.fmin(largest * for_few_clusters, most))
