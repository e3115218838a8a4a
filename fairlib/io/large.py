"""Files that stay on disk, counted by DuckDB: large ones, folders and patterns."""

import glob
import gzip
import hashlib
import tempfile
from pathlib import Path

import duckdb
import pyarrow.parquet

from fairlib.errors import InputError, listed, quoted
from fairlib.io.files import GZIP, PARQUET, Table, parse_table
from fairlib.io.options import ReadOptions
from fairlib.io.sql_values import TextColumns, sql_name, sql_text
from fairlib.io.stray_rows import SUBTOTAL, TOTAL
from fairlib.table.labels import fold

_HEAD_BYTES, _TAIL_BYTES = 1 << 22, 1 << 16
_SPILL = tempfile.TemporaryDirectory(prefix="fairlib-")  # private to the user, and removed at exit


def find_files(path: Path) -> list[Path]:
    pattern = glob.escape(str(path)) + "/**" * path.is_dir() if path.exists() else str(path)
    found = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207 - Path.glob takes no absolute pattern
    files = sorted(file for file in found if file.is_file() and not _is_scratch(file, path))
    if not files:
        raise InputError(f"No file matches {quoted(path)}. Check the path.")
    return files


def _is_scratch(file: Path, given: Path) -> bool:
    """Such as Spark's _SUCCESS, and the copies that it leaves under _temporary."""
    return any(part.startswith((".", "_")) and part not in given.parts for part in file.parts)


def digest(files: list[Path]) -> str:
    """The SHA-256 of the files' bytes, one after another."""
    total = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            hashlib.file_digest(stream, lambda: total)
    return total.hexdigest()


def scan(files: list[Path], options: ReadOptions) -> tuple[duckdb.DuckDBPyRelation, Table | None]:
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "memory_limit": "1GB",
            "temp_directory": _SPILL.name,
        }
    )
    connection.execute("SET enable_progress_bar = false")
    paths = [glob.escape(str(file.resolve())) for file in files]
    try:
        if _head(files[0], len(PARQUET)) == PARQUET:
            return _scan_parquet(connection, files[0], paths), None
        return _scan_text(connection, files, paths, options)
    except (duckdb.Error, pyarrow.ArrowException, OSError, EOFError) as error:
        raise InputError(f"{quoted(files[0].name)} cannot be read: {str(error).splitlines()[0]}") from None


def _scan_parquet(connection: duckdb.DuckDBPyConnection, first: Path, paths: list[str]) -> duckdb.DuckDBPyRelation:
    """Folders such as year=2024 become columns, and times are those of the zone that they were written in."""
    local = [
        f"timezone({sql_text(field.type.tz)}, {sql_name(field.name)}) AS {sql_name(field.name)}"
        for field in pyarrow.parquet.read_schema(first)
        if getattr(field.type, "tz", None)
    ]
    columns = f"* REPLACE ({', '.join(local)})" if local else "*"
    listing = ", ".join(map(sql_text, paths))
    return connection.sql(
        f"SELECT {columns} FROM read_parquet([{listing}], union_by_name = true, hive_types_autocast = false)"
    )


def _head(file: Path, size: int) -> bytes:
    with file.open("rb") as stream:
        packed = stream.read(2) == GZIP
        stream.seek(0)
        return (gzip.GzipFile(fileobj=stream) if packed else stream).read(size)


def _read_head(file: Path, options: ReadOptions) -> Table:
    head = _head(file, _HEAD_BYTES)
    if len(head) == _HEAD_BYTES:
        return parse_table(head[: head.rfind(b"\n") + 1], options.replace(footer_rows=0))
    return parse_table(head, options)


def _scan_text(
    connection: duckdb.DuckDBPyConnection, files: list[Path], paths: list[str], options: ReadOptions
) -> tuple[duckdb.DuckDBPyRelation, Table | None]:
    """The usual reader finds the layout from the first rows. DuckDB then refuses a later row that differs."""
    head = _read_head(files[0], options)
    found, names = head.detected, list(head.frame.columns)
    if found.encoding not in ("utf-8", "utf-8-sig") or found.separator is None or options.footer_rows:
        raise InputError(
            f"{quoted(files[0].name)} must be Parquet, or UTF-8 text with no footer, to be read from disk."
        )
    for file in files:
        _check_for_total(file, found.separator, options)
        other = head if file == files[0] else _read_head(file, options)
        if other.stray_rows:
            raise InputError(
                f"{quoted(file.name)} has subtotals, a footnote or a repeated header, which cannot be skipped on "
                "disk. Remove them, or open the file on its own."
            )
        if list(other.frame.columns) != names or other.detected.header_row != found.header_row:
            raise InputError(
                f"{quoted(file.name)} has other columns than {quoted(files[0].name)}: {listed(other.frame)}."
            )
    relation = connection.read_csv(
        paths,
        auto_detect=False,
        header=False,
        skiprows=found.header_row,
        delimiter=found.separator,
        quotechar='"',
        escapechar='"',
        hive_types_autocast=False,
        columns={f"c{position}": "VARCHAR" for position in range(len(names))},
    )
    first_rows = relation.limit(len(head.frame)).df().astype("str")
    text = TextColumns(connection, relation, first_rows, options.replace(decimal=found.decimal))
    columns = [
        f"{text.converted(column, head.frame[name])} AS {sql_name(name)}"
        for column, name in zip(relation.columns, names, strict=False)
    ]
    columns += [sql_name(folder) for folder in relation.columns[len(names) :] if folder not in names]
    return relation.project(", ".join(columns)), head


def _check_for_total(file: Path, separator: str, options: ReadOptions) -> None:
    """The usual reader sees only the first rows of a long file."""
    with file.open("rb") as stream:
        stream.seek(max(0, file.stat().st_size - _TAIL_BYTES))
        last_row = stream.read().decode(errors="ignore").strip().rpartition("\n")[2]
    label = next(filter(None, (cell.strip('" ') for cell in last_row.split(separator))), "")
    if options.footer_rows is None and (TOTAL.fullmatch(fold(label)) or SUBTOTAL.fullmatch(label)):
        raise InputError(
            f"The last row of {quoted(file.name)} looks like a totals row: {quoted(last_row)}. Remove it.",
            {"It is data, so keep it": {"footer_rows": 0}},
        )
