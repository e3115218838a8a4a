"""A regression's errors under survey weights and clusters. Each row is one observation, whatever its weight."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fairlib.stats.effective import Sampled
from fairlib.stats.intervals import divide
from fairlib.stats.moments import evident_skewness
from fairlib.stats.regression import Fit, effective_freedom, room


@dataclass(frozen=True)
class SurveyFit(Fit):
    """Linearised errors as in R's svyglm, with Fit's corrections for leverage and for resting on a few people."""

    sampled: Sampled = field(kw_only=True)

    @cached_property
    def freedom(self) -> float:
        return float(min(self.sampled.units.freedom, int(np.count_nonzero(self.weights)) - self.equations.rank))

    def leverage(self, influence: np.ndarray | None = None) -> np.ndarray:
        return super().leverage(influence) * self.weights

    def scores(self, influence: np.ndarray, leverage: np.ndarray) -> np.ndarray:
        # In strata, each cluster is set against its neighbours, which already allows for most of its pull.
        if self.sampled.is_clustered and not self.sampled.is_stratified:
            leverage = self._cluster_leverage(influence).take(self.sampled.cluster)
        return super().scores(influence, leverage)

    def error(self, scores: np.ndarray) -> float:
        return float(np.sqrt(self.sampled.units.variance(scores * self.weights)))

    def error_freedom(self, influence: np.ndarray, leverage: np.ndarray) -> float:
        """The design's, or less where a few clusters hold most of the estimate (Imbens and Kolesár 2016)."""
        if self.sampled.is_clustered:
            leverage = self._cluster_leverage(influence)
        variances = self._model_variances(influence)
        return float(np.minimum(effective_freedom(variances, np.ones(len(variances)), leverage), self.freedom))

    def freedom_of_means(self, people: np.ndarray, share: np.ndarray) -> float:
        return min(self.sampled.freedom(np.flatnonzero(side)) for side in (share > 0, share < 0))

    def model_error(self, influence: np.ndarray) -> float:
        return float(np.sqrt(self._model_variances(influence).sum()))

    def pooled_error(self, influence: np.ndarray) -> float:
        rows = np.count_nonzero(self.weights)
        spread = np.average(self.residuals**2, weights=self.weights) * rows / (rows - self.equations.rank)
        return float(np.sqrt(spread) * self.model_error(influence))

    def skewness(self, influence: np.ndarray) -> float:
        """Of an error that is part each row's own, and part its cluster's."""
        alike, size = self._likeness, self.sampled.effective_size(self.residuals)
        scatter, cubes = (size * np.average(self.residuals**power, weights=self.weights) for power in (2, 3))
        pulls = influence * self.weights
        lean = (1 - alike) ** 1.5 * np.sum(pulls**3) + alike**1.5 * np.sum(self.sampled.by_cluster(pulls) ** 3)
        return float(evident_skewness(np.array(size), scatter, cubes) * lean / self.model_error(influence) ** 3)

    def leverage_of_others(self, influence: np.ndarray, leverage: np.ndarray) -> float:
        own = influence**2 * self.equations.weights
        own /= own.sum()
        return float(own @ (leverage - own))

    def _cluster_leverage(self, influence: np.ndarray) -> np.ndarray:
        return self.equations.cluster_leverage(influence, self.sampled.cluster)

    def _model_variances(self, influence: np.ndarray) -> np.ndarray:
        """What each cluster would add to the estimate's variance, if outcomes varied as the model says."""
        pulls, summed = influence * self.weights * np.sqrt(self.spread), self.sampled.by_cluster
        return (1 - self._likeness) * summed(pulls**2) + self._likeness * summed(pulls) ** 2

    @cached_property
    def _likeness(self) -> float:
        """The correlation of two residuals in one cluster."""
        fitted, summed = self.weights > 0, self.sampled.by_cluster
        residuals = np.where(fitted, self.residuals / np.sqrt(self.spread), 0)
        rows, scatter = summed(fitted), residuals @ residuals
        products = np.sum(summed(residuals) ** 2) - scatter
        return float(np.nan_to_num(divide(products * rows.sum(), scatter * (rows @ (rows - 1)))).clip(0, 1))

    def score_cumulants(self, apart: np.ndarray, chance: np.ndarray) -> tuple[float, float, float]:
        pulls = apart * self.weights
        variances = pulls**2 * self.spread
        independent = float(variances @ (1 / room(self.leverage())))
        variance = max(independent, self.model_error(apart) ** 2, self.error(apart * self.residuals) ** 2)
        design_effect = float(divide(variance, independent))
        third_cumulant = float(variances @ (pulls * (1 - 2 * chance))) * design_effect**2
        return variance, third_cumulant, float(divide(variance, apart**2 @ self.equations.weights))


def under_design(fit: Fit, sampled: Sampled | None) -> Fit:
    if sampled is None:
        return fit
    return SurveyFit(fit.equations, fit.coefficients, fit.weights, fit.residuals, fit.spread, sampled=sampled)
