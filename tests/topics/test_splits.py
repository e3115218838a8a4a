"""Gaps in each value of a column and over time, and the gates of a pipeline."""

import json

import duckdb
import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.meta_analysis import combine_effects
from statsmodels.stats.multitest import multipletests
from tables import from_counts, row

import fairlib
from fairlib.cli import main
from fairlib.stats.change import p_of_change


def decisions(seed, drift=0.0, people=4000):
    rng = np.random.default_rng(seed)
    days, woman = rng.integers(0, 365, people), rng.random(people) < 0.4
    hired = rng.random(people) < 0.4 - woman * (0.1 + drift * days / 365)
    return pd.DataFrame({"day": np.datetime64("2026-01-01") + days, "sex": np.where(woman, "F", "M"), "y": hired})


@pytest.mark.parametrize("engine", [lambda frame: frame, duckdb.from_df])
def test_each_quarter_has_its_own_gap_and_ratio_corrected_together(engine):
    frame = decisions(0)
    data = fairlib.load(engine(frame), target="y", protected="sex")
    rates = frame.groupby([frame["day"].dt.quarter, "sex"])["y"].mean().unstack()
    gaps = fairlib.group_gaps(data, by="day", every="quarter")
    assert gaps["by"].tolist() == ["2026 Q1", "2026 Q2", "2026 Q3", "2026 Q4"]
    assert gaps["difference"].tolist() == pytest.approx((rates["F"] - rates["M"]).tolist())
    assert gaps["p_adjusted"].tolist() == pytest.approx(multipletests(gaps["p_value"], method="holm")[1].tolist())
    ratio = row(fairlib.impact_ratios(data, by="day", every="quarter"), by="2026 Q3", group="F")
    assert ratio[["impact_ratio", "p_adjusted"]].tolist() == pytest.approx(
        [rates["F"][3] / rates["M"][3], min(1, 4 * ratio["p_value"])]
    )


def test_cochrans_q_agrees_with_statsmodels():
    gaps, errors = np.array([0.1, 0.02, 0.15, 0.07]), np.array([0.03, 0.04, 0.05, 0.02])
    assert p_of_change(gaps, errors) == pytest.approx(combine_effects(gaps, errors**2).test_homogeneity().pvalue)


def test_a_steady_gap_rarely_seems_to_change_and_a_drift_is_found():
    def changed(seed, drift):
        data = fairlib.load(decisions(seed, drift), target="y", protected="sex", by="day")
        return "beyond chance" in fairlib.sections(data, "splits")[0].sentence

    assert np.mean([changed(seed, 0) for seed in range(50)]) <= 0.12  # 5%, and the noise of so few runs
    assert changed(0, 0.28)


@pytest.fixture
def gate(write, capsys):
    def run(frame, *options):
        status = main(["gaps", str(write(frame.to_csv(index=False))), "--target", "y", "--protected", "g", *options])
        return status, capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    ("limit", "status"), [("base_rate=0.1", 0), ("base_rate=0.09", 1), ("base_rate=5", 2), ("fpr=0.1", 2)]
)
def test_the_gate_fails_only_over_its_limit(gate, limit, status):
    assert gate(from_counts(a=(40, 100), b=(30, 100)), "--fail-over", limit)[0] == status


def test_a_gate_that_could_judge_nothing_never_passes(gate):
    assert gate(from_counts(a=(40, 100), Unknown=(30, 100)), "--fail-over", "base_rate=0.5")[0] == 2


def test_json_has_null_for_what_is_undefined(gate):
    (gap,) = json.loads(gate(from_counts(a=(0, 100), b=(30, 90)), "--json")[1])
    assert (gap["difference"], gap["ratio"]) == (1 / 3, None)


def test_a_number_with_many_repeating_values_is_split_into_bands():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": rng.choice(["F", "M"], 9000), "hired": rng.integers(0, 2, 9000)})
    data = fairlib.load(frame.assign(ratio=rng.integers(0, 90, 9000) / 100), target="hired", protected=["sex"])
    assert fairlib.group_gaps(data, by="ratio")["by"].nunique() <= 10
