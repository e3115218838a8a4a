"""Widgets of the training page."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from fairlib.data.dataset import Dataset
from fairlib.data.writing import csv_bytes, zip_bytes
from fairlib.errors import InputError
from fairlib.report import words
from fairlib.report.chapters.training import SCORE_LABELS
from fairlib.ui.results import download
from fairlib.ui.state import bound, optional_number, setting, workspace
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
    if set(names) <= set(data.features):
        workspace().choose(features=(), leave_out=[name for name in data.features if name not in names])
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
        help="Protected, predicted and ID columns are left out unless you add them.",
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


def lambda_controls(sweep: "Sweep", lam: float) -> None:
    def choose(new: float | None) -> None:
        if new is not None:
            workspace().choose(lam=new)

    def choose_under(points: float | None) -> None:
        if points is not None and sweep.best_under(points / 100) is None:
            smallest = words.points(sweep.table["gap"].min())
            raise InputError(f"No λ gives a gap under {points:g} points. The smallest is {smallest}.")
        st.session_state["gap under"] = points
        choose(points and sweep.best_under(points / 100))

    position = sweep.position(lam)  # trains a typed λ, which adds a stop
    limit = st.session_state.get("gap under")
    limit = limit if limit and sweep.best_under(limit / 100) == lam else None
    slider, under, typed = st.columns([5, 3, 2])
    bound(
        slider.select_slider,
        "λ: the weight on fairness",
        sweep.lambdas[position],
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


def model_downloads(data: Dataset, sweep: "Sweep", lam: float) -> None:
    from fairlib.training.storage import sweep_files  # torch loads only for training

    st.caption(
        "The decisions are for every row of your table, training rows included. "
        "`fairlib predict` applies the model to new rows."
    )
    with st.container(horizontal=True):
        if (frame := data.source.frame) is not None:
            download("Download the decisions", lambda: csv_bytes(sweep.with_decisions(frame, lam)), "decisions.csv")
        download("Download the model", lambda: zip_bytes(sweep_files(sweep)), "model.zip")


def leave_out_switches(data: Dataset, proxies: pd.DataFrame) -> None:
    """One click keeps a strong proxy out of training."""
    used = data.training_features

    def switch(name: str, on: bool) -> None:
        _train_on(data, [other for other in used if other != name] + [name] * (not on))

    for name in list(dict.fromkeys(column for columns in proxies["columns"] for column in columns))[:4]:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            bound(st.toggle, "Leave out of training:", name not in used, partial(switch, name), f"leave out {name}")
            say("beside", name)
