"""The gap in each job, site or period, and whether it differs between them."""

import numpy as np
import pandas as pd

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.groups import SMALL_GROUP, count_groups
from fairlib.analysis.split_cuts import split_cut
from fairlib.analysis.verdicts import CLEAR, both_large
from fairlib.errors import InputError, listed, quoted
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.hiding import hidden_notes, hide
from fairlib.render.notes import people_in
from fairlib.render.section import Finding, Section
from fairlib.render.tables import HIDDEN, Columns, column, counts, gap_columns
from fairlib.stats.change import p_of_change
from fairlib.stats.intervals import Z95
from fairlib.stats.significance import ALPHA, holm
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.table.cuts import Cut
from fairlib.topics.rates import NOTHING_TO_COMPARE, chosen_rate, part
from fairlib.topics.topic import Topic

METHOD = (
    "Each value of the column, or each period, gets its own gap to one reference group, and p-values are corrected "
    f"across them all. Whether the gap differs between those with {SMALL_GROUP} people on each side is judged by "
    "Cochran's Q and, for dates, also by a weighted line."
)
_MOST_GROUPS, _MOST_VALUES = 3, 15


def cut_of(data: Dataset) -> Cut | None:
    return split_cut(data, data.settings.by, data.settings.every) if data.settings.by else None


def _split(data: Dataset) -> Cut:
    if (split := cut_of(data)) is None:
        raise InputError("Choose a column to split by, such as a job, a site or a date.")
    return split


def hidden(data: Dataset, table: pd.DataFrame, rate: str | None = None, total_known: bool = False) -> pd.DataFrame:
    """Any table of groups with its small cells hidden, whether or not it is split."""
    if "by" not in table:
        return hide(data, table, rate, total_known=total_known)
    return hide(data, table.assign(stratum=table["by"]), rate, cut_of(data), total_known).drop(columns="stratum")


def with_a_value(data: Dataset, people: People, rate: str) -> People:
    split = _split(data)
    lacking = count_groups(data, split)[0].counted(rate)[:, split.blank].sum()
    return people.without(lacking, f"with no known {quoted(split.column)}")


def chapter(data: Dataset) -> list[Section]:
    return [gaps_by(data, attribute) for attribute in data.groups]


def _gaps(data: Dataset) -> pd.DataFrame:
    gaps = group_gaps(data, by=_split(data).column, every=data.settings.every)
    return gaps[gaps["rate"] == chosen_rate(data)]


def _changes(data: Dataset) -> pd.Series:
    """The corrected p-value for each attribute and group, that its gap is not the same throughout."""
    gaps, split, found = _gaps(data), _split(data), {}
    for key, own in gaps[both_large(gaps) & (gaps["high"] > gaps["low"])].groupby(["attribute", "group"]):
        errors = ((own["high"] - own["low"]) / (2 * Z95)).to_numpy()
        times = own["by"].map(split.labels.index).to_numpy(float) if split.holds == "date" else None
        found[key] = p_of_change(own["difference"].to_numpy(), errors, times)
    return pd.Series(holm(list(found.values())), pd.Index(found, tupleize_cols=False)).dropna()


def gaps_by(data: Dataset, attribute: str) -> Section:
    rate, split = chosen_rate(data), _split(data)
    gaps = hidden(data, part(_gaps(data), attribute, rate))
    write = words.value_format(rate)
    columns: Columns = {
        "In": "by",
        "Group": "group",
        "People": counts() if write is words.percent else column("total", words.count),
        words.rate_label(rate): column("value", write),
        "Reference's people": column("reference_total", words.count),
        "Reference's figure": column("reference_value", write),
        **{name: how for name, how in gap_columns(rate).items() if name not in ("Odds ratio", "Standardised")},
    }
    people = with_a_value(data, people_in(data, attribute, rate), rate)
    title = f"{words.rate_label(rate)} gaps by {attribute} in each {split.column}"
    chart, notes = _chart(data, gaps.dropna(subset="difference"))
    return Section(title, _sentence(data, gaps), gaps, columns, people, chart, notes + hidden_notes(data, gaps))


def _sentence(data: Dataset, gaps: pd.DataFrame) -> str:
    if gaps.empty:
        return NOTHING_TO_COMPARE
    split, attribute = _split(data), gaps["attribute"].iloc[0]
    changes = {group: p for (name, group), p in _changes(data).items() if name == attribute}
    way = "changed over time" if split.holds == "date" else f"differed by {quoted(split.column)}"
    gap = f"gap to {quoted(gaps['reference'].iloc[0])} in {words.rate_phrase(data, chosen_rate(data))}"
    if not changes:
        told = f"There are too few people to tell whether the {gap} has {way}."
    elif changes[group := min(changes, key=changes.__getitem__)] < ALPHA:
        evidence = f"beyond chance (corrected {words.p_is(changes[group])})"
        told = f"For {attribute} {quoted(group)}, the {gap} has {way} {evidence}."
    else:
        told = f"No {gap} has clearly {way}: chance could explain what differs."
    clear = gaps[gaps["verdict"] == CLEAR]
    if clear.empty:
        return f"{told} No single one shows a clear gap."
    told += f" There is a clear gap in {listed(clear['by'].unique(), 6)}."
    shown = clear[~clear[HIDDEN]]
    if shown.empty:
        return told
    widest = shown.loc[shown["difference"].abs().idxmax()]
    return (
        f"{told} The widest is in {quoted(widest['by'])}, where {quoted(widest['group'])} is {words.gap_size(widest)}."
    )


def _chart(data: Dataset, gaps: pd.DataFrame) -> tuple[charts.Chart | None, list[str]]:
    if gaps.empty:
        return None, []
    split, rate = _split(data), chosen_rate(data)
    write, unit = words.gap_format(rate)
    groups = gaps.groupby("group")["total"].sum().nlargest(_MOST_GROUPS).index.tolist()
    largest = gaps.groupby("by")["total"].sum().nlargest(len(gaps) if split.holds == "date" else _MOST_VALUES).index
    values, series = [value for value in split.labels if value in largest], []
    for group, colour in zip(groups, group_colours(data, gaps["attribute"].iloc[0], groups, True), strict=True):
        own = gaps[gaps["group"] == group].set_index("by").reindex(values)
        notes = [f"{write(row.difference)}{unit}\nratio {words.ratio(row.ratio)}" for row in own.itertuples()]
        series.append(charts.Series(group, own["difference"], colour, own["low"], own["high"], notes))
    axis = charts.Axis(f"{listed(groups)} minus {quoted(gaps['reference'].iloc[0])}", percent=bool(unit))
    no_gap = charts.Reference(0, "No gap")
    chart: charts.Chart = charts.Bars(tuple(values), tuple(series), axis, no_gap)
    if split.holds == "date":
        lines = tuple(charts.dots(one.name, np.arange(len(values)), one, joined=True) for one in series)
        chart = charts.Points(lines, charts.LabelAxis(split.column, tuple(values)), axis, no_gap)
    all_drawn = (gaps["group"].isin(groups) & gaps["by"].isin(values)).all()
    return chart, [] if all_drawn else ["The chart shows the largest groups and values; the table has all."]


def findings(data: Dataset) -> list[Finding]:
    changes = _changes(data)
    if changes.empty or changes.min() >= ALPHA:
        return []
    split, section = _split(data), gaps_by(data, changes.idxmin()[0])
    heading = "The gap has changed over time" if split.holds == "date" else f"The gap differs by {split.column}"
    return [Finding(heading, section.sentence, "splits", section.people, changes.min())]


TOPIC = Topic(chapter, METHOD, lambda data: data.settings.by is not None, findings)
