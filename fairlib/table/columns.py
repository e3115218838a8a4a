"""One column, encoded once as numbers or as codes of labels, and the profile of its values."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairlib.errors import InputError, quoted
from fairlib.table.labels import (
    LONGEST_LABEL,
    MOST_MERGED_LABELS,
    commonest_spellings,
    is_blank_word,
    shortened,
    to_label,
)

Holds = Literal["number", "date", "text"]
PLAIN_NUMBER = r"[+-]?((0|[1-9]\d{0,14})(\.\d*)?|\.\d+)([eE][+-]?\d+)?"  # no leading zero: 02134 is a code
is_plain_number = re.compile(PLAIN_NUMBER, re.ASCII).fullmatch
_MANY_SPELLINGS, _FIRST_FEW = 1000, 50


def write_number(number: float, holds: Holds) -> str:
    """Dates are held as days since 1970."""
    return str(np.datetime64(int(number), "D")) if holds == "date" else to_label(number)


@dataclass(frozen=True)
class Profile:
    """A column's distinct values, numbers in rising order, and how many people have each."""

    name: str
    holds: Holds
    values: np.ndarray | pd.Index
    counts: np.ndarray
    blanks: int
    merged: dict[str, str]

    @cached_property
    def labels(self) -> list[str]:
        return [write_number(value, self.holds) for value in self.values.tolist()]

    @cached_property
    def whole(self) -> bool:
        return self.holds != "text" and bool((self.values == np.floor(self.values)).all())

    def commonest(self, most: int) -> list[str]:
        order = np.argsort(-self.counts, kind="stable")[:most]
        return [write_number(value, self.holds) for value in self.values[order].tolist()]

    def read_number(self, written: float | str) -> float:
        """A limit or band edge that the user gave for this column; the reverse of `write_number`."""
        try:
            is_date = self.holds == "date"
            number = float(
                np.datetime64(datetime.fromisoformat(str(written)).date()).astype(int) if is_date else written
            )
        except ValueError:
            number = np.nan
        if not np.isfinite(number):
            example = "a date such as 2024-01-31" if self.holds == "date" else "a number"
            raise InputError(f"{quoted(to_label(written))} cannot divide {quoted(self.name)}. Write {example}.")
        return number

    def value_at(self, rank: float) -> float:
        """The number of the person at this place in rising order, from 0."""
        return float(self.values[np.searchsorted(self.counts.cumsum(), rank, side="right")])


class Column:
    """`data` holds numbers (blank is NaN), or codes into `spellings` (blank is -1)."""

    def __init__(self, name: str, holds: Holds, data: np.ndarray, spellings: pd.Index | None = None) -> None:
        self.name, self.holds, self.data, self.spellings = name, holds, data, spellings
        self.merged: dict[str, str] = {}

    @classmethod
    def encode(cls, name: str, series: pd.Series, weights: np.ndarray | None = None) -> Self:
        if isinstance(series.dtype, pd.ArrowDtype):
            series = pa.chunked_array(pa.array(series)).to_pandas(date_as_object=False)
        if series.dtype == object:
            series = series.infer_objects()
        if pd.api.types.is_datetime64_any_dtype(series):
            days = series.dt.tz_localize(None).astype("datetime64[s]").to_numpy().astype("datetime64[D]")
            return cls(name, "date", np.where(np.isnat(days), np.nan, days.astype(np.int64)))
        if pd.api.types.is_any_real_numeric_dtype(series) and not _too_long_for_a_number(series):
            return cls(name, "number", _as_numbers(series))
        codes, spellings = _factorize(series)
        if (np.asarray(pc.utf8_length(pa.array(spellings.array))) > LONGEST_LABEL).any():
            spellings = spellings.map(shortened)
        merged: dict[str, str] = {}
        if len(spellings) <= MOST_MERGED_LABELS and not _plainly_distinct(spellings):
            counts = np.bincount(codes + 1, weights, len(spellings) + 1)[1:]
            labels, merged = commonest_spellings(spellings.tolist(), counts.tolist())
            recode, spellings = pd.factorize(pd.Index([label or None for label in labels], dtype="str"))
            if len(spellings) < len(labels):
                codes = np.append(recode, -1)[codes]
        column = cls(name, "text", codes.astype(np.min_scalar_type(-len(spellings) - 2)), spellings)
        column.merged = merged
        return cls(name, "number", column.numbers()) if _distinct_numbers(spellings) else column

    def take(self, rows: np.ndarray) -> "Column":
        part = Column(self.name, self.holds, self.data[rows], self.spellings)
        part.merged = self.merged
        return part

    def numbers(self, holds: Holds = "number") -> np.ndarray:
        """The values as numbers; text must spell them."""
        if self.spellings is None:
            return self.data
        if holds == "date":
            dates = pd.to_datetime(pd.Series(self.spellings), errors="coerce", format="ISO8601", utc=True)
            parsed = Column.encode(self.name, dates).data
        else:
            parsed = _as_numbers(pd.to_numeric(pd.Series(self.spellings), errors="coerce"))
        present = np.bincount(self.data + 1, minlength=len(parsed) + 1)[1:] > 0
        for word in self.spellings[np.isnan(parsed) & present]:
            if not is_blank_word(word):
                raise InputError(
                    f"{quoted(self.name)} must hold {holds}s here, but holds {quoted(word)}. "
                    "Correct that value, or treat the column as a category."
                )
        return np.append(parsed, np.nan)[self.data]

    def coded(self) -> tuple[np.ndarray, list[str]]:
        """The values as codes of labels; blank is -1."""
        if self.spellings is not None:
            return self.data, self.spellings.tolist()
        codes, values = pd.factorize(self.data)
        return codes, [write_number(value, self.holds) for value in values.tolist()]

    def profile(self, weights: np.ndarray | None) -> Profile:
        if self.spellings is not None:
            counts = np.bincount(self.data + 1, weights, len(self.spellings) + 1)[1:]
            values = self.spellings
        elif self.data.dtype.kind == "i" and len(self.data) and np.ptp(self.data) < 100_000:
            lowest = self.data.min()
            counts = np.bincount(self.data - lowest, weights)
            values = np.arange(len(counts)) + lowest
        elif weights is None:
            values, counts = np.unique(self.data, return_counts=True)
        else:
            values, positions = np.unique(self.data, return_inverse=True)
            counts = np.bincount(positions, weights, len(values))
        present = counts > 0 if self.spellings is not None else (counts > 0) & ~np.isnan(values)
        counts = counts[present].astype(np.int64)
        people = len(self.data) if weights is None else weights.sum()
        return Profile(self.name, self.holds, values[present], counts, int(people - counts.sum()), self.merged)


