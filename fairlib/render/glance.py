"""A finding at a glance: one large figure and a few bars, as plain values."""

import math
from dataclasses import dataclass, replace
from typing import Any

from fairlib.analysis.verdicts import CLEAR
from fairlib.render import words

NOT_CLEAR = "Not clear"
COULD_BE_CHANCE = "chance could explain it"


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    written: str
    interval: tuple[float, float] | None = None
    marked: bool = False  # the figure is about this one


@dataclass(frozen=True)
class Glance:
    """Only what is `clear` is drawn in colour."""

    figure: str
    caption: str  # reads on from the figure
    measure: str  # what the bars show
    bars: tuple[Bar, ...]
    clear: bool = True
    line: float | None = None
    full: float = 0  # the scale reaches at least this far

    def doubted(self, reason: str = COULD_BE_CHANCE) -> "Glance":
        """A number in large type is quoted, so one that chance could explain is not given."""
        return replace(self, figure=NOT_CLEAR, caption=reason, clear=False)


def bar(label: str, row: Any, write: words.Format, field: str = "value", marked: bool = False) -> Bar:
    """From a row that has `low` and `high`."""
    interval = None if math.isnan(row["low"]) else (float(row["low"]), float(row["high"]))
    return Bar(str(label), float(row[field]), write(row[field]), interval, marked)


def gap_left(gap: Any, overall: float, write: words.Format, unit: str) -> Glance:
    """A gap among people who are alike, beside the gap among everyone."""
    bars = (Bar("Overall", float(overall), write(overall)), bar("Like for like", gap, write, "difference", True))
    way = "lower" if gap["difference"] < 0 else "higher"
    measure = f"{gap['group']} minus {gap['reference']}{', in' + unit if unit else ''}"
    glance = Glance(f"{write(abs(gap['difference']))}{unit}", f"{way} for {gap['group']}, like for like", measure, bars)
    return glance if gap["verdict"] == CLEAR else glance.doubted("whether a gap remains")
