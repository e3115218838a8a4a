"""The area under the ROC curve, with the variance of DeLong, DeLong and Clarke-Pearson (1988)."""

import numpy as np

from fairlib.stats.intervals import Z95, divide, wilson
from fairlib.stats.survey import kish
from fairlib.stats.weighed import cluster_effects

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

    beats, beaten_by = _components(negatives, positives)
    area = float(positives @ beats / all_positives)
    if fewer < 2:
        return area, np.nan, np.nan

    variance = _variance_of_mean(beats, positives, area) + _variance_of_mean(beaten_by, negatives, area)
    return _with_interval(area, variance, fewer)


def survey_auc(
    scores: np.ndarray, positive: np.ndarray, weights: np.ndarray, cluster: np.ndarray | None
) -> tuple[float, float, float]:
    """The same with survey weights, and with each row's cluster where there are any."""
    if positive.all() or not positive.any():
        return np.nan, np.nan, np.nan
    negatives, positives = _people_at_each_score(scores, positive, weights)
    beats, beaten_by = _components(negatives, positives)
    area = float(positives @ beats / positives.sum())
    unit = np.arange(len(scores)) if cluster is None else np.unique(cluster, return_inverse=True)[1]
    units = [np.bincount(unit[side], weights[side]) for side in (~positive, positive)]
    if min(map(np.count_nonzero, units)) < 2:
        return area, np.nan, np.nan

    rank = np.unique(scores, return_inverse=True)[1]
    pull = np.where(positive, (beats[rank] - area) / positives.sum(), (beaten_by[rank] - area) / negatives.sum())
    sizes = [kish(side) for side in units]
    size = np.where(positive, sizes[1], sizes[0])
    variance = float(((weights * pull) ** 2 * divide(size, size - 1)).sum())
    effect = cluster_effects([pull], weights, cluster, np.zeros(len(scores), int), 1)[0]
    return _with_interval(area, variance * effect, min(sizes))


def _components(negatives: np.ndarray, positives: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """DeLong's: the share of negatives that a positive outscores, and of positives that outscore a negative."""
    beats = _below_with_half_the_ties(negatives) / negatives.sum()
    return beats, 1 - _below_with_half_the_ties(positives) / positives.sum()


def _with_interval(area: float, variance: float, fewer: float) -> tuple[float, float, float]:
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
