"""A score in each group, whatever the threshold: its spread, its calibration and its AUC."""

from dataclasses import replace

import pandas as pd

from fairlib.analysis.scores import band_cut, score_auc, score_bands
from fairlib.errors import plainly
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.hiding import blanked, hidden_cells, hidden_notes, hide
from fairlib.render.notes import people_in
from fairlib.render.section import Section
from fairlib.render.tables import HIDDEN, Columns, column, interval, rate_columns
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics.design_words import at_effective_size
from fairlib.topics.rates import fold_small, rate_series

_MOST_LINES = 6
_ENOUGH_FOR_A_LINE = 5 * SMALL_GROUP


def score(data: Dataset, attribute: str) -> list[Section]:
    if not data.has_target:
        bands = score_bands(data)
        return [_distribution(data, attribute, bands[bands["attribute"] == attribute])]
    bands, areas = (table[table["attribute"] == attribute] for table in (score_bands(data), score_auc(data)))
    return [_distribution(data, attribute, bands), _calibration(data, attribute, bands), _auc(data, attribute, areas)]


def _people(data: Dataset, attribute: str, rate: str) -> People:
    """The threshold plays no part here."""
    people = replace(people_in(data, attribute, rate), rules=(), name=data.people_with().name)
    return at_effective_size(data, people)


def _lines(data: Dataset, attribute: str, bands: pd.DataFrame) -> tuple[list[tuple[str, pd.DataFrame, str]], list[str]]:
    """The larger groups, each with its rows and its colour, and a note if some are not among them."""
    largest = bands[bands["compared"]].groupby("group", sort=False)["people"].sum().nlargest(_MOST_LINES)
    groups = largest.index[: max(2, (largest >= _ENOUGH_FOR_A_LINE).sum())].tolist()
    colours = group_colours(data, attribute, groups, distinct=True)
    lines = [(group, bands[bands["group"] == group], colour) for group, colour in zip(groups, colours, strict=True)]
    all_drawn = len(groups) == bands["group"].nunique()
    return lines, [] if all_drawn else ["The chart shows the larger groups; the table has all."]


def _of_hidden_groups(data: Dataset, bands: pd.DataFrame, rate: str) -> pd.Series:
    hidden = hidden_cells(data, rate)
    return pd.Series([key in hidden for key in zip(bands["attribute"], bands["group"], strict=True)], bands.index, bool)


def _distribution(data: Dataset, attribute: str, bands: pd.DataFrame) -> Section:
    spread = bands[["attribute", "group", "band", "people", "share", "compared"]]
    spread = blanked(spread, _of_hidden_groups(data, bands, "selection_rate"), keep=())
    name, (lines, notes) = data.decision.column, _lines(data, attribute, spread)
    series = [
        charts.Series(group, own["share"], colour, notes=own["share"].map(words.percent).tolist())
        for group, own, colour in lines
    ]
    columns: Columns = {
        "Group": "group",
        "Score": "band",
        "People": column("people", words.count),
        "Share of group": column("share", words.percent),
    }
    return Section(
        f"Score distribution by {attribute}",
        f"How each group's people are spread over {plainly(name)}.",
        spread,
        columns,
        _people(data, attribute, "selection_rate"),
        charts.lines(bands["band"].unique().tolist(), series, name, "Share of the group"),
        notes + hidden_notes(data, spread),
    )


def _calibration(data: Dataset, attribute: str, bands: pd.DataFrame) -> Section:
    """Groups sit at different places inside a band, so its outcome rate is drawn at their own mean score."""
    bands = bands.drop(columns="share").assign(people=bands["total"], stratum=bands["band"])
    bands = bands[(bands["total"] > 0) & ~_of_hidden_groups(data, bands, "accuracy")]
    table = hide(data, bands, "accuracy", band_cut(data)).drop(columns="stratum")
    name, (lines, notes) = data.decision.column, _lines(data, attribute, table[~table[HIDDEN]])
    traces = [
        charts.dots(group, own["mean_score"], rate_series(group, own, colour), joined=True)
        for group, own, colour in lines
    ]
    columns: Columns = {
        "Group": "group",
        "Score": "band",
        "Mean score": column("mean_score", words.amount),
        **rate_columns("base_rate"),
    }
    return Section(
        f"Calibration by {attribute}",
        f"{words.capitalised(words.rate_phrase(data, 'base_rate'))} in each band of {plainly(name)}, against the "
        "band's mean score. Where lines lie together, a score means the same in each group.",
        table,
        columns,
        _people(data, attribute, "accuracy"),
        charts.scatter(traces, f"Mean {name}", "Outcome rate", x_percent=False) if traces else None,
        notes + hidden_notes(data, table),
    )


def _auc(data: Dataset, attribute: str, areas: pd.DataFrame) -> Section:
    areas = hide(data, areas, "accuracy")
    charted, folded = fold_small(areas.assign(value=areas["auc"]))
    groups = charted["group"].tolist()
    notes = [f"{words.fine(row.auc)}\n{words.people(row.total)}" for row in charted.itertuples()]
    colours = group_colours(data, attribute, groups)
    series = charts.Series("AUC", charted["auc"], colours, charted["low"], charted["high"], notes)
    columns: Columns = {
        "Group": "group",
        "People": column("total", words.count),
        "AUC": column("auc", words.fine),
        "95% interval": interval(words.fine),
    }
    side = "lower" if data.settings.low_is_positive else "higher"
    return Section(
        f"AUC by {attribute}",
        f"The chance that an actual positive scores {side} than an actual negative of the same group: "
        "0.5 is a coin toss, 1 is perfect.",
        areas,
        columns,
        _people(data, attribute, "accuracy").sampled(areas["total"].sum()),
        charts.bars(groups, [series], "AUC", percent=False, line=(0.5, "Coin toss")) if groups else None,
        folded + hidden_notes(data, areas),
        data.backwards,
    )
