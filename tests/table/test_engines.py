"""DuckDB, polars and Spark give what pandas gives."""

import shutil

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from tables import applicants

import fairlib
from fairlib.table import engines

CASES = {
    "audit": {"target": "hired", "protected": ["sex", "race"], "prediction": "^s.*$", "threshold": 0.5},
    "pay": {"target": "pay", "protected": ["sex", "age"], "count": "n"},
    "filtered": {
        "target": "hired",
        "protected": ["race"],
        "merge": {"race": {"Asian": "Black"}},
        "filters": {"age": {"min": 25, "max": 60}, "job": {"drop": "Nurse"}, "day": {"min": "2024-02-01"}},
    },
}


def untidy():
    frame = applicants(2000).rename(columns={"club": "the club's name.1", "score": "^s.*$"})
    frame.loc[::11, "sex"], frame.loc[::13, "hired"], frame.loc[::17, "pay"] = None, None, np.nan
    frame.loc[5::19, "race"], frame.loc[7::23, "skill"] = " white", np.inf
    return frame.assign(n=frame["age"] % 3, day=pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.index % 200, "D"))


@pytest.fixture(params=["duckdb", "polars", "lazy", "parquet", "csv", pytest.param("spark", marks=pytest.mark.spark)])
def in_engine(request, tmp_path):
    def convert(frame):
        table = pa.Table.from_pandas(frame)
        if request.param in ("parquet", "csv"):
            for number, part in enumerate((frame[:700], frame[700:])):
                getattr(part, f"to_{request.param}")(tmp_path / f"{number}.{request.param}", index=False)
            return tmp_path / f"*.{request.param}"
        if request.param == "spark":
            return request.getfixturevalue("spark").createDataFrame(table).cache()
        if request.param == "duckdb":
            return duckdb.connect().from_arrow(table)
        return pl.from_arrow(table).lazy() if request.param == "lazy" else pl.from_arrow(table)

    return convert


def dependence_of_odd_columns(data):
    """The work grows with the pairs of columns, and test_every_analysis.py covers the plain ones."""
    chosen = (data.settings.target, data.settings.count, *data.settings.protected)
    plain = [name for name in ("job", "race", "age", "pay", "n") if name not in chosen]
    return fairlib.dependence_matrix(data.replace(ignore=plain))


@pytest.mark.parametrize("case", CASES)
def test_the_same_results_as_pandas(case, in_engine):
    expected, found = (fairlib.load(table, **CASES[case]) for table in (untidy(), in_engine(untidy())))
    assert found.trail == expected.trail
    for analysis in (
        fairlib.group_rates,
        fairlib.group_gaps,
        lambda data: fairlib.group_gaps(data, within="job"),
        fairlib.impact_ratios,
        dependence_of_odd_columns,
    ):
        pd.testing.assert_frame_equal(analysis(found), analysis(expected), atol=1e-9)


def test_what_needs_rows_uses_a_seeded_sample_and_says_so(in_engine, monkeypatch):
    monkeypatch.setattr(engines, "SAMPLE_ROWS", 500)
    table = in_engine(applicants(2000))
    first, again = (fairlib.load(table, target="hired", protected="sex", measure="rdc") for _ in range(2))
    pd.testing.assert_frame_equal(fairlib.train(first, lambdas=[0.1]).table, fairlib.train(again, lambdas=[0.1]).table)
    assert "seeded sample" in str(fairlib.sections(first, "dependence")[0].people)


def test_the_median_is_exact_when_values_are_too_many_to_list(monkeypatch):
    monkeypatch.setattr(engines, "_MOST_LISTED_VALUES", 100)
    monkeypatch.setattr(engines, "SAMPLE_ROWS", 30_000)
    frame = applicants(60_000)
    data = fairlib.load(duckdb.connect().from_df(frame), target="pay", protected="sex")
    assert data.rows.median("pay") == frame["pay"].median()


