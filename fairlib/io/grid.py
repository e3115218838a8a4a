"""Find the table in a grid of text cells: its header, its data rows, and what stands above and below them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import median

import pyarrow as pa

from fairlib.errors import InputError, quoted
from fairlib.io.options import ReadOptions, mark_of
from fairlib.io.row_fit import NUMBER_LIKE, Fit, fit_of, mostly_numbers, values_in
from fairlib.table.labels import BLANK_WORDS, distinct_names, fold, tidy
from fairlib.table.limits import check_width

Record = tuple[int, list[str]]  # a row's number in the file, from 1, and its cells
HEAD_RECORDS = 300
FOOTER_ROWS = 40  # the most that are looked at for totals and notes
_MOST_HEADER_ROWS = 4
NO_ROWS = "The file has a header but no rows of data. Check that the export finished."
_USUAL_NAMES = frozenset({"id", "name", "sex", "gender", "race", "ethnicity", "age", "group", "status"})
_CODE = re.compile(r"[A-Z]+\d\w*")  # such as Q1 or B01003_001E


@dataclass(frozen=True)
class Layout:
    names: list[str]
    detected: ReadOptions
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
    last_rows: Sequence[int] = ()  # the numbers of the last rows, which `row_number` is slow to find
    broken: Mapping[int, str] = field(default_factory=dict)  # what is wrong with a last row, by its number

    def row_at(self, position: int) -> int:
        from_end = self.cells.num_rows - position
        return self.last_rows[-from_end] if from_end <= len(self.last_rows) else self.row_number(position)

    def follows_gap(self, position: int) -> bool:
        """Whether an empty row stands above one of the last rows, but not above the two before."""
        end = len(self.last_rows) - (self.cells.num_rows - position) + 1
        if end < 4:
            return False
        first, _, before, number = self.last_rows[end - 4 : end]
        return number - before > 1 and before - first == 2


def is_filled(cells: Sequence[str]) -> bool:
    return bool("".join(cells).strip())


def find_layout(records: Iterable[Record], options: ReadOptions) -> Layout:
    filled = (record for record in records if is_filled(record[1]))
    head = list(islice(filled, HEAD_RECORDS + (options.header_row or 0)))
    if not options.header_marks or not head:
        return _layout(head, options.header_row, options.header_rows)
    if options.header_row == 0:
        found = [0] if _header_mark(head[0][1], False) in options.header_marks else []
        found = found or ([0] if not _layout(head, None, None).detected.header_row else [])
    else:
        found = [number for number, cells in head if _header_mark(cells, True) in options.header_marks]
    if found:
        return _layout(head, options.header_row if options.header_row in found else found[0], options.header_rows)
    layout = _layout(head, None, None)
    layout.notes.append("Your choice of header rows was made for another header, so it is set aside.")
    return layout


def _header_mark(cells: list[str], has_header: bool) -> str:
    words = [tidy(cell) for cell in cells if cell.strip()]
    return mark_of(words if has_header else [bool(NUMBER_LIKE.fullmatch(word)) for word in words])


def _layout(records: list[Record], header_row: int | None, header_rows: int | None) -> Layout:
    head = [record for record in records if record[0] >= (header_row or 0)][:HEAD_RECORDS]
    if not head or (header_row and head[0][0] != header_row):
        where = f"Row {header_row} is empty, so it cannot be the header" if header_row else "The file is empty"
        raise InputError(f"{where}. A table needs a row of column names and rows of data.")
    check_width(int(median(len(cells) for _, cells in head)))
    rows = [[tidy(cell) for cell in cells] for _, cells in head]
    start = 0 if header_row else _first_table_row(rows)
    if header_row is None and header_rows != 1 and start and _completes(rows[start - 1], rows[start]):
        start -= 1
    if header_row is None:
        has_header = bool(header_rows) or _is_header(rows[start], rows[start + 1 :])
    else:
        has_header = header_row > 0
    height = (header_rows or _header_height(rows[start:])) if has_header else 0
    body = rows[start + height :]
    if not body:
        raise InputError(NO_ROWS)
    width = Counter(map(len, body)).most_common(1)[0][0]
    header = _joined(*rows[start : start + min(height, 2)]) if has_header else []
    if has_header:
        named = max(position for position, name in enumerate(header, 1) if name)
        padded = not any(is_filled(cells[len(header) :]) for cells in body if len(cells) == width)
        width = max(width, named) if padded and named <= width else len(header)
    given = (header + [""] * width)[:width]
    check_width(width)

    notes = []
    if start:
        notes.append(f"The table starts on row {head[start][0]}; the title {excerpt(rows[0])} is skipped.")
    if height > 1:
        notes.append(
            f"The header takes rows {head[start][0]} to {head[start + height - 1][0]}. "
            + ("" if header_rows else "If only the first is a header, say that it takes 1 row (header_rows).")
        )
    if not has_header:
        notes.append("The file has no header row, so its columns are numbered.")
    if repeated := [name for name, times in Counter(given).items() if name and times > 1]:
        notes.append(f"The column name {quoted(repeated[0])} is repeated; repeats are numbered.")
    detected = ReadOptions(
        header_row=head[start][0] if has_header else 0,
        header_rows=height or None,
        header_marks=(_header_mark(rows[start] if has_header else records[0][1], has_header),),
    )
    return Layout(distinct_names(given), detected, head[start + height][0], [note.strip() for note in notes])


def _spanned(names: list[str], width: int) -> list[int]:
    """The columns without a name that follow one with a name, as the answers to one question do."""
    first = next((i for i, name in enumerate(names) if name), width)
    return [i for i in range(first, width) if i >= len(names) or not names[i]]


def _completes(upper: list[str], lower: list[str]) -> bool:
    """Whether two rows name the columns between them. A title would stand at the left, and name none."""
    named = [i for i, cell in enumerate(upper[: len(lower)]) if cell]
    is_spread = len(named) > 1 and named[-1] > 1 and not any(map(NUMBER_LIKE.fullmatch, upper))
    return is_spread and any(not lower[i] for i in named)


def _header_height(rows: list[list[str]]) -> int:
    most = min(_MOST_HEADER_ROWS, len(rows) - 1)
    height = 1
    while height < most and _labels_columns(rows[0], rows[height], rows[most:]):
        height += 1
    return height


def _labels_columns(names: list[str], row: list[str], below: list[list[str]]) -> bool:
    """Whether a row under the names is more of the header: nothing in it is like the data, and enough is unlike."""
    below = [cells for cells in below if cells != names]
    spanned = _spanned(names, len(row))
    options = {i for last in spanned if row[last] for i in (last - 1, last)}  # whose cells repeat their label
    fits = {i: fit_of(cell, values_in(below, i)) for i, cell in enumerate(row) if i not in options}
    if row == names or Fit.NUMBER in fits.values() or Fit.KNOWN in fits.values():
        return False
    if options and _completes(names, row):
        return True
    odd = [i for i, fit in fits.items() if fit is Fit.ODD and i < len(names)]
    over_numbers = [i for i in odd if mostly_numbers(values_in(below, i), 0.6)]
    repeats = len({row[i] for i in odd}) < len(odd) or any(row[i] == names[i] for i in odd)
    if any(_CODE.fullmatch(names[i]) for i in over_numbers):
        return True
    return len(odd) > 1 and (bool(over_numbers) or repeats or all(_CODE.fullmatch(names[i]) for i in odd))


def _joined(upper: list[str], lower: Sequence[str] = ()) -> list[str]:
    """The upper row names the columns. Where one name spans several, the lower row tells them apart."""
    names = upper + [""] * (len(lower) - len(upper))
    spanned, question = {i for i in _spanned(upper, len(lower)) if lower[i]}, ""
    for i, label in enumerate(lower):
        question = names[i] or question
        if label and (not names[i] or i + 1 in spanned):
            names[i] = f"{question}: {label}" if question else label
    return names


def data_records(records: Iterable[Record], layout: Layout) -> Iterator[Record]:
    return (record for record in records if record[0] >= layout.first_row and is_filled(record[1]))


def misfit(record: Record, width: int) -> str | None:
    """What is wrong with a row that is not as wide as the table. That is an error, never a guess."""
    number, cells = record
    if len(cells) >= width and not is_filled(cells[width:]):
        return None
    return (
        f"Row {number} has {len(cells)} field{'s' * (len(cells) > 1)} where the table has {width}: "
        f"{excerpt(cells)}. Correct that row, or choose another separator or header row."
    )


def excerpt(cells: Sequence[str]) -> str:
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
        if values := values_in(below, position):
            yield cell, values


def _could_be_a_value(cell: str, values: list[str]) -> bool:
    """Whether a word comes again below, or is one short code among others, as ID (Idaho) is."""
    return cell in values or (
        cell.isupper() and all(v.isalpha() and v.isupper() and len(v) == len(cell) for v in values)
    )


def _names_columns(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is all words, none of which comes again in its column."""
    return not any(map(NUMBER_LIKE.fullmatch, row)) and not any(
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
        if mostly_numbers(values):
            if not NUMBER_LIKE.fullmatch(cell):
                return True
            numeric = True
        elif len(keys := set(map(fold, values))) <= len(values) / 2:
            recurring.append(fold(cell) in keys)
    if row == [str(position) for position in range(len(row))] and len(row) > 2:
        return True
    if numeric:
        return bool(recurring) and not any(recurring)
    return sum(recurring) <= len(recurring) / 2  # a column named Hired may well hold “Hired”
