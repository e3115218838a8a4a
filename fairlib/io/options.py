"""How to read a file."""

from collections.abc import Collection
from typing import Literal

from fairlib.errors import InputError, listed
from fairlib.io.declared import READING, Choices, Label, Labels, choice

# What spreadsheets write. Short Western files are mistaken for cp1250, so that one must be chosen by name.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp1253", "cp1255", "cp1256",
             "cp932", "gb18030", "cp949")  # fmt: skip
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
LAYOUT = ("sheet", "encoding", "separator", "header_row", "footer_rows")  # the other options hold for every source


class ReadOptions(Choices):
    """What is left out is detected."""

    sheet: Label | None = choice(None, "The workbook's sheet", READING)
    encoding: str | None = choice(None, "The text encoding, such as utf-8 or cp1252", READING)
    separator: str | None = choice(None, "The character between fields, or tab", READING, min_length=1)
    header_row: int | None = choice(None, "The row of column names, from 1; 0 if there is none", READING, ge=0)
    footer_rows: int | None = choice(None, "How many rows at the bottom are not data", READING, ge=0)
    decimal: Literal[".", ","] | None = choice(None, "The decimal mark", READING)
    day_first: bool | None = choice(None, "Whether 01/02/2024 is the first of February", READING)
    missing: Labels = choice((), "A word that stands for a blank, in every column", READING)
    text_columns: Labels = choice((), "A column to read as text, whatever it holds", READING)

    def check_honoured(self, honoured: Collection[str], source: str) -> None:
        """Refuse the options of layout that a source has no use for."""
        given = [name for name in LAYOUT if getattr(self, name) is not None and name not in honoured]
        if refused := [name for name in given if (name, getattr(self, name)) != ("footer_rows", 0)]:
            raise InputError(f"{source} has no use for {listed(refused)}.", {"Leave that out": dict.fromkeys(refused)})
