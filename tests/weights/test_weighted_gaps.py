"""Rates, gaps and impact ratios under a survey design."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import fairlib

ROLES = {"target": "yes", "protected": ["sex"], "reference": {"sex": "F"}}


def survey(rows=1200, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"sex": rng.choice(["F", "M"], rows), "job": rng.choice(list("abc"), rows)})
    frame = frame.assign(w=rng.lognormal(3, 0.7, rows), unit=rng.integers(0, 60, rows), area=rng.integers(0, 4, rows))
    lift = rng.normal(0, 1, 60)[frame["unit"]] + 0.5 * (frame["sex"] == "M")
    return frame.assign(pay=100 + 10 * lift + rng.normal(0, 10, rows), yes=(lift > rng.normal(0, 1, rows)).astype(int))


@pytest.mark.parametrize("target", ["yes", "pay"])
@pytest.mark.parametrize("cluster", [None, "unit"])
def test_a_gap_and_its_error_are_those_of_a_robust_regression(target, cluster):
    frame = survey()
    clusters = frame["unit"] if cluster else frame.index.to_series()
    fit = smf.wls(f"{target} ~ sex", frame, weights=frame["w"])
    fit = fit.fit(cov_type="cluster", cov_kwds={"groups": clusters, "use_correction": False})
    gap = fairlib.group_gaps(fairlib.load(frame, **ROLES | {"target": target}, weight="w", cluster=cluster)).iloc[0]
    assert gap["difference"] == approx(fit.params.iloc[1])
    assert gap["standard_error"] == approx(fit.bse.iloc[1] * np.sqrt(clusters.nunique() / (clusters.nunique() - 1)))
    assert gap["total"] == (frame["sex"] == "M").sum()


def test_filtered_rows_and_a_lonely_cluster_stay_in_the_design():
    frame = survey(200)
    frame.loc[frame["area"] == 3, "unit"] = 0
    data = fairlib.load(frame, **ROLES, weight="w", survey_strata="area", cluster="unit", filters={"job": ["a"]})
    weight = frame["w"].where((frame["job"] == "a") & (frame["sex"] == "F"), 0)
    scores = weight * (frame["yes"] - np.average(frame["yes"], weights=weight)) / weight.sum()
    totals = scores.groupby([frame["area"], frame["unit"]]).sum().groupby("area")
    variance = (totals.var() * totals.size()).fillna(totals.sum() ** 2).sum()
    assert fairlib.group_rates(data)["standard_error"].iloc[0] == approx(np.sqrt(variance))
    assert any("only one cluster" in note for note in data.notes)


def test_whole_weights_estimate_what_repeated_rows_do():
    frame = survey().assign(w=lambda frame: frame["w"].round() % 5 + 1)
    weighted, repeated = (
        fairlib.load(frame, **ROLES, weight="w"),
        fairlib.load(frame.loc[frame.index.repeat(frame["w"])], **ROLES),
    )
    for analysis, name in [
        (lambda data: fairlib.group_gaps(data, within="job"), "difference"),
        (lambda data: fairlib.group_gaps(data.replace(target="pay"), within="job"), "difference"),
        (lambda data: fairlib.group_gaps(data, by="job"), "difference"),
        (lambda data: fairlib.group_rates(data.replace(prediction="pay", threshold=100)), "value"),
        (lambda data: fairlib.impact_ratios(data.replace(adverse=True)), "impact_ratio"),
        (fairlib.impact_ratios, "below_four_fifths"),
    ]:
        assert analysis(weighted)[name].tolist() == approx(analysis(repeated)[name].tolist())


@pytest.mark.parametrize("engine", [duckdb.from_df, pl.from_pandas])
def test_engines_agree(engine):
    frame, choices = survey(), ROLES | {"target": "pay", "weight": "w", "survey_strata": "area", "cluster": "unit"}
    found, wanted = (
        fairlib.group_gaps(fairlib.load(table, **choices), within="job") for table in (engine(frame), frame)
    )
    pd.testing.assert_frame_equal(found, wanted)


def test_rows_with_no_weight_are_accounted_for_and_bad_weights_refused():
    frame = survey(100)
    frame.loc[:4, "w"] = [0, 0, np.nan, np.nan, np.nan]
    data = fairlib.load(frame, **ROLES, weight="w")
    assert [step.rows for step in data.trail] == [100, 5, 95]
    for chapter in ("rates", "impact"):
        assert "Weighted by “w”" in str(fairlib.sections(data, chapter)[0].people)
    for weights, problem in [(-frame["w"], "negative"), (0, "zero or blank")]:
        with pytest.raises(fairlib.InputError, match=problem):
            fairlib.load(frame.assign(w=weights), **ROLES, weight="w")


def test_a_heavy_few_are_still_hidden():
    frame = survey(100)
    frame.loc[:2, ["sex", "w"]] = ["X", 1e6]
    table = fairlib.sections(fairlib.load(frame, **ROLES, weight="w"), "rates")[0].table
    assert table.loc[table["group"] == "X", ["value", "standard_error"]].isna().all(axis=None)


@pytest.mark.parametrize(("women", "within"), [(4, None), (30, "month")])
def test_the_same_people_again_raise_no_more_alarms(women, within):
    rng, person, alarms = np.random.default_rng(1), np.repeat(np.arange(60), 6), []
    for _ in range(100):
        frame = pd.DataFrame({"id": person, "sex": np.where(person < women, "F", "M"), "month": list("abcdef") * 60})
        frame["pay"] = rng.normal(5000, 800, 60)[person] + rng.normal(0, 100, len(person))
        gaps = fairlib.group_gaps(fairlib.load(frame, target="pay", protected=["sex"], cluster="id"), within=within)
        alarms.append(gaps["p_value"].item() < 0.05)
    assert sum(alarms) <= 9


def test_one_persons_many_rows_are_still_one_person():
    person = np.repeat(np.arange(100), 12)
    frame = pd.DataFrame({"id": person, "sex": np.select([person < 1, person < 10], ["X", "F"], "M")})
    frame["pay"] = np.where(person, 5000 + 100 * (person % 9) + frame.index % 12, 7777)
    data = fairlib.load(frame, target="pay", protected=["sex"], cluster="id")
    assert fairlib.group_gaps(data).set_index("group").loc["F", "verdict"] == "Too few to tell"
    for chapter in ("rates", "pay", "impact", "dependence"):
        for section in fairlib.sections(data, chapter):
            assert "7777" not in (section.sentence + section.table.to_csv()).replace(",777", "777")
