"""Widgets of the pay page."""

import math

import streamlit as st

from fairlib.analysis.pay_reference import pay_reference
from fairlib.analysis.raises import why_no_list
from fairlib.io.writing import csv_bytes
from fairlib.study.dataset import Dataset
from fairlib.topics import pay_costs
from fairlib.ui import comparing
from fairlib.ui.results import download, show
from fairlib.ui.state import bound, setting, workspace
from fairlib.ui.text import heading, html, say

_BUDGET_STEPS = 100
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
    usual = pay_reference(data.replace(reference={}), attribute)
    meaning = "Gaps are shares of this group's pay. It is men where a group is plainly that, else the largest."
    comparing.reference(data, attribute, usual, meaning)


def raises(data: Dataset, attribute: str) -> None:
    html(heading("Raises"))
    comparing.controls(data)
    if not data.settings.controls:
        st.info("Choose what may rightly set pay, such as grade and tenure, to see what closing the rest would cost.")
        return
    whole = pay_costs.whole_cost(data, attribute)
    if whole > 0:
        _budget(data, whole)
    show(pay_costs.cost_section(data, attribute))
    if whole != 0 and (reason := why_no_list(data)):
        say("note", f"There is no list of raises. {reason}")
    elif whole != 0:
        say("warning", "The list of raises is confidential: it gives single people's pay. It is never in a report.")
        if data.set_aside:
            say("note", "The list also covers the few whom the figures above leave out, so its total can differ.")
        download(
            "Download the confidential list of raises",
            lambda: csv_bytes(pay_costs.raise_list(data, attribute)),
            "confidential-raises.csv",
        )


def _budget(data: Dataset, whole: float) -> None:
    """The slider's end stands for no limit."""
    space, step = workspace(), 10.0 ** math.floor(math.log10(whole / _BUDGET_STEPS))
    top = step * math.ceil(whole / step)
    bound(
        st.slider,
        "Budget for raises",
        top if data.settings.budget is None else min(data.settings.budget, top),
        lambda budget: space.choose(budget=None if budget >= whole else budget),
        min_value=0.0,
        max_value=top,
        step=step,
        format="localized",
    )
