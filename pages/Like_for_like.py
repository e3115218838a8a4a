import streamlit as st

from fairlib.topics import strata
from fairlib.ui import roles
from fairlib.ui.frame import page
from fairlib.ui.results import pick_attribute, show_all
from fairlib.ui.text import explained

data = page("strata")

with explained():
    with st.container(horizontal=True):
        roles.within(data)
        attribute = pick_attribute(data)
        roles.rate(data)
        roles.reference(data, attribute)
    if data.settings.within is None:
        st.info("Choose a column such as job or department. An overall gap can shrink, grow or turn around within it.")
    elif sections := strata.like_for_like(data, attribute):
        show_all(sections)
    else:
        st.info("There are no two groups to compare within that column. Choose another column or other groups.")
