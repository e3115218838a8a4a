"""One visitor's table and choices. They live in memory alone, and no cache is shared."""

import gc
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import streamlit as st

from fairlib.errors import InputError, IsSettings
from fairlib.io.declared import DECISION, READING, TABLE
from fairlib.io.options import ReadOptions
from fairlib.study.settings import START_FILE, START_SETTINGS, Settings
from fairlib.ui.text import say
from fairlib.ui.warming import give_way

if TYPE_CHECKING:
    from fairlib.study.dataset import Dataset
    from fairlib.study.source import Source

Opener = Callable[[ReadOptions], "Source"]
_MOST_REMEMBERED = 20
_KEEP_LAMBDA = {"features", "leave_out", "hidden", "seed"}  # other changes alter what λ weighs, and so its scale


@dataclass(frozen=True)
class Attempt:
    """A file that could not be read, kept so that a remedy needs no second upload."""

    opener: Opener
    options: ReadOptions
    error: InputError
    wanted: Settings | None


@dataclass(frozen=True)
class OwnFile:
    name: str
    opener: Opener
    settings: Settings


@dataclass(frozen=True)
class Message:
    """The answer to the user's last action, shown once beside the control that it came from."""

    style: str
    text: str
    control: str


@dataclass(frozen=True)
class Origin:
    """Where the choices came from when this table opened. It holds until the user changes one."""

    guessed: bool = False
    notice: str = ""  # what became of the earlier choices
    untouched: bool = False  # they are a guess, an example's, or what was left of earlier ones


@dataclass
class Workspace:
    source: "Source | None" = None
    opener: Opener | None = None
    settings: Settings = field(default_factory=Settings)
    audit: "Dataset | InputError | None" = None  # what the choices give, or why they give nothing
    shown: "Dataset | None" = None  # the people behind the pages
    unread: Attempt | None = None
    message: Message | None = None
    origin: Origin = Origin()
    earlier: list[Settings] = field(default_factory=list)  # the choices for each table that was left, the latest last
    left_file: OwnFile | None = None  # the upload that an example, or corrected scores, took the place of
    last_positive: tuple[str, ...] = ()  # a change of the positive value passes through none, or through both
    opened: int = 0  # counts tables, so that widgets start afresh for each
    report: dict[str, bytes] | None = None  # built for exactly the current table and choices
    views: dict[str, Any] = field(default_factory=dict)  # what each page shows; no result or report depends on it
    used: float = field(default_factory=time.monotonic)
    closed: bool = False

    @property
    def data(self) -> "Dataset | None":
        return None if isinstance(self.audit, InputError) else self.audit

    @property
    def problem(self) -> InputError | None:
        return self.audit if isinstance(self.audit, InputError) else None

    def close(self) -> None:
        """Forget everything in place, since callbacks and other tabs still refer to this object."""
        vars(self).update(vars(Workspace(closed=True)))

    def upload(self, opener: Opener, content: bytes) -> None:
        """Settings that are given in place of a table are taken as settings."""
        self.open(opener, ReadOptions(), fresh=True)
        if self.unread is None:
            self.left_file = None
        if self.unread is not None and isinstance(self.unread.error, IsSettings):
            self.unread = None
            self.load_settings(content)
            self.message = Message("done", "That was a settings file. Its choices now apply to your table.", "upload")

    def visit(self, opener: Opener, settings: Settings) -> None:
        """Open a table that is not the user's file, and keep the way back to that."""
        if self.source and self.opener and self.left_file is None:
            self.left_file = OwnFile(self.source.name, self.opener, self.settings)
        self.open(opener, ReadOptions(), settings)

    def go_back(self) -> None:
        if self.left_file is not None:
            left, self.left_file = self.left_file, None
            self.open(left.opener, _reading_of(left.settings), left.settings)
            self.origin = Origin()

    def open(self, opener: Opener, options: ReadOptions, wanted: Settings | None = None, fresh: bool = False) -> None:
        """Open a table. On failure, the table and choices already here stay as they are.

        A `fresh` file is read as the earlier one was, if it is taken for a later version of that.
        """
        from fairlib.study.choices import (  # pandas loads with the first table
            best_fitting,
            carried_words,
            starting_settings,
        )

        try:
            source = opener(options)
        except InputError as error:
            self.unread = Attempt(opener, options, error, wanted)
            return
        current = [] if self.source is None else [self._lasting_settings()]
        if not self.origin.untouched:
            self.earlier = [*self.earlier, *current][-_MOST_REMEMBERED:]
        own = best_fitting(source, self.earlier)
        earlier = own or (best_fitting(source, current) if self.origin.guessed and fresh else None)
        if fresh and earlier and (habits := _reading_of(earlier)) != options:
            try:
                source, options = opener(habits), habits
            except InputError as error:
                self.unread = Attempt(opener, habits, error, wanted)
                return
        start = starting_settings(source, options, wanted, earlier)
        guessed = start.guessed or (own is None and (wanted is None or wanted.audited is None))
        self.source, self.opener, self.unread = source, opener, None
        notice = f"{start.notice} {carried_words(start.settings) if fresh else ''}".strip()
        self.origin = Origin(guessed, notice if own else "", untouched=own is None or bool(start.notice))
        self.opened += 1
        self._apply(start.settings)
        gc.collect()  # frees the table that was open

    def _lasting_settings(self) -> Settings:
        return self.settings if self.data is None else self.data.lasting_settings()

    def reread(self, **changes: Any) -> None:
        """Read the failed file, or else the open one, with other options."""
        opener, options, wanted = (
            (self.unread.opener, self.unread.options, self.unread.wanted)
            if self.unread
            else (self.opener, self._lasting_settings() if "sheet" in changes else self.settings, None)
        )
        if opener is None:
            return
        if (
            self.unread is None and "sheet" not in changes and not self.origin.guessed
        ):  # it is a choice about this table
            self.origin = replace(self.origin, untouched=False)
        self.open(opener, options.replace(**changes), wanted)

    def choose(self, **changes: Any) -> None:
        from fairlib.study.choices import without_stale

        assert self.source is not None
        settings, self.origin = self.settings.replace(**changes), replace(self.origin, untouched=False)
        if changed := changes.keys() & set(Settings.owned_by(READING, TABLE, DECISION, "training")) - {"lam"}:
            self.origin = Origin()
            lam = settings.lam if changed <= _KEEP_LAMBDA else None
            settings = without_stale(self.source, settings.replace(lam=lam))
        self._apply(settings)

    def load_settings(self, content: bytes) -> None:
        """Apply a settings file if it fits the table; else say why not, and keep the choices."""
        from fairlib.study.choices import carried_words
        from fairlib.study.dataset import Dataset

        settings = Settings.from_toml(content)
        if self.opener is None:
            raise InputError("Open a table first, then load its settings.")
        source = self.opener(settings)
        Dataset(source, settings).kinds  # noqa: B018 - kinds are checked on first use
        self.source, self.origin = source, Origin(notice=carried_words(settings))
        self.opened += 1
        self._apply(settings)

    def _apply(self, settings: Settings) -> None:
        from fairlib.study.dataset import Dataset
        from fairlib.study.few import as_shown

        assert self.source is not None
        self.settings, self.report, self.shown = settings, None, None
        try:
            self.audit = data = Dataset(self.source, settings)
        except InputError as error:
            self.audit = error
        else:
            self.settings, self.shown = data.settings, as_shown(data)
            is_widened = self.last_positive and set(self.last_positive) < set(data.target.positive)
            if not is_widened:
                self.last_positive = data.target.positive


