"""What each column of text means. It is decided once, from all its spellings, however the table came in."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairlib.errors import InputError, listed, quoted
from fairlib.io.cells import MOST_CODES, SAMPLE, Cells, Spellings, looks_like, trimmed
from fairlib.io.dates import LAST_YEAR, are_serials, day_and_month, last_year_in, read_dates, read_serials
from fairlib.io.footer import TOTAL
from fairlib.io.numbers import MARKS, other_mark, read_numbers
from fairlib.io.options import ReadOptions
from fairlib.table.columns import Holds
from fairlib.table.labels import BLANK_WORDS, FEW_NUMBERS, commonest_spellings, fold, is_blank_word, merge_note

_MARK_NAMES = {".": "point", ",": "comma"}
_MOST_STRAY_WORDS, _MONTHS = 5, 12
_GRADE = re.compile(r"\d\d?(\.[1-9]\d?)?", re.ASCII)


class DoubtError(Exception):
    """A cell that leaves its column's meaning open. It stops only what uses that column."""

    def __init__(self, column: str, spelling: str, cause: str, remedies: Mapping[str, Mapping[str, Any]]) -> None:
        self.column, self.spelling, self.cause, self.remedies = column, spelling, cause, remedies

    def refusal(self, row: str | None = None) -> InputError:
        place = f"{row} of the column" if row else "The column"
        return InputError(f"{place} {quoted(self.column)} holds {quoted(self.spelling)}, {self.cause}", self.remedies)


@dataclass(frozen=True)
class Meaning:
    """Two are equal if they read every cell alike. Among numbers or dates, whatever is not one is a blank."""

    holds: Holds = "text"
    mark: str = "."
    day_first: bool = False
    last_year: int = LAST_YEAR
    serials: bool = False
    merged: Mapping[str, str] = field(default_factory=dict)
    unit: str = field(default="", compare=False)
    blanks: tuple[str, ...] = field(default=(), compare=False)
    empty: bool = field(default=False, compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)
    doubt: DoubtError | None = field(default=None, compare=False)

    def read(self, cells: Cells) -> pa.Array | pa.ChunkedArray:
        """Labels come as a dictionary, which takes a fraction of the memory."""
        if self.holds == "number" and self.mark == "." and cells.bare is not None:
            return cells.bare
        if self.holds == "text" and cells.are_ids:
            return trimmed(cells.text)
        spellings, positions = trimmed(cells.encoded.dictionary), cells.encoded.indices
        if self.holds == "number":
            return pa.array(read_numbers(spellings).numbers[self.mark], from_pandas=True).take(positions)
        if self.serials:
            return pa.array(read_serials(read_numbers(spellings).numbers[self.mark])).take(positions)
        if self.holds == "date":
            return pa.array(read_dates(spellings.to_pandas(), self.day_first, self.last_year)).take(positions)
        if self.merged:
            spellings = pa.array([self.merged.get(word, word) or None for word in spellings.to_pylist()], pa.string())
        labels = spellings.unique().drop_null().sort()
        return pa.DictionaryArray.from_arrays(pc.index_in(spellings, labels).take(positions), labels)


def decide(
    spellings: Mapping[str, Spellings], options: ReadOptions, separator: str | None = None, typed: Collection[str] = ()
) -> tuple[dict[str, Meaning], str | None]:
    """Each column's meaning, and the table's decimal mark. `typed` columns were stored as numbers."""
    columns = [
        _Evidence(name, found, options, "." if name in typed else options.decimal) for name, found in spellings.items()
    ]
    shown = {column.mark for column in columns if column.name not in typed} - {None}
    table_mark = shown.pop() if len(shown) == 1 else None
    return {column.name: column.meaning(table_mark, separator) for column in columns}, options.decimal or table_mark


def notes_on(meanings: Mapping[str, Meaning]) -> dict[str, tuple[str, ...]]:
    """Each note, with the columns whose values it quotes."""
    notes: dict[str, tuple[str, ...]] = {note: (name,) for name, meaning in meanings.items() for note in meaning.notes}
    if blanked := tuple(name for name, meaning in meanings.items() if meaning.blanks):
        words = dict.fromkeys(word for name in blanked for word in meanings[name].blanks)
        notes[f"{listed(words, 4)} counts as blank in {listed(blanked, 4)}."] = blanked
    return notes


