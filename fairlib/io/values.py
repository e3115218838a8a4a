"""From a Grid to values: find the spellings, decide what they mean, and read the cells."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairlib.errors import InputError, listed
from fairlib.io.cells import SAMPLE, Cells, looks_like, without_missing
from fairlib.io.grid import Grid
from fairlib.io.meanings import DoubtError, Meaning, decide, notes_on
from fairlib.io.options import ReadOptions
from fairlib.table.labels import distinct_names, fold, is_blank_word, to_label
from fairlib.table.rows import MANY_ROWS, in_threads

T = TypeVar("T")
Grids = Callable[[], Iterable[Grid]]  # reads a table's cells afresh, block by block
_LARGEST_WHOLE = 1e15


@dataclass(frozen=True)
class Reading:
    """How a table was read."""

    detected: ReadOptions = field(default_factory=ReadOptions)
    notes: list[str] = field(default_factory=list)
    quoted_in: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    unreadable: Mapping[str, Callable[[], InputError]] = field(default_factory=dict)  # finding the row takes time
    sheets: tuple[str, ...] = ()


def cells_of(table: pa.Table, options: ReadOptions) -> dict[str, Cells]:
    found = in_threads(lambda column: Cells(column, options.missing), table.columns, table.num_rows > MANY_ROWS)
    return dict(zip(table.column_names, found, strict=True))


def in_each(cells: Mapping[str, Cells], work: Callable[[str], T]) -> dict[str, T]:
    long = any(len(column.text) > MANY_ROWS for column in cells.values())
    return dict(zip(cells, in_threads(work, cells, long), strict=True))


def kept_columns(meanings: Mapping[str, Meaning]) -> list[str]:
    """All but those with neither a name nor a value."""
    return [name for i, (name, found) in enumerate(meanings.items(), 1) if not found.empty or name != f"Column {i}"]


def reading_of(meanings: Mapping[str, Meaning], mark: str | None, grid: Grid | None, again: Grids) -> Reading:
    quoted_in = notes_on(meanings)
    notes = [*(grid.notes if grid else ()), *quoted_in]
    if empty := [name for name in kept_columns(meanings) if meanings[name].empty]:
        notes.append(f"There are no values in {listed(empty)}.")
    unreadable = {name: cache(partial(_located, m.doubt, again)) for name, m in meanings.items() if m.doubt}
    detected = (grid.detected if grid else ReadOptions()).replace(decimal=mark)
    return Reading(detected, notes, quoted_in, unreadable, grid.sheets if grid else ())


def _located(doubt: DoubtError, again: Grids) -> InputError:
    for grid in again():
        position = pc.index(pc.utf8_trim_whitespace(grid.cells[doubt.column]), doubt.spelling).as_py()
        if position >= 0:
            return doubt.refusal(f"{grid.place}Row {grid.row_number(position)}")
    return doubt.refusal()


def read_values(grid: Grid, options: ReadOptions, again: Grids, compact: bool) -> tuple[pd.DataFrame, Reading]:
    """With `compact`, labels become categoricals. Columns that the format stores with a type keep it."""
    names = grid.cells.column_names
    cells = cells_of(grid.cells.select([name for name in names if _is_text(grid.cells[name].type)]), options)
    spellings = in_each(cells, lambda name: cells[name].spellings())
    meanings, mark = decide(spellings, options, grid.detected.separator, grid.typed)
    columns = in_each(cells, lambda name: as_series(meanings[name].read(cells[name]), compact))
    for name in set(names) - set(cells):
        stored = without_missing(grid.cells[name], options.missing).to_pandas(date_as_object=False)
        as_text = fold(name) in map(fold, options.text_columns)
        columns[name] = stored.map(to_label, na_action="ignore").astype("str") if as_text else stored
    dropped = set(meanings) - set(kept_columns(meanings))
    frame = pd.DataFrame({name: columns[name] for name in names if name not in dropped}, copy=False)
    return frame, reading_of(meanings, mark, grid, again)


def as_series(values: pa.Array | pa.ChunkedArray, compact: bool = False) -> pd.Series:
    if pa.types.is_dictionary(values.type) and not compact:
        values = values.cast(pa.large_string())
    series = values.to_pandas()
    return series.astype("int64") if series.dtype == float and _are_whole(series.to_numpy()) else series


def _are_whole(numbers: np.ndarray) -> bool:
    whole = all((part == part.round()).all() for part in (numbers[:SAMPLE], numbers))
    return whole and len(numbers) > 0 and np.abs(numbers).max() < _LARGEST_WHOLE


def _is_text(stored: pa.DataType) -> bool:
    return pa.types.is_string(stored) or pa.types.is_large_string(stored)


def plain_types(table: pa.Table) -> pa.Table:
    """Without dictionaries and views, which are ways to store a value and say nothing of it."""
    types = [stored.value_type if pa.types.is_dictionary(stored) else stored for stored in table.schema.types]
    types = [pa.large_string() if pa.types.is_string_view(stored) else stored for stored in types]
    return table.cast(pa.schema(zip(table.column_names, types, strict=True)))


def may_be_values(sample: pd.Series) -> bool:
    """Whether text may spell numbers or dates. Plain labels need no reading, and a large frame has many."""
    words = [word for word in set(sample.tolist()) if isinstance(word, str) and word]
    if all(map(is_blank_word, words)):
        return True
    has_digits = any(map(str.isdecimal, "".join(words)))
    return has_digits and looks_like(words, share=0) != "text"


def read_frame(frame: pd.DataFrame, options: ReadOptions) -> tuple[pd.DataFrame, Reading]:
    """A frame's text is read as a file's is."""
    frame = frame.set_axis(distinct_names(map(to_label, frame.columns)), axis=1)
    columns = {}
    for name, column in frame.items():
        values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
        sample = pd.Series(values.array[:: max(1, len(values) // SAMPLE)])
        is_text = pd.api.types.infer_dtype(sample.astype(object).dropna()) == "string"
        if (options.missing and column.dtype == object) or (is_text and may_be_values(sample)):
            columns[name] = pa.array(column.astype("str"))
        elif options.missing:
            columns[name] = pa.array(column)
    if not columns or not len(frame):
        return frame, Reading()
    grid = Grid(plain_types(pa.table(columns)), lambda position: position + 1, ReadOptions())
    read, reading = read_values(grid, options, lambda: [grid], compact=True)
    for name, column in read.items():
        frame[name] = column.array
    return frame, reading
