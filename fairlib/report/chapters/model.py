"""The audit of a prediction: named criteria, errors, and for a score its spread, calibration and AUC."""

import pandas as pd

from fairlib.analysis.gaps import parity_summary
from fairlib.analysis.groups import SMALL_GROUP, confusion_counts, group_rates, known
from fairlib.analysis.scores import has_score, score_auc, score_bands
from fairlib.analysis.verdicts import CLEAR
from fairlib.data.dataset import Dataset
from fairlib.errors import quoted
from fairlib.report import charts, words
from fairlib.report.chapters.rates import fold_small, rate_and_gaps, rate_series
from fairlib.report.notes import sample_notes
from fairlib.report.section import Section
from fairlib.report.tables import Columns, Row, column, interval, rate_columns, readable
from fairlib.stats.rates import PREDICTION_RATES
from fairlib.stats.significance import ALPHA

METHOD = (
    f"Each criterion compares the highest group with the lowest, among groups of {SMALL_GROUP} or more; its p-value is "
    "corrected for every pair of groups (Bonferroni). AUC has DeLong's interval. When outcome rates differ between "
    "groups, no imperfect model can meet all the criteria at once."
)
_MOST_LINES = 6


def applies(data: Dataset) -> bool:
    return data.prediction is not None and not data.target.is_mean


def chapter(data: Dataset) -> list[Section]:
    sections = []
    for attribute in data.attributes:
        sections += [criteria(data, attribute), all_rates(data, attribute), confusion(data, attribute)]
        if attribute in data.groups:
            sections += errors(data, attribute) + (score(data, attribute) if has_score(data) else [])
    return sections


def criteria(data: Dataset, attribute: str) -> Section:
    summary = parity_summary(data)
    summary = summary[summary["attribute"] == attribute]
    clear = [
        row["criterion"].lower()
        for row in summary.to_dict("records")
        if min(row["p_adjusted"], row["p_surest"]) < ALPHA
    ]
    sentence = (
        f"The groups differ clearly on {len(clear)} of {len(summary)} criteria: {', '.join(clear)}."
        if clear
        else "No criterion shows a clear difference. The intervals say how large a gap the data could have missed."
    )

    shown: Columns = {
        "Criterion": lambda row: f"{row['criterion']}\n{row['question']}",
        "Rate": lambda row: words.rate_label(row["rate"]),
        "Highest": lambda row: _side(row["group"], row["value"], row["events"], row["total"]),
        "Lowest": lambda row: _side(
            row["reference"], row["reference_value"], row["reference_events"], row["reference_total"]
        ),
        "Gap in points": column("difference", words.points),
        "95% interval": interval(words.points),
        "p, corrected": column("p_adjusted", words.p_value),
        "Evidence": _evidence,
    }
    note = (
        f"Groups with fewer than {SMALL_GROUP} people behind a rate are left out here, "
        "unless that leaves fewer than two."
    )
    return Section(f"Fairness criteria by {attribute}", sentence, summary, readable(summary, shown), notes=[note])


def _evidence(row: Row) -> str:
    if row["verdict"] == CLEAR or row["p_surest"] >= ALPHA:
        return row["verdict"]
    return f"Not clear for these two, but clear for {row['surest']} ({words.p_is(row['p_surest'])})"


def _side(group: str, value: float, events: float, total: float) -> str:
    return f"{group}\n{words.percent(value)}\n{words.of(events, total)}"


def errors(data: Dataset, attribute: str) -> list[Section]:
    return [section for rate in ("fpr", "fnr") for section in rate_and_gaps(data, attribute, rate)]


