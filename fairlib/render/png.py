"""Draw a plotly figure as a PNG with matplotlib, which needs no browser and no network."""

import html
import io
import textwrap
import threading
import warnings
from functools import cache
from typing import Any

import matplotlib
import numpy as np
import plotly.graph_objects as go
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from PIL import Image

from fairlib.table.rows import in_threads

_WIDTH, _DPI = 10, 160  # with the least height, 1600 × 900
_STYLE = {
    "text.parse_math": False, "font.size": 11, "axes.spines.top": False, "axes.spines.right": False,
    "axes.edgecolor": "#c5c9ce", "axes.axisbelow": True, "grid.color": "#e6e8eb", "legend.frameon": False,
}  # fmt: skip
_ONE_AT_A_TIME = threading.Lock()  # matplotlib's settings are global


def draw(figure: go.Figure, title: str, caption: str) -> tuple[bytes, bytes]:
    """The picture for a slide, and the same without its title and caption, for a page that has its own."""
    traces, layout = [trace.to_plotly_json() for trace in figure.data], figure.layout.to_plotly_json()
    fonts: Any = {
        "font.family": _families(title + caption + str(layout) + str([trace.get("name") for trace in traces]))
    }
    with _ONE_AT_A_TIME, matplotlib.rc_context(_STYLE | fonts), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # no installed font has it
        heading, words = textwrap.wrap(title, 80), textwrap.wrap(caption, 118)
        top = 0.25 + 0.28 * len(heading) + 0.19 * len(words)
        width = _WIDTH * (1.7 if len(layout["xaxis"].get("tickvals", ())) > 45 else 1)
        height = max(_WIDTH * 9 / 16, top + layout["height"] / 95)
        page = Figure((width, height), _DPI)
        page.set_layout_engine("constrained", rect=(0.01, 0.01, 0.98, 0.99 - top / height))
        page.text(0.02, 1 - 0.15 / height, "\n".join(heading), va="top", size=14, weight="bold")
        page.text(0.02, 1 - (0.2 + 0.28 * len(heading)) / height, "\n".join(words), va="top", size=10, color="#444a52")
        axes = page.add_subplot()
        for trace in traces:
            if trace["type"] not in _DRAW:
                raise NotImplementedError(f"A {trace['type']} trace cannot be drawn as PNG")
            _DRAW[trace["type"]](axes, trace)
        _finish(axes, layout)
        canvas = FigureCanvasAgg(page)
        canvas.draw()
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    whole, untitled = in_threads(_encoded, [picture, picture.crop((0, int(top * _DPI), *picture.size))])
    return whole, untitled


def _encoded(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "png", compress_level=3, dpi=(_DPI, _DPI))
    return buffer.getvalue()


def _text(label: str) -> str:
    return html.unescape(label.replace("<br>", "\n"))


def _numbers(values: Any) -> np.ndarray:
    return np.array(values, float)


def _errors(spec: dict[str, Any]) -> np.ndarray | None:
    return _numbers([spec["arrayminus"], spec["array"]]).clip(min=0) if "array" in spec else None


def _bar(axes: Axes, trace: dict[str, Any]) -> None:
    label, errors = _text(trace["name"]) if trace["showlegend"] else None, trace["error_x"]
    axes.barh(
        trace["y"], _numbers(trace["x"]), trace["width"], color=trace["marker"]["color"], label=label,
        xerr=_errors(errors), ecolor="#30353b", capsize=3,
    )  # fmt: skip


def _scatter(axes: Axes, trace: dict[str, Any]) -> None:
    marker = trace.get("marker", {})
    if "color" not in marker:  # an unseen helper
        return
    x, y = _numbers(trace["x"]), _numbers(trace["y"])
    axes.errorbar(
        x, y, _errors(trace["error_y"]), fmt="o-" if "lines" in trace["mode"] else "o", color=marker["color"],
        markersize=0.75 * marker["size"], capsize=2, elinewidth=1, label=_text(trace["name"]), clip_on=False,
    )  # fmt: skip
    for label, *point in zip(trace.get("text", ()), x, y, strict=False):
        axes.annotate(_text(label), (point[0], point[1]), (0, 7), textcoords="offset points", ha="center", size=9)


