"""A temporary folder that only the user can read, and that goes when the process does."""

import os
import signal
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path


def new_folder() -> Path:
    # Only the main thread may set a handler. A host with its own, as Streamlit has, exits in the usual way.
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _clean_and_end)
    return Path(tempfile.mkdtemp(dir=_root(os.getpid()).name))


@cache
def _root(process: int) -> "tempfile.TemporaryDirectory[str]":
    """One for each process, so that the end of a forked worker does not remove its parent's."""
    return tempfile.TemporaryDirectory(prefix="fairlib-", ignore_cleanup_errors=True)


def _clean_and_end(number: int, _frame: object) -> None:
    with suppress(OSError):
        _root(os.getpid()).cleanup()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
