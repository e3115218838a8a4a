"""Where a table ends: totals and notes stand below its last person."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairlib.errors import InputError
from fairlib.io.grid import FOOTER_ROWS, HEAD_RECORDS, Grid, excerpt
from fairlib.io.numbers import MARKS, read_numbers
from fairlib.io.options import ReadOptions, mark_of
from fairlib.io.row_fit import Fit, fit_of, mostly_numbers, values_in
from fairlib.table.labels import fold

TOTAL = re.compile(
    r"((grand |sub-?)?total[est]?( \w+| \(.*\))?|sum|summe|summa|suma|all|overall|(ins)?gesamt(ergebnis|summe)?"
    r"|(eind)?totaal|razem|(общий )?итого?|всего|[合総]計|[合总]计|합계) ?:?"
)
_SUMMARY = re.compile(r"\b((sub-?)?total[est]?|all|average|avg|mean|median|count|summe|ergebnis|totaal)\b")
_STATISTIC = re.compile(r"((\w+ )?(average|avg|median)( .*)?|mean( .*)?|(head)?count|minimum|maximum) ?:?")
_EXTREMES = {"min": np.less_equal, "max": np.greater_equal}  # also names, so every figure has to agree
_BARE_TOTAL = re.compile(r"(grand |sub-?)?total ?:?")
_FEWEST_SUMMED = 5  # among fewer rows, one is too often the sum of the others by chance
_FEWEST_ABOVE = 2
_FAR_ABOVE = 2  # times the largest figure
_ROUNDING = 1e-4


@dataclass(frozen=True)
class _Row:
    """One of the last rows, beside some of the rows above it."""

    position: int
    cells: list[str]
    above: list[list[str]]
    fits: list[Fit]

    @property
    def is_sparse(self) -> bool:
        return _filled(self.cells) < np.median([_filled(cells) for cells in self.above])

    @property
    def has_hole(self) -> bool:
        """It leaves a column blank that every other row fills."""
        return any(not cell and all(cells[i] for cells in self.above) for i, cell in enumerate(self.cells))

    @property
    def figures(self) -> list[int]:
        """The columns of numbers in which it has one."""
        numbers = (i for i, fit in enumerate(self.fits) if fit is Fit.NUMBER)
        return [i for i in numbers if mostly_numbers(values_in(self.above, i), 0.6)]

    def words(self, *fits: Fit) -> list[str]:
        return [cell for cell, fit in zip(self.cells, self.fits, strict=True) if fit in fits]


def footer_length(grid: Grid, options: ReadOptions) -> int:
    """How many of the last rows are not data. What is left out goes into the grid's notes and `detected`."""
    rows = options.footer_rows
    if rows is not None and options.footer_marks and _mark(grid, rows) not in options.footer_marks:
        grid.notes.append("Your choice of rows at the bottom was made for another ending, so it is set aside.")
        rows = None
    if rows is None:
        rows = _found(grid)
    elif rows and rows >= grid.cells.num_rows:
        raise InputError("No rows are left above the bottom rows that you left out. Leave out fewer.")
    elif rows:
        first = grid.cells.num_rows - rows
        start = f"from row {grid.row_at(first)}"
        doubt = " That row looks like the others, so check it." if Fit.KNOWN in _row(grid, first).fits else ""
        grid.notes.append(f"Left out what stands below the table, {start}, as you chose.{doubt}")
    marks = () if options.footer_rows is None else _mark(grid, rows)
    grid.detected = grid.detected.replace(footer_rows=rows or None, footer_marks=marks)
    return rows


def starts_with_total(grid: Grid) -> bool:
    """Some reports put the total first. It is judged as if it stood last, and has to add up."""
    length = grid.cells.num_rows
    if not grid.starts or length <= _FEWEST_SUMMED or not any(map(_says_total, _rows(grid, 0, 1)[0])):
        return False
    turned = replace(grid, cells=pa.concat_tables([grid.cells[1:], grid.cells[:1]]), starts=grid.ends)
    row = _row(turned, length - 1)
    return Fit.KNOWN not in row.fits and any(_is_sum(turned, row, i) for i in row.figures)


