import streamlit as st

from fairlib.analysis.scores import has_score
from fairlib.topics import QUESTIONS, amounts, model
from fairlib.ui import roles
from fairlib.ui.frame import start, table_or_advice
from fairlib.ui.results import pick_attribute, show_all
from fairlib.ui.state import workspace
from fairlib.ui.text import explained


def audit() -> None:
    if workspace().source is not None:  # a faulty prediction is put right here
        with explained():
            roles.prediction()
    if (data := table_or_advice()) is None:
        return
    if data.prediction is None:
        st.info("Choose the column that holds the model's prediction or score. It is compared with the target.")
    elif data.predicts_amount:
        with explained():
            with st.container(horizontal=True, vertical_alignment="bottom"):
                attribute = pick_attribute(data)
                roles.reference(data, attribute)
            show_all(amounts.sections(data, attribute))
    elif data.target.is_amount:
        st.info("The errors of a decision need a yes-or-no target. Set “Positive from” on the first page.")
    elif not data.has_target:
        st.info("Errors need a target: choose one on the first page. Group rates compares who is selected.")
        if model.applies(data):
            with explained():
                show_all(model.score(data, pick_attribute(data)))
    else:
        views = {
            "Criteria": lambda attribute: [model.criteria(data, attribute)],
            "Error rates": lambda attribute: model.errors(data, attribute),
            "All rates and counts": lambda attribute: [
                model.all_rates(data, attribute),
                model.confusion(data, attribute),
            ],
        }
        if has_score(data):
            views["The score"] = lambda attribute: model.score(data, attribute)
        with explained():
            with st.container(horizontal=True, vertical_alignment="bottom"):
                view = st.segmented_control("Show", list(views), default="Criteria", required=True)
                attribute = pick_attribute(data)
                if view == "Error rates":
                    roles.reference(data, attribute)
            show_all(views[view](attribute))


start(QUESTIONS["model"].title, QUESTIONS["model"].asks, audit)