def _reading_of(settings: Settings) -> ReadOptions:
    return ReadOptions(**settings.model_dump(include=set(ReadOptions.model_fields)))


def workspace() -> Workspace:
    give_way()
    if "workspace" not in st.session_state:
        st.session_state.workspace = fresh = Workspace()
        if path := os.environ.get(START_FILE):  # named on the command line; the pages never take a path
            from fairlib.study.loading import open_source

            settings = Settings.from_toml(os.environ.get(START_SETTINGS, Settings().to_toml()).encode())
            fresh.open(lambda options: open_source(path, options), settings, settings)
    st.session_state.workspace.used = time.monotonic()
    return st.session_state.workspace


def acting(control: str, action: Callable[[], None], done: str = "") -> Callable[[], None]:
    """A control's callback. What goes wrong, or else `done`, is kept for `answer` to show beside it."""

    def act() -> None:
        space = workspace()
        had_results = space.data is not None
        try:
            action()
        except InputError as error:
            space.message = Message("error", error.problem, control)
        else:
            if had_results and space.problem is not None:
                space.message = Message("error", space.problem.problem, control)
            elif done:
                space.message = Message("done", done, control)

    return act


def answer(control: str) -> None:
    space = workspace()
    if space.message is not None and space.message.control == control:
        say(space.message.style, space.message.text)
        space.message = None


def optional_number(label: str, **options: Any) -> Any:
    """A number box that can be emptied. Streamlit's own turns an emptied box into 0."""
    return st.number_input(label, value=None, **options)


def bound(
    widget: Callable[..., Any],
    label: str,
    value: Any,
    apply: Callable[[Any], None],
    name: str | None = None,
    **options: Any,
) -> Any:
    """Draw a widget that shows `value` and calls `apply` on a change. The choice itself lives in the Workspace."""
    key = f"{workspace().opened}:{name or label}"
    st.session_state[key] = value
    chosen = widget(label, key=key, on_change=acting(name or label, lambda: apply(st.session_state[key])), **options)
    answer(name or label)
    return chosen


def viewing(widget: Callable[..., Any], label: str, name: str, default: Any, **options: Any) -> Any:
    """A widget for what a page shows, which outlasts a reload and a visit to another page."""
    views = workspace().views
    value = views.get(name, default)
    if "options" in options and value not in options["options"]:
        value = default
    return bound(widget, label, value, lambda new: views.update({name: new}), name, **options)


def setting(widget: Callable[..., Any], label: str, name: str, **options: Any) -> Any:
    """A widget for one field of Settings."""
    space = workspace()
    value = getattr(space.settings, name)
    return bound(
        widget,
        label,
        list(value) if isinstance(value, tuple) else value,
        lambda new: space.choose(**{name: new}),
        **options,
    )


def entry(
    widget: Callable[..., Any],
    label: str,
    name: str,
    column: str,
    value: Any,
    convert: Callable[[Any], Any] = lambda new: new,
    **options: Any,
) -> Any:
    """A widget for one column's entry in a field of Settings. An empty result removes the entry."""
    space = workspace()

    def apply(new: Any) -> None:
        entries = getattr(space.settings, name) | {column: convert(new)}
        space.choose(**{name: {key: kept for key, kept in entries.items() if kept}})

    return bound(widget, label, value, apply, f"{name}:{column}:{label}", **options)
