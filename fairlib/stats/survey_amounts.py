"""One cell's weighted mean, median or share, with the interval of as many independent people as it is worth.

Each takes rising amounts and their places among the sampled rows, and gives a value with its low and high limits.
"""

import numpy as np

from fairlib.stats.effective import Sampled
from fairlib.stats.intervals import wilson
from fairlib.stats.means import Means
from fairlib.stats.moments import Moments, evident_skewness
from fairlib.stats.ranks import weighted_median_limits, weighted_percentiles

Bounded = tuple[float, float, float]


def _moments(sampled: Sampled, amounts: np.ndarray, rows: np.ndarray) -> Moments:
    weights, size = sampled.weights[rows], sampled.effective_size(amounts, rows)
    mean = np.average(amounts, weights=weights)
    offsets = amounts - mean if np.ptp(amounts) and size > 1 else np.zeros(len(amounts))
    scatter, cubes = (size * np.average(offsets**power, weights=weights) for power in (2, 3))
    return Moments(np.array(size), mean, np.array(scatter), np.array(cubes))


def shared_skewness(sampled: Sampled, amounts: np.ndarray, rows: np.ndarray, cell: np.ndarray) -> float:
    """Of the amounts about their cells' means. A small cell cannot show its own."""
    if not len(rows):
        return 0.0
    weights = sampled.weights[rows]
    means = np.bincount(cell, weights * amounts)[cell] / np.bincount(cell, weights)[cell]
    moments = _moments(sampled, amounts - means, rows)
    return float(evident_skewness(moments.total, moments.scatter, moments.cubes))


def weighted_mean(sampled: Sampled, amounts: np.ndarray, rows: np.ndarray, skewness: float) -> Bounded:
    found = Means(_moments(sampled, amounts, rows), skewness=skewness).describe()
    return float(found["value"]), float(found["low"]), float(found["high"])


def weighted_median(sampled: Sampled, amounts: np.ndarray, rows: np.ndarray) -> Bounded:
    weights = sampled.weights[rows]
    (median,) = weighted_percentiles(amounts, weights, np.array([0.5]))
    size = sampled.effective_size(np.sign(amounts - median), rows)
    return median, *weighted_median_limits(amounts, weights, size)


def weighted_share_above_zero(sampled: Sampled, amounts: np.ndarray, rows: np.ndarray) -> Bounded:
    received = (amounts > 0).astype(float)
    share, size = np.average(received, weights=sampled.weights[rows]), sampled.effective_size(received, rows)
    low, high = wilson(share * size, size)
    return float(share), float(low), float(high)
