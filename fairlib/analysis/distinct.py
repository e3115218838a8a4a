"""Of many overlapping candidate subgroups, keep each finding once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce

import numpy as np

from fairlib.analysis.candidates import Candidate, Search
from fairlib.analysis.subgroup_counts import Counts
from fairlib.stats.significance import ALPHA, fisher, z_statistic
from fairlib.table.cuts import Cut
from fairlib.table.rows import FrameRows

MOST_FINDINGS = 10
_ROUNDING = 1e-4  # of a person
_SMALL_PART = 3  # a part is small up to one in this many


class RowSets:
    """Sets of rows as packed bits, which are quick to intersect and count."""

    def __init__(self, rows: FrameRows) -> None:
        self._rows = rows
        self.everyone = _packed(np.ones(rows.length, bool))
        self.meeting = cache(self._meeting)

    def size(self, bits: np.ndarray) -> float:
        if self._rows.weights is None:
            return float(np.bitwise_count(bits).sum())
        return float(self._rows.weights @ self.flags(bits))

    def flags(self, bits: np.ndarray) -> np.ndarray:
        return np.unpackbits(bits.view(np.uint8), count=self._rows.length).view(bool)

    def _meeting(self, cut: Cut, levels: tuple[int, ...]) -> np.ndarray:
        return _packed(np.isin(np.arange(cut.size), levels).take(self._rows.codes(cut)))


@dataclass(frozen=True)
class Subgroup:
    """A candidate with its rows: its `people`, the `rest` they are compared with, and the `context`, which is all
    who meet its conditions after the first."""

    candidate: Candidate
    people: np.ndarray
    rest: np.ndarray
    context: np.ndarray


def distinct(search: Search, sets: RowSets, candidates: Sequence[Candidate], family: np.ndarray) -> list[Subgroup]:
    """Take candidates best first, and keep those that still stand once the findings so far are set aside."""
    kept: list[Subgroup] = []
    for candidate in candidates:
        tests = family[len(candidate.conditions) - 1]
        z = float(z_statistic(*candidate.counts))
        if not _significant(abs(z), tests):
            continue
        subgroup = _with_rows(search, sets, candidate)
        if any(_repeats(search, sets, subgroup, earlier, tests) for earlier in kept):
            continue
        if search.design:  # the search's effective sizes are rough
            candidate = replace(candidate, counts=_counts(search, sets, subgroup.people, subgroup.rest))
            subgroup = replace(subgroup, candidate=candidate)
        z_left = _unexplained_z(search, sets, subgroup, kept)
        if _significant(z_left * np.sign(z), tests) and p_value(candidate.counts) * tests < ALPHA:
            kept.append(subgroup)
        if len(kept) == MOST_FINDINGS:
            break
    return kept


def p_value(counts: Counts) -> float:
    """Fisher's test takes whole people. Effective counts are rounded so that the gap never widens."""
    events, total, rest_events, rest_total = counts
    size, rest_size = math.floor(total + _ROUNDING), math.floor(rest_total + _ROUNDING)
    if not size or not rest_size:
        return math.nan
    events, rest_events = events / total * size, rest_events / rest_total * rest_size
    if events / size > rest_events / rest_size:
        return float(fisher(math.floor(events + _ROUNDING), size, math.ceil(rest_events - _ROUNDING), rest_size))
    return float(fisher(math.ceil(events - _ROUNDING), size, math.floor(rest_events + _ROUNDING), rest_size))


def remainders(sets: RowSets, subgroups: Sequence[Subgroup], groups: Sequence[Cut]) -> list[float]:
    """For each subgroup, the fewest people whose outcomes follow from subtracting its figures from those of a
    protected group or another subgroup; infinite where there are none."""
    sides = [(subgroup.people, subgroup.rest, subgroup.people | subgroup.rest) for subgroup in subgroups]
    published = [sets.meeting(cut, (level,)) for cut in groups for level in range(cut.blank)]
    found = []
    for own in sides:
        apart = [sets.size(side ^ other) for side in own for other in published]
        found.append(min(filter(None, apart), default=math.inf))
        published += own
    return found


def _packed(flags: np.ndarray) -> np.ndarray:
    packed = np.packbits(flags)
    return np.pad(packed, (0, -len(packed) % 8)).view(np.uint64)


def _significant(z: float, tests: float) -> bool:
    return z > 0 and math.erfc(z / math.sqrt(2)) * tests < ALPHA


def _with_rows(search: Search, sets: RowSets, candidate: Candidate) -> Subgroup:
    anchor, *further = candidate.conditions
    context = reduce(np.bitwise_and, (sets.meeting(c.cut, c.levels) for c in further), sets.everyone)
    people = context & sets.meeting(anchor.cut, anchor.levels)
    peers = context & ~sets.meeting(anchor.cut, (anchor.cut.blank,)) if search.like_for_like else sets.everyone
    return Subgroup(candidate, people, peers & ~people, context)


def _narrows(search: Search, new: Candidate, earlier: Candidate) -> bool:
    same_comparison = earlier.conditions[0] == new.conditions[0] or not search.like_for_like
    return same_comparison and set(earlier.conditions) < set(new.conditions)


def _same_column(new: Candidate, earlier: Candidate) -> bool:
    return new.conditions[0].cut == earlier.conditions[0].cut


def _repeats(search: Search, sets: RowSets, subgroup: Subgroup, finding: Subgroup, tests: float) -> bool:
    new, earlier = subgroup.candidate, finding.candidate
    if _narrows(search, new, earlier):  # news only if it is a small part, and its gap is wider beyond doubt
        is_small = new.people <= earlier.people / _SMALL_PART
        return not (search.like_for_like and is_small and _significant(new.support, tests))
    if set(new.conditions) < set(earlier.conditions) or (search.like_for_like and not _same_column(new, earlier)):
        return False
    return sets.size(subgroup.people & finding.people) > min(new.people, earlier.people) / _SMALL_PART


def _unexplained_z(search: Search, sets: RowSets, subgroup: Subgroup, kept: Sequence[Subgroup]) -> float:
    """The gap, in standard errors, among the people whom no finding so far accounts for."""
    new, left = subgroup.candidate, sets.everyone
    for finding in kept:
        earlier = finding.candidate
        if _narrows(search, new, earlier):
            continue
        other_context = not set(earlier.conditions[1:]) <= set(new.conditions[1:])
        both_sides = search.like_for_like and _same_column(new, earlier) and other_context
        left = left & ~(finding.context if both_sides else finding.people)
    return float(z_statistic(*_counts(search, sets, subgroup.people & left, subgroup.rest & left)))


def _counts(search: Search, sets: RowSets, own: np.ndarray, rest: np.ndarray) -> Counts:
    if search.design:
        return search.design.compared(sets.flags(own), sets.flags(rest))
    events = sets.meeting(search.event, (0,))
    return sets.size(own & events), sets.size(own), sets.size(rest & events), sets.size(rest)
