import pandas as pd
import pytest

from fairlib.study.source import frame_source
from fairlib.study.suggest import suggest_roles


@pytest.mark.parametrize(
    ("name", "values", "is_target"), [("jobClass", "abc", False), ("class", "abc", True), ("risk_class", "aba", True)]
)
def test_a_class_of_jobs_is_not_taken_for_the_outcome(name, values, is_target):
    frame = pd.DataFrame({"sex": ["female", "male"] * 30, "stayed on": list("xxyy") * 15, name: list(values) * 20})
    assert (suggest_roles(frame_source(frame)).get("target") == name) == is_target
