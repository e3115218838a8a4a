"""The few kinds of chart, as plotly figures. `png.py` can draw all that they use."""

from __future__ import annotations  # plotly loads its figure classes only when one is built

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from fairlib.study.dataset import Dataset
from fairlib.table.labels import JOINER, UNKNOWN

# Okabe and Ito's colours, then two of Paul Tol's: all distinct to colour-blind readers, on light and dark.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933", "#aa4499")
NEUTRAL, MUTED, LINE = "#5b8db8", "#a8adb4", "#7d848c"
SEQUENTIAL = ("#f3f7fb", "#a9d0e8", "#74b3dc", "#1f63a5", "#08306b")
DIVERGING = ("#b35806", "#f1a340", "#f7f7f7", "#6baed6", "#08519c")
MOST_BARS = 30
_MOST_NUMBERED_CELLS, _MOST_PICKABLE_CELLS = 420, 2500


@dataclass(frozen=True)
class Series:
    """Values along a chart's labels. `notes` stand beside bars, and show on hover."""

    name: str
    values: Any
    colour: str | Sequence[str] = NEUTRAL
    low: Any = None
    high: Any = None
    notes: Sequence[str] = ()


def group_colours(data: Dataset, attribute: str, groups: Sequence[str], distinct: bool = False) -> list[str]:
    """A group's colour depends only on its place in the whole table. Too many groups share one, unless `distinct`."""
    cuts = data.attributes[attribute]
    if math.prod(len(cut.labels) for cut in cuts) <= len(PALETTE):
        known = dict(zip(map(JOINER.join, product(*(cut.labels for cut in cuts))), PALETTE, strict=False))
    else:
        known = dict(zip(groups, PALETTE, strict=False)) if distinct else {}
    apart = {UNKNOWN, *(label for cut in cuts for label in cut.uncompared)}
    return [MUTED if apart & {group, *group.split(JOINER)} else known.get(group, NEUTRAL) for group in groups]


def literal(text: object, width: int = 30, lines: int = 2) -> str:
    """Users' text as a label: wrapped, shortened, and never read as markup or as mathematics."""
    wrapped = textwrap.wrap(str(text), width)
    if len(wrapped) > lines:  # the end often tells labels apart
        wrapped = [*wrapped[: lines - 1], "…" + " ".join(wrapped[lines - 1 :])[1 - width :]]
    return "<br>".join(escape(line, quote=False).replace("$", "&#36;").replace("%{", "&#37;{") for line in wrapped)


def bars(
    labels: Sequence[str],
    series: Sequence[Series],
    title: str,
    percent: bool = True,
    line: tuple[float, str] | None = None,
) -> go.Figure:
    """Horizontal bars with intervals, from the top down, and an optional reference line."""
    thickness, traces = 0.72 / len(series), list[dict[str, Any]]()
    for i, one in enumerate(series):
        traces.append(
            {"type": "bar", "orientation": "h", "name": literal(one.name), "x": _plain(one.values), "width": thickness}
            | {"y": [at + (i - (len(series) - 1) / 2) * thickness for at in range(len(labels))]}
            | {"marker": {"color": one.colour}, "error_x": _errors(one), "showlegend": len(series) > 1}
            | _hover([f"{label}: {note}" for label, note in zip(labels, one.notes, strict=False)])
        )
    rows = {"range": [len(labels) - 0.4, -0.6], "showgrid": False, "zeroline": False}
    notes = {
        at: note
        for trace, one in zip(traces, series, strict=True)
        for at, note in zip(trace["y"], one.notes, strict=False)
    }
    beside = [literal(note, 60).replace(" · ", "<br>" if len(series) == 1 else " · ") for note in notes.values()]
    traces.append({"type": "scatter", "x": [None], "y": [None], "yaxis": "y2", "showlegend": False})  # shows that axis
    return _figure(
        traces,
        height=120 + len(labels) * max(40, 20 * len(series) + 10) + 30 * (len(series) > 1),
        xaxis=_value_axis(title, percent) | {"rangemode": "tozero"},
        yaxis=_label_axis(labels, 1 + len(series[:2])) | rows,
        yaxis2=rows
        | {"overlaying": "y", "side": "right", "tickvals": list(notes), "ticktext": beside, "automargin": True},
        barmode="overlay",
        **_reference("x", line),
    )


