"""Rows inside a grid that are not data: empty ones, repeated headers, totals, subtotals and footnotes."""

import re
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairlib.errors import InputError
from fairlib.io.footer import TOTAL, closes_run, footer_length, starts_with_total
from fairlib.io.grid import FOOTER_ROWS, Grid
from fairlib.io.options import ReadOptions

SUBTOTAL = re.compile(r"(.+) (Total|Subtotal|Ergebnis|Summe|Totale|Totaal)")
_RUN_TOTAL = r"(?i)^\s*((sub-?)?total\b.*|.* (sub-?)?total:?\s*)$"
_MOST_RUNS = 500  # more are a department with such a name, and slow to add up
_MOST_OFFERED = 5  # rows that a refusal offers to leave out


def drop_stray_rows(grid: Grid, options: ReadOptions) -> None:
    names = grid.cells.column_names
    empty = _rows_spelling(grid.cells, [""] * len(names))
    if len(empty):  # files number their rows without these already
        grid.cells = _without(grid.cells, empty)
    subtotal_word = _subtotal_word(grid.cells)
    run_totals = _run_totals(grid)
    if grid.ends and grid.cells.num_rows:
        _drop_footer(grid, options)
    run_totals = run_totals[run_totals < grid.cells.num_rows]
    header = ["" if name == f"Column {position}" else name for position, name in enumerate(names, 1)]
    headers = _rows_spelling(grid.cells, header)
    run_totals = run_totals - np.searchsorted(headers, run_totals)  # their places once the headers are gone
    if len(headers):
        grid.notes.append(f"Left out {len(headers):,} repeats of the header, from row {grid.row_number(headers[0])}.")
        _leave_out(grid, headers)
    subtotals = _subtotals(grid.cells, *subtotal_word) if subtotal_word else run_totals
    if len(subtotals) and not (grid.starts and grid.ends):
        raise InputError(
            f"Row {grid.row_number(subtotals[0])} is a subtotal. Remove the subtotals from so long a file."
        )
    if len(subtotals):
        rows = "1 row" if len(subtotals) == 1 else f"{len(subtotals):,} rows"
        grid.notes.append(f"Left out {rows} of subtotals, from row {grid.row_number(subtotals[0])}.")
        _leave_out(grid, subtotals)
    if starts_with_total(grid):
        grid.notes.append(f"Left out the totals row on row {grid.row_number(0)}, which adds up the rows below it.")
        _leave_out(grid, np.array([0]))


def _drop_footer(grid: Grid, options: ReadOptions) -> None:
    length = grid.cells.num_rows
    kept = length - footer_length(grid, options)
    for from_end, number in enumerate(grid.last_rows, -len(grid.last_rows)):
        if number in grid.broken and length + from_end < kept:
            action = "Leave out the last row" if from_end == -1 else f"Leave out the last {-from_end} rows"
            near_end = kept - (length + from_end) <= _MOST_OFFERED
            raise InputError(grid.broken[number], {action: {"footer_rows": -from_end}} if near_end else None)
    grid.cells, grid.last_rows = grid.cells[:kept], ()


def _leave_out(grid: Grid, rows: np.ndarray) -> None:
    kept, row_number = np.delete(np.arange(grid.cells.num_rows), rows), grid.row_number
    grid.cells, grid.row_number = _without(grid.cells, rows), lambda position: row_number(kept[position])


def _subtotal_word(cells: pa.Table) -> tuple[int, str] | None:
    """Excel closes each run of a value, such as Sales, with a row "Sales Total". One of them stands near the end."""
    for position, column in enumerate(cells.columns):
        for before, text in pairwise(column[-FOOTER_ROWS:].drop_null().to_pylist()):
            if (found := SUBTOTAL.fullmatch(text)) and found[1] == before:
                return position, found[2]
    return None


def _run_totals(grid: Grid) -> np.ndarray:
    """Rows such as "Subtotal" that add up the rows since the last one. One of them stands near the end."""
    for column in grid.cells.columns:
        if not pc.any(pc.match_substring_regex(column[-FOOTER_ROWS:], _RUN_TOTAL)).as_py():
            continue
        labelled = np.flatnonzero(pc.fill_null(pc.match_substring_regex(column, _RUN_TOTAL), False)).tolist()
        runs = [(before + 1, row) for before, row in pairwise([-1, *labelled]) if row - before > 1]
        found = [row for start, row in runs if closes_run(grid, start, row)] if len(runs) <= _MOST_RUNS else []
        if len(found) > 1:  # one alone is the table's total
            return np.array(found)
    return np.array([], int)


def _subtotals(cells: pa.Table, column: int, word: str) -> np.ndarray:
    text = cells.column(column).to_pandas()
    rows = np.flatnonzero(text == text.ffill().shift() + f" {word}")
    labelled = text.str.endswith(f" {word}", na=False) & ~text.str.lower().str.fullmatch(TOTAL.pattern, na=False)
    return rows if len(rows) == labelled.sum() else rows[:0]


def _rows_spelling(cells: pa.Table, wanted: list[str]) -> np.ndarray:
    rows = None
    for column, text in zip(cells.columns, wanted, strict=True):
        part = column if rows is None else column.take(rows)
        same = np.flatnonzero(pc.fill_null(pc.equal(pc.ascii_trim_whitespace(part), text), not text))
        rows = same if rows is None else rows[same]
        if not len(rows):
            break
    return np.asarray(rows)


def _without(cells: pa.Table, rows: np.ndarray) -> pa.Table:
    kept = np.ones(cells.num_rows, bool)
    kept[rows] = False
    return cells.filter(kept)
