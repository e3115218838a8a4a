import contextlib
import csv
import gzip
import io

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from fairlib import InputError
from fairlib.io.files import parse_table
from fairlib.io.options import ReadOptions

LABELS = ["Female", "NA", "None", "F", "São Paulo", "Zürich", 'say "hi"', "a,b", "c;d", ">50K", "=1+1", "x|y"]
records = st.tuples(
    st.sampled_from(LABELS),
    st.integers(-9999, 10**7),
    st.integers(-(10**8), 10**8).map(lambda cents: cents / 100),
    st.sampled_from(["02134", "00501"]),
    st.dates(pd.Timestamp("1950-01-01").date(), pd.Timestamp("2050-01-01").date()),
)


@settings(max_examples=100)
@given(
    rows=st.lists(records, min_size=1, max_size=25),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ",")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    dates=st.sampled_from(["%Y-%m-%d", "%d %b %Y"]),
    above=st.sampled_from([[], [["Staff list"]], [["Staff list", "", "", "", ""], []]]),
    empty_rows=st.booleans(),
    container=st.sampled_from(["text", "text", "gzip", "xlsx", "parquet"]),
)
def test_any_table_reads_back_the_same(
    rows, separator, marks, encoding, line_end, quoting, dates, above, empty_rows, container
):
    expected = pd.DataFrame(rows, columns=["label", "whole", "amount", "zip", "day"]).astype({"day": "datetime64[us]"})
    text, buffer = io.StringIO(), io.BytesIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([*above, expected.columns])
    for label, whole, amount, code, day in rows:
        written = f"{amount:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})
        writer.writerows([[label, whole, written, code, day.strftime(dates)], *[[""] * 5] * empty_rows])
    content = text.getvalue().encode(encoding)
    if container == "xlsx":
        expected["label"] = expected["label"].str.lstrip("=")  # Excel would store a formula
        expected.to_excel(buffer, index=False, startrow=len(above))
    elif container == "parquet":
        expected.to_parquet(buffer)
    content = gzip.compress(content) if container == "gzip" else buffer.getvalue() or content
    pd.testing.assert_frame_equal(parse_table(content, ReadOptions()).frame, expected, check_dtype=False)


PIECES = [
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    '"',
    " ",
    "a",
    "b",
    "1",
    "0",
    ".",
    "-",
    "%",
    "é",
    "\0",
    "total",
    "1/2/2020",
    "e9",
    "?",
]


@settings(max_examples=300)
@given(
    st.sampled_from([b"", b"", b"a,b\n", b"\xff\xfe", b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"]),
    st.binary(max_size=200) | st.lists(st.sampled_from(PIECES), max_size=60).map(lambda parts: "".join(parts).encode()),
)
def test_any_bytes_give_a_table_or_an_input_error(start, rest):
    with contextlib.suppress(InputError):
        frame = parse_table(start + rest, ReadOptions()).frame
        assert frame.columns.is_unique and len(frame) > 0
