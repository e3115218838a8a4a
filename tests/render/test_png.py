"""What each picture shows, read from its pixels and from the words that reach the canvas."""

import io
from dataclasses import dataclass

import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgb
from PIL import Image
from scipy import ndimage
from tables import from_counts

import fairlib
from fairlib.render import charts, png, shades
from fairlib.render.charts import Series

BLUE, ORANGE = charts.PALETTE[:2]
LONG = "Native Hawaiian or Other Pacific Islander (Not Hispanic or Latino)"


@dataclass
class Picture:
    pixels: np.ndarray
    words: dict  # each line of text, and its box as left, top, right and bottom

    def coloured(self, colour):
        return (self.pixels == np.round(255 * np.array(to_rgb(colour)))).all(axis=2)

    def middle(self, text):
        left, top, right, bottom = self.words[text]
        return round((left + right) / 2), round((top + bottom) / 2)

    def spots(self, colour):
        """The middles of the markers, from left to right."""
        spots, count = ndimage.label(ndimage.minimum_filter(self.coloured(colour), 6))
        return np.array(sorted((x, y) for y, x in ndimage.center_of_mass(spots > 0, spots, range(1, count + 1))))


@pytest.fixture
def look(monkeypatch):
    words, draw_text = {}, RendererAgg.draw_text

    def record(renderer, gc, x, y, text, font, angle, ismath=False, mtext=None):
        width, height, _ = renderer.get_text_width_height_descent(text, font, ismath)
        across, up = width * np.cos(np.radians(angle)), width * np.sin(np.radians(angle))
        words[text] = (x, y - max(up, height), x + across, y)
        draw_text(renderer, gc, x, y, text, font, angle, ismath, mtext)

    def look(chart):
        words.clear()
        whole, _ = png.draw(chart, "The title", "The caption")
        return Picture(np.asarray(Image.open(io.BytesIO(whole))), dict(words))

    monkeypatch.setattr(RendererAgg, "draw_text", record)
    return look


def test_a_sections_png_is_slide_sized_and_shows_the_values():
    data = fairlib.load(from_counts(a=(80, 100), b=(20, 100)), target="y", protected="g")
    picture = Picture(np.asarray(Image.open(io.BytesIO(fairlib.sections(data, "rates")[0].png()))), {})
    assert picture.pixels.shape == (900, 1600, 3)
    assert picture.coloured(BLUE).sum() / picture.coloured(ORANGE).sum() == pytest.approx(4, rel=0.05)


def test_bars_intervals_and_the_reference_stand_at_their_values(look):
    series = Series("", [0.8, 0.3], [BLUE, ORANGE], [0.6, 0.2], [1, 0.4], ["first", "second"])
    picture = look(charts.bars(["a", "b"], [series], "Rate", line=(0.6, "Everyone")))
    x = {share: picture.middle(f"{share}%")[0] for share in (0, 20, 40, 60, 80)}
    rows, columns = picture.coloured(BLUE).nonzero()
    assert (columns.min(), columns.max()) == pytest.approx((x[0], x[80]), abs=5)
    assert (picture.middle("a")[1], picture.middle("first")[1]) == pytest.approx((rows.mean(),) * 2, abs=10)
    second = round(picture.coloured(ORANGE).nonzero()[0].mean())
    assert second > rows.max()
    whisker = picture.coloured("#30353b")[second - 3 : second + 3, x[0] : x[80]].nonzero()[1] + x[0]
    assert (whisker.min(), whisker.max()) == pytest.approx((x[20], x[40]), abs=5)
    assert picture.coloured(charts.LINE)[:, x[60] - 4 : x[60] + 4].sum() > 200
    assert {"The title", "The caption", "Rate", "Everyone"} <= set(picture.words)


