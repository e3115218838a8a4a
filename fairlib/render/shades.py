"""A heatmap's colour scale. It goes in steps, so as to skip the middle tones on which no ink reads well."""

import math
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

SEQUENTIAL = ("#f3f7fb", "#d3e5f4", "#aed0ea", "#83b7de", "#5fa1d4", "#1f63a5", "#124a86", "#08306b")
DIVERGING = ("#6b3005", "#994605", "#f1a340", "#fde0b6", "#f7f7f7", "#d3e5f4", "#83b7de", "#1f63a5", "#08306b")
UNSHADED = "#e4e2de"  # behind a cell that has words but no place on the scale
BLACK, WHITE = "#000000", "#ffffff"
_DARK = {*SEQUENTIAL[-3:], *DIVERGING[:2], *DIVERGING[-2:]}


@dataclass(frozen=True)
class Shades:
    """Each colour lies between two edges. Values beyond either end take that end's colour."""

    edges: tuple[float, ...]
    colours: tuple[str, ...]

    def step(self, value: float) -> float:
        """The middle of a value's step, where the edges are at 0, 1, 2 and so on."""
        return math.nan if math.isnan(value) else bisect_right(self.edges[1:-1], value) + 0.5

    def ink(self, value: float) -> str:
        is_dark = not math.isnan(value) and self.colours[int(self.step(value))] in _DARK
        return WHITE if is_dark else BLACK


def between(low: float, high: float) -> Shades:
    return Shades(tuple(np.linspace(low, high, len(SEQUENTIAL) + 1).tolist()), SEQUENTIAL)


def by_root(top: float) -> Shades:
    """Steps that widen from zero, for a measure that grows as the square of a gap."""
    return Shades(tuple(top * edge**2 for edge in between(0, 1).edges), SEQUENTIAL)


def around_zero(top: float) -> Shades:
    return Shades(tuple(np.linspace(-top, top, len(DIVERGING) + 1).tolist()), DIVERGING)


SHARES = between(0, 1)
