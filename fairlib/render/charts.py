"""Charts as plain values, which `plotly_figure.py` and `png.py` each draw.

A new kind is a class here, a member of `Chart` and a case in each renderer; mypy names a renderer that lacks it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fairlib.render.shades import SHARES, Shades

if TYPE_CHECKING:
    import pandas as pd

# Okabe and Ito's colours, then two of Paul Tol's: all distinct to colour-blind readers, on light and dark.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#aa4499")
NEUTRAL, MUTED, LINE = "#5b8db8", "#a8adb4", "#7d848c"
TICK = "#1d2228"
MOST_BARS = 30
_MOST_NUMBERED_ROWS, _MOST_NUMBERED_COLUMNS = 45, 21
_SHARE_OF_A_ROW = 0.72  # that its bars fill


@dataclass(frozen=True)
class Series:
    """Values, NaN where there is none, and their intervals. `notes` stand beside bars, and show on hover.

    Any sequences will do; they are kept as tuples.
    """

    name: str
    values: Any
    colour: str | Sequence[str] = NEUTRAL
    low: Any = None
    high: Any = None
    notes: Sequence[str] = ()
    start: Any = None  # where each bar begins, if not at zero
    marks: Any = None  # a tick across each bar, such as a median

    def __post_init__(self) -> None:
        for name in ("values", "low", "high", "start", "marks"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _numbers(getattr(self, name)))
        if not isinstance(self.colour, str):
            object.__setattr__(self, "colour", tuple(self.colour))
        object.__setattr__(self, "notes", _texts(self.notes))

    @property
    def lengths(self) -> tuple[float, ...]:
        return self.values if self.start is None else _numbers(np.subtract(self.values, self.start))

    def whiskers(self) -> tuple[np.ndarray, np.ndarray] | None:
        """How far each interval reaches below and above its value."""
        if self.low is None:
            return None
        below, above = np.subtract(self.values, self.low), np.subtract(self.high, self.values)
        return below.clip(min=0), above.clip(min=0)


@dataclass(frozen=True)
class Axis:
    """A scale of numbers."""

    title: str
    percent: bool = True
    from_zero: bool = True


@dataclass(frozen=True)
class LabelAxis:
    """Ordered labels at the positions 0, 1, 2 and so on."""

    title: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Reference:
    """A dashed line across a chart."""

    at: float
    label: str


@dataclass(frozen=True)
class Dots:
    """One set of points. `labels` stand above them."""

    name: str
    x: tuple[float, ...]
    y: Series
    joined: bool = False
    size: int = 8
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Bars:
    """Horizontal bars from the top down: a row for each label, and in it a bar for each series."""

    labels: tuple[str, ...]
    series: tuple[Series, ...]
    axis: Axis
    reference: Reference | None = None

    @property
    def thickness(self) -> float:
        return _SHARE_OF_A_ROW / len(self.series)

    def positions(self, index: int) -> list[float]:
        """The middles of one series' bars, where the rows' middles are 0, 1, 2 and so on."""
        offset = (index - (len(self.series) - 1) / 2) * self.thickness
        return [row + offset for row in range(len(self.labels))]

    def notes(self) -> dict[float, list[str]]:
        """The lines beside each bar, by its position. Only a lone bar has room for two."""
        lone = len(self.series) == 1
        return {
            at: note.splitlines() if lone else [" · ".join(note.splitlines())]
            for index, series in enumerate(self.series)
            for at, note in zip(self.positions(index), series.notes, strict=False)
        }


@dataclass(frozen=True)
class Points:
    """Points, or lines through them, over numbers or ordered labels."""

    dots: tuple[Dots, ...]
    x: Axis | LabelAxis
    y: Axis
    reference: Reference | None = None
    legend: bool = True


@dataclass(frozen=True)
class Heatmap:
    """`values` holds the rows from the top down. A cell with a text but no value is grey."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    values: tuple[tuple[float, ...], ...]
    title: str
    shades: Shades
    write: Callable[[float], str]
    texts: tuple[tuple[str, ...], ...] = ()  # in place of the values: a figure, and lines of detail under it
    leading: int = 0  # so many first rows and columns are set apart

    @property
    def numbered(self) -> bool:
        """Whether each cell has room for its value."""
        return len(self.rows) <= _MOST_NUMBERED_ROWS and len(self.columns) <= _MOST_NUMBERED_COLUMNS

    @property
    def steps(self) -> np.ndarray:
        return np.array([[self.shades.step(value) for value in row] for row in self.values])

    @property
    def key(self) -> list[str]:
        """The labels of the colours' edges; none if no cell is coloured."""
        if np.isnan(self.values).all():
            return []
        labels = [self.write(edge) for edge in self.shades.edges]
        labels = ["" if label in labels[:at] else label for at, label in enumerate(labels)]
        if self.write(max(np.nanmax(self.values), self.shades.edges[-1])) != labels[-1]:
            labels[-1] += "+"
        return labels

    def written(self, row: int, column: int) -> str:
        if self.texts:
            return self.texts[row][column]
        value = self.values[row][column]
        return "" if math.isnan(value) else self.write(value)

    def cells(self) -> list["Cell"]:
        """Those with something written in them."""
        return [
            Cell(row, column, text.split("\n"), self.shades.ink(value))
            for row, values in enumerate(self.values if self.numbered else ())
            for column, value in enumerate(values)
            if (text := self.written(row, column))
        ]