def closes_run(grid: Grid, start: int, position: int) -> bool:
    """Whether a row leaves a column blank and adds up the rows from `start`, as a subtotal does."""
    if position - start < _FEWEST_ABOVE:
        return False
    run = replace(grid, cells=grid.cells[start : position + 1], starts=True)
    row = _row(run, position - start)
    return row.has_hole and any(_is_sum(run, row, i) for i in row.figures)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _rows(grid: Grid, start: int, stop: int) -> list[list[str]]:
    columns = (column.to_pylist() for column in grid.cells[max(start, 0) : stop].columns)
    return [[(cell or "").strip() for cell in cells] for cells in zip(*columns, strict=True)]


def _row(grid: Grid, position: int) -> _Row:
    *above, cells = _rows(grid, position - HEAD_RECORDS, position + 1)
    totals = 0
    while len(above) > _FEWEST_ABOVE and "" in above[-1] and any(map(_is_row_label, above[-1])):
        above.pop()  # one total does not make the next look usual
        totals += 1
    fits = [fit_of(cell, values_in(above, i)) for i, cell in enumerate(cells)]
    if Fit.KNOWN not in fits:  # a rare category may be far above
        for i, column in enumerate(grid.cells.columns):
            if fits[i] is Fit.ODD and pc.index(column[: position - totals], cells[i]).as_py() >= 0:
                fits[i] = Fit.KNOWN
    return _Row(position, cells, above, fits)


def _mark(grid: Grid, rows: int) -> str:
    """Rows with a label of their own are the same in a later file but for their digits. Others are only themselves."""
    length = grid.cells.num_rows
    first = length - max(rows, 1)
    if first < 1:
        return ""
    row = _row(grid, first)
    if Fit.KNOWN in row.fits or not (row.words(Fit.ODD) or row.has_hole):
        return mark_of(_rows(grid, first - FOOTER_ROWS, length))
    return mark_of([[re.sub(r"[\d\W]+", "#", cell) for cell in cells] for cells in _rows(grid, first, length)])


def _found(grid: Grid) -> int:
    """The footer starts at the highest total or note that has no person below it."""
    length = grid.cells.num_rows
    start, kind, bare = None, "", None
    for position in range(length - 1, max(length - FOOTER_ROWS, _FEWEST_ABOVE) - 1, -1):
        row = _row(grid, position)
        if _is_total(grid, row):
            start, kind, bare = row, "totals row", None
        elif Fit.KNOWN in row.fits or not row.is_sparse:
            break
        elif _is_note(grid, row):
            start, kind, bare = row, "note", None
        elif Fit.NUMBER not in row.fits and start and kind == "note" and _is_sparsest(row):
            bare = row
        elif row.figures and Fit.ODD not in row.fits and start is None:
            break
    if start is None:
        return 0
    if bare and bare.position == start.position - 1:  # the first word of a note that runs over several rows
        start = bare
    below = length - start.position - 1
    more = f", and the {f'{below} rows' if below > 1 else 'row'} below it" if below else ""
    grid.notes.append(
        f"Left out the {kind} on row {grid.row_at(start.position)}, {_label(start)}{more}. "
        "To keep every row, leave out 0 rows at the bottom."
    )
    return below + 1


def _label(row: _Row) -> str:
    """Without figures or a possible name, since notes go into reports."""
    words = [word for word in row.words(Fit.ODD, Fit.NEW) if _says_total(word)] or row.words(Fit.ODD)
    return excerpt(words) if words else "which is unlike the rows above"


def _is_sparsest(row: _Row) -> bool:
    return _filled(row.cells) < min(map(_filled, row.above))


def _is_note(grid: Grid, row: _Row) -> bool:
    """Words that suit none of their columns, or any words that an empty row sets apart."""
    odd = " ".join(row.words(Fit.ODD))
    if Fit.NUMBER in row.fits:
        return odd.endswith(":") or (bool(odd) and grid.follows_gap(row.position))
    is_phrase = " " in odd or odd.endswith(":")
    return grid.follows_gap(row.position) or (is_phrase and Fit.NEW not in row.fits)


