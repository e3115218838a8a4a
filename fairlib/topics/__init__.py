"""The chapters of a report. Each is a function from a Dataset to Sections, which the pages and commands also call."""

from collections.abc import Callable
from dataclasses import dataclass

from fairlib.errors import choose
from fairlib.render.section import Section
from fairlib.study.dataset import Dataset
from fairlib.topics import dependence, impact, model, proxies, rates, strata, subgroups, training


@dataclass(frozen=True)
class Chapter:
    title: str
    sections: Callable[[Dataset], list[Section]]
    method: str
    applies: Callable[[Dataset], bool] = lambda _: True


CHAPTERS = {
    "rates": Chapter("Group rates", rates.chapter, rates.METHOD),
    "model": Chapter("Model audit", model.chapter, model.METHOD, model.applies),
    "strata": Chapter("Like for like", strata.chapter, strata.METHOD, lambda data: data.settings.within is not None),
    "impact": Chapter("Adverse impact", impact.chapter, impact.METHOD),
    "dependence": Chapter("Dependence", dependence.chapter, dependence.METHOD),
    "proxies": Chapter("Proxies", proxies.chapter, proxies.METHOD, lambda data: bool(data.features)),
    "subgroups": Chapter("Subgroups", subgroups.chapter, subgroups.METHOD),
    "training": Chapter("Fair training", training.chapter, training.METHOD, lambda data: data.settings.lam is not None),
}


def sections(data: Dataset, chapter: str) -> list[Section]:
    """A chapter's results, each with a `sentence`, a `table` and perhaps a plotly `figure`."""
    return choose("chapter", chapter, CHAPTERS).sections(data)
