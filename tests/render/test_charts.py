import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairlib.render import charts
from fairlib.render.charts import Series
from fairlib.render.plotly_figure import figure
from fairlib.render.wrapping import Room, length, wrapped


def test_a_chart_is_a_value_that_its_source_cannot_change():
    values = np.array([0.1, 0.2])
    chart = charts.bars(["a", "b"], [Series("", values, ["red", "blue"], notes=["x", "y"])], "Rate")
    values[0] = 1
    assert {chart} == {charts.bars(("a", "b"), [Series("", [0.1, 0.2], ("red", "blue"), notes=("x", "y"))], "Rate")}


def test_plotly_bars_hold_the_values_intervals_labels_and_reference():
    series = Series("", [0.5, np.nan], low=[0.25, np.nan], high=[1, np.nan], notes=["50%\n1 of 2", "hidden"])
    drawn = figure(charts.bars(["<b>", "$b"], [series], "Rate", line=(0.4, "Everyone"))).to_dict()
    bar, layout = drawn["data"][0], drawn["layout"]
    assert (bar["x"], bar["y"]) == ([0.5, None], layout["yaxis"]["tickvals"])
    assert (bar["error_x"]["arrayminus"], bar["error_x"]["array"]) == ([0.25, None], [0.5, None])
    assert layout["yaxis"]["ticktext"] == ["&lt;b&gt;", "&#36;b"]
    assert layout["yaxis2"]["ticktext"] == ["50%<br>1 of 2", "hidden"]
    assert layout["shapes"][0]["x0"] == 0.4


def test_plotly_lines_join_the_values_over_their_labels():
    drawn = figure(charts.lines(["p", "q"], [Series("one", [0.2, 0.8], notes=["low", "high"])], "", "")).to_dict()
    line = drawn["data"][0]
    assert (line["x"], line["y"], line["mode"]) == ([0, 1], [0.2, 0.8], "lines+markers")
    assert line["hovertext"] == ["one, p: low", "one, q: high"]
    assert drawn["layout"]["xaxis"]["ticktext"] == ["p", "q"]


def test_a_click_on_a_heatmap_gives_the_cells_column_and_row():
    _, black, white, points = figure(charts.heatmap(pd.DataFrame([[0.1, np.nan]], ["r"], ["a", "b"]), "")).data
    assert (list(black.text), list(white.text)) == (["0.10"], [])
    assert list(zip(points.x, points.y, points.hovertext, strict=True)) == [
        (0, 0, "r and a: 0.10"),
        (1, 0, "r and b: blank"),
    ]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text("abc(-", min_size=1, max_size=20), min_size=1), st.integers(10, 50), st.integers(1, 4))
def test_no_word_is_cut(words, width, most):
    lines = wrapped(" ".join(words), Room(width, most))
    shown = " ".join(lines).replace("…", "").split()
    assert len(lines) <= most and set(shown) <= set(words)
    assert (shown[0], shown[-1]) == (words[0], words[-1])
    assert shown == words or "…" in lines[-1]


@pytest.mark.parametrize("text", ["x" * 100_000, "女性" * 100, "tract_to_msa_income_percentage" * 3], ids=len)
def test_text_without_spaces_still_fits(text):
    assert max(map(length, wrapped(text, Room(30, 3)))) <= 30


def test_equal_shares_keep_their_axis_between_nothing_and_everyone():
    def limits(shares):
        dots = charts.Dots("Models", (1, 7), Series("", shares))
        chart = charts.Points((dots,), charts.Axis("Gap", percent=False), charts.Axis("Accuracy", from_zero=False))
        options = figure(chart).to_dict()["layout"]["yaxis"].get("autorangeoptions", {})
        return options.get("clipmin"), options.get("clipmax")

    assert limits([0.8, 0.8]) == (0, 1)
    assert limits([0.8, 0.9]) == (None, None)
