from typing import Any

import streamlit as st

from fairlib.analysis.dependence import MEASURES
from fairlib.topics import dependence
from fairlib.ui import shaping
from fairlib.ui.frame import page
from fairlib.ui.next_step import next_step
from fairlib.ui.results import show
from fairlib.ui.state import bound, setting, viewing, workspace
from fairlib.ui.text import explained

data = page("dependence")

with explained():
    with st.container(horizontal=True, vertical_alignment="bottom"):
        setting(
            st.selectbox,
            "Measure",
            "measure",
            options=list(MEASURES),
            format_func=lambda name: MEASURES[name].label,
            help="\n".join(f"- **{measure.label}**: {measure.meaning}" for measure in MEASURES.values()),
        )
        label = "Only the target and protected columns against the rest"
        focused = viewing(st.toggle, label, "focused", len(data.columns) > dependence.WIDE)
    with st.spinner("Measuring…"):
        section, cells = dependence.heatmap(data, focused)

    def look_at(*pair: str) -> None:
        workspace().views["pair"] = pair

    def pick(point: dict[str, Any]) -> None:
        look_at(cells.index[int(point["y"])], cells.columns[int(point["x"])])

    def choose(*pair: str) -> None:
        """A chart reports no click on the cell that it still holds selected, so it starts afresh."""
        look_at(*pair)
        st.session_state["pairs chosen"] = chosen + 1

    chosen = st.session_state.get("pairs chosen", 0)
    show(section, on_pick=pick, version=chosen)

    row, column = workspace().views.get("pair", (None, None))
    if row not in data.columns or column not in data.columns:
        row, column = next(iter(dependence.strongest_pairs(data)), data.columns[:2])
    with st.container(horizontal=True):
        bound(
            st.selectbox,
            "Click a cell above, or choose a column",
            row,
            lambda name: choose(name, column),
            options=data.columns,
        )
        bound(st.selectbox, "Against", column, lambda name: choose(row, name), options=data.columns)
    show(dependence.close_up(data, row, column))
    show(dependence.joint(data))

with st.expander("Column kinds"), explained():
    shaping.kinds(data)

next_step("dependence")
