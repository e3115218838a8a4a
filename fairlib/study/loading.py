"""`load`: from a path, a frame or an engine's table to a Dataset."""

import hashlib
import os
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from fairlib.io.files import parse_table, read_bytes
from fairlib.io.options import ReadOptions
from fairlib.study.dataset import Dataset
from fairlib.study.settings import Settings
from fairlib.study.source import PREVIEW_ROWS, Source, frame_source
from fairlib.table.limits import ENGINE_BYTES


def load(table: Any, *, settings: Settings | str | os.PathLike[str] | None = None, **choices: Any) -> Dataset:
    """Open a table and say what its columns mean.

    `table` is a file's path, a pattern such as "loans/*.parquet", a pandas or polars frame, a DuckDB relation or
    a Spark DataFrame. `choices` are fields of `Settings`, and override `settings`, which may be a file's path.

    >>> frame = pd.DataFrame({"sex": ["F", "M", "F"], "hired": ["yes", "no", None]})
    >>> load(frame, target="hired", protected=["sex"])
    <Dataset: 2 people; target “hired” is “yes”; protected “sex”>
    """
    chosen = stored_settings(settings).replace(**choices)
    return Dataset(open_source(table, chosen), chosen)


def stored_settings(settings: Settings | str | os.PathLike[str] | None) -> Settings:
    if settings is None or isinstance(settings, Settings):
        return settings or Settings()
    return Settings.from_toml(read_bytes(Path(settings)))


def open_source(table: Any, options: ReadOptions) -> Source:
    if isinstance(table, pd.DataFrame):
        return frame_source(table)
    if not isinstance(table, str | os.PathLike):
        return _engine_source(table, type(table).__name__)
    path = Path(table).expanduser()
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on names that are too long
        in_engine = "*" in str(path)
    else:
        in_engine = path.is_dir() or (path.stat().st_size > ENGINE_BYTES and ".xls" not in path.suffix.lower())
    if not in_engine:
        return bytes_source(read_bytes(path), path.name, options)
    from fairlib.io.large import digest, find_files, scan  # DuckDB loads only for large files

    files = find_files(path)
    relation, head = scan(files, options)
    source = replace(_engine_source(relation, path.name), sha256=cache(lambda: digest(files)))
    if head is None:
        return source
    return replace(source, detected=head.detected, notes=tuple(head.notes), quoted_in=head.quoted_in)


def bytes_source(content: bytes, name: str, options: ReadOptions) -> Source:
    table = parse_table(content, options, compact=True)
    pa.default_memory_pool().release_unused()  # the cells as text, which Arrow would hold on to
    return replace(
        frame_source(table.frame, name),
        sha256=cache(lambda: hashlib.sha256(content).hexdigest()),
        detected=table.detected,
        notes=tuple(table.notes),
        quoted_in=table.quoted_in,
        sheets=table.sheets,
    )


def _engine_source(native: Any, name: str) -> Source:
    from fairlib.table.engines import EngineRows  # narwhals loads only for engines

    rows = EngineRows.of(native)
    return Source(name, rows, cache(lambda: rows.head(PREVIEW_ROWS)))
