"""Files that stay on disk, counted by DuckDB: large ones, folders and patterns.

Text goes block by block through the usual reader, into a temporary copy of its values. Parquet is counted in place.
"""

import glob
import gzip
import hashlib
import re
import shutil
import weakref
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import duckdb
import pyarrow as pa
import pyarrow.parquet

from fairlib.errors import InputError, listed, quoted
from fairlib.io.cells import Spellings
from fairlib.io.delimited import read_blocks
from fairlib.io.engine_values import read_engine
from fairlib.io.files import GZIP, PARQUET, TEXT, format_of
from fairlib.io.grid import NO_ROWS, Grid
from fairlib.io.meanings import Meaning, decide
from fairlib.io.options import ReadOptions
from fairlib.io.scratch import new_folder
from fairlib.io.stray_rows import drop_stray_rows
from fairlib.io.values import Grids, Reading, cells_of, in_each, kept_columns, reading_of
from fairlib.table.engines import EngineRows
from fairlib.table.labels import distinct_names, tidy

BLOCK_BYTES = 1 << 25
_NO_VALUE = ("__HIVE_DEFAULT_PARTITION__", "NULL")
Files = Mapping[Path, Mapping[str, str | None]]  # each with the values that folders such as year=2024 give it


def find_files(path: Path) -> Files:
    root = path if path.exists() else Path(*takewhile(lambda part: "*" not in part, path.parts))
    pattern = glob.escape(str(path)) + ("/**" if path.is_dir() else "") if path.exists() else str(path)
    found = sorted(map(Path, glob.glob(pattern, recursive=True)))  # noqa: PTH207 - Path.glob takes no absolute pattern
    below = {file: file.parts[len(root.parts) :] for file in found if file.is_file()}
    if any((folder / "_delta_log").is_dir() for folder in {folder for file in below for folder in file.parents}):
        raise InputError(
            f"{quoted(path.name)} is a Delta Lake table, whose folder also keeps rows that were since replaced. "
            "Export it as plain Parquet, or pass it as a Spark or polars table."
        )
    # Left out: the likes of Spark's _SUCCESS, and the copies that it leaves under _temporary.
    files = {file: _partition(parts) for file, parts in below.items() if not any(p[0] in "._" for p in parts)}
    if not files:
        raise InputError(f"No file matches {quoted(path)}. Check the path.")
    return files


def _partition(parts: tuple[str, ...]) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in parts[:-1] if "=" in folder)
    return {unquote(name): None if value in _NO_VALUE else unquote(value) for name, value in pairs}


def digest(files: Files) -> str:
    """The SHA-256 of the files' bytes, one after another."""
    total = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            hashlib.file_digest(stream, lambda: total)
    return total.hexdigest()


