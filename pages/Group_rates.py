import streamlit as st

from fairlib.topics import rates, splits
from fairlib.ui import comparing, shaping
from fairlib.ui.frame import page
from fairlib.ui.next_step import next_step
from fairlib.ui.results import pick_attribute, show, show_all
from fairlib.ui.splits import split_by
from fairlib.ui.text import explained

data = page("rates")

with explained():
    with st.container(horizontal=True):
        attribute = pick_attribute(data)
        comparing.rate(data)
        comparing.reference(data, attribute)
        split_by(data)
    if data.settings.by:
        show(splits.gaps_by(data, attribute))
    show_all(rates.rate_and_gaps(data, attribute, rates.chosen_rate(data)))

with st.expander("Bands and merged groups"):
    shaping.groups()

next_step("rates")
