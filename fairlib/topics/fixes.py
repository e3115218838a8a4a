"""FairLoss beside the other fixes, on the same held-out people and at the same number of places."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

from fairlib.analysis.reweigh import reweigh
from fairlib.errors import plainly
from fairlib.render import charts, words
from fairlib.render.gap_charts import against_gap
from fairlib.render.hiding import blanked, hidden_notes, hide, shows_everyone
from fairlib.render.section import Section
from fairlib.render.tables import HIDDEN, Columns, Row, column, counts, interval, worded
from fairlib.stats.rates import SCORES
from fairlib.study.dataset import Dataset
from fairlib.topics import training_figures as figures
from fairlib.topics import training_words as say
from fairlib.topics.topic import Command, Topic
from fairlib.training.fixes import compare_fixes, comparison
from fairlib.training.fixes_judging import DROP_PROXIES, FAIRLOSS, FIXES, GROUP_THRESHOLDS, REWEIGH, Comparison
from fairlib.training.trained import trained

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep

METHOD = (
    "Every fix learns from the same people as the sweep, is judged on the same held-out people, and selects as many of "
    "them as the chosen λ does. Each enters the comparison at its mildest setting that reaches the chosen λ's gap, or "
    "else at its narrowest. One is called cheapest only if it reaches that gap and is more accurate than each other "
    "that comes within chance of it, by McNemar's exact test with Bonferroni's correction. With survey weights or "
    "clusters, a bootstrap of the same people takes that test's place."
)
READS_GROUP = "Group thresholds read each person's group when deciding, which many laws forbid."
NAMES = {
    FAIRLOSS: "FairLoss",
    DROP_PROXIES: "dropping proxies",
    REWEIGH: "reweighing",
    GROUP_THRESHOLDS: "a threshold for each group",
}
_COLOURS = dict(zip(FIXES, charts.PALETTE, strict=False))


def chapter(data: Dataset) -> list[Section]:
    return [side_by_side(data), weights(data)]


def side_by_side(data: Dataset) -> Section:
    sweep, found = trained(data), comparison(data)
    table = _shown(data, found)
    columns: Columns = {
        "Fix": worded(lambda row: words.capitalised(NAMES[row["fix"]])),
        "Setting": worded(_setting),
        "Correct": counts("correct"),
        "Accuracy": column("accuracy", words.percent),
        "Accuracy's interval": interval(prefix="accuracy_"),
        "Gap in points": column("gap", words.points),
        "Gap's interval": interval(words.points, "gap_"),
        "Reads the group": worded(lambda row: words.yes_or_no(row["reads_group"])),
    }
    return Section(
        f"Fixes side by side at λ = {sweep.chosen:g}",
        _sentence(found, table, sweep),
        table,
        columns,
        figures.people(data, sweep).named(f"λ {sweep.chosen:g}"),
        None if table[HIDDEN].all() else _chart(table, sweep),
        [*_notes(data, found, table), *hidden_notes(data, table)],
        " ".join(filter(None, [READS_GROUP, *say.outside_the_gap(data, sweep), say.one_answer(sweep)])),
    )


def _shown(data: Dataset, found: Comparison) -> pd.DataFrame:
    card = found.everything

    def of_a_few(place: int) -> bool:
        totals = (card.shares(place, rate).total[card.judged(rate)] for rate in SCORES[found.score])
        return any((total < data.min_cell).any() for total in totals)

    table = found.table[["fix", "setting", "dropped", "reads_group", "chosen", "correct", "total"]]
    table = table.join(found.table.filter(regex="^(accuracy|gap)"))
    return blanked(table, map(of_a_few, table.index), [name for name in table.columns if not name.startswith("gap")])


def _setting(row: Row) -> str:
    if row["fix"] == FAIRLOSS:
        return f"λ = {row['setting']:g}"
    if row["fix"] == DROP_PROXIES:
        return f"Without {row['dropped']}"
    return "Full weights" if row["fix"] == REWEIGH else f"Aiming to close {row['setting']:.0%} of the gap"


def _sentence(found: Comparison, table: pd.DataFrame, sweep: "Sweep") -> str:
    lam, gap = f"λ = {sweep.chosen:g}", table["gap"][found.chosen]
    if table["gap"][[0, *found.nearest.values()]].isna().any():
        return f"The gap at {lam} is hidden or undefined, so no fix can be called cheapest."
    if not found.narrows:
        return (
            f"At this number of places, {lam} does not narrow the gap by more than chance could, so no fix can be "
            "called cheapest."
        )
    start = f"At the gap of {lam}, {words.points(gap)} points,"
    if len(found.contenders) == 1:
        return f"{start} FairLoss stands alone: every other fix tried leaves a clearly wider gap."
    accuracies = "; ".join(
        f"{NAMES[fix]} {words.percent(table['accuracy'][place])}"
        + ("" if found.reaches(place) else f", at a gap of {words.points(table['gap'][place])}")
        for fix, place in found.contenders.items()
    )
    if found.cheapest:
        return f"{start} {NAMES[found.cheapest]} is the cheapest fix tried, beyond chance (accuracy: {accuracies})."
    if all(map(found.reaches, found.contenders.values())):
        return f"{start} no fix is clearly cheapest: chance could explain the best one's lead (accuracy: {accuracies})."
    return (
        f"{start} no fix is clearly cheapest: chance or unequal gaps could explain the lead (accuracy: {accuracies})."
    )


def _notes(data: Dataset, found: Comparison, table: pd.DataFrame) -> Iterator[str]:
    yield "Every point selects as many people as the chosen λ, so other λ may lie elsewhere than on the slider's curve."
    if found.narrows and found.falling_short and not table[HIDDEN].any():
        yield f"Clearly short of this gap: {', '.join(NAMES[fix] for fix in found.falling_short)}."
    if data.settings.start_from == "prediction":
        yield (
            "The plain model is your own score, which cannot be retrained here, so only FairLoss and group thresholds "
            "apply."
        )
    elif DROP_PROXIES not in set(table["fix"]):
        yield "No proxy was dropped: no feature reveals the group beyond chance, or it is the only feature."
    if read := [name for name in data.training_features if name in data.groups]:
        yield f"The features include {words.in_a_list(read)}, so any model that uses them reads the group too."


def _chart(table: pd.DataFrame, sweep: "Sweep") -> charts.Chart:
    traces = []
    for fix, rows in table[~table[HIDDEN]].groupby("fix", sort=False):
        hover = [
            f"{_setting(row)}: accuracy {words.percent(row['accuracy'])}, gap {words.points(row['gap'])} points"
            for row in rows.to_dict("records")
        ]
        name = words.capitalised(NAMES[str(fix)]) + (" (reads the group)" if rows["reads_group"].all() else "")
        series = charts.Series("", rows["accuracy"], _COLOURS[str(fix)], notes=hover)
        is_curve = fix in (FAIRLOSS, GROUP_THRESHOLDS)
        traces.append(charts.dots(name, rows["gap"], series, joined=is_curve, size=6 if is_curve else 11))
    now = table[table["chosen"]]
    marked = charts.Series("", now["accuracy"], charts.PALETTE[5], now["accuracy_low"], now["accuracy_high"])
    traces.append(charts.dots(f"λ = {sweep.chosen:g}", now["gap"], marked, size=14))
    return against_gap(
        traces, f"{say.SCORE_LABELS[sweep.about.score]} gap by {sweep.about.attribute}", "Held-out accuracy"
    )


def exact_weights(data: Dataset) -> pd.DataFrame:
    """For a model of one's own, which needs a weight for everyone."""
    return _weights_by(data.with_everyone(), trained(data).about.attribute)


