"""The size, mean, spread and skew of amounts in cells, from the sums that any engine can give."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairlib.stats.intervals import divide

ROUNDING = 1e-13  # a sum of squares this much smaller than what it was subtracted from is rounding error
_SKEW_ERRORS = 3  # normal amounts show a skewness of this many standard errors in 0.3% of samples


@dataclass(frozen=True)
class Moments:
    total: np.ndarray
    """People."""
    mean: np.ndarray
    """Zero in an empty cell."""
    scatter: np.ndarray
    """The sum of squares about the mean."""
    cubes: np.ndarray
    """The sum of cubes about the mean."""

    @classmethod
    def from_sums(cls, total: np.ndarray, sums: np.ndarray, squares: np.ndarray, cubes: np.ndarray) -> "Moments":
        mean = sums / np.maximum(total, 1)
        scatter = squares - mean * sums
        central_cubes = cubes - 3 * mean * squares + 2 * mean**2 * sums
        varies = scatter > ROUNDING * squares
        return cls(total, mean, np.where(varies, scatter, 0), np.where(varies, central_cubes, 0))

    def __getitem__(self, index: Any) -> "Moments":
        return Moments(self.total[index], self.mean[index], self.scatter[index], self.cubes[index])

    def only(self, kept: np.ndarray) -> "Moments":
        """The other cells are emptied."""
        return Moments(*(np.where(kept, values, 0) for values in (self.total, self.mean, self.scatter, self.cubes)))

    @property
    def freedom(self) -> np.ndarray:
        return (self.total - 1).clip(min=0)

    @property
    def variance_of_mean(self) -> np.ndarray:
        """s² / n, or zero in a cell of under two people."""
        return self.scatter / np.maximum(self.freedom * self.total, 1)


def evident_skewness(total: np.ndarray, scatter: np.ndarray, cubes: np.ndarray) -> np.ndarray:
    """The skewness m₃ / m₂^1.5, or zero where normal amounts could show as much."""
    skewness = divide(divide(cubes, total), divide(scatter, total) ** 1.5)
    standard_error = np.sqrt(divide(6, total))
    return np.where(abs(skewness) > _SKEW_ERRORS * standard_error, skewness, 0)
