"""The sentences of a pay study say no more than their figures, and agree between chapters."""

import numpy as np
import pandas as pd
import pytest

import fairlib
from fairlib.study.few import as_shown
from fairlib.topics import adjusted, pay, pay_costs


def staff(people=400, gap=0.0, noise=0.05):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": np.resize(["F", "M"], people), "job": rng.choice(list("ABCD"), people)})
    level = 0.1 * frame["job"].map("ABCD".index) - gap * (frame["sex"] == "F")
    return frame.assign(pay=40_000 * np.exp(level + rng.normal(0, noise, people)))


def study(frame, **choices):
    usual = {"target": "pay", "protected": "sex", "reference": {"sex": "M"}, "controls": "job", "log": True}
    return fairlib.load(frame, **usual | choices)


def test_part_time_pay_is_no_unexplained_gap_once_hours_are_named():
    frame = staff()
    frame["hours"] = np.where(frame.index % 4 == 0, 20, 40)
    data = study(frame.assign(pay=frame["pay"] * frame["hours"] / 40), hours="hours")
    assert fairlib.adjusted_gaps(data)["percent"].item() == pytest.approx(0, abs=1.5)
    assert "hours accounts for" in adjusted.findings(data)[0].sentence
    assert fairlib.pay_raises(data)["raise"].sum() < 0.01 * frame["pay"].sum()


def test_one_pair_in_common_settles_nothing():
    frame = staff(gap=0.2)
    frame["job"] += frame["sex"]
    frame.loc[0, "job"] = "AM"
    data = study(frame)
    (finding,) = adjusted.findings(data)
    assert "cannot tell" in finding.heading and "accounts for" not in finding.sentence
    cost = pay_costs.cost_section(data, "sex").sentence
    assert "could not be tested" in cost and "no counterpart" in cost


def test_a_gap_among_some_is_not_called_overall():
    frame = staff(gap=0.1)
    frame.loc[:199, "job"] = None
    sentence = adjusted.findings(study(frame))[0].sentence
    assert "200 of 400" in sentence and "overall" not in sentence and "geometric mean" in sentence


def test_one_persons_raise_is_neither_shown_nor_denied():
    frame = staff(noise=0.001)
    frame.loc[0, "pay"] /= 2
    section = pay_costs.cost_section(study(frame), "sex")
    assert section.sentence.startswith("No cost can be shown") and section.table["budget"].max() == 0


def test_the_cost_is_not_the_raises_of_a_hidden_group():
    frame = staff(gap=-0.1)
    frame.loc[frame.index % 4 == 0, "sex"] = "G"
    frame.loc[[1, 3], ["sex", "pay"]] = ["X", 20_000]
    data = study(frame)
    assert set(fairlib.pay_raises(data)["group"]) == {"X"}
    section = pay_costs.cost_section(data, "sex")
    assert section.sentence.startswith("No cost can be shown") and section.table["budget"].max() == 0


def test_the_cost_says_when_the_reference_gets_the_raises():
    assert "in raises for males" in pay_costs.cost_section(study(staff(gap=-0.1)), "sex").sentence


def test_a_mean_that_an_executive_sets_is_pointed_out():
    frame = staff(120)
    assert "far apart" not in pay.findings(study(frame))[0].sentence
    frame.loc[1, "pay"] = 1e6
    assert "far apart" in pay.findings(study(frame))[0].sentence


def test_zero_pay_and_raises_that_double_pay_are_pointed_out():
    frame = staff(gap=0.1)
    frame.loc[:19:2, "pay"], frame.loc[21:32:2, "pay"] = 900, 0
    assert "count 6 people with pay of zero" in pay.figures(study(frame), "sex")[0].warning
    assert "double the pay of 10 people" in pay_costs.cost_section(study(frame), "sex").warning
    assert not pay_costs.cost_section(study(staff(gap=0.1)), "sex").warning


def test_no_step_of_the_cost_curve_adds_only_a_few_people():
    data = study(staff(60, gap=0.2, noise=0.2))
    steps = pay_costs.cost_section(data, "sex").table["raised"].diff().dropna()
    assert len(steps) > 2 and not steps.between(1, 4).any()
    assert pay_costs.cost_section(data.replace(min_cell=1), "sex").table["raised"].diff().between(1, 4).any()


def test_the_list_of_raises_has_those_whom_the_figures_leave_out():
    frame = staff(gap=0.1).assign(race=["few", *np.resize(["a", "a", "b", "b"], 399)])
    frame.loc[0, "pay"] = 20_000
    shown = as_shown(study(frame, protected=["sex", "race"]))
    assert shown.people == 399
    assert pay_costs.raise_list(shown, "sex")["row"].iloc[0] == 0


def test_the_cost_is_given_as_a_share_of_all_pay():
    frame = staff(gap=0.1)
    share = fairlib.pay_raises(study(frame))["raise"].sum() / frame["pay"].sum()
    assert f"That is {share:.1%} of all pay" in pay_costs.cost_section(study(frame), "sex").sentence
