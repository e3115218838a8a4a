"""Draw a chart as a plotly figure, for the app and for notebooks."""

from __future__ import annotations  # plotly loads its figure classes only when one is built

import math
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any, assert_never

import numpy as np
import plotly.graph_objects as go

from fairlib.render import wrapping
from fairlib.render.charts import LINE, TICK, Axis, Bars, Chart, Dots, Heatmap, LabelAxis, Points, Reference, Series
from fairlib.render.shades import BLACK, UNSHADED, WHITE
from fairlib.render.wrapping import Room, wrapped

Spec = dict[str, Any]

_MOST_PICKABLE_CELLS = 2500
_HOVER = Room(60, 4)
_LINE_HEIGHT = 16  # pixels
_KEY_HEIGHT, _FEW_ROWS = 320, 10  # beside fewer rows, a heatmap's key is as tall as they are
_FIGURE = '<span style="font-size:17px"><b>{}</b></span>'
# Clear of the label of a reference line.
_LEGEND_ON_TOP = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top"}
_BARE = {"showgrid": False, "zeroline": False}
_LAYOUT = {
    "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
    "dragmode": False,
    "template": {"layout": {}},
}


def figure(chart: Chart) -> go.Figure:
    match chart:
        case Bars():
            traces, layout = _bars(chart)
        case Points():
            traces, layout = _points(chart)
        case Heatmap():
            traces, layout = _heatmap(chart)
        case _:
            assert_never(chart)
    # Validation takes longer than all else in a slider's move; the tests validate every chart instead.
    return go.Figure({"data": traces, "layout": _LAYOUT | layout}, _validate=False)


def _bars(chart: Bars) -> tuple[list[Spec], Spec]:
    several = len(chart.series) > 1
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": _literal(series.name, wrapping.LEGEND),
            "x": _plain(series.lengths),
            "base": series.start and _plain(series.start),
            "y": chart.positions(index),
            "width": chart.thickness,
            "marker": {"color": series.colour},
            "error_x": _errors(series, LINE),
            "showlegend": several,
            **_hover(f"{label}: {note}" for label, note in zip(chart.labels, series.notes, strict=False)),
        }
        for index, series in enumerate(chart.series)
    ]
    tick = {"symbol": "line-ns", "size": 24, "line": {"width": 3, "color": TICK}}
    traces += [
        {"type": "scatter", "mode": "markers", "x": _plain(series.marks), "y": chart.positions(index), "marker": tick}
        | {"showlegend": False, "hoverinfo": "skip"}
        for index, series in enumerate(chart.series)
        if series.marks
    ]
    # plotly shows the axis that holds the notes only if a trace uses it.
    traces.append({"type": "scatter", "x": [None], "y": [None], "yaxis": "y2", "showlegend": False})
    labels = {row: wrapped(label, wrapping.BAR) for row, label in enumerate(chart.labels)}
    tallest = max(map(len, labels.values()), default=1)
    row_height = max(40, 20 * len(chart.series) + 10, _LINE_HEIGHT * tallest + 8)
    rows = _BARE | {"range": [len(labels) - 0.4, -0.6]}
    return traces, {
        "height": (150 if several else 120) + len(labels) * row_height,
        "xaxis": _value_axis(chart.axis),
        "yaxis": _ticks(labels) | rows,
        "yaxis2": _ticks(chart.notes()) | rows | {"overlaying": "y", "side": "right"},
        "barmode": "overlay",
        **({"legend": _LEGEND_ON_TOP} if several and chart.reference else {}),
        **_reference("x", chart.reference),
    }


def _points(chart: Points) -> tuple[list[Spec], Spec]:
    layout = {"height": 420, "showlegend": chart.legend, "yaxis": _value_axis(chart.y)}
    layout |= _reference("y", chart.reference)
    if isinstance(chart.x, LabelAxis):
        xaxis = _ticks(wrapping.steps(chart.x.labels)) | {"title": _title(chart.x), "zeroline": False}
        return [_dots(dots) for dots in chart.dots], layout | {"xaxis": xaxis}
    # Automatic margins draw a chart twice, which a slider would show.
    below, beside = (_LINE_HEIGHT * len(wrapped(axis.title, wrapping.AXIS_TITLE)) for axis in (chart.x, chart.y))
    legend_lines = max((len(wrapped(dots.name, wrapping.LEGEND)) for dots in chart.dots), default=1)
    legend_rows = math.ceil(len(chart.dots) / 3)
    above = 29 + _LINE_HEIGHT * legend_lines * legend_rows
    return [_dots(dots) for dots in chart.dots], layout | {
        "height": 375 + above,
        "margin": {"l": 69 + beside, "r": 40, "t": above, "b": 49 + below, "autoexpand": False},
        "xaxis": _value_axis(chart.x) | {"automargin": False},
        "yaxis": _value_axis(chart.y) | {"automargin": False} | _range_of_level_shares(chart),
    }


