"""What the colours of a heatmap, a grid of rates and the proxies' chart claim."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb

import fairlib
from fairlib.analysis.dependence import MEASURES
from fairlib.render import shades
from fairlib.topics import dependence, proxies, rates


def luminance(colour):
    """As WCAG 2 defines it."""
    channels = np.array(to_rgb(colour))
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def unrelated(people):
    rng = np.random.default_rng(people)
    labels = {"hired": 2, "sex": 2, "race": 3, "town": 15}
    frame = pd.DataFrame({name: rng.choice(list("abcdefghijklmno")[:size], people) for name, size in labels.items()})
    seldom = np.where(rng.random(people) < 0.05, rng.normal(size=people), np.nan)
    return frame.assign(hired=frame["hired"].eq("a").astype(int), test=rng.normal(size=people), seldom=seldom)


def load(frame, **choices):
    return fairlib.load(frame, target="hired", protected=["sex", "race"], **choices)


def grid(frame):
    return rates.rate_and_gaps(load(frame), "sex × race", "base_rate")[0].chart


@pytest.mark.parametrize("scale", [shades.SHARES, shades.around_zero(1)])
def test_numbers_stand_out_on_every_colour(scale):
    for colour, edge in zip(scale.colours, scale.edges, strict=False):
        darker, lighter = sorted([luminance(colour), luminance(scale.ink(edge + 0.01))])
        assert (lighter + 0.05) / (darker + 0.05) > 6


@pytest.mark.parametrize("people", [60, 600, 6000])
def test_chance_takes_no_dark_colour(people):
    frame = unrelated(people)
    for measure in MEASURES:
        chart = dependence.heatmap(load(frame, measure=measure), False)[0].chart
        # With so few people these measures are high on their whole scale, which is then the one in use.
        if chart.shades.edges[-1] < 1:
            assert {cell.ink for cell in chart.cells()} == {shades.BLACK}, measure
    steps = grid(frame).steps
    assert np.isnan(steps).all() or np.nanmax(steps) - np.nanmin(steps) <= 3


def test_a_gap_of_twenty_points_shows_beside_two_columns_that_are_the_same():
    frame = unrelated(6000)
    chance = np.where(frame["sex"] == "a", 0.1, 0.3)
    frame = frame.assign(hired=(np.random.default_rng(0).random(6000) < chance).astype(int), twice=2 * frame["test"])
    chart = dependence.heatmap(load(frame), False)[0].chart
    assert chart.rows[: chart.leading] == ("hired", "sex", "race")
    assert np.isnan(np.diag(chart.values)).all()
    assert chart.steps[0, 1] > len(chart.shades.colours) / 2
    assert chart.key[-1].endswith("+")


def test_the_grid_puts_each_group_in_its_place_and_marks_the_small_and_hidden():
    cells = {("F", "w"): (20, 100), ("M", "w"): (60, 100), ("F", "x"): (5, 20), ("M", "x"): (30, 50)}
    cells |= {("F", "y"): (1, 3), ("M", "y"): (4, 9), ("F", "z"): (3, 8), ("M", "z"): (3, 7), ("F", "zz"): (9, 40)}
    rows = [(*group, int(at < hired)) for group, (hired, people) in cells.items() for at in range(people)]
    chart = grid(pd.DataFrame(rows, columns=["sex", "race", "hired"]))
    assert (chart.rows, chart.columns) == (("w", "x", "y", "z", "zz"), ("F", "M"))
    assert chart.values[0] == (0.2, 0.6)
    assert chart.texts[0][0] == "20.0%\n20 of 100\n13.3% to 28.9%"
    assert chart.texts[1][0].startswith("25.0%*\n5 of 20")
    assert (chart.texts[2][0], chart.texts[4][1]) == ("hidden\n3 people", "nobody")
    assert np.isnan([chart.values[1][0], *chart.values[2]]).all()


def test_proxies_of_equal_strength_are_all_named():
    frame, rng = unrelated(1000), np.random.default_rng(0)
    alike = {f"proxy {at}": frame["sex"].eq("a") + rng.normal(size=1000) for at in range(12)}
    assert set(alike) <= set(proxies.ranking(load(frame.assign(**alike)), "sex").chart.labels)
