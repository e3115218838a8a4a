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


def bar(label: str, row: Any, write: words.Format, marked: bool = False) -> Bar:
    """From a row that has `low` and `high`."""
    interval = None if math.isnan(row["low"]) else (float(row["low"]), float(row["high"]))
    return Bar(str(label), float(row["value"]), write(row["value"]), interval, marked)


def gap_left(gap: Any, overall: float, left: Any, write: words.Format, unit: str) -> Glance:
    """A gap among people who are alike, beside the gap among everyone. `left` has its value and interval."""
    bars = (Bar("Overall", float(overall), write(overall)), bar("Like for like", left, write, marked=True))
    way = "lower" if left["value"] < 0 else "higher"
    measure = f"{gap['group']} minus {gap['reference']}{', in ' + unit.strip() if unit else ''}"
    glance = Glance(
        f"{write(abs(left['value']))}{unit}", f"{way} for {words.group_name(gap)}, like for like", measure, bars
    )
    return glance if gap["verdict"] == CLEAR else glance.doubted("whether a gap remains")
