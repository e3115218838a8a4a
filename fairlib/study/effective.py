"""Weighted counts, and how many independent people of equal weight they are worth.

Two independent columns seem related as they would among W² / (S·u₁·u₂ + P·ρ₁·ρ₂) such people. W sums the weights,
S their squares, and P the products of weights of two rows in one cluster. A column's u is 1 unless its levels differ in
weight, and its ρ is how alike it is within clusters. This is Kish's size (1965) with the inflation of Scott and Holt
(1982), so clusters cost nothing unless both columns are alike within them.
"""

from collections.abc import Hashable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from fairlib.stats.clustered_pairs import shared_in_clusters
from fairlib.stats.intervals import divide
from fairlib.stats.revealing import Revealed, reveals
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.study.sampling import EFFECTIVE, Sampling
from fairlib.table.cache import cached
from fairlib.table.rows import Axis, FrameRows, Rows

_ROUNDING = 1e-9  # of a sum of squared weights


class Weighted:
    """Rows in memory with their weights and clusters. `rows` counts real people, and `view` adds up weights."""

    def __init__(self, rows: FrameRows, sampling: Sampling) -> None:
        self.rows, self.cache = rows, rows.cache
        self.key: Hashable = (rows.key, sampling)
        self.weights = sampling.weights(rows)
        self.squares = self.weights**2
        self.view = rows.adding_up(self.weights)
        cluster = sampling.units(rows).cluster
        self.cluster = None if cluster is None else pd.factorize(cluster)[0]
        self.nbytes = 3 * self.weights.nbytes

    @cached_property
    def squares_view(self) -> FrameRows:
        return self.rows.adding_up(self.squares)

    @cached_property
    def _pairs(self) -> float:
        return self._within_clusters(self.weights)

    def sizes(self, axes: Sequence[Axis]) -> np.ndarray:
        """The effective sample size for each pair of these axes."""
        unevenness, likeness = np.array([self._traits(axis) for axis in axes]).T
        variance = self.squares.sum() * np.outer(unevenness, unevenness) + self._pairs * np.outer(likeness, likeness)
        return (self.weights.sum() ** 2 / variance).clip(1, self.rows.length)

    def size(self, first: Axis, second: Axis) -> float:
        """The same for one pair, and less where its rows are seen to go together more than the two ρ would have it."""
        size = float(self.sizes([first, second])[0, 1])
        if self.cluster is None or not self._pairs:
            return size
        alone = self.squares.sum() * self._traits(first)[0] * self._traits(second)[0]
        together = shared_in_clusters(self.rows.codes(*first), self.rows.codes(*second), self.weights, self.cluster)
        return float(np.clip(self.weights.sum() ** 2 / (alone + max(together, 0)), 1, size))

    def cluster_inflation(self, first: Axis, second: Axis) -> float:
        """What clusters divide the effective sample size of two axes by."""
        (unevenness, likeness), (other_unevenness, other_likeness) = self._traits(first), self._traits(second)
        return 1 + self._pairs * likeness * other_likeness / (self.squares.sum() * unevenness * other_unevenness)

    def reveals(self, secret: Axis, feature: Axis) -> Revealed:
        if not self.rows.length:
            return Revealed(np.nan, np.nan)
        table = self.view.count(secret, feature)
        size = self.size(secret, feature)
        score, chance_range = reveals(table, size)
        usual_weight = self.squares.sum() / self.weights.sum() * self._traits(secret)[0] * self._traits(feature)[0]
        heavier = _weight_behind_the_excess(table, self.squares_view.count(secret, feature)) / usual_weight
        return Revealed(score, chance_range * max(1.0, heavier))

    def likeness(self, values: np.ndarray) -> float:
        """A number's correlation within clusters, from 0 to 1."""
        if not self._pairs:
            return 0.0
        scores = self.weights * (values - np.average(values, weights=self.weights))
        spread = scores @ scores / self.squares.sum()
        return min(1.0, self._within_clusters(scores) / self._pairs / spread) if spread else 0.0

    def inflation(self, shares: np.ndarray, likeness: float) -> float:
        """What clusters multiply the variance of Σ share × value by, for a value that is this alike within them."""
        return 1 + likeness * self._within_clusters(shares) / (shares @ shares)

    def contrast(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Each row's share in the difference between the weighted means of two sets of rows."""
        one, other = np.where(first, self.weights, 0), np.where(second, self.weights, 0)
        return one / one.sum() - other / other.sum()

    def _within_clusters(self, scores: np.ndarray) -> float:
        """The products of two different rows' scores, over all pairs that share a cluster; at least 0."""
        if self.cluster is None:
            return 0.0
        totals, alone = np.bincount(self.cluster, scores), scores @ scores
        products = float(totals @ totals - alone)
        return products if products > _ROUNDING * alone else 0.0

    @cached
    def _traits(self, axis: Axis) -> tuple[float, float]:
        """The u and ρ of a column of levels."""
        level, _ = pd.factorize(self.rows.codes(*axis))
        shares = np.bincount(level, self.weights) / self.weights.sum()
        freedom = len(shares) - 1
        if not freedom:
            return 1.0, 0.0
        alone = self.squares @ (1 / shares - 1)[level]
        unevenness = alone / freedom / self.squares.sum()
        if self.cluster is None or not self._pairs:
            return unevenness, 0.0
        cell, cells = pd.factorize(self.cluster * len(shares) + level)
        in_cells, in_clusters = np.bincount(cell, self.weights), np.bincount(self.cluster, self.weights)
        together = in_cells**2 @ (1 / shares[cells % len(shares)]) - in_clusters @ in_clusters
        return unevenness, max(0.0, (together - alone) / freedom / self._pairs)


def _weight_behind_the_excess(table: np.ndarray, squares: np.ndarray) -> float:
    """The usual weight in the cells that are fuller than chance: a few heavy rows in one can pass for a pattern."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    full = table > expected
    found, expected = table[full], expected[full]
    excess = found * np.log(found / expected) - (found - expected)
    return float(divide(excess @ (squares[full] / found), excess.sum()))


@cached
def weighted(rows: Rows, sampling: Sampling) -> Weighted:
    """All rows where they are in memory, else a seeded sample."""
    return Weighted(rows.at_hand(), sampling)


def estimated(data: Dataset, rows: Rows) -> Rows:
    """What to count for an estimate: weights where there is a design, else people."""
    return weighted(rows, data.sampling).view if data.sampling else rows


def revealed_in(rows: Rows, sampling: Sampling | None, secret: Axis, feature: Axis) -> Revealed:
    return weighted(rows, sampling).reveals(secret, feature) if sampling else reveals(rows.count(secret, feature))


def at_effective_size(data: Dataset, people: People, rows: Rows) -> People:
    """Who is behind a figure from `weighted(rows)`."""
    return people.sampled(rows.at_hand().people).under(EFFECTIVE) if data.sampling else people
