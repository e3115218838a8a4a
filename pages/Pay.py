import streamlit as st

from fairlib.topics import pay
from fairlib.ui import pay as widgets
from fairlib.ui.frame import link, page
from fairlib.ui.next_step import next_step
from fairlib.ui.results import pick_attribute, show_all
from fairlib.ui.text import explained, say

data = page("pay")

if not data.target.is_amount:
    st.info(
        "This page needs pay as the target, with no cutoff. Choose it on the first page, or open the payroll example."
    )
    link("home", "Go to the first page →")
    next_step("pay")
    st.stop()

with explained():
    widgets.pay_columns(data)
    with st.container(horizontal=True):
        attribute = pick_attribute(data, single_only=True)
        widgets.reference(data, attribute)
    show_all(pay.figures(data, attribute))
    widgets.raises(data, attribute)
say("note", pay.CAVEAT)

next_step("pay")
