"""Widgets of the pay page."""

import streamlit as st

from fairlib.analysis.pay_reference import pay_reference
from fairlib.study.dataset import Dataset
from fairlib.ui.state import entry, setting

_COLUMNS = {
    "hours": ("Hours", "The hours worked in the period that the pay covers. The figures are then per hour."),
    "variable": ("Variable pay", "Bonuses, commission and the like. A blank or zero means none."),
    "category": ("Category of worker", "Such as grade. Each gets its own gap, flagged at 5% or more."),
    "reduced_pay": ("On reduced pay", "Says yes for those on leave. They count only in the figures on variable pay."),
}


def pay_columns(data: Dataset) -> None:
    for place, (name, (label, meaning)) in zip(st.columns(len(_COLUMNS)), _COLUMNS.items(), strict=True):
        chosen = getattr(data.settings, name)
        offered = [column for column in data.features if column == chosen or _suits(data, name, column)]
        options = list(dict.fromkeys([*offered, *filter(None, [chosen])]))
        with place:
            setting(st.selectbox, label, name, options=options, index=None, placeholder="None", help=meaning)


def _suits(data: Dataset, name: str, column: str) -> bool:
    if column in (getattr(data.settings, other) for other in _COLUMNS):
        return False
    return name in ("category", "reduced_pay") or data.kinds[column] == "number"


def reference(data: Dataset, attribute: str) -> None:
    groups, chosen = list(data.headcounts(attribute)), data.settings.reference.get(attribute)
    entry(
        st.selectbox,
        "Compare with",
        "reference",
        attribute,
        chosen if chosen in groups else None,
        options=groups,
        index=None,
        placeholder=pay_reference(data.replace(reference={}), attribute),
        help="Gaps are shares of this group's pay. It is men where a group is plainly that, else the largest.",
    )
