"""The audit of a predicted amount: each group's errors, and prediction against outcome."""

from dataclasses import replace

import pandas as pd

from fairlib.analysis.amounts import amount_bands, prediction_bands
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.hiding import blanked, hidden_notes, hide
from fairlib.render.notes import people_in
from fairlib.render.section import Section
from fairlib.render.tables import HIDDEN, Columns, column, interval
from fairlib.study.dataset import Dataset
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics.rates import rate_and_gaps, rate_series

_MOST_LINES = 6


def error_rates(data: Dataset) -> list[str]:
    return [rate for rate in ("mean_error", "mean_absolute_error") if rate in data.statistics]


def sections(data: Dataset, attribute: str) -> list[Section]:
    picture = against_outcome(data, attribute)
    return [*(section for rate in error_rates(data) for section in rate_and_gaps(data, attribute, rate)), picture]


def against_outcome(data: Dataset, attribute: str) -> Section:
    table = _shown_bands(data, attribute)
    target, prediction = (words.outcome_name(data, role) for role in ("target", "prediction"))
    columns: Columns = {
        "Group": "group",
        "Predicted": "band",
        "People": column("total", words.count),
        "Mean prediction": column("prediction", words.amount),
        "Mean outcome": column("value", words.amount),
        "95% interval": interval(words.amount),
    }
    sentence = (
        f"The mean of {target} in each band of {prediction}, against the band's mean prediction. "
        "Where a group's outcome is above the prediction, the model predicts too little for it."
    )
    large = table[table["compared"] & ~table[HIDDEN] & (table["total"] >= SMALL_GROUP)]
    groups = large.groupby("group", sort=False)["total"].sum().nlargest(_MOST_LINES).index.tolist()
    drawn = large[large["group"].isin(groups)]
    notes = hidden_notes(data, table)
    if len(drawn) < len(table):
        notes.insert(0, f"Only bands of {SMALL_GROUP} or more people are drawn, for up to {_MOST_LINES} groups.")
    chart = _chart(data, attribute, drawn, groups) if groups else None
    title, people = f"Prediction against outcome by {attribute}", people_in(data, attribute, "mean_error")
    return Section(title, sentence, table, columns, people, chart, notes)


def _shown_bands(data: Dataset, attribute: str) -> pd.DataFrame:
    """A band's two means give its mean error, and a group's bands add up to its mean prediction."""
    bands = amount_bands(data)
    bands = bands[bands["attribute"] == attribute]
    errors, predictions = (
        hide(data, bands.assign(stratum=bands["band"]), rate, prediction_bands(data))[HIDDEN]
        for rate in ("mean_error", "mean_prediction")
    )
    return blanked(bands, errors | predictions)


def _chart(data: Dataset, attribute: str, bands: pd.DataFrame, groups: list[str]) -> charts.Points:
    traces = []
    for group, colour in zip(groups, group_colours(data, attribute, groups, distinct=True), strict=True):
        own = bands[bands["group"] == group]
        traces.append(charts.dots(group, own["prediction"], rate_series(group, own, colour, words.amount), joined=True))
    ends, label = [bands["prediction"].min(), bands["prediction"].max()], "Outcome = prediction"
    diagonal = charts.dots(label, ends, charts.Series(label, ends, charts.LINE, notes=["", ""]), joined=True, size=1)
    x = charts.Axis(f"Mean {data.decision.column}", percent=False, from_zero=False)
    return charts.Points((*traces, diagonal), x, replace(x, title=f"Mean {data.target.column}"))
