"""Score every conjunction of an anchor condition and up to two more, from count tables alone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairlib.analysis.conditions import Condition, membership
from fairlib.analysis.subgroup_counts import Counts, WeightedEvents, effective, real_people
from fairlib.stats.intervals import divide
from fairlib.stats.significance import z_statistic
from fairlib.table.cuts import Cut
from fairlib.table.pairs import level_starts, pair_strips
from fairlib.table.rows import FrameRows

_WORTH_A_LOOK = 2.5  # in standard errors
_COST_OF_A_CONDITION = 14  # in deviance: more than the best of a few hundred idle conditions adds by chance
_MUCH_WIDER = 1.2  # a condition must widen the gap by this factor, however sure it is
_KEPT_PER_ANCHOR = 100
_MOVED_MORE = 2  # a side is the unusual one if it is this many times further from its usual rate than the other
_JUST_AHEAD = 1.001  # on the merit of an unusual favoured side, which breaks the tie with its mirror image
_WELL_BEHIND = 0.3  # on the merit of any other favoured side
DEPTHS = 3  # a subgroup has up to this many conditions


@dataclass(frozen=True)
class Candidate:
    conditions: tuple[Condition, ...]  # the anchor first
    counts: Counts
    people: float  # real ones, where the counts are effective
    merit: float
    support: float  # in standard errors: how much its least needed condition adds


@dataclass(frozen=True)
class _Conjunctions:
    """One anchor condition with many pairs of further ones, numbered `first` and `second`; number 0 is always true.

    `inside` and `outside` hold events and totals by every two further conditions, for those who meet the anchor and
    for those they are compared with. `own` and `rest` are the same for these pairs alone. With weights they hold
    the further sums that `effective` needs.
    """

    inside: np.ndarray
    outside: np.ndarray
    first: np.ndarray
    second: np.ndarray

    def only(self, wanted: np.ndarray) -> "_Conjunctions":
        return replace(self, first=self.first[wanted], second=self.second[wanted])

    @cached_property
    def own(self) -> np.ndarray:
        return self.inside[:, self.first, self.second]

    @cached_property
    def rest(self) -> np.ndarray:
        return self.outside[:, self.first, self.second]

    @cached_property
    def z(self) -> np.ndarray:
        return _z(self.own, self.rest)

    @property
    def further_conditions(self) -> np.ndarray:
        return np.count_nonzero([self.first, self.second], axis=0)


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
    design: WeightedEvents | None = None

    def candidates(self, anchor: Cut, context: Sequence[Cut]) -> tuple[list[Candidate], np.ndarray]:
        """The promising subgroups anchored on one column, and how many of each depth were large enough to test."""
        others = [condition for cut in context for condition in self.conditions[cut]]
        cube = self._sums(anchor, context, others)
        everyone = cube.sum(axis=0)
        known = everyone - cube[anchor.blank]
        compared = known if self.like_for_like else everyone[:, :1, :1]
        first, second = (np.append(0, numbers) for numbers in np.triu_indices(len(others) + 1, 1))
        found, tested = list[Candidate](), np.zeros(DEPTHS)
        for condition in self.conditions[anchor]:
            inside = cube[list(condition.levels)].sum(axis=0)
            every = _Conjunctions(inside, compared - inside, first, second)
            large = every.only(np.minimum(real_people(every.own), real_people(every.rest)) >= self.smallest)
            tested += np.bincount(large.further_conditions, minlength=DEPTHS)
            found += self._best(large.only(abs(large.z) > _WORTH_A_LOOK), everyone, condition, others)
        return found, tested

    def _best(
        self, tried: _Conjunctions, everyone: np.ndarray, anchor: Condition, others: Sequence[Condition]
    ) -> Iterator[Candidate]:
        own, rest, people = effective(tried.own), effective(tried.rest), real_people(tried.own)
        merit = _deviance(own, rest) - _COST_OF_A_CONDITION * tried.further_conditions
        if self.like_for_like:
            merit, support = self._from_the_harmed_side(tried, merit, _support(tried, _widens_the_gap))
        else:
            others_there = everyone[:, tried.first, tried.second] - tried.own
            anchor_adds = np.sign(tried.z) * _z(tried.own, others_there)
            support = np.minimum(_support(tried, _moves_the_rate), anchor_adds)
        supported = np.flatnonzero(support > _WORTH_A_LOOK)
        for at in supported[np.argsort(-merit[supported], kind="stable")[:_KEPT_PER_ANCHOR]]:
            further = (others[number - 1] for number in (tried.first[at], tried.second[at]) if number)
            yield Candidate((anchor, *further), (*own[:, at], *rest[:, at]), people[at], merit[at], support[at])

    def _from_the_harmed_side(
        self, tried: _Conjunctions, merit: np.ndarray, support: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A gap can be told from either side. Prefer the harmed one, unless the favoured side is the one that departs
        from its usual rate. A favoured majority is only the norm."""
        favoured = (tried.z > 0) == self.higher_is_better
        unusual = _departure(tried.own, tried.inside) > _MOVED_MORE * _departure(tried.rest, tried.outside)
        the_norm = favoured & ~unusual & (tried.own[1] > tried.rest[1])
        preference = np.select([favoured & unusual, favoured], [_JUST_AHEAD, _WELL_BEHIND], default=1)
        return merit * preference, np.where(the_norm, 0, support)

    def _sums(self, anchor: Cut, context: Sequence[Cut], conditions: Sequence[Condition]) -> np.ndarray:
        people = self._cube(self.rows, anchor, context, conditions)
        if self.design is None:
            return people
        weighted = self.design.weighted
        weights = self._cube(weighted.view, anchor, context, conditions)
        squares = self._cube(weighted.squares_view, anchor, context, conditions) * self.design.inflation(anchor)
        return np.concatenate([weights, squares[:, 1:], people[:, 1:]], axis=1)

    def _cube(
        self, rows: FrameRows, anchor: Cut, context: Sequence[Cut], conditions: Sequence[Condition]
    ) -> np.ndarray:
        """Events and totals by the anchor's level and two conditions, where condition 0 is always true."""
        given = (anchor, self.event)
        if not context:
            cube = rows.count(given).astype(float)
        else:
            starts = level_starts(context)
            levels = np.zeros((anchor.size * 2, starts[-1], starts[-1]))
            for start, strip in zip(starts, pair_strips(rows, context, given), strict=False):
                levels[:, start : start + strip.shape[1], start:] = strip
                levels[:, start:, start : start + strip.shape[1]] = strip.swapaxes(1, 2)
            meets = np.column_stack([np.arange(starts[-1]) < starts[1], membership(context, conditions)])
            cube = meets.T @ levels @ meets
        cube = cube.reshape(anchor.size, 2, len(conditions) + 1, -1)
        cube[:, 1] += cube[:, 0]
        return cube


