"""One gap told from the overall figure, through each control's part, to what is unexplained."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairlib.analysis.adjusted import UNEXPLAINED
from fairlib.analysis.controls import control_names
from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.verdicts import CLEAR, UNTESTED
from fairlib.errors import plainly
from fairlib.render import charts, words
from fairlib.render.gap_charts import POINTS
from fairlib.render.glance import Glance, gap_left
from fairlib.stats.significance import ALPHA
from fairlib.study.dataset import Dataset

OVERALL = "Overall gap"
OF_EVERYONE = "raw_of_everyone"  # marks a gap whose `raw` also counts the people who are not in the model
OF_EVERYONE_NOTE = (
    "The overall gap counts those who lack a control too. In some group they are so few that leaving them out would "
    "give their outcomes away."
)
_SHARED_BAR = "So one control shares its bar with them. To see its own part, filter out the rows with a blank control."
_FIGURES = ["value", "low", "high"]
_MOST_NAMED = 4


@dataclass(frozen=True)
class Explanation:
    parts: pd.DataFrame  # the overall gap first, and what is unexplained last
    heading: str
    write: words.Format
    headline: str
    sentence: str
    chart: charts.Chart
    notes: list[str]
    glance: Glance


@dataclass(frozen=True)
class _Scale:
    write: words.Format
    gap_unit: str  # after a whole gap
    part_unit: str  # after a part of one


def explanation(data: Dataset, gap: Any, parts: pd.DataFrame) -> Explanation:
    """`gap` is a row of the adjusted gaps, and `parts` its rows of `explain_gap`."""
    controls = parts[parts["part"] != UNEXPLAINED].sort_values("value", key=abs, ascending=False, kind="stable")
    rows = [
        [OVERALL, gap["raw"], np.nan, np.nan],
        *controls[["part", *_FIGURES]].to_numpy().tolist(),
        ["Unexplained", gap["difference"], gap["low"], gap["high"]],
    ]
    table, notes = pd.DataFrame(rows, columns=["part", *_FIGURES]), []
    if gap[OF_EVERYONE]:
        table = _with_those_left_out(table)
        notes += [OF_EVERYONE_NOTE, _SHARED_BAR]
    if not data.target.is_amount:
        scale, heading = _Scale(words.points, " points", " points"), "In points"
    elif data.settings.log or data.target.is_log:
        table, scale, heading = _in_percent(table), _Scale(words.points, "%", " points"), "In percent"
        notes.append("Percentages compare typical amounts (geometric means), and so differ from gaps in means.")
    else:
        scale, heading = _Scale(words.amount, "", ""), "Amount"
    left = table.iloc[-1]
    headline = f"{words.group_name(gap)} are {_size(left['value'], scale)} {words.reference_name(gap)}"
    chart = _chart(table, scale, f"{plainly(gap['group'])} minus {plainly(gap['reference'])}")
    glance = gap_left(gap, table["value"].iloc[0], left, scale.write, scale.gap_unit)
    return Explanation(table, heading, scale.write, headline, _sentence(data, gap, table, scale), chart, notes, glance)


def _with_those_left_out(table: pd.DataFrame) -> pd.DataFrame:
    """The smallest control shares its row with them, so that the parts do not add up to the model's own raw gap."""
    values, smallest = table["value"], table.index[-2]
    rest = values.iloc[0] - values.iloc[1:].drop(smallest).sum()
    table = table.copy()
    table.loc[smallest] = [f"People left out, with {table.loc[smallest, 'part']}", rest, np.nan, np.nan]
    return table


def _in_percent(table: pd.DataFrame) -> pd.DataFrame:
    """Both ends become shares of the reference's amount. The controls' parts keep their proportions and add up."""
    raw, left = table["value"].iloc[[0, -1]]
    stretch = math.exp(raw) if math.isclose(raw, left) else (math.exp(raw) - math.exp(left)) / (raw - left)
    shares = table[_FIGURES] * stretch
    shares.iloc[[0, -1]] = np.expm1(table[_FIGURES].iloc[[0, -1]])
    return table.assign(**shares)


def _size(value: float, scale: _Scale) -> str:
    return f"{scale.write(abs(value))}{scale.gap_unit} {'below' if value < 0 else 'above'}"


def _interval(row: Any, scale: _Scale) -> str:
    if math.isnan(row["low"]):
        return ""
    if row["low"] < 0 < row["high"]:
        return f" (95% interval {scale.write(-row['low'])} below to {scale.write(row['high'])} above)"
    nearer, farther = sorted([abs(row["low"]), abs(row["high"])])
    return f" (95% interval {words.span(nearer, farther, scale.write)})"


