"""The columns of a regression, and its normal equations. No indicator is ever written out for each row."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import scipy

from fairlib.stats.intervals import divide

_NO_VARIATION = 1e-10  # of a direction's own variation; less is rounding
_ENTRIES_AT_ONCE, _ROWS_AT_ONCE = 2_000_000, 4000
_LARGEST_DENSE_TABLE = 1 << 22


class Design:
    """Factors, with a column for every level, followed by numbers. The first factor should have the most levels.

    Rows that share all their levels form a cell, and all work on factors is done once for each cell.
    """

    def __init__(self, cell: np.ndarray, levels: np.ndarray, sizes: Sequence[int], numbers: np.ndarray) -> None:
        self.cell, self.levels, self.sizes = cell, levels, list(sizes)  # `levels` is (factors, cells)
        self.numbers = numbers  # (columns, rows)
        self.starts = np.cumsum([0, *sizes])
        self.indicators = int(self.starts[-1])
        self.width = self.indicators + len(numbers)
        columns = (levels + self.starts[:-1, None]).T.ravel()
        self.of_cells = scipy.sparse.csr_array(
            (np.ones(len(columns)), columns, np.arange(0, len(columns) + 1, len(sizes))),
            shape=(levels.shape[1], self.indicators),
        )

    @classmethod
    def of(cls, factors: Sequence[np.ndarray], sizes: Sequence[int], numbers: np.ndarray) -> "Design":
        keys = np.zeros(len(factors[0]), np.intp)
        if math.prod(sizes) <= _LARGEST_DENSE_TABLE:
            for codes, size in zip(factors, sizes, strict=True):
                keys *= size
                keys += codes
            cell, present = renumbered(keys)
            return cls(cell, np.array(np.unravel_index(present, sizes)), sizes, numbers)
        for codes, size in zip(factors, sizes, strict=True):
            keys = pd.factorize(keys * size + codes)[0]
        example = np.zeros(keys.max() + 1, np.intp)
        example[keys] = np.arange(len(keys))
        return cls(keys, np.array([codes[example] for codes in factors], np.intp), sizes, numbers)

    def columns_of(self, factor: int) -> slice:
        return slice(self.starts[factor], self.starts[factor + 1])

    def merging(self, factor: int, level: int, into: int) -> "Design":
        levels = self.levels.copy()
        levels[factor, levels[factor] == level] = into
        return Design(self.cell, levels, self.sizes, self.numbers)

    def by_cell(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.cell, values, self.levels.shape[1])

    def by_level(self, factor: int, of_cells: np.ndarray) -> np.ndarray:
        return np.bincount(self.levels[factor], of_cells, self.sizes[factor])

    def for_rows(self, factor: int, of_levels: np.ndarray) -> np.ndarray:
        return of_levels[self.levels[factor]].take(self.cell)

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """Xβ."""
        values = (self.of_cells @ coefficients[: self.indicators]).take(self.cell)
        if len(self.numbers):
            values += coefficients[self.indicators :] @ self.numbers
        return values

    def sums(self, values: np.ndarray) -> np.ndarray:
        """X'v."""
        return np.concatenate([self.of_cells.T @ self.by_cell(values), self.numbers @ values])


