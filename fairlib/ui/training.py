"""Widgets of the training page."""

import re
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from fairlib.errors import InputError, quoted
from fairlib.study.dataset import Dataset
from fairlib.study.settings import LIKELY
from fairlib.topics import training_words
from fairlib.topics.main_gap import across_main_gap
from fairlib.topics.training_words import SCORE_LABELS
from fairlib.ui.state import bound, optional_number, setting, workspace
from fairlib.ui.text import in_label, say

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep

_UNFIXED = {"Automatic": None, "Whoever is more likely than not": LIKELY}
_USUAL_SHARES = ("10%", "20%", "35%", "50%", "80%")


def in_view() -> Dataset:
    """The choices that the page trains on. Until groups are chosen here, they are those of the main finding.

    Those become a setting only once the user puts a result in the report, which must be the result that they saw.
    """
    space, key = workspace(), _state_key("groups in view")
    settings, seen = space.settings, space.views.pop(key, None)
    is_in_report = settings.lam is not None or settings.compare_fixes
    if is_in_report and seen in settings.protected:
        space.choose(across=seen)
        space.choose(lam=settings.lam)  # new groups clear λ
    data = space.shown
    assert data is not None
    if is_in_report or _state_key("groups chosen") in space.views:
        return data
    data = across_main_gap(data)
    if data.settings.across != settings.across:
        space.views[key] = data.settings.across
    return data


def _state_key(name: str) -> str:
    return f"{workspace().opened}:{name}"


def _choose_groups(data: Dataset, name: str) -> None:
    workspace().views[_state_key("groups chosen")] = True
    workspace().views.pop(_state_key("groups in view"), None)
    workspace().choose(across=name if name in data.groups else None)


def model_choices(data: Dataset) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = list(data.attributes)
        if len(names) > 1:
            bound(
                st.selectbox,
                "Groups",
                data.settings.across or names[-1],
                partial(_choose_groups, data),
                options=names,
            )
        setting(
            st.selectbox,
            "Rate to make equal",
            "score",
            options=list(SCORE_LABELS),
            format_func=SCORE_LABELS.get,
            help="Selection rate is demographic parity; true positive rate is equal opportunity; "
            "equalized odds is both error rates.",
        )
        _places(data)
        with st.popover("Features and model"):
            _features_and_model(data)
    if data.prediction is not None:
        bound(
            st.toggle,
            "Start from my own prediction",
            data.settings.start_from is not None,
            lambda own: workspace().choose(start_from="prediction" if own else None),
            help="λ = 0 is then exactly your model, and the slider adds a correction that reads nobody's group.",
        )


def _places(data: Dataset) -> None:
    def choose(typed: str) -> None:
        if typed in _UNFIXED:
            workspace().choose(select=_UNFIXED[typed])
        elif percent := re.fullmatch(r"(\d\d?(?:\.\d+)?) ?%?", typed.strip().replace(",", ".")):
            workspace().choose(select=float(percent[1]) / 100)
        else:
            raise InputError(f"{quoted(typed)} is no share of places. Write a percentage, such as 20%.")

    select = data.settings.select
    shown = f"{100 * select:g}%" if isinstance(select, float) else next(n for n in _UNFIXED if _UNFIXED[n] == select)
    bound(
        st.selectbox,
        "How many are selected",
        shown,
        choose,
        options=list(dict.fromkeys([*_UNFIXED, *_USUAL_SHARES, shown])),
        accept_new_options=True,
        help="Choose or type a share, and every λ selects about that many. Automatic fixes it for a rare outcome.",
    )


def offer_cutoff(data: Dataset) -> None:
    median = data.rows.median(data.target.column)
    say("lead", f"Training needs a yes-or-no target, and {data.target.rule} is a number. A cutoff makes it one.")
    st.button(
        f"Count {median:,.10g} (the median) and above as positive",
        on_click=partial(workspace().choose, cutoff=median),
        type="primary",
    )
    setting(optional_number, "Or from", "cutoff", format="%g", step=1.0, placeholder="Type a cutoff", width=240)


