"""An engine's table, read as a file is. The engine lists a column's spellings, and never interprets one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import narwhals as nw
import pandas as pd
import pyarrow as pa

from fairlib.errors import InputError, quoted
from fairlib.io.cells import SAMPLE, Cells, Spellings, missing_numbers, missing_pattern
from fairlib.io.meanings import Meaning, decide
from fairlib.io.options import ReadOptions
from fairlib.io.values import Reading, as_series, may_be_values, reading_of
from fairlib.table.engines import EngineRows

_MOST_SPELLINGS = 2_000_000


def read_engine(rows: EngineRows, options: ReadOptions) -> tuple[EngineRows, Reading]:
    if options.missing:
        rows = rows.blanked(missing_pattern(options.missing), missing_numbers(options.missing))
    text = [name for name, stored in rows.types.items() if stored in (nw.String, nw.Categorical, nw.Enum)]
    head = rows.head(SAMPLE) if text else pd.DataFrame()
    spellings, too_many = {}, []
    for name in (name for name in text if may_be_values(head[name])):
        written, counts = rows.spellings(name, _MOST_SPELLINGS)
        spellings[name] = Spellings.of(pa.array(written.astype("str")), counts)
        if len(written) == _MOST_SPELLINGS:
            too_many.append(name)
    meanings, mark = decide(spellings, options)
    reading = reading_of(meanings, mark, None, list)
    readers: dict[str, Callable[[pd.Series], pd.Series]] = {
        name: partial(_read, meaning) for name, meaning in meanings.items() if meaning.holds != "text"
    }
    unchecked = {name: partial(_too_many, name) for name in too_many if name in readers}
    return rows.read_with(readers), replace(reading, unreadable={**reading.unreadable, **unchecked})


def _read(meaning: Meaning, text: pd.Series) -> pd.Series:
    cells = Cells(pa.chunked_array(pa.array(text.astype("str"))), ())
    return as_series(meaning.read(cells)).set_axis(text.index)


def _too_many(name: str) -> InputError:
    return InputError(f"{quoted(name)} has too many different values to read as text. Store it as numbers or dates.")
