"""Estimates and comparisons of means, overall or within strata. Means answer the same calls as Shares."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairlib.stats.comparison import Columns, Comparison
from fairlib.stats.intervals import divide
from fairlib.stats.moments import Moments, evident_skewness
from fairlib.stats.student import t95
from fairlib.stats.trend import Trend
from fairlib.stats.welch import Gap, widening

_MOST_SKEW = 0.5  # past this skewness of a mean, no interval made from its own spread covers 95%
_OUTLYING_SCATTER = 0.5  # the highest amounts are outliers if capping them takes away more of the scatter than this


@dataclass(frozen=True)
class Means:
    """Arrays are (groups,) or (groups, strata)."""

    moments: Moments
    """Of the amounts less `centre`."""
    centre: float = 0
    skewness: float = 0
    """Of all the table's amounts about their cells' means. A small group cannot show its own."""
    capped: "Means | None" = None
    """The same people, with the table's few highest amounts lowered to the next."""
    trend: Trend | None = None
    """Where the strata are bands of a number."""
    averaged: bool = False
    """The amounts are averages of several people, whose own spread is unknown."""
    is_log: bool = False
    """The amounts are natural logarithms, so a ratio is of what they are the logarithms of."""
    is_signed: bool = False
    """The amounts are errors either side of zero, whose ratio means nothing."""

    def __getitem__(self, index: Any) -> "Means":
        capped = None if self.capped is None else self.capped[index]
        trend = None if self.trend is None else self.trend[index]
        return replace(self, moments=self.moments[index], capped=capped, trend=trend)

    def with_capped(self, capped: "Means") -> "Means":
        """For a whole table: adds its capped amounts, and its skewness without any outliers."""
        has_outliers = capped.moments.scatter.sum() < _OUTLYING_SCATTER * self.moments.scatter.sum()
        usual = capped.moments if has_outliers else self.moments
        skewness = evident_skewness(usual.total.sum(), usual.scatter.sum(), usual.cubes.sum())
        return replace(self, capped=capped, skewness=float(skewness))

    @property
    def total(self) -> np.ndarray:
        return self.moments.total

    @property
    def value(self) -> np.ndarray:
        return np.where(self.total > 0, self.moments.mean + self.centre, np.nan)

    def describe(self) -> Columns:
        """Student's interval, widened towards a long tail, and withheld where it would not cover 95%."""
        cells = self.moments
        own = evident_skewness(cells.total, cells.scatter, cells.cubes)
        skewness = divide(np.where(abs(own) > abs(self.skewness), own, self.skewness), np.sqrt(cells.total))
        half = t95(cells.freedom) * np.sqrt(cells.variance_of_mean)
        withheld = (abs(skewness) > _MOST_SKEW) | (cells.scatter == 0) | self.averaged
        half = np.where(withheld, np.nan, half)
        return {
            "events": np.full(self.total.shape, np.nan),
            "total": self.total.astype(np.int64),
            "value": self.value,
            "low": self.value - half * widening(-skewness),
            "high": self.value + half * widening(skewness),
        }

    def against(self, other: "Means") -> Comparison:
        """The comparison within strata, with one stratum."""
        return replace(self[..., None].against_within(other[..., None]), p_strata_agree=None)

    def shared_with(self, other: "Means") -> np.ndarray:
        """The strata in which the two groups can be compared."""
        return self._gap(other).strength > 0

    def against_within(self, other: "Means") -> Comparison:
        """The strata's differences, weighted as Mantel and Haenszel weight them. Each side keeps its own variance."""
        gap = self._gap(other)
        mean, other_mean = ((gap.weight * side.mean).sum(-1) + self.centre for side in (gap.first, gap.second))
        high, p_lower = self._upper_limit(other)
        reversed_high, p_higher = other._upper_limit(self)
        fewest = np.minimum(gap.first.total.sum(-1), gap.second.total.sum(-1))
        too_skewed = divide(abs(self.skewness), np.sqrt(fewest)) > _MOST_SKEW
        plain_ratio = np.where((mean >= 0) & (other_mean > 0) & (not self.is_signed), divide(mean, other_mean), np.nan)
        needs_spread = {
            "low": np.where(too_skewed, np.nan, -reversed_high),
            "high": np.where(too_skewed, np.nan, high),
            "p_value": (2 * np.minimum(p_lower, p_higher)).clip(max=1),
            "standardised": divide(gap.difference, gap.pooled_deviation),
            "p_strata_agree": gap.p_strata_agree(),
        }
        return Comparison(
            difference=gap.difference,
            ratio=np.exp(gap.difference) if self.is_log else plain_ratio,
            odds_ratio=np.full(mean.shape, np.nan),
            **{name: np.where(self.averaged, np.nan, values) for name, values in needs_spread.items()},
        )

    def _gap(self, other: "Means") -> Gap:
        first, second, overlap = self.moments, other.moments, np.ones(self.total.shape)
        if self.trend and other.trend:
            first, second = self.trend.levelled(first, other.trend), other.trend.levelled(second, self.trend)
            overlap = self.trend.overlap(other.trend)
        shared = (self.total > 0) & (other.total > 0) & (overlap > 0)
        return Gap(first.only(shared), second.only(shared), overlap)

    def _upper_limit(self, other: "Means") -> tuple[np.ndarray, np.ndarray]:
        """The upper limit of this mean minus the other, and the one-sided p-value for this one being lower.

        Capping the other group's outliers can only lower its mean. So a limit found that way holds for the true
        mean too, and one executive's pay cannot drown a gap that is there without it.
        """
        gap = self._gap(other)
        limit, p_value = gap.upper_limit()
        if other.capped is None:
            return limit, p_value
        capped = self._gap(other.capped)
        has_outliers = capped.second.scatter.sum(-1) < _OUTLYING_SCATTER * gap.second.scatter.sum(-1)
        capped_limit, capped_p_value = np.where(has_outliers, capped.upper_limit(), np.nan)
        return np.fmin(limit, capped_limit), np.fmin(p_value, capped_p_value)
