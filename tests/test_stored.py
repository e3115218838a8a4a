"""Files that earlier releases wrote still open whole. The files in stored/ are never rewritten."""

import tomllib

import openpyxl
import pandas as pd
import pytest
from tables import ROOT

import fairlib

V1, V2 = ROOT / "tests/stored/v1", ROOT / "tests/stored/v2"


@pytest.mark.parametrize(("version", "folder"), [(1, V1), (2, V2)])
def test_stored_settings_keep_every_choice(version, folder):
    content = (folder / "settings.toml").read_bytes()
    stored = tomllib.loads(content.decode())
    opened = fairlib.Settings.from_toml(content).model_dump(mode="json", exclude_none=True)
    assert stored.pop("version") == version
    assert {name: opened[name] for name in stored} == stored


def test_a_version_1_model_makes_the_same_decisions():
    sweep, rows = fairlib.load_sweep(V1), pd.read_csv(V1 / "synthetic-decisions.csv")
    assert sweep.lambdas == [0, 0.3]
    assert sweep.predict(rows, 0.3).tolist() == rows["decision"].tolist()
    assert sweep.table["total"].tolist() == [300, 300]


def test_a_version_1_model_asks_for_a_lambda_and_can_be_saved_with_one(tmp_path):
    sweep, rows = fairlib.load_sweep(V1), pd.read_csv(V1 / "synthetic-decisions.csv")
    with pytest.raises(fairlib.InputError, match=r"Give one of 0, 0\.3"):
        sweep.predict(rows)
    sweep.at(0.3).save(tmp_path)
    migrated = fairlib.load_sweep(tmp_path)
    assert migrated.predict(rows).tolist() == rows["decision"].tolist()
    assert migrated.about == sweep.about and migrated.about.compared == (True, True)


def test_a_version_2_model_keeps_its_lambda_its_decisions_and_whom_it_compares():
    sweep, rows = fairlib.load_sweep(V2 / "model"), pd.read_csv(V2 / "synthetic-decisions.csv")
    assert sweep.chosen == 0.3
    assert sweep.predict(rows).tolist() == rows["decision"].tolist()
    assert dict(zip(sweep.about.groups, sweep.about.compared, strict=True)) == {
        "Asian": False,
        "Black": True,
        "White": True,
    }


def test_version_1_settings_still_read_a_workbooks_percentages_as_fractions(tmp_path):
    book = openpyxl.Workbook()
    for row in [("sex", "hired", "chance"), *[("F", 1, 0.45), ("M", 0, 0.65)] * 5]:
        book.active.append(row)
    for cell in book.active["C"]:
        cell.number_format = "0%"
    book.save(tmp_path / "t.xlsx")
    stored = 'version = 1\ntarget = "hired"\nprotected = ["sex"]\nprediction = "chance"\nthreshold = 0.5'
    data = fairlib.load(tmp_path / "t.xlsx", settings=fairlib.Settings.from_toml(stored.encode()))
    assert fairlib.impact_ratios(data)["selected"].tolist() == [0, 5]
    assert fairlib.read_table(tmp_path / "t.xlsx")["chance"].max() == 65


def test_version_1_settings_with_no_sheet_still_read_the_first(tmp_path):
    book = openpyxl.Workbook()
    for sheet, rows in (
        (book.active, [("F", 1), ("M", 0)] * 5),
        (book.create_sheet(), [("F", 1, 3), ("M", 0, 4)] * 60),
    ):
        for row in [("sex", "hired", "years")[: len(rows[0])], *rows]:
            sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    stored = fairlib.Settings.from_toml(b'version = 1\ntarget = "hired"\nprotected = ["sex"]')
    assert fairlib.load(tmp_path / "t.xlsx", settings=stored).people == 10
