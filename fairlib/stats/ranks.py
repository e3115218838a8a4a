"""Percentiles and bands of equal size, from rising values and the people at each."""

import numpy as np
import scipy

_TAIL = 0.025
_ROUNDING = 1e-10  # of all the weight


def at_ranks(values: np.ndarray, people: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The values of the people at these places, from 0."""
    return values[np.searchsorted(people.cumsum(), ranks, side="right")]


def percentiles(values: np.ndarray, people: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Between two people, a straight line, as in a spreadsheet's PERCENTILE.

    >>> percentiles(np.array([10, 20]), np.array([2, 2]), np.array([0.25, 0.5])).tolist()
    [10.0, 15.0]
    """
    places = (people.sum() - 1) * shares
    below, above = at_ranks(values, people, np.floor(places)), at_ranks(values, people, np.ceil(places))
    return below + (above - below) * (places % 1)


def median_with_interval(values: np.ndarray, people: np.ndarray) -> tuple[float, float, float]:
    """The interval is between two ranks, so it holds for any spread of amounts. It takes six people."""
    total = people.sum()
    median = float(percentiles(values, people, np.array([0.5]))[0])
    outside = _outside(total)
    if not outside >= 0:
        return median, np.nan, np.nan
    low, high = at_ranks(values, people, np.array([outside, total - 1 - outside]))
    return median, low, high


def _outside(people: float) -> float:
    """How many of them lie beyond each end of the median's interval."""
    return float(np.ceil(scipy.special.bdtrik(_TAIL, people, 0.5)) - 1)


def weighted_percentiles(values: np.ndarray, weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The value at which each share of the weight is reached; halfway to the next, if it is reached exactly.

    >>> weighted_percentiles(np.array([10, 20, 30]), np.array([1, 1, 2]), np.array([0.3, 0.5])).tolist()
    [20.0, 25.0]
    """
    reached = weights.cumsum()[:-1] / weights.sum()
    below, above = (values[np.searchsorted(reached, shares + slack)] for slack in (-_ROUNDING, _ROUNDING))
    return (below + above) / 2


def weighted_median_limits(values: np.ndarray, weights: np.ndarray, effective_size: float) -> tuple[float, float]:
    """Woodruff's (1952) interval: the shares that would bound the median of so many independent people."""
    people = round(effective_size)
    outside = _outside(people)
    if not outside >= 0:
        return np.nan, np.nan
    share = (outside + 0.5) / people
    low, high = weighted_percentiles(values, weights, np.array([share, 1 - share]))
    return low, high


def shares_in_bands(people: np.ndarray, bands: int, whole: bool = True) -> np.ndarray:
    """For each rising value, the share of its people in each band. The lowest bands take any people left over.

    Weights are not `whole`, and are divided exactly.

    >>> shares_in_bands(np.array([4, 1]), 2).tolist()
    [[0.75, 0.25], [0.0, 1.0]]
    """
    size, left_over = divmod(people.sum(), bands)
    limits = size * np.arange(bands + 1) + np.minimum(np.arange(bands + 1), left_over)
    if not whole:
        limits = np.linspace(0, people.sum(), bands + 1)
    ends = people.cumsum()[:, None]
    starts = ends - people[:, None]
    inside = np.minimum(ends, limits[1:]) - np.maximum(starts, limits[:-1])
    return inside.clip(min=0) / people[:, None]
