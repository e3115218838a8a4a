"""How much one column reveals of another, and how much it might seem to by chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairlib.stats.information import associate, revealed
from fairlib.stats.intervals import divide

# The G statistic has a variance of twice its degrees of freedom, and a long tail where those are few.
_STANDARD_DEVIATIONS, _LONG_TAIL = 5, 8
_GIVES_AWAY = 0.85


class Revealed(NamedTuple):
    score: float  # the share of the uncertainty removed, beyond what chance gives on average
    chance_range: float  # chance alone rarely gives a higher score

    @property
    def is_clear(self) -> bool:
        return self.score > self.chance_range


def reveals(table: np.ndarray, size: float | None = None) -> Revealed:
    """How much a count table's column tells of its row; NaN where there is only one row.

    A table of weights needs its effective sample `size`.
    """
    return each_reveals([table], size)[0]


def each_reveals(tables: Sequence[np.ndarray], size: float | None = None) -> list[Revealed]:
    """The same for tables of the same people and rows, in a fraction of the time of one by one."""
    if not tables or (rows := np.count_nonzero(tables[0].any(axis=1))) < 2:
        return [Revealed(np.nan, np.nan)] * len(tables)
    tables = [table[:, table.any(axis=0)] for table in tables]
    widths = np.array([table.shape[1] for table in tables])
    found = associate(np.hstack(tables), widths.cumsum() - widths, None if size is None else [size] * len(tables))
    freedom = (rows - 1) * (widths - 1)
    excess_g = _STANDARD_DEVIATIONS * np.sqrt(2 * freedom) + _LONG_TAIL
    room = (found.row_entropy - found.chance_mi).clip(min=1e-12)
    chance_ranges = excess_g / (2 * (size or tables[0].sum())) / room
    return list(map(Revealed, revealed(found).tolist(), chance_ranges.tolist()))


def gives_away(people: np.ndarray) -> bool:
    """From people by level and outcome: whether the level removes nearly all errors of guessing the commonest one."""
    errors_without = people.sum(axis=0).min()
    errors_with = people.min(axis=1).sum()
    return bool(1 - divide(errors_with, errors_without) >= _GIVES_AWAY)  # Goodman and Kruskal's lambda (1954)
