"""A subgroup's counts where rows have weights or clusters: as many independent people as they are worth."""

from collections.abc import Sequence

import numpy as np

from fairlib.stats.intervals import divide, wilson
from fairlib.study.effective import Weighted
from fairlib.table.cuts import Cut

Counts = tuple[float, float, float, float]  # events and total, then the same for those they are compared with
EVENTS, TOTAL, SQUARES, PEOPLE = range(4)  # sums of weights, of their squares, and real people


def real_people(sums: np.ndarray) -> np.ndarray:
    """Sums are events and total, and where they are weighted, squares and people too."""
    return sums[PEOPLE if len(sums) > PEOPLE else TOTAL]


def effective(sums: np.ndarray) -> np.ndarray:
    """Events and total at Kish's size."""
    if len(sums) <= PEOPLE:
        return sums
    anyone = (sums[PEOPLE] > 0) & (sums[TOTAL] > 0) & (sums[SQUARES] > 0)  # subtraction leaves rounding behind
    total = np.where(anyone, divide(sums[TOTAL] ** 2, sums[SQUARES]), 0)
    share = np.where(anyone, divide(sums[EVENTS], sums[TOTAL]), 0).clip(0, 1)
    return np.array([share * total, total])


class WeightedEvents:
    """Sets of rows are given as one flag for each row."""

    def __init__(self, weighted: Weighted, event: Cut) -> None:
        self.weighted, self._event = weighted, event
        self._happened = weighted.rows.codes(event) == 0
        self._likeness = weighted.likeness(self._happened) if weighted.rows.length else 0.0

    def inflation(self, anchor: Cut) -> float:
        """Roughly what clusters do to the gaps between this column's levels."""
        return self.weighted.cluster_inflation((anchor,), (self._event,))

    def compared(self, own: np.ndarray, rest: np.ndarray) -> Counts:
        if not own.any() or not rest.any():
            return 0, 0, 0, 0
        inflation = self.weighted.inflation(self.weighted.contrast(own, rest), self._likeness)
        (share, size), (rest_share, rest_size) = self._share_and_size(own), self._share_and_size(rest)
        size, rest_size = size / inflation, rest_size / inflation
        return share * size, size, rest_share * rest_size, rest_size

    def describe(self, side: np.ndarray) -> Sequence[float]:
        """Real events and people, then the weighted rate and its interval."""
        share, size = self._share_and_size(side)
        size /= self.weighted.inflation(np.where(side, self.weighted.weights, 0), self._likeness)
        low, high = wilson(share * size, size)
        return int(self._happened[side].sum()), int(side.sum()), share, float(low), float(high)

    def _share_and_size(self, side: np.ndarray) -> tuple[float, float]:
        """Kish's size, or less where the rate rests on a few heavy rows (Korn and Graubard, 1998)."""
        weights, happened = self.weighted.weights[side], self._happened[side]
        share = float(np.average(happened, weights=weights))
        squares = weights @ weights
        if happened.any() and not happened.all():
            residuals = weights * (happened - share)
            squares = max(squares, residuals @ residuals / (share * (1 - share)))
        return share, float(weights.sum() ** 2 / squares)
