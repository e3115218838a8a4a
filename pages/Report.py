from functools import partial

import streamlit as st

from fairlib.io.writing import zip_bytes
from fairlib.topics import QUESTIONS
from fairlib.topics.report import REPORT, SETTINGS, chosen_chapters, report_files
from fairlib.topics.topic import topic
from fairlib.ui.frame import link, page, progress_bar
from fairlib.ui.saving import File, offer
from fairlib.ui.state import bound, setting, workspace
from fairlib.ui.text import explained, say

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

    with st.expander("Choose the chapters"):
        with st.container(horizontal=True):
            for name in possible:
                bound(
                    st.checkbox, QUESTIONS[name].title, name in chosen, partial(tick, name), disabled=chosen == [name]
                )
        if others := [question.title for name, question in QUESTIONS.items() if name not in possible]:
            say("note", f"These join once they are set up on their pages: {'; '.join(others)}.")

    def built() -> dict[str, bytes]:
        if space.report is None:
            with progress_bar("Drawing the charts…") as progress:
                progress(0)
                space.report = report_files(data, progress)
        return space.report

    offer(
        {
            "Download the report (HTML)": File(REPORT, lambda: built()[REPORT]),
            "Download everything (zip)": File("fairness-report.zip", lambda: zip_bytes(built())),
            "Download the settings": File(SETTINGS, lambda: data.settings_toml().encode()),
        }
    )
    st.caption(
        "For a PDF, open the report and print it. The zip adds each chart and table as a file. The settings repeat "
        "this audit on the same or a later file: load them on the first page, or give them to `fairlib report`."
    )

with st.container(key="next-step", gap=None):
    say("", "Have a later file? Open it, and these choices carry over.")
    link("home", ":primary[**Next: Open another table →**]")
