"""What results say under weights and clusters. All tables are synthetic."""

import duckdb
import numpy as np
import pandas as pd
import pytest

import fairlib
from fairlib.table import engines


def survey(seed=0, people=400):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"sex": rng.choice(["F", "M"], people), "x": rng.normal(size=people)})
    return frame.assign(wt=rng.lognormal(0, 1.1, people), passed=frame["x"] > 0, person=np.arange(people))


@pytest.mark.parametrize("weight", [None, "wt"])
def test_no_gap_is_left_where_a_control_decides_every_outcome(weight):
    for seed in range(12):
        data = fairlib.load(survey(seed), target="passed", protected="sex", weight=weight)
        assert fairlib.adjusted_gaps(data, ["x"])["p_value"].iloc[0] == 1


def test_a_surveys_unchosen_strata_and_units_are_no_features():
    frame = survey().drop(columns="person").assign(stratum=np.arange(400) % 5, psu=np.arange(400) % 2)
    assert fairlib.load(frame, target="passed", protected="sex").features == ["x"]
    assert fairlib.load(frame.drop(columns="wt"), target="passed", protected="sex").features == ["x", "stratum", "psu"]


def test_a_repeated_payroll_counts_rows():
    frame = survey(people=100).assign(pay=lambda rows: 4000 + 300 * rows["x"])
    data = fairlib.load(pd.concat([frame] * 12), target="pay", protected="sex", cluster="person")
    assert f"({12 * frame['sex'].value_counts().min()} rows)" in fairlib.sections(data, "pay")[0].sentence


def test_a_sampled_median_and_cluster_effect_are_named(monkeypatch):
    monkeypatch.setattr(engines, "SAMPLE_ROWS", 200)
    choices = {"prediction": "x", "threshold": 0.5, "impact_of": "scoring_rate", "weight": "wt", "cluster": "person"}
    data = fairlib.load(duckdb.from_df(survey()), target="passed", protected="sex", **choices)
    assert "weighted median of a seeded sample" in str(fairlib.sections(data, "impact")[0].people)
    people = str(fairlib.sections(data, "model")[-1].people)
    assert "estimated from a seeded sample" in people
    assert people.count("Weighted by") == 1
