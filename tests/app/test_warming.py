import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import fairlib
from fairlib.table.cache import Cache
from fairlib.ui import warming
from fairlib.ui.state import Workspace


@pytest.fixture
def space(frame, monkeypatch):
    monkeypatch.setattr(warming, "_QUIET_SECONDS", 0)
    return Workspace(audit=fairlib.load(frame, target="hired", protected="sex"))


def run(space, *steps):
    warming.run_steps(weakref.ref(space), weakref.ref(space.data), list(steps))


def test_a_failed_step_is_silent_and_a_new_choice_ends_the_work(space):
    done = []

    def choose(data, progress):
        done.append("started")
        space.audit = data.replace(min_cell=3)
        progress(0.5)
        done.append("finished")

    run(space, lambda *_: 1 / 0, choose, lambda *_: done.append("next"))
    assert done == ["started"]


def test_working_ahead_changes_no_result(space, frame):
    run(space, *warming.STEPS)
    fresh = fairlib.load(frame, target="hired", protected="sex")
    for analysis in (fairlib.proxy_recovery, fairlib.dependence_matrix):
        pd.testing.assert_frame_equal(analysis(space.data), analysis(fresh))


def test_tests_start_no_thread(space):
    warming.work_ahead(space)
    assert space.data not in warming._started


def test_two_threads_work_out_one_result_once():
    cache, calls, both = Cache(0), [], threading.Event()

    def compute():
        calls.append(1)
        if len(calls) == 2:
            both.set()
        both.wait(0.1)
        return object()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: cache.get("key", compute), range(2))
    assert first is second
    assert len(calls) == 1
