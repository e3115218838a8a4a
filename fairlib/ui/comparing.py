"""Widgets for how groups are compared: by which rate, with whom, and with what held fixed."""

from functools import partial

import streamlit as st

from fairlib.analysis.groups import group_rates
from fairlib.render.words import rate_label
from fairlib.stats.rates import RATES
from fairlib.study.dataset import Dataset
from fairlib.topics.rates import chosen_rate
from fairlib.ui.roles import described
from fairlib.ui.state import bound, entry, workspace


def within(data: Dataset) -> None:
    """A column that was taken for an ID is offered too, and becomes a category when chosen."""
    space = workspace()

    def choose(name: str | None) -> None:
        if name is None or name in data.columns:
            space.choose(within=name)
        else:
            space.choose(within=name, kinds=data.settings.kinds | {name: "category"})

    bound(
        st.selectbox,
        "Compare within",
        data.settings.within,
        choose,
        options=_holdable(data),
        format_func=partial(_as_offered, data),
        index=None,
        placeholder="Choose a column",
        help="People are compared only with others who have the same value here. Rare numbers are banded.",
    )


def controls(data: Dataset) -> None:
    """A column that was taken for an ID is offered too, and becomes a category when chosen."""
    space = workspace()

    def choose(names: list[str]) -> None:
        brought_back = {name: "category" for name in names if name not in data.columns}
        space.choose(controls=names, **{"kinds": data.settings.kinds | brought_back} if brought_back else {})

    bound(
        st.multiselect,
        "Hold these fixed",
        list(data.settings.controls),
        choose,
        options=list(dict.fromkeys([*data.settings.controls, *_holdable(data)])),
        format_func=partial(_as_offered, data),
        select_all=False,
        placeholder="Choose controls, such as grade and tenure",
        help="Things that may rightly make a difference. What they account for is taken out of the gap.",
    )


def _holdable(data: Dataset) -> list[str]:
    outcomes = (data.target.column, data.settings.prediction)
    return [name for name in dict.fromkeys([*data.columns, *data.kinds]) if name not in outcomes]


def _as_offered(data: Dataset, name: str) -> str:
    return described(name) if name in data.columns else f"{name} (taken for an ID or free text)"


def rate(data: Dataset) -> None:
    names = data.statistics
    if len(names) > 1:
        meanings = "\n".join(f"- **{RATES[name].label}**: {RATES[name].meaning}" for name in names if name in RATES)
        bound(
            st.selectbox,
            "Rate",
            chosen_rate(data),
            lambda name: workspace().choose(rate=name),
            options=names,
            format_func=rate_label,
            help=meanings or None,
        )


def reference(
    data: Dataset,
    attribute: str,
    usual: str | None = "The largest group",
    meaning: str = "The reference group that gaps are measured from.",
) -> None:
    rates = group_rates(data)
    groups = rates.loc[(rates["attribute"] == attribute) & rates["compared"], "group"].unique().tolist()
    chosen = data.settings.reference.get(attribute)
    entry(
        st.selectbox,
        "Compare with",
        "reference",
        attribute,
        chosen if chosen in groups else None,
        options=groups,
        index=None,
        placeholder=usual,
        help=meaning,
    )
