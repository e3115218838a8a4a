"""The one reader behind the app, the command line and the library."""

import gzip
import os
import re
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from fairlib.errors import InputError, quoted
from fairlib.io.delimited import read_delimited
from fairlib.io.grid import NO_ROWS, Grid
from fairlib.io.labelled import read_labelled
from fairlib.io.not_tables import HEAD_BYTES, OLD_OFFICE, TEXT_START, refuse_other_files, refuse_prose
from fairlib.io.options import ReadOptions
from fairlib.io.packed import GZIP, ZIP, is_packed, unpack
from fairlib.io.records import read_arff, read_json
from fairlib.io.stored import StoredGrid
from fairlib.io.stray_rows import drop_stray_rows
from fairlib.io.values import Reading, plain_types, read_values
from fairlib.io.workbook import read_workbook
from fairlib.table.labels import distinct_names, tidy
from fairlib.table.limits import MAX_BYTES, MAX_CELLS, USE_ENGINE, check_limit, check_width

_ROWS = ("header_row", "footer_rows")


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    reading: Reading
    descriptions: Mapping[str, str] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        return self.reading.notes


@dataclass(frozen=True)
class Format:
    """How a kind of file gives its cells. What they mean is decided elsewhere, alike for every format."""

    name: str
    start: bytes  # a pattern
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
    """Read delimited text, a workbook, Parquet, SPSS, Stata, SAS, JSON or ARFF, compressed or not.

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
        check_limit(path.stat().st_size, MAX_BYTES, "bytes read into memory", USE_ENGINE)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"The file {quoted(path.name)} cannot be opened: {error.strerror}. Check its path.") from None


def parse_table(content: bytes, options: ReadOptions, compact: bool = False) -> Table:
    """A column whose meaning is in doubt stays text, and is listed in `reading.unreadable`."""
    grid = _read_grid(content, options)
    if isinstance(options, AsWritten):  # Arrow's types keep whole numbers whole beside blanks
        types = None if set(grid.cells.schema.types) <= {pa.string(), pa.large_string()} else pd.ArrowDtype
        return Table(grid.cells.to_pandas(types_mapper=types, ignore_metadata=True), Reading(grid.detected, grid.notes))
    frame, reading = read_values(grid, options, lambda: [_read_grid(content, options)], compact)
    return Table(frame, reading, grid.descriptions if isinstance(grid, StoredGrid) else {})


def _read_grid(content: bytes, options: ReadOptions) -> Grid:
    content, notes = unpack(content)
    refuse_other_files(content)
    form = format_of(content)
    options.check_honoured(form.honours, form.name)
    grid = form.read(content, options)
    grid.notes[:0] = notes
    if form.is_laid_out:
        drop_stray_rows(grid, options)
    if not grid.cells.num_rows:
        raise InputError(NO_ROWS)
    return grid


def format_of(content: bytes) -> Format:
    return next(form for form in FORMATS if re.match(form.start, content[:HEAD_BYTES]))


def can_stay_on_disk(path: Path) -> bool:
    """Only text, gzipped or not, and Parquet are read a block at a time."""
    try:
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        if head.startswith(GZIP):
            with gzip.open(path) as packed:
                head = packed.read(HEAD_BYTES)
    except (OSError, EOFError, zlib.error):
        return True  # the reader names the damage
    return not is_packed(head) and format_of(head) in (TEXT, PARQUET)


def _read_parquet(content: bytes, options: ReadOptions) -> Grid:
    import pyarrow.parquet  # slow to import, and only needed here

    try:
        about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        check_width(about.num_columns)
        if not about.num_rows:
            raise InputError(NO_ROWS)
        check_limit(about.num_rows * about.num_columns, MAX_CELLS, "cells read into memory", USE_ENGINE)
        unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_limit(unpacked, MAX_BYTES, "bytes after decompression", USE_ENGINE)
        # Spark's times would be read as nanoseconds, which end in 2262.
        stored = pyarrow.parquet.ParquetFile(pa.BufferReader(content), coerce_int96_timestamp_unit="us").read()
        cells = plain_types(stored.rename_columns(distinct_names(map(tidy, stored.column_names))))
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError("The Parquet file is damaged or cut short. Copy it again.") from None
    return Grid(cells, lambda position: position + 1, ReadOptions())


def _read_text(content: bytes, options: ReadOptions) -> Grid:
    if options.header_row is None and options.separator is None:
        refuse_prose(content)
    return read_delimited(content, options)


def _labelled(name: str, start: bytes, reader: str) -> Format:
    return Format(name, start, partial(read_labelled, reader), ("encoding",))


PARQUET = Format("A Parquet file", b"PAR1", _read_parquet)
WORKBOOK = Format("A workbook", ZIP + b"|" + OLD_OFFICE, read_workbook, ("sheet", *_ROWS))
TEXT = Format("A text file", b"", _read_text, ("encoding", "separator", *_ROWS))
FORMATS = (  # the first that fits is taken
    PARQUET,
    WORKBOOK,
    _labelled("An SPSS file", rb"\$FL[23]", "read_sav"),
    _labelled("A Stata file", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", "read_dta"),
    _labelled("A SAS file", rb"\x00{12}\xc2\xea\x81\x60", "read_sas7bdat"),
    _labelled("A SAS transport file", rb"HEADER RECORD\*{7}LIB", "read_xport"),
    Format("A JSON file", TEXT_START + rb'(\[\s*)?\{\s*"|\[\s*[\[\]]', read_json, ("encoding",)),
    Format("An ARFF file", TEXT_START + rb"(%[^\n]*\n\s*)*(?i:@relation)\s", read_arff, ("encoding",)),
    TEXT,
)