def _says_total(word: str) -> bool:
    return _is_only_label(word) or bool(_SUMMARY.search(fold(word)))


def _is_only_label(word: str) -> bool:
    return bool(TOTAL.fullmatch(fold(word)) or _STATISTIC.fullmatch(fold(word)))


def _is_bare_total(word: str) -> bool:
    return bool(_BARE_TOTAL.fullmatch(fold(word)))


def _is_row_label(word: str) -> bool:
    return _is_bare_total(word) or bool(_STATISTIC.fullmatch(fold(word))) or fold(word) in _EXTREMES


def _is_total(grid: Grid, row: _Row) -> bool:
    """Its label says so and it has no person's categories; or its numbers add up those above."""
    numbers = [i for i, fit in enumerate(row.fits) if fit is Fit.NUMBER]
    words = row.words(Fit.ODD, Fit.NEW)
    labels = list(filter(_says_total, words))
    if Fit.KNOWN in row.fits:
        if row.has_hole and any(map(_is_bare_total, labels)) and _sums_up(row):  # the total of one group
            return True
        return bool(labels) and any(_is_sum(grid, row, i) for i in numbers)
    unlike = Fit.ODD in row.fits or row.has_hole
    if row.has_hole and len(words) == 1 and _is_extreme(row, fold(words[0])):
        return True
    says_nothing_else = bool(words) and all(map(_is_only_label, words))
    if says_nothing_else and (unlike or any(TOTAL.fullmatch(fold(word)) for word in words)):
        return True
    # People are called Suma or Mean and work in Total Rewards, so such a word needs figures that agree.
    if labels and (any(map(_is_bare_total, labels)) or (unlike and (not row.figures or _sums_up(row)))):
        return True
    if not numbers or (row.position < _FEWEST_SUMMED and not labels):
        return False
    sums = (_is_sum(grid, row, i) for i in numbers)
    return any(sums) if unlike or labels else all(sums)


def _readings(row: _Row, column: int) -> list[tuple[np.ndarray, float]]:
    """The figures above and the row's own, under each decimal mark that can read it."""
    cells = pa.array([*(cells[column] for cells in row.above), row.cells[column]])
    readings = (
        values[~np.isnan(values)] for values in read_numbers(cells).numbers.values() if not np.isnan(values[-1])
    )
    return [(values[:-1], values[-1]) for values in readings]


def _is_extreme(row: _Row, word: str) -> bool:
    if word not in _EXTREMES or not row.figures:
        return False
    return all(any(_EXTREMES[word](last, above).all() for above, last in _readings(row, i)) for i in row.figures)


def _sums_up(row: _Row) -> bool:
    """Whether one of its figures is far above the others in its column, or is their mean or median."""
    for column in row.figures:
        for above, last in _readings(row, column):
            if len(set(above)) < _FEWEST_SUMMED:
                continue
            is_middle = np.isclose([above.mean(), np.median(above)], last, rtol=_ROUNDING).any()
            if is_middle or last > _FAR_ABOVE * above.max():
                return True
    return False


def _is_sum(grid: Grid, row: _Row, column: int) -> bool:
    """Where earlier blocks hold some of the rows, it has to be more than the sum of this block."""
    near = read_numbers(pa.array([*(cells[column] for cells in row.above), row.cells[column]])).numbers
    if not any(values[-1] > np.nanmedian([0, *values[:-1]]) and _is_largest(values) for values in near.values()):
        return False
    text = pc.ascii_trim_whitespace(grid.cells.column(column)[: row.position + 1]).combine_chunks().dictionary_encode()
    readings = read_numbers(text.dictionary)
    for mark in MARKS:
        values = readings.numbers[mark][text.indices.drop_null()]
        above, last = values[:-1], values[-1]
        total = np.nansum(above)
        fits = np.isclose(total, last, rtol=1e-6, atol=0.005) if grid.starts else last > total
        if fits and np.count_nonzero(above > 0) > 1:
            return True
    return False


def _is_largest(values: np.ndarray) -> bool:
    return not (values[:-1] > values[-1]).any()
