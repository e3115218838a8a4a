"""The one reader behind the app, the command line and the library."""

import gzip
import io
import os
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from fairlib.errors import InputError, listed, quoted
from fairlib.io.delimited import read_delimited
from fairlib.io.grid import NO_ROWS, Grid
from fairlib.io.options import ReadOptions
from fairlib.io.stray_rows import drop_stray_rows
from fairlib.io.values import convert_columns
from fairlib.io.workbook import read_workbook
from fairlib.table.labels import distinct_names, tidy
from fairlib.table.limits import MAX_BYTES, MAX_CELLS, check_limit, check_width

GZIP, PARQUET, WORKBOOKS = b"\x1f\x8b", b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_USE_ENGINE = "Unpack it, or save it as Parquet, and open it with `fairlib app FILE`, which leaves large files on disk."


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    detected: ReadOptions
    notes: list[str]
    sheets: tuple[str, ...] = ()
    stray_rows: int = 0
    quoted_in: dict[str, tuple[str, ...]] = field(default_factory=dict)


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
    table.frame.attrs["notes"] = table.notes
    return table.frame


def read_bytes(path: Path) -> bytes:
    try:
        check_limit(path.stat().st_size, MAX_BYTES, "bytes read into memory", _USE_ENGINE)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"The file {quoted(path.name)} cannot be opened: {error.strerror}. Check its path.") from None


def parse_table(content: bytes, options: ReadOptions, compact: bool = False) -> Table:
    if content.startswith(GZIP):
        content = _gunzip(content)
    if content.startswith(PARQUET) and content.endswith(PARQUET):
        return _read_parquet(content, options, compact)
    grid = (read_workbook if content.startswith(WORKBOOKS) else read_delimited)(content, options)
    drop_stray_rows(grid, options)
    if not grid.cells.num_rows:
        raise InputError(NO_ROWS)
    if isinstance(options, AsWritten):
        return Table(grid.cells.to_pandas(), grid.detected, grid.notes)
    columns = convert_columns(grid, options, compact)
    unnamed = {f"Column {position}" for position in range(1, len(columns) + 1)}
    empty = [name for name, column in columns.items() if column.first_valid_index() is None]
    if named := [name for name in empty if name not in unnamed]:
        grid.notes.append(f"There are no values in {listed(named)}.")
    frame = pd.DataFrame(
        {name: column for name, column in columns.items() if name not in unnamed or name not in empty}, copy=False
    )
    return Table(frame, grid.detected, grid.notes, grid.sheets, grid.stray_rows, grid.quoted_in)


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


def _read_parquet(content: bytes, options: ReadOptions, compact: bool) -> Table:
    import pyarrow.parquet  # slow to import, and only needed here

    try:
        about = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        check_width(about.num_columns)
        if not about.num_rows:
            raise InputError(NO_ROWS)
        check_limit(about.num_rows * about.num_columns, MAX_CELLS, "cells read into memory", _USE_ENGINE)
        unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_limit(unpacked, MAX_BYTES, "bytes after decompression", _USE_ENGINE)
        stored = pyarrow.parquet.ParquetFile(pa.BufferReader(content)).read()
        stored = stored.rename_columns(distinct_names(map(tidy, stored.column_names)))
        if isinstance(options, AsWritten):  # Arrow's types keep whole numbers whole beside blanks
            return Table(stored.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True), ReadOptions(), [])
        text = [f.name for f in stored.schema if pa.types.is_string(f.type) or pa.types.is_large_string(f.type)]
        columns = {
            name: stored[name].to_pandas(date_as_object=False) for name in stored.column_names if name not in text
        }
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"The Parquet file is damaged ({error}). Copy it again.") from None
    grid = Grid(stored.select(text), lambda position: position + 1, ReadOptions())
    columns |= convert_columns(grid, options, compact)
    return Table(
        pd.DataFrame({name: columns[name] for name in stored.column_names}, copy=False),
        grid.detected,
        grid.notes,
        quoted_in=grid.quoted_in,
    )
