"""Limits and bands as people type them."""

import numpy as np
import pandas as pd
import pytest

import fairlib
from fairlib import InputError

PEOPLE = 120
FRAME = pd.DataFrame(
    {
        "hired": ["yes", "no"] * (PEOPLE // 2),
        "age": np.arange(PEOPLE) // 2 + 18,
        "pay": np.arange(PEOPLE) * 1000 + 20_000,
        "debt": np.arange(PEOPLE) * 2000,
        "points": np.arange(PEOPLE) * 5,
        "chance": np.linspace(0, 1, PEOPLE),
        "grade": np.linspace(1, 4, PEOPLE),
    }
)


def load(column, **choices):
    return fairlib.load(FRAME, target="hired", positive="yes", protected=[column], **choices)


@pytest.mark.parametrize(
    ("column", "typed", "edges"),
    [
        ("age", "40,55", (40, 55)),
        ("age", "40+", (40,)),
        ("age", "40, 55+", (40, 55)),
        ("pay", "50,000", (50_000,)),
        ("pay", "52,500", (52_500,)),
        ("pay", "$30,000,$50,000+", (30_000, 50_000)),
        ("pay", "30,000 50,000", (30_000, 50_000)),
        ("pay", "30000,50000", (30_000, 50_000)),
        ("points", "100,200", (100, 200)),
        ("grade", "2.125,3.5", (2.125, 3.5)),
    ],
)
def test_bands(column, typed, edges):
    data = load(column, bands={column: typed})
    assert data.groups[column].edges == edges
    assert data.lasting_settings().bands[column] == edges


@pytest.mark.parametrize(
    ("column", "typed", "cause"),
    [
        ("debt", "100,200", "“100200” or “100 200”"),
        ("chance", "0,5", "“0.5” or “0 5”"),
        ("pay", "30,000,50,000", "thousands"),
        ("pay", "30,500,60,500", "thousands"),
        ("pay", "50 000", "thousands"),
        ("pay", "50.000", "“50” or “50000”"),
        ("pay", "50.000 80.000", "“50” or “50000”"),
        ("debt", "30000 52.125", "“52.125” or “52125”"),
        ("age", "forty", "Write a number"),
    ],
)
def test_unclear_bands_name_the_cause(column, typed, cause):
    with pytest.raises(InputError, match=cause):
        load(column, bands={column: typed})


def test_three_decimals_are_read_as_such_where_only_they_fit():
    assert load("age", filters={"grade": {"min": "2.125"}}).people == (FRAME["grade"] >= 2.125).sum()


@pytest.mark.parametrize("typed", ["50,000", "$50000", "£50,000.00", "50 000", "50.000,00 €"])
def test_limits(typed):
    assert load("age", filters={"pay": {"min": typed}}).people == (FRAME["pay"] >= 50_000).sum()


@pytest.mark.parametrize(
    ("column", "typed", "cause"),
    [
        ("grade", "2,500", "comma"),
        ("pay", "50.000", "point"),
        ("pay", "€50.000", "point"),
        ("chance", "50%", "percent"),
        ("pay", "50 k", "number"),
    ],
)
def test_unclear_limits_name_the_cause(column, typed, cause):
    with pytest.raises(InputError, match=cause):
        load("age", filters={column: {"min": typed}})
