"""Gaps in pay within strata."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.formula.api import ols

import fairlib


def within(column, **columns):
    data = fairlib.load(pd.DataFrame(columns), target="pay", protected="sex", reference={"sex": "M"}, within=column)
    return fairlib.group_gaps(data, within=column).iloc[0], data


@pytest.mark.parametrize(("decimals", "words"), [(0, "the same “grade”"), (4, "the same band of “grade”")])
def test_a_number_that_explains_pay_leaves_no_gap(decimals, words):
    rng = np.random.default_rng(0)
    sex = rng.choice(["F", "M"], 4000)
    grade = np.clip(rng.normal(15, 6, 4000) + 6 * (sex == "M"), 1, 40).round(decimals)
    gap, data = within("grade", sex=sex, grade=grade, pay=2000 * grade + rng.normal(30_000, 500, 4000))
    assert gap["low"] < 0 < gap["high"] < 100
    section = fairlib.sections(data, "strata")[0]
    assert words in section.sentence
    assert "turns around" not in section.warning


def test_matched_pairs_get_the_paired_t_test():
    rng = np.random.default_rng(0)
    women = rng.normal(50_000, 9000, 200)
    men = women + rng.normal(120, 700, 200)
    jobs = [f"job {i}" for i in range(200)] * 2
    gap, _ = within("job", sex=np.repeat(["F", "M"], 200), job=jobs, pay=[*women, *men])
    oracle = stats.ttest_rel(women, men)
    assert gap[["p_adjusted", "low", "high"]].tolist() == pytest.approx([oracle.pvalue, *oracle.confidence_interval()])


def test_a_group_alone_in_each_stratum_gets_the_fixed_effects_test():
    columns = {"sex": ["F", "M", "M"] * 40, "job": np.repeat([f"job {i}" for i in range(40)], 3)}
    columns["pay"] = np.random.default_rng(0).normal(100, 10, 120)
    oracle = ols("pay ~ sex + job", pd.DataFrame(columns)).fit()
    assert within("job", **columns)[0]["p_value"] == pytest.approx(oracle.pvalues["sex[T.M]"])


def test_a_gap_that_allows_no_test_is_not_called_unclear():
    frame = pd.DataFrame({"sex": ["F", "M"] * 100, "pay": [50_000, 60_000] * 100})
    gaps = fairlib.group_gaps(fairlib.load(frame, target="pay", protected="sex"))
    assert gaps["verdict"].tolist() == ["Could not be tested"]


def test_small_strata_rarely_disagree_by_chance_but_a_real_difference_shows():
    def p_value(seed, people, jobs, effect):
        rng = np.random.default_rng(seed)
        male, job = rng.random(people) < 0.5, rng.integers(0, jobs, people)
        pay = rng.normal(100, 1 + job % 3) + effect * male * (job % 2)
        return within("job", sex=np.where(male, "M", "F"), job=np.char.add("job ", job.astype(str)), pay=pay)[0][
            "p_strata_agree"
        ]

    assert np.mean([p_value(seed, 300, 60, 0) < 0.05 for seed in range(200)]) < 0.08
    assert p_value(0, 600, 10, 2) < 0.01
