"""What a number still explains inside its own bands: an analysis of covariance with one slope to a band.

Arrays are (groups, bands). `x` is the banded number, and `y` the amount or the 0-or-1 outcome.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairlib.stats.comparison import stratum_weights
from fairlib.stats.moments import ROUNDING, Moments

_SAME_MEAN = 1e-9  # means of x that differ by this share of their size differ by rounding


@dataclass(frozen=True)
class Trend:
    x: Moments
    products: np.ndarray
    """The sum of (x − its mean) · (y − its mean) in each cell."""

    @classmethod
    def from_sums(cls, total: np.ndarray, y: np.ndarray, x: np.ndarray, xx: np.ndarray, xy: np.ndarray) -> "Trend":
        moments = Moments.from_sums(total, x, xx, np.zeros_like(x))
        return cls(moments, np.where(moments.scatter > 0, xy - moments.mean * y, 0))

    def __getitem__(self, index: Any) -> "Trend":
        return Trend(self.x[index], self.products[index])

    def slope(self, other: "Trend") -> np.ndarray:
        """The least-squares slope of y on x that the two groups share in each band."""
        scatter = self.x.scatter + other.x.scatter
        return (self.products + other.products) / np.where(scatter > 0, scatter, np.inf)

    def lift(self, other: "Trend") -> np.ndarray:
        """How much of this group's mean y is due to its x lying above the mean x of both groups."""
        other_share = other.x.total / np.maximum(self.x.total + other.x.total, 1)
        return self.slope(other) * other_share * (self.x.mean - other.x.mean)

    def overlap(self, other: "Trend") -> np.ndarray:
        """1 − r² of group and x: the share of a band's evidence that is left once its slope is fitted."""
        distance = self.x.mean - other.x.mean
        within = self.x.scatter + other.x.scatter
        between = stratum_weights(self.x.total, other.x.total) * distance**2
        apart = (between > 0) & (abs(distance) > _SAME_MEAN * abs(self.x.mean))
        return np.where(apart, within / np.where(apart, within + between, 1), 1)

    def levelled(self, y: Moments, other: "Trend") -> Moments:
        """The moments of y − slope · (x − the mean x of both groups). The skewness is taken to stay as it was."""
        slope = self.slope(other)
        residual = y.scatter - 2 * slope * self.products + slope**2 * self.x.scatter
        residual = np.where(residual > np.sqrt(ROUNDING) * y.scatter, residual, 0)
        # The slope used up one of the band's degrees of freedom.
        freedom = self.x.freedom + other.x.freedom
        scatter = residual * np.where(slope != 0, freedom / np.maximum(freedom - 1, 1), 1)
        shrinkage = scatter / np.where(y.scatter > 0, y.scatter, np.inf)
        return replace(y, mean=y.mean - self.lift(other), scatter=scatter, cubes=y.cubes * shrinkage**1.5)
