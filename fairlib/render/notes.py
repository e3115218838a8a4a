"""What results rest on, in words: the choices, the row trail, samples and columns left out."""

from itertools import product

import pandas as pd

from fairlib.analysis.groups import count_groups, outcomes_of
from fairlib.errors import listed, quoted
from fairlib.render import words
from fairlib.study.dataset import Dataset
from fairlib.study.kinds import UNANALYSED
from fairlib.study.people import People
from fairlib.table.labels import UNKNOWN


def people_in(data: Dataset, attribute: str, rate: str) -> People:
    """Who is behind one rate of an attribute's groups, and which of them are not compared."""
    counts = count_groups(data)[list(data.attributes).index(attribute)]
    people, counted = data.people_with(*outcomes_of(data, rate)), counts.counted(rate)
    blank = counts.groups == UNKNOWN
    columns = " or ".join(cut.column for cut in data.attributes[attribute])
    people = people.apart(counted[blank].sum(), f"of unknown {columns}")
    labels = [label for cut in data.attributes[attribute] for label in cut.uncompared]
    return people.apart(counted[~counts.known & ~blank].sum(), f"in {listed(dict.fromkeys(labels), 4)}")


def people_by_rate(data: Dataset) -> list[str]:
    """Whom a table of every rate counts, in a line for each set of people."""
    rates: dict[tuple[str, str], list[str]] = {}
    for attribute, rate in product(data.attributes, data.statistics):
        rates.setdefault((attribute, str(people_in(data, attribute, rate))), []).append(rate)
    return [f"{', '.join(names)} by {attribute}. {people}" for (attribute, people), names in rates.items()]


def left_out_notes(data: Dataset) -> list[str]:
    unanalysed = [name for name, kind in data.kinds.items() if kind in UNANALYSED]
    return [
        f"Left out {reason}: {listed(names)}."
        for reason, names in (("as IDs or free text", unanalysed), ("as you chose", data.settings.ignore))
        if names
    ]


def reading_notes(data: Dataset) -> list[str]:
    """For a report, which must quote no value of an ID, free-text or ignored column."""
    analysed = set(data.columns)
    return list(dict.fromkeys(note.text for note in data.remarks if analysed.issuperset(note.columns)))


def choice_lines(data: Dataset) -> dict[str, str]:
    """The choices that every result rests on."""
    effect = "may help or harm" if data.direction_assumed else "harms" if data.adverse else "helps"
    lines = {
        "Table": f"{data.source.name}: {words.people(data.people)}",
        "Outcome": f"the mean of {words.defined(data, 'target')}; more {effect}"
        if data.target.is_amount
        else f"{words.defined(data, 'target')}, which {effect} the person",
        "Groups": words.in_a_list(data.groups),
    }
    if data.people < data.trail[0].people:
        lines["Table"] += f" of {words.count(data.trail[0].people)}"
    lines |= _design_lines(data)
    if not data.has_target:
        del lines["Outcome"]
        return lines | {"Prediction": f"{words.defined(data, 'prediction')}, which {effect} the person"}
    return lines | ({"Prediction": words.defined(data, "prediction")} if data.prediction else {})


def _design_lines(data: Dataset) -> dict[str, str]:
    settings = data.settings
    columns = {"Weight": settings.weight, "Survey strata": settings.survey_strata, "Cluster": settings.cluster}
    lines = {role: name for role, name in columns.items() if name}
    if data.unused_weights and not settings.weight:
        return {"Weight": f"none, though {quoted(data.unused_weights[0])} looks like one"} | lines
    return lines


def trail_line(data: Dataset) -> str:
    return " → ".join(f"{step.step}: {words.people(step.people)}" for step in data.trail)


def trail_table(data: Dataset) -> pd.DataFrame:
    steps = [(step.step, words.count(step.rows), words.count(step.people)) for step in data.trail]
    table = pd.DataFrame(steps, columns=["Step", "Rows", "People"])
    return table if data.settings.count else table.drop(columns="People")
