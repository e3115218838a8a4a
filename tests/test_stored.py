"""Files that earlier releases wrote still open whole. The files in stored/ are never rewritten."""

import tomllib

import pandas as pd
from tables import ROOT

import fairlib

V1 = ROOT / "tests/stored/v1"


def test_version_1_settings_keep_every_choice():
    content = (V1 / "settings.toml").read_bytes()
    stored = tomllib.loads(content.decode())
    opened = fairlib.Settings.from_toml(content).model_dump(mode="json", exclude_none=True)
    assert stored.pop("version") == 1
    assert {name: opened[name] for name in stored} == stored


def test_a_version_1_model_makes_the_same_decisions():
    sweep, rows = fairlib.load_sweep(V1), pd.read_csv(V1 / "synthetic-decisions.csv")
    assert sweep.lambdas == [0, 0.3]
    assert sweep.predict(rows, 0.3).tolist() == rows["decision"].tolist()
    assert sweep.table["total"].tolist() == [300, 300]
