"""A column's text cells, or a block of them, and the spellings from which its meaning is decided."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairlib.io.dates import look_like_dates
from fairlib.io.numbers import read_numbers, read_plain, shows_point
from fairlib.table.columns import Holds, is_plain_number
from fairlib.table.labels import MOST_MERGED_LABELS

SAMPLE = 300
MOST_CODES = 100
_LONG, _NEARLY_ALL = 20_000, 0.95
_MOST_SHAPES = 200_000
_DIGIT = re.compile("[0-9]")


@dataclass(frozen=True)
class Spellings:
    """How many cells have each spelling. Unless `complete`, a spelling also stands for others of its shape."""

    written: pa.Array
    counts: np.ndarray
    complete: bool = True

    @classmethod
    def of(cls, written: pa.Array, counts: np.ndarray, complete: bool = True) -> "Spellings":
        encoded = trimmed(written.cast(pa.large_string())).dictionary_encode()
        filled = np.asarray(encoded.is_valid())
        totals = np.bincount(encoded.indices.drop_null(), counts[filled]).astype(np.int64)
        found = cls(encoded.dictionary, totals, complete)
        return found if len(totals) <= MOST_MERGED_LABELS else _one_of_each_shape(found)

    def __add__(self, later: "Spellings") -> "Spellings":
        written = pa.concat_arrays([self.written, later.written])
        return Spellings.of(written, np.append(self.counts, later.counts), self.complete and later.complete)


def trimmed(text: Any) -> Any:
    """Without the spaces around each cell. One with nothing else is null."""
    stripped = pc.utf8_trim_whitespace(text)
    filled = pc.binary_length(stripped).cast(pa.bool_())
    return stripped if pc.all(filled, min_count=0).as_py() else pc.if_else(filled, stripped, None)


def _one_of_each_shape(spellings: Spellings) -> Spellings:
    """Inner digits and the time of day decide nothing, so memory need not grow with the rows."""
    text = spellings.written.to_pandas()
    days = text.str.replace(r"\d\d?:\d\d.*", "", regex=True)
    shapes = days.where(look_like_dates(text), text.str.replace(r"[1-9]|\B0\B", "1", regex=True))
    totals = np.bincount(shapes.factorize()[0], spellings.counts).astype(np.int64)
    examples = spellings.written.filter(~shapes.duplicated().to_numpy())
    return Spellings(examples[:_MOST_SHAPES], totals[:_MOST_SHAPES], complete=False)


class Cells:
    """Work is done on distinct spellings, except for bare numbers and IDs, of which there are too many."""

    def __init__(self, text: pa.ChunkedArray, missing: Sequence[str]) -> None:
        self.text = without_missing(text, missing)
        self._head = self.text[:SAMPLE].drop_null()
        varied = pc.count_distinct(self._head).as_py() > MOST_CODES
        self.bare = read_plain(self.text) if varied else None
        if self.bare is not None and pa.types.is_floating(self.bare.type) and not shows_point(self._head):
            self.bare = None
        self.are_ids = varied and self.bare is None and _never_repeat(self.text)

    @cached_property
    def encoded(self) -> pa.DictionaryArray:
        return self.text.dictionary_encode().combine_chunks()

    def spellings(self) -> Spellings:
        if self.bare is not None or self.are_ids:
            each = (len(self.text) - self.text.null_count) // len(self._head)
            extremes = [] if self.bare is None else [str(end.as_py()) for end in pc.min_max(self.bare).values()]
            counts = np.array([each] * len(self._head) + [1] * len(extremes))
            return Spellings.of(pa.array(self._head.to_pylist() + extremes), counts, complete=False)
        written = self.encoded.dictionary
        return Spellings.of(written, np.bincount(self.encoded.indices.drop_null(), minlength=len(written)))


def _never_repeat(text: pa.ChunkedArray) -> bool:
    if len(text) <= _LONG:
        return False
    sample = text.take(np.arange(0, len(text), len(text) // _LONG)).combine_chunks()
    distinct = pc.count_distinct(sample).as_py() > _NEARLY_ALL * len(sample)
    return distinct and looks_like(sample[:: len(sample) // SAMPLE].to_pylist()) == "text"


def looks_like(sample: Sequence[str | None], share: float = 0.5) -> Holds:
    """What more than this share of some cells look like."""
    cells = [(cell or "").strip() for cell in sample]

    def enough(matches: Iterable[object]) -> bool:
        return sum(map(bool, matches)) > share * len(cells)

    if not enough(map(_DIGIT.search, cells)):
        return "text"
    if enough(map(is_plain_number, cells)) or enough(read_numbers(pa.array(cells)).numeric):
        return "number"
    return "date" if enough(look_like_dates(pd.Series(cells, dtype="str"))) else "text"


def missing_numbers(words: Sequence[str]) -> list[float]:
    return [float(word) for word in words if is_plain_number(word)]


def missing_pattern(words: Sequence[str]) -> str:
    """Matches the words in any case, and −999 as −999.0 too. Three zeros are left alone: they may be thousands."""
    spellings = [re.escape(word) for word in words]
    for number in missing_numbers(words):
        whole, _, fraction = np.format_float_positional(number, trim="-").partition(".")
        spellings.append(rf"{whole}\.{fraction}0*" if fraction else rf"{whole}([.,](00?|0000+))?")
    return rf"(?i)^\s*({'|'.join(spellings)})\s*$"


def without_missing(column: pa.ChunkedArray, words: Sequence[str]) -> pa.ChunkedArray:
    """Blank the cells that hold one of the user's words for a blank, whatever type they are stored as."""
    if not words or pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
        return column
    text = (column.cast(pa.date32()) if pa.types.is_timestamp(column.type) else column).cast(pa.large_string())
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        blank = pc.is_in(text.cast(pa.float64()), pa.array(missing_numbers(words), pa.float64()))
    else:
        blank = pc.match_substring_regex(text, missing_pattern(words))
    return pc.if_else(blank, None, column)