def test_a_line_joins_its_values_over_their_labels(look):
    picture = look(charts.lines(["p", "q", "r"], [Series("_one", [0.2, 0.8, 0.4], BLUE)], "Step", "Share"))
    expected = [(picture.middle(x)[0], picture.middle(y)[1]) for x, y in [("p", "20%"), ("q", "80%"), ("r", "40%")]]
    spots = picture.spots(BLUE)
    assert spots[spots[:, 1] < picture.middle("0%")[1]] == pytest.approx(np.array(expected), abs=7)  # not the legend
    x, y = np.mean(expected[:2], axis=0).round().astype(int)
    assert picture.coloured(BLUE)[y - 7 : y + 7, x - 7 : x + 7].any()
    assert "_one" in picture.words


def test_points_stand_apart_at_their_values_with_intervals_and_names(look):
    series = Series("", [0.2, 0.6], ORANGE, [0.2, 0.4], [0.2, 0.8])
    dots = charts.dots("", [10, 50], series, size=12, labels=["near", ""])
    picture = look(charts.scatter([dots], "Across", "Up", line=(0, "None"), x_percent=False))
    expected = [(picture.middle(x)[0], picture.middle(y)[1]) for x, y in [("10", "20%"), ("50", "60%")]]
    assert picture.spots(ORANGE) == pytest.approx(np.array(expected), abs=7)
    assert not picture.coloured(ORANGE)[:, picture.middle("30")[0]].any()
    interval = picture.coloured(ORANGE)[:, picture.middle("30")[0] :].nonzero()[0]
    assert (interval.min(), interval.max()) == pytest.approx([picture.middle(y)[1] for y in ("80%", "40%")], abs=7)
    assert picture.middle("near")[0] == pytest.approx(expected[0][0], abs=5)
    level = picture.middle("0%")[1]
    assert picture.coloured(charts.LINE)[level - 7 : level + 7].sum() > 200


def test_each_cell_has_its_colour_and_number_under_its_labels(look):
    cells = pd.DataFrame([[1, -1], [np.nan, 0.37]], index=["top", "low"], columns=["west", "east"])
    picture = look(charts.heatmap(cells, "Strength", shades.around_zero(1)))
    (west, _), (east, _), (_, top), (_, low) = map(picture.middle, ["west", "east", "top", "low"])
    assert west < east and top < low
    assert picture.coloured(shades.DIVERGING[-1])[top + 40, west]
    assert picture.coloured(shades.DIVERGING[0])[top + 40, east]
    assert picture.coloured("white")[low + 40, west]
    assert picture.middle("0.37") == pytest.approx((east, low), abs=8)
    assert "Strength" in picture.words and "nan" not in picture.words


@pytest.mark.parametrize(
    "chart",
    [
        charts.bars([f"Female × {LONG}", "b"], [Series("", [0.5, 0.2], notes=["Ratio 1: 50%\n1 of 2"] * 2)], "Rate"),
        charts.lines(["p", "q"], [Series(f"{LONG} {i}", [0.5, 0.2]) for i in range(8)], "Step", "Share"),
        charts.heatmap(pd.DataFrame([[0.5] * 8], [LONG], [f"{LONG} {i}" for i in range(8)]), "Share"),
    ],
    ids=["bars", "lines", "heatmap"],
)
def test_long_labels_are_whole_and_inside_the_picture(look, chart):
    picture = look(chart)
    assert set(LONG.split()) <= set(" ".join(picture.words).split())
    boxes = np.array(list(picture.words.values()))
    assert boxes.min() > 0 and (boxes[:, 2:].max(axis=0) < picture.pixels.shape[1::-1]).all()


def test_the_users_matplotlib_settings_change_nothing_and_are_kept():
    chart = charts.bars(["$a^b$"], [Series("", [0.5])], "Rate")
    usual = png.draw(chart, "Title", "Caption")
    with matplotlib.style.context(["dark_background", {"text.usetex": True, "figure.autolayout": True}]):
        assert png.draw(chart, "Title", "Caption") == usual
        assert matplotlib.rcParams["text.usetex"]


def test_a_character_that_no_font_has_is_owned_up_to(look):
    def lines_on_fonts(label):
        return [line for line in look(charts.bars([label], [Series("", [0.5])], "")).words if "font" in line]

    assert "U+0378" in lines_on_fonts("a\u0378")[0]  # not a character in Unicode
    assert not lines_on_fonts("Señora × λ")
