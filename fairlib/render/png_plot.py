"""Draw a chart on matplotlib axes. What stands outside them is a fixed distance away, so it is measured once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, assert_never

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Scale
from matplotlib.colors import ListedColormap
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation, Transform, blended_transform_factory, offset_copy

from fairlib.render import wrapping
from fairlib.render.charts import LINE, TICK, Axis, Bars, Chart, Dots, Heatmap, LabelAxis, Points
from fairlib.render.shades import UNSHADED
from fairlib.render.wrapping import wrapped

_LABEL_SIZE, _SMALL_SIZE, _GAP = 10, 6.5, 6  # points
_LINE_HEIGHT = 0.17  # inches, of a label
_LEAST_HEIGHT = 3.2  # inches, which an axis title needs
_LETTERS_ACROSS = 95
_DETAILED_ROW = 0.7  # inches, for a figure and two lines under it
_WHISKER = "#30353b"
_DASHED: dict[str, Any] = {"color": LINE, "linestyle": "--", "linewidth": 1.2}


@dataclass
class Plot:
    height: float  # the least that the axes need, in inches
    around: list[Artist]  # what reaches beyond them
    legend: list[tuple[Any, str]] = field(default_factory=list)
    wide: bool = False


def plot(axes: Axes, chart: Chart) -> Plot:
    match chart:
        case Bars():
            return _bars(axes, chart)
        case Points():
            return _points(axes, chart)
        case Heatmap():
            return _heatmap(axes, chart)
        case _:
            assert_never(chart)


def _bars(axes: Axes, chart: Bars) -> Plot:
    legend = []
    for index, series in enumerate(chart.series):
        drawn = axes.barh(
            chart.positions(index),
            series.lengths,
            chart.thickness,
            series.start,
            color=series.colour or None,
            xerr=series.whiskers(),
            ecolor=_WHISKER,
            capsize=3,
        )
        if series.marks:
            middles = np.array(chart.positions(index))
            axes.vlines(series.marks, middles - chart.thickness / 2, middles + chart.thickness / 2, TICK, lw=2.5)
        axes.use_sticky_edges = series.start is None  # a floating bar's start is no edge of the scale
        legend.append((drawn, series.name))
    axes.set(yticks=[], ylim=(len(chart.labels) - 0.4, -0.6))
    labels = {row: wrapped(label, wrapping.BAR) for row, label in enumerate(chart.labels)}
    around: list[Artist] = [axes.xaxis, *_beside(axes, labels), *_beside(axes, chart.notes(), right=True)]
    if chart.reference:
        axes.axvline(chart.reference.at, **_DASHED)
    _value_axis(axes.xaxis, chart.axis)
    if chart.axis.from_zero:
        axes.set_xlim(_with_zero(axes.get_xlim()))
    if chart.reference:
        at, label = chart.reference.at, _text(chart.reference.label, wrapping.NOTE)
        above = _shifted(axes, axes.get_xaxis_transform(), up=_GAP / 2)
        align = _inwards(at, axes.get_xlim())
        around.append(axes.text(at, 1, label, transform=above, ha=align, va="bottom", size=_LABEL_SIZE))
    lines = max(2, 1.25 * len(chart.series), *map(len, labels.values()))
    return Plot(len(labels) * (lines + 0.5) * _LINE_HEIGHT, around, legend if len(legend) > 1 else [])


def _points(axes: Axes, chart: Points) -> Plot:
    legend = [(_dots(axes, dots), dots.name) for dots in chart.dots]
    if chart.reference:
        at, label = chart.reference.at, _text(chart.reference.label, wrapping.NOTE)
        axes.axhline(at, **_DASHED)
        axes.text(1, at, label, transform=axes.get_yaxis_transform(), ha="right", va="bottom", size=_LABEL_SIZE)
    _value_axis(axes.yaxis, chart.y)
    if chart.y.from_zero:
        axes.set_ylim(_with_zero(axes.get_ylim()))
    if isinstance(chart.x, LabelAxis):
        steps = wrapping.steps(chart.x.labels)
        axes.set_xticks(list(steps), ["\n".join(lines) for lines in steps.values()], size=_LABEL_SIZE)
        axes.set_xlabel(_text(chart.x.title, wrapping.AXIS_TITLE))
    else:
        _value_axis(axes.xaxis, chart.x)
        if chart.x.from_zero:
            axes.set_xlim(_with_zero(axes.get_xlim()))
    return Plot(_LEAST_HEIGHT, [axes.xaxis, axes.yaxis, *axes.texts], legend if chart.legend else [])


def _dots(axes: Axes, dots: Dots) -> Any:
    above = _shifted(axes, axes.transData, up=_GAP + 1)
    for label, x, y in zip(dots.labels, dots.x, dots.y.values, strict=False):
        if label:
            axes.text(x, y, _text(label, wrapping.POINT), transform=above, ha="center", va="bottom", size=9)
    return axes.errorbar(
        dots.x,
        dots.y.values,
        dots.y.whiskers(),
        fmt="o-" if dots.joined else "o",
        color=dots.y.colour,
        markersize=0.75 * dots.size,
        capsize=2,
        elinewidth=1,
        clip_on=False,
    )


def _heatmap(axes: Axes, chart: Heatmap) -> Plot:
    colours = ListedColormap(chart.shades.colours).with_extremes(bad=UNSHADED if chart.texts else "white")
    down, across = (np.arange(len(labels) + 1) - 0.5 for labels in (chart.rows, chart.columns))
    gaps: dict[str, Any] = {"edgecolors": "white", "linewidth": 0.8} if chart.numbered else {}
    cells = axes.pcolormesh(across, down, chart.steps, cmap=colours, vmin=0, vmax=colours.N, **gaps)
    axes.invert_yaxis()
    axes.set_axis_off()
    _cell_texts(axes, chart)
    for divide, labels in ((axes.axhline, chart.rows), (axes.axvline, chart.columns)):
        if 0 < chart.leading < len(labels):
            divide(chart.leading - 0.5, color=_WHISKER, linewidth=1.8)
    crowded = wrapping.is_crowded(chart.rows)
    rows, columns = wrapping.heatmap_rows(chart.rows), wrapping.heatmap_columns(chart.columns)
    names = [*_beside(axes, rows, size=_SMALL_SIZE if crowded else _LABEL_SIZE), *_above(axes, columns)]
    for at, name in zip([*rows, *columns], names, strict=True):
        name.set_fontweight("bold" if at < chart.leading else "normal")
    around: list[Artist] = [*names, _colour_key(axes, cells, chart)] if chart.key else [*names]
    row_height = 0.11 if crowded else (max(map(len, rows.values())) + 0.7) * _LINE_HEIGHT
    height = len(rows) * (_DETAILED_ROW if chart.texts else row_height)
    return Plot(max(_LEAST_HEIGHT, height), around, wide=wrapping.is_crowded(chart.columns))


def _cell_texts(axes: Axes, chart: Heatmap) -> None:
    raised = _shifted(axes, axes.transData, up=_GAP / 2)
    for cell in chart.cells():
        write = partial(axes.text, cell.column, cell.row, ha="center", color=cell.ink)
        figure, *details = cell.lines
        if details:
            write(figure, va="bottom", size=13, weight="bold", transform=raised)
            write("\n".join(details), va="top", size=9 if len(chart.columns) <= 4 else 7)
        else:
            write(figure, va="center", size=8.5 if len(chart.columns) > 8 else _LABEL_SIZE)


def _colour_key(axes: Axes, cells: Any, chart: Heatmap) -> Axes:
    """A strip as tall as the axes, to their right."""
    page = axes.figure
    inches_beyond = page.dpi_scale_trans + ScaledTranslation(1, 0, axes.transAxes)  # type: ignore[arg-type]
    key = axes.inset_axes((0.15, 0, 0.15, 1), transform=blended_transform_factory(inches_beyond, axes.transAxes))
    label = _text(chart.title, wrapping.AXIS_TITLE)
    page.colorbar(cells, key, label=label).set_ticks(range(len(chart.key)), labels=chart.key, size=9)
    return key


def _beside(axes: Axes, labels: Mapping[Any, list[str]], right: bool = False, size: float = _LABEL_SIZE) -> list[Text]:
    """Plain texts, which take a fraction of the time of ticks."""
    edge, gap, align = (1, _GAP, "left") if right else (0, -_GAP, "right")
    place = _shifted(axes, axes.get_yaxis_transform(), right=gap)
    return [
        axes.text(edge, at, "\n".join(lines), transform=place, ha=align, va="center", size=size)
        for at, lines in labels.items()
    ]


def _above(axes: Axes, labels: Mapping[int, list[str]]) -> list[Text]:
    style: dict[str, Any] = {"ha": "center", "va": "bottom"}
    longest = max(wrapping.length(line) for lines in labels.values() for line in lines)
    if len(labels) * longest > 0.6 * _LETTERS_ACROSS:  # the rows' labels and the key take the rest
        style = {"rotation": 90 if len(labels) > 24 else 45, "rotation_mode": "anchor", "ha": "left", "va": "center"}
    size = _SMALL_SIZE if len(labels) > 30 else _LABEL_SIZE
    place = _shifted(axes, axes.get_xaxis_transform(), up=_GAP)
    return [axes.text(at, 1, "\n".join(lines), transform=place, size=size, **style) for at, lines in labels.items()]


def _value_axis(scale: Scale, axis: Axis) -> None:
    scale.set_label_text(_text(axis.title, wrapping.AXIS_TITLE))
    scale.grid(True)
    # A fixed number of ticks, so that the labels that are measured are those that are drawn.
    scale.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
    scale.set_major_formatter((lambda share, _: f"{100 * share:z.4g}%") if axis.percent else "{x:z,.10g}")


def _with_zero(limits: tuple[float, float]) -> tuple[float, float]:
    return min(0, limits[0]), max(0, limits[1])


def _inwards(at: float, limits: tuple[float, float]) -> str:
    """How to align a label so that it stays over the axes."""
    share = (at - limits[0]) / (limits[1] - limits[0])
    if share < 0.25:
        return "left"
    return "right" if share > 0.75 else "center"


def _shifted(axes: Axes, place: Transform, right: float = 0, up: float = 0) -> Transform:
    return offset_copy(place, axes.get_figure(root=True), right, up, units="points")


def _text(text: str, room: wrapping.Room) -> str:
    return "\n".join(wrapped(text, room))