def scan(files: Files, options: ReadOptions) -> tuple[EngineRows, Reading]:
    folder = new_folder()
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "memory_limit": "700MB"}
    connection = duckdb.connect(config=config | {"temp_directory": str(folder / "spill")})
    connection.execute("SET enable_progress_bar = false")
    try:
        formats = {format_of(next(_chunks(file, 8), b"")) for file in files}
        if formats not in ({PARQUET}, {TEXT}):
            raise InputError("Files that are read together must all be Parquet, or all text. Open the others alone.")
        form = formats.pop()
        options.check_honoured(form.honours, form.name)
        if form == PARQUET:
            rows, reading = read_engine(_scan_parquet(connection, files), options)
        else:
            rows, reading = _scan_text(connection, partial(_grids, files, options), options, folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(rows.cache, shutil.rmtree, folder, ignore_errors=True)  # every view of the rows holds the cache
    return rows, reading


def _chunks(file: Path, size: int) -> Iterator[bytes]:
    try:
        with file.open("rb") as stream:
            unpacked = gzip.GzipFile(fileobj=stream) if stream.peek(len(GZIP)).startswith(GZIP) else stream
            yield from iter(partial(unpacked.read, size), b"")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{quoted(file.name)} cannot be read ({error}). Copy it again.") from None


def _grids(files: Files, options: ReadOptions) -> Iterator[Grid]:
    names: list[str] = []
    endings: dict[str, None] = {}  # a choice of last rows is made for those of every file
    for file, partition in files.items():
        place = f"{quoted(file.name)}: " if len(files) > 1 else ""
        try:
            for grid in read_blocks(_chunks(file, BLOCK_BYTES), options):
                drop_stray_rows(grid, options)
                endings |= dict.fromkeys(grid.detected.footer_marks)
                grid.detected = grid.detected.replace(footer_marks=list(endings))
                for name, value in partition.items():
                    if name not in grid.cells.column_names:
                        constant = pa.repeat(pa.scalar(value, pa.string()), grid.cells.num_rows)
                        grid.cells = grid.cells.append_column(name, constant)
                names = names or grid.cells.column_names
                if grid.cells.column_names != names:
                    break
                yield replace(grid, place=place, notes=[place + note for note in grid.notes])
            else:
                continue
        except InputError as error:
            raise InputError(place + error.problem, error.remedies) from None
        first = quoted(next(iter(files)).name)
        raise InputError(f"{quoted(file.name)} has other columns than {first}: {listed(grid.cells.column_names)}.")


def _scan_text(
    connection: duckdb.DuckDBPyConnection, grids: Grids, options: ReadOptions, folder: Path
) -> tuple[EngineRows, Reading]:
    """The copy is made with the meanings of the first block, and again only if the whole table has others."""
    try:
        grid, spellings, used, parts = _copy(grids, options, folder, {})
        meanings, mark = decide(spellings, options, grid.detected.separator)
        if meanings != used:
            _copy(grids, options, folder, meanings)
    except OSError as error:
        raise InputError(f"The temporary copy cannot be written ({error}). Free space, or set TMPDIR.") from None
    names = kept_columns(meanings)
    kept = [f"c{position}" for position, name in enumerate(meanings) if name in names]
    relation = connection.read_parquet(parts, hive_partitioning=False).select(*kept)
    return EngineRows.of(relation, names), reading_of(meanings, mark, grid, grids)


def _copy(
    grids: Grids, options: ReadOptions, folder: Path, meanings: dict[str, Meaning]
) -> tuple[Grid, dict[str, Spellings], dict[str, Meaning], list[str]]:
    """Returns the layout with all its notes, each column's spellings, the meanings used and the files written."""
    spellings: dict[str, Spellings] = {}
    notes, parts = [], list[str]()
    for grid in grids():
        notes += grid.notes
        if not grid.cells.num_rows:
            continue
        cells = cells_of(grid.cells, options)
        found = in_each(cells, lambda name: cells[name].spellings())  # noqa: B023 - used at once
        spellings = {name: spellings[name] + found[name] for name in found} if spellings else found
        meanings = meanings or decide(spellings, options, grid.detected.separator)[0]
        values = in_each(cells, lambda name: _one_type(meanings[name].read(cells[name])))  # noqa: B023
        table = pa.table({f"c{position}": column for position, column in enumerate(values.values())})
        labels = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
        part = folder / f"{len(parts)}.parquet"
        pyarrow.parquet.write_table(table, part, compression="none", use_dictionary=labels, write_statistics=False)
        parts.append(glob.escape(str(part)))
    if not parts:
        raise InputError(NO_ROWS)
    return replace(grid, notes=notes), spellings, meanings, parts


def _one_type(values: pa.Array) -> pa.Array:
    """A later block may have fractions."""
    return values.cast(pa.float64()) if pa.types.is_integer(values.type) else values


def _scan_parquet(connection: duckdb.DuckDBPyConnection, files: Files) -> EngineRows:
    """Times are those of the zone that they were written in."""
    for file in reversed(list(files)):
        try:
            schema = pyarrow.parquet.read_schema(file)
        except (pa.ArrowException, OSError):
            raise InputError(f"{quoted(file.name)} is damaged or cut short. Copy it again.") from None
    paths = [glob.escape(str(file.resolve())) for file in files]
    stored = connection.read_parquet(paths, union_by_name=True, hive_partitioning=False)
    names = [*schema.names, *stored.columns[len(schema) :]]  # DuckDB renames those that differ only in case
    columns = [f"#{position}" for position in range(1, len(names) + 1)]
    for position, field in enumerate(schema):
        if zone := getattr(field.type, "tz", None):
            columns[position] = _local_time(columns[position], zone)
    for name in dict.fromkeys(name for partition in files.values() for name in partition if name not in names):
        values = ", ".join(_sql_text(partition.get(name)) for partition in files.values())
        names.append(name)
        columns.append(f"[{values}][file_index::BIGINT + 1]::VARCHAR")
    selected = ", ".join(f"{column} AS c{position}" for position, column in enumerate(columns))
    source = f"read_parquet([{', '.join(map(_sql_text, paths))}], union_by_name = true, hive_partitioning = false)"
    return EngineRows.of(connection.sql(f"SELECT {selected} FROM {source}"), distinct_names(map(tidy, names)))


def _local_time(column: str, zone: str) -> str:
    if re.fullmatch(r"[+-]\d\d:\d\d", zone):
        return f"timezone('UTC', {column}) {zone[0]} INTERVAL '{zone[1:]}:00'"
    return f"timezone({_sql_text(zone)}, {column})"


def _sql_text(text: str | None) -> str:
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"
