"""Widgets for the target and the protected columns."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from fairlib.render.words import happens
from fairlib.study.dataset import Dataset
from fairlib.study.direction import suggest_adverse
from fairlib.study.roles import holds_amounts, known_pair
from fairlib.study.settings import NO_PREDICTION
from fairlib.study.suggest import suggest_outcome
from fairlib.table.columns import Profile
from fairlib.table.labels import FEW_NUMBERS
from fairlib.ui import naming
from fairlib.ui.state import bound, optional_number, setting, workspace
from fairlib.ui.text import say

MOST_OPTIONS = 1000


def column_names(*besides: str | None) -> list[str]:
    source = workspace().source
    return [name for name in source.rows.names if name not in besides] if source else []


def described(name: str) -> str:
    """A survey's column with its question."""
    source = workspace().source
    question = source.descriptions.get(name) if source else None
    return f"{name}: {question}" if question and question != name else name


def profile_of(name: str) -> Profile:
    source = workspace().source
    assert source is not None
    return source.rows.profile(name)


def value_options(profile: Profile, chosen: tuple[str, ...]) -> list[str]:
    values = profile.labels if len(profile.values) <= FEW_NUMBERS else profile.commonest(MOST_OPTIONS)
    return list(dict.fromkeys([*values, *chosen]))


def take_role(role: str, columns: list[str], **changes: Any) -> None:
    """Give columns a role, and release them from any other."""
    space = workspace()
    settings = space.settings
    released: dict[str, Any] = {
        name: [c for c in getattr(settings, name) if c not in columns] for name in ("protected", "ignore")
    }
    single = ("prediction", "count", "weight", "survey_strata", "cluster")
    released |= {name: None for name in single if getattr(settings, name) in columns}
    if "prediction" in released:
        released |= NO_PREDICTION
    if role == "protected" and settings.hispanic_into not in columns:
        released |= {"hispanic": None, "hispanic_values": (), "hispanic_into": None}
    if role == "protected" and len(settings.protected) < 2 <= len(columns):
        released["across"] = columns[0]  # few large groups give training its clearest first picture
    released.pop(role, None)
    space.choose(**released | changes)


def _choose_target(name: str | None) -> None:
    space = workspace()
    if name is None and space.settings.prediction:
        labels = space.data.decision.positive if space.data else space.settings.prediction_positive
        cleared = dict.fromkeys(["target", "cutoff", "blank_is_no", "impact_of"])
        adverse = space.data.adverse if space.data and not space.data.direction_assumed else space.settings.adverse
        space.choose(**cleared, positive=(), prediction_positive=labels, adverse=adverse)
    elif name is not None:
        profile = profile_of(name)
        outcome = suggest_outcome(profile)
        if profile.holds == "number" and not known_pair(profile):  # an earlier prediction was not of an amount
            outcome |= NO_PREDICTION
        take_role("target", [name], **outcome)


def main_roles() -> None:
    settings = workspace().settings
    first, second, third = st.columns([2, 2, 3])
    with first:
        bound(
            st.selectbox,
            "Target",
            settings.target if settings.target in column_names() else None,
            _choose_target,
            options=column_names(),
            format_func=described,
            index=None,
            placeholder="None: audit the prediction alone" if settings.prediction else "Choose the outcome",
            help="The outcome: what happened, or the decision under audit. With a prediction, it may be left empty.",
        )
    with second:
        if settings.target in column_names():
            _positive(profile_of(str(settings.target)))
    with third:
        bound(
            st.multiselect,
            "Protected columns",
            [name for name in settings.protected if name in column_names(settings.target)],
            lambda names: take_role("protected", names, protected=names),
            options=column_names(settings.target),
            format_func=described,
            select_all=False,
            help="The columns that define groups, such as sex, race or age. Several are also combined.",
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if (data := workspace().data) is not None:
            if data.has_target:
                naming.outcome(data)
            naming.groups(data)
        _meaning_of_the_target()


def ask_direction(data: Dataset) -> None:
    """Nothing in the table says, and who is worse off turns on it."""
    may_be_codes = data.target.is_amount and len(profile_of(data.target.column).values) == 2
    if not data.direction_assumed or may_be_codes:  # a note asks for their positive value first
        return
    space = workspace()
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        say("", f"Is it good or bad for a person when {happens(data)}? Who is worse off turns on this.")
        st.button("Good for them", on_click=partial(space.choose, adverse=False))
        st.button("Bad for them", on_click=partial(space.choose, adverse=True))


def _meaning_of_the_target() -> None:
    space = workspace()
    data = space.data
    bound(
        st.checkbox,
        "A positive outcome (or a higher number) harms the person",
        data.adverse if data else bool(space.settings.adverse),
        lambda harms: space.choose(adverse=harms),
        help="Tick this for outcomes such as denied, flagged or reoffended. It turns impact ratios around.",
    )
    if data is None:
        return
    if data.target.positive and profile_of(data.target.column).blanks:
        bound(
            st.checkbox,
            f"A blank {'target' if data.has_target else 'prediction'} counts as no",
            data.target.cut.blank_as is not None,
            lambda is_no: space.choose(blank_is_no=is_no),
            help="Otherwise those people are left out of every figure that needs the target.",
        )
    if data.target.is_amount and data.settings.count:
        setting(
            st.checkbox,
            "Everyone in a row has exactly that amount",
            "same_amount",
            help="Leave this off if the rows hold averages. Those give means, but no interval or verdict.",
        )


def _choose_positive(profile: Profile, values: list[str]) -> None:
    """Whether a positive harms follows the values: by their words, else by turning with them, else it is asked anew."""
    space = workspace()
    earlier, has_two_values = space.last_positive, len(profile.values) == 2
    if has_two_values and len(values) == 2 and not profile.blanks:  # both would make everyone positive
        values = values[-1:]
    adverse, answered = suggest_adverse(profile.name, values), space.settings.adverse
    if not values and not holds_amounts(profile):  # on the way to another value
        adverse = answered
    elif adverse is None and answered is not None and values and earlier:
        if set(values) <= set(earlier) or set(values) >= set(earlier):
            adverse = answered
        elif has_two_values:
            adverse = not answered
    space.choose(positive=values, cutoff=None, adverse=adverse)


def pick_values(
    label: str, profile: Profile, chosen: tuple[str, ...], apply: Callable[[Any], None], **more: Any
) -> None:
    bound(st.multiselect, label, list(chosen), apply, options=value_options(profile, chosen), select_all=False, **more)


def _positive(profile: Profile) -> None:
    space = workspace()
    settings, pair = space.settings, known_pair(profile)
    numeric = profile.holds == "number" and not pair
    if not numeric or (len(profile.values) <= FEW_NUMBERS and settings.cutoff is None):
        positive = settings.positive or (space.data.target.positive if space.data else ())
        pick_values(
            "Positive value",
            profile,
            positive,
            lambda values: _choose_positive(profile, values),
            placeholder="None: compare means" if numeric else "Choose",
            help="The value or values that count as the outcome happening.",
        )
    if numeric and not settings.positive:
        setting(
            optional_number,
            "Positive from",
            "cutoff",
            placeholder="Empty: compare means",
            format="%g",
            step=1.0,
            help="A cutoff: this number and above count as positive. Without one, groups are compared by their mean.",
        )
