"""Widgets that shape the table: filters, bands, merged groups and column kinds."""

from typing import Any, get_args

import pandas as pd
import streamlit as st

from fairlib.errors import quoted
from fairlib.render.notes import trail_table
from fairlib.render.section import table_html
from fairlib.study.dataset import Dataset
from fairlib.study.grouping import MOST_NUMERIC_GROUPS, group_cut
from fairlib.study.kinds import can_be
from fairlib.study.sampling import design_columns
from fairlib.study.settings import Filter, Kind
from fairlib.study.typed import read_edges, read_limit
from fairlib.table.columns import Profile, write_number
from fairlib.table.labels import UNKNOWN
from fairlib.ui.roles import column_names, profile_of, value_options
from fairlib.ui.state import bound, entry, setting, workspace
from fairlib.ui.text import explained, html, say

_KIND_NAMES = {"category": "Category", "number": "Number", "date": "Date", "id": "ID", "text": "Free text"}


def filters() -> None:
    space = workspace()
    current = {name: wanted for name, wanted in space.settings.filters.items() if name in column_names()}
    bound(
        st.multiselect,
        "Filter rows by",
        list(current),
        lambda names: space.choose(filters={name: current.get(name, Filter()) for name in names}),
        options=column_names(),
        select_all=False,
        placeholder="Choose columns",
    )
    for name, wanted in current.items():
        with st.container(border=True):
            say("lead", name)
            _filter(profile_of(name), wanted)
    if (shown := space.shown) is not None:
        html(table_html(trail_table(shown)))


def _filter(profile: Profile, wanted: Filter) -> None:
    def part(widget: Any, label: str, name: str, value: Any, **options: Any) -> None:
        def changed(new: Any) -> Filter:
            if name in ("min", "max"):  # a limit that cannot be read is refused, and the results stay
                new = write_number(read_limit(profile, new), profile.holds) if new.strip() else None
            return wanted.replace(**{name: new})

        entry(widget, label, "filters", profile.name, value, changed, **options)

    if profile.holds != "text":
        for column, label, name in zip(st.columns(2), ("From", "To"), ("min", "max"), strict=True):
            limit = getattr(wanted, name)
            example = (
                write_number(profile.values[0 if name == "min" else -1].item(), profile.holds)
                if len(profile.values)
                else ""
            )
            text = "" if limit is None else limit if isinstance(limit, str) else write_number(limit, "number")
            part(
                column.text_input,
                label,
                name,
                text,
                placeholder=example,
                help="Included. Rows with a blank are left out.",
            )
    if profile.holds == "text" or len(profile.values) <= MOST_NUMERIC_GROUPS or wanted.keep or wanted.drop:
        for column, label, name in zip(st.columns(2), ("Keep only", "Leave out"), ("keep", "drop"), strict=True):
            chosen = getattr(wanted, name)
            part(
                column.multiselect,
                label,
                name,
                list(chosen),
                options=value_options(profile, (*chosen, *[UNKNOWN] * bool(profile.blanks))),
                select_all=False,
            )


def groups() -> None:
    space = workspace()
    for name in space.settings.protected:
        with st.container(border=True), explained():
            say("lead", name)
            if space.source and name in column_names():
                rows, count = space.source.rows, space.settings.count
                _bands_and_merges((rows.counted_by(count) if count in column_names() and count else rows).profile(name))


def _bands_and_merges(profile: Profile) -> None:
    space, name = workspace(), profile.name
    settings = space.settings
    cut = group_cut(profile, settings.replace(merge={}))
    merges = settings.merge.get(name, {})
    if profile.holds != "text":

        def set_bands(text: str) -> None:
            edges = [write_number(edge, profile.holds) for edge in read_edges(profile, [text])]
            others = {
                key: {column: v for column, v in getattr(settings, key).items() if column != name}
                for key in ("bands", "merge")
            }
            space.choose(bands=others["bands"] | ({name: edges} if edges else {}), merge=others["merge"])

        edges = " ".join(write_number(edge, profile.holds) for edge in cut.edges or ())
        bound(
            st.text_input,
            "Bands start at",
            edges,
            set_bands,
            f"bands:{name}",
            placeholder="1985-01-01" if profile.holds == "date" else "40 65",
            help="40 gives “under 40” and “40 and over”; 40, 55 gives three. Write dates as 1985-01-01. Empty resets.",
        )
    first, second, third = st.columns([3, 2, 1], vertical_alignment="bottom")
    key = f"{space.opened}:{name}:{cut.labels}:{merges}"
    chosen = first.multiselect(
        "Merge these groups",
        [label for label in cut.labels if label not in merges],
        key=f"merge {key}",
        select_all=False,
    )
    merged = second.text_input(
        "Under the name", "Other", key=f"merged {key}", help=f"The name {UNKNOWN} takes them out of all comparisons."
    )
    moved = [*chosen, *(old for old, new in merges.items() if new in chosen)]  # with those already merged into them
    added = settings.merge | {name: merges | dict.fromkeys(moved, merged.strip() or "Other")}
    third.button("Merge", key=f"do {key}", disabled=not chosen, on_click=space.choose, kwargs={"merge": added})
    if merges:
        say("note", "; ".join(f"{quoted(old)} is in {quoted(new)}" for old, new in merges.items()))
        undone = {column: names for column, names in settings.merge.items() if column != name}
        st.button(
            "Undo these merges", key=f"undo {key}", on_click=space.choose, kwargs={"merge": undone}, type="tertiary"
        )


def ignored_columns() -> None:
    settings = workspace().settings
    free = column_names(
        settings.target, settings.prediction, *settings.protected, settings.count, *design_columns(settings)
    )
    setting(
        st.multiselect,
        "Columns to ignore",
        "ignore",
        options=list(dict.fromkeys([*free, *settings.ignore])),
        select_all=False,
        placeholder="None",
    )


def kinds(data: Dataset) -> None:
    say("note", "ID and free-text columns are left out of every analysis. Make numbers that are codes a category.")
    by_kind = pd.DataFrame(
        [
            (label, ", ".join(name for name, kind in data.kinds.items() if kind == key))
            for key, label in _KIND_NAMES.items()
        ],
        columns=["Kind", "Columns"],
    )
    html(table_html(by_kind[by_kind["Columns"] != ""]))
    first, second = st.columns(2)
    name = first.selectbox("Change the kind of", list(data.kinds), index=None, placeholder="Choose a column")
    if name is not None:
        possible = [kind for kind in get_args(Kind) if can_be(data.rows.profile(name), kind)]
        entry(second.selectbox, "Kind", "kinds", name, data.kinds[name], options=possible, format_func=_KIND_NAMES.get)
