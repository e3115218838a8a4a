"""The area under the ROC curve, with the variance of DeLong, DeLong and Clarke-Pearson (1988)."""

import numpy as np

from fairlib.stats.intervals import Z95, wilson

_NO_VARIANCE = 1e-20  # anything less is rounding


def auc(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None) -> tuple[float, float, float]:
    """The chance that a positive outscores a negative, ties counting half, with DeLong's 95% interval.

    >>> auc(np.array([1, 2, 3, 4]), np.array([False, True, False, True]))[0]
    0.75
    """
    negatives, positives = _people_at_each_score(scores, positive, weights)
    all_negatives, all_positives = negatives.sum(), positives.sum()
    fewer = min(all_negatives, all_positives)
    if fewer == 0:
        return np.nan, np.nan, np.nan

    # DeLong's components: the share of negatives that a positive outscores, and of positives that outscore a negative.
    beats = _below_with_half_the_ties(negatives) / all_negatives
    beaten_by = 1 - _below_with_half_the_ties(positives) / all_positives
    area = float(positives @ beats / all_positives)
    if fewer < 2:
        return area, np.nan, np.nan

    variance = _variance_of_mean(beats, positives, area) + _variance_of_mean(beaten_by, negatives, area)
    if variance < _NO_VARIANCE:  # perfect separation of a few people is no certainty
        low, high = wilson(area * fewer, fewer)
        return area, float(low), float(high)
    margin = Z95 * variance**0.5
    return area, max(0.0, area - margin), min(1.0, area + margin)


def _people_at_each_score(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Two rows, the negatives and the positives, with a column for each distinct score in rising order."""
    values, rank = np.unique(scores, return_inverse=True)
    cell = 2 * rank + positive
    return np.bincount(cell, weights, minlength=2 * len(values)).reshape(-1, 2).T


def _below_with_half_the_ties(people: np.ndarray) -> np.ndarray:
    return people.cumsum() - people / 2


def _variance_of_mean(values: np.ndarray, people: np.ndarray, mean: float) -> float:
    total = people.sum()
    sample_variance = people @ (values - mean) ** 2 / (total - 1)
    return sample_variance / total
