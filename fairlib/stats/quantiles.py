"""Bins of about equal size, from counts."""

import numpy as np

_ROUNDING = 1e-12  # of two gaps that are equally near, the later one wins


def quantile_breaks(counts: np.ndarray, bins: int) -> np.ndarray:
    """Given the counts of two or more rising values, the positions after which a new bin starts.

    Each break goes to the gap between values nearest its quantile, so a heavily tied value gets a bin of its own.

    >>> quantile_breaks(np.array([90, 4, 3, 3]), 4).tolist()
    [0]
    """
    share_below = counts.cumsum()[:-1] / counts.sum()  # at each gap between two values
    quantiles = np.arange(1, bins) / bins
    gap_after = np.searchsorted(share_below, quantiles).clip(max=len(share_below) - 1)
    gap_before = (gap_after - 1).clip(min=0)
    shortfall = quantiles - share_below[gap_before]
    overshoot = share_below[gap_after] - quantiles
    nearest = np.where(shortfall < overshoot - _ROUNDING, gap_before, gap_after)
    return np.unique(nearest)
