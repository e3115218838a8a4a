"""Find the table in a grid of text cells: its header, its data rows, and what stands above and below them."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import median

import pyarrow as pa

from fairlib.errors import InputError, quoted
from fairlib.io.options import ReadOptions
from fairlib.table.labels import BLANK_WORDS, distinct_names, fold, tidy
from fairlib.table.limits import check_width

Record = tuple[int, list[str]]  # a row's number in the file, from 1, and its cells
HEAD_RECORDS = 300
NO_ROWS = "The file has a header but no rows of data. Check that the export finished."
_USUAL_NAMES = frozenset({"id", "name", "sex", "gender", "race", "ethnicity", "age", "group", "status"})
_NUMBER_LIKE = re.compile(r"[^\w<>=]{0,3}\d[\d.,:/'’ \u00a0\u202f-]*([eE][+-]?\d+)?[^\w+]{0,3}")


@dataclass(frozen=True)
class Layout:
    names: list[str]
    header: list[str]  # as written; empty if there is none
    header_row: int
    first_row: int  # data starts on this row
    notes: list[str]


@dataclass
class Grid:
    """A table, or a block of its rows, whose cells are as the file has them."""

    cells: pa.Table
    row_number: Callable[[int], int]  # from a position in `cells` to the row in the file
    detected: ReadOptions
    notes: list[str] = field(default_factory=list)
    typed: frozenset[str] = frozenset()  # columns that the file stores as numbers, which have no decimal mark
    sheets: tuple[str, ...] = ()
    starts: bool = True  # a long file comes in several blocks
    ends: bool = True
    place: str = ""  # names the file, where there are several


def is_filled(cells: Sequence[str]) -> bool:
    return bool("".join(cells).strip())


def find_layout(records: Iterable[Record], header_row: int | None) -> Layout:
    skipped = (record for record in records if is_filled(record[1]) and record[0] >= (header_row or 0))
    head = list(islice(skipped, HEAD_RECORDS))
    if not head or (header_row and head[0][0] != header_row):
        where = f"Row {header_row} is empty, so it cannot be the header" if header_row else "The file is empty"
        raise InputError(f"{where}. A table needs a row of column names and rows of data.")
    check_width(int(median(len(cells) for _, cells in head)))
    rows = [[tidy(cell) for cell in cells] for _, cells in head]
    start = 0 if header_row else _first_table_row(rows)
    has_header = bool(header_row) if header_row is not None else _is_header(rows[start], rows[start + 1 :])
    body = rows[start + has_header :]
    if not body:
        raise InputError(NO_ROWS)
    width = Counter(map(len, body)).most_common(1)[0][0]
    header = rows[start] if has_header else []
    if has_header:
        named = max(position for position, name in enumerate(header, 1) if name)
        padded = not any(is_filled(cells[len(header) :]) for cells in body if len(cells) == width)
        width = max(width, named) if padded and named <= width else len(header)
    given = (header + [""] * width)[:width]
    check_width(width)

    notes = []
    if start:
        notes.append(f"The table starts on row {head[start][0]}; the title {_excerpt(rows[0])} is skipped.")
    if not has_header:
        notes.append("The file has no header row, so its columns are numbered.")
    if repeated := [name for name, times in Counter(given).items() if name and times > 1]:
        notes.append(f"The column name {quoted(repeated[0])} is repeated; repeats are numbered.")
    return Layout(distinct_names(given), header, head[start][0] * has_header, head[start + has_header][0], notes)


def data_records(
    records: Iterable[Record], layout: Layout, footer_rows: int | None, notes: list[str]
) -> Iterator[Record]:
    """The data rows, each as wide as the table. A row of another width is an error, never a guess."""
    width, waiting = len(layout.names), deque[Record]()
    filled = (record for record in records if record[0] >= layout.first_row and is_filled(record[1]))
    for record in filled:
        waiting.append(record)
        if len(waiting) <= (footer_rows or 0):
            continue
        number, cells = waiting.popleft()
        if len(cells) < width or is_filled(cells[width:]):
            to_end = 1 + len(waiting) + sum(1 for _ in islice(filled, 6))
            raise InputError(
                f"Row {number} has {len(cells)} field{'s' * (len(cells) > 1)} where the table has {width}: "
                f"{_excerpt(cells)}. Correct that row, or choose another separator or header row.",
                footer_remedy(to_end) if to_end <= 5 + (footer_rows or 0) else None,
            )
        yield number, cells[:width]
    if waiting:
        notes.append(footer_note(waiting[0][0]))


def footer_note(row: int) -> str:
    return f"Left out what stands below the table, from row {row}, as you chose."


def footer_remedy(rows: int) -> dict[str, dict[str, int]]:
    return {"Leave out the last row" if rows == 1 else f"Leave out the last {rows} rows": {"footer_rows": rows}}


def _excerpt(cells: Sequence[str]) -> str:
    return quoted(", ".join(cell for cell in cells if cell.strip()))


def _first_table_row(rows: list[list[str]]) -> int:
    """Skip titles: rows that fill few of the columns, and rows above a fuller one that reads as a header."""
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = median(filled[len(filled) // 2 :])
    start = next(i for i, count in enumerate(filled) if count > usual / 2)
    for later in range(start + 1, min(start + 12, len(rows) - 1)):
        if filled[later] > filled[start] and _names_columns(rows[later], rows[later + 1 :]):
            return later
        if filled[later] > filled[start] or filled[start] >= usual:
            break
    return start


def _columns_below(row: list[str], below: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    below = [cells for cells in below if cells != row]  # joined files repeat their header
    for position, cell in enumerate(row):
        values = [cells[position] for cells in below if position < len(cells) and cells[position]]
        if values := [value for value in values if value.casefold() not in BLANK_WORDS]:
            yield cell, values


def _mostly_numbers(values: list[str]) -> bool:
    return sum(bool(_NUMBER_LIKE.fullmatch(value)) for value in values[:50]) > 0.8 * len(values[:50])


def _could_be_a_value(cell: str, values: list[str]) -> bool:
    """Whether a word comes again below, or is one short code among others, as ID (Idaho) is."""
    return cell in values or (
        cell.isupper() and all(v.isalpha() and v.isupper() and len(v) == len(cell) for v in values)
    )


def _names_columns(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is all words, none of which comes again in its column."""
    return not any(map(_NUMBER_LIKE.fullmatch, row)) and not any(
        cell in values for cell, values in _columns_below(row, below)
    )


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """A word above numbers makes a header; a value that comes again below it makes a data row."""
    recurring, numeric = [], False
    for cell, values in _columns_below(row, below):
        if not cell or fold(cell) in BLANK_WORDS:
            continue
        if fold(cell) in _USUAL_NAMES and not _could_be_a_value(cell, values):
            return True
        if _mostly_numbers(values):
            if not _NUMBER_LIKE.fullmatch(cell):
                return True
            numeric = True
        elif len(keys := set(map(fold, values))) <= len(values) / 2:
            recurring.append(fold(cell) in keys)
    if row == [str(position) for position in range(len(row))] and len(row) > 2:
        return True
    if numeric:
        return bool(recurring) and not any(recurring)
    return sum(recurring) <= len(recurring) / 2  # a column named Hired may well hold “Hired”
