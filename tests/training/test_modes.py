"""The caller's torch settings change no model, and are left as they were."""

from contextlib import contextmanager

import pytest
import torch
from tables import applicants

import fairlib


@contextmanager
def doubles():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


MODES = {
    "float64": doubles,
    "inference": torch.inference_mode,
    "no_grad": torch.no_grad,
    "autocast": lambda: torch.autocast("cpu"),
}


def modes():
    switches = (torch.is_grad_enabled(), torch.is_inference_mode_enabled(), torch.is_autocast_enabled("cpu"))
    return torch.get_default_dtype(), *switches


def train_save_and_decide(folder):
    frame = applicants(400)
    sweep = fairlib.train(fairlib.load(frame, target="hired", protected="sex"), lambdas=[0.1])
    sweep.add(0.3)
    sweep.save(folder)
    return sweep.files(), fairlib.load_sweep(folder).predict(frame, 0.3).tolist()


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return train_save_and_decide(tmp_path_factory.mktemp("usual") / "model")


@pytest.mark.parametrize("mode", MODES)
def test_the_same_model_in_any_mode(mode, usual, tmp_path):
    with MODES[mode]():
        before = modes()
        assert train_save_and_decide(tmp_path / "model") == usual
        assert modes() == before


def test_a_score_is_found_by_its_published_keyword():
    assert fairlib.FairLoss.get_fairness_score(fairness_score="tpr") is fairlib.FairLoss.tpr
