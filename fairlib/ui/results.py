"""Draw Sections, each with its downloads."""

from collections.abc import Callable, Iterable
from typing import Any

import streamlit as st

from fairlib.render.section import Section, table_html
from fairlib.study.dataset import Dataset
from fairlib.topics.main_gap import main_attribute
from fairlib.ui.state import viewing, workspace
from fairlib.ui.text import heading, html, paragraphs

_CHART_OPTIONS = {"displayModeBar": False, "showSendToCloud": False, "displaylogo": False}


def show(
    section: Section, on_pick: Callable[[dict[str, Any]], None] | None = None, sentence: bool = True, version: int = 0
) -> None:
    """`on_pick` receives the point that is clicked. A new `version` of the chart forgets which that was."""
    words = paragraphs("lead", [section.sentence]) + paragraphs("warning", [section.warning])
    table = f'<div class="scroll" tabindex="0">{table_html(section.shown)}</div>' if len(section.shown) else ""
    folded = section.chart is not None and not section.table_first
    html(heading(section.title) + (words if sentence else "") + (table if section.chart is None else ""))
    if section.chart is not None:
        key = f"chart:{section.title}:{version}"

        def picked() -> None:
            for point in st.session_state[key].selection.points[:1]:
                if on_pick:
                    on_pick(point)

        picking: dict[str, Any] = {"on_select": picked, "selection_mode": "points"} if on_pick else {}
        alternative = f"Chart: {section.title}. {section.sentence}"
        st.plotly_chart(section.figure, key=key, config=_CHART_OPTIONS, alt=alternative, **picking)
    below = table if section.chart is not None and not folded else ""
    details = f"<details><summary>The figures as a table</summary>{table}</details>" if folded else ""
    if closing := below + paragraphs("note", [str(section.people), *section.notes]) + details:
        html(closing)
    with st.container(horizontal=True):
        if section.chart is not None:
            download("Download PNG", section.png, f"{section.stem}.png", section.title, quiet=True)
        if len(section.table):
            download("Download CSV", section.csv, f"{section.stem}.csv", section.title, quiet=True)


def show_all(sections: Iterable[Section]) -> None:
    for section in sections:
        show(section)


def download(label: str, content: Callable[[], bytes] | bytes, name: str, key: str = "", quiet: bool = False) -> None:
    """A callable is run only when the button is clicked."""
    st.download_button(
        label, content, name, key=f"{label}:{key}", on_click="ignore", type="tertiary" if quiet else "secondary"
    )


def pick_attribute(data: Dataset, single_only: bool = False) -> str:
    """Which protected column to look at. It starts as the main finding's, and a choice holds from page to page."""
    names = list(data.groups if single_only else data.attributes)
    if len(names) == 1:
        return names[0]
    space, settings = workspace(), data.settings
    key = f"main column of {(space.opened, settings.target, settings.prediction, settings.protected)}"
    if key not in space.views:  # once, so that it does not change under a slider
        space.views[key] = main_attribute(data)
    first = space.views[key]
    return viewing(st.selectbox, "Groups", "attribute", first if first in names else names[0], options=names)


def pick_view(name: str, views: Iterable[str], first: str | None = None, **options: Any) -> str:
    names = list(views)
    return viewing(st.segmented_control, "Show", name, first or names[0], options=names, required=True, **options)
