"""The same cells mean the same, however they come in."""

import gzip
from datetime import datetime
from itertools import count

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fairlib
from fairlib.io import large
from fairlib.study import loading

ROLES = {"target": "pay", "protected": "g"}


@pytest.fixture
def ways_in(tmp_path, monkeypatch):
    """Loads a frame in every way. Files on disk take several blocks."""
    monkeypatch.setattr(large, "BLOCK_BYTES", 2000)
    numbers = count()

    def load(frame, **choices):
        root = tmp_path / str(next(numbers))
        for form in ("csv", "parquet"):
            (root / form).mkdir(parents=True)
            getattr(frame, f"to_{form}")(root / f"all.{form}", index=False)
            for number, part in enumerate((frame[: len(frame) // 2], frame[len(frame) // 2 :])):
                getattr(part, f"to_{form}")(root / form / f"{number}.{form}", index=False)
        arrow = pa.Table.from_pandas(frame)
        tables = {path.name: path for path in root.iterdir()}
        tables |= {
            "frame": frame,
            "arrow": arrow,
            "duckdb": duckdb.connect().from_arrow(arrow),
            "polars": pl.from_arrow(arrow),
        }
        loaded = {way: fairlib.load(table, **ROLES | choices) for way, table in tables.items()}
        settings = fairlib.Settings(**ROLES | choices)
        upload = loading.bytes_source((root / "all.csv").read_bytes(), "upload", settings)
        with monkeypatch.context() as patch:
            patch.setattr(loading, "ENGINE_BYTES", 0)
            on_disk = fairlib.load(root / "all.csv", settings=settings)
        return loaded | {"upload": fairlib.Dataset(upload, settings), "on disk": on_disk}

    return load


def means(data):
    rates = fairlib.group_rates(data)
    return dict(zip(rates["group"], rates["value"], strict=True))


def assert_all_give(loaded, expected):
    for way, data in loaded.items():
        assert means(data) == pytest.approx(expected), way


def both(file, **choices):
    return {path.name: fairlib.load(path, **ROLES | choices) for path in (file, file.parent)}


@pytest.mark.parametrize("seed", range(4))
def test_every_way_in_gives_the_values_that_were_written(seed, ways_in):
    rng = np.random.default_rng(seed)
    write_pay = ["{:.2f}".format, "${:,.2f}".format, lambda pay: f"{pay:.2f} €".replace(".", ","), " {:,.2f} ".format][
        seed
    ]
    labels = [
        {"F": "F", "M": "M"},
        {"1.1": "1.1", "1.10": "1.10"},
        {"13/01/2024": "2024-01-13", "02/03/2024": "2024-03-02"},
        {"007": "007", "7": "7"},
    ][seed]
    written, pay = rng.choice(list(labels), 150), pd.Series(rng.uniform(500, 90_000, 150).round(2))
    pay = pay.mask(rng.random(150) < 0.1)
    cells = [rng.choice(["", "n.a.", "**", "-999", "-999.0"]) if np.isnan(one) else write_pay(one) for one in pay]
    loaded = ways_in(pd.DataFrame({"g": written, "pay": cells}), missing=["-999"])
    assert_all_give(loaded, pay.groupby(written).mean().rename(labels).to_dict())


def test_percentages_are_not_averaged_with_fractions(write, tmp_path):
    write("g,pay\na,45%\nb,50%\n", "a.csv"), write("g,pay\na,0.45\nb,0.5\n", "b.csv")
    with pytest.raises(fairlib.InputError, match=r"b\.csv.*another unit"):
        fairlib.load(tmp_path, **ROLES)


def test_a_late_header_and_total_are_no_people(write, monkeypatch):
    monkeypatch.setattr(large, "BLOCK_BYTES", 500)
    rows = "g,pay\n" + "a,10\nb,20\n" * 100
    file = write(rows + rows + "Total,6000\n")
    assert_all_give(both(file), {"a": 10, "b": 20})


def test_parquet_columns_are_neither_a_parent_folder_nor_their_namesake(tmp_path):
    file = tmp_path / "g=all" / "table" / "t.parquet"
    file.parent.mkdir(parents=True)
    pd.DataFrame({"G": ["x", "y"], "g": ["a", "b"], "pay": [10, 20]}).to_parquet(file)
    assert_all_give(both(file), {"a": 10, "b": 20})


@pytest.mark.parametrize(
    "content",
    [
        b'"Pay\nby group\n2024"\ng,pay\na,1100\nb,900\nb,700\n',
        b"g,pay\na,1 100\na,n.a.\nb,900\nb,700\n",
        b"g,,pay\na,,1100\nb,,900\nb,,700\n",
        b"g,pay\r\na,1100\nb,900\rb,700\r\n",
        gzip.compress(b"g,pay\na,1100\nb,900\nb,700\n", mtime=0),
    ],
    ids=["title", "spellings", "unnamed column", "line ends", "gzip"],
)
def test_untidy_text_is_read_on_disk_too(content, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    assert_all_give(both(tmp_path / "t.csv"), {"a": 1100, "b": 800})


def test_delta_lake_is_refused_by_name(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    pd.DataFrame({"g": ["a", "b"], "pay": [1, 2]}).to_parquet(tmp_path / "t.parquet")
    for path in (tmp_path, tmp_path / "*.parquet"):
        with pytest.raises(fairlib.InputError, match="Delta Lake"):
            fairlib.load(path, **ROLES)


def test_the_last_day_in_sparks_parquet(tmp_path):
    table = pa.table({"g": [datetime(2024, 1, 2), datetime(9999, 12, 31)], "pay": [10, 20]})
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert_all_give(both(tmp_path / "t.parquet"), {"2024-01-02": 10, "9999-12-31": 20})


def test_a_failed_query_is_not_shown():
    table = duckdb.connect().sql("SELECT g, pay::INTEGER AS pay FROM (VALUES ('a', '1'), ('b', 'x')) t(g, pay)")
    with pytest.raises(fairlib.InputError, match="could not be read") as refusal:
        fairlib.load(table, **ROLES)
    assert not any(word in str(refusal.value) for word in ("SELECT", "LINE", "column_"))


@pytest.mark.parametrize(("name", "year"), [("born", 1938), ("DateOfBirth", 1938), ("contract_end", 2038)])
def test_nobody_is_born_in_the_future(name, year, write):
    table = fairlib.read_table(write(f"{name},pay\n13/03/38,1\n14-Mar-38,2\n15/03/01,3\n"))
    assert table[name].dt.year.tolist() == [year, year, 2001]


def test_excel_serials_in_a_column_named_as_a_date(ways_in):
    frame = pd.DataFrame({"Hire date": ["45350", "36526.75"] * 2, "pay": [10, 20, 30, 40]})
    loaded = ways_in(frame, protected="Hire date")
    assert_all_give(loaded, {"2024-02-28": 20, "2000-01-01": 30})
    assert all("Excel" in " ".join(data.source.notes) for data in loaded.values())


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        ("Earnings to date", 45000, 46000),
        ("Salary at hire date", 45000, 46000),
        ("birth date", 1500, 1990),
        ("date", 45000, 990000),
    ],
)
def test_other_numbers_are_no_serials(name, first, last, write):
    numbers = [*range(first, first + 400), last]
    assert fairlib.read_table(write(f"g,{name}\n" + "".join(f"a,{n}\n" for n in numbers)))[name].tolist() == numbers


def test_a_word_in_an_unused_column_blocks_nothing(ways_in, tmp_path):
    hours = [*map(str, range(79)), "Exempt"]
    loaded = ways_in(pd.DataFrame({"g": ["a", "b"] * 40, "pay": np.arange(80) + 100.5, "hours": hours}))
    assert_all_give(loaded, {"a": 139.5, "b": 140.5})
    for way in ("upload", "csv", "polars"):
        assert fairlib.main_findings(loaded[way])
        with pytest.raises(fairlib.InputError, match="Exempt"):
            fairlib.group_rates(loaded[way].replace(target="hours"))
    assert fairlib.write_report(loaded["upload"], tmp_path / "report").exists()


def test_labels_of_pages_are_shortened_and_stay_apart():
    labels = ["x" * 100_000 + end for end in "ab"]
    found = means(fairlib.load(pd.DataFrame({"g": labels * 2, "pay": [10, 20, 30, 40]}), **ROLES))
    assert sorted(found.values()) == [20, 30]
    assert max(map(len, found)) < 200
