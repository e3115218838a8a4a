"""Which sheet of a workbook holds the table."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice

from fairlib.errors import InputError, listed, quoted
from fairlib.io.grid import HEAD_RECORDS, Record, find_layout
from fairlib.io.options import ReadOptions
from fairlib.io.row_fit import are_categories, mostly_numbers, values_in
from fairlib.table.labels import absent, find_name

Records = Callable[[str], Iterable[Record]]  # a sheet's filled rows
_FRONT_MATTER = re.compile(r"cover.*|(table of )?contents|read ?me|notes?|about|intro.*|instructions|metadata", re.I)
_MOST_OFFERED = 8
_TIMES_LONGER = 5


def sheet_remedies(names: Sequence[str]) -> dict[str, dict[str, str]]:
    return {f"Read the sheet {quoted(name)}": {"sheet": name} for name in names[:_MOST_OFFERED]}


def choose_sheet(names: Sequence[str], visible: Sequence[str], records: Records, options: ReadOptions) -> str:
    if options.sheet is None:
        first = visible[0] if visible else names[0]
        if options.sheet_columns and _shared(first, records, options) == len(options.sheet_columns):
            return first
        return _first_table(visible, records) or names[0]
    if options.sheet_columns:
        return _with_columns(names, visible, records, options)
    try:
        return find_name(options.sheet, names, "sheet", "The workbook")
    except InputError as error:
        raise InputError(error.problem, sheet_remedies(visible)) from None


def _first_table(visible: Sequence[str], records: Records) -> str | None:
    """A cover says so in its name, or has no column of one kind of value.

    A summary, such as a pivot table, is narrower and far shorter than its data.
    """
    fallback, chosen, length, width = None, None, 0, 0
    for name in sorted(visible, key=lambda name: bool(_FRONT_MATTER.fullmatch(name.strip()))):
        if length * _TIMES_LONGER > HEAD_RECORDS or (chosen and _FRONT_MATTER.fullmatch(name.strip())):
            break
        try:
            head = list(islice(records(name), HEAD_RECORDS))
        except InputError:
            if chosen:  # a sheet that is too large does not keep an earlier one from opening
                continue
            raise
        try:
            layout = find_layout(head, ReadOptions())
        except InputError:
            continue
        body = [cells for number, cells in head if number >= layout.first_row]
        columns = [values for i in range(len(layout.names)) if (values := values_in(body, i))]
        if len(columns) < 2:
            continue
        is_table = any(are_categories(values) or mostly_numbers(values, 0.6) for values in columns)
        if is_table and len(body) >= length * _TIMES_LONGER and len(columns) > width:
            chosen, length, width = name, len(body), len(columns)
        fallback = fallback or name
    return chosen or fallback


def _with_columns(names: Sequence[str], visible: Sequence[str], records: Records, options: ReadOptions) -> str:
    """The sheet of the stored name if it has most of the stored columns, else the one that has the most."""
    wanted = options.sheet_columns
    shared = partial(_shared, records=records, options=options)
    if options.sheet and options.sheet in names and shared(options.sheet) > len(wanted) / 2:
        return options.sheet
    counts = {name: shared(name) for name in visible}
    most = max(counts.values(), default=0)
    best = [name for name, count in counts.items() if count == most]
    if len(best) == 1 and (most > len(wanted) / 2 or len(visible) == 1):
        return best[0]
    made_for = f"Your choices were made on the sheet {quoted(options.sheet)}"
    if most > len(wanted) / 2:
        raise InputError(f"{made_for}, and {listed(best)} have its columns. Choose one.", sheet_remedies(best))
    raise InputError(f"{made_for}, and no sheet here has its columns {listed(wanted, 4)}.", sheet_remedies(visible))


def _shared(name: str, records: Records, options: ReadOptions) -> int:
    wanted = options.sheet_columns
    try:
        return len(wanted) - len(absent(wanted, find_layout(records(name), options).names))
    except InputError:
        return 0
