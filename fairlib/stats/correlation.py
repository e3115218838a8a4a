"""Measures that need rows: Pearson's r and the Randomized Dependence Coefficient."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fairlib.stats.intervals import divide

_CELLS_AT_ONCE = 1 << 20
_ROWS_AT_ONCE = 1000


def pearson_matrix(columns: Sequence[np.ndarray], weights: np.ndarray | None = None) -> np.ndarray:
    """Each pair uses the rows where neither is NaN."""
    width, length = len(columns), len(columns[0])
    centres, scales = np.array([_centre_and_scale(column) for column in columns]).T
    people, sums, squares, products = np.zeros((4, width, width))
    step = max(1, _CELLS_AT_ONCE // width)
    for start in range(0, length, step):
        x = (np.array([column[start : start + step] for column in columns]) - centres[:, None]) / scales[:, None]
        weight = np.ones(x.shape[1]) if weights is None else weights[start : start + step]
        blank = np.isnan(x)
        x[blank] = 0
        present = (~blank if blank.any() else ~blank[:1]).astype(float)  # with no blanks, one row serves all
        weighted = x * weight
        people += (present * weight) @ present.T
        sums += weighted @ present.T
        squares += (weighted * x) @ present.T
        products += weighted @ x.T
    scatter = squares - divide(sums**2, people)
    scatter = np.where(scatter > 1e-12 * squares, scatter, np.nan)
    return ((products - divide(sums * sums.T, people)) / np.sqrt(scatter * scatter.T)).clip(-1, 1)


def _centre_and_scale(column: np.ndarray) -> tuple[float, float]:
    filled = column[~np.isnan(column)]
    if not len(filled) or filled.min() == filled.max():
        return (float(filled[0]) if len(filled) else 0.0), 1.0
    return float(filled.mean()), float(filled.max()) - float(filled.min())


def indicators(codes: np.ndarray, most: int) -> list[np.ndarray]:
    """A 0/1 column for each of the commonest labels; the others are all zeros."""
    counts = np.bincount(codes)
    return [codes == code for code in np.argsort(-counts, kind="stable")[:most] if counts[code]]


def copula(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Each column's average ranks over the number of rows, then a constant column."""
    shares = []
    for column in columns:
        _, position, counts = np.unique(column, return_inverse=True, return_counts=True)
        shares.append(((counts.cumsum() - (counts - 1) / 2) / len(column))[position])
    return np.column_stack([*shares, np.ones(len(columns[0]))])


def random_features(
    ranks: np.ndarray,
    seed: int | Sequence[int],
    f: Callable[[np.ndarray], np.ndarray] = np.sin,
    k: int = 20,
    s: float = 1 / 6,
) -> np.ndarray:
    """`k` random nonlinear features of some rows of a copula."""
    return f(ranks @ (np.random.default_rng(seed).standard_normal((ranks.shape[1], k)) * s / ranks.shape[1]))


def orthonormal(centred: np.ndarray) -> np.ndarray:
    basis, strengths, _ = np.linalg.svd(centred, full_matrices=False)
    return basis[:, strengths > 1e-7 * strengths[0]]


def random_basis(ranks: np.ndarray, seed: int | Sequence[int]) -> np.ndarray:
    """An orthonormal basis of a copula's random features. A constant gives an empty one."""
    if (ranks == ranks[0]).all():
        return np.empty((len(ranks), 0))
    features = random_features(ranks, seed)
    return orthonormal(features - features.mean(axis=0))


def feature_correlation(sides: Sequence[np.ndarray], features: Callable[[np.ndarray], np.ndarray]) -> float:
    """The largest canonical correlation between two copulas' features, a block of rows at a time.

    The triangle of a QR factorisation keeps all angles, and a leading constant column takes out the means.
    """
    if any((ranks == ranks[0]).all() for ranks in sides):
        return np.nan
    triangle: list[Any] = []
    for start in range(0, len(sides[0]), _ROWS_AT_ONCE):
        parts = [features(ranks[start : start + _ROWS_AT_ONCE]) for ranks in sides]
        triangle = [np.linalg.qr(np.vstack([*triangle, np.column_stack([np.ones(len(parts[0])), *parts])]), "r")]
    return canonical_correlations([orthonormal(side) for side in np.hsplit(triangle[0][1:, 1:], 2)])[0, 1]


def canonical_correlations(bases: Sequence[np.ndarray]) -> np.ndarray:
    """The largest canonical correlation of each pair of bases."""
    widths = np.array([basis.shape[1] for basis in bases])
    joined = np.hstack(bases)
    overlaps, starts = joined.T @ joined, widths.cumsum() - widths
    result = np.full((len(bases), len(bases)), np.nan)
    for first in np.flatnonzero(widths):
        strip = overlaps[starts[first] : starts[first] + widths[first]]
        for width in set(widths[first:]) - {0}:  # bases of one width go through the SVD together
            others = first + np.flatnonzero(widths[first:] == width)
            blocks = strip[:, starts[others, None] + np.arange(width)].swapaxes(0, 1)
            result[first, others] = result[others, first] = np.linalg.svd(blocks, compute_uv=False)[:, 0]
    return result.clip(max=1)
