"""The last line of each page: the page to read next, among those that have an answer for the open table."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from fairlib.study.dataset import Dataset
from fairlib.topics.topic import topic
from fairlib.ui.frame import PAGES, link
from fairlib.ui.state import workspace
from fairlib.ui.text import say


@dataclass(frozen=True)
class Step:
    asks: str
    applies: Callable[[Dataset], bool] = lambda _: True


def _has_features(data: Dataset) -> bool:
    return bool(data.features)


def _can_train(data: Dataset) -> bool:
    return data.has_target and not data.target.is_amount and bool(data.training_features)


_STEPS = {
    "rates": Step("How does each group fare?"),
    "impact": Step("Is any group under the four-fifths line?", lambda data: not data.target.is_amount),
    "pay": Step("Which pay gaps are there to report?", lambda data: topic("pay").applies(data)),
    "model": Step("Does the model make other mistakes for some groups?", lambda data: topic("model").applies(data)),
    "strata": Step("Is there a gap among people who are alike?", _has_features),
    "subgroups": Step("Does some combination of conditions fare worse?", _has_features),
    "proxies": Step("Do other columns give the groups away?", _has_features),
    "dependence": Step("Which columns go together?", _has_features),
    "training": Step("What would a narrower gap cost?", _can_train),
    "report": Step("Ready to share what you found?"),
}


def page_after(key: str, data: Dataset) -> str:
    later = list(PAGES)[list(PAGES).index(key) + 1 :]
    return next(other for other in later if _STEPS[other].applies(data))


def next_step(key: str) -> None:
    if (data := workspace().data) is None:
        return
    following = page_after(key, data)
    with st.container(key="next-step", gap=None):
        say("", _STEPS[following].asks)
        link(following, f":primary[**Next: {PAGES[following][1]} →**]")
