"""Each format gives the table that was written, and other files their true cause."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import fairlib
from fairlib.errors import InputError, IsSettings
from fairlib.io import labelled, packed

STAFF = pd.DataFrame({"sex": ["F", "M", "M"] * 4, "pay": np.arange(12) * 1000.5 + 20_000, "years": range(12)})
CSV = STAFF.to_csv(index=False).encode()
ARFF = b"% staff\n@RELATION s\n@attribute sex {F,M}\n@attribute 'pay' integer\n@attribute years real\n@data\n"
OFFICE = b"\xd0\xcf\x11\xe0" + bytes(600)


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def with_password(archive):
    flags = archive.index(b"PK\x01\x02") + 8
    return archive[:flags] + b"\x01" + archive[flags + 1 :]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table"


def read(path, content, **options):
    path.write_bytes(content)
    return fairlib.read_table(path, **options)


FILES = {
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zip": zipped({"a/staff.csv": CSV, "README.txt": "Staff", "__MACOSX/a/._staff.csv": "x"}),
    "gzip in zip": zipped({"staff.csv.gz": gzip.compress(CSV)}),
    "records": STAFF.to_json(orient="records", indent=4).encode(),
    "lines": STAFF.to_json(orient="records", lines=True).encode(),
    "wrapped": json.dumps({"count": 12, "rows": STAFF.to_dict("records")}).encode(),
    "arff": ARFF + CSV.partition(b"\n")[2],
}


@pytest.mark.parametrize("name", FILES)
def test_a_format_gives_the_table(name, path):
    pd.testing.assert_frame_equal(read(path, FILES[name]), STAFF)


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport])
def test_a_statistics_file_gives_the_table_and_its_questions(write, path):
    write(STAFF, path, column_labels={"pay": "What do you earn?"})
    pd.testing.assert_frame_equal(fairlib.read_table(path), STAFF)
    assert fairlib.load(path, target="pay", protected="sex").source.descriptions == {"pay": "What do you earn?"}


@pytest.mark.parametrize(
    ("codes", "labels", "expected"),
    [
        ([1, 2, 3], {1: "1 child", 2: "2 children"}, ["1 child", "2 children", "3"]),
        ([1, 2, -5], {1: "F", 2: "M", -5: "Skipped"}, ["F", "M", None]),
        ([300, 450, 999999], {999999: "Not in universe"}, [300, 450, None]),
        ([300, 450, 0], {0: "No income"}, [300, 450, 0]),
        ([3, 8, 0], {0: "Under a month"}, [3, 8, 0]),
        ([30, 45, 89], {89: "89 or older"}, [30, 45, 89]),
        ([1, 2, 3, 4, 5, 6], {1: "Poor", 5: "Good", 6: "Refused"}, [1, 2, 3, 4, 5, None]),
    ],
)
def test_value_labels(codes, labels, expected, path):
    frame = pd.DataFrame({"x": codes}, dtype=float)
    pyreadstat.write_sav(frame, path, variable_value_labels={"x": labels}, missing_ranges={"x": [-5]})
    assert [None if pd.isna(value) else value for value in fairlib.read_table(path)["x"]] == expected


def test_a_label_can_be_made_blank(path):
    pyreadstat.write_sav(pd.DataFrame({"x": [1.0, 2.0]}), path, variable_value_labels={"x": {1: "A", 2: "B"}})
    assert fairlib.read_table(path, missing="B")["x"].isna().tolist() == [False, True]


def test_json_keeps_nested_fields_codes_and_late_keys(path):
    table = read(path, b'{"who": {"zip": "02134"}}\n{"who": {"zip": "10001"}, "pay": 1.125}')
    assert table["who.zip"].tolist() == ["02134", "10001"]
    assert table["pay"].fillna(0).tolist() == [0, 1.125]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"Dear Ms Lee,\n\nAs agreed, the figures will follow next week.\n\nYours,\nSam\n", "letter"),
        (zipped({"word/document.xml": "<w/>"}), "Word"),
        (OFFICE + "WordDocument".encode("utf-16-le"), "Word"),
        (OFFICE + "EncryptedPackage".encode("utf-16-le"), "password"),
        (with_password(zipped({"a.csv": CSV})), "password"),
        (zipped({"a.csv": CSV, "b.csv": CSV}), "several files: “a.csv”, “b.csv”"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\xff\xd8\xff\xe0", "picture"),
        (b"\r\n<HTML><table><tr><td>1</td></tr></table>", "web page"),
        (b"\x03Sam".ljust(165), "lock file"),
        (STAFF.to_parquet()[:-20], "cut short"),
        (FILES["bzip2"][:-20], "cut short"),
        (FILES["records"][:-20], "cut short"),
        (b"$FL2@(#) SPSS DATA FILE", "cut short"),
        (STAFF.to_json().encode(), "a record for each row"),
        (ARFF + b"X,1,2\n", "line 7"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_gives_the_true_cause(content, cause, path):
    with pytest.raises(InputError, match=cause):
        read(path, content)


def test_settings_are_told_from_a_table(path):
    with pytest.raises(IsSettings):
        read(path, b'# Q1\nversion = 2\ntarget = "hired"\n')


@pytest.mark.parametrize("content", [b"[id],sex\n1,F\n2,M\n", b"sex, said\nF, it was all very good.\nM, not so good\n"])
def test_text_that_resembles_another_kind_of_file(content, path):
    assert read(path, content)["sex"].tolist() == ["F", "M"]


@pytest.mark.parametrize("name", ["bzip2", "xz", "zip"])
def test_the_limit_holds_once_unpacked(name, path, monkeypatch):
    monkeypatch.setattr(packed, "MAX_BYTES", len(CSV) - 1)
    with pytest.raises(InputError, match="past the limit"):
        read(path, FILES[name])


def test_the_limit_on_cells_holds_for_statistics_files(path, monkeypatch):
    monkeypatch.setattr(labelled, "MAX_CELLS", STAFF.size - 1)
    pyreadstat.write_xport(STAFF, path)
    with pytest.raises(InputError, match="past the limit"):
        fairlib.read_table(path)


def test_a_folder_of_json_is_not_read_as_text(path):
    path.write_bytes(FILES["records"])
    with pytest.raises(InputError, match="Open it alone"):
        fairlib.load(path.parent, target="pay", protected="sex")


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1250", "Mężczyzna"),
        ("cp1252", "Muñoz"),
        ("cp1252", "18–24 €"),
        ("cp1254", "Kadın çalışan"),
        ("cp950", "女性 臺北市"),
        ("utf-8", "é"),
    ],
)
def test_an_encoding_is_found_and_stated(encoding, word, path):
    table = read(path, CSV.decode().replace("M", word).encode(encoding))
    assert table["sex"][1] == word
    assert any("encoding" in note for note in table.attrs["notes"]) == (encoding != "utf-8")
