"""The Model audit page's views of other models and other thresholds."""

from functools import partial

import streamlit as st

from fairlib.render.section import Section
from fairlib.study.dataset import Dataset
from fairlib.study.suggest import is_probability, suggest_prediction
from fairlib.topics import compare, thresholds
from fairlib.ui.roles import column_names, profile_of
from fairlib.ui.state import bound, setting, workspace
from fairlib.ui.text import say


def other_models(data: Dataset, attribute: str) -> list[Section]:
    chosen = data.settings.other_models
    taken = {*data.roles, data.settings.count, *data.settings.ignore} - set(chosen)
    bound(st.multiselect, "Other models", list(chosen), _choose, options=column_names(*taken))
    if not chosen:
        st.info("Choose the columns that hold other models' scores or labels for the same people.")
        return []
    setting(st.toggle, "Compare at an equal share selected", "equal_share", help="Scores differ in scale.")
    if not data.settings.equal_share:
        with st.container(horizontal=True):
            for name, threshold in chosen.items():
                if isinstance(threshold, float):
                    with st.container(gap=None):
                        say("note", f"Threshold of {name}")
                        _threshold_box(name, threshold, list(chosen).index(name) + 1)
    return compare.compare(data, attribute)


def _choose(names: list[str]) -> None:
    earlier = workspace().settings.other_models
    models = {name: earlier.get(name, _first_threshold(name)) for name in names}
    workspace().choose(other_models=models)


def _first_threshold(name: str) -> float | None:
    """Two probabilities are cut at the same place."""
    settings = workspace().settings
    if settings.threshold is not None and all(
        is_probability(profile_of(str(one))) for one in (name, settings.prediction)
    ):
        return settings.threshold
    return suggest_prediction(profile_of(name)).get("threshold")


def _cut(name: str, threshold: float) -> None:
    workspace().choose(other_models=workspace().settings.other_models | {name: threshold})


def every_threshold(data: Dataset, attribute: str) -> list[Section]:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        setting(st.number_input, "Impact ratio to meet", "ratio_to_meet", min_value=0.01, max_value=1.0, step=0.05)
        setting(st.toggle, "Put these curves in the report", "every_threshold")
    return thresholds.along_the_score(data, attribute)


def _threshold_box(name: str, threshold: float, number: int) -> None:
    """A widget's label is Markdown, so the column's name stands above it instead."""
    label = f"Threshold of other model {number}"
    bound(st.number_input, label, threshold, partial(_cut, name), format="%g", step=0.01, label_visibility="collapsed")
