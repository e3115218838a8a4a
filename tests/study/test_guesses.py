"""First guesses on tables shaped like mortgage, payroll and applicant exports, and choices that carry over."""

import numpy as np
import pandas as pd
import pytest

import fairlib
from fairlib.study.source import frame_source
from fairlib.study.suggest import suggest_roles


def guess(**columns):
    rng = np.random.default_rng(0)
    cells = {
        name: rng.normal(50_000, 9000, 400).round(2) if values is float else rng.choice(values, 400)
        for name, values in columns.items()
    }
    return suggest_roles(frame_source(pd.DataFrame(cells)))


ACTIONS = [
    "Loan originated",
    "Application approved but not accepted",
    "Application denied by financial institution",
    "Application withdrawn by applicant",
]


@pytest.mark.parametrize(("name", "values"), [("action_taken", [1, 2, 3, 4]), ("action_taken_name", ACTIONS)])
def test_a_mortgage_file(name, values):
    roles = guess(
        co_applicant_sex=["Male", "Female"],
        derived_sex=["Male", "Female", "Joint"],
        derived_ethnicity=["Hispanic or Latino", "Not Hispanic or Latino"],
        derived_race=["White", "Asian"],
        **{name: values},
        denial_reason_1=[1, 3, 10],
        income=float,
        tract_to_msa_income_percentage=float,
    )
    assert (roles["target"], sorted(roles["positive"]), roles["adverse"]) == (name, sorted(map(str, values[:2])), False)
    assert roles["filters"] == {name: {"drop": [str(values[3])]}}
    assert roles["protected"] == ["derived_sex", "derived_race"]


def test_a_payroll():
    roles = guess(Gender=["F", "M"], Grade=["A", "B"], Base_Salary=float, Overtime_Pay=float, Longevity_Pay=float)
    assert (roles["target"], roles["within"]) == ("Base_Salary", "Grade")


def test_an_applicant_table():
    roles = guess(male=[0, 1], Status=["Hired", "Rejected", "Withdrawn"], relocate=["yes", "no"], expected_salary=float)
    assert (roles["target"], roles["positive"], roles["protected"]) == ("Status", ["Hired"], ["male"])


def test_with_no_likely_target_the_user_is_asked():
    assert "target" not in guess(sex=["F", "M"], height=float, weight=float)


def test_saved_settings_keep_the_reference_when_another_group_grows(frame, write):
    stored = write(fairlib.load(frame, target="hired", protected="sex").settings_toml(), "settings.toml")
    later = frame.drop(frame.index[frame["sex"] == "Male"][:500])
    assert fairlib.group_gaps(fairlib.load(later, settings=stored))["reference"].tolist() == ["Male"]
    renamed = fairlib.load(later.replace({"sex": {"Male": "Man"}}), settings=stored)
    assert fairlib.group_gaps(renamed)["reference"].tolist() == ["Female"]
    assert any("“Male”" in note for note in renamed.notes)


def test_a_position_is_preferred_to_its_id():
    roles = guess(Sex=["F", "M"], PositionID=["a1", "a2"], Position=["Clerk", "Nurse"], Salary=float)
    assert roles["within"] == "Position"