def _weights_by(data: Dataset, attribute: str) -> pd.DataFrame:
    table = reweigh(data)
    return table[table["attribute"] == attribute].reset_index(drop=True)


def weights(data: Dataset) -> Section:
    table = hide(data, _weights_by(data, trained(data).about.attribute), "base_rate")
    if not shows_everyone(data, "base_rate"):  # any group's weight and counts give the overall rate
        table = blanked(table, [True] * len(table))
    columns: Columns = {
        "Group": "group",
        "Outcome": worded(lambda row: "Positive" if row["positive"] else "Negative"),
        "People": counts(),
        "Weight": column("weight", words.fine),
    }
    sentence = (
        "Train with each person weighted so, and every group with both outcomes has the same share of positives. "
        f"Positive means: {words.defined(data, 'target')}."
    )
    if data.sampling and data.sampling.weight:
        sentence += f" Multiply these by each person's {plainly(data.sampling.weight)}."
    title = f"Weights for reweighing by {trained(data).about.attribute}"
    return Section(title, sentence, table, columns, data.people_with(data.target), notes=hidden_notes(data, table))


def _whom(data: Dataset) -> list[str]:
    return [READS_GROUP, str(figures.people(data, trained(data)))]


TOPIC = Topic(
    chapter,
    METHOD,
    lambda data: data.settings.compare_fixes,
    commands={"fixes": Command(compare_fixes, chapter, _whom)},
)
