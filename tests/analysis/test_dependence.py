from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from tables import applicants, row

import fairlib
from fairlib.analysis.dependence import MEASURES, unmeasurable
from fairlib.table.rows import FrameRows

ORACLES = {
    "ami": metrics.adjusted_mutual_info_score,
    "nmi": metrics.normalized_mutual_info_score,
    "mi": metrics.mutual_info_score,
    "cramers_v": lambda y, z: stats.contingency.association(pd.crosstab(y, z)),
    "theils_u": metrics.homogeneity_score,
}


def load(frame, **choices):
    return fairlib.load(frame, **{"target": "hired", "protected": ["sex"]} | choices)


@pytest.mark.parametrize("rows", [40, 5000])
@pytest.mark.parametrize("measure", ORACLES)
def test_count_measures_agree_with_their_oracles(measure, rows):
    frame = applicants(rows)[["hired", "sex", "race", "job", "club"]]
    frame["town"] = np.random.default_rng(1).zipf(1.5, rows).clip(max=60).astype(str) + "x"
    frame.loc[::7, "job"] = None
    matrix = fairlib.dependence_matrix(load(frame, kinds={"town": "category"}), measure)
    frame = frame.fillna("blank")
    for first, second in combinations(frame, 2):
        for y, z in ((first, second), (second, first)):
            assert matrix.loc[y, z] == pytest.approx(ORACLES[measure](frame[y], frame[z]), abs=1e-5)


def test_pearson_uses_the_rows_that_both_columns_have(frame):
    frame.loc[::5, "pay"] = np.nan
    numbers = ["age", "skill", "score", "pay"]
    matrix = fairlib.dependence_matrix(load(frame), "pearsonr")
    np.testing.assert_allclose(matrix.loc[numbers, numbers], frame[numbers].corr(), atol=1e-9)
    assert matrix["race"].isna().all()
    assert "no order" in unmeasurable(load(frame), "pearsonr")["race"]


def test_rdc_agrees_with_the_array_function(frame):
    matrix = fairlib.dependence_matrix(load(frame), "rdc")
    for first, second in (("skill", "score"), ("race", "job"), ("club", "pay")):
        assert matrix.loc[first, second] == pytest.approx(fairlib.rdc(frame[first], frame[second]), abs=1e-5)


@pytest.mark.parametrize("measure", MEASURES)
def test_every_measure_is_in_range_and_blind_to_row_order_and_labels(measure, frame):
    matrix = fairlib.dependence_matrix(load(frame.assign(same=1)), measure)
    assert list(matrix.columns[:2]) == ["hired", "sex"]
    assert matrix["same"].isna().all()
    assert measure == "mi" or matrix.abs().max(axis=None) <= 1
    if measure != "theils_u":
        np.testing.assert_allclose(matrix, matrix.T, atol=1e-9)
    changed = frame.assign(same=1, job=frame["job"].str[::-1], race=frame["race"].str[::-1]).iloc[::-1]
    np.testing.assert_allclose(fairlib.dependence_matrix(load(changed), measure), matrix, atol=1e-5)


def test_switching_between_count_measures_counts_nothing(audit, monkeypatch):
    fairlib.dependence_matrix(audit)
    monkeypatch.delattr(FrameRows, "count")
    assert fairlib.dependence_matrix(audit.replace(measure="nmi"), "nmi").loc["sex", "sex"] == pytest.approx(1)


def test_ids_and_free_text_are_left_out(frame):
    numbers = np.arange(len(frame))
    frame = frame.assign(row=numbers, email=[f"p{i}@example.org" for i in numbers])
    frame["comment"] = [f"was seen by the panel on day {i}" for i in numbers]
    data = load(frame)
    assert [data.kinds[name] for name in ("row", "email", "comment", "pay")] == ["id", "id", "text", "number"]
    assert not {"row", "email", "comment"} & {*fairlib.dependence_matrix(data), *fairlib.find_proxies(data)["feature"]}


def test_the_intersection_can_matter_when_neither_column_does():
    a, b = np.random.default_rng(0).integers(0, 2, (2, 2000))
    table = fairlib.joint_dependence(load(pd.DataFrame({"hired": a ^ b, "a": a, "b": b}), protected=["a", "b"]))
    values = table.set_index("summary")["value"]
    assert values["Strongest single column"] < 0.01
    assert values["Intersection"] == pytest.approx(metrics.normalized_mutual_info_score(a ^ b, 2 * a + b))
    assert values["Total correlation"] == pytest.approx(1, abs=0.01)
    assert (table["chance"] < 0.01).all()


def test_the_planted_proxy_leads_and_recovery_falls_without_it(frame):
    data = load(frame, ignore=["score", "pay"])
    assert fairlib.find_proxies(data)["feature"].iloc[0] == "club"
    recovery = fairlib.proxy_recovery(data)
    assert row(recovery, removed=0)["auc"] == pytest.approx(0.85, abs=0.05)
    assert row(recovery, removed=1)["auc"] == pytest.approx(0.5, abs=0.1)


def test_a_pair_is_listed_only_when_it_reveals_more(frame):
    assert not fairlib.find_proxies(load(frame, ignore=["score"]))["feature"].str.contains("×").any()
    coin = np.random.default_rng(1).random(len(frame)) < 0.5
    best = fairlib.find_proxies(load(frame.assign(a=coin, b=coin ^ (frame["sex"] == "Male")))).iloc[0]
    assert (best["feature"], round(best["score"], 6)) == ("a × b", 1)


@pytest.mark.parametrize("name", ["zip", "area"])
def test_a_code_written_as_a_number_is_found_as_a_proxy(name):
    rng = np.random.default_rng(0)
    code = rng.integers(0, 200, 6000)
    frame = pd.DataFrame({name: 60_000 + code, "race": code % 2, "y": rng.integers(0, 2, 6000)})
    data = fairlib.load(frame, target="y", protected="race")
    assert fairlib.find_proxies(data)["score"].iloc[0] == pytest.approx(1)
    assert fairlib.proxy_recovery(data)["auc"].iloc[0] > 0.95