def _support(tried: _Conjunctions, adds: Callable[[_Conjunctions, np.ndarray], np.ndarray]) -> np.ndarray:
    """The least of the gap itself and of what each further condition `adds` to the one that is kept."""
    support = abs(tried.z)
    for dropped, kept in ((tried.second, tried.first), (tried.first, tried.second)):
        support = np.where(dropped > 0, np.minimum(support, adds(tried, kept)), support)
    return support


def _widens_the_gap(tried: _Conjunctions, kept: np.ndarray) -> np.ndarray:
    broad_own, broad_rest = tried.inside[:, 0, kept], tried.outside[:, 0, kept]
    adds = _widening(tried.own, tried.rest, broad_own - tried.own, broad_rest - tried.rest, np.sign(tried.z))
    much_wider = abs(_gap(tried.own, tried.rest)) / abs(_gap(broad_own, broad_rest)).clip(min=1e-12) >= _MUCH_WIDER
    return np.where(much_wider, adds, 0)


def _moves_the_rate(tried: _Conjunctions, kept: np.ndarray) -> np.ndarray:
    return np.sign(tried.z) * _z(tried.own, tried.inside[:, 0, kept] - tried.own)


def _departure(side: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """How far a side's rate is from that of the same group outside the further conditions."""
    return abs(_gap(side, whole[:, 0, :1] - side))


def _gap(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    return divide(*effective(own)) - divide(*effective(other))


def _z(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    return z_statistic(*effective(own), *effective(other))


def _widening(
    own: np.ndarray, other: np.ndarray, own_outside: np.ndarray, other_outside: np.ndarray, sign: np.ndarray
) -> np.ndarray:
    """By how many standard errors the gap is wider here than outside, both in points and in odds."""
    cells = np.array([effective(side) for side in (own, other, own_outside, other_outside)])
    events, total = cells[:, 0] + 0.5, np.where(cells[:, 1] > 0, cells[:, 1] + 1, np.nan)
    share, contrast = events / total, np.array([1, -1, -1, 1])
    in_points = contrast @ share / np.sqrt((share * (1 - share) / total).sum(axis=0))
    in_odds = contrast @ np.log(share / (1 - share)) / np.sqrt((1 / (total * share * (1 - share))).sum(axis=0))
    return np.minimum(sign * in_points, sign * in_odds)


def _deviance(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    def fit(events: np.ndarray, total: np.ndarray) -> np.ndarray:
        parts = np.array([events, total - events])
        return (parts * np.log(np.where(parts > 0, parts, 1) / total)).sum(axis=0)

    return 2 * (fit(*own) + fit(*other) - fit(*(own + other)))
