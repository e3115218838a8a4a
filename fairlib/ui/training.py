"""Widgets of the training page."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from fairlib.errors import InputError
from fairlib.io.files import AsWritten
from fairlib.io.writing import csv_bytes, zip_bytes
from fairlib.study.dataset import Dataset
from fairlib.topics import training_words
from fairlib.topics.training_words import SCORE_LABELS
from fairlib.ui.results import download
from fairlib.ui.state import Opener, bound, optional_number, setting, workspace
from fairlib.ui.text import say

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep


def model_choices(data: Dataset) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = list(data.attributes)
        if len(names) > 1:
            bound(
                st.selectbox,
                "Groups",
                data.settings.across or names[-1],
                lambda name: workspace().choose(across=name if name in data.groups else None),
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
        with st.popover("Features and model"):
            _features_and_model(data)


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
        st.session_state["gap under"] = points
        choose(found)

    limit = st.session_state.get("gap under")
    limit = limit if limit and sweep.best_under(limit / 100) == sweep.chosen else None
    slider, under, typed = st.columns([5, 3, 2])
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
    with under:
        bound(optional_number, "Most accurate with a gap under", limit, choose_under, placeholder="Points", **number)
    with typed:
        bound(optional_number, "Any other λ", None, choose, placeholder="Type one", **number)


def report_choice(data: Dataset, sweep: "Sweep") -> None:
    """Until the user chooses a λ, the slider only shows one."""
    included = data.settings.lam is not None
    label = "This λ is chosen for the report" if included else "Put this λ in the report"
    st.button(label, on_click=partial(workspace().choose, lam=sweep.chosen), disabled=included)


def model_downloads(data: Dataset, sweep: "Sweep") -> None:
    st.caption(
        "The decisions are for every row of your table, training rows included. "
        "`fairlib predict` applies the model to new rows, at this λ unless you give another."
    )
    with st.container(horizontal=True):
        if data.source.frame is not None:
            download(
                "Download the decisions", partial(decisions_file, sweep, workspace().opener, data), "decisions.csv"
            )
        download("Download the model", lambda: zip_bytes(sweep.files()), "model.zip")


def decisions_file(sweep: "Sweep", opener: Opener | None, data: Dataset) -> bytes:
    """Both readings are made now, since a file on disk may have changed since it was opened."""
    assert opener is not None
    frame, written = opener(data.settings).frame, opener(AsWritten.of(data.settings)).frame
    assert frame is not None
    return csv_bytes(sweep.with_decisions(frame, written=written))


def leave_out_switches(data: Dataset, proxies: pd.DataFrame) -> None:
    """One click keeps a strong proxy out of training."""
    used = data.training_features

    def switch(name: str, on: bool) -> None:
        _train_on(data, [other for other in used if other != name] + [name] * (not on))

    for name in list(dict.fromkeys(column for columns in proxies["columns"] for column in columns))[:4]:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            bound(st.toggle, "Leave out of training:", name not in used, partial(switch, name), f"leave out {name}")
            say("beside", name)