def _heatmap(axes: Axes, trace: dict[str, Any]) -> None:
    colours = LinearSegmentedColormap.from_list("scale", [colour for _, colour in trace["colorscale"]])
    values = _numbers(trace["z"])
    image = axes.imshow(values, colours, vmin=trace["zmin"], vmax=trace["zmax"], aspect="auto", interpolation="nearest")
    bar = trace["colorbar"]
    axes.figure.colorbar(image, label=_text(bar["title"]["text"]), format=f"{{x:{bar['tickformat']}}}", aspect=40)
    for row, texts in enumerate(trace.get("text", ())):
        for column, text in enumerate(texts):
            colour = "white" if abs(values[row, column]) > 0.6 * trace["zmax"] else "black"
            axes.text(column, row, text, ha="center", va="center", size=8.5, color=colour, in_layout=False)
    axes.spines[:].set_visible(False)


_DRAW = {"bar": _bar, "scatter": _scatter, "heatmap": _heatmap}


def _finish(axes: Axes, layout: dict[str, Any]) -> None:
    for shape, label in zip(layout.get("shapes", ()), layout.get("annotations", ()), strict=True):
        _reference_line(axes, shape, _text(label["text"]))
    _axis(axes, "x", layout["xaxis"])
    _axis(axes, "y", layout["yaxis"])
    if "yaxis2" in layout:
        _axis(axes.twinx(), "y", layout["yaxis2"])
    handles, labels = axes.get_legend_handles_labels()
    if len(handles) > 1 or layout.get("showlegend"):
        columns = 3 if max(map(len, labels), default=0) > 22 else 4
        axes.figure.legend(handles, labels, loc="outside lower center", ncols=columns)


def _reference_line(axes: Axes, shape: dict[str, Any], label: str) -> None:
    style = {"color": shape["line"]["color"], "linestyle": "--", "linewidth": 1.2}
    if shape.get("yref") == "paper":
        axes.axvline(shape["x0"], **style)
        axes.text(shape["x0"], 1.01, label, transform=axes.get_xaxis_transform(), ha="center", size=10)
    else:
        axes.axhline(shape["y0"], **style)
        axes.text(1, shape["y0"], label, transform=axes.get_yaxis_transform(), ha="right", va="bottom", size=10)


def _axis(axes: Axes, name: str, spec: dict[str, Any]) -> None:
    axis, limits = getattr(axes, f"{name}axis"), getattr(axes, f"set_{name}lim")
    axis.set_label_text(_text(spec.get("title", {}).get("text", "")))
    axis.grid(spec.get("showgrid", False))
    if on_top := spec.get("side") == "top":
        axis.tick_top()
    if "tickvals" in spec:
        labels = [_text(label) for label in spec["ticktext"]]
        style: dict[str, Any] = {"size": 6.5 if "tickfont" in spec else 10}
        longest = max((len(line) for label in labels for line in label.split("\n")), default=0)
        if name == "x" and len(labels) * longest > 95:
            style |= {"rotation": 90 if len(labels) > 30 else 40, "rotation_mode": "anchor"}
            style |= {"ha": "left" if on_top else "right", "va": "center"}
        axis.set_ticks(spec["tickvals"], labels, **style)
        axis.set_tick_params(length=0, pad=6)
    else:
        axis.set_major_formatter((lambda share, _: f"{100 * share:z.4g}%") if "tickformat" in spec else "{x:,.10g}")
    if "range" in spec:
        limits(*spec["range"])
    elif spec.get("rangemode") == "tozero":
        low, high = limits()
        limits(min(0, low), max(0, high))


def _families(text: str) -> list[str]:
    """matplotlib's own font, then installed ones for the characters that it lacks."""
    families, missing = list[str](), {ord(character) for character in text if not character.isascii()}
    for font in sorted(
        font_manager.fontManager.ttflist,
        key=lambda font: (font.name != "DejaVu Sans", "Sans" not in font.name, font.name),
    ):
        if families and not missing:
            break
        if font.weight == 400 and font.style == "normal" and "Last Resort" not in font.name:
            covered = missing & _characters(font.fname)
            if covered or not families:
                families.append(font.name)
                missing -= covered
    return families


@cache
def _characters(path: str) -> frozenset[int]:
    return frozenset(FT2Font(path).get_charmap())
