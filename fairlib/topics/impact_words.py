"""What can be said of a table of impact ratios, in a sentence and at a glance."""

from dataclasses import replace
from typing import Any

import pandas as pd

from fairlib.analysis.impact import (
    FOUR_FIFTHS,
    compared,
    selection,
)
from fairlib.analysis.verdicts import CLEAR, TOO_FEW, both_large
from fairlib.errors import plainly
from fairlib.render import words
from fairlib.render.glance import Bar, Glance
from fairlib.render.tables import HIDDEN
from fairlib.stats.significance import ALPHA
from fairlib.study.dataset import Dataset
from fairlib.table.limits import SMALL_GROUP

_RATIOS_AT_A_GLANCE = 3


def favourable(data: Dataset) -> str:
    counted = selection(data)
    if did := _did(data):
        return (
            f"The outcome is favourable for {'all but ' if counted.yes_harms else ''}those who {did} ({counted.rule})."
        )
    rule = counted.rule
    if counted.outcome is data.target and data.target.is_amount:
        rule = words.outcome_name(data) + rule.removeprefix(plainly(data.target.column))
    verb = "is taken to be" if data.direction_assumed else "is"
    return f"An outcome {verb} favourable {'unless' if counted.yes_harms else 'when'} {rule}."


def _did(data: Dataset) -> str:
    """The user's words for the yes-or-no outcome that is counted, if any."""
    counted = selection(data)
    if counted.is_scoring_rate:
        return ""
    return words.own_words(data, "prediction" if counted.outcome is data.prediction else "target")


def glance(ratios: pd.DataFrame) -> Glance:
    lowest = ratios.nsmallest(_RATIOS_AT_A_GLANCE, "impact_ratio").to_dict("records")
    attributes = {row["attribute"] for row in lowest}
    label = "{group}" if len(attributes) == 1 else "{attribute}: {group}"
    bars = tuple(
        Bar(
            label.format(group=row["group"], attribute=row["attribute"]),
            row["impact_ratio"],
            words.ratio(row["impact_ratio"]),
            marked=row is lowest[0],
        )
        for row in lowest
    )
    who, others = (words.people_of(lowest[0]["attribute"], lowest[0][side]) for side in ("group", "reference"))
    caption = f"for {who}, against {others}"
    measure = "Impact ratio; the dashed line is four fifths"
    return Glance(bars[0].written, caption, measure, bars, line=FOUR_FIFTHS, full=1)


def glance_without_a_finding(table: pd.DataFrame) -> Glance | None:
    """Nothing where a clear difference is hidden, since the ratios that are shown would reassure."""
    judged = to_headline(table)
    if judged.empty or words.hidden_but_clear(table):
        return None
    if judged["below_four_fifths"].astype(bool).any():
        return glance(judged).doubted("chance could explain a ratio below 0.8")
    return replace(glance(judged), clear=False)


def to_headline(table: pd.DataFrame) -> pd.DataFrame:
    """Small groups set a headline only where there are no two large ones."""
    table = compared(table)
    return table[both_large(table)] if both_large(table).any() else table


def headline(data: Dataset, table: pd.DataFrame) -> str:
    judged = to_headline(table)
    concealed = _in_small_groups(data, table, judged) + words.hidden_but_clear(table)
    if judged.empty:
        return none_to_show(data, table) + concealed
    has_small_groups = (table["compared"] & (table["total"] < SMALL_GROUP)).any()
    among = f" among groups of {SMALL_GROUP} or more" if both_large(judged).all() and has_small_groups else ""
    if (table[HIDDEN] & table["compared"] & (table["total"] >= SMALL_GROUP)).any():
        among = " that is shown"
    below = judged[judged["below_four_fifths"].astype(bool)]
    if below.empty:
        return f"No impact ratio{among} is below 0.8. {_lowest(data, judged, 'The lowest')}{concealed}"
    clear = below[below["verdict"] == CLEAR]
    if clear.empty:
        lowest = _lowest(data, below, "The lowest")
        return f"No impact ratio{among} is both below 0.8 and beyond chance. {lowest}{concealed}"
    if among == " that is shown" and len(clear) > 1:
        among = " that are shown"
    count = f"1 impact ratio{among} is" if len(clear) == 1 else f"{len(clear):,} impact ratios{among} are"
    doubtful = len(below) - len(clear)
    others = f" Chance could explain {doubtful:,} more below 0.8." if doubtful else ""
    subject = "The lowest of them" if len(clear) > 1 else "It"
    return f"{count} below 0.8 with a clear difference. {_lowest(data, clear, subject)}{others}{concealed}"


def _in_small_groups(data: Dataset, table: pd.DataFrame, judged: pd.DataFrame) -> str:
    """They set no headline, but a clear one must not go unsaid."""
    small = compared(table)
    small = small[~both_large(small) & small["below_four_fifths"].astype(bool) & (small["verdict"] == CLEAR)]
    if small.empty or not both_large(judged).all():
        return ""
    row = small.iloc[int(small["impact_ratio"].argmin())]
    which = "one is" if len(small) == 1 else f"{len(small):,} are"
    return (
        f" Among smaller groups, whose figures are rough, {which} clearly below 0.8, down to "
        f"{words.ratio(row['impact_ratio'])} for {words.group_name(row)} "
        f"({words.of_rows(data, row['selected'], row['total'])})."
    )


def none_to_show(data: Dataset, table: pd.DataFrame) -> str:
    if selection(data).undefined or not (table[HIDDEN] & table["compared"]).any():
        return undefined(data)
    return "No ratio can be shown without giving away the figures of a few people."


def undefined(data: Dataset) -> str:
    reason = selection(data).undefined or "that takes two compared groups, and a reference with a favourable outcome."
    return f"No impact ratio is defined: {reason}"


def _lowest(data: Dataset, table: pd.DataFrame, subject: str) -> str:
    row: Any = table.loc[table["impact_ratio"].idxmin()]
    own = words.of_rows(data, row["selected"], row["total"])
    best = words.of_rows(data, row["reference_selected"], row["reference_total"])
    did = "" if selection(data).yes_harms else _did(data)
    return (
        f"{subject} is {words.ratio(row['impact_ratio'])}, for {words.group_name(row)}: {words.percent(row['value'])} "
        f"{did or 'had a favourable outcome'} ({own}; 95% interval {words.span(row['low'], row['high'])}) "
        f"against {words.percent(row['reference_value'])} of {words.reference_name(row)} ({best}). "
        f"{_evidence(row)}"
    )


def _evidence(row: Any) -> str:
    if row["verdict"] == CLEAR:
        return "That difference is more than chance explains."
    if row["p_value"] < ALPHA:
        return words.only_alone(row["p_adjusted"])
    if row["verdict"] == TOO_FEW:
        return "There are too few people to tell it from chance."
    return "That does not show equal treatment: chance could explain it, or could hide more."