def _train_on(data: Dataset, names: list[str]) -> None:
    usual = [name for name in data.features if name not in data.withheld]
    if set(names) <= set(usual):
        workspace().choose(features=(), leave_out=[name for name in usual if name not in names])
    else:
        workspace().choose(features=names, leave_out=())


def _features_and_model(data: Dataset) -> None:
    bound(
        st.multiselect,
        "Features",
        data.training_features,
        partial(_train_on, data),
        options=[name for name in data.kinds if name != data.target.column],
        select_all=False,
        help="Protected columns and their copies, predictions and IDs are left out unless you add them.",
    )
    setting(
        st.selectbox,
        "Penalty",
        "penalty",
        options=["ratio", "gap"],
        index=None,
        placeholder="What suits the case",
        format_func=str.capitalize,
        help="Ratio: the groups' rates over the lowest. Gap: the highest minus the lowest.",
    )
    setting(st.number_input, "Hidden units", "hidden", min_value=1, max_value=512, step=8)
    setting(st.number_input, "Seed", "seed", min_value=0, max_value=2**32 - 1, help="Decides the split and the start.")


def lambda_controls(data: Dataset, sweep: "Sweep") -> None:
    def choose(new: float | None) -> None:
        if new is not None:
            workspace().choose(lam=new)

    def choose_under(points: float | None) -> None:
        found = None if points is None else sweep.search_under(points / 100)
        if points is not None and found is None:
            raise InputError(training_words.none_under(data, sweep, points))
        workspace().views["gap under"] = points
        choose(found)

    def choose_ratio(ratio: float | None) -> None:
        found = None if ratio is None else sweep.best_with_ratio(ratio)
        if ratio is not None and found is None:
            raise InputError(
                f"No λ on the slider has an impact ratio of {ratio:g} or more. Try a lower one, or a larger λ."
            )
        workspace().views["ratio from"] = ratio
        choose(found)

    least = workspace().views.get("ratio from")
    least = least if least and sweep.best_with_ratio(least) == sweep.chosen else None
    limit = workspace().views.get("gap under")
    limit = limit if limit and sweep.best_under(limit / 100) == sweep.chosen else None
    slider, goal = st.columns([4, 1], vertical_alignment="bottom")
    bound(
        slider.select_slider,
        "λ: the weight on fairness",
        sweep.chosen,
        choose,
        options=sweep.lambdas,
        format_func="{:g}".format,
        help="At 0 the model only tries to be accurate. Each stop is already trained.",
    )
    number: dict[str, Any] = {"min_value": 0.0, "max_value": 1e6, "step": 1.0, "format": "%g"}
    with goal.popover("Set a goal", width="stretch"):
        bound(optional_number, "Most accurate with a gap under", limit, choose_under, placeholder="Points", **number)
        ratios: dict[str, Any] = number | {"max_value": 1.0, "step": 0.05}
        bound(optional_number, "Or with a ratio of at least", least, choose_ratio, placeholder="Such as 0.8", **ratios)
        bound(optional_number, "Any other λ", None, choose, placeholder="Type one", **number)


def report_choice(data: Dataset, sweep: "Sweep") -> None:
    """Until the user chooses a λ, the slider only shows one."""
    included = data.settings.lam is not None
    label = "This λ is chosen for the report" if included else "Put this λ in the report"
    st.button(label, on_click=partial(workspace().choose, lam=sweep.chosen), disabled=included)


def leave_out_switches(data: Dataset, proxies: pd.DataFrame) -> None:
    """One click keeps a strong proxy out of training."""
    used = data.training_features

    def switch(name: str, on: bool) -> None:
        _train_on(data, [other for other in used if other != name] + [name] * (not on))

    for name in list(dict.fromkeys(column for columns in proxies["columns"] for column in columns))[:4]:
        bound(
            st.toggle,
            f"Leave {in_label(name)} out of training",
            name not in used,
            partial(switch, name),
            f"leave out {name}",
        )
