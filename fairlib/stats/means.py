"""Estimates and comparisons of means, overall or within strata. Means answer the same calls as Shares."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from fairlib.stats.intervals import divide
from fairlib.stats.shares import Columns, agreement


@dataclass(frozen=True)
class Means:
    """`sums` and `squares` are taken about `centre`."""

    total: np.ndarray
    sums: np.ndarray
    squares: np.ndarray
    centre: float

    def __getitem__(self, index: Any) -> "Means":
        return Means(self.total[index], self.sums[index], self.squares[index], self.centre)

    @property
    def value(self) -> np.ndarray:
        return divide(self.sums, self.total) + self.centre

    @property
    def scatter(self) -> np.ndarray:
        """The sum of squares about the mean."""
        scatter = self.squares - self.sums**2 / np.maximum(self.total, 1)
        return np.where(scatter > 1e-13 * self.squares, scatter, 0)

    @property
    def freedom(self) -> np.ndarray:
        return (self.total - 1).clip(min=0)

    def describe(self) -> Columns:
        variance = divide(self.scatter, self.freedom)
        half = scipy.special.stdtrit(self.freedom, 0.975) * np.sqrt(divide(variance, self.total))
        counts = {"events": np.full(self.total.shape, np.nan), "total": self.total.astype(np.int64)}
        return counts | {"value": self.value, "low": self.value - half, "high": self.value + half}

    def against(self, other: "Means") -> Columns:
        """Welch's t test, which is the stratified comparison with one stratum."""
        result = self[..., None].against_within(other[..., None])
        del result["p_strata_agree"]
        return result

    def against_within(self, other: "Means") -> Columns:
        """The strata's differences, weighted as Mantel and Haenszel weight them. Each side keeps its own variance."""
        shared = (self.total > 0) & (other.total > 0)
        strength = self.total * other.total / np.maximum(self.total + other.total, 1)
        weight = divide(strength, strength.sum(-1, keepdims=True))
        values = [np.where(shared, side.value, 0) for side in (self, other)]
        mean, other_mean = ((weight * value).sum(-1) for value in values)
        scatters = [(side.scatter * shared).sum(-1) for side in (self, other)]
        freedoms = [(side.freedom * shared).sum(-1) for side in (self, other)]
        # The variance of each stratum's mean; a cell of one person borrows from its group's other cells.
        cell_errors = [
            np.where(side.freedom > 0, divide(side.scatter, side.freedom), divide(scatter, freedom)[..., None])
            / np.maximum(side.total, 1)
            for side, scatter, freedom in zip((self, other), scatters, freedoms, strict=True)
        ]
        errors = [(weight**2 * np.where(shared, error, 0)).sum(-1) for error in cell_errors]
        freedom = divide(sum(errors) ** 2, divide(errors[0] ** 2, freedoms[0]) + divide(errors[1] ** 2, freedoms[1]))
        difference, error, gaps = mean - other_mean, np.sqrt(sum(errors)), values[0] - values[1]
        deviation = np.sqrt(divide(sum(scatters), sum(freedoms)))
        # Where a group is alone in every cell, as in matched pairs, the strata's gaps give the error instead.
        paired = (np.minimum(*freedoms) == 0) & (shared.sum(-1) > 1)
        residual = sum(scatters) + (strength * (gaps - difference[..., None]) ** 2).sum(-1)
        freedom = np.where(paired, sum(freedoms) + shared.sum(-1) - 1, freedom)
        error = np.where(paired, np.sqrt(divide(residual, freedom * strength.sum(-1))), error)
        error = np.where(error > 1e-12 * abs(mean), error, np.nan)  # identical pay in every cell allows no t test
        half = scipy.special.stdtrit(freedom, 0.975) * error
        p_value = 2 * scipy.special.stdtr(freedom, -abs(difference / error))
        # Welch's test is too eager on a small group with skewed pay; the pooled test errs the other way.
        p_pooled = 2 * scipy.special.stdtr(
            sum(freedoms), -abs(divide(difference, deviation) * np.sqrt(strength.sum(-1)))
        )
        return {
            "difference": difference,
            "low": difference - half,
            "high": difference + half,
            "ratio": np.where((mean >= 0) & (other_mean > 0), divide(mean, other_mean), np.nan),
            "odds_ratio": np.full(difference.shape, np.nan),
            "standardised": divide(difference, deviation),
            "p_value": p_value,
            "p_cautious": np.where(paired, p_value, np.maximum(p_value, p_pooled)),
            "p_strata_agree": self._strata_agree(other, gaps, strength),
        }

    def _strata_agree(self, other: "Means", gaps: np.ndarray, strength: np.ndarray) -> np.ndarray:
        """Cochran's Q with each stratum's t turned into a z, since Q itself raises false alarms in small strata."""
        informative = (self.freedom > 0) & (other.freedom > 0) & (self.scatter + other.scatter > 0)
        freedom = np.maximum(self.freedom + other.freedom, 1)
        precision = np.where(informative, divide(strength * freedom, self.scatter + other.scatter), 0)
        statistics = []
        for weight in (precision, strength * informative):  # two estimates of the common gap; the better one counts
            common = divide((weight * gaps).sum(-1), weight.sum(-1))[..., None]
            tail = scipy.special.stdtr(freedom, -abs(gaps - common) * np.sqrt(precision))
            statistics.append((scipy.special.ndtri(tail.clip(min=1e-300)) ** 2).sum(-1))
        return agreement(np.minimum(*statistics), informative)