def renumbered(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes from 0 with none unused, and the old code of each."""
    occurs = np.bincount(codes) > 0
    return (occurs.cumsum() - 1).take(codes), np.flatnonzero(occurs)


class Equations:
    """X'WX, solved with the first factor absorbed (Frisch–Waugh–Lovell).

    Of columns that repeat one another, the first factor takes all that it can, and the others share the rest.
    """

    def __init__(self, design: Design, weights: np.ndarray) -> None:
        self.design, self.weights = design, weights
        self._first = first = design.sizes[0]
        of_cells = design.of_cells
        levels_by_levels = (of_cells.T @ of_cells.multiply(design.by_cell(weights)[:, None])).tocsr()
        levels_by_numbers = np.zeros((design.indicators, len(design.numbers)))
        for position, number in enumerate(design.numbers):
            levels_by_numbers[:, position] = of_cells.T @ design.by_cell(number * weights)
        numbers_by_numbers = np.zeros((len(design.numbers),) * 2)
        for start in range(0, len(weights), _ROWS_AT_ONCE):
            block = design.numbers[:, start : start + _ROWS_AT_ONCE]
            numbers_by_numbers += (block * weights[start : start + _ROWS_AT_ONCE]) @ block.T

        self._per_weight = _inverse(levels_by_levels.diagonal()[:first])
        crossed = np.hstack([levels_by_levels[:first, first:].toarray(), levels_by_numbers[:first]])
        self._means = crossed * self._per_weight[:, None]
        rest = np.block(
            [
                [levels_by_levels[first:, first:].toarray(), levels_by_numbers[first:]],
                [levels_by_numbers[first:].T, numbers_by_numbers],
            ]
        )
        self._scale = _inverse(np.sqrt(rest.diagonal()))
        within = (rest - crossed.T @ self._means) * np.outer(self._scale, self._scale)
        variation, directions = np.linalg.eigh(within)
        varies = variation > _NO_VARIATION
        self._root = self._scale[:, None] * directions[:, varies] / np.sqrt(variation[varies])
        self._idle = directions[:, ~varies]
        self.unabsorbed = int(varies.sum())
        self.rank = self.unabsorbed + int(np.count_nonzero(self._per_weight))

    def solve(self, sums: np.ndarray) -> np.ndarray:
        of_first, of_rest = sums[: self._first], sums[self._first :]
        rest = self._root @ (self._root.T @ (of_rest - of_first @ self._means))
        return np.concatenate([of_first * self._per_weight - self._means @ rest, rest])

    def determines(self, contrast: np.ndarray) -> bool:
        """Whether the rows fix this combination of coefficients."""
        columns = np.flatnonzero(contrast)
        if not np.concatenate([self._per_weight, self._scale])[columns].all():
            return False
        absorbed = columns[columns < self._first]
        scaled = (contrast[self._first :] - contrast[absorbed] @ self._means[absorbed]) * self._scale
        size = scaled @ scaled + contrast[absorbed] ** 2 @ self._per_weight[absorbed]
        return bool(np.sum((scaled @ self._idle) ** 2) <= _NO_VARIATION * size)

    def influence(self, contrast: np.ndarray) -> np.ndarray:
        """How far the contrast moves for a unit of each row's weighted residual."""
        return self.design.times(self.solve(contrast))

    @cached_property
    def absorbed_leverage(self) -> np.ndarray:
        return self.design.for_rows(0, self._per_weight)

    @cached_property
    def leverage(self) -> np.ndarray:
        """x'(X'WX)⁻x for each row."""
        design = self.design
        of_levels, of_numbers = np.split(self._root, [design.indicators - self._first])
        whitened = np.vstack([-self._means @ self._root, of_levels])
        cells = design.levels.shape[1]
        own, crossed = np.zeros(cells), np.zeros((len(design.numbers), cells))
        step = _ENTRIES_AT_ONCE // max(self.unabsorbed, 1)
        for start in range(0, cells, step):
            some = slice(start, start + step)
            block = design.of_cells[some] @ whitened
            own[some], crossed[:, some] = np.einsum("ij,ij->i", block, block), of_numbers @ block.T
        leverage = self.absorbed_leverage + own.take(design.cell)
        for number, with_levels, with_numbers in zip(design.numbers, crossed, of_numbers @ of_numbers.T, strict=True):
            leverage += number * (2 * with_levels.take(design.cell) + with_numbers @ design.numbers)
        return leverage

    def cluster_leverage(self, influence: np.ndarray, cluster: np.ndarray) -> np.ndarray:
        """Each cluster's share in its own fitted values, along this influence. For rows all alike, their sum."""
        design, pulls = self.design, influence * self.weights
        clusters = int(cluster.max()) + 1
        by_cell = scipy.sparse.csr_array((pulls, (cluster, design.cell)), (clusters, design.levels.shape[1]))
        by_level = by_cell @ design.of_cells
        by_number = np.array([np.bincount(cluster, number * pulls) for number in design.numbers]).reshape(-1, clusters)
        of_levels, of_numbers = np.split(self._root, [design.indicators - self._first])
        whitened = np.vstack([-self._means @ self._root, of_levels])
        fitted = by_level[:, : self._first].power(2) @ self._per_weight
        step = _ENTRIES_AT_ONCE // max(self.unabsorbed, 1)
        for start in range(0, clusters, step):
            some = slice(start, start + step)
            block = by_level[some] @ whitened + by_number[:, some].T @ of_numbers
            fitted[some] += np.einsum("ij,ij->i", block, block)
        return fitted * _inverse(np.bincount(cluster, pulls * influence))


def _inverse(values: np.ndarray) -> np.ndarray:
    """Zero for a column that has no weight."""
    return np.nan_to_num(divide(1, values), posinf=0)
