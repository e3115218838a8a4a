import numpy as np
import pandas as pd
import pytest
from scipy import stats
from tables import applicants

import fairlib


def with_outcome(frame, chance, seed=100, **choices):
    frame = frame[["sex", "race", "age", "job", "skill"]]
    outcome = np.random.default_rng(seed).random(len(frame)) < chance
    return frame.assign(y=outcome), fairlib.load(
        frame.assign(y=outcome), target="y", protected=["sex", "race"], **choices
    )


def test_a_planted_subgroup_is_found_once_with_its_true_counts():
    frame = applicants(8000)
    planted = (frame["race"] == "Black") & (frame["job"] == "Clerk")
    frame, data = with_outcome(frame, np.where(planted, 0.15, 0.5))
    found = fairlib.find_subgroups(data)
    assert found["subgroup"].tolist() == ["race = Black and job = Clerk"]
    peers = (frame["job"] == "Clerk") & ~planted
    finding = found.iloc[0]
    assert (finding["total"], finding["features"], finding["worse_off"]) == (planted.sum(), ("race", "job"), True)
    assert (finding["value"], finding["rest"]) == pytest.approx((frame["y"][planted].mean(), frame["y"][peers].mean()))
    expected = stats.fisher_exact(pd.crosstab(planted[planted | peers], frame["y"])).pvalue
    assert finding["p_value"] == pytest.approx(expected, rel=1e-6, abs=0)


def test_a_numeric_range_is_found():
    frame = applicants(12_000)
    _, data = with_outcome(frame, np.where((frame["sex"] == "Female") & (frame["age"] >= 50), 0.2, 0.5))
    assert fairlib.find_subgroups(data)["subgroup"].tolist() == ["sex = Female and age ≥ 50"]


def test_the_protected_condition_must_matter():
    frame = applicants(6000)
    _, data = with_outcome(frame, np.where(frame["job"] == "Nurse", 0.8, 0.3))
    assert fairlib.find_subgroups(data).empty
    assert fairlib.find_subgroups(data, all_columns=True)["subgroup"].iloc[0] == "job = Nurse"


def test_an_error_slice_counts_only_the_people_that_its_rate_is_among():
    frame, _ = with_outcome(applicants(6000), 0.5)
    wrong = np.random.default_rng(5).random(len(frame)) < np.where(frame["job"] == "Sales", 0.5, 0.1)
    data = fairlib.load(frame.assign(p=frame["y"] ^ wrong), target="y", protected="sex", prediction="p")
    best = fairlib.find_subgroups(data, "fpr", all_columns=True).iloc[0]
    assert (best["subgroup"], best["total"]) == ("job = Sales", ((frame["job"] == "Sales") & ~frame["y"]).sum())
    assert fairlib.find_subgroups(data, "fpr", all_columns=True, min_size=2000).empty


@pytest.mark.parametrize("all_columns", [False, True])
def test_few_searches_without_a_real_effect_find_anything(all_columns):
    frame = applicants(1500)
    searches = [
        fairlib.find_subgroups(with_outcome(frame, 0.3, seed)[1], all_columns=all_columns) for seed in range(1, 81)
    ]
    assert np.mean([len(found) > 0 for found in searches]) <= 0.05


def test_a_wide_table_is_screened_and_still_gives_the_subgroup():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 3, (6000, 40))).add_prefix("c").assign(sex=rng.choice(["F", "M"], 6000))
    frame["y"] = rng.random(6000) < np.where((frame["sex"] == "F") & (frame["c37"] == 1), 0.15, 0.5)
    found = fairlib.find_subgroups(fairlib.load(frame, target="y", protected="sex"))
    assert found["subgroup"].tolist() == ["sex = F and c37 = 1"]


def test_a_blank_can_be_a_condition(frame):
    frame["job"] = frame["job"].mask(frame["job"] == "Clerk")
    frame["y"] = np.random.default_rng(5).random(len(frame)) < np.where(
        frame["job"].isna() & (frame["sex"] == "Female"), 0.05, 0.6
    )
    found = fairlib.find_subgroups(fairlib.load(frame[["sex", "job", "y"]], target="y", protected="sex"))
    assert "sex = Female and job is blank" in found["subgroup"].tolist()
