"""Rates by two protected columns, as a grid."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from fairlib.analysis.groups import count_groups
from fairlib.render import charts, shades, words
from fairlib.render.tables import HIDDEN
from fairlib.stats.statistics import STATISTICS
from fairlib.study.dataset import Dataset
from fairlib.table.limits import SMALL_GROUP

_MOST_ROWS, _MOST_COLUMNS = 20, 6
_LEAST_SPAN = 0.25  # of the largest value, so that a slight gap among many people stays slight
_TIMES_CHANCE = 3  # the scale's span, in widths of an interval, where no gap is clear
_SMALL_MARK = "*"


def grid(
    data: Dataset, rates: pd.DataFrame, title: str, has_clear_gap: bool
) -> tuple[charts.Heatmap, list[str]] | None:
    """The chart and its notes, from one attribute's rates after hiding. None unless they fit a grid."""
    if rates.empty or len(cuts := data.attributes[rates["attribute"].iloc[0]]) != 2:
        return None
    attribute, rate = rates.iloc[0][["attribute", "rate"]]
    members = count_groups(data)[list(data.attributes).index(attribute)].members
    parts = dict(zip(members.labels, members.parts, strict=True))
    found = {parts[row["group"]]: row for row in rates.to_dict("records") if parts[row["group"]]}
    sides = [
        tuple(label for label in cut.labels if any(pair[side] == label for pair in found))
        for side, cut in enumerate(cuts)
    ]
    names = [cut.column for cut in cuts]
    if len(sides[0]) < len(sides[1]):
        sides, names, found = sides[::-1], names[::-1], {pair[::-1]: row for pair, row in found.items()}
    rows, columns = sides
    if len(rows) > _MOST_ROWS or not 2 <= len(columns) <= _MOST_COLUMNS:
        return None

    cells = [[found.get((row, column)) for column in columns] for row in rows]
    shaded = [cell for cell in found.values() if _is_shaded(cell)]
    is_share = not STATISTICS[rate].is_amount
    chart = charts.Heatmap(
        rows,
        columns,
        tuple(tuple(cell["value"] if cell and _is_shaded(cell) else math.nan for cell in row) for row in cells),
        title,
        _shades(pd.DataFrame(shaded, columns=rates.columns), is_share, has_clear_gap),
        words.value_format(rate),
        texts=tuple(tuple(_text(cell) for cell in row) for row in cells),
    )
    counts = "the counts in the table" if data.settings.weight else "its counts"
    notes = [f"Rows are {names[0]} and columns are {names[1]}. Each cell has a figure, {counts} and its 95% interval."]
    if any(_is_small(cell) for cell in found.values()):
        notes.append(f"{_SMALL_MARK} Fewer than {SMALL_GROUP} people: a rough figure, left grey.")
    if not all(cell["compared"] for cell in found.values()):
        notes.append("Groups that are not compared are left grey.")
    if len(found) < len(rates):
        notes.append("People with a blank in either column are in the table, not the grid.")
    return chart, notes


def _is_small(cell: Mapping[Any, Any]) -> bool:
    return not math.isnan(cell["value"]) and cell["total"] < SMALL_GROUP


def _is_shaded(cell: Mapping[Any, Any]) -> bool:
    return cell["compared"] and not math.isnan(cell["value"]) and not _is_small(cell)


def _text(cell: Mapping[Any, Any] | None) -> str:
    if cell is None:
        return "nobody"
    write = words.value_format(cell["rate"])
    figure = HIDDEN if cell[HIDDEN] else write(cell["value"]) + (_SMALL_MARK if _is_small(cell) else "")
    details = [words.of(cell["events"], cell["total"]), words.span(cell["low"], cell["high"], write)]
    return "\n".join([figure, *(line for line in details if line != words.BLANK)])


def _shades(shaded: pd.DataFrame, is_share: bool, has_clear_gap: bool) -> shades.Shades:
    """Only a clear gap spreads over the whole scale."""
    if shaded.empty:
        return shades.SHARES
    low, high = shaded["value"].min(), shaded["value"].max()
    span = max(high - low, _LEAST_SPAN * max(abs(low), abs(high)))
    if not has_clear_gap:
        widest = (shaded["high"] - shaded["low"]).fillna(0).max()
        span = max(span, _TIMES_CHANCE * max(widest, high - low))
    span = min(span or 1, 1) if is_share else span or 1
    start = low - (span - (high - low)) / 4  # cells that are much alike are pale
    if low >= 0:
        start = max(start, 0)
    if is_share:
        start = min(start, 1 - span)
    return shades.between(start, start + span)
