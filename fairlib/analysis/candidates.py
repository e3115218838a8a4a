"""Score every conjunction of an anchor condition and up to two more, from count tables alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairlib.analysis.conditions import Condition, membership
from fairlib.data.cuts import Cut
from fairlib.data.pairs import level_starts, pair_strips
from fairlib.data.rows import FrameRows
from fairlib.stats.intervals import divide
from fairlib.stats.significance import z_statistic

_WORTH_A_LOOK = 2.5  # in standard errors
_COST_OF_A_CONDITION = 14  # in deviance: more than the best of a few hundred idle conditions adds by chance
_MUCH_WIDER = 1.2  # a condition must widen the gap by this factor, however sure it is
_KEPT_PER_ANCHOR = 100


@dataclass(frozen=True)
class Candidate:
    conditions: tuple[Condition, ...]  # the anchor first
    counts: tuple[float, float, float, float]  # events and total, then the same for those it is compared with
    merit: float
    support: float  # in standard errors: how much its least needed condition adds


@dataclass(frozen=True)
class Search:
    """`event` has level 0 for an event. With `like_for_like`, a subgroup is compared with those who meet its other
    conditions but not its anchor; otherwise with everyone else."""

    rows: FrameRows
    event: Cut
    conditions: Mapping[Cut, Sequence[Condition]]
    smallest: int
    like_for_like: bool
    higher_is_better: bool

    def candidates(self, anchor: Cut, context: Sequence[Cut]) -> tuple[list[Candidate], np.ndarray]:
        """The promising subgroups anchored on one column, and how many of each depth were large enough to test."""
        others = [condition for cut in context for condition in self.conditions[cut]]
        cube = self._cube(anchor, context, others)
        everyone = cube.sum(axis=0)
        known = everyone - cube[anchor.blank]
        first, second = np.triu_indices(len(others) + 1, 1)
        first, second = np.append(0, first), np.append(0, second)
        found, tested = [], np.zeros(3)
        for condition in self.conditions[anchor]:
            inside = cube[list(condition.levels)].sum(axis=0)
            rest = (known if self.like_for_like else everyone[:, :1, :1]) - inside
            large = (inside[1, first, second] >= self.smallest) & (rest[1, first, second] >= self.smallest)
            i, j = first[large], second[large]
            tested += np.bincount((i > 0).astype(int) + (j > 0), minlength=3)
            z = z_statistic(*inside[:, i, j], *rest[:, i, j])
            i, j, z = (values[abs(z) > _WORTH_A_LOOK] for values in (i, j, z))
            own, other = inside[:, i, j], rest[:, i, j]

            support = abs(z)
            for dropped, kept in ((j, i), (i, j)):
                if self.like_for_like:
                    adds = _widening(own, other, inside[:, 0, kept] - own, rest[:, 0, kept] - other, np.sign(z))
                    wider = divide(_gap(own, other), abs(_gap(inside[:, 0, kept], rest[:, 0, kept])).clip(min=1e-12))
                    adds = np.where(abs(wider) >= _MUCH_WIDER, adds, 0)
                else:
                    adds = np.sign(z) * z_statistic(*own, *(inside[:, 0, kept] - own))
                support = np.where(dropped > 0, np.minimum(support, adds), support)
            if not self.like_for_like:
                support = np.minimum(support, np.sign(z) * z_statistic(*own, *(everyone[:, i, j] - own)))

            merit = _deviance(own, other) - _COST_OF_A_CONDITION * ((i > 0).astype(int) + (j > 0))
            if self.like_for_like:
                # A gap can be told from either side. Tell it from the harmed one, unless the favoured side is the
                # one that departs from its usual rate. A favoured majority is only the norm.
                favoured = (z > 0) == self.higher_is_better
                moved, others_moved = (
                    abs(_gap(side, whole[:, 0, :1] - side)) for side, whole in ((own, inside), (other, rest))
                )
                merit *= np.where(favoured, np.where(moved > 2 * others_moved, 1.001, 0.3), 1)
                support = np.where(favoured & (own[1] > other[1]) & ~(moved > 2 * others_moved), 0, support)
            best = np.flatnonzero(support > _WORTH_A_LOOK)
            for at in best[np.argsort(-merit[best], kind="stable")[:_KEPT_PER_ANCHOR]]:
                conditions = (condition, *(others[index - 1] for index in (i[at], j[at]) if index))
                found.append(Candidate(conditions, (*own[:, at], *other[:, at]), merit[at], support[at]))
        return found, tested

    def _cube(self, anchor: Cut, context: Sequence[Cut], conditions: Sequence[Condition]) -> np.ndarray:
        """Events and totals by the anchor's level and two conditions, where condition 0 is always true."""
        given = (anchor, self.event)
        if not context:
            cube = self.rows.count(given).astype(float)
        else:
            starts = level_starts(context)
            levels = np.zeros((anchor.size * 2, starts[-1], starts[-1]))
            for start, strip in zip(starts, pair_strips(self.rows, context, given), strict=False):
                levels[:, start : start + strip.shape[1], start:] = strip
                levels[:, start:, start : start + strip.shape[1]] = strip.swapaxes(1, 2)
            meets = np.column_stack([np.arange(starts[-1]) < starts[1], membership(context, conditions)])
            cube = meets.T @ levels @ meets
        cube = cube.reshape(anchor.size, 2, len(conditions) + 1, -1)
        cube[:, 1] += cube[:, 0]
        return cube


def _gap(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    return divide(*own) - divide(*other)


def _widening(
    own: np.ndarray, other: np.ndarray, own_outside: np.ndarray, other_outside: np.ndarray, sign: np.ndarray
) -> np.ndarray:
    """By how many standard errors the gap is wider here than outside, both in points and in odds."""
    cells = np.array([own, other, own_outside, other_outside])
    events, total = cells[:, 0] + 0.5, np.where(cells[:, 1] > 0, cells[:, 1] + 1, np.nan)
    share, contrast = events / total, np.array([1, -1, -1, 1])
    in_points = contrast @ share / np.sqrt((share * (1 - share) / total).sum(axis=0))
    in_odds = contrast @ np.log(share / (1 - share)) / np.sqrt((1 / (total * share * (1 - share))).sum(axis=0))
    return np.minimum(sign * in_points, sign * in_odds)


def _deviance(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    def fit(events: np.ndarray, total: np.ndarray) -> np.ndarray:
        parts = np.array([events, total - events])
        return (parts * np.log(parts.clip(min=1) / total)).sum(axis=0)

    return 2 * (fit(*own) + fit(*other) - fit(*(own + other)))
