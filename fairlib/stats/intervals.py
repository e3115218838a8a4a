"""95% intervals for shares. Everything takes arrays, and what is undefined is NaN."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

Z95 = 1.959963984540054


def divide(top: ArrayLike, bottom: ArrayLike) -> np.ndarray:
    """NaN where the bottom is zero."""
    top, bottom = np.asarray(top, float), np.asarray(bottom, float)
    return top / np.where(bottom == 0, np.nan, bottom)


def wilson(events: ArrayLike, total: ArrayLike, z: float = Z95) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's score interval (1927).

    >>> [round(float(end), 4) for end in wilson(0, 5)]
    [0.0, 0.4345]
    """
    share, pull = divide(events, total), divide(z**2, total)
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.where(share == 0, 0, centre - half), np.where(share == 1, 1, centre + half)


def newcombe(
    events: ArrayLike, total: ArrayLike, other_events: ArrayLike, other_total: ArrayLike, z: float = Z95
) -> tuple[np.ndarray, np.ndarray]:
    """Newcombe's hybrid score interval (1998) for the first share minus the other."""
    share, other = divide(events, total), divide(other_events, other_total)
    (low, high), (other_low, other_high) = wilson(events, total, z), wilson(other_events, other_total, z)
    return (
        share - other - np.hypot(share - low, other_high - other),
        share - other + np.hypot(high - share, other - other_low),
    )


def spread(events: np.ndarray, total: np.ndarray, statements: int = 1) -> tuple[float, float, float]:
    """The largest share minus the smallest, with an interval that holds for all pairs at once (Bonferroni).

    `statements` counts the spreads that must hold together.
    """
    if len(total) < 2:
        return np.nan, np.nan, np.nan
    z = NormalDist().inv_cdf(1 - 0.05 / (statements * len(total) * (len(total) - 1)))
    low, high = newcombe(events[:, None], total[:, None], events, total, z)
    pairs = ~np.eye(len(total), dtype=bool)
    return float(np.ptp(events / total)), max(0.0, float(low[pairs].max())), float(high[pairs].max())
