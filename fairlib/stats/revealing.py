"""How much one column reveals of another, and how much it might seem to by chance."""

from typing import NamedTuple

import numpy as np

from fairlib.stats.information import associate, revealed

# The G statistic has a variance of twice its degrees of freedom, and a long tail where those are few.
_STANDARD_DEVIATIONS, _LONG_TAIL = 5, 8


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
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if len(table) < 2:
        return Revealed(np.nan, np.nan)
    found = associate(table, sizes=size)
    freedom = (table.shape[0] - 1) * (table.shape[1] - 1)
    excess_g = _STANDARD_DEVIATIONS * np.sqrt(2 * freedom) + _LONG_TAIL
    room = max(found.row_entropy[0] - found.chance_mi[0], 1e-12)
    return Revealed(float(revealed(found)[0]), float(excess_g / (2 * (size or table.sum())) / room))
