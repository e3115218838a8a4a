import streamlit as st

from fairlib.analysis.proxies import beyond_chance
from fairlib.topics import proxies
from fairlib.ui.frame import page, progress_bar
from fairlib.ui.next_step import next_step
from fairlib.ui.results import pick_attribute, show
from fairlib.ui.text import explained
from fairlib.ui.training import leave_out_switches

data = page("proxies")

with explained():
    attribute = pick_attribute(data, single_only=True)
    if not data.features:
        st.info("The table has no other columns that could be proxies.")
        next_step("proxies")
        st.stop()
    with st.spinner("Looking for proxies…"):
        ranking = proxies.ranking(data, attribute)
    show(ranking)
    leave_out_switches(data, beyond_chance(ranking.table))
    with progress_bar("Testing whether the other columns recover it…") as progress:
        progress(0)
        recovery = proxies.recovery(data, attribute, progress)
    show(recovery)

next_step("proxies")
