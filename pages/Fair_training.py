import streamlit as st

from fairlib.topics import training, training_words
from fairlib.ui import training as widgets
from fairlib.ui.frame import page, progress_bar
from fairlib.ui.results import show, show_all
from fairlib.ui.state import workspace
from fairlib.ui.text import explained, html, paragraphs

data = page("training")


@st.fragment
def slider_and_figures() -> None:
    space = workspace()
    data = space.data
    assert data is not None
    sweep = training.trained(data)
    widgets.lambda_controls(data, sweep)
    widgets.report_choice(data, sweep)
    curve = training.curve(data, sweep)
    answer = paragraphs("answer", [curve.sentence]) + paragraphs("", training_words.moves(data, sweep))
    html(answer + paragraphs("warning", [curve.warning]))
    views = {
        "The trade-off": lambda: show(curve, sentence=False),
        "Each group": lambda: show_all([*training.group_rates(data, sweep), training.changes(data, sweep)]),
        "Other gaps": lambda: show(training.other_gaps(data, sweep)),
        "Along the slider": lambda: show_all(training.paths(data, sweep)),
        "Decisions and model": lambda: widgets.model_downloads(data, sweep),
    }
    view = st.segmented_control(
        "Show", list(views), default="The trade-off", required=True, label_visibility="collapsed"
    )
    views[view]()


with explained():
    widgets.model_choices(data)
    with progress_bar("Training…") as progress:
        training.trained(data, progress)
    slider_and_figures()
