"""Tests of a difference between two shares, and corrections for making many."""

import math

import numpy as np
from numpy.typing import ArrayLike

from fairlib.stats.intervals import divide

ALPHA = 0.05


def fisher(events: ArrayLike, total: ArrayLike, other_events: ArrayLike, other_total: ArrayLike) -> np.ndarray:
    """Two-sided p-values of Fisher's exact test.

    SciPy's takes a second to import, and its time grows with the counts; this takes the square root of that.

    >>> round(float(fisher(12, 40, 48, 80)), 4)
    0.0034
    """
    return np.vectorize(_fisher, otypes=[float])(events, total, other_events, other_total)


def _fisher(events: float, total: float, other_events: float, other_total: float) -> float:
    events, total, other_events, other_total = map(round, (events, total, other_events, other_total))  # effective sizes
    total, both, everyone = float(total), float(events + other_events), float(total + other_total)
    if not total or not other_total:
        return math.nan
    mean = total * both / everyone
    reach = 40 * math.sqrt(mean * (1 - both / everyone) * (1 - total / everyone)) + 200  # chances underflow past it
    lowest, highest = int(max(0, both - other_total, mean - reach)), int(min(total, both, mean + reach))
    if not lowest <= events <= highest:
        return 0.0
    k = np.arange(lowest, highest, dtype=float)
    steps = np.log((total - k) * (both - k) / ((k + 1) * (other_total - both + k + 1)))
    log_chances = np.concatenate([[0], steps.cumsum()])
    chances = np.exp(log_chances - log_chances.max())
    return min(1.0, chances[log_chances <= log_chances[int(events) - lowest] + 1e-7].sum() / chances.sum())


def z_statistic(events: ArrayLike, total: ArrayLike, other_events: ArrayLike, other_total: ArrayLike) -> np.ndarray:
    """The difference of two shares in standard errors, under their pooled share."""
    pooled = divide(np.add(events, other_events), np.add(total, other_total))
    error = np.sqrt(pooled * (1 - pooled) * (divide(1, total) + divide(1, other_total)))
    return divide(divide(events, total) - divide(other_events, other_total), error)


def holm(p_values: ArrayLike, family: int | None = None) -> np.ndarray:
    """Holm's correction (1979). `family` also counts the comparisons that could have been shown instead of these."""
    p_values = np.asarray(p_values, float)
    tested = int(np.count_nonzero(~np.isnan(p_values)))
    order = np.argsort(p_values, kind="stable")[:tested]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * (max(family or 0, tested) - np.arange(tested)))
    return adjusted.clip(max=1)
