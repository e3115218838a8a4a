"""Measures that need rows: Pearson's r, and the Randomized Dependence Coefficient (RDC).

RDC is the largest canonical correlation between random nonlinear features of two copulas (Lopez-Paz, Hennig and
Schölkopf, 2013). Canonical correlations are the singular values of the product of two orthonormal bases (Björck and
Golub, 1973).
"""

from collections.abc import Callable, Sequence

import numpy as np

from fairlib.stats.intervals import divide

_CELLS_AT_ONCE = 1 << 20
_ROWS_AT_ONCE = 1000
_LEAST_SCATTER = 1e-12  # of the sum of squares; less is what rounding leaves of a constant
_LEAST_SINGULAR_VALUE = 1e-7  # of the largest; weaker directions are rounding
_RDC_FEATURES, _RDC_SCALE = 20, 1 / 6  # k and s in the authors' algorithm


def pearson_matrix(columns: Sequence[np.ndarray], weights: np.ndarray | None = None) -> np.ndarray:
    """Each pair uses the rows where neither is NaN."""
    people, sums, squares, products = _pairwise_sums(columns, weights)
    scatter = squares - divide(sums**2, people)  # Σ(x − x̄)²
    scatter = np.where(scatter > _LEAST_SCATTER * squares, scatter, np.nan)
    joint_scatter = products - divide(sums * sums.T, people)  # Σ(x − x̄)(y − ȳ)
    correlation = joint_scatter / np.sqrt(scatter * scatter.T)
    return correlation.clip(-1, 1)


def _pairwise_sums(columns: Sequence[np.ndarray], weights: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """Σ1, Σx, Σx² and Σxy. At [i, j], x is column i and y is column j, over the rows that have both."""
    width, length = len(columns), len(columns[0])
    centres, scales = np.array([_centre_and_scale(column) for column in columns]).T
    people, sums, squares, products = np.zeros((4, width, width))
    step = max(1, _CELLS_AT_ONCE // width)
    for start in range(0, length, step):
        rows = slice(start, start + step)
        x = np.array([column[rows] for column in columns], float)
        x -= centres[:, None]
        x /= scales[:, None]
        weight = np.ones(x.shape[1]) if weights is None else weights[rows]
        blank = np.isnan(x)
        x[blank] = 0
        # With no blanks, one row of ones serves all columns.
        present = np.where(blank, 0.0, 1.0) if blank.any() else np.ones((1, x.shape[1]))
        weighted = x * weight
        people += (present * weight) @ present.T
        sums += weighted @ present.T
        squares += (weighted * x) @ present.T
        products += weighted @ x.T
    return people, sums, squares, products


def _centre_and_scale(column: np.ndarray) -> tuple[float, float]:
    """Neither changes r, and together they keep the sums of very large numbers accurate."""
    filled = column[~np.isnan(column)]
    if not len(filled):
        return 0.0, 1.0
    lowest, highest = float(filled.min()), float(filled.max())
    if lowest == highest:
        return lowest, 1.0
    return float(filled.mean()), highest - lowest


def indicators(codes: np.ndarray, most: int) -> list[np.ndarray]:
    """A 0/1 column for each of the commonest labels; the others are all zeros."""
    counts = np.bincount(codes)
    commonest = np.argsort(-counts, kind="stable")[:most]
    return [codes == code for code in commonest if counts[code]]


def copula(columns: Sequence[np.ndarray], weights: np.ndarray | None = None) -> np.ndarray:
    """Each column's average ranks over the number of rows, then a constant column. Weights average 1."""
    shares = []
    for column in columns:
        _, position, counts = np.unique(column, return_inverse=True, return_counts=True)
        if weights is not None:
            counts = np.bincount(position, weights)
        average_ranks = counts.cumsum() - (counts - 1) / 2
        shares.append((average_ranks / len(column))[position])
    return np.column_stack([*shares, np.ones(len(columns[0]))])


def random_features(
    ranks: np.ndarray,
    seed: int | Sequence[int],
    f: Callable[[np.ndarray], np.ndarray] = np.sin,
    k: int = _RDC_FEATURES,
    s: float = _RDC_SCALE,
) -> np.ndarray:
    """`k` random nonlinear features of some rows of a copula."""
    width = ranks.shape[1]
    directions = np.random.default_rng(seed).standard_normal((width, k)) * s / width
    return f(ranks @ directions)


def orthonormal(centred: np.ndarray) -> np.ndarray:
    basis, singular_values, _ = np.linalg.svd(centred, full_matrices=False)
    return basis[:, singular_values > _LEAST_SINGULAR_VALUE * singular_values[0]]


def _is_constant(ranks: np.ndarray) -> bool:
    return bool((ranks == ranks[0]).all())


def random_basis(ranks: np.ndarray, seed: int | Sequence[int], weights: np.ndarray | None = None) -> np.ndarray:
    """An orthonormal basis of a copula's random features. A constant gives an empty one."""
    if _is_constant(ranks):
        return np.empty((len(ranks), 0))
    features = random_features(ranks, seed)
    centred = features - np.average(features, axis=0, weights=weights)
    return orthonormal(centred if weights is None else centred * np.sqrt(weights)[:, None])


def feature_correlation(sides: Sequence[np.ndarray], features: Callable[[np.ndarray], np.ndarray]) -> float:
    """The largest canonical correlation between two copulas' features, a block of rows at a time.

    The triangle of a QR factorisation keeps all angles, and a leading constant column takes out the means.
    """
    if any(map(_is_constant, sides)):
        return np.nan
    earlier: list[np.ndarray] = []  # one triangle stands for all the rows so far
    for start in range(0, len(sides[0]), _ROWS_AT_ONCE):
        first, second = (features(ranks[start : start + _ROWS_AT_ONCE]) for ranks in sides)
        block = np.column_stack([np.ones(len(first)), first, second])
        triangle = np.asarray(np.linalg.qr(np.vstack([*earlier, block]), mode="r"))
        earlier = [triangle]
    centred = triangle[1:, 1:]
    bases = [orthonormal(side) for side in np.hsplit(centred, 2)]
    return canonical_correlations(bases)[0, 1]


def canonical_correlations(bases: Sequence[np.ndarray]) -> np.ndarray:
    """The largest canonical correlation of each pair of bases."""
    widths = np.array([basis.shape[1] for basis in bases])
    starts = widths.cumsum() - widths
    joined = np.hstack(bases)
    products = joined.T @ joined
    result = np.full((len(bases), len(bases)), np.nan)
    for first in np.flatnonzero(widths):
        strip = products[starts[first] : starts[first] + widths[first]]
        for width in set(widths[first:]) - {0}:  # bases of one width go through the SVD together
            others = first + np.flatnonzero(widths[first:] == width)
            their_columns = starts[others, None] + np.arange(width)
            product_with_each = strip[:, their_columns].swapaxes(0, 1)
            largest = np.linalg.svd(product_with_each, compute_uv=False)[:, 0]
            result[first, others] = result[others, first] = largest
    return result.clip(max=1)
