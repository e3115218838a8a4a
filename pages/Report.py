from functools import partial

import streamlit as st

from fairlib.io.writing import zip_bytes
from fairlib.topics import QUESTIONS
from fairlib.topics.report import REPORT, SETTINGS, chosen_chapters, report_files
from fairlib.topics.topic import topic
from fairlib.ui.frame import page, progress_bar
from fairlib.ui.results import download
from fairlib.ui.state import bound, setting, workspace
from fairlib.ui.text import explained

data = page(
    "report", "One file to send, with the findings first, and every chart and table beside it. It holds no rows."
)
space = workspace()

with explained():
    setting(st.text_input, "Title", "title")
    setting(st.text_area, "Notes", "notes", placeholder="Printed under the title", height=80)
    chosen = list(chosen_chapters(data))
    possible = [name for name in QUESTIONS if topic(name).applies(data)]

    def tick(name: str, ticked: bool) -> None:
        names = [other for other in possible if (ticked if other == name else other in chosen)]
        space.choose(chapters=() if names == possible else names)

    with st.container(horizontal=True):
        for name, question in QUESTIONS.items():
            bound(
                st.checkbox,
                question.title,
                name in chosen,
                partial(tick, name),
                disabled=name not in possible or chosen == [name],
                help=None if name in possible else "Set this up on its own page first.",
            )

    if st.button("Build the report", type="primary"):
        with progress_bar("Drawing the charts…") as progress:
            progress(0)
            space.report = report_files(data, progress)
    if files := space.report:
        charts, tables = (sum(name.endswith(ending) for name in files) for ending in (".png", ".csv"))
        st.success(f"The report is ready, with {charts} charts and {tables} tables. To make a PDF, open it and print.")
        with st.container(horizontal=True):
            download("Download the report (HTML)", files[REPORT], REPORT, primary=True)
            download("Download everything (zip)", partial(zip_bytes, files), "fairness-report.zip")
    download("Download the settings", lambda: (space.data or data).settings_toml().encode(), SETTINGS)
    st.caption(
        "The settings repeat this audit on the same or a later file: load them on the first page, "
        "or give them to `fairlib report`."
    )
