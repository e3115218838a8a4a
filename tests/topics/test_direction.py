"""Nobody is called worse off until something says whether the outcome helps or harms."""

import numpy as np
import pandas as pd
import pytest
from tables import from_counts

import fairlib
from fairlib.study.direction import suggest_adverse
from fairlib.study.loading import open_source
from fairlib.study.settings import Settings
from fairlib.study.suggest import suggest_roles


def patients(name):
    """A tenth of women have it; of men, a tenth in the east and half in the west."""
    frame = pd.DataFrame({"sex": ["F", "M"] * 1000, "site": np.repeat(["east", "west"], 1000)})
    tenths = np.where((frame["sex"] == "M") & (frame["site"] == "west"), 5, 1)
    return frame.assign(**{name: (frame.index // 2 % 10 < tenths) * 1})


def told(data):
    findings = [f"{finding.heading} {finding.sentence}" for finding in fairlib.main_findings(data)]
    return " ".join([*findings, *(section.sentence for section in fairlib.sections(data, "subgroups"))])


@pytest.mark.parametrize("name", ["highbp", "default"])
def test_an_outcome_that_may_be_a_harm_gets_both_readings_and_no_verdict(name):
    data = fairlib.load(patients(name), target=name, protected="sex")
    text = told(data)
    assert not [claim for claim in ("worse off", "better off", "below four fifths") if claim in text]
    good, bad = text.split("Suppose instead that it is bad")
    assert "is 0.33" in good and "is 0.78" in bad  # 10% over 30%, and 70% over 90%
    assert "is 0.78" in fairlib.sections(data, "impact")[0].warning


@pytest.mark.parametrize("choices", [{"target": "hired"}, {"target": "highbp", "adverse": True}])
def test_a_known_direction_gets_one_reading(choices):
    text = told(fairlib.load(patients(choices["target"]), protected="sex", **choices))
    assert ("worse off" in text or "better off" in text) and "below four fifths" in text and "Suppose" not in text


def test_the_first_guess_leaves_an_unknown_direction_open():
    guesses = [suggest_roles(open_source(patients(name), Settings())) for name in ("highbp", "default", "hired")]
    assert [guess["adverse"] for guess in guesses] == [None, True, False]


def test_only_a_persons_own_earnings_are_taken_to_help():
    names = ("annual_salary", "debt_to_income", "pay_cut", "sentence_months")
    assert [suggest_adverse(name, []) for name in names] == [False, None, None, None]


def test_a_remark_on_the_highest_group_stays_with_its_own_reading():
    frame = from_counts(a=(100, 1000), b=(160, 1000), c=(6, 35))
    (section,) = fairlib.sections(fairlib.load(frame, target="y", protected="g"), "impact")
    assert 0 <= section.warning.find("The highest rate belongs to") < section.warning.find("Suppose instead")
