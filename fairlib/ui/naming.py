"""Widgets that give the outcome, the prediction and the groups the words that sentences use."""

from functools import partial

import streamlit as st

from fairlib.study.dataset import Dataset
from fairlib.study.naming import nameable_groups, with_group_named
from fairlib.ui.state import bound, setting, workspace
from fairlib.ui.text import in_label

_BOX_WIDTH = 300


def outcome(data: Dataset) -> None:
    is_amount = data.target.is_amount
    setting(
        st.text_input,
        "In words, the amount is…" if is_amount else "In words, these people…",
        "outcome_name",
        placeholder="such as: yearly pay" if is_amount else "such as: passed the bar, were hired",
        width=_BOX_WIDTH,
        help="Optional. Sentences and charts then use your words. They are cleared if you change the outcome.",
    )


def prediction(data: Dataset) -> None:
    setting(
        st.text_input,
        "In words, the predicted amount is…" if data.predicts_amount else "In words, people predicted positive…",
        "prediction_name",
        placeholder="such as: predicted pay" if data.predicts_amount else "such as: were shortlisted",
        width=_BOX_WIDTH,
        help="Optional. Sentences and charts then use your words.",
    )


def groups(data: Dataset) -> None:
    nameable = {column: labels for column in data.groups if (labels := nameable_groups(data, column))}
    if not nameable:
        return
    with st.popover("Name the groups"):
        st.caption("Say what a code stands for, such as men for 1. Groups of one name are merged.")
        for column, labels in nameable.items():
            for label, name in labels.items():
                bound(
                    st.text_input,
                    f"{in_label(label)} in {in_label(column)}",
                    "" if name == label else name,
                    partial(_name_group, column, label),
                    f"name:{column}:{label}",
                )


def _name_group(column: str, label: str, name: str) -> None:
    space = workspace()
    if space.data is not None:
        space.choose(**with_group_named(space.data, column, label, name))
