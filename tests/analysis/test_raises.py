"""Raises are checked by paying them, and fitting the model again in statsmodels."""

import duckdb
import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from tables import applicants

import fairlib
from fairlib.analysis.raises import raise_costs

FRAME = applicants()
CHOICES = {"target": "pay", "protected": "sex", "controls": ["job", "skill"], "linear": True}


def gaps_after(frame, raises, groups="C(sex, Treatment('Male'))", kept="pay > 0"):
    paid = frame.assign(pay=frame["pay"].add(raises.set_index("row")["raise"], fill_value=0))
    return 100 * np.expm1(
        smf.ols(f"np.log(pay) ~ {groups} + job + skill", paid.query(kept)).fit().params.filter(like="C(")
    )


def test_raises_close_the_gap_and_name_rows_as_read():
    frame = FRAME.assign(pay=FRAME["pay"].mask(FRAME.index % 7 == 0), skill=FRAME["skill"].mask(FRAME.index % 9 == 0))
    raises = fairlib.pay_raises(fairlib.load(frame, **CHOICES, filters={"job": {"drop": ["Clerk"]}}))
    assert raises["pay"].tolist() == frame["pay"][raises["row"]].tolist() and set(raises["group"]) == {"Female"}
    assert (raises["raise"] >= 0).all() and (raises["pay"] + raises["raise"] <= raises["expected"] + 1e-6).all()
    assert gaps_after(frame, raises, kept="job != 'Clerk'").item() == approx(0, abs=1e-6)


def test_a_budget_goes_to_those_furthest_below_and_the_table_says_what_is_left():
    data = fairlib.load(FRAME, **CHOICES)
    costs = raise_costs(data, "sex")
    assert costs["percent"].is_monotonic_increasing and costs["percent"].iloc[-1] == 0
    for step in costs.iloc[[0, 7, -1]].itertuples():
        raises = fairlib.pay_raises(data, budget=step.budget)
        assert step.budget - 0.01 <= raises["raise"].sum() <= step.budget + 1e-6
        assert (raises["raise"] > 0).tolist() == [True] * step.raised + [False] * (len(raises) - step.raised)
        assert gaps_after(FRAME, raises).item() == approx(step.percent, abs=1e-6)


def test_several_groups_are_closed_together():
    frame = FRAME.assign(pay=FRAME["pay"] * FRAME["race"].map({"White": 1, "Black": 0.9, "Asian": 0.95}))
    raises = fairlib.pay_raises(fairlib.load(frame, **CHOICES | {"protected": "race"}))
    assert gaps_after(frame, raises, "C(race, Treatment('White'))").tolist() == approx([0, 0], abs=1e-6)


def test_men_are_raised_where_they_are_paid_less():
    frame = FRAME.assign(sex=FRAME["sex"].map({"Male": "Female", "Female": "Male"}))
    raises = fairlib.pay_raises(fairlib.load(frame, **CHOICES))
    assert set(raises["group"]) == {"Male"} and gaps_after(frame, raises).item() == approx(0, abs=1e-6)


def test_no_gap_costs_nothing():
    data = fairlib.load(FRAME.assign(pay=np.exp(10 + FRAME["skill"])), **CHOICES)
    assert fairlib.pay_raises(data).empty and raise_costs(data)["budget"].tolist() == [0]


@pytest.mark.parametrize(
    ("table", "choices", "budget", "reason"),
    [
        (FRAME, {}, -1, "budget"),
        (FRAME, {"target": "hired"}, None, "need an amount"),
        (FRAME.assign(n=2), {"count": "n", "same_amount": True}, None, "row for each person"),
        (duckdb.connect().from_df(FRAME), {}, None, "into memory"),
    ],
)
def test_refusals(table, choices, budget, reason):
    with pytest.raises(fairlib.InputError, match=reason):
        fairlib.pay_raises(fairlib.load(table, **CHOICES | choices), budget=budget)
