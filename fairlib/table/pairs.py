"""Count tables for every pair of many columns, with far fewer passes over the rows than pairs."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fairlib.table.cuts import Cut
from fairlib.table.rows import MANY_ROWS, Axis, FrameRows, Rows, axis_size, in_threads


def level_starts(cuts: Sequence[Cut]) -> np.ndarray:
    """Where each cut's levels start, and the last ends, when all are laid side by side."""
    return np.cumsum([0, *(cut.size for cut in cuts)])


def pair_strips(rows: Rows, cuts: Sequence[Cut], given: Axis = ()) -> Iterator[np.ndarray]:
    """For each cut, its tables with itself and each later cut, side by side.

    A strip's dimensions are the levels of `given`, the cut's levels, and the levels of the cuts from it onward.
    Small cuts are packed into blocks; one pass counts two blocks, and sums of that table give all their pairs.
    """
    in_memory = isinstance(rows, FrameRows)
    cells = min(rows.length / 8, 1 << 16) if in_memory else 1 << 20
    blocks = _packed(cuts, math.sqrt(cells / axis_size(given)))
    spreads = [_spread(block) if len(block) > 1 else None for block in blocks]
    threaded = in_memory and rows.length > MANY_ROWS
    counter = rows.pair_counter(given, blocks)

    for first, block in enumerate(blocks):
        own = rows.count(given, block)[:, :, None] * np.eye(axis_size(block))
        later = in_threads(counter(first), range(first + 1, len(blocks)), threaded)
        parts = [
            joint if spread is None else joint @ spread
            for joint, spread in zip([own, *later], spreads[first:], strict=True)
        ]
        strip = np.concatenate(parts, axis=2, dtype=float)
        if (spread := spreads[first]) is not None:
            strip = spread.T @ strip
        for start, cut in zip(level_starts(block), block, strict=False):
            yield strip[:, start : start + cut.size, start:]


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
