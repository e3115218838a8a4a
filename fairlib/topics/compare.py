"""Other models beside the current one: what each selects, how well, with what gaps, and which changes are clear."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from fairlib.analysis.crossed import crossed
from fairlib.analysis.models import GAPS, candidates, compare_models, model_summary, shared_rows
from fairlib.analysis.verdicts import CLEAR, both_large
from fairlib.errors import plainly
from fairlib.render import charts, words
from fairlib.render.gap_charts import against_gap
from fairlib.render.hiding import HIDDEN_VERDICT, blanked, hidden_notes, hide
from fairlib.render.section import Section
from fairlib.render.tables import HIDDEN, Columns, Field, Row, column, counts, interval, stacked, worded
from fairlib.render.uncompared import with_uncompared
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics.design_words import at_effective_size
from fairlib.topics.rates import NOTHING_TO_COMPARE
from fairlib.topics.topic import Command, Topic

METHOD = (
    "All models are judged on the people for whom each has a prediction. A change in a gap or in accuracy is tested on "
    "those same people (paired, by the delta method), and corrected for every model, group and rate (Holm). A model is "
    "marked if it is clearly better on accuracy or on the widest gap in selection rates, and no worse in these data "
    "on the other. Judge models on people they were not trained on."
)
_MARKED = "Clearly better on one, no worse on the other"
_CAUTIOUS = (
    "An interval can leave out zero where a change is not clear: p also allows for every other change, and for a small "
    "group's decisions varying as much as the reference's."
)
_GAP_TITLES = {"selection_rate": "Selection", "fpr": "False positive", "fnr": "False negative"}


def chapter(data: Dataset) -> list[Section]:
    return [section for attribute in data.groups for section in compare(data, attribute)]


def compare(data: Dataset, attribute: str) -> list[Section]:
    changes = _shown_changes(data, attribute)
    return [_side_by_side(data, attribute, changes), _changes(data, attribute, changes)]


def _shown_changes(data: Dataset, attribute: str) -> pd.DataFrame:
    """What any one of the models hides is hidden for all."""
    exact = compare_models(data)
    exact = exact[exact["attribute"] == attribute]
    views = [hide(model, exact) for model in (data, *candidates(data))]
    hidden = pd.concat([view[HIDDEN] for view in views], axis=1).any(axis=1)
    hidden = hidden.groupby([exact["group"], exact["rate"]]).transform("any").astype(bool)
    return blanked(exact, hidden, keep=()).assign(verdict=exact["verdict"].mask(hidden, HIDDEN_VERDICT))


def _people(data: Dataset) -> People:
    return at_effective_size(data, data.people_with(data.decision, *(model.decision for model in candidates(data))))


def _notes(data: Dataset) -> list[str]:
    notes = [words.supposing(data, "The impact ratios rest on that.")] if data.direction_assumed else []
    if data.settings.equal_share:
        notes.append("Each other score is cut where it selects the current model's share, as nearly as ties allow.")
    if "accuracy" in data.statistics and data.having(data.target).people < data.rows.people:
        notes.append(f"Accuracy, AUC and error rates are among those whose {plainly(data.target.column)} is known.")
    return notes


def _side_by_side(data: Dataset, attribute: str, changes: pd.DataFrame) -> Section:
    title, people = f"Models side by side, by {attribute}", _people(data)
    large = changes[both_large(changes)]
    groups = set(large.loc[large["rate"] == "selection_rate", ["group", "reference"]].to_numpy().ravel())
    if not groups:
        return Section(title, f"There are no two groups of {SMALL_GROUP} or more to show.", pd.DataFrame(), {}, people)
    table = model_summary(data, attribute, groups, large)
    table["name"] = table["model"].mask(table["current"], table["model"] + " (current)")
    people = people.without(people.counted - table["total"][0], f"in small, hidden or uncompared groups of {attribute}")
    columns: dict[str, str | Field] = {
        "Model": stacked({"": "name", "positive when": "rule"}),
        "Predicted positive": stacked({"": column("selected", words.percent), "people": counts()}),
    }
    if "accuracy" in table:
        columns |= {
            "Accuracy": column("accuracy", words.percent),
            "Its change in points": stacked(
                {"": column("change", words.points), "95% interval": interval(words.points, "change_")}
            ),
            "AUC": column("auc", words.fine),
        }
    columns["Impact ratio"] = column("impact_ratio", words.ratio)
    for rate in (rate for rate in GAPS if rate in data.statistics):
        columns[f"{_GAP_TITLES[rate]} gap in points"] = column(f"{rate}_gap", words.points)
    columns["Clearly better on"] = worded(_better_on)
    notes = [
        f"Each gap is the widest to {words.reference_name(large.iloc[0])}, and the impact ratio the lowest, among "
        f"groups of {SMALL_GROUP} or more. A model that is no worse in these data could still be: see the intervals.",
        *_notes(data),
    ]
    if "accuracy" in table and data.rows.at_hand().people < data.rows.people:
        notes.append("AUC is of a seeded sample.")
    warning = " ".join(filter(None, [data.backwards, _unequal_shares(table)]))
    return Section(title, _verdict(table), table, columns, people, _chart(table), notes, warning, table_first=True)


def _unequal_shares(table: pd.DataFrame) -> str:
    shares = table["selected"]
    rarer = pd.concat([shares, 1 - shares], axis=1).min(axis=1)
    if shares.max() - shares.min() <= rarer.min() / 10:
        return ""
    return (
        f"The models predict positive for {words.span(shares.min(), shares.max())} of the people, which by itself "
        "moves gaps and accuracy. Scores can be compared at an equal share."
    )


def _better_on(row: Row) -> str:
    better = [name for name, clear in (("accuracy", row["more_accurate"]), ("selection gap", row["narrower"])) if clear]
    return words.BLANK if row["current"] else words.capitalised(" and ".join(better) or "neither")


def _verdict(table: pd.DataFrame) -> str:
    current = plainly(table["model"][0])
    if "accuracy" not in table:
        if not table["narrower"].any():
            return f"No other model has a clearly narrower selection gap than {current}. Accuracy is not known."
        narrower = words.in_a_list(table.loc[table["narrower"], "model"])
        return f"The selection gap is clearly narrower for {narrower} than for {current}. Accuracy is not known."
    if not table["marked"].any():
        none = f"No other model is clearly better than {current} on accuracy or on the selection gap."
        return " ".join(_trade_offs(table, current)) or none
    return " ".join(_marked_sentence(row, current) for row in table[table["marked"]].to_dict("records"))


def _trade_offs(table: pd.DataFrame, current: str) -> Iterator[str]:
    for row in table.to_dict("records"):
        name = plainly(row["model"])
        if row["more_accurate"]:
            yield f"{name} is clearly more accurate than {current}, but its selection gap is wider in these data."
        elif row["narrower"]:
            yield f"{name} has a clearly narrower selection gap than {current}, but is less accurate in these data."


def _marked_sentence(row: Any, current: str) -> str:
    name = plainly(row["model"])
    if not row["narrower"]:
        return f"{name} is clearly more accurate than {current}, and its selection gap is no wider in these data."
    accuracy = "clearly more accurate" if row["more_accurate"] else "no less accurate in these data"
    return f"{name} has a clearly narrower selection gap than {current}, and is {accuracy}."


def _chart(table: pd.DataFrame) -> charts.Chart | None:
    if "accuracy" not in table:
        return None
    kinds = {
        "Current": (table["current"], charts.PALETTE[0]),
        _MARKED: (table["marked"], charts.PALETTE[2]),
        "Other models": (~table["current"] & ~table["marked"], charts.LINE),
    }
    traces = []
    for kind, (rows, colour) in kinds.items():
        if len(own := table[rows]):
            series = charts.Series(kind, own["accuracy"], colour, notes=own["rule"].tolist())
            traces.append(charts.dots(kind, own["selection_rate_gap"], series, size=13, labels=own["model"].tolist()))
    return against_gap(traces, "Widest gap in selection rates", "Accuracy")


def _changes(data: Dataset, attribute: str, changes: pd.DataFrame) -> Section:
    table = changes[changes["rate"].isin(GAPS)]
    columns: Columns = {
        "Model": "model",
        "Group": "group",
        "Against": "reference",
        "Rate": worded(lambda row: words.rate_label(row["rate"])),
        "Current gap in points": column("current_difference", words.points),
        "Its gap in points": column("difference", words.points),
        "Change in points": column("change", words.points),
        "95% interval": interval(words.points, "change_"),
        "p, corrected": column("p_adjusted", words.p_value),
        "Evidence of change": "verdict",
    }
    clear = table[table["verdict"] == CLEAR]
    sentence = "None of these gaps clearly changes. The intervals say how large a change the data could have missed."
    if table["change"].isna().all():
        sentence = NOTHING_TO_COMPARE
    elif len(clear):
        sentence = (
            f"Of these {len(table)} gaps, {len(clear)} clearly changed, "
            f"under {words.in_a_list(clear['model'].unique())}. "
            "A change narrows a gap only if it brings it nearer to zero."
        )
    rules = "; ".join(model.decision.rule for model in candidates(data))
    people = _people(data).under(f"For the other models, when {rules}.")
    shared = crossed(data, shared_rows(data, candidates(data)), (data.decision.cut,))[attribute]
    people = with_uncompared(people, attribute, shared.groups, shared.table.people.sum(axis=(1, 2)))
    notes = [*_notes(data), _CAUTIOUS, *hidden_notes(data, table)]
    return Section(f"Changes in the gaps by {attribute}", sentence, table, columns, people, notes=notes)


TOPIC = Topic(
    chapter,
    METHOD,
    lambda data: bool(data.settings.other_models) and "selection_rate" in data.statistics,
    commands={"compare": Command(compare_models, chapter, lambda data: [str(_people(data)), *_notes(data)])},
)
