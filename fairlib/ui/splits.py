"""The widgets that split a gap by a column or a period."""

import streamlit as st

from fairlib.analysis.split_cuts import PERIODS
from fairlib.study.dataset import Dataset
from fairlib.ui.state import bound, setting, workspace


def split_by(data: Dataset) -> None:
    bound(
        st.selectbox,
        "Split by",
        data.settings.by,
        lambda name: workspace().choose(by=name, every=None),
        options=[name for name in data.columns if name not in (data.target.column, data.settings.prediction)],
        index=None,
        placeholder="A job, a site or a date",
        help="The gap in each value of this column. For dates, over time.",
    )
    if data.settings.by and data.kinds.get(data.settings.by) == "date":
        setting(st.selectbox, "Every", "every", options=list(PERIODS), index=None, placeholder="What suits the dates")
