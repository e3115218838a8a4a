"""Files that stay on disk, counted by DuckDB: large ones, folders and patterns."""

import glob
import gzip
import hashlib
import re
import tempfile
from pathlib import Path

import duckdb
import pandas as pd

from fairlib.data.labels import BLANK_WORDS
from fairlib.data.reading.files import GZIP, PARQUET, Table, parse_table
from fairlib.data.reading.numbers import other_mark
from fairlib.data.settings import ReadOptions
from fairlib.errors import InputError, listed, quoted

_HEAD_BYTES = 1 << 22
_SPILL = tempfile.TemporaryDirectory(prefix="fairlib-")  # private to the user, and removed at exit


def find_files(path: Path) -> list[Path]:
    pattern = glob.escape(str(path)) + "/**" * path.is_dir() if path.exists() else str(path)
    found = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207 - Path.glob takes no absolute pattern
    files = sorted(file for file in found if file.is_file() and not file.name.startswith((".", "_")))
    if not files:
        raise InputError(f"No file matches {quoted(path)}. Check the path.")
    return files


def digest(files: list[Path]) -> str:
    """The SHA-256 of the files' bytes, one after another."""
    total = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            hashlib.file_digest(stream, lambda: total)
    return total.hexdigest()


def scan(files: list[Path], options: ReadOptions) -> tuple[duckdb.DuckDBPyRelation, ReadOptions, tuple[str, ...]]:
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
            return connection.read_parquet(paths, union_by_name=True), ReadOptions(), ()
        return _scan_text(connection, files, paths, options)
    except (duckdb.Error, OSError, EOFError) as error:
        raise InputError(f"{quoted(files[0].name)} cannot be read: {str(error).splitlines()[0]}") from None


def _head(file: Path, size: int = _HEAD_BYTES) -> bytes:
    with file.open("rb") as stream:
        packed = stream.read(2) == GZIP
        stream.seek(0)
        return (gzip.GzipFile(fileobj=stream) if packed else stream).read(size)


def _read_head(file: Path, options: ReadOptions) -> Table:
    head = _head(file)
    if len(head) == _HEAD_BYTES:
        return parse_table(head[: head.rfind(b"\n") + 1], options.replace(footer_rows=0))
    return parse_table(head, options)


def _scan_text(
    connection: duckdb.DuckDBPyConnection, files: list[Path], paths: list[str], options: ReadOptions
) -> tuple[duckdb.DuckDBPyRelation, ReadOptions, tuple[str, ...]]:
    """The usual reader finds the layout from the first rows. DuckDB then refuses a later row that differs."""
    head = _read_head(files[0], options)
    found, names = head.detected, list(head.frame.columns)
    if found.encoding not in ("utf-8", "utf-8-sig") or found.separator is None or options.footer_rows:
        raise InputError(
            f"{quoted(files[0].name)} must be Parquet, or UTF-8 text with no footer, to be read from disk."
        )
    for file in files[1:]:
        other = _read_head(file, options)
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
        columns={f"c{position}": "VARCHAR" for position in range(len(names))},
    )
    blanks = ["", *(word.lower() for word in options.missing)]
    columns = [
        f"{_converted(f'c{position}', head.frame[name], found.decimal or '.', blanks)} AS {_sql(name, chr(34))}"
        for position, name in enumerate(names)
    ]
    return relation.project(", ".join(columns)), found, tuple(head.notes)


def _converted(column: str, head: pd.Series, mark: str, blanks: list[str]) -> str:
    numeric, dated = pd.api.types.is_numeric_dtype(head), pd.api.types.is_datetime64_any_dtype(head)
    words = ", ".join(map(_sql, [*blanks, *sorted(BLANK_WORDS)] if numeric or dated else blanks))
    value = f"CAST({column} AS TIMESTAMP)" if dated else column
    if numeric:
        grouped = _sql(rf"^\s*-?[1-9]\d{{0,2}}({re.escape(other_mark(mark))}\d{{3}})+({re.escape(mark)}\d*)?\s*$")
        # A mark that does not group thousands is made unreadable, so that the cast fails and names the value.
        thousands = f"CASE WHEN regexp_matches({column}, {grouped}) THEN '' ELSE '?' END"
        value = f"CAST(replace(replace({column}, {_sql(other_mark(mark))}, {thousands}), {_sql(mark)}, '.') AS DOUBLE)"
    return f"CASE WHEN lower(trim({column})) IN ({words}) THEN NULL ELSE {value} END"


def _sql(text: str, quote: str = "'") -> str:
    return quote + text.replace(quote, quote * 2) + quote
