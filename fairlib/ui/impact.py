"""Widgets of the adverse impact page."""

import streamlit as st

from fairlib.analysis.groups import group_rates
from fairlib.analysis.impact import selection, selections
from fairlib.study.dataset import Dataset
from fairlib.study.grouping import RACE_WORDS, hispanic_labels
from fairlib.table.labels import name_words
from fairlib.ui.roles import profile_of, value_options
from fairlib.ui.state import bound, entry, setting, workspace
from fairlib.ui.text import in_label

_SMALL_SHARE = 0.02


def what_is_counted(data: Dataset) -> None:
    space, names = workspace(), selections(data)

    def describe(name: str) -> str:
        kind = {"target": "Decisions", "prediction": "Predictions", "scoring_rate": "Scoring rate"}[name]
        return f"{kind}: above the median" if name == "scoring_rate" else f"{kind}: {selection(data, name).rule}"

    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(names) > 1:
            chosen = data.settings.impact_of or names[0]
            bound(
                st.selectbox,
                "What is counted",
                chosen,
                lambda name: space.choose(impact_of=name),
                options=names,
                format_func=describe,
            )
        rates = group_rates(data)
        for name in data.groups:
            entry(
                st.selectbox,
                f"Ratios by {in_label(name)} are to",
                "impact_reference",
                name,
                data.settings.impact_reference.get(name),
                options=rates.loc[(rates["attribute"] == name) & rates["compared"], "group"].unique().tolist(),
                index=None,
                placeholder="The highest rate",
                help="Hiring rules use the highest rate. Lenders usually name a group.",
            )


def local_law_144(data: Dataset) -> None:
    space, share = workspace(), data.settings.exclude_under or _SMALL_SHARE
    with st.expander("For a Local Law 144 audit: Hispanic or Latino, small groups, source and dates"):
        _hispanic(data)
        bound(
            st.checkbox,
            f"Leave groups under {100 * share:g}% of the people out of the ratios",
            bool(data.settings.exclude_under),
            lambda ticked: space.choose(exclude_under=share if ticked else None),
            help="The rule allows this for groups under 2%, with a reason. Their counts and rates are still shown.",
        )
        if data.settings.exclude_under:
            setting(st.text_input, "Reason for leaving them out", "exclusion_reason")
        setting(st.text_area, "Source and explanation of the data", "data_source", height=68)
        with st.container(horizontal=True):
            setting(st.text_input, "Date of the audit", "audit_date", placeholder="2027-01-31")
            setting(st.text_input, "Date the tool was first used", "first_used", placeholder="2026-06-01")


def _hispanic(data: Dataset) -> None:
    space, settings = workspace(), data.settings

    def choose(name: str | None) -> None:
        others = [column for column in settings.protected if column != name]
        if name is None or not others:
            space.choose(hispanic=None, hispanic_values=(), hispanic_into=None)
            return
        race = next((column for column in others if RACE_WORDS & set(name_words(column))), others[-1])
        values = hispanic_labels(profile_of(name)) or profile_of(name).commonest(2)[-1:]
        space.choose(hispanic=name, hispanic_values=values, hispanic_into=race, protected=others)

    with st.container(horizontal=True):
        bound(
            st.selectbox,
            "Hispanic or Latino is in the column",
            settings.hispanic,
            choose,
            options=[name for name in data.columns if name not in (data.target.column, settings.prediction)],
            index=None,
            placeholder="None: it is one of the races",
            help="The rule counts these people as one race or ethnicity group, whatever their race.",
        )
        if settings.hispanic:
            values = settings.hispanic_values or tuple(hispanic_labels(profile_of(settings.hispanic)))
            bound(
                st.multiselect,
                "As the value",
                list(values),
                lambda chosen: space.choose(hispanic_values=chosen or values),
                options=value_options(profile_of(settings.hispanic), values),
                select_all=False,
            )
            setting(st.selectbox, "And joins the groups of", "hispanic_into", options=settings.protected, index=None)