def _are_codes(spellings: Collection[str]) -> bool:
    """Such as the grades 1.1 to 1.10, which as numbers would merge."""
    if not all(map(_GRADE.fullmatch, spellings)):
        return False
    return any(code.endswith((".10", ".20")) and code[:-1] in spellings for code in spellings)


class _Evidence:
    def __init__(self, name: str, found: Spellings, options: ReadOptions, mark: str | None) -> None:
        self.name, self.options, self.mark, self.complete = name, options, mark, found.complete
        self.written, self.counts = found.written, found.counts
        self.notes: list[str] = []
        self.blank = np.zeros(len(self.counts), bool)
        self.holds = self._guess()
        if self.holds == "number":
            self.readings = read_numbers(self.written)
            votes = {mark: self.counts[self.readings.votes(mark)].sum() for mark in MARKS}
            if mark is None and any(votes.values()) and self.counts[self.readings.numeric].sum() >= 0.9 * self.filled:
                self.mark = max(MARKS, key=lambda mark: votes[mark])

    @cached_property
    def spellings(self) -> pd.Series:
        """Only unusual columns need this, and pandas is slow to make it for hundreds."""
        return self.written.to_pandas()

    def _those(self, wanted: np.ndarray) -> list[str]:
        return self.written.filter(wanted).to_pylist()

    def meaning(self, table_mark: str | None, separator: str | None) -> Meaning:
        try:
            found = self._numbers(table_mark, separator) if self.holds == "number" else self._dates()
        except DoubtError as doubt:
            note = f"{doubt.refusal().problem} Until then, the column is not analysed."
            return Meaning(notes=(note,), doubt=doubt.with_traceback(None))
        found = replace(found, blanks=tuple(self._those(self.blank))) if found else self._text()
        return replace(found, notes=tuple(self.notes), empty=not len(self.counts))

    def _guess(self) -> Holds:
        """What most cells look like. The full reading may still find the column to be text."""
        has_digit = np.asarray(pc.match_substring_regex(self.written, r"\d"))
        if not has_digit.any() or fold(self.name) in map(fold, self.options.text_columns):
            return "text"
        if has_digit.sum() <= MOST_CODES and _are_codes(self._those(has_digit)):
            return "text"
        self.blank[~has_digit] = [
            word.lower() in BLANK_WORDS or is_blank_word(word) for word in self._those(~has_digit)
        ]
        people = np.where(self.blank, 0, self.counts).cumsum()
        self.filled = int(people[-1])
        draws = np.searchsorted(people, np.linspace(1, self.filled, min(SAMPLE, self.filled)))
        return looks_like(self.written.take(draws).to_pylist())

    def _numbers(self, table_mark: str | None, separator: str | None) -> Meaning | None:
        readings = self.readings
        if any(word.isascii() and word.isdecimal() for word in self._those(~readings.numeric)):  # codes, such as 02134
            return None
        positions, distinct = pd.factorize(readings.units[readings.numeric], sort=True)
        units = dict(zip(distinct, np.bincount(positions, self.counts[readings.numeric]), strict=True))
        words = [unit for unit in units if unit.isalpha() and not unit.isupper()]
        numeric = readings.numeric & ~np.isin(readings.units, words) if words and len(units) > 1 else readings.numeric
        if not self._all_parsed(numeric, "number"):
            return None
        mark = self.mark or self._assumed_mark(table_mark, separator)
        if (conflicts := readings.votes(other_mark(mark))).any():
            cause = f"which is no number with a decimal {_MARK_NAMES[mark]}. Write all its numbers the same way."
            raise self._doubt(conflicts, cause, self._as_text())
        signs = [unit for unit in units if unit]
        bare = (readings.units == "") & numeric & (readings.numbers[mark] != 0)
        if len(signs) > 1 or (signs == ["%"] and bare.any()):
            odd = bare if len(signs) == 1 else readings.units == min(signs, key=lambda sign: units[sign])
            raise self._doubt(odd, "among numbers in another unit. Use one unit.", self._as_text())
        if signs:
            self.notes.append(f"{quoted(self.name)} is read as the numbers shown, without {quoted(signs[0])}.")
        elif are_serials(self.name, readings.numbers[mark][numeric]):
            self.notes.append(f"{quoted(self.name)} is read as Excel's dates, in which 45292 is 2024-01-01.")
            return Meaning("date", mark, serials=True)
        return Meaning("number", mark, unit="".join(signs))

    def _assumed_mark(self, table_mark: str | None, separator: str | None) -> str:
        """For a column that shows no decimal mark beyond doubt. `table_mark` is the one that other columns show."""
        ambiguous = self.readings.ambiguous
        if not ambiguous.any():
            return "."
        examples = self.spellings[ambiguous]
        if table_mark and not examples.str.contains(table_mark, regex=False).any():
            return table_mark
        # A list such as 1,2 or a version such as 1.2 must not turn pay into decimals, so the separator has to agree.
        agreed = table_mark and (separator, table_mark) not in ((",", ","), (";", "."))
        # Commas separate fields where the point is the decimal mark, unless the numbers look like round thousands.
        implied = separator == "," and not table_mark and not examples.str.contains(r"\.\d\d0\D*$").all()
        if not agreed and not implied:
            meant = {mark: self.readings.numbers[mark][ambiguous.argmax()] for mark in MARKS}
            remedies = {f"It means {number:g}": {"decimal": mark} for mark, number in meant.items()}
            raise self._doubt(ambiguous, "where the mark could be a decimal or a thousands mark. Say which.", remedies)
        mark = table_mark or "."
        self.notes.append(
            f"In {quoted(self.name)}, {quoted(examples.iloc[0])} is read with a decimal {_MARK_NAMES[mark]}."
        )
        return mark

    def _dates(self) -> Meaning | None:
        if self.holds != "date":
            return None
        day_first = self.options.day_first
        if day_first is None:
            first, second = day_and_month(self.spellings)
            day_first = bool((first > _MONTHS).any())
            differ = (abs(first - second) > 0).to_numpy()
            if day_first == (second > _MONTHS).any() and differ.any():
                cause = "mix day first and month first" if day_first else "could have the day or the month first"
                remedies = {"The day comes first": {"day_first": True}, "The month comes first": {"day_first": False}}
                raise self._doubt(differ, f"and its dates {cause}. Say which.", remedies)
        last_year = last_year_in(self.name)
        parsed = read_dates(self.spellings, day_first, last_year).notna().to_numpy()
        return Meaning("date", day_first=day_first, last_year=last_year) if self._all_parsed(parsed, "date") else None

    def _all_parsed(self, parsed: np.ndarray, noun: str) -> bool:
        """True if every cell is a number (or date), False for a true mixture; a few stray words are a doubt."""
        stray = ~parsed & ~self.blank
        strays, words = self.counts[stray].sum(), self._those(stray)
        if not strays:
            return True
        tolerated = self.filled * (0.1 if parsed.sum() > FEW_NUMBERS or not self.complete else 0.01)
        if len(words) <= _MOST_STRAY_WORDS and strays <= max(1, tolerated) and self.filled > 3:
            blank = {f"Count {listed(words)} as blank": {"missing": [*self.options.missing, *words]}}
            raise self._doubt(stray, f"but its other cells are {noun}s. Correct that cell.", blank | self._as_text())
        if self.counts[parsed].sum() > self.filled / 2:
            self.notes.append(f"{quoted(self.name)} mixes {noun}s with {listed(words, 2)}, so it is read as text.")
        return False

    def _text(self) -> Meaning:
        spellings, half = self.written.to_pylist(), self.counts.sum() / 2
        if not self.complete or len(spellings) > max(half, 1000):
            return Meaning()
        labels, merged = commonest_spellings(spellings, self.counts.tolist())
        if merged and len(labels) > max(half, FEW_NUMBERS):  # these may be people's names
            self.notes.append(f"In {quoted(self.name)}, spellings that differ only in case or spacing are merged.")
        elif merged:
            self.notes.append(merge_note(self.name, merged))
        if total := next((label for label in labels if TOTAL.fullmatch(label.lower())), None):
            self.notes.append(f"{quoted(self.name)} holds {quoted(total)}. If those rows are totals, filter them out.")
        return Meaning(merged={old: new for old, new in zip(spellings, labels, strict=True) if old != new})

    def _doubt(self, about: np.ndarray, cause: str, remedies: Mapping[str, Mapping[str, Any]]) -> DoubtError:
        return DoubtError(self.name, self.spellings.iloc[int(about.argmax())], cause, remedies)

    def _as_text(self) -> dict[str, dict[str, list[str]]]:
        return {f"Read {quoted(self.name)} as text": {"text_columns": [*self.options.text_columns, self.name]}}
