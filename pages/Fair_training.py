import streamlit as st

from fairlib.topics import training, training_inside
from fairlib.training.trained import trained
from fairlib.ui import decisions, fixes, roles
from fairlib.ui import training as widgets
from fairlib.ui.frame import page, progress_bar
from fairlib.ui.next_step import next_step
from fairlib.ui.results import pick_view, show, show_all
from fairlib.ui.text import explained, html, paragraphs
from fairlib.ui.what_if import what_if

data = page("training")


@st.fragment
def slider_and_figures() -> None:
    data = widgets.in_view()
    sweep = trained(data)
    # The figures come before any widget, so that the browser gets the page in one piece and draws it once.
    curve, moves = training.at_a_stop(data, sweep.lambdas[sweep.position])
    answer = paragraphs("answer", [curve.sentence]) + paragraphs("", moves)
    widgets.lambda_controls(data, sweep)
    widgets.report_choice(data, sweep)
    html(answer + paragraphs("warning", [curve.warning]))
    views = {
        "The trade-off": [lambda: show(curve, sentence=False)],
        "Who gains": [lambda: show_all([training.changes(data, sweep), *training.group_rates(data, sweep)])],
        "Other gaps": [lambda: show_all([training.other_gaps(data, sweep), *training.paths(data, sweep)])],
        "Other fixes": [lambda: fixes.compare(data)],
        "What it leans on": [lambda: show(training_inside.leaning(data, sweep)), lambda: what_if(data, sweep)],
        "Your own loop": [lambda: decisions.own_code(sweep), lambda: show(training_inside.training_curve(data, sweep))],
        "Decisions and model": [lambda: decisions.downloads(data, sweep)],
    }
    view = pick_view("training view", views, label_visibility="collapsed")
    with explained():
        for draw in views[view]:
            draw()


if not data.has_target:
    st.info("Training needs a target. On the first page, choose the column that says what really happened.")
    next_step("training")
    st.stop()
if data.target.is_amount:
    widgets.offer_cutoff(data)
    next_step("training")
    st.stop()
roles.ask_direction(data)
with explained():
    data = widgets.in_view()
    widgets.model_choices(data)
    with progress_bar("Training…") as progress:
        trained(data, progress)
    slider_and_figures()

next_step("training")
