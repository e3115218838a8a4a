"""Each figure uses everyone who has the columns it needs, and nobody who names no group is a benchmark."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from tables import from_counts, row

import fairlib
from fairlib.study.direction import suggest_adverse


def only_the_hired_have_an_outcome():
    """The score selects 30 of 120 women and 72 of 120 men."""
    frame = pd.DataFrame({"sex": np.repeat(["F", "M"], 120), "score": [*range(120), *range(42, 162)]})
    return frame.assign(stayed=np.where(frame["score"] >= 90, frame.index % 2, np.nan))


@pytest.mark.parametrize("engine", [lambda frame: frame, duckdb.from_df])
def test_a_selection_rate_needs_no_outcome(engine):
    table = engine(only_the_hired_have_an_outcome())
    data = fairlib.load(table, target="stayed", protected="sex", prediction="score", threshold=90)
    assert row(fairlib.impact_ratios(data), group="F")["impact_ratio"] == pytest.approx(30 / 72)
    totals = fairlib.group_rates(data).query("group == 'F'").set_index("rate")["total"]
    assert totals[["selection_rate", "base_rate", "accuracy"]].tolist() == [120, 30, 30]
    selection, _, outcome, _ = fairlib.sections(data, "rates")
    assert (selection.people.counted, outcome.people.counted) == (240, 102)
    assert "138 with no “stayed”" in outcome.csv().decode()


def test_an_outcome_rate_needs_no_prediction(frame):
    frame.loc[:299, "score"] = np.nan
    data = fairlib.load(frame, target="hired", protected="sex", prediction="score", threshold=0.5)
    totals = fairlib.group_rates(data).groupby("rate")["total"].sum()
    assert totals[["base_rate", "selection_rate"]].tolist() == [1200, 900]


@pytest.mark.parametrize("engine", [lambda frame: frame, duckdb.from_df])
def test_a_tick_box_counts_blank_as_no(engine):
    frame = from_counts(a=(10, 50), b=(25, 50))
    data = fairlib.load(engine(frame.assign(y=frame["y"].map({1: "Yes"}))), target="y", protected="g")
    assert fairlib.group_rates(data)["value"].tolist() == [0.2, 0.5]
    assert "A blank in “y” counts as no" in data.notes[0]
    assert fairlib.group_rates(data.replace(blank_is_no=False))["total"].tolist() == [10, 25]


@pytest.mark.parametrize(
    "answer", ["Not Declared", "Did not disclose", "Opt out", "Not applicable", "I don’t wish to answer", "8888"]
)
def test_a_non_answer_is_no_benchmark_until_it_is_switched_in(answer):
    data = fairlib.load(from_counts(F=(27, 100), M=(30, 100), **{answer: (30, 50)}), target="y", protected="g")
    assert row(fairlib.impact_ratios(data), group="F")["impact_ratio"] == pytest.approx(0.9)
    switched = data.replace(compare={"g": {answer: True}})
    assert row(fairlib.impact_ratios(switched), group="F")["impact_ratio"] == pytest.approx(0.45)


@pytest.mark.parametrize("label", ["Other", "Not Hispanic or Latino", "ND", "None", "Non-binary", "Other/Unknown"])
def test_a_real_group_is_compared_until_it_is_switched_out(label):
    data = fairlib.load(from_counts(a=(27, 100), **{label: (30, 50)}), target="y", protected="g")
    assert fairlib.group_gaps(data)["group"].tolist() == [label]
    assert fairlib.group_gaps(data.replace(compare={"g": {label: False}})).empty


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize(
    ("column", "code"), [("age", -1), ("age", 999), ("age", 8888), ("age", "Prefer not to say"), ("tenure", -99)]
)
def test_a_code_for_unknown_joins_no_band(column, code, on_disk, write, tmp_path):
    values = [*range(20, 60), *range(20, 60), code, code]
    path = write(pd.DataFrame({column: values, "y": np.resize([0, 1], 82)}).to_csv(index=False))
    table = duckdb.read_csv(path) if on_disk else path
    rates = fairlib.group_rates(fairlib.load(table, target="y", protected=column, bands={column: [40]}))
    assert dict(zip(rates["group"], rates["total"], strict=True)) == {"under 40": 40, "40 and over": 40, "(unknown)": 2}


def test_ethnicity_codes_are_categories():
    frame = pd.DataFrame({"ethnicity_code": np.arange(180) % 18 + 1, "y": np.arange(180) % 2})
    assert len(fairlib.group_rates(fairlib.load(frame, target="y", protected="ethnicity_code"))) == 18


def test_three_protected_columns_give_each_pair(frame):
    data = fairlib.load(frame, target="hired", protected=["sex", "race", "job"])
    assert list(data.attributes)[3:] == ["sex × race", "sex × job", "race × job", "sex × race × job"]


@pytest.mark.parametrize("engine", [lambda frame: frame, duckdb.from_df])
def test_hispanic_or_latino_joins_the_races(frame, engine):
    frame["origin"] = np.resize(["Hispanic or Latino", "Not Hispanic or Latino", "Not Hispanic or Latino", None], 1200)
    rates = fairlib.group_rates(fairlib.load(engine(frame), target="hired", protected="race", hispanic="origin"))
    expected = frame["race"].mask(frame["origin"] == "Hispanic or Latino", "Hispanic or Latino").value_counts()
    assert dict(zip(rates["group"], rates["total"], strict=True)) == expected.to_dict()


def test_a_filter_and_a_threshold_show_in_every_export(audit):
    section = fairlib.sections(audit.replace(filters={"job": "Nurse"}), "rates")[0]
    for text in (str(section.people), section.csv().decode(), section._repr_html_()):
        assert "“job” is not “Nurse”" in text and "at least 0.5" in text
    assert "nurse" in section.stem
    assert section.stem != fairlib.sections(audit.replace(filters={"job": "Nurse"}, threshold=0.6), "rates")[0].stem


def test_harm_follows_the_positive_value():
    frame = from_counts(a=(20, 100), b=(60, 100)).replace({"y": {1: "Rejected", 0: "Hired"}})
    hired, rejected = (
        fairlib.load(frame, target="y", protected="g", positive=value) for value in ("Hired", "Rejected")
    )
    assert (hired.adverse, rejected.adverse, rejected.replace(adverse=False).adverse) == (False, True, False)
    pd.testing.assert_frame_equal(fairlib.impact_ratios(hired), fairlib.impact_ratios(rejected))
    assert [suggest_adverse(name, ["no"]) for name in ("hired", "denied", "y")] == [True, False, None]


def test_an_illness_is_suggested_as_a_harm():
    names = ("diabetes", "has_heart_disease", "cancer_screening", "no_diabetes")
    assert [suggest_adverse(name, ["1"]) for name in names] == [True, True, None, None]
    assert suggest_adverse("died", ["no"]) is False


def test_a_score_that_runs_the_other_way_is_named_and_can_be_turned(frame):
    data = fairlib.load(frame, target="hired", positive="no", protected="sex", prediction="score", threshold=0.5)
    assert fairlib.main_findings(data)[0].heading == "The prediction runs the other way"
    turned = data.replace(low_is_positive=True)
    assert not turned.backwards
    assert fairlib.score_auc(turned)["auc"].tolist() == pytest.approx((1 - fairlib.score_auc(data)["auc"]).tolist())
    assert row(fairlib.group_rates(turned), group="Male", rate="selection_rate")["events"] == len(
        frame.query("sex == 'Male' and score < 0.5")
    )
