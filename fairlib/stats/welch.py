"""Welch's test of a gap in means, pooled over strata and guarded against skew. Arrays are (groups, strata)."""

from dataclasses import dataclass

import numpy as np
import scipy

from fairlib.stats.comparison import p_of_agreement, stratum_weights
from fairlib.stats.intervals import Z95, divide
from fairlib.stats.moments import Moments, evident_skewness
from fairlib.stats.student import t95

SLIGHT_SKEW = 0.1  # an estimate with less skewness than this moves a 5% test by under a quarter of a point
_FEWEST_FOR_WELCH = 5  # with fewer people on a side, Welch's test is too eager even on normal amounts
_NO_AMOUNT = 1e-12  # a gap or standard error under this share of a mean is rounding


def widening(skewness: np.ndarray) -> np.ndarray:
    """The factor that moves a 95% limit by the Cornish–Fisher term γ(2z² + 1) / 6 (Johnson 1978).

    γ is the skewness of the estimate, counted towards that limit. No limit is ever drawn in.
    """
    shift = np.where(skewness > SLIGHT_SKEW, skewness, 0) * (2 * Z95**2 + 1) / 6
    return 1 + shift / Z95


def _satterthwaite(variances: np.ndarray, freedoms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The root of a sum of estimated variances, and its degrees of freedom (Satterthwaite 1946)."""
    variance = variances.sum(-1)
    return np.sqrt(variance), divide(variance**2, (variances**2 / freedoms).sum(-1))


@dataclass(frozen=True)
class Gap:
    """Two groups' cells, empty where a stratum lacks either. `overlap` is Trend's, or 1 with no trend."""

    first: Moments
    second: Moments
    overlap: np.ndarray

    @property
    def strength(self) -> np.ndarray:
        return stratum_weights(self.first.total, self.second.total) * self.overlap

    @property
    def weight(self) -> np.ndarray:
        return divide(self.strength, self.strength.sum(-1, keepdims=True))

    @property
    def gaps(self) -> np.ndarray:
        return self.first.mean - self.second.mean

    @property
    def difference(self) -> np.ndarray:
        difference = (self.weight * self.gaps).sum(-1)
        return np.where(abs(difference) < self._rounding, 0, difference)

    @property
    def scatter(self) -> np.ndarray:
        return self.first.scatter + self.second.scatter

    @property
    def freedom(self) -> np.ndarray:
        return self.first.freedom + self.second.freedom

    @property
    def pooled_deviation(self) -> np.ndarray:
        return np.sqrt(divide(self.scatter.sum(-1), self.freedom.sum(-1)))

    def upper_limit(self) -> tuple[np.ndarray, np.ndarray]:
        """The difference's 97.5% upper limit, and the one-sided p-value for its being under zero."""
        error, freedom = self._error()
        skewness = self._skewness()
        limit, p_value = self._student(error * widening(skewness.clip(max=1)), freedom)
        # A small group that happens to miss the long tail looks both lower and less spread than it is.
        # So the gap must also stand with the spread that the two groups have together.
        fewest = np.minimum(self.first.total.sum(-1), self.second.total.sum(-1))
        doubtful = (skewness > SLIGHT_SKEW) | (fewest < _FEWEST_FOR_WELCH)
        pooled_limit, pooled_p_value = np.where(doubtful, self._student(*self._pooled_error()), np.nan)
        untested = np.isnan(p_value)
        limit, p_value = np.where(untested, np.nan, np.fmax([limit, p_value], [pooled_limit, pooled_p_value]))
        return limit, p_value

    def p_strata_agree(self) -> np.ndarray:
        """Cochran's Q (1954) with each stratum's t turned into a z, since Q raises false alarms in small strata."""
        informative = (self.first.freedom > 0) & (self.second.freedom > 0) & (self.scatter > 0)
        freedom = self.freedom.clip(min=1)
        strength = np.where(informative, self.strength, 0)
        pooled_variance = divide(self.scatter, freedom * strength)
        welch_variance = divide(self.first.variance_of_mean + self.second.variance_of_mean, self.overlap)
        precision = np.where(informative, divide(1, np.maximum(pooled_variance, welch_variance)), 0)
        statistics = []
        for weight in (precision, strength):  # two estimates of the common gap; the one that fits better counts
            common = divide((weight * self.gaps).sum(-1), weight.sum(-1))
            t = abs(self.gaps - common[..., None]) * np.sqrt(precision)
            z = scipy.special.ndtri(scipy.special.stdtr(freedom, -t).clip(min=np.finfo(float).tiny))
            statistics.append((z**2).sum(-1))
        return p_of_agreement(np.minimum(*statistics), informative)

    def _student(self, error: np.ndarray, freedom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        error = np.where(error > self._rounding, error, np.nan)  # identical pay in every cell allows no t test
        limit = self.difference + t95(freedom) * error
        return limit, scipy.special.stdtr(freedom, self.difference / error)

    @property
    def _rounding(self) -> np.ndarray:
        return _NO_AMOUNT * abs(self.first.mean).max(-1)

    @property
    def _leverage(self) -> np.ndarray:
        """What the variance of a cell's mean is multiplied by in the variance of the difference."""
        return self.weight**2 / np.where(self.overlap > 0, self.overlap, np.inf)

    def _error(self) -> tuple[np.ndarray, np.ndarray]:
        """The standard error, and its degrees of freedom."""
        one_group_is_always_alone = np.minimum(self.first.freedom.sum(-1), self.second.freedom.sum(-1)) == 0
        fixed = one_group_is_always_alone & (np.count_nonzero(self.strength, axis=-1) > 1)
        error, freedom = np.where(fixed, self._fixed_effects_error(), self._welch_error())
        return error, freedom

    def _welch_error(self) -> tuple[np.ndarray, np.ndarray]:
        """Welch's (1947) variance, with degrees of freedom summed over every cell."""
        sides = (self.first, self.second)
        has_spread = (self.first.freedom > 0) & (self.second.freedom > 0)
        parts = [np.where(has_spread, self._leverage * side.variance_of_mean, 0) for side in sides]
        freedoms = [side.freedom.clip(min=1) for side in sides]
        # One person shows no spread, so that stratum's distance from the pooled gap stands in, as in the HC2
        # variance of MacKinnon and White (1985), with one degree of freedom.
        distance = self.gaps - self.difference[..., None]
        stand_in = divide((self.weight * distance) ** 2, 1 - self.weight)
        parts.append(np.where(has_spread, 0, stand_in))
        freedoms.append(np.ones_like(stand_in))
        return _satterthwaite(np.concatenate(parts, axis=-1), np.concatenate(freedoms, axis=-1))

    def _fixed_effects_error(self) -> tuple[np.ndarray, np.ndarray]:
        """Least squares with a level for each stratum. For matched pairs this is the paired t test."""
        between = self.strength * (self.gaps - self.difference[..., None]) ** 2
        residual = (self.scatter + between).sum(-1)
        freedom = self.freedom.sum(-1) + np.count_nonzero(self.strength, axis=-1) - 1
        return np.sqrt(divide(residual, freedom * self.strength.sum(-1))), freedom

    def _pooled_error(self) -> tuple[np.ndarray, np.ndarray]:
        """Student's standard error, in which the groups share one variance in each stratum, and its freedom."""
        freedom = self.freedom.clip(min=1)
        parts = divide(self.weight * self.scatter / freedom, self.strength.sum(-1, keepdims=True))
        return _satterthwaite(parts, freedom)

    def _skewness(self) -> np.ndarray:
        """The skewness of the difference, if both groups' amounts have one shape.

        It is found for equal spreads and for the spreads observed, and the larger counts.
        """
        sides = (self.first, self.second)
        people = (self.first.total + self.second.total).sum(-1)
        shape = evident_skewness(people, self.scatter.sum(-1), (self.first.cubes + self.second.cubes).sum(-1))
        sizes = [side.total.clip(min=1) for side in sides]
        candidates = []
        for variances in ([1 / size for size in sizes], [side.variance_of_mean for side in sides]):
            first, second = (self._leverage * variance for variance in variances)
            # Cumulants add, and a mean of n amounts has their skewness over √n.
            third_cumulant = shape * (first**1.5 / np.sqrt(sizes[0]) - second**1.5 / np.sqrt(sizes[1])).sum(-1)
            candidates.append(divide(third_cumulant, (first + second).sum(-1) ** 1.5))
        return np.fmax(*candidates)
