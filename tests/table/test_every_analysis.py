"""Every public analysis gives on an engine what it gives on pandas."""

import inspect
from dataclasses import asdict

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tables import applicants

import fairlib
from fairlib.study.settings import NO_PREDICTION

CHOICES = {"target": "hired", "protected": ["sex", "race"], "prediction": "score", "threshold": 0.5}
ANALYSES = {
    "group_rates": fairlib.group_rates,
    "group_gaps": lambda data: fairlib.group_gaps(data, within="job"),
    "adjusted_gaps": lambda data: fairlib.adjusted_gaps(data, ["job", "skill"]),
    "explain_gap": lambda data: fairlib.explain_gap(data, ["job", "skill"]),
    "pay_gaps": lambda data: fairlib.pay_gaps(
        data.replace(target="score", **NO_PREDICTION), category="job", hours="age"
    ),
    "pay_quartiles": lambda data: fairlib.pay_quartiles(data.replace(target="score", **NO_PREDICTION)),
    "impact_ratios": fairlib.impact_ratios,
    "confusion_counts": fairlib.confusion_counts,
    "score_auc": fairlib.score_auc,
    "score_bands": fairlib.score_bands,
    "compare_models": lambda data: fairlib.compare_models(data, {"skill": 0, "age": 40}, equal_share=True),
    "threshold_curve": fairlib.threshold_curve,
    "dependence_matrix": fairlib.dependence_matrix,
    "joint_dependence": fairlib.joint_dependence,
    "find_proxies": fairlib.find_proxies,
    "proxy_recovery": lambda data: fairlib.proxy_recovery(data, "sex"),
    "find_subgroups": lambda data: fairlib.find_subgroups(data, all_columns=True),
    "train": lambda data: fairlib.train(data, lambdas=[0.1]).table,
    "reweigh": fairlib.reweigh,
    "compare_fixes": fairlib.compare_fixes,
    "main_findings": lambda data: pd.DataFrame(map(asdict, fairlib.main_findings(data))).drop(
        columns=["people", "glance"]
    ),
}
IN_MEMORY_ONLY = {"pay_raises"}  # it names rows by position
PRESENTATIONS = {"sections", "write_report"}  # of the results above


def with_blanks():
    frame = applicants(800).drop(columns="pay")
    frame.loc[::11, "sex"], frame.loc[::13, "hired"], frame.loc[::17, "score"] = None, None, np.nan
    return frame


@pytest.fixture(scope="module")
def in_pandas():
    return fairlib.load(with_blanks(), **CHOICES)


@pytest.fixture(scope="module", params=["duckdb", "polars", pytest.param("spark", marks=pytest.mark.spark)])
def in_engine(request):
    table = pa.Table.from_pandas(with_blanks())
    if request.param == "spark":
        return fairlib.load(request.getfixturevalue("spark").createDataFrame(table).cache(), **CHOICES)
    native = duckdb.connect().from_arrow(table) if request.param == "duckdb" else pl.from_arrow(table).lazy()
    return fairlib.load(native, **CHOICES)


def takes_a_dataset(public):
    if not inspect.isfunction(public):
        return False
    first = next(iter(inspect.signature(public).parameters.values()))
    return first.annotation in (fairlib.Dataset, "Dataset")


def test_no_public_analysis_is_missing():
    public = {name for name in fairlib.__all__ if takes_a_dataset(getattr(fairlib, name))}
    assert public == {*ANALYSES, *IN_MEMORY_ONLY, *PRESENTATIONS}


@pytest.mark.parametrize("name", ANALYSES)
def test_an_engine_agrees_with_pandas(name, in_engine, in_pandas):
    expected = ANALYSES[name](in_pandas)
    assert len(expected) > 0
    pd.testing.assert_frame_equal(ANALYSES[name](in_engine), expected, atol=1e-9)
