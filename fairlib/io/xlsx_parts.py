"""What calamine does not tell of a zipped workbook: its size before it is loaded, number formats and hidden rows."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree

from fairlib.table.limits import MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, check_limit

AS_CSV = "Save the sheet as CSV."
PERCENT = "%"
_CHUNK = 1 << 24
_MOST_EMPTY_CELLS, _CELLS_FOR_EACH_FILLED = 2_000_000, 1000
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_FILLED = re.compile(rb""" r=["']([A-Z]{1,3})(\d{1,9})["'][^>]*(?<!/)>""")
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^>]*hidden="(?:1|true)")[^>]*?\br="(\d+)"')


@dataclass
class Looks:
    """How Excel shows a sheet."""

    formats: dict[int, dict[int, str]] = field(default_factory=dict)  # column from 0 -> row from 1 -> "%" or "00000"
    hidden_rows: set[int] = field(default_factory=set)


def check_cells(cells: int) -> None:
    check_limit(cells, MAX_WORKBOOK_CELLS, "cells in a sheet", f"Clear far-off cells. {AS_CSV}")


def check_size(archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one far cell in a tiny file could ask for all memory."""
    parts = archive.infolist()
    check_limit(sum(part.file_size for part in parts), MAX_WORKBOOK_BYTES, "bytes in an unpacked workbook", AS_CSV)
    for part in parts:
        if "worksheets/" not in part.filename:
            continue
        width = height = count = 0
        for chunk in _chunks(archive, part.filename):
            if filled := _FILLED.findall(chunk):
                width = max(width, *map(_column_number, {letters for letters, _ in filled}))
                height = max(height, max(int(row) for _, row in filled))
                count += len(filled)
            check_cells(width * height)
        if width * height > count * _CELLS_FOR_EACH_FILLED:
            remedy = f"Its few cells reach to row {height:,} and column {width:,}. Clear the far-off ones."
            check_limit(width * height - count, _MOST_EMPTY_CELLS, "empty cells in a nearly empty sheet", remedy)


def repacked(archive: zipfile.ZipFile) -> bytes:
    """The same parts under plain headers. Calamine refuses headers that Excel opens, such as disagreeing times."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as plain:
        for name in dict.fromkeys(archive.namelist()):
            plain.writestr(name, archive.read(name))
    return out.getvalue()


def looks_of(archive: zipfile.ZipFile, sheet: str) -> Looks:
    looks = Looks()
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/styles.xml"} <= set(archive.namelist()):
        return looks
    styles = _telling_styles(archive)
    styled = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*? s="(' + b"|".join(styles) + rb')"')
    for chunk in _chunks(archive, _part_of(archive, sheet)):
        if b"hidden=" in chunk:
            looks.hidden_rows.update(map(int, _HIDDEN_ROW.findall(chunk)))
        for letters, row, style in styled.findall(chunk) if styles else ():
            looks.formats.setdefault(_column_number(letters) - 1, {})[int(row)] = styles[style]
    return looks


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    found = next(entry for entry in sheets if entry.get("name") == sheet)
    link = next(value for key, value in found.attrib.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _telling_styles(archive: zipfile.ZipFile) -> dict[bytes, str]:
    """The styles that change what a number says: percentages, and codes padded with zeros."""
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/{*}numFmt")}
    telling = {}
    for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
        code = own.get(style.get("numFmtId")) or _BUILT_IN.get(style.get("numFmtId", ""), "")
        if re.fullmatch("00+", code):
            telling[b"%d" % number] = code
        elif PERCENT in re.sub(r'"[^"]*"|[\\_*].|\[.*?\]', "", code):  # a quoted sign multiplies nothing
            telling[b"%d" % number] = PERCENT
    return telling


def _chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Pieces that cut no tag in two."""
    rest = b""
    with archive.open(name) as part:
        while chunk := part.read(_CHUNK):
            whole, end, later = chunk.rpartition(b">")
            yield rest + whole + end
            rest = later


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