def test_text_files_on_disk_are_read_as_uploads_are(write, tmp_path):
    lines = "".join(f"{'FM'[i % 2]};{i + 1}.200,50;0{i}\n" for i in range(8))
    single = write(f"Payroll\nsex;pay;zip\n{lines}F;n/a;09\n", "a.csv")
    expected, found = (fairlib.load(path, target="pay", protected=["sex", "zip"]) for path in (single, tmp_path))
    pd.testing.assert_frame_equal(fairlib.group_rates(found), fairlib.group_rates(expected))


@pytest.mark.parametrize("style", ["%d/%m/%y", "%m/%d/%Y %H:%M", "%d-%b-%y", "%Y/%m/%d", "%Y-%m-%dT23:30:00-05:00"])
def test_dates_and_currencies_on_disk_keep_their_meaning(style, write, tmp_path):
    days = pd.date_range("1965-03-11", periods=10)
    write("born;pay\n" + "".join(f"{day:{style}};$1,20{i}.50\n" for i, day in enumerate(days)) + "n/a;$3.00\n")
    rates = fairlib.group_rates(fairlib.load(tmp_path, target="pay", protected="born"))
    assert rates["group"].tolist() == [*days.strftime("%Y-%m-%d"), "(unknown)"]
    assert rates["value"].tolist() == [*np.arange(1200.5, 1210), 3]


def test_files_that_differ_or_are_missing_are_named(write, tmp_path):
    write("g,y\na,1\nb,0\n", "a.csv"), write("y,g\n1,a\n0,b\n", "b.csv")
    with pytest.raises(fairlib.InputError, match=r"“b\.csv” has other columns"):
        fairlib.load(tmp_path / "*.csv", target="y", protected="g")
    with pytest.raises(fairlib.InputError, match="No file matches"):
        fairlib.load(tmp_path / "*.parquet", target="y", protected="g")


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_partition_folders_become_columns_and_scratch_folders_are_skipped(kind, frame, tmp_path):
    folder = tmp_path / "table"
    duckdb.connect().from_df(frame).query("t", f"COPY t TO '{folder}' (FORMAT {kind}, PARTITION_BY (race))")
    shutil.copytree(folder / "race=Asian", folder / "_temporary" / "race=Asian")
    found, expected = (fairlib.load(table, target="hired", protected=["race", "sex"]) for table in (folder, frame))
    pd.testing.assert_frame_equal(fairlib.group_rates(found), fairlib.group_rates(expected))


def test_times_on_disk_keep_the_day_of_their_zone(tmp_path):
    times = pd.to_datetime(["2024-12-31 09:00", "2024-12-31 20:00"]).tz_localize("America/Los_Angeles")
    pd.DataFrame({"when": times, "g": ["a", "b"], "y": [0, 1]}).to_parquet(tmp_path / "t.parquet")
    assert fairlib.load(tmp_path, target="y", protected="g", filters={"when": {"max": "2024-12-31"}}).people == 2


def test_subtotals_on_disk_are_left_out(write, tmp_path):
    write("dept,sex,pay\nIT,F,1\nIT,M,2\nIT Total,,3\nHR,F,4\nHR,M,5\n")
    assert fairlib.load(tmp_path, target="pay", protected="sex").people == 4


@pytest.mark.spark
def test_spark_keeps_the_day_of_its_zone_and_reads_text(spark):
    zone = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        rows = "(timestamp'2025-01-01 02:00', '$1,200.50'), (timestamp'2025-01-01 03:00', '-999')"
        table = spark.sql(f"SELECT * FROM VALUES {rows} AS t(day, pay)")
        rates = fairlib.group_rates(fairlib.load(table, target="pay", protected="day", missing="-999"))
    finally:
        spark.conf.set("spark.sql.session.timeZone", zone)
    assert rates[["group", "value"]].to_numpy().tolist() == [["2025-01-01", 1200.5]]
