"""Gaps in pay within strata."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from statsmodels.formula.api import ols

import fairlib


def within(column, **columns):
    data = fairlib.load(pd.DataFrame(columns), target="pay", protected="sex", reference={"sex": "M"}, within=column)
    return fairlib.group_gaps(data, within=column).iloc[0], data


@pytest.mark.parametrize(("decimals", "words"), [(0, "the same grade"), (4, "the same band of grade")])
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


def firm(seed=0, people=900):
    """Pay depends on the job alone, and women hold more of the lower-paid one."""
    rng = np.random.default_rng(seed)
    senior = rng.random(people) < 0.5
    sex = np.where(rng.random(people) < np.where(senior, 0.25, 0.75), "F", "M")
    pay = np.where(senior, 80_000, 40_000) + rng.normal(0, 3000, people)
    return pd.DataFrame({"sex": sex, "job": np.where(senior, "Lead", "Clerk"), "pay": pay})


def test_bands_give_least_squares_with_a_slope_in_each():
    frame = firm().assign(x=lambda f: f["pay"] / 1000 + np.random.default_rng(1).normal(0, 9, len(f)))
    data = fairlib.load(frame, target="pay", protected="sex", reference={"sex": "M"}, bands={"x": [45, 70]})
    oracle = ols("pay ~ sex + C(band) * x", frame.assign(band=np.digitize(frame["x"], [45, 70]))).fit()
    assert fairlib.group_gaps(data, within="x")["difference"].item() == pytest.approx(-oracle.params["sex[T.M]"])


@pytest.mark.parametrize("engine", [duckdb.from_df, lambda frame: pl.from_pandas(frame).lazy()])
@pytest.mark.parametrize("column", ["x", "hired_on"])
@pytest.mark.parametrize("cutoff", [None, 42_000])
def test_engines_agree_within_a_number_or_date(engine, column, cutoff):
    frame = firm(people=400)
    frame["x"] = (frame["pay"] / 20 + np.random.default_rng(1).normal(0, 900, 400)).mask(frame.index % 20 == 1)
    frame["hired_on"] = pd.Timestamp("2010-01-01") + pd.to_timedelta(frame["x"].round(), "D")
    frame.loc[0, "pay"], frame.loc[2, "pay"] = 1e7, np.nan
    found, expected = (
        fairlib.group_gaps(fairlib.load(table, target="pay", protected="sex", cutoff=cutoff), within=column)
        for table in (engine(frame), frame)
    )
    assert expected["p_value"].notna().all()
    pd.testing.assert_frame_equal(found, expected)


@pytest.mark.parametrize("blank", [None, "Unknown"])
def test_blank_jobs_are_left_out_and_counted(blank):
    frame = firm()
    frame.loc[:199, "job"] = blank
    gap, data = within("job", **frame)
    assert gap["difference"] == pytest.approx(within("job", **frame[200:])[0]["difference"])
    for section in fairlib.sections(data, "strata"):
        assert "Left out: 200 with no known “job”" in str(section.people)


def test_a_few_who_share_a_job_explain_nothing():
    jobs = ["Nurse"] * 200 + ["Driver"] * 200 + ["Clerk"] * 4
    pay = np.random.default_rng(0).normal(np.repeat([40_000, 60_000, 50_000], [200, 200, 4]), 900)
    _, data = within("job", sex=["F"] * 200 + ["M"] * 202 + ["F"] * 2, job=jobs, pay=pay)
    for min_cell in (1, 5):
        section = fairlib.sections(data.replace(min_cell=min_cell), "strata")[0]
        assert "too few to tell" in section.sentence
        assert "only 4 of the 404 people in the two groups; 400 could not be compared" in section.sentence
        assert section.warning == ""


def test_a_pooled_gap_of_nothing_is_no_paradox():
    warnings = [fairlib.sections(within("job", **firm(seed))[1], "strata")[0].warning for seed in range(20)]
    assert sum(text.startswith("No clear gap remains") and "Simpson" not in text for text in warnings) >= 18


def test_a_real_reversal_is_a_paradox():
    frame = firm()
    frame["pay"] += 2000 * (frame["sex"] == "F")
    assert "turns around" in fairlib.sections(within("job", **frame)[1], "strata")[0].warning


def test_one_persons_pay_is_in_no_stratum_on_show():
    frame = firm()
    frame.loc[0] = ["M", "Chief", 412_345]
    for section in fairlib.sections(within("job", **frame)[1], "strata"):
        assert "412345" not in f"{section.csv()} {section.figure} {section.sentence}".replace(",", "")
    # With one more of the men's cells on show, their mean and the pooled gap could be solved for it.
    assert section.table.query("group == 'M'")["value"].isna().sum() == 3


def test_averages_get_no_interval_until_all_in_a_row_have_that_amount():
    frame = firm(people=40).assign(n=25)
    data = fairlib.load(frame, target="pay", protected="sex", count="n", within="job")
    means = fairlib.group_rates(data)
    assert means["value"].tolist() == pytest.approx(frame.groupby("sex")["pay"].mean().tolist())
    assert means["low"].isna().all()
    for gaps in (fairlib.group_gaps(data), fairlib.group_gaps(data, within="job")):
        assert gaps[["low", "high", "p_value", "p_adjusted", "standardised"]].isna().all(axis=None)
        assert gaps["verdict"].item() == "Not tested: the rows are averages"
    assert "neither gap can be tested" in fairlib.sections(data, "strata")[0].sentence
    assert fairlib.group_gaps(data.replace(same_amount=True))["verdict"].item() == "Clear difference"


def test_a_gap_in_logarithms_is_a_ratio_of_amounts():
    frame = firm().assign(log_pay=lambda f: np.log(f["pay"]))
    data = fairlib.load(frame, target="log_pay", protected="sex", reference={"sex": "M"})
    women, men = frame.groupby("sex")["pay"].agg(stats.gmean)
    assert fairlib.group_gaps(data)["ratio"].item() == pytest.approx(women / men)
