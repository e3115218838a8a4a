"""Ending Streamlit's sessions, which hold the upload, the downloads and callbacks that refer to the table.

Streamlit drops a disconnected session only when another one leaves, and has no public way to end or redraw one.
"""

import gc
import time
from dataclasses import dataclass, field

from streamlit.runtime import Runtime, get_instance
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState

from fairlib.ui.keeper import Keeper
from fairlib.ui.state import Workspace

_SWEEP_SECONDS = 1
_SECONDS_TO_RECONNECT = 60  # under Streamlit's two minutes, after which it holds a session but cannot find it
_SECONDS_TO_CLEAR_PAGE = 10


@dataclass
class _Session:
    space: Workspace
    seen: float = field(default_factory=time.monotonic)  # when it was last connected, with its table open
    redrawn: bool = False


def _end(runtime: Runtime, session_id: str) -> None:
    found = runtime._session_mgr.get_session_info(session_id)
    runtime.close_session(session_id)
    if found is not None:  # the server still refers to the last session that it served
        found.session._session_state = SessionState()  # clearing it would leave the callbacks
        found.session._fragment_storage.clear()


class Sweeper:
    """Runs on the server's event loop, since sessions may be touched from no other thread."""

    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._sessions: dict[str, _Session] = {}
        self._started = False
        self._ended_any = False

    def watch_this_session(self, space: Workspace) -> None:
        context = get_script_run_ctx()
        assert context is not None
        get_instance()._get_async_objs().eventloop.call_soon_threadsafe(self._watch, context.session_id, space)

    def _watch(self, session_id: str, space: Workspace) -> None:
        self._sessions[session_id] = _Session(space)
        if not self._started:
            self._started = True
            self._sweep()

    def _sweep(self) -> None:
        runtime = get_instance()
        runtime._get_async_objs().eventloop.call_later(_SWEEP_SECONDS, self._sweep)
        if self._ended_any:  # a sweep later, when their scripts have stopped
            runtime.media_file_mgr.remove_orphaned_files()  # a download outlives the first such call
            gc.collect()
        self._ended_any = self._keeper.close_idle()
        for session_id, session in list(self._sessions.items()):
            if self._is_over(runtime, session_id, session):
                _end(runtime, session_id)
                del self._sessions[session_id]
                self._ended_any = True

    def _is_over(self, runtime: Runtime, session_id: str, session: _Session) -> bool:
        connected = runtime._session_mgr.get_active_session_info(session_id)
        waited = time.monotonic() - session.seen
        if connected is None:
            return session.space.closed or waited > _SECONDS_TO_RECONNECT
        if not session.space.closed:
            session.seen = time.monotonic()
            return False
        if not session.redrawn:
            session.redrawn = True
            connected.session.request_rerun(None)
            return False
        return waited > _SECONDS_TO_CLEAR_PAGE