def all_rates(data: Dataset, attribute: str) -> Section:
    rates = group_rates(data)
    rates = rates[rates["attribute"] == attribute]
    cells = {
        (row.group, row.rate): "\n".join(
            [words.percent(row.value), words.of(row.events, row.total), words.span(row.low, row.high)]
        )
        for row in rates.itertuples()
    }
    groups = rates[rates["rate"] == "base_rate"].sort_values("total", ascending=False, kind="stable")["group"]
    shown = pd.DataFrame(
        [[group, *(cells[group, name] for name in PREDICTION_RATES)] for group in groups],
        columns=["Group", *(rate.label for rate in PREDICTION_RATES.values())],
    )
    sentence = (
        f"A prediction is positive when {data.decision.rule}, and right when that matches whether {data.target.rule}. "
        "Each cell gives the rate, its counts and its 95% interval."
    )
    return Section(f"All rates by {attribute}", sentence, rates, shown)


def confusion(data: Dataset, attribute: str) -> Section:
    counts = confusion_counts(data)
    counts = counts[counts["attribute"] == attribute]
    names = {
        "total": "People",
        "tn": "True negatives",
        "fp": "False positives",
        "fn": "False negatives",
        "tp": "True positives",
    }
    shown: Columns = {"Group": "group", **{label: column(name, words.count) for name, label in names.items()}}
    sentence = (
        "A false positive was predicted positive but was not; a false negative was predicted negative but was positive."
    )
    return Section(f"Confusion counts by {attribute}", sentence, counts, readable(counts, shown))


def score(data: Dataset, attribute: str) -> list[Section]:
    bands, areas = (table[table["attribute"] == attribute] for table in (score_bands(data), score_auc(data)))
    return [*_along_the_score(data, attribute, bands), _auc(data, attribute, areas)]


def _along_the_score(data: Dataset, attribute: str, bands: pd.DataFrame) -> list[Section]:
    name, labels = data.decision.column, bands["band"].unique().tolist()
    sizes = bands.groupby("group", sort=False)["total"].sum()
    largest = sizes[known(sizes.index)].nlargest(_MOST_LINES)
    groups = largest.index[: max(2, (largest >= 5 * SMALL_GROUP).sum())].tolist()
    colours = charts.group_colours(data, attribute, groups, distinct=True)
    lines = [(group, bands[bands["group"] == group], colour) for group, colour in zip(groups, colours, strict=True)]
    shares = [
        charts.Series(group, own["share"], colour, notes=own["share"].map(words.percent).tolist())
        for group, own, colour in lines
    ]
    notes = ["The chart shows the larger groups; the table has all."] * (len(groups) < len(sizes))
    start: Columns = {"Group": "group", "Score": "band"}
    spread: Columns = {"People": column("total", words.count), "Share of group": column("share", words.percent)}
    return [
        Section(
            f"Score distribution by {attribute}",
            f"How each group's people are spread over {quoted(name)}.",
            bands,
            readable(bands, {**start, **spread}),
            charts.lines(labels, shares, name, "Share of the group"),
            notes,
        ),
        Section(
            f"Calibration by {attribute}",
            f"At each score, {words.rate_phrase(data, 'base_rate')}. "
            "Where lines lie together, a score means the same in each group.",
            bands,
            readable(bands, {**start, **rate_columns("base_rate")}),
            charts.lines(labels, [rate_series(*line) for line in lines], name, "Outcome rate"),
            notes,
        ),
    ]


def _auc(data: Dataset, attribute: str, areas: pd.DataFrame) -> Section:
    charted, folded = fold_small(areas.assign(value=areas["auc"]))
    groups = charted["group"].tolist()
    notes = [f"{words.fine(row.auc)} · {words.people(row.total)}" for row in charted.itertuples()]
    colours = charts.group_colours(data, attribute, groups)
    series = charts.Series("AUC", charted["auc"], colours, charted["low"], charted["high"], notes)
    columns: Columns = {
        "Group": "group",
        "People": column("total", words.count),
        "AUC": column("auc", words.fine),
        "95% interval": interval(words.fine),
    }
    return Section(
        f"AUC by {attribute}",
        "The chance that an actual positive scores higher than an actual negative of the same group: "
        "0.5 is a coin toss, 1 is perfect.",
        areas,
        readable(areas, columns),
        charts.bars(groups, [series], "AUC", percent=False, line=(0.5, "Coin toss")),
        folded + sample_notes(data, data.rows.at_hand().people),
    )
