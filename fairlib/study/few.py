"""A few people whose own figures are hidden must be in no total either, or subtraction would give them away."""

import numpy as np

from fairlib.study.dataset import Dataset, SetAside
from fairlib.table.labels import fold


def as_shown(data: Dataset) -> Dataset:
    """The people behind pages and reports. With several protected columns, the groups of each add up to a total."""
    return without_the_few(data) if len(data.groups) > 1 else data


def without_the_few(data: Dataset) -> Dataset:
    """For figures that add up to everyone. Setting some aside can leave another group too small, so it repeats."""
    while few := next(filter(None, (_too_few_together(data, name) for name in data.groups)), None):
        data = Dataset(data.source, data.settings, (*data.set_aside, few))
    return data


def _too_few_together(data: Dataset, column: str) -> SetAside | None:
    """A column's small groups, unless there are enough people in them to hide one another."""
    cut, tally = data.groups[column], data.rows.tally((data.groups[column],))
    small = tally.people < data.min_cell
    if not 0 < tally.people[small].sum() < data.min_cell:
        return None
    groups = tuple(cut.level_names[level] for level in tally.levels[small, 0])
    decided = data.having(data.decision).tally((cut,)).levels[:, 0]
    nobody_is_left = np.isin(decided, tally.levels[small, 0]).all()
    return None if nobody_is_left or _holds_a_reference(data, column, groups) else SetAside(column, groups)


def _holds_a_reference(data: Dataset, column: str, groups: tuple[str, ...]) -> bool:
    """The user has asked for every gap to be to that group, so it stays, and hiding alone protects it."""
    chosen = [*data.settings.reference.items(), *data.settings.impact_reference.items()]
    return any(fold(name) == fold(column) and fold(group) in map(fold, groups) for name, group in chosen)
