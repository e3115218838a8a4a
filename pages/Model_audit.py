from collections.abc import Callable
from functools import partial

import streamlit as st

from fairlib.analysis.thresholds import has_threshold
from fairlib.render.section import Section
from fairlib.study.dataset import Dataset
from fairlib.topics import QUESTIONS, amounts, model
from fairlib.ui import comparing, models, prediction
from fairlib.ui.frame import start, table_or_advice
from fairlib.ui.next_step import next_step
from fairlib.ui.results import pick_attribute, pick_view, show_all
from fairlib.ui.state import workspace
from fairlib.ui.text import explained


def audit() -> None:
    if workspace().source is not None:  # a faulty prediction is put right here
        with explained():
            prediction.choose()
    if (data := table_or_advice()) is None:
        return
    if data.prediction is None:
        st.info("Choose the column that holds the model's prediction or score. It is compared with the target.")
    elif data.predicts_amount:
        with explained():
            with st.container(horizontal=True, vertical_alignment="bottom"):
                attribute = pick_attribute(data)
                comparing.reference(data, attribute)
            show_all(amounts.sections(data, attribute))
    else:
        if data.target.is_amount:
            st.info("The errors of a decision need a yes-or-no target. Set “Positive from” on the first page.")
        elif not data.has_target:
            st.info("Errors need a target: choose one on the first page. Group rates compares who is selected.")
        views = views_of(data)
        with explained():
            with st.container(horizontal=True, vertical_alignment="bottom"):
                view = pick_view("model view", views)
                attribute = pick_attribute(data)
                if view in ("Error rates", "Other models"):
                    comparing.reference(data, attribute)
            show_all(views[view](attribute))


def views_of(data: Dataset) -> dict[str, Callable[[str], list[Section]]]:
    views: dict[str, Callable[[str], list[Section]]] = {}
    if "accuracy" in data.statistics:
        views = {
            "Criteria": lambda attribute: [model.criteria(data, attribute)],
            "Error rates": partial(model.errors, data),
            "All rates and counts": lambda attribute: [
                model.all_rates(data, attribute),
                model.confusion(data, attribute),
            ],
        }
    if has_threshold(data) and model.applies(data):
        views["The score"] = partial(model.score, data)
    if has_threshold(data):
        views["Every threshold"] = partial(models.every_threshold, data)
    return views | {"Other models": partial(models.other_models, data)}


start(QUESTIONS["model"].title, QUESTIONS["model"].asks, audit)
next_step("model")
