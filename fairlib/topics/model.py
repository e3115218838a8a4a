"""The audit of a prediction: named criteria, errors, and for a score its spread, calibration and AUC."""

import pandas as pd

from fairlib.analysis.gaps import group_gaps, parity_summary
from fairlib.analysis.groups import confusion_counts
from fairlib.analysis.scores import has_score
from fairlib.analysis.verdicts import CLEAR, UNCLEAR, best_supported
from fairlib.errors import InputError
from fairlib.render import words
from fairlib.render.hiding import HIDDEN_VERDICT, hidden_notes, hide
from fairlib.render.notes import people_in
from fairlib.render.section import Finding, Section
from fairlib.render.tables import HIDDEN, Columns, Field, Row, column, counts, interval, stacked, worded
from fairlib.stats.significance import ALPHA
from fairlib.study.dataset import Dataset
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics import amounts
from fairlib.topics.all_rates import all_rates, people_of_a_model
from fairlib.topics.rates import NOTHING_TO_COMPARE, gap_glance, headline, rate_and_gaps
from fairlib.topics.score import score
from fairlib.topics.topic import Topic

METHOD = (
    f"Each criterion compares the highest group with the lowest, among groups of {SMALL_GROUP} or more; its p-value is "
    "corrected for every pair of groups (Bonferroni). AUC has DeLong's interval. When outcome rates differ between "
    "groups, no imperfect model can meet all the criteria at once. A predicted amount has no criteria: its errors are "
    "compared as means are."
)
_CELL_NAMES = {"tn": "True negatives", "fp": "False positives", "fn": "False negatives", "tp": "True positives"}


def applies(data: Dataset) -> bool:
    lone_score = not data.has_target and data.settings.threshold is not None
    return "accuracy" in data.statistics or data.predicts_amount or lone_score


def chapter(data: Dataset) -> list[Section]:
    if not applies(data):
        data.require_target("An audit of a model's errors")
        raise InputError("A model audit needs a prediction of the target's kind. Choose a prediction, or a cutoff.")
    if data.predicts_amount:
        return [section for attribute in data.groups for section in amounts.sections(data, attribute)]
    if not data.has_target:
        return [section for attribute in data.groups for section in score(data, attribute)]
    sections = []
    for attribute in data.attributes:
        sections += [criteria(data, attribute), all_rates(data, attribute), confusion(data, attribute)]
        if attribute in data.groups:
            sections += errors(data, attribute) + (score(data, attribute) if has_score(data) else [])
    return sections


def criteria(data: Dataset, attribute: str) -> Section:
    summary = hide(data, parity_summary(data, attribute))
    if summary[HIDDEN].any():  # to be named as highest or lowest is an outcome too
        summary.loc[summary["verdict"] == HIDDEN_VERDICT, ["group", "reference", "surest"]] = None
    shown: Columns = {
        "Criterion": stacked({"": "criterion", "question": "question"}),
        "Rate": worded(lambda row: words.rate_label(row["rate"])),
        "Highest": _side("group", ""),
        "Lowest": _side("reference", "reference_"),
        "Gap in points": column("difference", words.points),
        "95% interval": interval(words.points),
        "p, corrected": column("p_adjusted", words.p_value),
        "Evidence": worded(_evidence),
    }
    note = (
        f"Groups with fewer than {SMALL_GROUP} people behind a rate are left out here, "
        "unless that leaves fewer than two."
    )
    title, notes = f"Fairness criteria by {attribute}", [note, *hidden_notes(data, summary)]
    notes += words.why_p_differs(data, "every pair of groups, in each of these rates")
    people = people_of_a_model(data, attribute)
    return Section(
        title, _criteria_sentence(summary), summary, shown, people, None, notes, data.backwards, table_first=True
    )


def _criteria_sentence(summary: pd.DataFrame) -> str:
    if summary.empty:
        return NOTHING_TO_COMPARE
    clear = summary.loc[(summary["verdict"] == CLEAR) | (summary["p_surest"] < ALPHA), "criterion"].str.lower()
    if len(clear):
        return f"The groups differ clearly on {len(clear)} of {len(summary)} criteria: {', '.join(clear)}."
    if (summary["verdict"] != UNCLEAR).all():
        return "The groups are too small to tell whether they differ on any criterion."
    return "No criterion shows a clear difference. The intervals say how large a gap the data could have missed."


def _evidence(row: Row) -> str:
    if row["verdict"] == CLEAR or not row["p_surest"] < ALPHA:
        return row["verdict"]
    return f"Not clear for these two, but clear for {row['surest']} ({words.p_is(row['p_surest'])})"


def _side(name: str, prefix: str) -> Field:
    people = counts(f"{prefix}events", f"{prefix}total")
    return stacked({"": name, "rate": column(f"{prefix}value", words.percent), "people": people})


def errors(data: Dataset, attribute: str) -> list[Section]:
    return [section for rate in ("fpr", "fnr") for section in rate_and_gaps(data, attribute, rate)]


def confusion(data: Dataset, attribute: str) -> Section:
    exact = confusion_counts(data)
    table = hide(data, exact[exact["attribute"] == attribute], "accuracy")
    columns: Columns = {
        "Group": "group",
        "People": column("total", words.count),
        **{label: column(name, words.count) for name, label in _CELL_NAMES.items()},
    }
    sentence = (
        "A false positive was predicted positive but was not; a false negative was predicted negative but was positive."
    )
    people, notes = people_in(data, attribute, "accuracy"), hidden_notes(data, table)
    return Section(f"Confusion counts by {attribute}", sentence, table, columns, people, notes=notes)


def findings(data: Dataset) -> list[Finding]:
    """The error that harms the person comes first."""
    gaps = group_gaps(data)
    wrong_decisions = ("fpr", "fnr") if data.adverse else ("fnr", "fpr")
    for rate in amounts.error_rates(data) or [rate for rate in wrong_decisions if rate in data.statistics]:
        single = hide(data, gaps[(gaps["rate"] == rate) & gaps["attribute"].isin(list(data.groups))])
        if (gap := best_supported(single[~single[HIDDEN]])) is not None:
            heading, people = (
                f"The model's errors differ by {gap['attribute']}",
                people_in(data, gap["attribute"], rate),
            )
            return [
                Finding(
                    heading, headline(data, single), "model", people, glance=gap_glance(data, gap, higher_harms=True)
                )
            ]
    return []


TOPIC = Topic(chapter, METHOD, applies, findings)
