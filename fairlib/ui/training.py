"""Widgets of the training page."""

from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from fairlib.data.dataset import Dataset
from fairlib.data.writing import csv_bytes, zip_bytes
from fairlib.errors import InputError
from fairlib.report import words
from fairlib.report.chapters.training import SCORE_LABELS
from fairlib.ui.results import download
from fairlib.ui.state import bound, setting, workspace
from fairlib.ui.text import say

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep


def model_choices(data: Dataset) -> None:
    space, settings = workspace(), data.settings
    setting(
        st.selectbox, "Rate to make equal", "score", options=list(SCORE_LABELS), format_func=SCORE_LABELS.get, width=360,
        help="Selection rate is demographic parity; true positive rate is equal opportunity; equalized odds is both error rates.",
    )  # fmt: skip
    with st.expander("Features and model"):

        def set_features(names: list[str]) -> None:
            if set(names) <= set(data.features):
                space.choose(features=(), leave_out=[name for name in data.features if name not in names])
            else:
                space.choose(features=names, leave_out=())

        usable = [name for name in data.kinds if name != data.target.column]
        bound(
            st.multiselect, "Features", data.training_features, set_features, options=usable, select_all=False,
            help="Protected, predicted and ID columns are left out unless you add them.",
        )  # fmt: skip
        first, second, third = st.columns(3)
        setting(
            first.selectbox, "Penalty", "penalty", options=["ratio", "gap"], index=None, placeholder="What suits the case",
            format_func=str.capitalize, help="Ratio: the groups' rates over the lowest. Gap: the highest minus the lowest.",
        )  # fmt: skip
        setting(second.number_input, "Hidden units", "hidden", min_value=1, max_value=512, step=8)
        setting(
            third.number_input,
            "Seed",
            "seed",
            min_value=0,
            max_value=2**32 - 1,
            help="Decides the split and the starting weights.",
        )


def lambda_controls(sweep: "Sweep", lam: float) -> None:
    space = workspace()

    def set_limit() -> None:
        if (limit := st.session_state["gap limit"]) is None:
            return
        if (best := sweep.best_under(limit / 100)) is not None:
            space.choose(lam=best)
        else:
            space.refusal = InputError(
                f"No λ gives a gap under {limit:g} points. The smallest is {words.points(sweep.table['gap'].min())}."
            )

    bound(
        st.select_slider, "λ: the weight on fairness", sweep.lambdas[sweep.position(lam)], lambda new: space.choose(lam=new),
        options=sweep.lambdas, format_func="{:g}".format, help="At 0 the model only tries to be accurate. Each stop is already trained.",
    )  # fmt: skip
    with st.container(horizontal=True):
        st.number_input(
            "Or the most accurate model with a gap under (points)", 0.0, 100.0, None, 1.0, "%g",
            key="gap limit", on_change=set_limit, placeholder="Such as 2", width=380,
        )  # fmt: skip
        bound(
            st.number_input, "Or type any λ", None, lambda new: new is None or space.choose(lam=new),
            min_value=0.0, max_value=1e6, format="%g", placeholder="It is then trained", width=220,
        )  # fmt: skip


def model_downloads(data: Dataset, sweep: "Sweep", lam: float) -> None:
    from fairlib.training.storage import sweep_files  # torch loads only for training

    st.caption(
        "The decisions are for every row of your table, training rows included. `fairlib predict` applies the model to new rows."
    )
    with st.container(horizontal=True):
        if (frame := data.source.frame) is not None:
            download("Download the decisions", lambda: csv_bytes(sweep.with_decisions(frame, lam)), "decisions.csv")
        download("Download the model", lambda: zip_bytes(sweep_files(sweep)), "model.zip")


def leave_out_switches(data: Dataset, proxies: pd.DataFrame) -> None:
    """One click keeps a strong proxy out of training."""
    left_out = data.settings.leave_out
    for name in list(dict.fromkeys(column for columns in proxies["columns"] for column in columns))[:4]:
        others = [column for column in left_out if column != name]
        with st.container(horizontal=True, vertical_alignment="center"):
            bound(
                st.toggle, "Leave out of training:", name in left_out,
                lambda on, name=name, others=others: workspace().choose(leave_out=others + [name] * on), f"leave out {name}",
            )  # fmt: skip
            say("", name)
