"""The pay figures in sentences."""

import math
from typing import Any

import pandas as pd

from fairlib.analysis.pay import FLAG_FROM
from fairlib.render import words
from fairlib.study.dataset import Dataset

_FAR_APART = 0.15  # by which the gap in the mean exceeds that in the median


def pay_name(data: Dataset) -> str:
    name = words.outcome_name(data)
    return f"{name} per hour" if data.settings.hours else name


def figure_name(data: Dataset, figure: str) -> str:
    pay = "pay per hour" if data.settings.hours else "pay"
    return {
        "mean": f"Mean {pay}",
        "median": f"Median {pay}",
        "variable_mean": "Mean variable pay",
        "variable_median": "Median variable pay",
        "variable_share": "Share who received any",
    }[figure]


def gap_percent(gap: float) -> str:
    """Never rounds a gap that is under the 5% line up to it."""
    if 0.0495 <= abs(gap) < FLAG_FROM:
        return f"{math.trunc(gap * 1e4) / 100:.2f}%".replace("-", "−")
    return words.percent(gap)


def size(row: Any) -> str:
    return "the same" if row["gap"] == 0 else f"{gap_percent(abs(row['gap']))} {_direction(row)}"


def _direction(row: Any) -> str:
    return "lower" if row["gap"] >= 0 else "higher"


def _interval(row: Any) -> str:
    if math.isnan(row["low"]):
        return ""
    if row["low"] < 0 < row["high"]:
        return f"; 95% interval {words.percent(-row['low'])} higher to {words.percent(row['high'])} lower"
    return f"; 95% interval {words.span(*sorted([abs(row['low']), abs(row['high'])]))}"


def gap_sentence(data: Dataset, name: str, rows: pd.DataFrame) -> str:
    """The mean and median of the largest group that has one. Size picks it, so that chance does not."""
    rows = rows[rows["gap"].notna()]
    if rows.empty:
        return f"No gap in {name} can be shown: that takes two groups with enough people, and amounts above zero."
    rows = rows[rows["group"] == rows.loc[rows["total"].idxmax(), "group"]]
    first = rows.iloc[0]
    figures = rows["figure"].str.removeprefix("variable_").tolist()
    subjects = [f"{figures[0]} {name}", *(f"the {figure}" for figure in figures[1:])]
    parts = [
        f"{subject} is {size(row)} "
        f"({words.amount(row['value'])} against {words.amount(row['reference_value'])}{_interval(row)})"
        for subject, row in zip(subjects, rows.to_dict("records"), strict=True)
    ]
    sizes = rows["gap"].abs()  # the mean's, then the median's
    far_apart = sizes.iloc[0] - sizes.iloc[-1] > _FAR_APART
    caution = " The two are far apart: a few very large amounts can move a mean, but not a median." if far_apart else ""
    is_of_rows = data.sampling is not None and data.sampling.repeats_people
    counted = f"{words.count(first['total'])} rows" if is_of_rows else words.people(first["total"])
    return (
        f"For {words.group_name(first)} ({counted}) against "
        f"{words.reference_name(first)} ({words.count(first['reference_total'])}), {' and '.join(parts)}.{caution}"
    )


def flag_sentence(name: str, means: pd.DataFrame) -> str:
    """`means` has a row for each group and category."""
    judged = means[means["flagged"].notna() & means["gap"].notna()]
    flagged = judged.loc[judged["flagged"].astype(bool), "category"].unique()
    compared, rest = judged["category"].nunique(), means["category"].nunique() - judged["category"].nunique()
    if not compared:
        return f"No category has enough people of two groups to show a gap in {name}."
    unjudged = f" In {rest:,} more, a group is absent, or hidden to protect a few people." if rest else ""
    among = f"the {compared:,} categories compared" if compared > 1 else "the one category compared"
    if not len(flagged):
        return f"The gap in mean {name} is under 5% in {'each of ' if compared > 1 else ''}{among}.{unjudged}"
    how_many = f"{len(flagged):,} of " if compared > 1 else ""
    which = words.in_a_list(flagged, 6)
    return f"The gap in mean {name} is 5% or more, either way, in {how_many}{among}: {which}.{unjudged}"
