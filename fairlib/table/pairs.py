"""Count tables for every pair of many columns, with far fewer passes over the rows than pairs."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import scipy

from fairlib.table.cuts import Cut
from fairlib.table.rows import MANY_ROWS, Axis, FrameRows, Rows, axis_size, in_threads

# The cells that one pass may count. In memory, a larger table would cost more to sum than its pass saves.
_MOST_CELLS_IN_MEMORY, _ROWS_FOR_A_CELL = 1 << 16, 8
_MOST_CELLS_IN_AN_ENGINE = 1 << 20
# From many small cuts on, one product of indicators is several times quicker than a pass for each pair.
_MANY_CUTS, _MOST_MEAN_LEVELS, _MOST_INDICATORS = 64, 20, 100_000_000
_CUTS_IN_A_TILE = 32
_COUNT = np.uint16


def level_starts(cuts: Sequence[Cut]) -> np.ndarray:
    """Where each cut's levels start, and the last ends, when all are laid side by side."""
    return np.cumsum([0, *(cut.size for cut in cuts)])


def pair_strips(rows: Rows, cuts: Sequence[Cut], given: Axis = ()) -> Iterator[np.ndarray]:
    """For each cut, its tables with itself and each later cut, side by side.

    A strip's dimensions are the levels of `given`, the cut's levels, and the levels of the cuts from it onward.
    """
    if isinstance(rows, FrameRows) and _suits_products(rows, cuts):
        return _by_products(rows, cuts, given)
    return _by_passes(rows, cuts, given)


def _suits_products(rows: FrameRows, cuts: Sequence[Cut]) -> bool:
    levels = level_starts(cuts)[-1]
    is_wide = len(cuts) >= _MANY_CUTS and levels <= _MOST_MEAN_LEVELS * len(cuts)
    is_short = rows.length <= np.iinfo(_COUNT).max and rows.length * levels <= _MOST_INDICATORS
    return is_wide and is_short and rows.weights is None


def _by_products(rows: FrameRows, cuts: Sequence[Cut], given: Axis) -> Iterator[np.ndarray]:
    """With a column of 0 and 1 for each level, XᵀX holds every table. Tiles of it fit the processor's cache."""
    tiles = [cuts[start : start + _CUTS_IN_A_TILE] for start in range(0, len(cuts), _CUTS_IN_A_TILE)]
    dense = [_indicators(rows, tile).toarray() for tile in tiles]
    for first, tile in enumerate(tiles):
        leading = _indicators(rows, tile, given).T
        strip = np.hstack(in_threads(leading.dot, dense[first:]))
        strip = strip.reshape(axis_size(given), -1, strip.shape[1])
        for start, cut in zip(level_starts(tile), tile, strict=False):
            yield strip[:, start : start + cut.size, start:].astype(np.intp)


def _indicators(rows: FrameRows, cuts: Sequence[Cut], given: Axis = ()) -> "scipy.sparse.csr_array":
    """Each row has a 1 at its level of each cut. The levels are laid out once for each level of `given`."""
    starts = level_starts(cuts)
    strata = rows.codes(*given).astype(np.intp)
    ones_at = np.column_stack([rows.codes(cut) for cut in cuts]) + starts[:-1] + starts[-1] * strata[:, None]
    row_starts = np.arange(rows.length + 1) * len(cuts)
    shape = rows.length, axis_size(given) * starts[-1]
    return scipy.sparse.csr_array((np.ones(ones_at.size, _COUNT), ones_at.ravel(), row_starts), shape)


def _by_passes(rows: Rows, cuts: Sequence[Cut], given: Axis) -> Iterator[np.ndarray]:
    """Small cuts are packed into blocks; one pass counts two blocks, and sums of that table give all their pairs."""
    cells_of_a_block = math.sqrt(_cells_in_a_pass(rows) / axis_size(given))
    blocks = _packed(cuts, cells_of_a_block)
    spreads = [_spread(block) if len(block) > 1 else None for block in blocks]  # one cut's cells are its levels
    threaded = isinstance(rows, FrameRows) and rows.length > MANY_ROWS
    counter = rows.pair_counter(given, blocks)

    for first, block in enumerate(blocks):
        with_itself = rows.count(given, block)[:, :, None] * np.eye(axis_size(block))  # a diagonal table
        with_later = in_threads(counter(first), range(first + 1, len(blocks)), threaded)
        strip = _summed_to_levels([with_itself, *with_later], spreads[first:])
        for start, cut in zip(level_starts(block), block, strict=False):
            yield strip[:, start : start + cut.size, start:]


def _cells_in_a_pass(rows: Rows) -> float:
    if isinstance(rows, FrameRows):
        return min(rows.length / _ROWS_FOR_A_CELL, _MOST_CELLS_IN_MEMORY)
    return _MOST_CELLS_IN_AN_ENGINE


def _summed_to_levels(tables: Sequence[np.ndarray], spreads: Sequence[np.ndarray | None]) -> np.ndarray:
    """Lay one block's tables with several blocks side by side, with the levels of their cuts in place of cells."""
    by_column_level = [
        table if spread is None else table @ spread for table, spread in zip(tables, spreads, strict=True)
    ]
    strip = np.concatenate(by_column_level, axis=2, dtype=float)
    own_spread = spreads[0]
    return strip if own_spread is None else own_spread.T @ strip


def _packed(cuts: Sequence[Cut], most_cells: float) -> list[Axis]:
    blocks: list[Axis] = []
    for cut in cuts:
        if blocks and axis_size(blocks[-1]) * cut.size <= most_cells:
            blocks[-1] += (cut,)
        else:
            blocks.append((cut,))
    return blocks


def _spread(block: Axis) -> np.ndarray:
    """Which level of each cut belongs to each of the block's cells."""
    levels = np.unravel_index(np.arange(axis_size(block)), [cut.size for cut in block])
    return np.hstack([np.eye(cut.size)[level] for cut, level in zip(block, levels, strict=True)])