def lines(labels: Sequence[str], series: Sequence[Series], x_title: str, y_title: str) -> go.Figure:
    """Shares along ordered labels."""
    traces = [
        {"type": "scatter", "mode": "lines+markers", "name": literal(one.name, 40, 1), "y": _plain(one.values)}
        | {
            "x": list(range(len(labels))),
            "marker": {"color": one.colour, "size": 7},
            "error_y": _errors(one, one.colour),
        }
        | _hover([f"{one.name}, {label}: {note}" for label, note in zip(labels, one.notes, strict=False)])
        for one in series
    ]
    ticks = _label_axis(labels, 3, math.ceil(len(labels) / 12) or 1, width=10)
    xaxis = ticks | {"title": {"text": literal(x_title, 70)}, "zeroline": False}
    return _figure(
        traces, height=400, xaxis=xaxis, yaxis=_value_axis(y_title, True) | {"rangemode": "tozero"}, showlegend=True
    )


def dots(
    name: str, x: Any, y: Series, joined: bool = False, size: int = 8, labels: Sequence[str] = ()
) -> dict[str, Any]:
    """One trace for `scatter`."""
    mode = "lines+markers" if joined else "markers+text" if len(labels) else "markers"
    return (
        {"type": "scatter", "mode": mode, "name": literal(name, 50, 1), "x": _plain(x), "y": _plain(y.values)}
        | {"marker": {"color": y.colour, "size": size}, "error_y": _errors(y, y.colour), "cliponaxis": False}
        | {"text": [literal(label, 24) for label in labels], "textposition": "top center"}
        | _hover(y.notes)
    )


def scatter(
    traces: Sequence[dict[str, Any]],
    x_title: str,
    y_title: str,
    line: tuple[float, str] | None = None,
    x_percent: bool = True,
) -> go.Figure:
    """Shares against shares, or against numbers."""
    from_zero = {"rangemode": "tozero"} if x_percent else {}
    axes = {"xaxis": _value_axis(x_title, x_percent) | from_zero, "yaxis": _value_axis(y_title, True)}
    # Automatic margins draw a chart twice, which a slider would show.
    below, beside = (18 * axis["title"]["text"].count("<br>") for axis in axes.values())
    margin = {"l": 85 + beside, "r": 40, "t": 45, "b": 65 + below, "autoexpand": False}
    axes = {name: axis | {"automargin": False} for name, axis in axes.items()}
    return _figure(traces, height=420, showlegend=len(traces) > 1, margin=margin, **axes, **_reference("y", line))


