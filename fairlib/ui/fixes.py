"""The training page's view of the other fixes."""

import streamlit as st

from fairlib.io.writing import csv_bytes
from fairlib.study.dataset import Dataset
from fairlib.topics import fixes
from fairlib.training.fixes import group_thresholds
from fairlib.ui.results import download, show
from fairlib.ui.state import setting
from fairlib.ui.text import explained, say

_EXACT = (
    "These two files are exact, with no small group hidden, and a weight reveals its group's outcomes: share them as "
    "you would the table itself. The thresholds are on the score at λ = 0, at each strength on the chart."
)


def compare(data: Dataset) -> None:
    with explained():
        with st.spinner("Trying the other fixes…"):
            side_by_side, weights = fixes.chapter(data)
        show(side_by_side)
        setting(st.toggle, "Put this comparison in the report", "compare_fixes")
        show(weights)
        say("note", _EXACT)
        with st.container(horizontal=True):
            download("Download the exact weights", lambda: csv_bytes(fixes.exact_weights(data)), "exact-weights.csv")
            download("Download the exact thresholds", lambda: csv_bytes(group_thresholds(data)), "exact-thresholds.csv")
