"""A sheet of an Excel or OpenDocument workbook to a Grid."""

import io
import re
import struct
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from fairlib.errors import InputError, listed, quoted
from fairlib.io.grid import Grid, Record, data_records, find_layout, is_filled
from fairlib.io.numbers import read_numbers
from fairlib.io.options import ReadOptions
from fairlib.io.sheets import choose_sheet, sheet_remedies
from fairlib.io.xlsx_parts import AS_CSV, PERCENT, Looks, check_cells, check_size, looks_of, repacked
from fairlib.table.labels import to_label

Rows = dict[int, list[Any]]  # the filled rows by their number, from 1
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ParseError, KeyError)
_XLS_DIMENSIONS = re.compile(rb"\x00\x02\x0e\x00(..\x00\x00..[\x00\x01]\x00....)\x00\x00", re.DOTALL)
_COLUMNS_REMEMBERED = 12


def read_workbook(content: bytes, options: ReadOptions) -> Grid:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        book = _open(content, archive)
        sheet = lru_cache(maxsize=1)(lambda name: _load(book, name))  # each may be as large as the limit
        sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        if not sheets:
            raise InputError("The workbook has no sheet of cells. Open the one that holds the table.")
        visible = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
        names = [about.name for about in sheets]
        name = choose_sheet(names, visible, lambda name: _records(_rows(sheet(name))), options)
        rows = dict(_rows(sheet(name)))
        looks = looks_of(archive, name) if archive else Looks()
    except PasswordError:
        raise InputError(f"The workbook is protected. Remove its password. {AS_CSV}") from None
    except _DAMAGE as error:
        raise InputError(f"This is not a workbook that can be opened ({error}). Copy it again. {AS_CSV}") from None
    _fill_merged(rows, sheet(name))
    others = [other for other in names if other != name]
    try:
        grid = _grid(rows, looks, options)
    except InputError as error:
        raise InputError(f"Sheet {quoted(name)}: {error.problem}", sheet_remedies(others)) from None
    if others and options.sheet is None:
        grid.notes.append(f"Read the sheet {quoted(name)}; the workbook also has {listed(others)}.")
    elif options.sheet_columns and options.sheet != name:
        grid.notes.append(f"Read the sheet {quoted(name)} in place of {quoted(options.sheet)}.")
    grid.detected = grid.detected.replace(sheet=name, sheet_columns=grid.cells.column_names[:_COLUMNS_REMEMBERED])
    grid.sheets = tuple(names)
    return grid


def _open(content: bytes, archive: zipfile.ZipFile | None) -> CalamineWorkbook:
    if archive is None:
        for dimensions in _XLS_DIMENSIONS.findall(content):  # an .xls loads every sheet as it opens
            top, bottom, left, right = struct.unpack("<IIHH", dimensions)
            check_cells(max(bottom - top, 0) * (right - left))
        return CalamineWorkbook.from_filelike(io.BytesIO(content))
    check_size(archive)
    return CalamineWorkbook.from_filelike(io.BytesIO(repacked(archive)))


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    check_cells(sheet.height * sheet.width)
    return sheet


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[Any]]]:
    if sheet.start is None:
        return
    margin = [""] * sheet.start[1]
    for number, row in enumerate(sheet.iter_rows(), 1):
        if row.count("") < len(row):
            yield number, margin + row


def _records(rows: Iterable[tuple[int, list[Any]]]) -> Iterator[Record]:
    records = ((number, [_as_text(value) for value in row]) for number, row in rows)
    return (record for record in records if is_filled(record[1]))


def _fill_merged(rows: Rows, sheet: CalamineSheet) -> None:
    """A cell merged downward holds for each of its rows."""
    try:
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return
    for (top, left), (bottom, _) in merged:
        for number in range(top + 2, bottom + 2):
            if number in rows and top + 1 in rows:
                rows[number][left : left + 1] = rows[top + 1][left : left + 1]


def _grid(rows: Rows, looks: Looks, options: ReadOptions) -> Grid:
    records = list(_records(rows.items()))
    layout = find_layout(records, options)
    kept = list(data_records(records, layout))
    numbers, notes = [number for number, _ in kept], list(layout.notes)
    if hidden := len(looks.hidden_rows.intersection(numbers)):
        notes.append(f"Rows that the sheet hides or filters out are read too: {hidden:,} of {len(numbers):,}.")
    columns, typed = {}, []
    for i, name in enumerate(layout.names):
        stored, text = [rows[number][i] for number in numbers], [cells[i] or None for _, cells in kept]
        if any(type(value) is float for value in stored):
            if _has_numbers_as_text(stored):
                text = [_without_mark(v) if type(v) is float else t for v, t in zip(stored, text, strict=True)]
            else:
                typed.append(name)
                formats = looks.formats.get(i, {})
                if options.percent_as_fraction:
                    formats = {number: shown for number, shown in formats.items() if shown != PERCENT}
                text = _as_shown(dict(zip(numbers, stored, strict=True)), text, formats)
        columns[name] = pa.array(text, pa.large_string())
    return Grid(pa.table(columns), numbers.__getitem__, layout.detected, notes, frozenset(typed), last_rows=numbers)


def _as_shown(stored: Mapping[int, Any], text: list[str | None], formats: Mapping[int, str]) -> list[str | None]:
    """A column takes the format that most of its numbers have, so that all of them stay on one scale."""
    shown = Counter(formats.get(number) for number, value in stored.items() if type(value) is float)
    usual = shown.most_common(1)[0][0]
    if usual is None:
        return text

    def written(value: float) -> str:
        if usual == PERCENT:
            return np.format_float_positional(value * 100, 14, fractional=False, trim="-") + PERCENT
        return to_label(value).zfill(len(usual)) if value >= 0 else to_label(value)

    return [written(value) if type(value) is float else old for value, old in zip(stored.values(), text, strict=True)]


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    return value.isoformat(" ", "seconds") if isinstance(value, datetime) else to_label(value)


def _has_numbers_as_text(stored: list[Any]) -> bool:
    """Whether a column of numbers has text cells with a comma or point, which follow the writer's own habit."""
    text = list({value.strip() for value in stored if isinstance(value, str)} - {""})
    if not text:
        return False
    readings = read_numbers(pa.array(text))
    marked = readings.ambiguous | readings.votes(",")
    return bool(marked.any()) and readings.numeric.mean() >= 0.5


def _without_mark(number: float) -> str:
    """52.3 as 523e-1, which means the same under either decimal mark."""
    whole, _, fraction = np.format_float_positional(number, 15, fractional=False, trim="-").partition(".")
    return f"{int(whole + fraction)}e-{len(fraction)}" if fraction else whole