def _range_of_level_shares(chart: Points) -> Spec:
    """Around a single value plotly spans 1 either way, which takes a share past 100%."""
    heights = {value for dots in chart.dots for value in dots.y.values if not math.isnan(value)}
    if chart.y.percent and len(heights) == 1 and 0 <= min(heights) <= 1:
        return {"autorangeoptions": {"clipmin": 0, "clipmax": 1}}
    return {}


def _dots(dots: Dots) -> Spec:
    mode = "lines+markers" if dots.joined else "markers"
    return {
        "type": "scatter",
        "mode": f"{mode}+text" if dots.labels else mode,
        "name": _literal(dots.name, wrapping.LEGEND),
        "x": _plain(dots.x),
        "y": _plain(dots.y.values),
        "marker": {"color": dots.y.colour, "size": dots.size},
        "error_y": _errors(dots.y, dots.y.colour),
        "text": [_literal(label, wrapping.POINT) for label in dots.labels],
        "textposition": "top center",
        "cliponaxis": False,
        **_hover(dots.y.notes),
    }


def _heatmap(chart: Heatmap) -> tuple[list[Spec], Spec]:
    height, width = len(chart.rows), len(chart.columns)
    cells = _shaded_cells(chart)
    if height * width <= _MOST_PICKABLE_CELLS:
        traces = [cells | {"hoverinfo": "skip"}, *_grey_cells(chart), *_cell_texts(chart), _pickable(chart)]
    else:
        hover = "%{y} and %{x}: %{customdata:.2f}<extra></extra>"
        traces = [cells | {"customdata": np.round(chart.values, 4), "hovertemplate": hover}]
    crowded = wrapping.is_crowded(chart.rows)
    style = _BARE | ({"tickfont": {"size": 8}} if crowded else {})
    columns = wrapping.heatmap_columns(chart.columns)
    longest = max((wrapping.length(line) for lines in columns.values() for line in lines), default=0)
    row_height = 10 if crowded else 72 if chart.texts else 34
    across = {"range": [-0.5, width - 0.5], "side": "top"}
    down = {"range": [height - 0.5, -0.5]}
    return traces, {
        "height": min(120 + 4 * longest + height * row_height, 1600),
        "xaxis": _ticks(columns, chart.leading) | style | across,
        "yaxis": _ticks(wrapping.heatmap_rows(chart.rows), chart.leading) | style | down,
        "shapes": _dividers(chart),
        "showlegend": False,
        "hoverdistance": -1,  # a click anywhere in a cell finds its middle
    }


def _shaded_cells(chart: Heatmap) -> Spec:
    colours, key = chart.shades.colours, chart.key
    title = {"text": _literal(chart.title, wrapping.AXIS_TITLE), "side": "right"}
    size = {"thickness": 12, "lenmode": "pixels", "len": _KEY_HEIGHT, "y": 1, "yanchor": "top"}
    if len(chart.rows) < _FEW_ROWS:
        size = {"thickness": 12}
    gap = 2 if chart.numbered else 0
    return {
        "type": "heatmap",
        "z": chart.steps,
        "zmin": 0,
        "zmax": len(colours),
        "colorscale": [[(at + end) / len(colours), colour] for at, colour in enumerate(colours) for end in (0, 1)],
        "colorbar": {"title": title, "tickvals": list(range(len(key))), "ticktext": key, **size},
        "showscale": bool(key),
        "hoverongaps": False,
        "xgap": gap,
        "ygap": gap,
    }


def _grey_cells(chart: Heatmap) -> list[Spec]:
    if not chart.texts:
        return []
    grey = {"z": np.where(np.isnan(chart.values), 1, np.nan), "colorscale": [[0, UNSHADED], [1, UNSHADED]]}
    return [{"type": "heatmap", "showscale": False, "hoverinfo": "skip", "xgap": 2, "ygap": 2, **grey}]


