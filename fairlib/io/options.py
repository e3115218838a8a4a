"""How to read a file."""

import hashlib
from collections.abc import Collection
from typing import Any, Literal, Self

from fairlib.errors import InputError, listed
from fairlib.io.declared import READING, Choices, Label, Labels, choice

# What spreadsheets write. Short Western files are mistaken for cp1250, so that one must be chosen by name.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp1253", "cp1255", "cp1256",
             "cp932", "gb18030", "cp949")  # fmt: skip
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
LAYOUT = ("sheet", "encoding", "separator", "header_row", "footer_rows")  # the other options hold for every source
# What a choice of layout was made for. With that, it yields to a file that is laid out otherwise.
_MADE_FOR = {
    "sheet": "sheet_columns",
    "header_row": "header_marks",
    "header_rows": "header_marks",
    "footer_rows": "footer_marks",
}
_MARK_LENGTH = 10


class ReadOptions(Choices):
    """What is left out is detected."""

    sheet: Label | None = choice(None, "The workbook's sheet", READING)
    encoding: str | None = choice(None, "The text encoding, such as utf-8 or cp1252", READING)
    separator: str | None = choice(None, "The character between fields, or tab", READING, min_length=1)
    header_row: int | None = choice(None, "The row of column names, from 1; 0 if there is none", READING, ge=0)
    header_rows: int | None = choice(None, "How many rows the header takes", READING, ge=1, le=20)
    footer_rows: int | None = choice(None, "How many rows at the bottom are not data", READING, ge=0)
    decimal: Literal[".", ","] | None = choice(None, "The decimal mark", READING)
    day_first: bool | None = choice(None, "Whether 01/02/2024 is the first of February", READING)
    missing: Labels = choice((), "A word that stands for a blank, in every column", READING)
    text_columns: Labels = choice((), "A column to read as text, whatever it holds", READING)
    percent_as_fraction: bool = choice(False, "Read a workbook's 45% as 0.45, not as 45", READING)

    sheet_columns: Labels = choice((), "A column by which to find the sheet if it has another name", READING)
    header_marks: Labels = choice((), "Saved with settings: the header that they were made for", READING)
    footer_marks: Labels = choice((), "Saved with settings: the last rows that they were made for", READING)

    def replace(self, /, **changes: Any) -> Self:
        """A new choice of layout is made for the file at hand."""
        anew = {mark: () for name, mark in _MADE_FOR.items() if name in changes}
        return super().replace(**anew | changes)

    def check_honoured(self, honoured: Collection[str], source: str) -> None:
        """Refuse the options of layout that a source has no use for, unless they were made for another file."""
        honoured = [*honoured, "header_rows"] if "header_row" in honoured else honoured
        given = [name for name in (*LAYOUT, "header_rows") if getattr(self, name) is not None and name not in honoured]
        given = [name for name in given if name not in _MADE_FOR or not getattr(self, _MADE_FOR[name])]
        if refused := [name for name in given if (name, getattr(self, name)) != ("footer_rows", 0)]:
            raise InputError(f"{source} has no use for {listed(refused)}.", {"Leave that out": dict.fromkeys(refused)})


def mark_of(rows: object) -> str:
    """Tells whether some rows come again, without holding what they say."""
    return "m" + hashlib.sha256(repr(rows).encode()).hexdigest()[:_MARK_LENGTH]


def lasting(options: ReadOptions, detected: ReadOptions) -> dict[str, Any]:
    """Every reading option, in a form that fits a later file. `detected` is how this file was read with them."""
    kept = {name: getattr(options, name) for name in ReadOptions.model_fields}
    for name, mark in _MADE_FOR.items():
        if kept[name] is not None:
            kept[mark] = kept[mark] or getattr(detected, mark)
    if options.sheet is not None and detected.sheet is not None:
        kept |= {"sheet": detected.sheet, "sheet_columns": detected.sheet_columns}
    return kept
