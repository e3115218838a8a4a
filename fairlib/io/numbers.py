"""Numbers as people write them: 1,234.50 or 1.234,50, with a currency, a percent sign or a unit."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MARKS = (".", ",")
_CURRENCY = r"(?:[A-Z]{1,2}\$|\p{Sc}|USD|EUR|GBP|CHF|CAD|AUD|JPY|INR|SEK|NOK|DKK|PLN)"
_PARTS = (
    rf"^(?P<open>\(?)(?P<sign>[+-]?) ?(?P<before>{_CURRENCY}?) ?(?P<late_sign>-?)"
    rf"(?P<digits>[\d.,' ]*\d\.?(?:[eE][+-]?\d+)?|(?i:inf|infinity))(?P<after> ?(?:%|{_CURRENCY})| \pL+|)"
    r"(?P<close>\)?)$"
)
_LONGEST_UNIT = 8  # letters; in the pattern, this limit would make it eight times as slow to compile
_BARE = r"^-?[\d.,]*\d$"
# A leading zero or more than 15 digits makes a code, not a number.
_WITH_POINT = (
    r"^((0|[1-9]\d{0,14}|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?|\.\d+)([eE][+-]?\d+)?$|^(?i:inf)"
)


@dataclass(frozen=True)
class Readings:
    """What some spellings mean under each decimal mark (NaN where they are no number), and their units."""

    numbers: dict[str, np.ndarray]
    units: np.ndarray

    @property
    def numeric(self) -> np.ndarray:
        return ~(np.isnan(self.numbers["."]) & np.isnan(self.numbers[","]))

    def votes(self, mark: str) -> np.ndarray:
        """Which spellings are numbers under this decimal mark alone."""
        return ~np.isnan(self.numbers[mark]) & np.isnan(self.numbers[other_mark(mark)])

    @property
    def ambiguous(self) -> np.ndarray:
        return self.numeric & ~self.votes(".") & ~self.votes(",") & (self.numbers["."] != self.numbers[","])


def other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def read_numbers(spellings: pa.Array) -> Readings:
    if pc.all(pc.match_substring_regex(spellings, _BARE), skip_nulls=False).as_py():  # taking them apart is slow
        signs = np.where(np.asarray(pc.starts_with(spellings, "-")), -1.0, 1.0)
        return _readings(signs, pc.utf8_ltrim(spellings, "-"), np.full(len(spellings), "", object))
    text = pc.utf8_normalize(spellings, "NFKC")
    text = pc.replace_substring(pc.replace_substring(text, "−", "-"), "’", "'")
    parts = pc.extract_regex(text, _PARTS)

    def part(name: str) -> pd.Series:
        return pc.fill_null(pc.struct_field(parts, name), "").to_pandas()

    after = part("after").str.strip()
    bracketed = part("open") != ""
    negative = bracketed | (part("sign") == "-") | (part("late_sign") == "-")
    well_formed = (bracketed == (part("close") != "")) & (after.str.len() <= _LONGEST_UNIT)
    sign = np.where(well_formed, np.where(negative, -1.0, 1.0), np.nan)
    return _readings(sign, pa.array(part("digits")), (part("before") + after).to_numpy(object))


def _readings(sign: np.ndarray, digits: pa.Array, units: np.ndarray) -> Readings:
    swapped = digits
    for old, new in ((".", "#"), (",", "."), ("#", ",")):
        swapped = pc.replace_substring(swapped, old, new)
    numbers = {mark: sign * _with_point(spelled) for mark, spelled in zip(MARKS, (digits, swapped), strict=True)}
    return Readings(numbers, units)


def read_plain(cells: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """The quick way for a column of bare numbers with a decimal point; None if it holds anything else."""
    try:
        head = cells[:200]
        pc.cast(head, pa.float64())  # fails early on text
        whole = not pc.any(pc.match_substring_regex(head, r"[^\d-]")).as_py()
        numbers = pc.cast(cells, pa.int64() if whole else pa.float64())
    except pa.ArrowInvalid:
        return None
    zeros = cells.filter(pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1)))
    is_code = not pc.all(pc.starts_with(zeros, "0."), min_count=0).as_py()
    low, high = pc.min_max(numbers).values()
    return None if is_code or not low.is_valid or max(-low.as_py(), high.as_py()) >= 1e15 else numbers


def shows_point(plain: pa.ChunkedArray) -> bool:
    """Whether some bare number has a point that cannot be a thousands mark."""
    return bool(pc.any(pc.match_substring_regex(plain, r"\.(\d{0,2}|\d{4,})$|^[+-]?0?\.|\d{4}\.")).as_py())


def _with_point(text: pa.Array) -> np.ndarray:
    valid = pc.if_else(pc.match_substring_regex(text, _WITH_POINT), text, None)
    return np.asarray(pc.cast(pc.replace_substring_regex(valid, "[,' ]", ""), pa.float64()))
