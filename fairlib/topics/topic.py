"""What the module of each question declares, as its `TOPIC`. Its options are the settings that name it as owner."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module

import pandas as pd

from fairlib.errors import InputError, choose
from fairlib.render.section import Finding, Section
from fairlib.study.dataset import Dataset
from fairlib.study.few import as_shown
from fairlib.topics import QUESTIONS

NOT_MADE = "This chapter could not be made"


@dataclass(frozen=True)
class Command:
    table: Callable[[Dataset], pd.DataFrame]  # the library's exact result, for --csv
    sections: Callable[[Dataset], Iterable[Section]]
    covers: Callable[[Dataset], Iterable[str]] | None = None  # whom the table counts, if not those of the sections


@dataclass(frozen=True)
class Topic:
    sections: Callable[[Dataset], list[Section]]
    method: str
    applies: Callable[[Dataset], bool] = lambda _: True  # whether the report has this chapter
    findings: Callable[[Dataset], list[Finding]] = lambda _: []
    commands: Mapping[str, Command] = field(default_factory=dict)
    report_findings: Callable[[Dataset], list[Finding]] = lambda _: []  # too slow for the app's first page


def topic(key: str) -> Topic:
    choose("chapter", key, QUESTIONS)
    return import_module(f"fairlib.topics.{key}").TOPIC


def sections(data: Dataset, chapter: str) -> list[Section]:
    """A chapter's results, each with a `sentence`, a `table` and perhaps a plotly `figure`."""
    return topic(chapter).sections(as_shown(data))


def chapter_or_reason(data: Dataset, key: str) -> list[Section]:
    """For a report of several chapters, where one that cannot be made must not cost the others."""
    try:
        return topic(key).sections(data)
    except InputError as error:
        return [Section(NOT_MADE, error.problem, pd.DataFrame(), {}, data.people_with())]


def findings_or_reason(data: Dataset, key: str, find: Callable[[Dataset], list[Finding]]) -> list[Finding]:
    try:
        return find(data)
    except InputError as error:
        if key == "rates":  # without the main gap, the choices themselves are at fault
            raise
        return [Finding(f"{QUESTIONS[key].title} could not be worked out", error.problem, key)]


def people_of(sections: Iterable[Section]) -> list[str]:
    """Each set of people once, with the title of the first Section about them."""
    titles: dict[str, str] = {}
    for section in sections:
        titles.setdefault(str(section.people), section.title)
    return [f"{title}. {people}" for people, title in titles.items()]
