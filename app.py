"""Open a table, choose its columns, and read the main findings."""

import streamlit as st

from fairlib.ui import opening
from fairlib.ui.frame import start

space = start(
    "Fairness Explorer",
    "Does this data, or this model, treat groups of people differently, why, and what would it cost to fix?",
)

with st.container() if space.source is None else st.expander("Open another table"):
    opening.open_table(space)
with st.container():
    opening.failed_file(space)

if space.source is not None:
    from fairlib.ui.home import show_table  # pandas loads with the first table
    from fairlib.ui.next_step import next_step

    show_table(space)
    next_step("home")
