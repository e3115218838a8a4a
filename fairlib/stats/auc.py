"""The area under the ROC curve."""

import numpy as np

from fairlib.stats.intervals import Z95, wilson


def auc(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None) -> tuple[float, float, float]:
    """The chance that a positive outscores a negative, ties counting half, with DeLong's 95% interval.

    >>> auc(np.array([1, 2, 3, 4]), np.array([False, True, False, True]))[0]
    0.75
    """
    values, rank = np.unique(scores, return_inverse=True)
    negatives, positives = np.bincount(2 * rank + positive, weights, 2 * len(values)).reshape(-1, 2).T
    n, m = positives.sum(), negatives.sum()
    if not n or not m:
        return np.nan, np.nan, np.nan
    beats = (negatives.cumsum() - negatives / 2) / m
    beaten_by = 1 - (positives.cumsum() - positives / 2) / n
    area = float(positives @ beats / n)
    if min(n, m) < 2:
        return area, np.nan, np.nan
    variance = positives @ (beats - area) ** 2 / (n - 1) / n + negatives @ (beaten_by - area) ** 2 / (m - 1) / m
    if variance < 1e-20:  # perfect separation of a few people is no certainty
        low, high = wilson(area * min(n, m), min(n, m))
        return area, float(low), float(high)
    return area, max(0.0, area - Z95 * variance**0.5), min(1.0, area + Z95 * variance**0.5)
