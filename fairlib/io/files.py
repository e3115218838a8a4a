"""The one reader behind the app, the command line and the library."""

import gzip
import io
import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from fairlib.errors import InputError, quoted
from fairlib.io.delimited import read_delimited
from fairlib.io.grid import NO_ROWS, Grid
from fairlib.io.options import ReadOptions
from fairlib.io.stray_rows import drop_stray_rows
from fairlib.io.values import Reading, plain_types, read_values
from fairlib.io.workbook import read_workbook
from fairlib.table.labels import distinct_names, tidy
from fairlib.table.limits import MAX_BYTES, MAX_CELLS, check_limit, check_width

GZIP = b"\x1f\x8b"
_ROWS = ("header_row", "footer_rows")
_USE_ENGINE = "Unpack it, or save it as Parquet, and open it with `fairlib app FILE`, which leaves large files on disk."


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    reading: Reading

    @property
    def notes(self) -> list[str]:
        return self.reading.notes


@dataclass(frozen=True)
class Format:
    """How a kind of file gives its cells. What they mean is decided elsewhere, alike for every format."""

    name: str
    starts: tuple[bytes, ...]
    read: Callable[[bytes, ReadOptions], Grid]
    honours: tuple[str, ...] = ()  # options of layout

    @property
    def is_laid_out(self) -> bool:
        """Whether people can put titles, totals and notes among its rows."""
        return "header_row" in self.honours


class AsWritten(ReadOptions):
    """Finds the same rows and columns as these options do, but leaves each cell as the file has it."""

    @classmethod
    def of(cls, options: ReadOptions) -> "AsWritten":
        return cls(**options.model_dump(include=set(ReadOptions.model_fields)))


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read delimited text (gzipped too), an Excel workbook or Parquet.

    Keywords override what is detected: `sheet`, `encoding`, `separator`, `header_row`, `footer_rows`, `decimal`,
    `day_first`, `missing` and `text_columns`. `attrs["notes"]` of the result says what was skipped or merged.
    """
    table = parse_table(read_bytes(Path(path).expanduser()), ReadOptions().replace(**options))
    for refusal in table.reading.unreadable.values():
        raise refusal()
    table.frame.attrs["notes"] = table.notes
    return table.frame


def read_bytes(path: Path) -> bytes:
    try:
        check_limit(path.stat().st_size, MAX_BYTES, "bytes read into memory", _USE_ENGINE)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"The file {quoted(path.name)} cannot be opened: {error.strerror}. Check its path.") from None


def parse_table(content: bytes, options: ReadOptions, compact: bool = False) -> Table:
    """A column whose meaning is in doubt stays text, and is listed in `reading.unreadable`."""
    grid = _read_grid(content, options)
    if isinstance(options, AsWritten):  # Arrow's types keep whole numbers whole beside blanks
        types = None if set(grid.cells.schema.types) <= {pa.string(), pa.large_string()} else pd.ArrowDtype
        return Table(grid.cells.to_pandas(types_mapper=types, ignore_metadata=True), Reading(grid.detected, grid.notes))
    return Table(*read_values(grid, options, lambda: [_read_grid(content, options)], compact))


def _read_grid(content: bytes, options: ReadOptions) -> Grid:
    if content.startswith(GZIP):
        content = _gunzip(content)
    form = format_of(content)
    options.check_honoured(form.honours, form.name)
    grid = form.read(content, options)
    if form.is_laid_out:
        drop_stray_rows(grid, options)
    if not grid.cells.num_rows:
        raise InputError(NO_ROWS)
    return grid


def format_of(content: bytes) -> Format:
    return next(form for form in FORMATS if content.startswith(form.starts))


def _gunzip(content: bytes) -> bytes:
    """Measure first, holding nothing, so that a small file that unpacks to a vast one is refused."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as packed:
            if len(content) * 1100 > MAX_BYTES:  # gzip packs at most about 1,030 to 1
                check_limit(packed.seek(MAX_BYTES + 1), MAX_BYTES, "bytes after decompression", _USE_ENGINE)
                packed.seek(0)
            return packed.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The gzip file is damaged or cut short ({error}). Copy it again.") from None


def _read_parquet(content: bytes, options: ReadOptions) -> Grid:
    import pyarrow.parquet  # slow to import, and only needed here

    try:
        about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        check_width(about.num_columns)
        if not about.num_rows:
            raise InputError(NO_ROWS)
        check_limit(about.num_rows * about.num_columns, MAX_CELLS, "cells read into memory", _USE_ENGINE)
        unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_limit(unpacked, MAX_BYTES, "bytes after decompression", _USE_ENGINE)
        # Spark's times would be read as nanoseconds, which end in 2262.
        stored = pyarrow.parquet.ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us").read()
        cells = plain_types(stored.rename_columns(distinct_names(map(tidy, stored.column_names))))
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError("The Parquet file is damaged or cut short. Copy it again.") from None
    return Grid(cells, lambda position: position + 1, ReadOptions())


PARQUET = Format("A Parquet file", (b"PAR1",), _read_parquet)
WORKBOOK = Format("A workbook", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), read_workbook, ("sheet", *_ROWS))
TEXT = Format("A text file", (b"",), read_delimited, ("encoding", "separator", *_ROWS))
FORMATS = (PARQUET, WORKBOOK, TEXT)  # the first that fits is taken
