"""SQL that converts a text column on disk to what the usual reader found in its first rows.

A later cell that does not fit makes the cast fail, so it is never read as something else.
"""

import re
from dataclasses import dataclass

import duckdb
import pandas as pd
import pyarrow as pa

from fairlib.errors import InputError, quoted
from fairlib.io.dates import read_dates
from fairlib.io.numbers import other_mark, read_numbers
from fairlib.io.options import ReadOptions
from fairlib.table.labels import BLANK_WORDS

_ISO_DAY = r"\d{4}-\d\d?-\d\d?"


def sql_text(text: str, quote: str = "'") -> str:
    return quote + text.replace(quote, quote * 2) + quote


def sql_name(name: str) -> str:
    return sql_text(name, '"')


@dataclass(frozen=True)
class TextColumns:
    connection: duckdb.DuckDBPyConnection
    cells: duckdb.DuckDBPyRelation
    first_rows: pd.DataFrame  # the start of `cells`
    options: ReadOptions

    def converted(self, column: str, like: pd.Series) -> str:
        numeric, dated = pd.api.types.is_numeric_dtype(like), pd.api.types.is_datetime64_any_dtype(like)
        blanks = ["", *(word.lower() for word in self.options.missing), *sorted(BLANK_WORDS) * (numeric or dated)]
        text = f"CASE WHEN lower(trim({column})) NOT IN ({', '.join(map(sql_text, blanks))}) THEN trim({column}) END"
        if like.isna().all() or not (numeric or dated):
            return text
        examples = self.first_rows[column].dropna().str.strip()
        examples = examples[~examples.str.lower().isin(blanks)]
        return self._number(text, examples) if numeric else self._date(text, examples, column, str(like.name))

    def _number(self, text: str, examples: pd.Series) -> str:
        mark = self.options.decimal or "."
        for unit in set(read_numbers(pa.array(examples.unique())).units) - {""}:
            text = f"trim(replace({text}, {sql_text(unit)}, ''))"
        grouped = rf"-?[1-9]\d{{0,2}}({re.escape(other_mark(mark))}\d{{3}})+({re.escape(mark)}\d*)?"
        thousands = f"CASE WHEN regexp_full_match({text}, {sql_text(grouped)}) THEN '' ELSE '?' END"
        plain = f"replace(replace({text}, {sql_text(other_mark(mark))}, {thousands}), {sql_text(mark)}, '.')"
        return f"CAST(regexp_replace({plain}, '^0\\d+$', 'the code \\0') AS DOUBLE)"

    def _date(self, text: str, examples: pd.Series, column: str, name: str) -> str:
        day = rf"regexp_replace({text}, '[ T,]+\d\d?:\d\d.*', '')"  # as the clock showed it, whatever the zone
        if examples.str.match(_ISO_DAY).all():
            return f"CAST(regexp_replace({day}, '^\\d\\d?\\D.*', 'the date \\0') AS DATE)"
        # Days are few, so one pass lists them for the usual reader.
        spellings = self.cells.project(f"{day} AS day").filter("day IS NOT NULL").distinct().df()["day"].astype("str")
        dates = read_dates(name, spellings, self.options.day_first)
        if dates.hasnans:
            stray = spellings[dates.isna()].iloc[0]
            raise InputError(
                f"{quoted(name)} holds {quoted(stray)}, but its other cells are dates. Correct that cell.",
                {f"Count {quoted(stray)} as blank": {"missing": [*self.options.missing, stray]}},
            )
        self.connection.execute(f"CREATE TYPE {column}_day AS ENUM ({', '.join(map(sql_text, spellings))})")
        listed = sql_text(f"[{','.join(dates.dt.strftime('%Y-%m-%d'))}]")
        return f"CAST({listed} AS DATE[])[enum_code(CAST({day} AS {column}_day))::INTEGER + 1]"
