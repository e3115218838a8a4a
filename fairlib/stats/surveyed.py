"""Shares and means from a weighted or clustered sample. They answer the same calls as Shares and Means."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from fairlib.stats.comparison import Columns, Comparison, stratum_weights
from fairlib.stats.intervals import Z95, divide
from fairlib.stats.linearised import Errors, Pieces
from fairlib.stats.means import Means
from fairlib.stats.shares import FEW_EVENTS, Shares
from fairlib.stats.student import t95, two_tails
from fairlib.stats.welch import SLIGHT_SKEW

_FEW_AMOUNTS = 30
_NO_ERROR = 1e-12  # a standard error under this share of an estimate is rounding


@dataclass(frozen=True)
class Surveyed:
    events: np.ndarray
    """People in the table, as `total` is. A mean has none."""
    total: np.ndarray
    weighted: Any
    """Shares or Means of the population, for estimates alone."""
    effective: Any
    """Of a simple random sample that would be as precise."""
    errors: Errors

    @classmethod
    def of(cls, pieces: Pieces, events: np.ndarray, scaled: Callable[[np.ndarray], Shares | Means]) -> "Surveyed":
        """`scaled` gives the estimates with so many people for each unit of weight, cell by cell."""
        shape = events.shape
        people, weight, squares = (
            np.bincount(pieces.cell, values, events.size).reshape(shape)
            for values in (pieces.people, pieces.w, pieces.ww)
        )
        errors = Errors.of(pieces, shape)
        weighted = scaled(np.full(shape, 1 / weight.min(where=weight > 0, initial=np.inf) or 1))
        size = _effective_size(weighted, errors, divide(weight**2, squares)).clip(1, people.clip(min=1))
        return cls(events, people, weighted, scaled(np.nan_to_num(divide(size, weight))), errors)

    def __getitem__(self, index: Any) -> "Surveyed":
        return Surveyed(*(part[index] for part in vars(self).values()))

    @property
    def value(self) -> np.ndarray:
        return self.weighted.value

    def opposite(self) -> "Surveyed":
        """Of a share."""
        sides = {"weighted": self.weighted.opposite(), "effective": self.effective.opposite()}
        return replace(self, events=self.total - self.events, **sides)

    def describe(self) -> Columns:
        events = self.events.astype(np.int64) if isinstance(self.weighted, Shares) else self.events
        counts = {"events": events, "total": self.total.astype(np.int64), "value": self.value}
        return self.effective.describe() | counts | {"standard_error": np.sqrt(self.errors.variance)}

    def against(self, other: "Surveyed") -> Comparison:
        """Student's t on the linearised error. Where that is doubtful, the gap must stand at the effective size too."""
        simple = self.effective.against(other.effective)
        difference = np.where(simple.difference == 0, 0, self.value - other.value)
        variance = self.errors[..., None].of_difference(other.errors[..., None], np.ones((*self.total.shape, 1)))
        variance = np.where(np.isnan(self.errors.variance + other.errors.variance), np.nan, variance)
        unseen = sum(side.variance * (side.correction - 1) for side in (self.errors, other.errors))
        error = np.sqrt(variance + unseen)
        error = np.where(error > _NO_ERROR * abs(self.value), error, np.nan)
        freedom = np.minimum(self.errors.freedom, other.errors.freedom)
        half, p_value = t95(freedom) * error, two_tails(difference / error, freedom)
        doubtful = self._doubtful | other._doubtful | np.isnan(error)

        def surer(linearised: np.ndarray, at_size: np.ndarray, worse: np.ufunc) -> np.ndarray:
            return np.where(doubtful, np.where(np.isnan(error), at_size, worse(linearised, at_size)), linearised)

        people = self.errors.people
        limit = 1 if isinstance(self.weighted, Shares) else np.inf
        return replace(
            simple,
            difference=difference,
            low=surer(difference - half, simple.low, np.minimum).clip(min=-limit),
            high=surer(difference + half, simple.high, np.maximum).clip(max=limit),
            p_value=surer(p_value, simple.p_value, np.maximum),
            standard_error=np.sqrt(variance),
            fewest_people=None if people is None else np.minimum(people[self.errors.index], people[other.errors.index]),
        )

    def shared_with(self, other: "Surveyed") -> np.ndarray:
        return self.weighted.shared_with(other.weighted)

    def against_within(self, other: "Surveyed") -> Comparison:
        """The population's pooled gap, with the error of the effective sample, widened where clusters span strata."""
        pooled = self.weighted.against_within(other.weighted)
        simple = self.effective.against_within(other.effective)
        shared = self.shared_with(other)
        variance = self.errors.of_difference(other.errors, _shares(self.weighted, other.weighted, shared))
        each = np.nan_to_num(self.errors.variance) + np.nan_to_num(other.errors.variance)
        if_independent = (_shares(self.effective, other.effective, shared) ** 2 * each).sum(-1)
        freedom = np.minimum(*(side.errors.freedom.sum(-1, where=shared) for side in (self, other)))
        freedom = freedom.clip(1, self.errors.freedoms.max(initial=1))
        widening = np.sqrt(np.fmax(divide(variance, if_independent), 1))
        below, above = widening * (simple.difference - simple.low), widening * (simple.high - simple.difference)
        error = np.where(pooled.difference > 0, below, above) / Z95
        at_size = two_tails(scipy.special.ndtri(simple.p_value / 2) / widening, freedom)
        stretch = t95(freedom) / Z95
        return replace(
            pooled,
            low=pooled.difference - stretch * below,
            high=pooled.difference + stretch * above,
            p_value=np.where(
                np.isnan(at_size), np.nan, np.fmax(at_size, two_tails(divide(pooled.difference, error), freedom))
            ),
            p_strata_agree=simple.p_strata_agree,
            standard_error=error,
        )

    @property
    def _doubtful(self) -> np.ndarray:
        """Whether an estimate is too far from normal for a linearised error."""
        sample = self.effective
        if isinstance(sample, Shares):
            return np.minimum(sample.events, sample.total - sample.events) < FEW_EVENTS
        return (sample.total < _FEW_AMOUNTS) | (abs(sample.skewness) > SLIGHT_SKEW * np.sqrt(sample.total))


def _effective_size(weighted: Shares | Means, errors: Errors, kish: np.ndarray) -> np.ndarray:
    """The people's variance over the estimate's, cut down for few degrees of freedom (Korn and Graubard 1998)."""
    if isinstance(weighted, Shares):
        spread = weighted.value * (1 - weighted.value)
        rare = kish * np.minimum(weighted.value, 1 - weighted.value) < FEW_EVENTS
    else:
        spread, rare = divide(weighted.moments.scatter, weighted.total), kish < _FEW_AMOUNTS
    size = divide(spread, errors.variance)
    size = np.where(rare, np.minimum(size, kish), size)  # a few light people would seem very precise
    size = size * np.minimum(1, t95((size - 1).clip(min=1)) / t95(errors.freedom)) ** 2
    return np.where((spread > 0) & np.isfinite(size), size, errors.clusters[errors.index])


def _shares(first: Shares | Means, second: Shares | Means, shared: np.ndarray) -> np.ndarray:
    strength = np.where(shared, stratum_weights(first.total, second.total), 0)
    return divide(strength, strength.sum(-1, keepdims=True))
