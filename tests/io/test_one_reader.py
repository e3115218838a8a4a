"""Every way in gives the same table."""

import gzip
import os
import signal
import subprocess
import sys

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fairlib
from fairlib.io import cells, large

TEXT_WAYS, TYPED_WAYS = (
    ("file", "blocks", "folder"),
    ("parquet", "parquet folder", "frame", "arrow", "duckdb", "polars"),
)
WAYS = TEXT_WAYS + TYPED_WAYS


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(large, "BLOCK_BYTES", 200)


def way_in(way, frame, folder):
    folder = folder / way
    folder.mkdir()
    if way in ("file", "blocks"):
        frame.to_csv(folder / "t.csv", index=False, sep=";")
    elif way == "folder":
        for number, part in enumerate((frame[: len(frame) // 2], frame[len(frame) // 2 :])):
            (folder / f"{number}.csv").write_bytes(gzip.compress(part.to_csv(index=False, sep=";").encode()))
    elif "parquet" in way:
        frame.to_parquet(folder / "t.parquet")
    else:
        table = pa.Table.from_pandas(frame)
        engines = {"duckdb": lambda: duckdb.connect().from_arrow(table), "polars": lambda: pl.from_arrow(table)}
        return engines[way]() if way in engines else table if way == "arrow" else frame
    return next(folder.iterdir()) if way in ("file", "parquet") else folder


def means(table, target="pay", protected="sex", **choices):
    rates = fairlib.group_rates(fairlib.load(table, target=target, protected=protected, **choices))
    return dict(zip(rates["group"], rates["value"], strict=True))


@settings(max_examples=4, deadline=None, derandomize=True)
@given(
    cents=st.lists(st.integers(-(10**7), 10**7), min_size=30, max_size=40),
    marks=st.sampled_from([("", "."), (",", "."), (".", ","), (" ", ",")]),
    unit=st.sampled_from(["", " €", "%"]),
    blank=st.sampled_from(["n.a.", "**", "-999", "-999.0", None]),
    style=st.sampled_from(["%d/%m/%Y", "%Y-%m-%d", "%d %b %Y"]),
)
def test_every_way_in_gives_the_true_means(cents, marks, unit, blank, style, tmp_path_factory):
    truth = pd.DataFrame({"pay": cents, "day": pd.date_range("2024-01-01", periods=len(cents))})
    truth = truth.assign(sex=["F", "M"] * (len(cents) // 2) + ["F"] * (len(cents) % 2), pay=truth["pay"] / 100)
    truth = truth.assign(pay=truth["pay"].replace(-999, 1))
    spelled = truth["pay"].map(lambda pay: f"{pay:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]}) + unit)
    written = truth.assign(pay=spelled.mask(truth.index == 20, blank), day=truth["day"].dt.strftime(style))
    expected = truth.drop(20)[3:].groupby("sex")["pay"].mean().to_dict()
    folder = tmp_path_factory.mktemp("ways")
    for way in WAYS:
        found = means(way_in(way, written, folder), missing="-999", filters={"day": {"min": "2024-01-04"}})
        assert found == pytest.approx(expected), way


@pytest.mark.parametrize("way", WAYS)
def test_missing_holds_for_numbers_and_labels(way, tmp_path):
    frame = pd.DataFrame({"sex": ["F", "M", "F", "no idea"] * 9, "pay": [10.5, 20, -999, 40] * 9})
    assert means(way_in(way, frame, tmp_path), missing=["-999", "No idea"]) == {"F": 10.5, "M": 20, "(unknown)": 40}


@pytest.mark.parametrize("way", WAYS)
def test_a_column_in_doubt_stops_only_what_uses_it(way, tmp_path):
    ltv = [*(f"{50 + i}.5" for i in range(39)), "Exempt"]
    frame = pd.DataFrame({"sex": ["F", "M"] * 20, "pay": [2, 3] * 20, "ltv": ltv, "grade": ["1.1", "1.10"] * 20})
    table = way_in(way, frame, tmp_path)
    assert means(table, protected="grade") == {"1.1": 2, "1.10": 3}
    data = fairlib.load(table, target="pay", protected="sex")
    assert "ltv" not in data.columns and any("Exempt" in note for note in data.source.notes)
    with pytest.raises(fairlib.InputError, match="“ltv” holds “Exempt”") as refusal:
        data.replace(target="ltv")
    assert means(table, "ltv", **next(iter(refusal.value.remedies.values()))) == {"F": 69.5, "M": 69.5}


@pytest.mark.parametrize("way", WAYS)
def test_an_option_is_honoured_or_refused(way, tmp_path):
    table = way_in(way, pd.DataFrame({"sex": ["F", "M"] * 90, "pay": [2, 3] * 89 + [2, 900]}), tmp_path)
    with pytest.raises(fairlib.InputError, match="no use for “sheet”"):
        means(table, sheet="Q1")
    if way in TEXT_WAYS:
        assert means(table, footer_rows=1) == {"F": 2, "M": 3}
    else:
        with pytest.raises(fairlib.InputError, match="no use for “footer_rows”"):
            means(table, footer_rows=1)


@pytest.mark.parametrize("way", ["parquet", "frame", "duckdb", "polars"])
def test_a_length_of_time_is_no_amount(way, tmp_path):
    frame = pd.DataFrame({"sex": ["F", "M"] * 5, "pay": pd.to_timedelta(range(10), "D")})
    with pytest.raises(fairlib.InputError, match="hours or days"):
        means(way_in(way, frame, tmp_path))


ROWS = "F,2,\nM,3,\n" * 60


@pytest.mark.parametrize(
    "content",
    [
        f'"Pay\nQ1"\n\nsex,pay,\n{ROWS}',
        f"sex,pay,\r\n{ROWS}F,2,\r\nM,3,\r",
        f"sex,pay,\n{ROWS}sex,pay,\n{ROWS}",
        "sex,pay,note\n" + 'F,2,"a\nb"\nM,3,\n' * 60,
        "sex,pay,Sex\n" + "F,2,a\nM,3,b\n" * 60,
        f"sex,pay,town\n{ROWS}F,2,Besançon\nM,3,Málaga\n".encode("cp1252"),
        f"sex,pay,\n{ROWS}".encode("utf-16"),
    ],
    ids=range(7),
)
def test_blocks_are_read_as_the_whole_file(content, write, tmp_path):
    assert means(write(content)) == means(tmp_path) == {"F": 2, "M": 3}


@pytest.mark.parametrize("last", ["Total,300,", ",300,"])
def test_a_late_totals_row_is_left_out(last, write, tmp_path):
    assert means(write(f"sex,pay,x\n{ROWS}{last}\n")) == means(tmp_path) == {"F": 2, "M": 3}


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("F,2,1,1", "Row 122 has 4"),
        ("F,45%,", "Row 2 of the column “pay”"),
        ("F,ask,", "Row 122 of the column “pay”"),
        ('F,2,"a\nM,3,', "Row 122 has a quot"),
    ],
)
def test_a_late_row_is_refused_in_the_same_words(last, message, write, tmp_path):
    for table in (write(f"sex,pay,x\n{ROWS}{last}\n"), tmp_path):
        with pytest.raises(fairlib.InputError, match=message):
            means(table)


def test_a_later_file_settles_the_mark_of_an_earlier_one(write, tmp_path, monkeypatch):
    monkeypatch.setattr(cells, "MOST_MERGED_LABELS", 5)
    write("sex;pay\n" + "".join(f"F;1.{200 + i}\n" for i in range(41)), "a.csv")
    write("sex;pay\nM;950,5\nM;950,5\n", "b.csv")
    assert means(tmp_path) == {"F": 1220, "M": 950.5}


def test_parquet_on_disk_keeps_its_names_and_zone(tmp_path):
    when = pd.to_datetime(["2025-01-01 02:00", "2024-12-31 02:00"]).tz_localize("+05:30")
    (folder := tmp_path / "Sex=all" / "export").mkdir(parents=True)
    pd.DataFrame({"sex": ["F", "M"], "Sex": ["a", "b"], "pay": [2, 3], "when": when}).to_parquet(folder / "t.parquet")
    assert means(folder, protected="Sex") == {"a": 2, "b": 3}
    assert means(folder, protected="when") == {"2025-01-01": 2, "2024-12-31": 3}
    (folder / "_delta_log").mkdir()
    with pytest.raises(fairlib.InputError, match="Delta Lake"):
        means(folder)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("ending", ["", "signal.raise_signal(signal.SIGTERM)"])
def test_the_temporary_copy_goes_with_the_process(ending, write, tmp_path_factory):
    scratch, folder = tmp_path_factory.mktemp("scratch"), write(f"sex,pay,\n{ROWS}").parent
    script = f"""
import pathlib, signal, sys, fairlib
data = fairlib.load(sys.argv[1], target="pay", protected="sex")
assert list(pathlib.Path(sys.argv[2]).rglob("*.parquet"))
{ending}"""
    ended = subprocess.run([sys.executable, "-c", script, folder, scratch], env=os.environ | {"TMPDIR": str(scratch)})
    assert (ended.returncode, list(scratch.iterdir())) == (-signal.SIGTERM if ending else 0, [])
