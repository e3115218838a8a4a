"""Sentences use the user's names, and read well without them."""

import numpy as np
import pandas as pd
import pytest

import fairlib
from fairlib.render.group_words import people_of
from fairlib.study.naming import with_group_named
from fairlib.study.settings import Settings

COUNTS = [(1, 1, 90), (1, 0, 10), (2, 1, 30), (2, 0, 30), (999, 1, 20), (999, 0, 20)]
TABLE = pd.DataFrame(COUNTS, columns=["sex", "pass_bar", "n"]).assign(score=[9, 2, 3, 1, 9, 1])
NAMES = {"sex": {"1": "men", "2": "women"}}


def study(**choices):
    return fairlib.load(TABLE, **{"target": "pass_bar", "protected": "sex", "count": "n"} | choices)


def sentence(data):
    return fairlib.sections(data, "rates")[0].sentence


def test_a_gap_reads_with_names_and_without():
    assert sentence(study()).startswith(
        "pass_bar is 1 for 50.0% of people whose sex is 2 (30 of 60), against 90.0% of those whose sex is 1 (90 of 100)"
    )
    saved = Settings.from_toml(study(outcome_name="passed the bar", merge=NAMES).settings_toml().encode())
    assert sentence(fairlib.load(TABLE, settings=saved)).startswith(
        "50.0% of women passed the bar (30 of 60), against 90.0% of men (90 of 100)"
    )


@pytest.mark.parametrize("target", ["pass_bar", None])
def test_a_prediction_has_its_own_name(target):
    data = study(target=target, prediction="score", threshold=5, merge=NAMES, outcome_name="passed")
    assert sentence(data).startswith("score is at least 5 for 0.0% of women")
    assert sentence(data.replace(prediction_name="were admitted")).startswith("0.0% of women were admitted")


def test_a_name_does_not_outlive_what_it_names():
    named = study(prediction="score", threshold=5, outcome_name="passed", prediction_name="were admitted").settings
    assert named.replace(positive="0").outcome_name == named.replace(target="other").outcome_name == ""
    assert (
        named.replace(low_is_positive=True).prediction_name == named.replace(prediction="other").prediction_name == ""
    )
    moved = named.replace(threshold=3)
    assert (moved.outcome_name, moved.prediction_name) == ("passed", "were admitted")


@pytest.mark.parametrize(
    ("attribute", "group", "said"),
    [
        ("race", "Other", "people whose race is Other"),
        ("age", "under 30", "people whose age is under 30"),
        ("disabled", "Yes", "people whose disabled is Yes"),
        ("manager_sex", "Women", "people whose manager_sex is Women"),
        ("Q3", "men", "men"),
        ("sex × race × age", "Female × Black × 40 and over", "Black females whose age is 40 and over"),
    ],
)
def test_a_label_that_says_too_little_keeps_its_column(attribute, group, said):
    assert people_of(attribute, group) == said


def test_naming_a_group_changes_no_comparison():
    data = study(reference={"sex": "2"})
    before = fairlib.group_gaps(data)["difference"].tolist()
    for label, name in (("2", "women"), ("999", "kept private"), ("2", "ladies"), ("999", "")):
        data = data.replace(**with_group_named(data, "sex", label, name))
        assert fairlib.group_gaps(data)["difference"].tolist() == pytest.approx(before)
    assert data.settings.merge == {"sex": {"2": "ladies"}}


def test_a_corrected_p_says_why_it_differs_between_pages():
    def explained(data):
        tables = fairlib.sections(data, "rates")[1], fairlib.sections(data, "impact")[0]
        return [any("p is corrected for" in note for note in table.notes) for table in tables]

    assert explained(study(compare={"sex": {"999": True}})) == [True, True]
    assert explained(study()) == [False, False]


@pytest.mark.parametrize(
    ("column", "values", "expected"),
    [
        ("hired", [1, 0], "20.0% of females were hired (20 of 100), against 50.0% of males"),
        ("decision", ["Denied", "Approved"], "20.0% of females were denied"),
        ("has_defaulted", ["yes", "no"], "20.0% of females defaulted"),
        ("hired", [0, 1], "hired is 0 for 20.0% of females"),
        ("hired_by_referral", [1, 0], "hired_by_referral is 1 for 20.0% of females"),
    ],
)
def test_an_outcome_that_says_what_happened_needs_no_name(column, values, expected):
    frame = pd.DataFrame({"sex": ["F"] * 100 + ["M"] * 200, column: np.repeat(values * 2, [20, 80, 100, 100])})
    data = fairlib.load(frame, target=column, positive=values[0], protected="sex")
    assert fairlib.sections(data, "rates")[0].sentence.startswith(expected)
