"""How each λ did on held-out people, and which of its changes from λ = 0 are beyond chance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairlib.stats.intervals import divide, spread
from fairlib.stats.rates import FN, FP, RATES, SCORES, TN, TP
from fairlib.stats.shares import Shares
from fairlib.stats.weighed import Weighed, effective
from fairlib.table.limits import SMALL_GROUP

_SIZES_TO_JUDGE = (SMALL_GROUP, 5, 1)  # the first that two groups reach
_NEARLY_NOBODY = 0.05  # of the number who have the rarer outcome
_DRAWS = 4000
_ADDED_PEOPLE = 2
_TAIL = 0.025


def lottery_accuracy(base_rate: np.ndarray, selected: np.ndarray) -> np.ndarray:
    """The accuracy of selecting this share by lot."""
    return base_rate * selected + (1 - base_rate) * (1 - selected)


@dataclass(frozen=True, eq=False)
class Scorecard:
    """`counts` holds people by λ, group, decision at λ = 0 and confusion cell. Position 0 is λ = 0.

    With survey weights or clusters, `design` has their sums in the same cells, as in `Weighed`.
    """

    counts: np.ndarray
    compared: np.ndarray
    design: np.ndarray | None = None

    @property
    def _weighed(self) -> Weighed:
        return Weighed(self.counts, self.design)

    def shares(self, position: int, rate: str) -> Shares:
        return self._weighed[position].sum(axis=1).shares(RATES[rate])

    def overall(self, rate: str) -> Shares:
        """Among everyone, at each λ."""
        return self._weighed.pooled(axis=(1, 2)).shares(RATES[rate])

    def judged(self, rate: str) -> np.ndarray:
        """The groups that set this rate's gap. They are fixed at λ = 0, so that every λ is judged on the same ones."""
        total = self.shares(0, rate).total
        for size in _SIZES_TO_JUDGE:
            groups = np.flatnonzero(self.compared & (total >= size))
            if len(groups) > 1:
                break
        return groups

    def gap(self, position: int, score: str, statements: int = 1) -> tuple[float, float, float]:
        """The largest minus the smallest group value, and its interval. For equalized odds, the wider of two."""
        spreads = []
        for rate in SCORES[score]:
            shares, judged = effective(self.shares(position, rate)), self.judged(rate)
            if not shares.total[judged].all():
                return np.nan, np.nan, np.nan
            spreads.append(spread(shares.events[judged], shares.total[judged], statements * len(SCORES[score])))
        return tuple(np.max(spreads, axis=0).tolist())

    def impact_ratio(self, position: int, adverse: bool) -> float:
        """The lowest rate of favourable decisions over the highest, among the judged groups."""
        shares, judged = effective(self.shares(position, "selection_rate")), self.judged("selection_rate")
        if len(judged) < 2:
            return np.nan
        favoured = shares.total - shares.events if adverse else shares.events
        rates = favoured[judged] / shares.total[judged]
        return float(divide(rates.min(), rates.max()))

    def table(self, score: str, adverse: bool = False) -> pd.DataFrame:
        accuracy = self.overall("accuracy").describe()
        gap, low, high = np.array([self.gap(position, score) for position in range(len(self.counts))]).T
        return pd.DataFrame(
            {"accuracy": accuracy["value"], "gap": gap}
            | {"accuracy_low": accuracy["low"], "accuracy_high": accuracy["high"], "gap_low": low, "gap_high": high}
            | {"correct": accuracy["events"], "total": accuracy["total"]}
            | {"selected": self.overall("selection_rate").value}
            | {"impact_ratio": [self.impact_ratio(position, adverse) for position in range(len(self.counts))]}
        )

    @cached_property
    def decides_alike(self) -> np.ndarray:
        """For each λ, whether all or nearly all people get one answer, which closes a gap and tells nobody apart."""

        def minority(shares: Shares) -> np.ndarray:
            return np.minimum(shares.events, shares.total - shares.events)

        return minority(self.overall("selection_rate")) <= _NEARLY_NOBODY * minority(self.overall("base_rate"))

    def moved(self, position: int) -> dict[str, np.ndarray]:
        """Each group's people, and how many of them gain and lose a positive decision."""
        selected, people = RATES["selection_rate"].count(self.counts[position])
        return {"total": people.sum(axis=1), "gain": selected[:, 0], "lose": people[:, 1] - selected[:, 1]}

    def accuracy_direction(self, position: int, statements: int = 1) -> int:
        """1 for a rise beyond chance, −1 for such a fall, else 0."""
        before, after = _redrawn(self._weighed[position].pooled(axis=0)[None], "accuracy")
        return int(_direction(after - before, statements)[0])

    def rate_directions(self, position: int, rate: str, statements: int = 1) -> np.ndarray:
        """The same for each judged group's rate."""
        judged = self.judged(rate)
        before, after = _redrawn(self._weighed[position, judged], rate)
        return _direction(after - before, statements * len(judged))

    def gap_direction(self, position: int, score: str, statements: int = 1) -> int:
        """The same for a gap. The wider of the two gaps must itself be beyond chance."""
        (start, start_low, _), (now, now_low, _) = (self.gap(at, score, statements) for at in (0, position))
        if np.isnan(now - start) or (now_low if now > start else start_low) <= 0:
            return 0
        redrawn = [_redrawn(self._weighed[position, self.judged(rate)], rate) for rate in SCORES[score]]
        before, after = np.max([np.ptp(rates, axis=-1) for rates in redrawn], axis=0)
        direction = int(_direction(after - before, statements))
        return direction if direction == np.sign(now - start) else 0


def _redrawn(counts: Weighed, rate: str) -> tuple[np.ndarray, np.ndarray]:
    """A rate by draw and group, at λ = 0 and at the λ of these counts, for the same redrawn people.

    This is Rubin's Bayesian bootstrap (1981). Two more people, spread over each group's cells, keep a handful of
    changed decisions from looking certain. Each cell is drawn with the mean and variance of its weight.
    """
    weights, squares = counts.weights, counts.squares
    person = np.nan_to_num(divide(squares.sum(axis=(1, 2)), weights.sum(axis=(1, 2))), nan=1)[:, None, None]
    added = _ADDED_PEOPLE / weights[0].size
    mean, variance = weights + added * person, squares + added * person**2
    scale = variance / mean
    drawn = np.random.default_rng(0).gamma(mean / scale, scale, size=(_DRAWS, *weights.shape))
    before = np.zeros((_DRAWS, len(weights), 4))
    before[..., [TN, FP]] = drawn[..., TN] + drawn[..., FP]
    before[..., [FN, TP]] = drawn[..., FN] + drawn[..., TP]
    return divide(*RATES[rate].count(before)), divide(*RATES[rate].count(drawn.sum(axis=2)))


def _direction(changes: np.ndarray, statements: int) -> np.ndarray:
    """The sign of a change whose interval leaves out 0, with Bonferroni's correction."""
    low, high = np.quantile(changes, [_TAIL / statements, 1 - _TAIL / statements], axis=0)
    return np.select([low > 0, high < 0], [1, -1], 0)
