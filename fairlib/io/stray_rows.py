"""Rows inside a grid that are not data: empty ones, repeated headers, totals, subtotals and footnotes."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairlib.errors import InputError, quoted
from fairlib.io.grid import Grid, footer_remedy
from fairlib.io.numbers import MARKS, read_numbers
from fairlib.io.options import ReadOptions
from fairlib.table.labels import fold

TOTAL = re.compile(
    r"((grand |sub-?)?total[est]?( \w+| \(.*\))?|sum|summe|summa|suma|all|overall|(ins)?gesamt(ergebnis|summe)?"
    r"|(eind)?totaal|razem|(общий )?итого?|всего|[合総]計|[合总]计|합계) ?:?"
)
SUBTOTAL = re.compile(r"(.+) (Total|Subtotal|Ergebnis|Summe|Totale|Totaal)")
_FOOTNOTE = re.compile(r"(\S+ ){6}|(?=(\S+ ){3}).*([:*©\d]| [-–] )")  # too long or too marked for a name
_ROWS_CHECKED = 3


def drop_stray_rows(grid: Grid, options: ReadOptions) -> None:
    names = grid.cells.column_names
    empty = _rows_spelling(grid.cells, [""] * len(names))
    if len(empty):  # files number their rows without these already
        grid.cells = _without(grid.cells, empty)
    if options.footer_rows is None and grid.ends:
        _check_for_totals(grid)
        _drop_footnotes(grid)
    header = ["" if name == f"Column {position}" else name for position, name in enumerate(names, 1)]
    headers = _rows_spelling(grid.cells, header)
    if len(headers):
        grid.notes.append(f"Left out {len(headers):,} repeats of the header, from row {grid.row_number(headers[0])}.")
        _leave_out(grid, headers)
    subtotals = _subtotals(grid.cells)
    if len(subtotals) and not (grid.starts and grid.ends):
        raise InputError(
            f"Row {grid.row_number(subtotals[0])} is a subtotal. Remove the subtotals from so long a file."
        )
    if len(subtotals):
        grid.notes.append(f"Left out {len(subtotals):,} rows of subtotals, from row {grid.row_number(subtotals[0])}.")
        _leave_out(grid, subtotals)


def _leave_out(grid: Grid, rows: np.ndarray) -> None:
    kept, row_number = np.delete(np.arange(grid.cells.num_rows), rows), grid.row_number
    grid.cells, grid.row_number = _without(grid.cells, rows), lambda position: row_number(kept[position])


def _subtotals(cells: pa.Table) -> np.ndarray:
    """Excel closes each run of a value, such as Sales, with a row "Sales Total". One of them stands near the end."""
    for column in cells.columns:
        last = (SUBTOTAL.fullmatch(text or "") for text in column[-_ROWS_CHECKED:].to_pylist())
        if ending := next((found[2] for found in last if found), None):
            text = column.to_pandas()
            rows = np.flatnonzero(text == text.ffill().shift() + f" {ending}")
            if len(rows) == text.str.endswith(f" {ending}").sum() - text.str.lower().str.fullmatch(TOTAL.pattern).sum():
                return rows
    return np.array([], int)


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


def _drop_footnotes(grid: Grid) -> None:
    """A sentence that stands alone in one of the last rows, as a title does in the first."""
    for _ in range(_ROWS_CHECKED):
        last = grid.cells.num_rows - 1
        if last < 2 or grid.cells.num_columns < 3:
            return
        first, *others = ((column[last].as_py() or "").strip() for column in grid.cells.columns)
        if any(others) or not _FOOTNOTE.match(first) or pc.index(grid.cells.column(0), first).as_py() < last:
            return
        grid.notes.append(f"The footnote on row {grid.row_number(last)} is skipped.")
        _leave_out(grid, np.array([last]))


def _check_for_totals(grid: Grid) -> None:
    length = grid.cells.num_rows
    for position in range(max(length - _ROWS_CHECKED, 2), length):
        row = [(column[position].as_py() or "").strip() for column in grid.cells.columns]
        if _is_labelled_total(grid.cells, position, row) or _is_bare_total(grid, position, row):
            raise InputError(
                f"Row {grid.row_number(position)} looks like a totals row, not a person: "
                f"{quoted(', '.join(filter(None, row)))}.",
                footer_remedy(length - position) | {"It is data, so keep it": {"footer_rows": 0}},
            )


def _is_labelled_total(cells: pa.Table, position: int, row: list[str]) -> bool:
    """Its first word is a word for a total, which the rows above do not use as a category."""
    column, text = next((column, text) for column, text in zip(cells.columns, row, strict=True) if text)
    return bool(TOTAL.fullmatch(fold(text))) and pc.index(column[:position], text).as_py() < 0


def _is_bare_total(grid: Grid, position: int, row: list[str]) -> bool:
    """It has no label, and each of its numbers is the sum of those above, or more if some are in earlier blocks."""
    filled = [column for column, text in zip(grid.cells.columns, row, strict=True) if text]
    if row[0] or position < 5 or not read_numbers(pa.array(list(filter(None, row)))).numeric.all():
        return False

    def is_sum(values: np.ndarray) -> bool:
        above, last = values[:-1], values[-1]
        fits = np.isclose(np.nansum(above), last) if grid.starts else last > np.nansum(above)
        return bool(fits and np.count_nonzero(above > 0) > 1)

    readings = (read_numbers(pc.ascii_trim_whitespace(column[: position + 1]).combine_chunks()) for column in filled)
    return all(any(is_sum(reading.numbers[mark]) for mark in MARKS) for reading in readings)
