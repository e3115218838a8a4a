"""A few people whose own figures are hidden must be in no total either, or subtraction would give them away."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, permutations

import numpy as np

from fairlib.study.dataset import Dataset
from fairlib.study.set_aside import SetAside
from fairlib.table.cuts import Cut
from fairlib.table.labels import fold
from fairlib.table.limits import SMALL_GROUP


def as_shown(data: Dataset) -> Dataset:
    """The people behind pages and reports. With several protected columns, the groups of each add up to a total."""
    return without_the_few(data) if len(data.groups) > 1 else data


def without_the_few(data: Dataset) -> Dataset:
    """For figures that add up to everyone. Setting some aside can leave others too few, so it repeats."""
    while few := next(_the_few(data), None):
        data = Dataset(data.source, data.settings, (*data.set_aside, few))
    return data


def _the_few(data: Dataset) -> Iterator[SetAside]:
    cuts = data.groups.values()
    return chain(
        (few for cut in cuts for few in _small_groups(data, cut)),
        (few for cut, other in permutations(cuts, 2) for few in _unknown_within_groups(data, cut, other)),
    )


def _small_groups(data: Dataset, cut: Cut) -> Iterator[SetAside]:
    """A column's small groups, unless there are enough people in them to hide one another."""
    tally = data.rows.tally((cut,))
    small = tally.people < data.min_cell
    if not 0 < tally.people[small].sum() < data.min_cell:
        return
    groups = _names(cut, tally.levels[small, 0])
    decided = data.having(data.decision).tally((cut,)).levels[:, 0]
    nobody_is_left = np.isin(decided, tally.levels[small, 0]).all()
    if not (nobody_is_left or _holds_a_reference(data, cut.column, groups)):
        yield SetAside(((cut.column, groups),))


def _unknown_within_groups(data: Dataset, cut: Cut, other: Cut) -> Iterator[SetAside]:
    """Such as two Asian people of unknown sex, who are what is left of all Asian people less the men and the women.

    Where a group has a small part, hiding that covers them, and leaving them out would move its rate too much.
    """
    tally = data.rows.tally((cut, other))
    group, part = tally.levels.T
    is_unknown = ~other.compared[part] & ((part == other.blank) | (tally.people < data.min_cell))
    unknown = np.bincount(group[is_unknown], tally.people[is_unknown], cut.size)
    has_large_part = np.isin(np.arange(cut.size), group[~is_unknown])
    has_small_part = np.isin(np.arange(cut.size), group[~is_unknown & (tally.people < SMALL_GROUP)])
    exposed = cut.compared & (unknown > 0) & (unknown < data.min_cell) & has_large_part & ~has_small_part
    groups_by_parts = defaultdict[tuple[str, ...], list[int]](list)
    for level in np.flatnonzero(exposed).tolist():
        groups_by_parts[_names(other, part[is_unknown & (group == level)])].append(level)
    for parts, levels in groups_by_parts.items():
        yield SetAside(((other.column, parts), (cut.column, _names(cut, np.array(levels)))))


def _names(cut: Cut, levels: np.ndarray) -> tuple[str, ...]:
    return tuple(cut.level_names[level] for level in levels)


def _holds_a_reference(data: Dataset, column: str, groups: tuple[str, ...]) -> bool:
    """The user has asked for every gap to be to that group, so it stays, and hiding alone protects it."""
    chosen = [*data.settings.reference.items(), *data.settings.impact_reference.items()]
    return any(fold(name) == fold(column) and fold(group) in map(fold, groups) for name, group in chosen)
