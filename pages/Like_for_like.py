import streamlit as st

from fairlib.study.dataset import Dataset
from fairlib.topics import adjusted, strata
from fairlib.ui import comparing
from fairlib.ui.frame import page
from fairlib.ui.next_step import next_step
from fairlib.ui.results import pick_attribute, pick_view, show, show_all
from fairlib.ui.state import setting, viewing, workspace
from fairlib.ui.text import explained

data = page("strata")


def explain(data: Dataset) -> None:
    comparing.controls(data)
    if not data.settings.controls:
        st.info("Choose what may rightly make a difference, such as grade and tenure, or income and debt.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        attribute = pick_attribute(data)
        comparing.reference(data, attribute)
        if data.target.is_amount and not data.target.is_log:
            setting(st.toggle, "In percent", "log", help="Compares logarithms, as pay studies usually do.")
        setting(
            st.toggle, "Numbers as straight lines", "linear", help="Otherwise each number enters as a smooth curve."
        )
    rows = {row["group"]: row for row in adjusted.leading(adjusted.shown_gaps(data, attribute))}
    if rows:
        group = next(iter(rows))
        if len(rows) > 1:
            group = viewing(st.selectbox, "Explain the gap of", "group explained", group, options=list(rows))
        show(adjusted.waterfall(data, rows[group]))
    show(adjusted.gap_table(data, attribute))
    if viewing(st.toggle, "Show the model's coefficients and fit", "coefficients", False):
        show_all([adjusted.fit(data, attribute), adjusted.coefficients(data, attribute)])


def one_column(data: Dataset) -> None:
    with st.container(horizontal=True):
        comparing.within(data)
        attribute = pick_attribute(data)
        comparing.rate(data)
        comparing.reference(data, attribute)
    if data.settings.within is None:
        st.info("Choose a column such as job or department. An overall gap can shrink, grow or turn around within it.")
    elif sections := strata.like_for_like(data, attribute):
        show_all(sections)
    else:
        st.info("There are no two groups to compare within that column. Choose another column or other groups.")


views = {"Explain the gap": explain, "Within each job or department": one_column}
first = list(views)[1 if data.settings.within and not data.settings.controls else 0]
name = f"like-for-like view of table {workspace().opened}"
first = workspace().views.setdefault(name, first)  # a choice within a view must not switch it
view = pick_view(name, views, first, label_visibility="collapsed")
with explained():
    views[view](data)

next_step("strata")
