"""Predicted amounts, and predictions with no target."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import fairlib as fl
from fairlib.render.hiding import hide
from fairlib.topics import amounts, model
from fairlib.topics.findings import main_findings


def valuations(bias=8, n=1500):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": rng.choice(["F", "M"], n), "site": rng.choice(["a", "b"], n)})
    frame["value"] = rng.normal(300, 50, n)
    return frame.assign(estimate=frame["value"] + 20 - bias * (frame["sex"] == "F") + rng.normal(0, 10, n))


def audit(table):
    return fl.load(table, target="value", prediction="estimate", protected=["sex"])


@pytest.mark.parametrize("held", [pd.DataFrame, lambda frame: pl.DataFrame(frame).lazy(), duckdb.from_df])
def test_each_mean_is_of_everyone_who_has_its_columns(held):
    frame = valuations()
    frame.loc[:99, "value"] = frame.loc[80:199, "estimate"] = np.nan
    error = frame["estimate"] - frame["value"]
    wanted = {"mean": frame["value"], "mean_prediction": frame["estimate"]}
    wanted |= {"mean_error": error, "mean_absolute_error": error.abs()}
    gaps = fl.group_gaps(audit(held(frame)), reference={"sex": "M"}).set_index("rate")
    for rate, values in wanted.items():
        women, men = (values[frame["sex"] == sex].dropna() for sex in "FM")
        welch = stats.ttest_ind(women, men, equal_var=False).confidence_interval()
        assert gaps.loc[rate, ["total", "value"]].tolist() == pytest.approx([len(women), women.mean()])
        assert gaps.loc[rate, ["low", "high"]].tolist() == pytest.approx(list(welch), abs=0.05)
    assert np.isnan(gaps.loc["mean_error", "ratio"])


@pytest.mark.parametrize("bias", [0, 8])
def test_errors_are_a_finding_only_where_they_differ(bias):
    headings = [finding.heading for finding in main_findings(audit(valuations(bias)))]
    assert ("The model's errors differ by sex" in headings) == bool(bias)


def test_rounding_error_is_no_gap():
    frame = valuations()
    gaps = fl.group_gaps(audit(frame.assign(estimate=frame["value"] + 0.1))).set_index("rate")
    assert gaps.loc["mean_error", "difference"] == 0


def test_the_bands_add_up_to_each_groups_means():
    frame = valuations()
    bands = amounts.against_outcome(audit(frame), "sex").table.query("group == 'F'")
    means = np.average(bands[["value", "prediction"]], axis=0, weights=bands["total"])
    assert means == pytest.approx(frame.loc[frame["sex"] == "F", ["value", "estimate"]].mean().to_numpy())


def test_one_missing_prediction_does_not_give_that_persons_amount_away():
    frame = valuations()
    frame.loc[frame["sex"].eq("F").idxmax(), "estimate"] = np.nan
    data = audit(frame)
    shown = hide(data, fl.group_rates(data))
    assert shown.loc[shown["hidden"], ["group", "rate"]].to_numpy().tolist() == [["F", "mean_prediction"]]
    assert amounts.against_outcome(data, "sex").table.query("group == 'F'")["hidden"].any()


def test_adjusted_gaps_are_of_the_prediction_and_raises_of_the_target():
    frame = valuations(bias=-20)
    frame.loc[frame["sex"] == "F", ["value", "estimate"]] -= 10
    data, means = audit(frame), frame.groupby("sex")["estimate"].mean()
    assert fl.adjusted_gaps(data, ["site"])["raw"].item() == pytest.approx(means["F"] - means["M"])
    alone = fl.load(frame, target="value", protected=["sex"])
    pd.testing.assert_frame_equal(fl.pay_raises(data, ["site"]), fl.pay_raises(alone, ["site"]))


def test_a_score_needs_no_target_but_training_does():
    frame = valuations().drop(columns="value")
    data = fl.load(frame, prediction="estimate", threshold=320, protected=["sex"])
    selected = (frame["estimate"] >= 320).groupby(frame["sex"]).mean()
    assert fl.group_rates(data).set_index("group")["value"].to_dict() == pytest.approx(selected.to_dict())
    assert model.chapter(data)[0].title == "Score distribution by sex"
    with pytest.raises(fl.InputError, match="needs a target"):
        fl.reweigh(data)
