import streamlit as st

from fairlib.topics import subgroups
from fairlib.ui import comparing, roles
from fairlib.ui.frame import page
from fairlib.ui.next_step import next_step
from fairlib.ui.results import show_all
from fairlib.ui.state import setting
from fairlib.ui.text import explained, say

data = page("subgroups")

roles.ask_direction(data)
with explained():
    with st.container(horizontal=True, vertical_alignment="bottom"):
        comparing.rate(data)
        setting(st.number_input, "Smallest subgroup", "min_size", min_value=1, step=10, width=200)
        setting(st.toggle, "Search all columns", "all_columns",
                help="Finds where a model errs most, whether or not a protected column is involved.")  # fmt: skip
    with st.spinner("Searching…"):
        sections = subgroups.chapter(data)
    show_all(sections)

with st.expander("How the search works"):
    say("", subgroups.METHOD)

next_step("subgroups")
