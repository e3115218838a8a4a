"""Widgets for what a row stands for: a count, or a survey's weight, strata and clusters."""

from functools import partial
from itertools import groupby

import streamlit as st

from fairlib.study.offers import offers
from fairlib.study.weight_like import weight_like
from fairlib.ui.roles import column_names, described, take_role
from fairlib.ui.state import bound, setting, workspace
from fairlib.ui.text import in_label, say

# Each setting's label, what it means when empty, and its help.
_WIDGETS = {
    "count": ("Count column", "None: one person", "For summary tables: how many people each row stands for."),
    "weight": ("Survey weight", "None: unweighted", "Estimates are weighted. Headcounts stay people in the table."),
    "survey_strata": ("Survey strata", "None", "The parts of the population that the survey sampled separately."),
    "cluster": (
        "Cluster",
        "None",
        "Rows that belong together: the ID of a person who is listed many times, or a survey's sampling unit (PSU).",
    ),
}


def offered() -> None:
    space = workspace()
    assert space.source is not None
    dismissed = space.views.setdefault(f"{space.opened}:dismissed offers", set())
    waiting = [offer for offer in offers(space.source, space.settings) if offer.reason not in dismissed]
    for reason, alternatives in groupby(waiting, lambda offer: offer.reason):
        with st.container(border=True):
            say("", reason)
            with st.container(horizontal=True):
                for offer in alternatives:
                    st.button(f"Use {offer.action(in_label)}", on_click=_choose, kwargs=offer.choices)
                st.button("Dismiss", f"dismiss:{reason}", on_click=partial(dismissed.add, reason), type="tertiary")


def columns() -> None:
    space = workspace()
    settings = space.settings
    free = column_names(settings.target, settings.prediction, *settings.protected)
    for place, (name, (label, empty, meaning)) in zip(st.columns(len(_WIDGETS)), _WIDGETS.items(), strict=True):
        chosen = getattr(settings, name)
        bound(
            place.selectbox,
            label,
            chosen,
            partial(_choose_one, name),
            options=list(dict.fromkeys([*free, *filter(None, [chosen])])),
            format_func=described,
            index=None,
            placeholder=empty,
            help=meaning,
        )
    assert space.source is not None
    if doubted := [*weight_like(space.source), *settings.not_weights, *filter(None, [settings.count])]:
        setting(
            st.multiselect,
            "Not survey weights",
            "not_weights",
            options=list(dict.fromkeys(doubted)),
            select_all=False,
            placeholder="None",
            help="A column that only looks like a weight. It can then be a feature, or the count.",
        )


def _choose_one(name: str, column: str | None) -> None:
    _choose(**{name: column})


def _choose(**choices: str | None) -> None:
    """A count cannot be combined with the others, so the later choice stands."""
    chosen = [column for column in choices.values() if column]
    displaced = [name for name in _WIDGETS if chosen and (name == "count") != ("count" in choices)]
    take_role(next(iter(choices)), chosen, **dict.fromkeys(displaced) | choices)