def _cell_texts(chart: Heatmap) -> list[Spec]:
    """A trace for each ink, since plotly would fade any other text once a cell is clicked."""
    traces, written = [], chart.cells()
    for ink in (BLACK, WHITE):
        cells = [cell for cell in written if cell.ink == ink]
        texts = [_escaped(cell.lines) for cell in cells]
        if chart.texts:
            texts = [_FIGURE.format(_escaped(cell.lines[:1])) + _escaped(["", *cell.lines[1:]]) for cell in cells]
        place = {"x": [cell.column for cell in cells], "y": [cell.row for cell in cells]}
        font = {"textfont": {"color": ink, "size": 12}, "unselected": {"textfont": {"color": ink}}}
        traces.append({"type": "scatter", "mode": "text", "text": texts, "hoverinfo": "skip", **place, **font})
    return traces


def _dividers(chart: Heatmap) -> list[Spec]:
    at, line = chart.leading - 0.5, {"type": "line", "line": {"color": LINE, "width": 3}}
    return [
        line | {f"{axis}0": at, f"{axis}1": at, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
        for axis, other, labels in (("x", "y", chart.columns), ("y", "x", chart.rows))
        if 0 < chart.leading < len(labels)
    ]


def _pickable(chart: Heatmap) -> Spec:
    """A heatmap's cells cannot be clicked, but unseen points on them can."""
    rows, columns = (index.ravel().tolist() for index in np.indices((len(chart.rows), len(chart.columns))))
    notes = (
        f"{chart.rows[row]} and {chart.columns[column]}: "
        + (chart.written(row, column).replace("\n", " · ") or "blank")
        for row, column in zip(rows, columns, strict=True)
    )
    unseen = {"opacity": 0, "size": 22}
    return {"type": "scatter", "mode": "markers", "x": columns, "y": rows, "marker": unseen, **_hover(notes)}


def _escaped(lines: Iterable[str]) -> str:
    """Users' text is never read as markup, as mathematics or as a template."""
    return "<br>".join(escape(line, quote=False).replace("$", "&#36;").replace("%{", "&#37;{") for line in lines)


def _literal(text: str, room: Room) -> str:
    return _escaped(wrapped(text, room))


def _plain(values: Iterable[float]) -> list[float | None]:
    return [None if math.isnan(value) else float(value) for value in values]


def _errors(series: Series, colour: str | Sequence[str]) -> Spec:
    whiskers = series.whiskers()
    if whiskers is None:
        return {"visible": False}
    below, above = whiskers
    cap = 0 if np.isnan(below).any() else 3  # plotly draws a cap even where there is no interval
    return {"array": _plain(above), "arrayminus": _plain(below), "color": colour, "thickness": 1.5, "width": cap}


def _hover(notes: Iterable[str]) -> Spec:
    return {"hovertext": [_literal(note, _HOVER) for note in notes], "hoverinfo": "text"}


def _title(axis: Axis | LabelAxis) -> Spec:
    return {"text": _literal(axis.title, wrapping.AXIS_TITLE)}


def _value_axis(axis: Axis) -> Spec:
    return {
        "title": _title(axis),
        "automargin": True,
        "showgrid": True,
        "zeroline": False,
        "rangemode": "tozero" if axis.from_zero else "normal",
        **({"tickformat": ".2~%"} if axis.percent else {"exponentformat": "none", "separatethousands": True}),
    }


def _ticks(labels: Mapping[Any, list[str]], bold: int = 0) -> Spec:
    """Positions, not categories, so that labels that look like numbers or dates stay labels."""
    texts = [f"<b>{_escaped(lines)}</b>" if bold and at < bold else _escaped(lines) for at, lines in labels.items()]
    return {"tickvals": list(labels), "ticktext": texts, "automargin": True}


def _reference(axis: str, reference: Reference | None) -> Spec:
    if reference is None:
        return {}
    other = "y" if axis == "x" else "x"
    paper = {f"{other}ref": "paper"}
    ends = {f"{axis}0": reference.at, f"{axis}1": reference.at, f"{other}0": 0, f"{other}1": 1}
    line = {"type": "line", "line": {"color": LINE, "dash": "dash", "width": 1.5}}
    label = {"text": _literal(reference.label, wrapping.NOTE), "showarrow": False, "yanchor": "bottom"}
    return {"shapes": [line | ends | paper], "annotations": [label | {axis: reference.at, other: 1} | paper]}
