"""Which published sums to withdraw, so that no combination of the rest gives a secret one."""

from collections.abc import Collection, Mapping

import numpy as np
import scipy

_ROUNDING = 1e-7
_MOST_ROUNDS, _MOST_RESTORED = 25, 30
_MOST_ENTRIES = 4_000_000  # of the dense system; past it, the work would take many seconds


def as_matrix(rows: Collection[Mapping[int, float]], width: int) -> "scipy.sparse.csr_array":
    """From each figure's weights by finest cell."""
    starts = np.cumsum([0, *map(len, rows)])
    values, columns = [value for row in rows for value in row.values()], [column for row in rows for column in row]
    return scipy.sparse.csr_array((np.array(values, float), columns, starts), shape=(len(rows), width))


def sums_of(rows: Collection[list[int]], width: int) -> "scipy.sparse.csr_array":
    """From the finest cells that each figure adds up."""
    return as_matrix([dict.fromkeys(cells, 1.0) for cells in rows], width)


def withdrawn(sums: "scipy.sparse.csr_array", cost: np.ndarray, secrets: "scipy.sparse.csr_array") -> np.ndarray:
    """`sums` and `secrets` have a row for each figure, of its weights on the finest cells.

    `cost` is what it would cost to withdraw each sum; one of infinite cost always stays.
    """
    gone = np.zeros(len(cost), bool)
    for round_ in range(_MOST_ROUNDS + 1):
        uses = abs(_solutions(sums[np.flatnonzero(~gone)], secrets))
        candidates = np.flatnonzero(~gone)
        uses[:, np.isinf(cost[candidates])] = 0
        uses = uses[uses.max(axis=1, initial=0) > _ROUNDING]
        if not len(uses):
            break
        if round_ == _MOST_ROUNDS:
            gone[candidates[(uses > _ROUNDING).any(axis=0)]] = True
        else:
            leaned_on = uses >= uses.max(axis=1, keepdims=True) / 100
            gone[candidates[np.where(leaned_on, cost[candidates], np.inf).argmin(axis=1)]] = True
    return _without_needless(sums, cost, secrets, gone)


def _without_needless(
    sums: "scipy.sparse.csr_array", cost: np.ndarray, secrets: "scipy.sparse.csr_array", gone: np.ndarray
) -> np.ndarray:
    """A later withdrawal can make an earlier one needless, so the costliest are tried again."""

    def solved() -> int:
        return len(_solutions(sums[np.flatnonzero(~gone)], secrets))

    if gone.any():
        unavoidable = solved()
        for candidate in sorted(np.flatnonzero(gone), key=lambda position: -cost[position])[:_MOST_RESTORED]:
            gone[candidate] = False
            gone[candidate] = solved() > unavoidable
    return gone


def _solutions(sums: "scipy.sparse.csr_array", secrets: "scipy.sparse.csr_array") -> np.ndarray:
    """For each secret that the sums give, the multiple of each sum that it takes."""
    alone = np.diff(sums.indptr) == 1  # a sum of one cell makes that cell known, which shrinks the system
    known = sums.indices[sums.indptr[:-1][alone]]
    unknown = np.setdiff1d(np.arange(sums.shape[1]), known)
    joint = sums[np.flatnonzero(~alone)]
    if not 0 < max(joint.shape[0], secrets.shape[0]) * len(unknown) <= _MOST_ENTRIES or not joint.shape[0]:
        return np.zeros((0, sums.shape[0]))
    system, wanted = joint[:, unknown].toarray(), secrets[:, unknown].toarray()
    multiples = wanted @ np.linalg.pinv(system, rcond=1e-10)
    multiples = multiples[abs(multiples @ system - wanted).max(axis=1) < _ROUNDING]
    solutions = np.zeros((len(multiples), sums.shape[0]))
    solutions[:, ~alone] = multiples
    solutions[:, alone] = -(multiples @ joint[:, known])
    return solutions
