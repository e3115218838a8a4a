"""An Excel sheet to a Grid."""

import io
import re
import zipfile
import zlib
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from fairlib.errors import InputError, listed, quoted
from fairlib.io.grid import Grid, data_records, find_layout
from fairlib.io.numbers import read_numbers
from fairlib.io.options import ReadOptions
from fairlib.table.labels import find_name, to_label
from fairlib.table.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_limit

_AS_CSV = "Save the sheet as CSV."


def read_workbook(content: bytes, options: ReadOptions) -> Grid:
    try:
        if content.startswith(b"PK"):
            _check_size(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose_sheet(book, options.sheet)
        values = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise InputError(
            f"This is not a workbook that can be opened ({error}). Remove any password. {_AS_CSV}"
        ) from None
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():  # a cell merged downward holds for each of its rows
        for row in values[top + 1 : bottom + 1]:
            row[left : left + 1] = values[top][left : left + 1]
    records = [(number, [_as_text(value) for value in row]) for number, row in enumerate(values, 1)]
    others = [name for name in book.sheet_names if name != sheet.name]
    try:
        layout = find_layout(records, options.header_row)
    except InputError as error:
        remedies = {f"Read the sheet {quoted(name)}": {"sheet": name} for name in others[:8]}
        raise InputError(f"Sheet {quoted(sheet.name)}: {error.problem}", remedies) from None
    notes = list(layout.notes)
    if others and options.sheet is None:
        notes.append(f"Read the sheet {quoted(sheet.name)}; the workbook also has {listed(others)}.")
    kept = list(data_records(records, layout, options.footer_rows, notes))
    columns, typed = {}, []
    for i, name in enumerate(layout.names):
        stored, text = [values[number - 1][i] for number, _ in kept], [row[i] or None for _, row in kept]
        if any(type(value) is float for value in stored):
            if _has_numbers_as_text(stored):
                text = [_without_mark(v) if type(v) is float else t for v, t in zip(stored, text, strict=True)]
            else:
                typed.append(name)
        columns[name] = pa.array(text, pa.large_string())
    cells = pa.table(columns)
    detected = ReadOptions(sheet=sheet.name, header_row=layout.header_row)
    return Grid(cells, lambda position: kept[position][0], detected, notes, frozenset(typed), tuple(book.sheet_names))


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    """The named sheet, else the first visible one that could hold a table."""
    if wanted is not None:
        return book.get_sheet_by_name(
            find_name(wanted, book.sheet_names, "sheet", "The workbook"), load_merged_cells=True
        )
    visible = (
        book.get_sheet_by_name(s.name, load_merged_cells=True)
        for s in book.sheets_metadata
        if s.visible == SheetVisibleEnum.Visible
    )
    return next((sheet for sheet in visible if sheet.height > 1 and sheet.width > 1), None) or book.get_sheet_by_index(
        0, load_merged_cells=True
    )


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


def _check_size(content: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far cell in a tiny file could ask for all memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = archive.infolist()
        check_limit(sum(part.file_size for part in parts), MAX_WORKBOOK_BYTES, "bytes in an unpacked workbook", _AS_CSV)
        for part in parts:
            if "worksheets/" not in part.filename:
                continue
            width = height = 0
            with archive.open(part) as sheet:
                while chunk := sheet.read(1 << 24):
                    if filled := re.findall(rb""" r=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>""", chunk):
                        width = max(width, *map(_column_number, {letters for letters, _ in filled}))
                        height = max(height, max(int(row) for _, row in filled))
                    check_limit(
                        width * height, MAX_WORKBOOK_CELLS, "cells in a sheet", f"Clear far-off cells. {_AS_CSV}"
                    )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