def _sentence(data: Dataset, gap: Any, table: pd.DataFrame, scale: _Scale) -> str:
    raw, left, group, reference = table.iloc[0], table.iloc[-1], words.group_name(gap), words.reference_name(gap)
    outcome = words.rate_phrase(data, data.statistics[0])
    if data.target.is_amount:
        name = words.outcome_name(data, "prediction" if data.predicts_amount else "target")
        outcome = f"typical {name} (the geometric mean)" if scale.gap_unit else f"mean {name}"
    plain = _plain_gap(data, gap)
    counted = gap["total"] + gap["reference_total"]
    everyone = plain["total"] + plain["reference_total"]
    is_everyone = counted >= everyone or gap[OF_EVERYONE]
    among = "overall" if is_everyone else f"among those in the model ({words.of(counted, everyone)} in the two groups)"
    overall = f"In {outcome}, {group} are {_size(raw['value'], scale)} {reference} {among}"
    parts = _parts(table, scale, with_others=gap[OF_EVERYONE])
    like_for_like = f"{_size(left['value'], scale)} {reference}{_interval(left, scale)}"
    if not plain["p_value"] < ALPHA:  # there may be no gap to divide into parts
        doubt = ", which chance could explain" if is_everyone and plain["p_value"] >= ALPHA else ""
        held = words.in_a_list(control_names(data, None))
        told = f"{overall}{doubt}. With {held} held fixed, they are {like_for_like}"
    elif gap["verdict"] == UNTESTED:  # the parts would be as untested as what they leave
        told = f"{overall}. The model's like-for-like figure is {like_for_like}"
    elif left["value"] * raw["value"] < 0:
        told = f"{overall}. {parts}. That is more than all of it: like for like, they are {like_for_like}"
    else:
        remaining = f"{scale.write(abs(left['value']))}{scale.part_unit} remain unexplained{_interval(left, scale)}"
        told = f"{overall}. {parts}; {remaining}"
    also = ""
    if not scale.gap_unit and not math.isnan(share := share_of_the_mean(data, gap)):
        also = f" That is {words.percent(abs(share))} of the mean for {reference}."
    if gap["verdict"] != CLEAR and gap["p_value"] < ALPHA:
        also = f" {words.only_alone(gap['p_adjusted'])}"
    if not data.target.is_amount and gap["verdict"] == CLEAR and np.isfinite(gap["odds_ratio"]):
        span = words.span(gap["odds_low"], gap["odds_high"], words.decimal)
        also = f" The odds ratio is {words.decimal(gap['odds_ratio'])} ({span})."
    return f"{told}: {gap['verdict'].lower()}.{also}"


def share_of_the_mean(data: Dataset, gap: Any) -> float:
    """An adjusted gap in amounts, over the reference's mean. NaN unless that mean is of the people in the model."""
    plain = _plain_gap(data, gap)
    is_everyone = gap["total"] + gap["reference_total"] >= plain["total"] + plain["reference_total"]
    return gap["difference"] / plain["reference_value"] if is_everyone and plain["reference_value"] > 0 else math.nan


def modelled_statistic(data: Dataset) -> str:
    return "mean" if data.target.is_amount and not data.predicts_amount else data.statistics[0]


def plain_gaps(data: Dataset, gaps: pd.DataFrame) -> pd.DataFrame:
    """For each of these adjusted gaps, the same two groups with nothing held fixed."""
    plain = group_gaps(data, dict(zip(gaps["attribute"], gaps["reference"], strict=True)))
    plain = plain[plain["rate"] == modelled_statistic(data)].set_index(["attribute", "group"])
    return gaps[["attribute", "group"]].join(plain, on=["attribute", "group"])


def _plain_gap(data: Dataset, gap: Any) -> pd.Series:
    return plain_gaps(data, pd.DataFrame([gap])).iloc[0]


def _parts(table: pd.DataFrame, scale: _Scale, with_others: bool) -> str:
    """Only a part whose interval excludes zero is put down to its control."""
    controls, direction = table.iloc[1:-1], np.sign(table["value"].iloc[0])
    named = controls[controls["low"] * controls["high"] > 0].head(_MOST_NAMED)
    subjects = [(plainly(row.part), row.value * direction) for row in named.itertuples()]
    subjects.sort(key=lambda pair: pair[1] < 0)
    if len(named) < len(controls):
        others = controls.drop(named.index)
        subject = "what else is held fixed" if len(named) else "what is held fixed"
        if with_others:
            subject = "everything else" if len(named) else "what is held fixed or left out"
        subjects.append((subject, others["value"].sum() * direction))
    phrases, last_verb = [], ""
    for subject, share in subjects:
        verb = "accounts for" if share >= 0 else "works against it by"
        size = scale.write(abs(share))
        phrases.append(
            f"{subject} {verb.split()[-1]} {size}" if verb == last_verb else f"{subject} {verb} {size}{scale.part_unit}"
        )
        last_verb = verb
    return f"Of that gap, {', '.join(phrases[:-1])}{' and ' if len(phrases) > 1 else ''}{phrases[-1]}"


def _chart(table: pd.DataFrame, scale: _Scale, title: str) -> charts.Chart:
    """Each control's bar starts where the one above it ended."""
    values = table["value"].to_numpy()
    after = values[0] - np.cumsum([0, *values[1:-1]])
    ends, starts = np.append(after, values[-1]), np.array([0, *after[:-1], 0])
    is_whole = np.isin(np.arange(len(table)), [0, len(table) - 1])
    colours = [charts.PALETTE[0], *[charts.MUTED] * (len(table) - 2), charts.PALETTE[5]]
    notes = [
        f"{scale.write(row.value)}{scale.gap_unit if whole else scale.part_unit}"
        + ("" if math.isnan(row.low) else f"\n{words.span(row.low, row.high, scale.write)}")
        for row, whole in zip(table.itertuples(), is_whole, strict=True)
    ]
    in_points = scale.gap_unit == " points"
    times = POINTS if in_points else 1
    low, high = (times * table[side].where(is_whole) for side in ("low", "high"))
    series = charts.Series("", times * ends, colours, low, high, notes, start=times * starts)
    title += ", in points" if in_points else ""
    return charts.bars(table["part"].tolist(), [series], title, percent=scale.gap_unit == "%", line=(0, "No gap"))
