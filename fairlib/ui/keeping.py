"""A tab gets its work back after a reload, by a secret in its session storage.

A cookie would not do: it goes to every port of the host, and would make all tabs share one table.
"""

import json
import os
from datetime import timedelta

import streamlit as st
from streamlit.components.v2 import component

from fairlib.ui.keeper import Keeper
from fairlib.ui.sessions import Sweeper
from fairlib.ui.state import Workspace, workspace

IDLE_MINUTES = float(os.environ.get("FAIRLIB_IDLE_MINUTES", "120"))
_ITEM = "fairlib-work"
_CLOSED = "closed"  # takes the secret's place, so that a file from the command line stays closed
_READ_SECRET = """
export default function ({data, setStateValue}) {
    let secret = "";
    try { secret = sessionStorage.getItem(data) ?? ""; } catch {}  // a browser may forbid storage
    setStateValue("secret", secret);
}
"""
_keeper = Keeper(IDLE_MINUTES * 60)
_sweeper = Sweeper(_keeper)


def resume() -> Workspace:
    """This tab's work, from this session or an earlier one."""
    state = st.session_state
    if not st.context.url and "secret" not in state:  # no browser; a redraw by the sweeper has no address either
        if workspace().closed:
            state.workspace = Workspace()
        return workspace()
    if "workspace" not in state:
        _take_back(_ask_for_secret())
    space = workspace()
    if space.closed:
        _store(_CLOSED, then="location.reload()")  # the browser forgets the figures, and the session can end
        st.stop()
    if "secret" not in state and (space.source or space.unread):
        state.secret = _keeper.keep(space)
        _sweeper.watch_this_session(space)
    _store(state.get("secret", ""))
    return space


def _ask_for_secret() -> str:
    """The browser's answer starts another run."""
    reader = component("secret_reader", js=_READ_SECRET)
    secret = reader(key="secret reader", data=_ITEM, on_secret_change=lambda: None).get("secret")
    if secret is None:
        st.stop()
    return str(secret)


def _take_back(secret: str) -> None:
    state = st.session_state
    if space := _keeper.find(secret):
        state.workspace, state.secret = space, secret
        _sweeper.watch_this_session(space)
    elif secret:
        state.was_closed = True
        if secret == _CLOSED:
            state.workspace = Workspace()


@st.fragment(run_every=timedelta(days=1))
def _run_on_reconnecting() -> None:
    """A page with a timer runs again when it reconnects. Any other stays as it was, with dead sliders and downloads."""


def _store(secret: str, then: str = "") -> None:
    script = f"try {{ sessionStorage.setItem({json.dumps(_ITEM)}, {json.dumps(secret)}) }} catch {{}} {then}"
    with st.container(key="unseen"):
        st.html(f"<span></span><script>{script}</script>", unsafe_allow_javascript=True)
        _run_on_reconnecting()


def close_button(space: Workspace) -> None:
    if space.source is not None:
        st.button("Close this table", on_click=space.close)
        st.caption(f"Your work survives a reload. It is forgotten after {IDLE_MINUTES:g} minutes without use.")


def closed_notice(space: Workspace) -> None:
    if st.session_state.get("was_closed") and space.source is None:
        st.info(
            "Your table was closed, and its choices forgotten. That happens when you close it, "
            f"after {IDLE_MINUTES:g} minutes without use, or when the app stops."
        )