@dataclass(frozen=True)
class Cell:
    row: int
    column: int
    lines: list[str]
    ink: str


Chart = Bars | Points | Heatmap


def bars(
    labels: Sequence[str],
    series: Sequence[Series],
    title: str,
    percent: bool = True,
    line: tuple[float, str] | None = None,
) -> Bars:
    return Bars(_texts(labels), tuple(series), Axis(title, percent), _reference(line))


def lines(labels: Sequence[str], series: Sequence[Series], x_title: str, y_title: str) -> Points:
    """Shares along ordered labels."""
    joined = []
    for one in series:
        notes = [f"{one.name}, {label}: {note}" for label, note in zip(labels, one.notes, strict=False)]
        noted = Series(one.name, one.values, one.colour, one.low, one.high, notes)
        joined.append(dots(one.name, range(len(one.values)), noted, joined=True, size=7))
    return Points(tuple(joined), LabelAxis(x_title, _texts(labels)), Axis(y_title))


def dots(name: str, x: Any, y: Series, joined: bool = False, size: int = 8, labels: Sequence[str] = ()) -> Dots:
    return Dots(name, _numbers(x), y, joined, size, _texts(labels))


def scatter(
    traces: Sequence[Dots],
    x_title: str,
    y_title: str,
    line: tuple[float, str] | None = None,
    x_percent: bool = True,
) -> Points:
    """Shares against shares, or against numbers."""
    x, y = Axis(x_title, x_percent, from_zero=x_percent), Axis(y_title, from_zero=False)
    return Points(tuple(traces), x, y, _reference(line), legend=len(traces) > 1)


def heatmap(
    cells: "pd.DataFrame", title: str, shades: Shades = SHARES, percent: bool = False, leading: int = 0
) -> Heatmap:
    rows = tuple(_numbers(row) for row in cells.to_numpy(float))
    write = _whole_percent if percent else _two_decimals
    return Heatmap(_texts(cells.index), _texts(cells.columns), rows, title, shades, write, leading=leading)


def _whole_percent(share: float) -> str:
    return f"{share:z.0%}"


def _two_decimals(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def _numbers(values: Any) -> tuple[float, ...]:
    return tuple(np.asarray(values, float).tolist())


def _texts(labels: Any) -> tuple[str, ...]:
    return tuple(map(str, labels))


def _reference(line: tuple[float, str] | None) -> Reference | None:
    if line is None or math.isnan(line[0]):
        return None
    return Reference(float(line[0]), line[1])