def _too_long_for_a_number(series: pd.Series) -> bool:
    """Integers that would wrap around, or be rounded to make room for blanks, are codes."""
    at_risk = series.dtype.kind == "u" or (series.dtype.kind == "i" and series.hasnans)
    return bool(at_risk and (series.abs() > 2**53).any())


def _as_numbers(series: pd.Series) -> np.ndarray:
    """Infinities become blanks: no mean, band or correlation can use them."""
    if pd.api.types.is_integer_dtype(series) and not series.hasnans:
        return series.to_numpy(np.int64)
    if str(series.dtype).lower() == "float32":  # through text, so that a stored 0.7 meets a threshold of 0.7
        numbers = pa.array(series).cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)
    else:
        numbers = series.to_numpy(np.float64, na_value=np.nan)
    infinite = np.isinf(numbers)
    return np.where(infinite, np.nan, numbers) if infinite.any() else numbers


def _factorize(series: pd.Series) -> tuple[np.ndarray, pd.Index]:
    if isinstance(series.dtype, pd.StringDtype):  # Arrow's encoder is faster than pandas' and frees the interpreter
        encoded = pa.chunked_array(pa.array(series)).dictionary_encode().combine_chunks()
        return pc.fill_null(encoded.indices, -1).to_numpy(), pd.Index(encoded.dictionary.to_pandas(), dtype="str")
    if isinstance(series.dtype, pd.CategoricalDtype):
        labels = [to_label(value) for value in series.cat.categories.tolist()]
        return series.cat.codes.to_numpy(), pd.Index(labels, dtype="str")
    try:
        codes, values = pd.factorize(series)
    except TypeError:  # cells that hold lists or dictionaries
        codes, values = pd.factorize(series.map(str, na_action="ignore"))
    return codes, pd.Index([to_label(value) for value in values], dtype="str")


def _plainly_distinct(spellings: pd.Index) -> bool:
    """Whether many spellings, such as IDs, can be seen at once to have nothing to tidy or merge."""
    if len(spellings) < _MANY_SPELLINGS:
        return False
    return bool(spellings.str.fullmatch(r"[0-9A-Za-z_-]+").all()) and spellings.str.lower().is_unique


def _distinct_numbers(spellings: pd.Index) -> bool:
    """Text that holds both 1.1 and 1.10 holds codes."""
    if not any(map(is_plain_number, spellings[:_FIRST_FEW].tolist())):  # they settle most columns
        return False
    numeric = spellings.str.fullmatch(PLAIN_NUMBER)
    if not all(map(is_blank_word, spellings[~numeric])):
        return False
    return bool(spellings[numeric].astype(float).is_unique)
