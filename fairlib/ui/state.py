"""One visitor's table and choices. They live in that session's memory alone, and no cache is shared."""

import gc
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import streamlit as st

from fairlib.errors import InputError
from fairlib.io.declared import DECISION, READING, TABLE
from fairlib.io.options import ReadOptions
from fairlib.study.settings import START_FILE, START_SETTINGS, Settings
from fairlib.ui.text import say

if TYPE_CHECKING:
    from fairlib.study.dataset import Dataset
    from fairlib.study.source import Source

Opener = Callable[[ReadOptions], "Source"]
_KEEP_LAMBDA = {"features", "leave_out", "hidden", "seed"}  # other changes alter what λ weighs, and so its scale


@dataclass(frozen=True)
class Attempt:
    """A file that could not be read, kept so that a remedy needs no second upload."""

    opener: Opener
    options: ReadOptions
    error: InputError
    wanted: Settings | None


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


@dataclass
class Workspace:
    source: "Source | None" = None
    opener: Opener | None = None
    settings: Settings = field(default_factory=Settings)
    audit: "Dataset | InputError | None" = None  # what the choices give, or why they give nothing
    unread: Attempt | None = None
    message: Message | None = None
    origin: Origin = Origin()
    own: Settings = field(default_factory=Settings)  # the last choices that were no guess; a wrong sheet spares them
    last_positive: tuple[str, ...] = ()  # a change of the one positive value passes through none or two
    opened: int = 0  # counts tables, so that widgets start afresh for each
    report: dict[str, bytes] | None = None  # built for exactly the current table and choices

    @property
    def data(self) -> "Dataset | None":
        return None if isinstance(self.audit, InputError) else self.audit

    @property
    def problem(self) -> InputError | None:
        return self.audit if isinstance(self.audit, InputError) else None

    def open(self, opener: Opener, options: ReadOptions, wanted: Settings | None = None) -> None:
        """Open a table. On failure, the table and choices already here stay as they are."""
        from fairlib.study.choices import starting_settings  # pandas loads with the first table

        try:
            source = opener(options)
        except InputError as error:
            self.unread = Attempt(opener, options, error, wanted)
            return
        self.source, self.opener, self.unread = source, opener, None
        self.opened += 1
        has_own = self.own.target is not None
        start = starting_settings(source, options, wanted, self.own if has_own else self.settings)
        given = wanted is not None and wanted.target is not None
        self.origin = Origin(start.guessed or not (has_own or given), start.notice if has_own else "")
        self._apply(start.settings)
        gc.collect()  # frees the table that was open

    def reread(self, **changes: Any) -> None:
        """Read the failed file, or else the open one, with other options."""
        opener, options, wanted = (
            (self.unread.opener, self.unread.options, self.unread.wanted)
            if self.unread
            else (self.opener, self.settings, None)
        )
        if opener is not None:
            self.open(opener, options.replace(**changes), wanted)

    def choose(self, **changes: Any) -> None:
        from fairlib.study.choices import without_stale

        assert self.source is not None
        settings = self.settings.replace(**changes)
        if changed := changes.keys() & set(Settings.owned_by(READING, TABLE, DECISION, "training")) - {"lam"}:
            self.origin = Origin()
            lam = settings.lam if changed <= _KEEP_LAMBDA else None
            settings = without_stale(self.source, settings.replace(lam=lam))
        self._apply(settings)

    def load_settings(self, content: bytes) -> None:
        """Apply a settings file if it fits the table; else say why not, and keep the choices."""
        from fairlib.study.dataset import Dataset

        settings = Settings.from_toml(content)
        if self.opener is None:
            raise InputError("Open a table first, then load its settings.")
        source = self.opener(settings)
        Dataset(source, settings).kinds  # noqa: B018 - kinds are checked on first use
        self.source, self.origin = source, Origin()
        self.opened += 1
        self._apply(settings)

    def _apply(self, settings: Settings) -> None:
        from fairlib.study.dataset import Dataset

        assert self.source is not None
        self.settings, self.report = settings, None
        try:
            self.audit = data = Dataset(self.source, settings)
        except InputError as error:
            self.audit = error
        else:
            self.settings = data.settings
            if len(data.target.positive) == 1:
                self.last_positive = data.target.positive
        if not self.origin.guessed:
            self.own = self.settings


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state.workspace = fresh = Workspace()
        if path := os.environ.get(START_FILE):  # named on the command line; the pages never take a path
            from fairlib.study.loading import open_source

            settings = Settings.from_toml(os.environ.get(START_SETTINGS, Settings().to_toml()).encode())
            fresh.open(lambda options: open_source(path, options), settings, settings)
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
