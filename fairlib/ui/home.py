"""The first page, once a table is open."""

import streamlit as st

from fairlib.render.cards import card_html, card_style
from fairlib.render.notes import trail_line
from fairlib.study.dataset import Dataset
from fairlib.topics.findings import main_findings
from fairlib.ui import design, groups, opening, prediction, roles, shaping, warming
from fairlib.ui.frame import PAGES, link, page_of
from fairlib.ui.state import Workspace
from fairlib.ui.text import explained, html, say

_MOST_NOTES = 4
_CARDS_ACROSS = 2


def show_table(space: Workspace) -> None:
    assert space.source is not None
    with st.container():  # what comes and goes must not move the panels below, which would fold them
        opening.sheet(space)
        opening.doubtful_columns(space)
        with explained():
            roles.main_roles()
        notes = list(space.source.notes)
        if space.data is not None:  # offers have buttons of their own
            notes = list(dict.fromkeys(note.text for note in space.data.remarks if note.kind != "offer"))
        with explained():
            design.offered()
        if space.data is not None:
            roles.ask_direction(space.data)
    answer = st.container()  # filled last, so that the choices can be changed while it is worked out

    with st.container():
        if space.data is not None:
            groups.switches(space.data)
    with st.expander("A model's prediction or score"), explained():
        prediction.choose()
    with st.expander("Filter rows"), explained():
        shaping.filters()
    with st.expander("Bands and merged groups"):
        shaping.groups()
    with st.expander("Count column, survey weights and repeated people"), explained():
        design.columns()
    with st.expander("Ignored columns and column kinds"), explained():
        shaping.ignored_columns()
        if space.data is not None:
            shaping.kinds(space.data)
    with st.expander("How the file was read"):
        say("note", *notes)
        if space.unread is None:
            opening.reading_options(space)
    with st.expander("Load saved settings"):
        opening.settings_file(space)
    st.subheader("Preview", anchor=False)
    preview = space.source.preview()
    say("note", f"The first {len(preview):,} of {space.source.rows.length:,} rows, in {preview.shape[1]:,} columns.")
    st.dataframe(preview, hide_index=True, height=250, placeholder="")

    with answer, explained():
        guessed = "These choices are a guess from the columns' names and values. Check them."
        more = "More notes are under “How the file was read”." if len(notes) > _MOST_NOTES else ""
        say("warning", space.origin.notice)
        say("note", guessed if space.origin.guessed else "", *notes[:_MOST_NOTES], more)
        if (shown := space.shown) is not None:
            say("note", trail_line(shown))
            _findings(shown)
            warming.work_ahead(space)
        elif space.problem is not None:
            say("error", space.problem.problem)


def _findings(data: Dataset) -> None:
    st.subheader("Main findings", anchor=False)
    with st.spinner("Looking for what matters most…"):
        findings = main_findings(data)
    st.html(f"<style>{card_style()}</style>")
    for first in range(0, len(findings), _CARDS_ACROSS):
        row = findings[first : first + _CARDS_ACROSS]
        for column, finding in zip(st.columns(len(row), border=True), row, strict=True):
            with column, st.container(gap=None):
                html(card_html(finding))
                key = page_of(finding.chapter)
                link(key, f":primary[See {PAGES[key][1].lower()} →]")
