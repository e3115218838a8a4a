"""Rows drawn by a survey's design, and how many independent people any part of them is worth."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairlib.stats.student import t95
from fairlib.stats.survey import Units, kish

_EVERY_ROW = slice(None)
_ROUNDING = 1e-24  # of a mean's square
Places = np.ndarray | slice


@dataclass(frozen=True)
class Sampled:
    weights: np.ndarray
    units: Units
    is_stratified: bool = False

    @cached_property
    def cluster(self) -> np.ndarray:
        """From 0, with none unused."""
        return np.arange(len(self.weights)) if self.units.cluster is None else pd.factorize(self.units.cluster)[0]

    @cached_property
    def is_clustered(self) -> bool:
        return bool(self.cluster.max(initial=-1) + 1 < len(self.cluster))

    def by_cluster(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.cluster, values)

    def clusters_in(self, rows: Places) -> int:
        return len(pd.unique(self.cluster[rows]))

    def freedom(self, rows: Places = _EVERY_ROW) -> float:
        """Of these rows' mean: the design's, or less where a few clusters hold most of their weight."""
        if self.clusters_in(rows) < 2:
            return 0.0
        return float(min(self.units.freedom, max(self._effective_clusters(rows) - 1, 1)))

    def effective_size(self, values: np.ndarray, rows: Places = _EVERY_ROW) -> float:
        """The independent people whose mean would be as sure as that of these rows, which hold these values.

        It is lowered so that t on that many people reaches as far as t on the design (Korn and Graubard 1998).
        """
        weights, freedom = self.weights[rows], self.freedom(rows)
        if not freedom >= 1:
            return 1.0
        mean = np.average(values, weights=weights)
        scores = np.zeros(len(self.weights))
        scores[rows] = weights * (values - mean) / weights.sum()
        spread, variance = np.average((values - mean) ** 2, weights=weights), self.units.variance(scores)
        if not variance > _ROUNDING * mean**2:  # the values show nothing of how alike a cluster's rows are
            return self._effective_clusters(rows)
        size = float(np.clip(spread / variance, 2, len(weights)))
        own, of_design = t95([size - 1, freedom])
        return float(max(size * min(own / of_design, 1) ** 2, min(size, freedom + 1)))

    def _effective_clusters(self, rows: Places) -> float:
        return float(kish(np.bincount(pd.factorize(self.cluster[rows])[0], self.weights[rows])))
