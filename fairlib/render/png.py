"""A chart as a PNG with its title and caption. matplotlib draws it, and needs no browser and no network."""

import io
import threading
import warnings
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from PIL import Image

from fairlib.render import fonts, wrapping
from fairlib.render.charts import Chart
from fairlib.render.png_plot import plot
from fairlib.render.wrapping import Room, wrapped

_DPI = 160
_WIDTH, _WIDE, _LEAST_HEIGHT = 10, 17, 5.625  # inches: 1600 × 900 pixels, unless the chart needs more
_EDGE, _GAP = 0.2, 0.1  # inches
_LEAST_PLOT_WIDTH = 3  # inches
_TITLE, _CAPTION = Room(76, 6), Room(118, 40)
_LEGEND_LETTERS = 105
_MOST_NAMED_CHARACTERS = 3
_STYLE = {
    "font.family": fonts.OWN_FONT,
    "font.size": 11,
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # faster, and needless at this resolution
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#c5c9ce",
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
    "legend.frameon": False,
}
_ONE_AT_A_TIME = threading.Lock()  # matplotlib's settings are global


def draw(chart: Chart, title: str, caption: str) -> tuple[bytes, bytes]:
    """The picture for a slide, and the same without its title and caption, for a page that has its own."""
    with _ONE_AT_A_TIME, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the picture says so
        page = Figure((_WIDTH, _LEAST_HEIGHT), _DPI)
        canvas = FigureCanvasAgg(page)
        heading_height = _compose(page, chart, title, caption)
        canvas.draw()
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    untitled = picture.crop((0, int(heading_height * _DPI), *picture.size))
    return _encoded(picture), _encoded(untitled)


def _compose(page: Figure, chart: Chart, title: str, caption: str) -> float:
    """Stack the title, caption, chart, legend and any word on fonts. Returns the height of the first two.

    Everything is measured once, as matplotlib's layout engines take several times as long as the drawing.
    """
    axes = page.add_axes((0.25, 0.25, 0.5, 0.5))
    drawn = plot(axes, chart)
    heading = _paragraph(page, title, _TITLE, size=14, weight="bold")
    words = _paragraph(page, caption, _CAPTION, size=10, color="#444a52")
    legend = _legend(page, drawn.legend) if drawn.legend else None
    apology = _choose_fonts(page)

    left, below, right, above = _margins(axes, drawn.around)
    title_height = _EDGE + _height(heading) + _GAP
    heading_height = title_height + _height(words) + _GAP / 2
    apology_height = _GAP + _height(apology)
    top = heading_height + _GAP + above
    bottom = apology_height + _height(legend) + _GAP + below
    width = max(_WIDE if drawn.wide else _WIDTH, left + _LEAST_PLOT_WIDTH + right + 2 * _EDGE)
    height = max(_LEAST_HEIGHT, top + drawn.height + bottom)

    page.set_size_inches(width, height)
    inside = Bbox.from_extents(_EDGE + left, bottom, width - _EDGE - right, height - top)
    axes.set_position(inside.transformed(page.dpi_scale_trans - page.transFigure))
    heading.set_position((_EDGE, height - _EDGE))
    words.set_position((_EDGE, height - title_height))
    if legend:
        legend.set_bbox_to_anchor((width / 2, apology_height), page.dpi_scale_trans)
    if apology:
        apology.set_position((_EDGE, apology_height))
    return heading_height


def _paragraph(page: Figure, text: str, room: Room, **style: Any) -> Text:
    return page.text(0, 0, "\n".join(wrapped(text, room)), transform=page.dpi_scale_trans, va="top", **style)


def _legend(page: Figure, entries: list[tuple[Any, str]]) -> Legend:
    names = [wrapped(name, wrapping.LEGEND) for _, name in entries]
    longest = max(wrapping.length(line) for lines in names for line in lines)
    columns = max(1, _LEGEND_LETTERS // (longest + 8))  # a mark and its spaces are as wide as eight letters
    marks, labels = [mark for mark, _ in entries], ["\n".join(lines) for lines in names]
    return page.legend(marks, labels, loc="lower center", ncols=columns, fontsize=10, borderaxespad=0)


def _choose_fonts(page: Figure) -> Text | None:
    """Give every text the fonts that it needs. Returns the line that says so if some character has none."""
    texts = page.findobj(Text)
    families, missing = fonts.covering("".join(text.get_text() for text in texts))
    for text in texts:
        text.set_fontfamily(families)
    if not missing:
        return None
    codes = ", ".join(f"U+{ord(character):04X}" for character in missing[:_MOST_NAMED_CHARACTERS])
    sentence = f"Boxes stand for characters that no installed font has, such as {codes}. The CSV has the full labels."
    return _paragraph(page, sentence, _CAPTION, size=9, color="#9a3b00")


def _margins(axes: Axes, around: list[Artist]) -> tuple[float, float, float, float]:
    """How far these reach to the left of the axes, below, to the right and above, in inches."""
    inner = axes.get_window_extent()
    outer = Bbox.union([inner, *filter(None, (artist.get_tightbbox() for artist in around))])
    left, below, right, above = np.abs(np.subtract(outer.extents, inner.extents)) / _DPI
    return left, below, right, above


def _height(artist: Artist | None) -> float:
    return artist.get_window_extent().height / _DPI if artist else 0


def _encoded(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "png", compress_level=1, dpi=(_DPI, _DPI))
    return buffer.getvalue()
