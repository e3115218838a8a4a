"""Past a limit comes a refusal, within a cap on memory."""

import subprocess
import sys
import zipfile
import zlib

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlwt

import fairlib

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
import fairlib
try:
    fairlib.read_table(sys.argv[1])
except fairlib.InputError as error:
    print(error)
"""


def gzip_bomb(path):
    path.write_bytes(zlib.compress(b"a,1\n" * 5_000_000, wbits=31) * 110)


def workbook_bomb(path):
    book = zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with book, book.open("xl/worksheets/sheet1.xml", "w") as sheet:
        for _ in range(101):
            sheet.write(bytes(10_000_000))


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(path)


def nearer_far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ALL29000"] = "x"
    book.save(path)


def wide_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("S")
    sheet.write(0, 0, "x")
    sheet.write(65_535, 255, "x")
    book.save(path)
    path.write_bytes(path.read_bytes().replace(b"\x01\0\0\0\0\x01\0\0", b"\x01\0\0\0\0\x40\0\0"))


def parquet_bomb(path):
    block = pa.table({f"c{i}": pa.nulls(2_000_000, pa.int64()) for i in range(10)})
    pyarrow.parquet.write_table(pa.concat_tables([block] * 13), path)


def too_wide(path):
    path.write_text(("x," * 200_000 + "x\n") * 3)


def too_large(path):
    with path.open("wb") as file:
        file.truncate(2_000_000_001)


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is Linux's")
@pytest.mark.parametrize(
    "make", [gzip_bomb, workbook_bomb, far_cell, nearer_far_cell, wide_xls, parquet_bomb, too_wide, too_large]
)
def test_a_file_past_a_limit_is_refused(make, tmp_path):
    make(tmp_path / "table")
    result = subprocess.run([sys.executable, "-c", CAPPED, tmp_path / "table"], capture_output=True, text=True)
    assert "past the limit" in result.stdout, result.stderr


def test_too_many_groups_are_refused():
    a, b = np.divmod(np.arange(40_000) % 10_000, 100)
    frame = pd.DataFrame({"a": a, "b": b, "y": a % 2})
    with pytest.raises(fairlib.InputError, match="limit of 5,000 groups"):
        fairlib.group_rates(
            fairlib.load(frame, target="y", protected=["a", "b"], kinds=dict.fromkeys("ab", "category"))
        )


def test_a_protected_column_of_names_is_refused(frame):
    with pytest.raises(fairlib.InputError, match="names people, not groups"):
        fairlib.load(frame.assign(who=[f"P{i}" for i in frame.index]), target="hired", protected="who")
