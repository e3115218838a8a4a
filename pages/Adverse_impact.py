import streamlit as st

from fairlib.topics import impact
from fairlib.ui import impact as widgets
from fairlib.ui import roles
from fairlib.ui.frame import page
from fairlib.ui.next_step import next_step
from fairlib.ui.results import show_all
from fairlib.ui.text import explained, say

data = page("impact")

with explained():
    roles.ask_direction(data)
    widgets.what_is_counted(data)
    widgets.local_law_144(data)
    show_all(impact.chapter(data))
say("note", impact.CAVEAT)
with st.expander("How to read these tables"):
    st.markdown(
        "- **Impact ratio**: the group's rate over the highest rate, or over the group that you chose.\n"
        "- **Shortfall**: how many people short the group is of the rate that it and the reference have together.\n"
        "- **z**: the gap in standard errors. **Fisher's p**: how often chance alone gives a gap this large.\n"
        "- **p, corrected**: the same, allowing for all the comparisons made. Under 0.05 is a clear difference."
    )

next_step("impact")
