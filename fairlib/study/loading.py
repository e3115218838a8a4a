"""`load`: from a path, a frame or an engine's table to a Dataset."""

import hashlib
import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from fairlib.errors import InputError, quoted
from fairlib.io.files import can_stay_on_disk, parse_table, read_bytes
from fairlib.io.options import ReadOptions
from fairlib.io.values import read_frame
from fairlib.study.dataset import Dataset
from fairlib.study.settings import Settings
from fairlib.study.source import Source, engine_source, frame_source
from fairlib.table.limits import ENGINE_BYTES


def load(table: Any, *, settings: Settings | str | os.PathLike[str] | None = None, **choices: Any) -> Dataset:
    """Open a table and say what its columns mean.

    `table` is a file's path, a pattern such as "loans/*.parquet", a pandas or polars frame, a DuckDB relation or
    a Spark DataFrame. `choices` are fields of `Settings`, and override `settings`, which may be a file's path.

    >>> frame = pd.DataFrame({"sex": ["F", "M", "F"], "hired": ["yes", "no", None]})
    >>> load(frame, target="hired", protected=["sex"])
    <Dataset: 2 people; target hired is yes; protected “sex”>
    """
    chosen = stored_settings(settings).replace(**choices)
    return Dataset(open_source(table, chosen), chosen)


def stored_settings(settings: Settings | str | os.PathLike[str] | None) -> Settings:
    if settings is None or isinstance(settings, Settings):
        return settings or Settings()
    return Settings.from_toml(read_bytes(Path(settings)))


def open_source(table: Any, options: ReadOptions) -> Source:
    if isinstance(table, str | os.PathLike):
        return _file_source(Path(table).expanduser(), options)
    name = type(table).__name__
    if isinstance(table, pa.Table):
        table = table.to_pandas(date_as_object=False, ignore_metadata=True)
    if isinstance(table, pd.DataFrame):
        options.check_honoured((), "A frame")
        frame, reading = read_frame(table, options)
        return frame_source(frame, name, reading)
    from fairlib.io.engine_values import read_engine  # narwhals loads only for engines
    from fairlib.table.engines import EngineRows

    rows = EngineRows.of(table)
    options.check_honoured((), "An engine's table")
    return engine_source(name, *read_engine(rows, options))


def _file_source(path: Path, options: ReadOptions) -> Source:
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on names that are too long
        on_disk = "*" in str(path)
    else:
        on_disk = path.is_dir() or (path.stat().st_size > ENGINE_BYTES and can_stay_on_disk(path))
    if not on_disk:
        return bytes_source(read_bytes(path), path.name, options)
    from fairlib.io.large import digest, find_files, scan  # DuckDB loads only for large files

    files = find_files(path)
    if other := next((file for file in files if not can_stay_on_disk(file)), None):
        raise InputError(
            f"Files that are read together must all be Parquet, or all text, and {quoted(other.name)} is neither. "
            "Open it alone."
        )
    return replace(engine_source(path.name, *scan(files, options)), sha256=cache(lambda: digest(files)))


def bytes_source(content: bytes, name: str, options: ReadOptions) -> Source:
    table = parse_table(content, options, compact=True)
    pa.default_memory_pool().release_unused()  # the cells as text, which Arrow would hold on to
    source = frame_source(table.frame, name, table.reading)
    return replace(source, descriptions=table.descriptions, sha256=cache(lambda: hashlib.sha256(content).hexdigest()))
