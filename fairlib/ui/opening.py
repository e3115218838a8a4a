"""Opening a table: upload, examples, and how the file is read."""

from typing import TYPE_CHECKING, Any

import streamlit as st
from starlette.formparsers import MultiPartParser

from fairlib.errors import InputError, quoted
from fairlib.io.options import ENCODINGS, SEPARATORS, ReadOptions
from fairlib.study.examples import EXAMPLES
from fairlib.study.settings import Settings
from fairlib.ui.state import Opener, Workspace, acting, answer, bound, optional_number
from fairlib.ui.text import say

if TYPE_CHECKING:
    from fairlib.study.source import Source

MultiPartParser.spool_max_size = 1 << 40  # else an upload passes through a temporary file on disk
_MOST_DOUBTS = 4


def _opener(content: bytes, name: str) -> Opener:
    def open_bytes(options: ReadOptions) -> "Source":
        from fairlib.study.loading import bytes_source  # pandas loads with the first table

        return bytes_source(content, name, options)

    return open_bytes


def open_table(space: Workspace) -> None:
    def upload() -> None:
        if file := st.session_state["upload"]:
            space.upload(_opener(file.getvalue(), file.name), file.getvalue())

    def open_example(name: str) -> None:
        example = EXAMPLES[name]
        space.visit(_opener(example.content(), example.title), Settings().replace(**example.choices))

    st.markdown(
        "**Open your table.** It needs a column with an outcome, such as hired or pay, "
        "and one with a group, such as sex or age."
    )
    st.file_uploader(
        "CSV, Excel, ODS, Parquet, JSON, SPSS, Stata, SAS or a zip of one. It stays in memory on this machine.",
        key="upload",
        on_change=acting("upload", upload),
    )
    answer("upload")
    st.markdown("**Or try an example.**")
    for column, (name, example) in zip(st.columns(len(EXAMPLES)), EXAMPLES.items(), strict=True):
        column.button(example.title, on_click=open_example, args=(name,), width="stretch")
        column.caption(example.about)


def failed_file(space: Workspace) -> None:
    """Why the last file could not be read, with a button for each remedy."""
    if space.unread is None:
        return
    kept = "" if space.source is None else f" {quoted(space.source.name)} and your choices are unchanged."
    say("error", f"The file could not be read. {space.unread.error.problem}{kept}")
    _remedies(space, space.unread.error, "remedy")
    with st.expander("Change how that file is read"):
        reading_options(space)
    st.button("Dismiss", on_click=setattr, args=(space, "unread", None), type="tertiary")


def _remedies(space: Workspace, error: InputError, key: str) -> None:
    for position, (action, change) in enumerate(error.remedies.items()):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Use this", key=f"{key} {position}", on_click=space.reread, kwargs=dict(change))
            say("lead", action)


def doubtful_columns(space: Workspace) -> None:
    """A column whose meaning is in doubt blocks nothing, but cannot be chosen until the user settles it."""
    doubts = [] if space.source is None or space.unread else [doubt() for doubt in space.source.unreadable.values()]
    if not doubts:
        return
    label = "1 column could not be read" if len(doubts) == 1 else f"{len(doubts):,} columns could not be read"
    with st.expander(label, expanded=space.data is None or space.origin.guessed):
        for position, doubt in enumerate(doubts[:_MOST_DOUBTS]):
            say("warning", doubt.problem)
            _remedies(space, doubt, f"doubt {position}")


def sheet(space: Workspace) -> None:
    if space.source and len(space.source.sheets) > 1 and not space.unread:
        bound(
            st.selectbox,
            "Sheet",
            space.source.detected.sheet,
            lambda name: space.reread(sheet=name),
            options=space.source.sheets,
            width=320,
        )


def reading_options(space: Workspace) -> None:
    """For the file that failed, if there is one, else for the open one."""
    source = None if space.unread else space.source
    chosen = space.unread.options if space.unread else space.settings
    detected = source.detected if source else ReadOptions()

    def reread(name: str, value: Any) -> None:
        space.reread(**{name: value})
        if source is not None and space.unread is not None:  # the open table stays, and so does its control
            error, space.unread = space.unread.error, None
            raise InputError(f"{error.problem} The table is still read as before.")

    def option(widget: Any, label: str, name: str, **options: Any) -> None:
        value = getattr(chosen, name)
        value = list(value) if isinstance(value, tuple) else getattr(detected, name) if value is None else value
        if "options" in options:  # a settings file may name one that is not on offer
            given = value if isinstance(value, list) else [value] * (value is not None)
            options["options"] = list(dict.fromkeys([*options["options"], *given]))
        if widget is st.selectbox:
            options["index"] = None
        bound(widget, label, value, lambda new: reread(name, new), **({"placeholder": "Automatic"} | options))

    first, second, third = st.columns(3)
    with first:
        option(
            st.selectbox,
            "Encoding",
            "encoding",
            options=[*ENCODINGS, "cp1250", "cp1254", "cp1257", "big5hkscs", "mac-roman"],
            help="Change this if accents look wrong.",
        )
        option(
            st.selectbox,
            "Separator",
            "separator",
            options=list(SEPARATORS),
            format_func=lambda mark: SEPARATORS.get(mark, mark),
        )
    with second:
        option(
            optional_number,
            "Header row",
            "header_row",
            min_value=0,
            step=1,
            help="The row of column names; 0 if there is none.",
        )
        option(optional_number, "Rows that the header takes", "header_rows", min_value=1, max_value=20, step=1)
        option(
            optional_number,
            "Rows to leave out at the bottom",
            "footer_rows",
            min_value=0,
            step=1,
            help="Such as totals or a footnote.",
        )
    with third:
        option(
            st.selectbox,
            "Decimal mark",
            "decimal",
            options=[".", ","],
            format_func={".": "point: 1,234.5", ",": "comma: 1.234,5"}.get,
        )
        option(
            st.selectbox,
            "Dates",
            "day_first",
            options=[True, False],
            format_func={True: "day first: 31/01", False: "month first: 01/31"}.get,
        )
    option(
        st.multiselect,
        "Words that mean blank",
        "missing",
        options=["-999", "NA", "N/A", "?", "-", "None", "Unknown"],
        accept_new_options=True,
        placeholder="Choose or type",
    )
    option(
        st.multiselect,
        "Columns to read as text",
        "text_columns",
        options=source.rows.names if source else [],
        accept_new_options=True,
        placeholder="None",
    )


def settings_file(space: Workspace) -> None:
    def load() -> None:
        if file := st.session_state["settings upload"]:
            space.load_settings(file.getvalue())

    st.file_uploader(
        "A report's settings.toml repeats its audit on this table.",
        key="settings upload",
        on_change=acting("settings file", load, "The settings are loaded, with any title, notes and audit date."),
        max_upload_size=5,
    )
    answer("settings file")
