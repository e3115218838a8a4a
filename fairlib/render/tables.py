"""The columns of a table for reading. Each gives its cell on screen and the plain values behind it in a CSV."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fairlib.render import words

Row = Mapping[str, Any]
HIDDEN = "hidden"  # the column that marks a row whose figures are hidden, and the word in their place
_SIGNIFICANT_DIGITS = 10


@dataclass(frozen=True)
class Field:
    """`plain` maps what follows the heading in a CSV, such as ": from", to that value of a row."""

    text: Callable[[Row], str]
    plain: Mapping[str, Callable[[Row], Any]]


Columns = Mapping[str, str | Field]  # by heading; a string names a column of text


def worded(text: Callable[[Row], str]) -> Field:
    return Field(text, {"": text})


def column(name: str, write: words.Format) -> Field:
    return Field(lambda row: write(row[name]), {"": _number(name, write)})


def interval(write: words.Format = words.percent, prefix: str = "") -> Field:
    low, high = f"{prefix}low", f"{prefix}high"
    return Field(
        lambda row: words.span(row[low], row[high], write),
        {": from": _number(low, write), ": to": _number(high, write)},
    )


def counts(events: str = "events", total: str = "total") -> Field:
    """Such as "12 of 40"."""

    def text(row: Row) -> str:
        if pd.isna(row[total]):
            return words.BLANK
        return f"{HIDDEN} of {words.count(row[total])}" if pd.isna(row[events]) else words.of(row[events], row[total])

    return Field(text, {"": _number(events), ": out of": _number(total)})


def stacked(parts: Mapping[str, str | Field]) -> Field:
    """Several lines in one cell. In a CSV, each part's name follows the heading; the first may have none."""
    fields = {f": {name}" if name else "": _as_field(part) for name, part in parts.items()}
    return Field(
        lambda row: (
            "\n".join(text for field in fields.values() if (text := field.text(row)) != words.BLANK) or words.BLANK
        ),
        {name + ending: value for name, field in fields.items() for ending, value in field.plain.items()},
    )


def rows_of(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Several times quicker than `to_dict` on the short, wide tables that a slider redraws."""
    names = table.columns.tolist()
    return [dict(zip(names, values, strict=True)) for values in table.to_numpy(object).tolist()]


def readable(table: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    fields = [_as_field(how) for how in columns.values()]
    cells = []
    for row in rows_of(table):
        texts = [field.text(row) for field in fields]
        if row.get(HIDDEN) and words.BLANK in texts:
            texts[texts.index(words.BLANK)] = HIDDEN
        cells.append(texts)
    return pd.DataFrame(cells, columns=list(columns), dtype=object)


def plain(table: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """The same headings, order and verdicts, with counts and bounds in columns of their own."""
    rows = rows_of(table)
    values = {
        heading + ending: pd.array([value(row) for row in rows], object)
        for heading, how in columns.items()
        for ending, value in _as_field(how).plain.items()
    }
    if HIDDEN in table and table[HIDDEN].any():
        values["Hidden"] = pd.array(["Yes" if row[HIDDEN] else "No" for row in rows], object)
    return pd.DataFrame(values).convert_dtypes()


def _as_field(how: str | Field) -> Field:
    if isinstance(how, Field):
        return how
    return worded(lambda row: words.BLANK if pd.isna(row[how]) else str(row[how]))


def _number(name: str, write: words.Format | None = None) -> Callable[[Row], float | None]:
    """Shares stay fractions, as spreadsheets hold percentages; a column headed "in points" is in points."""
    scale = 100 if write is words.points else 1
    return lambda row: None if pd.isna(row[name]) else float(f"{scale * row[name]:.{_SIGNIFICANT_DIGITS}g}")


def rate_columns(rate: str, weighted: bool = False) -> Columns:
    write, label = words.value_format(rate), words.rate_label(rate)
    return {
        "People in the table" if weighted else "People": column("total", words.count)
        if write is words.amount
        else counts(),
        f"{label}, weighted" if weighted else label: column("value", write),
        "95% interval": interval(write),
    }


def gap_columns(rate: str) -> Columns:
    write, unit = words.gap_format(rate)
    return {
        f"Gap{' in points' if unit else ''}": column("difference", write),
        "95% interval": interval(write),
        "Ratio": column("ratio", words.ratio),
        **(
            {"Odds ratio": column("odds_ratio", words.decimal)}
            if unit
            else {"Standardised": column("standardised", words.decimal)}
        ),
        "p, corrected": column("p_adjusted", words.p_value),
        "Evidence": "verdict",
    }
