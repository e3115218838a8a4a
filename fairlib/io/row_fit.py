"""How well a row fits the rows of a table. Further header rows, totals and notes are all told this way."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from fairlib.table.labels import BLANK_WORDS, is_blank_word

NUMBER_LIKE = re.compile(r"[^\w<>=]{0,3}\d[\d.,:/'’ \u00a0\u202f-]*([eE][+-]?\d+)?[^\w+]{0,3}")
_SENTENCE = re.compile(r"(\S+ ){6}|(?=(\S+ ){3}).*([:*©\d]| [-–] )|.*:$")  # too long or too marked for a name
_VALUES_TRIED = 50


class Fit(Enum):
    BLANK = auto()
    KNOWN = auto()  # a word that other rows have in this column
    NUMBER = auto()  # a number or date among others
    NEW = auto()  # a new word where most are new, as names are
    ODD = auto()  # a word among numbers, a new category, or a sentence among names


def mostly_numbers(values: Sequence[str], share: float = 0.8) -> bool:
    tried = values[:_VALUES_TRIED]
    return sum(bool(NUMBER_LIKE.fullmatch(value)) for value in tried) > share * len(tried)


def values_in(rows: Sequence[Sequence[str]], position: int) -> list[str]:
    cells = (row[position] for row in rows if position < len(row))
    return [cell for cell in cells if cell and cell.casefold() not in BLANK_WORDS]


def are_categories(values: Sequence[str]) -> bool:
    return bool(values) and len(set(values)) <= len(values) / 2


def fit_of(cell: str, values: Sequence[str]) -> Fit:
    """`values` are those of the cell's column in other rows."""
    if not cell or cell.casefold() in BLANK_WORDS:
        return Fit.BLANK
    if NUMBER_LIKE.fullmatch(cell):
        return Fit.NUMBER
    if cell in values:
        return Fit.KNOWN
    if is_blank_word(cell):
        return Fit.NEW
    odd_sentence = _SENTENCE.match(cell) and not any(map(_SENTENCE.match, values[:_VALUES_TRIED]))
    return Fit.ODD if mostly_numbers(values, 0.6) or are_categories(values) or odd_sentence else Fit.NEW
