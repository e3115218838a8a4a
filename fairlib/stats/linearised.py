"""The design variances of a table of weighted means or shares, and of any contrast between its cells."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from fairlib.stats.intervals import divide
from fairlib.stats.moments import ROUNDING
from fairlib.stats.survey import Units

_MANY_CLUSTERS = 50  # past this, a cell's own degrees of freedom move a 5% test by under a point
_SCORES_AT_ONCE = 5_000_000


@dataclass(frozen=True)
class Pieces:
    """Sums over the people who share a cell, a survey stratum and any cluster. `y` is an amount, or 0 or 1."""

    cell: np.ndarray  # its flat position in the table
    units: Units
    people: np.ndarray
    w: np.ndarray
    ww: np.ndarray
    wy: np.ndarray
    wwy: np.ndarray
    wwyy: np.ndarray


@dataclass(frozen=True)
class Errors:
    """`index` has the table's shape, and points into the other arrays."""

    index: np.ndarray
    own: np.ndarray
    """The part of a cell's variance that it shares with no other."""
    scores: Any
    """A sparse table of each cell's linearised totals, by cluster and then by survey stratum."""
    factors: np.ndarray
    """What the square of each such total is multiplied by."""
    variances: np.ndarray
    clusters: np.ndarray
    """How many equally weighted clusters a cell amounts to."""
    freedoms: np.ndarray
    corrections: np.ndarray
    """What makes up for a variance that is found from few clusters."""
    people: np.ndarray | None
    """The different people in a cell, where each has several rows."""

    @classmethod
    def of(cls, pieces: Pieces, shape: tuple[int, ...]) -> "Errors":
        size, units, cell = int(np.prod(shape)), pieces.units, pieces.cell
        weight = np.bincount(cell, pieces.w, size)
        mean = (np.bincount(cell, pieces.wy, size) / np.where(weight > 0, weight, 1))[cell]
        totals = (pieces.wy - mean * pieces.w) / weight[cell]
        scores, factors = _spread(totals, cell, units.stratum, (size, len(units.sizes))), units.of_strata
        if units.cluster is None:
            squares = pieces.wwyy - 2 * mean * pieces.wwy + mean**2 * pieces.ww
            squares = np.where(squares > ROUNDING * pieces.wwyy, squares, 0)
            own: np.ndarray = np.bincount(cell, units.of_squares * squares / weight[cell] ** 2, size)
            found, squared = np.bincount(cell, pieces.people, size), np.bincount(cell, pieces.ww, size)
        else:
            by_cluster = (size, int(units.cluster.max(initial=0)) + 1)
            in_clusters = _spread(totals * np.sqrt(units.of_squares), cell, units.cluster, by_cluster)
            scores = scipy.sparse.hstack([in_clusters, scores], format="csr")
            own, factors = np.zeros(size), np.concatenate([np.ones(by_cluster[1]), factors])
            weights = _spread(pieces.w, cell, units.cluster, by_cluster)
            found, squared = np.diff(weights.indptr), weights.power(2).sum(axis=1)
        clusters = np.nan_to_num(divide(weight**2, squared))
        few = (2 * found < units.sizes.sum()) & (clusters < _MANY_CLUSTERS)
        freedoms = np.where(few, np.clip(clusters - 1, 1, max(units.freedom, 1)), units.freedom)
        corrections = np.where(few, 1 + 1 / freedoms, 1)
        variances = np.where(found > 1, (own + scores.power(2) @ factors).clip(min=0), np.nan)
        index, people = np.arange(size).reshape(shape), found if units.are_people else None
        return cls(index, own, scores, factors, variances, clusters, freedoms, corrections, people)

    def __getitem__(self, index: Any) -> "Errors":
        return replace(self, index=self.index[index])

    @property
    def variance(self) -> np.ndarray:
        """Undefined in a cell that lies in one cluster."""
        return self.variances[self.index]

    @property
    def freedom(self) -> np.ndarray:
        return self.freedoms[self.index]

    @property
    def correction(self) -> np.ndarray:
        return self.corrections[self.index]

    def of_difference(self, other: "Errors", shares: np.ndarray) -> np.ndarray:
        """The variance of these cells less the other's, summed along the last axis in these shares."""
        cells = np.concatenate([self.index, other.index], axis=-1)
        signed = np.nan_to_num(np.concatenate([shares, -shares], axis=-1))
        pair = np.repeat(np.arange(np.prod(cells.shape[:-1], dtype=int)), cells.shape[-1])
        contrasts = _spread(signed.ravel(), pair, cells.ravel(), (len(pair) // cells.shape[-1], len(self.own)))
        variance = contrasts.power(2) @ self.own
        step = max(1, _SCORES_AT_ONCE // len(self.factors))  # every pair holds all the reference's clusters
        for start in range(0, len(variance), step):
            variance[start : start + step] += (contrasts[start : start + step] @ self.scores).power(2) @ self.factors
        return variance.clip(min=0).reshape(cells.shape[:-1])


def _spread(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Any:
    """A sparse table, in which values at one place are added up."""
    return scipy.sparse.coo_array((values, (rows, columns)), shape=shape).tocsr()
