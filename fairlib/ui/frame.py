"""What every page starts with: its title, the menu, and the current table and choices."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING

import streamlit as st

from fairlib.offline import stop_address_lookups
from fairlib.study.settings import MIN_CELL
from fairlib.topics import QUESTIONS
from fairlib.ui import keeping
from fairlib.ui.state import Workspace, bound, workspace
from fairlib.ui.text import html, in_label, say

if TYPE_CHECKING:
    from fairlib.study.dataset import Dataset

# The pages by what people come to do, in the order of an audit.
MENU = {
    "Measure": ("rates", "impact", "pay", "model"),
    "Explain": ("strata", "subgroups", "proxies", "dependence"),
    "Fix": ("training",),
    "Share": ("report",),
}
_TITLES = {key: question.title for key, question in QUESTIONS.items()} | {"report": "Report"}
# Each page's script and title, by the key of the report chapter that it shows.
PAGES = {
    "home": ("app.py", "Table and findings"),
    **{key: (f"pages/{_TITLES[key].replace(' ', '_')}.py", _TITLES[key]) for keys in MENU.values() for key in keys},
}
_STYLE = f"<style>{(files('fairlib.ui') / 'style.css').read_text('utf-8')}</style>"


def page_of(chapter: str) -> str:
    return QUESTIONS[chapter].shares_page_of or chapter


def link(key: str, label: str | None = None) -> None:
    script, title = PAGES[key]
    st.page_link(script, label=label or title)


def start(title: str, question: str, body: Callable[[], None] | None = None) -> Workspace:
    """The widgets of `body` redraw only it and the current choices, which keeps a slider quick."""
    st.set_page_config(title if title == "Fairness Explorer" else f"{title} · Fairness Explorer", "⚖️", "wide")
    st.html(_STYLE)
    stop_address_lookups()  # `fairlib` has done so already, but `streamlit run` has not
    space = keeping.resume()
    with st.sidebar:
        _menu()
        beside = st.empty()
        if space.data is not None:
            _small_groups_switch(space)
        if space.left_file is not None:
            st.button(f"Back to {in_label(space.left_file.name)}", on_click=space.go_back)
        keeping.close_button(space)
    st.title(title, anchor=False)
    keeping.closed_notice(space)
    above = st.empty()

    def draw() -> None:
        choices = "" if (shown := space.shown) is None else _choices(shown)
        with beside:
            html(f"<hr><dl>{choices}</dl>" if choices else "")
        with above:  # narrow screens fold the sidebar away
            html(f'<p class="note">{question}</p><dl class="narrow">{choices}</dl>')
        if body is not None:
            body()

    (draw if body is None else st.fragment(draw))()
    return space


def _menu() -> None:
    with st.container(gap="xxsmall", key="menu"):
        link("home")
        for purpose, keys in MENU.items():
            say("purpose", purpose)
            for key in keys:
                link(key)


def _small_groups_switch(space: Workspace) -> None:
    hiding = space.settings.min_cell > 1
    bound(
        st.toggle,
        f"Hide figures for under {space.settings.min_cell if hiding else MIN_CELL} people",
        hiding,
        lambda hide: space.choose(min_cell=MIN_CELL if hide else 1),
        help="On every page and in every download, with figures that would give them away by subtraction. "
        "With several protected columns, so small a group is left out of every figure.",
    )


def _choices(data: "Dataset") -> str:
    from fairlib.render.notes import choice_lines  # pandas loads with the first table

    return "".join(f"<dt>{name}</dt><dd>{escape(line)}</dd>" for name, line in choice_lines(data).items())


def page(key: str, question: str = "") -> "Dataset":
    """Start a page that needs a table, or say how to get one."""
    start(PAGES[key][1], question or QUESTIONS[key].asks)
    return table_or_advice() or st.stop()


def table_or_advice() -> "Dataset | None":
    space = workspace()
    if space.data is None:
        if space.problem is None:
            st.info("No table is open yet. Upload one, or open an example with one click.")
        else:
            say("error", space.problem.problem)
        link("home", "Go to the first page →")
    return space.shown


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """A bar that appears only if there is work to do."""
    place, shown = st.empty(), -1.0

    def advance(done: float) -> None:
        nonlocal shown
        if done - shown >= 0.05:
            place.progress(min(done, 1.0), label)
            shown = done

    try:
        yield advance
    finally:
        place.empty()
