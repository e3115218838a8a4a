"""Variances that follow a sample's strata and clusters, by linearisation, as if clusters were drawn with replacement.

A total's variance is Σ n/(n − 1) · (ΣZ² − (ΣZ)²/n) over the strata, where Z is a cluster's total and n the number of
clusters in its stratum. A stratum with one cluster is measured from the mean of all, which errs towards caution.
"""

from dataclasses import dataclass

import numpy as np

from fairlib.stats.intervals import divide


def kish(weights: np.ndarray) -> float:
    """How many equally weighted people would be as precise (Kish 1965).

    >>> kish(np.array([1, 1, 4]))
    2.0
    """
    return float(divide(weights.sum() ** 2, weights @ weights))


@dataclass(frozen=True)
class Units:
    """Where some rows lie in the design of the whole table."""

    stratum: np.ndarray
    """Of each row."""
    cluster: np.ndarray | None
    """Of each row, numbered from 0 across the strata. None where each row is its own."""
    sizes: np.ndarray
    """The clusters in each stratum of the whole table, with or without any of these rows."""
    are_people: bool = False
    """Whether a cluster is one person's rows."""

    def take(self, rows: np.ndarray) -> "Units":
        return Units(
            self.stratum[rows], None if self.cluster is None else self.cluster[rows], self.sizes, self.are_people
        )

    @property
    def freedom(self) -> int:
        """Clusters less strata."""
        return int((self.sizes - 1).clip(min=0).sum())

    @property
    def of_squares(self) -> np.ndarray:
        """For each row, what its cluster's squared total is multiplied by."""
        return np.where(self.sizes > 1, self.sizes / (self.sizes - 1).clip(min=1), 1)[self.stratum]

    @property
    def of_strata(self) -> np.ndarray:
        """For each stratum, what its squared total is multiplied by."""
        return np.where(self.sizes > 1, -1 / (self.sizes - 1).clip(min=1), 0)

    def variance(self, scores: np.ndarray) -> float:
        """Of the sum of one score for each row. The scores add up to zero."""
        scaled = scores * np.sqrt(self.of_squares)
        totals = scaled if self.cluster is None else np.bincount(self.cluster, scaled)
        by_stratum = np.bincount(self.stratum, scores, len(self.sizes))
        return max(0.0, float(totals @ totals + self.of_strata @ by_stratum**2))
