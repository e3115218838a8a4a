"""The waterfall and its sentence."""

import numpy as np
import pandas as pd
import pytest

import fairlib
from fairlib.topics.adjusted import coefficients, findings


def staff(seed=0, grade_gap=0.8, own_gap=-0.05, people=1500):
    rng = np.random.default_rng(seed)
    woman = rng.random(people) < 0.5
    grade = np.clip(np.round(rng.normal(3 - grade_gap * woman)), 0, 6)
    tenure = rng.uniform(0, 20, people)
    pay = np.exp(10.3 + 0.15 * grade + 0.01 * tenure + own_gap * woman + rng.normal(0, 0.08, people))
    grades = [f"G{number:.0f}" for number in grade]
    return pd.DataFrame({"sex": np.where(woman, "F", "M"), "grade": grades, "tenure": tenure, "pay": pay})


def waterfall(frame, **choices):
    usual = {"target": "pay", "protected": "sex", "reference": {"sex": "M"}, "controls": ["grade", "tenure"]}
    return fairlib.sections(fairlib.load(frame, **usual | choices), "adjusted")[0]


@pytest.mark.parametrize("log", [False, True])
def test_the_parts_lead_from_the_overall_gap_to_what_is_left(log):
    frame = staff()
    section = waterfall(frame, log=log)
    overall, *parts = section.table["value"]
    means = (np.log(frame["pay"]) if log else frame["pay"]).groupby(frame["sex"]).mean()
    assert overall == pytest.approx(np.expm1(means["F"] - means["M"]) if log else means["F"] - means["M"])
    assert sum(parts) == pytest.approx(overall)
    bars = section.chart.series[0]
    assert bars.start[1:-1] == pytest.approx(bars.values[:-2]) and bars.values[-2] == pytest.approx(parts[-1])
    assert "grade accounts for" in section.sentence and "tenure accounts" not in section.sentence


def test_no_gap_is_not_divided_into_parts():
    sentence = waterfall(staff(1, grade_gap=0, own_gap=0)).sentence
    assert "which chance could explain" in sentence and "accounts for" not in sentence


def test_a_gap_that_turns_around_is_told_so():
    assert "more than all of it" in waterfall(staff(own_gap=0.04), log=True).sentence


def test_a_lone_executives_coefficient_is_hidden_with_another():
    frame = staff()
    frame.loc[0, ["grade", "pay"]] = ["Chief", 900_000]
    table = coefficients(fairlib.load(frame, target="pay", protected="sex", controls=["grade", "tenure"]), "sex").table
    assert table.loc[table["term"] == "Chief", "value"].isna().all() and table["hidden"].sum() >= 2


def test_a_control_that_is_the_group_spoils_no_other_finding():
    frame = staff().assign(title=lambda table: table["sex"].map({"F": "Ms", "M": "Mr"}))
    findings = fairlib.main_findings(fairlib.load(frame, target="pay", protected="sex", controls="title"))
    assert findings[0].heading.startswith("The main gap") and "“title”" in findings[1].sentence


def test_a_blank_control_gives_nobodys_pay_away():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": ["F", "M"] * 60, "job": rng.choice(list("abc"), 120), "years": rng.normal(9, 3, 120)})
    frame["pay"] = 40_000 + 900 * frame["years"] + 4000 * (frame["job"] == "a") + rng.normal(0, 2000, 120)
    frame.loc[0, ["years", "pay"]] = np.nan, 91_000
    data = fairlib.load(frame, target="pay", protected="sex", controls=["job", "years"], reference={"sex": "M"})
    parts, gaps, _ = (section.table for section in fairlib.sections(data, "adjusted"))
    means = frame.groupby("sex")["pay"].mean()
    everyone = pytest.approx(means["F"] - means["M"])
    assert [gaps["raw"].item(), parts["value"].iloc[0], parts["value"].iloc[1:].sum()] == [everyone] * 3
    exact = fairlib.explain_gap(data)["value"]
    assert np.isin(exact, parts["value"]).sum() == len(exact) - 1
    assert exact.sum() == pytest.approx(frame[1:].groupby("sex")["pay"].mean().diff(-1).iloc[0])


def test_a_group_that_blank_controls_thin_out_is_named():
    frame = pd.DataFrame({"sex": ["F", "M"] * 200, "y": [0, 0, 1, 1] * 100, "income": np.arange(400.0) % 37})
    frame.loc[:199:2, "income"] = np.nan
    data = fairlib.load(frame, target="y", protected="sex", controls=["income"], reference={"sex": "M"})
    waterfall, gaps, _ = fairlib.sections(data, "adjusted")
    assert gaps.shown["In the model"].item() == "100 of 200"
    assert all("leaves out over a fifth of females" in section.warning for section in (waterfall, gaps))


def test_a_control_that_follows_from_the_decision_is_named():
    frame = pd.DataFrame({"sex": ["F", "M"] * 200, "y": [0, 0, 1, 1] * 100, "years": np.arange(400.0) % 37})
    frame["spent"] = np.where(frame.index % 40 == 2, 0, frame["y"] * (1 + frame.index % 7))
    data = fairlib.load(frame, target="y", protected="sex", controls=["years", "spent"])
    assert fairlib.sections(data, "adjusted")[0].warning.startswith("spent all but gives the outcome away")


def test_the_finding_explains_the_gap_that_there_is_and_not_the_largest_groups():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"sex": ["F", "M"] * 300, "race": np.repeat(["White", "Latino"], [500, 100])})
    frame["grade"] = np.where(rng.random(600) < np.where(frame["race"] == "White", 0.7, 0.2), "high", "low")
    frame["pay"] = np.where(frame["grade"] == "high", 60_000, 40_000) + rng.normal(0, 3000, 600)
    (finding,) = findings(fairlib.load(frame, target="pay", protected=["sex", "race"], controls=["grade"]))
    assert finding.heading == "Like for like, no clear gap remains for Latino people"
