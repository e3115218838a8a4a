"""Tidy results as tables for reading: plain headings, percentages and intervals."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from fairlib.report import words

Row = Mapping[str, Any]
Columns = Mapping[str, str | Callable[[Row], str]]


def readable(table: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Each heading maps to a text column's name, or to a function that words a row."""
    rows = table.to_dict("records")
    cells = [[str(row[how]) if isinstance(how, str) else how(row) for how in columns.values()] for row in rows]
    return pd.DataFrame(cells, columns=list(columns), dtype=object)


def column(name: str, write: words.Format) -> Callable[[Row], str]:
    return lambda row: write(row[name])


def interval(write: words.Format = words.percent, prefix: str = "") -> Callable[[Row], str]:
    return lambda row: words.span(row[f"{prefix}low"], row[f"{prefix}high"], write)


def rate_columns(rate: str) -> Columns:
    write = words.value_format(rate)
    return {
        "People": lambda row: words.of(row["events"], row["total"]),
        words.rate_label(rate): column("value", write),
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
