"""Decide what each text column of a Grid holds, from all of its cells, and convert it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairlib.errors import InputError, listed, quoted
from fairlib.io.dates import look_like_dates, read_dates
from fairlib.io.grid import Grid
from fairlib.io.numbers import MARKS, other_mark, read_numbers, read_plain, shows_point
from fairlib.io.options import ReadOptions
from fairlib.io.stray_rows import TOTAL
from fairlib.table.labels import (
    BLANK_WORDS,
    FEW_NUMBERS,
    MOST_MERGED_LABELS,
    commonest_spellings,
    fold,
    is_non_answer,
    merge_note,
)
from fairlib.table.rows import MANY_ROWS, in_threads

_SAMPLE = 300
_MARK_NAMES = {".": "point", ",": "comma"}


def convert_columns(grid: Grid, options: ReadOptions, compact: bool) -> dict[str, pd.Series]:
    """With `compact`, labels become categoricals, which take a fraction of the memory."""
    as_text = set(map(fold, options.text_columns))
    threaded = grid.cells.num_rows > MANY_ROWS

    def examine(name: str) -> _Cells:
        mark = "." if name in grid.typed else options.decimal
        return _Cells(name, grid.cells[name], options, mark, fold(name) in as_text, grid.row_number)

    columns = in_threads(examine, grid.cells.column_names, threaded)
    shown = {column.mark for column in columns if column.name not in grid.typed} - {None}
    file_mark = shown.pop() if len(shown) == 1 else None
    separator = grid.detected.separator
    converted = in_threads(lambda column: column.convert(file_mark, separator, compact), columns, threaded)
    grid.notes += [note for column in columns for note in column.notes]
    grid.quoted_in |= {note: (column.name,) for column in columns for note in column.notes}
    if blanked := [column for column in columns if column.blank_words]:
        words = dict.fromkeys(word for column in blanked for word in column.blank_words)
        grid.notes.append(f"{listed(words, 4)} counts as blank in {listed((column.name for column in blanked), 4)}.")
        grid.quoted_in[grid.notes[-1]] = tuple(column.name for column in blanked)
    grid.detected = grid.detected.model_copy(update={"decimal": options.decimal or file_mark})
    return dict(zip(grid.cells.column_names, converted, strict=True))


def _names_people(cells: pa.ChunkedArray) -> bool:
    """A long column of words that never repeat, such as IDs. It has no spellings to merge, so none are counted."""
    if len(cells) <= MANY_ROWS or pc.count_distinct(cells[:_SAMPLE]).as_py() < 0.95 * _SAMPLE:
        return False
    sample = cells.take(np.arange(0, len(cells), len(cells) // 20_000)).combine_chunks()
    return pc.count_distinct(sample).as_py() > 0.95 * len(sample) and _looks_like(sample[::64].to_pandas()) == "text"


def _looks_like(sample: pd.Series) -> str:
    sample = sample.fillna("").str.strip()
    if sample.str.contains(r"\d").mean() <= 0.5:
        return "text"
    if read_numbers(pa.array(sample)).numeric.mean() > 0.5:
        return "number"
    return "date" if look_like_dates(sample).mean() > 0.5 else "text"


class _Cells:
    """One column on its way from text to values. Work is done on its distinct spellings, not on its rows."""

    def __init__(
        self,
        name: str,
        cells: pa.ChunkedArray,
        options: ReadOptions,
        mark: str | None,
        as_text: bool,
        row_number: Callable[[int], int],
    ) -> None:
        self.name, self.cells, self.options, self.mark, self.row_number = name, cells, options, mark, row_number
        self.notes: list[str] = []
        self.blank_words: list[str] = []
        self.plain = None if as_text or options.missing else read_plain(cells)
        if self.plain is not None and pa.types.is_floating(self.plain.type):
            if mark == "." or (mark is None and shows_point(cells[:_SAMPLE])):
                self.mark = "."
            else:
                self.plain = None
        if self.plain is None and not options.missing and _names_people(cells):
            trimmed = pc.utf8_trim_whitespace(cells)
            untidy = not trimmed.equals(cells)
            self.plain = pc.if_else(pc.equal(trimmed, ""), None, trimmed) if untidy else cells
        if self.plain is not None:
            return
        counted = cells.value_counts()
        self.written, self.counts = counted.field(0), counted.field(1).to_numpy()
        self.spellings = pc.fill_null(pc.utf8_trim_whitespace(self.written), "").to_pandas()
        lowered = self.spellings.str.lower()
        self.chosen_blank = (lowered.isin(["", *(word.lower() for word in options.missing)])).to_numpy()
        self.blank = self.chosen_blank | lowered.isin([*BLANK_WORDS, "n.a."]).to_numpy()
        self.holds = "text" if as_text else self._guess()
        if self.holds != "text":
            words = self.spellings[~self.spellings.str.contains(r"\d")]
            self.blank[[position for position, word in words.items() if is_non_answer(word)]] = True
        if self.holds == "number":
            self.readings = read_numbers(pa.array(self.spellings.mask(self.blank)))
            votes = {mark: self.counts[self.readings.votes(mark)].sum() for mark in MARKS}
            if mark is None and any(votes.values()) and self.counts[self.readings.numeric].sum() >= 0.9 * self._filled:
                self.mark = max(MARKS, key=lambda mark: votes[mark])

    def convert(self, file_mark: str | None, separator: str | None, compact: bool) -> pd.Series:
        if self.plain is not None:
            return self.plain.to_pandas()
        if self.holds == "number" and (numbers := self._numbers(file_mark, separator)) is not None:
            return self._spread(numbers)
        if self.holds == "date":
            dates = read_dates(self.name, self.spellings.mask(self.blank), self.options.day_first).to_numpy()
            if self._all_parsed(~np.isnat(dates), "date"):
                return self._spread(dates)
        return self._text(compact)

    @cached_property
    def _positions(self) -> np.ndarray:
        """Where each cell's spelling is in `written`."""
        return pc.index_in(self.cells, self.written).to_numpy().astype(np.min_scalar_type(len(self.written)))

    @cached_property
    def _filled(self) -> int:
        return int(self.counts[~self.blank].sum())

    def _guess(self) -> str:
        """What most of a sample of the cells look like. The full reading may still find the column to be text."""
        if not self._filled or not self.spellings.str.contains(r"\d").any():
            return "text"
        people = np.where(self.blank, 0, self.counts).cumsum()
        draws = np.searchsorted(people, np.linspace(1, people[-1], min(_SAMPLE, people[-1])))
        return _looks_like(self.spellings.iloc[draws])

    def _numbers(self, file_mark: str | None, separator: str | None) -> np.ndarray | None:
        readings = self.readings
        if self.spellings[~readings.numeric].str.fullmatch(r"\d+").any():  # codes, such as 02134
            return None
        units = pd.Series(self.counts[readings.numeric]).groupby(readings.units[readings.numeric]).sum()
        words = [unit for unit in units.index if unit.isalpha() and not unit.isupper()]
        numeric = readings.numeric & ~np.isin(readings.units, words) if words and len(units) > 1 else readings.numeric
        if not self._all_parsed(numeric, "number"):
            return None
        mark = self.mark or self._assumed_mark(file_mark, separator)
        if (conflicts := readings.votes(other_mark(mark))).any():
            raise InputError(
                f"{self._locate(conflicts)}, which is no number with a decimal {_MARK_NAMES[mark]}. "
                "Write all its numbers the same way.",
                self._as_text_remedy(),
            )
        signs = [unit for unit in units.index if unit]
        bare = (readings.units == "") & numeric & (readings.numbers[mark] != 0)
        if len(signs) > 1 or (signs == ["%"] and bare.any()):
            odd = bare if len(signs) == 1 else readings.units == units[signs].idxmin()
            raise InputError(
                f"{self._locate(odd)}, among numbers in another unit. Use one unit.", self._as_text_remedy()
            )
        if signs:
            self.notes.append(f"{quoted(self.name)} is read as the numbers shown, without {quoted(signs[0])}.")
        numbers = readings.numbers[mark]
        whole = np.isfinite(numbers).all() and (numbers == numbers.round()).all() and abs(numbers).max() < 1e15
        return numbers.astype(np.int64) if whole else numbers

    def _assumed_mark(self, file_mark: str | None, separator: str | None) -> str:
        """For a column that shows no decimal mark beyond doubt. `file_mark` is the one that other columns show."""
        ambiguous = self.readings.ambiguous
        if not ambiguous.any():
            return "."
        examples = self.spellings[ambiguous]
        if file_mark and not examples.str.contains(file_mark, regex=False).any():
            return file_mark
        # A list such as 1,2 or a version such as 1.2 must not turn pay into decimals, so the separator has to agree.
        if file_mark and (separator, file_mark) not in ((",", ","), (";", ".")):
            self.notes.append(self._decimal_note(examples.iloc[0], file_mark))
            return file_mark
        # Commas separate fields where the point is the decimal mark, unless the numbers look like round thousands.
        if separator == "," and not file_mark and not examples.str.contains(r"\.\d\d0\D*$").all():
            self.notes.append(self._decimal_note(examples.iloc[0], "."))
            return "."
        first = int(ambiguous.argmax())
        raise InputError(
            f"{self._locate(ambiguous)}, where the mark could be a decimal or a thousands mark.",
            {f"It means {self.readings.numbers[mark][first]:g}": {"decimal": mark} for mark in MARKS},
        )

    def _decimal_note(self, example: str, mark: str) -> str:
        return f"In {quoted(self.name)}, {quoted(example)} is read with a decimal {_MARK_NAMES[mark]}."

    def _all_parsed(self, parsed: np.ndarray, noun: str) -> bool:
        """True if every cell is a number (or date), False for a true mixture; a few stray words are an error."""
        stray = ~parsed & ~self.blank
        strays, words = self.counts[stray].sum(), self.spellings[stray]
        if not strays:
            self.blank_words = self.spellings[self.blank & (self.spellings != "")].tolist()
            return True
        tolerated = self._filled * (0.1 if parsed.sum() > 20 else 0.01)
        if len(words) <= 5 and strays <= max(1, tolerated) and self._filled > 3:
            blank = {f"Count {listed(words)} as blank": {"missing": [*self.options.missing, *words]}}
            raise InputError(
                f"{self._locate(stray)}, but its other cells are {noun}s. Correct that cell.",
                blank | self._as_text_remedy(),
            )
        if self.counts[parsed].sum() > self._filled / 2:
            self.notes.append(f"{quoted(self.name)} mixes {noun}s with {listed(words, 2)}, so it is read as text.")
        return False

    def _text(self, compact: bool) -> pd.Series:
        labels = self.spellings.mask(self.chosen_blank)
        if len(labels) <= MOST_MERGED_LABELS and len(labels) <= max(self.counts.sum() / 2, 1000):
            filled = ~self.chosen_blank
            labels[filled], merged = commonest_spellings(labels[filled].tolist(), self.counts[filled].tolist())
            if merged and len(labels) > max(self.counts.sum() / 2, FEW_NUMBERS):  # these may be people's names
                self.notes.append(f"In {quoted(self.name)}, spellings that differ only in case or spacing are merged.")
            elif merged:
                self.notes.append(merge_note(self.name, merged))
            if totals := [label for label in labels[filled] if TOTAL.fullmatch(label.lower())]:
                self.notes.append(
                    f"{quoted(self.name)} holds {quoted(totals[0])}. If those rows are totals, filter them out."
                )
        labels = labels.mask(labels == "")
        if compact:
            return pd.Series(pd.Categorical(labels)[self._positions], copy=False)
        cleaned = pa.array(labels, pa.large_string())
        unchanged = cleaned.equals(self.written.cast(cleaned.type))
        return (self.cells if unchanged else cleaned.take(self._positions)).to_pandas()

    def _spread(self, values: np.ndarray) -> pd.Series:
        return pd.Series(values[self._positions], copy=False)

    def _locate(self, wanted: np.ndarray) -> str:
        first = int(wanted.argmax())
        row = self.row_number(int(np.argmax(self._positions == first)))
        return f"Row {row} of the column {quoted(self.name)} holds {quoted(self.spellings.iloc[first])}"

    def _as_text_remedy(self) -> dict[str, dict[str, list[str]]]:
        return {f"Read {quoted(self.name)} as text": {"text_columns": [*self.options.text_columns, self.name]}}
