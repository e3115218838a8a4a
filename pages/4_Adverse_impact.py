import streamlit as st

from fairlib.report.chapters import impact
from fairlib.ui.frame import page
from fairlib.ui.results import show_all
from fairlib.ui.state import bound, workspace
from fairlib.ui.text import explained, say

data = page("impact", "Is any group selected at less than four fifths of the highest group's rate?")

share = data.settings.exclude_under or 0.02
bound(
    st.checkbox,
    f"Leave groups under {100 * share:g}% of the people out of the ratios",
    bool(data.settings.exclude_under),
    lambda ticked: workspace().choose(exclude_under=share if ticked else None),
    help="New York City's Local Law 144 allows this for groups under 2%. Their counts and rates are still shown.",
)
with explained():
    show_all(impact.chapter(data))
say("note", impact.CAVEAT)
with st.expander("How to read these tables"):
    st.markdown(
        "- **Impact ratio**: the group's rate over the highest rate.\n"
        "- **Shortfall**: how many people short the group is of the rate that it and the highest group have together.\n"
        "- **z**: the gap in standard errors. **Fisher's p**: how often chance alone gives a gap this large.\n"
        "- **p, corrected**: the same, allowing for all the comparisons made. Under 0.05 is a clear difference."
    )
