"""Bins of about equal size, from counts."""

import numpy as np


def quantile_breaks(counts: np.ndarray, bins: int) -> np.ndarray:
    """Given the counts of two or more rising values, the positions after which a new bin starts.

    Each break goes to the gap between values nearest its quantile, so a heavily tied value gets a bin of its own.

    >>> quantile_breaks(np.array([90, 4, 3, 3]), 4).tolist()
    [0]
    """
    below = counts.cumsum()[:-1] / counts.sum()
    wanted = np.arange(1, bins) / bins
    after = np.searchsorted(below, wanted).clip(max=len(below) - 1)
    before = (after - 1).clip(min=0)
    return np.unique(np.where(wanted - below[before] < below[after] - wanted - 1e-12, before, after))
