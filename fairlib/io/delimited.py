"""Delimited text to a Grid."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import chardet
import pyarrow as pa
import pyarrow.csv

from fairlib.errors import InputError, quoted
from fairlib.io.grid import HEAD_RECORDS, Grid, Layout, Record, data_records, find_layout, is_filled
from fairlib.io.options import ENCODINGS, SEPARATORS, ReadOptions

_HEAD_BYTES = 1 << 19
_NOT_A_TABLE = "This is not a table. Open a CSV, TSV, Excel or Parquet file."


def read_delimited(content: bytes, options: ReadOptions) -> Grid:
    encoding = options.encoding or detect_encoding(content)
    content = to_utf8(content, encoding)
    separator = _separator(content, options.separator)
    layout = find_layout(_records(content, separator), options.header_row)
    notes = list(layout.notes)

    def rows(notes: list[str]) -> Iterator[Record]:
        return data_records(_records(content, separator), layout, options.footer_rows, notes)

    cells = None if options.footer_rows else _read_regular(content, separator, layout)
    if cells is None:
        rewritten = io.BytesIO()
        with io.TextIOWrapper(rewritten, "utf-8", newline="") as text:
            csv.writer(text).writerows(record for _, record in rows(notes))
            text.flush()
            if not rewritten.tell():
                raise InputError("No rows are left above the bottom rows that you left out. Leave out fewer.")
            cells = _parse(pa.py_buffer(rewritten.getvalue()), ",", layout, quoted_lines=True)
    detected = ReadOptions(encoding=encoding, separator=separator, header_row=layout.header_row)
    return Grid(cells, lambda position: next(islice(rows([]), position, None))[0], detected, notes)


def detect_encoding(content: bytes) -> str:
    examined = _HEAD_BYTES if content.isascii() else len(content)  # the one accent may be in the last row
    found = chardet.detect(content, max_bytes=examined, include_encodings=("ascii", *ENCODINGS), compat_names=False)
    if found["encoding"] is None:
        raise InputError(_NOT_A_TABLE)
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def to_utf8(content: bytes, encoding: str) -> bytes:
    if encoding == "utf-8" and content.isascii():
        return content
    try:
        return content.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise InputError(f"There is no encoding {quoted(encoding)}. Choose one such as utf-8 or cp1252.") from None
    except UnicodeError as error:
        row = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Row {row} is not {encoding} text. Choose the file's encoding, or save it as UTF-8."
        ) from None


def _records(content: bytes, separator: str, strict: bool = True) -> Iterator[Record]:
    """Exact and forgiving of spaces, but slow: it finds the layout, names bad rows and reads irregular files."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", errors="ignore", newline="")
    after_quote = re.compile(rf'" +(?={re.escape(separator)}|\r|$)')
    trimmed = (after_quote.sub('"', line) if '" ' in line else line for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict)
    number = 1
    try:
        for cells in reader:
            if not (number == 1 and cells and cells[0].lower().startswith("sep=")):
                yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Row {number} has a quotation mark that is misplaced or never closed ({error}). Correct that row."
        ) from None


def _separator(content: bytes, chosen: str | None) -> str:
    if chosen is not None:
        chosen = {name: mark for mark, name in SEPARATORS.items()}.get(chosen, chosen.replace("\\t", "\t"))
        if len(chosen) != 1 or not chosen.isascii() or chosen in '"\r\n\0':
            raise InputError(f"{quoted(chosen)} cannot separate fields. Choose one character, such as a semicolon.")
        return chosen
    if declared := re.match(rb'"?sep=([,;\t|])', content, re.IGNORECASE):
        return declared[1].decode()
    head = content[:_HEAD_BYTES]
    regularity = {separator: _regularity(head, separator) for separator in SEPARATORS}
    # On a tie the comma loses, since it is also a decimal mark; spaces are the last resort.
    best = max("\t;|,", key=lambda separator: regularity[separator])
    return " " if regularity[best] < 0.5 and regularity[" "] > 0.9 else best if regularity[best] else ","


def _regularity(head: bytes, separator: str) -> float:
    """The share of rows that split into the commonest number of fields."""
    widths = Counter[int]()
    try:
        for _, cells in islice(_records(head, separator, strict=False), HEAD_RECORDS):
            widths[len(cells)] += is_filled(cells)
    except InputError:
        pass  # with the wrong separator a quote can swallow the rest; the rows so far decide
    split = [rows for width, rows in widths.items() if width > 1]
    return max(split, default=0) / max(widths.total(), 1)


def _read_regular(content: bytes, separator: str, layout: Layout) -> pa.Table | None:
    """Arrow's fast reader, or None where the file needs the exact one."""
    has_quotes = b'"' in content
    if separator == " " or (has_quotes and (f'{separator} "'.encode() in content or b'\n "' in content)):
        return None
    start = 0
    for line in islice(re.finditer(rb"\r\n?|\n", content), layout.first_row - 1):
        start = line.end()
    try:
        cells = _parse(pa.py_buffer(content)[start:], separator, layout, quoted_lines=False)
    except pa.ArrowInvalid:
        return None
    if has_quotes:  # an unclosed quote swallows later rows without an error
        end = len(content) - (len(content[-64:]) - len(content[-64:].rstrip()))
        if cells.num_rows != content.count(b"\n", start, end) + 1:
            return None
    return cells


def _parse(buffer: pa.Buffer, separator: str, layout: Layout, quoted_lines: bool) -> pa.Table:
    return pyarrow.csv.read_csv(
        pa.BufferReader(buffer),
        pyarrow.csv.ReadOptions(column_names=layout.names, block_size=max(1 << 20, 4096 * len(layout.names))),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted_lines),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(layout.names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