def heatmap(
    cells: pd.DataFrame, title: str, signed: bool = False, percent: bool = False, top: float | None = 1
) -> go.Figure:
    values, (height, width) = cells.to_numpy(float), cells.shape
    if top is None:
        top = max(float(np.nan_to_num(values).max()), 1e-9)
    colours, style = (DIVERGING if signed else SEQUENTIAL), ".0%" if percent else ".2f"
    trace = {"type": "heatmap", "z": values.round(4), "zmin": -top if signed else 0, "zmax": top, "hoverongaps": False}
    trace |= {"colorscale": [[i / (len(colours) - 1), colour] for i, colour in enumerate(colours)]}
    trace |= {
        "colorbar": {"title": {"text": literal(title, 60, 1), "side": "right"}, "thickness": 12, "tickformat": style}
    }
    if values.size <= _MOST_NUMBERED_CELLS:
        text = [["" if math.isnan(value) else format(value, f"z{style}") for value in row] for row in values]
        trace |= {"text": text, "texttemplate": "%{text}", "xgap": 1, "ygap": 1}
    traces = [trace | {"hovertemplate": f"%{{y}} and %{{x}}: %{{z:{style}}}<extra></extra>"}]
    if values.size <= _MOST_PICKABLE_CELLS:  # a heatmap's cells cannot be clicked, but unseen points on them can
        row, column = (index.ravel().tolist() for index in np.indices(values.shape))
        notes = [f"{cells.index[r]} and {cells.columns[c]}: {values[r, c]:{style}}".replace(": nan", ": blank")
                 for r, c in zip(row, column, strict=True)]  # fmt: skip
        points = {"type": "scatter", "mode": "markers", "x": column, "y": row, "marker": {"opacity": 0, "size": 22}}
        traces = [trace | {"hoverinfo": "skip"}, points | _hover(notes)]
    small = {"tickfont": {"size": 8}} if height > 45 else {}
    plain = {"showgrid": False, "zeroline": False, **small}
    across = {"range": [-0.5, width - 0.5], "side": "top"}
    return _figure(
        traces,
        height=min(180 + height * (10 if small else 30), 1600),
        xaxis=_label_axis(cells.columns, 1 if width > 5 else 2, math.ceil(width / 70)) | plain | across,
        yaxis=_label_axis(cells.index, 1) | plain | {"range": [height - 0.5, -0.5]},
        showlegend=False,
    )


def _figure(traces: Sequence[Mapping[str, Any]], **layout: Any) -> go.Figure:
    legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}
    common = {
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": legend,
        "dragmode": False,
        "template": {"layout": {}},
    }
    # Validation takes longer than all else in a slider's move; the tests validate every chart instead.
    return go.Figure({"data": list(traces), "layout": common | layout}, _validate=False)


def _plain(values: Any) -> list[float | None]:
    return [None if math.isnan(value) else value for value in np.asarray(values, float).tolist()]


def _errors(series: Series, colour: str | Sequence[str] = LINE) -> dict[str, Any]:
    if series.low is None:
        return {"visible": False}
    values = np.asarray(series.values, float)
    above, below = np.asarray(series.high) - values, values - np.asarray(series.low)
    return {"array": _plain(above), "arrayminus": _plain(below), "color": colour, "thickness": 1.5, "width": 3}


def _hover(notes: Sequence[str]) -> dict[str, Any]:
    return {"hovertext": [literal(note, 60, 4) for note in notes], "hoverinfo": "text"}


def _value_axis(title: str, percent: bool) -> dict[str, Any]:
    style = {"tickformat": ".2~%"} if percent else {"exponentformat": "none", "separatethousands": True}
    return {"title": {"text": literal(title, 48, 3)}, "automargin": True, "showgrid": True, "zeroline": False} | style


def _label_axis(labels: Any, lines: int, every: int = 1, width: int = 30) -> dict[str, Any]:
    """Positions, not categories, so that labels that look like numbers or dates stay labels."""
    text = [literal(label, width, lines) for label in labels[::every]]
    return {"tickvals": list(range(0, len(labels), every)), "ticktext": text, "automargin": True}


def _reference(axis: str, line: tuple[float, str] | None) -> dict[str, Any]:
    if line is None or math.isnan(line[0]):
        return {}
    at, other = float(line[0]), "y" if axis == "x" else "x"
    shape = {"type": "line", f"{axis}0": at, f"{axis}1": at, f"{other}0": 0, f"{other}1": 1, f"{other}ref": "paper"}
    label = {
        axis: at,
        other: 1,
        f"{other}ref": "paper",
        "text": literal(line[1], 60),
        "showarrow": False,
        "yanchor": "bottom",
    }
    return {"shapes": [shape | {"line": {"color": LINE, "dash": "dash", "width": 1.5}}], "annotations": [label]}
