"""Work out the slow pages while the visitor reads the findings. It only fills the cache that those pages would fill."""

import os
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

import streamlit as st

if TYPE_CHECKING:
    from fairlib.study.dataset import Dataset

SWITCH = "FAIRLIB_WORK_AHEAD"  # 0 turns it off
_QUIET_SECONDS = 1.0
_SLOW_MODULES = ("fairlib.training.fit", "scipy.stats", "sklearn.ensemble", "scipy.cluster.hierarchy")

Progress = Callable[[float], None]
Step = Callable[["Dataset", Progress], object]
_one_step_at_a_time, _importing = threading.Lock(), threading.Lock()
_started: "weakref.WeakSet[Dataset]" = weakref.WeakSet()
_last_action = 0.0


class Visitor(Protocol):
    @property
    def data(self) -> "Dataset | None": ...


class _Unwanted(Exception):
    """The choices have changed, the table is closed, or the server is stopping."""


def give_way() -> None:
    """A visitor is being served, so no step starts for a moment.

    It waits for an import under way: SciPy looks into torch wherever that is listed, even if half loaded.
    """
    global _last_action
    with _importing:
        _last_action = time.monotonic()


def work_ahead(space: Visitor) -> None:
    """Start once for these choices. A table in an engine is left alone, since its connection serves one thread."""
    switched_off = os.environ.get(SWITCH) == "0" or st.get_option("global.appTest")
    data = space.data
    if switched_off or data is None or data.source.frame is None or data in _started:
        return
    _started.add(data)
    give_way()
    threading.Thread(target=run_steps, args=(weakref.ref(space), weakref.ref(data), STEPS), daemon=False).start()


def run_steps(visitor: "weakref.ref[Visitor]", chosen: "weakref.ref[Dataset]", steps: list[Step]) -> None:
    """Between steps the table is held only weakly, so closing it frees it."""

    from fairlib.study.few import as_shown  # pandas loads with the first table

    def wanted() -> "Dataset":
        space, data = visitor(), chosen()
        if space is None or data is None or space.data is not data or not threading.main_thread().is_alive():
            raise _Unwanted
        return data

    def check(_done: float = 0) -> None:
        wanted()

    with suppress(_Unwanted):
        for step in steps:
            while (wait := _last_action + _QUIET_SECONDS - time.monotonic()) > 0:
                check()
                time.sleep(wait)
            check()
            with _one_step_at_a_time, suppress(Exception):  # the page meets the same error, and explains it
                step(as_shown(wanted()), check)


def _load(module: str, _data: "Dataset", _progress: Progress) -> None:
    with _importing:
        import_module(module)


def _chapter(key: str, data: "Dataset", _progress: Progress) -> None:
    from fairlib.topics.topic import topic  # pandas loads with the first table

    if topic(key).applies(data):
        topic(key).sections(data)


def _recover(data: "Dataset", progress: Progress) -> None:
    from fairlib.analysis.recovery import proxy_recovery

    proxy_recovery(data, progress=progress)


def _train(data: "Dataset", progress: Progress) -> None:
    from fairlib.topics.main_gap import across_main_gap
    from fairlib.training.trained import trained

    if data.has_target and not data.target.is_amount:
        trained(across_main_gap(data), progress)


def _each_stop(data: "Dataset", progress: Progress) -> None:
    from fairlib.topics.main_gap import across_main_gap
    from fairlib.topics.training import at_a_stop
    from fairlib.training.trained import trained

    if data.has_target and not data.target.is_amount:
        data = across_main_gap(data)
        for lam in trained(data, progress).lambdas:
            curve, _ = at_a_stop(data, lam)
            _ = curve.figure, curve.shown  # each is kept once it is made
            progress(0)


STEPS: list[Step] = [
    *(partial(_load, module) for module in _SLOW_MODULES),
    _train,
    _recover,
    *(partial(_chapter, key) for key in ("dependence", "subgroups", "impact")),
    _each_stop,
]
