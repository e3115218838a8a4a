"""The gap in each job, site or period, and whether it differs between them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.groups import count_groups
from fairlib.analysis.split_cuts import split_cut
from fairlib.analysis.verdicts import CLEAR, both_large
from fairlib.errors import InputError, plainly, quoted
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.gap_charts import POINTS
from fairlib.render.glance import Glance, bar
from fairlib.render.group_words import people_of
from fairlib.render.hiding import hidden_notes, hide
from fairlib.render.notes import people_in
from fairlib.render.section import Finding, Section
from fairlib.render.tables import HIDDEN, Columns, column, counts, gap_columns
from fairlib.render.uncompared import with_uncompared
from fairlib.stats.change import p_of_change
from fairlib.stats.intervals import Z95
from fairlib.stats.rates import RATES
from fairlib.stats.significance import ALPHA, holm
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.table.cuts import Cut
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics.rates import NOTHING_TO_COMPARE, chosen_rate, part
from fairlib.topics.topic import Topic

METHOD = (
    "Each value of the column, or each period, gets its own gap to one reference group, and p-values are corrected "
    f"across them all. Whether the gap differs between those with {SMALL_GROUP} people on each side is judged by "
    "Cochran's Q and, for dates, also by a weighted line, corrected for every group and rate."
)
_GAPS_AT_A_GLANCE = 4
_MOST_GROUPS, _MOST_VALUES = 3, 15


def cut_of(data: Dataset) -> Cut | None:
    return split_cut(data, data.settings.by, data.settings.every) if data.settings.by else None


def _split(data: Dataset) -> Cut:
    if (split := cut_of(data)) is None:
        raise InputError("Choose a column to split by, such as a job, a site or a date.")
    return split


def among(table: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Which rows are about a group, and any value `by`, that one of the others is about."""
    keys = [name for name in ("attribute", "group", "by") if name in table]
    return pd.MultiIndex.from_frame(table[keys]).isin(pd.MultiIndex.from_frame(others[keys]))


def hidden(data: Dataset, table: pd.DataFrame, rate: str | None = None, total_known: bool = False) -> pd.DataFrame:
    """Any table of groups with its small cells hidden, whether or not it is split."""
    if "by" not in table:
        return hide(data, table, rate, total_known=total_known)
    return hide(data, table.assign(stratum=table["by"]), rate, cut_of(data), total_known).drop(columns="stratum")


def each_one(data: Dataset) -> str:
    """What one value of the split is called: the column's name, or for dates the period."""
    split = _split(data)
    if split.holds != "date":
        return split.column
    first = split.labels[0]  # 2026 Q1, 2026-01 or 2026
    return "quarter" if "Q" in first else "month" if "-" in first else "year"


def with_a_value(data: Dataset, people: People, attribute: str, rate: str) -> People:
    split = _split(data)
    counts = count_groups(data, split)[list(data.attributes).index(attribute)]
    counted = counts.counted(rate)
    people = people.without(counted[:, split.blank].sum(), f"with no known {quoted(split.column)}")
    return with_uncompared(people, attribute, counts.members, counted[:, : split.blank].sum(axis=1))


def chapter(data: Dataset) -> list[Section]:
    return [gaps_by(data, attribute) for attribute in data.groups]


def _gaps(data: Dataset) -> pd.DataFrame:
    return group_gaps(data, by=_split(data).column, every=data.settings.every)


def _test_of(rate: str) -> str:
    """A rate and its mirror, such as TPR and FNR, are one test."""
    return (RATES[rate].mirror_of if rate in RATES else None) or rate


def _changes(data: Dataset) -> pd.Series:
    """For each attribute and group, the corrected p-value that its gap in the chosen rate is not steady."""
    gaps, split, found = _gaps(data), _split(data), {}
    tested = both_large(gaps) & (gaps["high"] > gaps["low"]) & (gaps["rate"].map(_test_of) == gaps["rate"])
    for key, own in gaps[tested].groupby(["rate", "attribute", "group"]):
        errors = ((own["high"] - own["low"]) / (2 * Z95)).to_numpy()
        times = own["by"].map(split.labels.index).to_numpy(float) if split.holds == "date" else None
        found[key] = p_of_change(own["difference"].to_numpy(), errors, times)
    corrected = zip(found, holm(list(found.values())), strict=True)
    chosen = {key[1:]: p for key, p in corrected if key[0] == _test_of(chosen_rate(data))}
    return pd.Series(list(chosen.values()), pd.Index(chosen, tupleize_cols=False), float).dropna()


def gaps_by(data: Dataset, attribute: str) -> Section:
    rate = chosen_rate(data)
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
    people = with_a_value(data, people_in(data, attribute, rate), attribute, rate)
    title = f"{words.rate_label(rate)} gaps by {attribute} in each {each_one(data)}"
    chart, notes = _chart(data, gaps.dropna(subset="difference"))
    return Section(title, _sentence(data, gaps), gaps, columns, people, chart, notes + hidden_notes(data, gaps))


def _sentence(data: Dataset, gaps: pd.DataFrame) -> str:
    if gaps.empty:
        return NOTHING_TO_COMPARE
    split, attribute = _split(data), gaps["attribute"].iloc[0]
    changes = {group: p for (name, group), p in _changes(data).items() if name == attribute}
    way = "changed over time" if split.holds == "date" else f"differed by {plainly(split.column)}"
    gap = f"gap to {words.reference_name(gaps.iloc[0])} in {words.rate_phrase(data, chosen_rate(data))}"
    if not changes:
        told = f"There are too few people to tell whether the {gap} has {way}."
    elif changes[group := min(changes, key=changes.__getitem__)] < ALPHA:
        evidence = f"beyond chance (corrected {words.p_is(changes[group])})"
        told = f"For {people_of(attribute, group)}, the {gap} has {way} {evidence}."
    else:
        untested = not both_large(gaps).all()
        among = f", where there are {SMALL_GROUP} or more people on each side" if untested else ""
        told = f"No {gap} has clearly {way}{among}: chance could explain what differs."
    clear = gaps[gaps["verdict"] == CLEAR]
    if clear.empty:
        return f"{told} No single one shows a clear gap."
    told += f" There is a clear gap {where(data, clear['by'].unique())}."
    shown = clear[~clear[HIDDEN]]
    if shown.empty:
        return told
    widest = shown.loc[shown["difference"].abs().idxmax()]
    which = "of these that is shown" if len(shown) < len(clear) else "of these"
    size = f"{words.group_name(widest)} are {words.gap_size(widest)}"
    return f"{told} The widest {which} is {where(data, [widest['by']])}: {size}."


def where(data: Dataset, values: Iterable[str]) -> str:
    """In 2023 and 2024; where site is A or B."""
    split = _split(data)
    if split.holds == "date":
        return f"in {words.in_a_list(values)}"
    return f"where {plainly(split.column)} is {words.in_a_list(values, last='or')}"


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
        drawn = own[["difference", "low", "high"]] * (POINTS if unit else 1)
        series.append(charts.Series(group, drawn["difference"], colour, drawn["low"], drawn["high"], notes))
    title = f"{words.in_a_list(groups)} minus {plainly(gaps['reference'].iloc[0])}"
    axis = charts.Axis(f"{title}, in points" if unit else title, percent=False)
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
    glance = _glance(data, section.table[section.table["group"] == changes.idxmin()[1]])
    return [Finding(heading, section.sentence, "splits", section.people, changes.min(), glance)]


def _glance(data: Dataset, gaps: pd.DataFrame) -> Glance | None:
    """One group's gaps where most people are. Size picks them, so that chance does not widen their range."""
    gaps = gaps[both_large(gaps) & ~gaps[HIDDEN]].dropna(subset="difference")
    if len(gaps) < 2:
        return None
    largest = gaps.nlargest(_GAPS_AT_A_GLANCE, "total").sort_index()
    write, unit = words.gap_format(chosen_rate(data))
    bars = tuple(bar(row["by"], row | {"value": row["difference"]}, write) for row in largest.to_dict("records"))
    figure = words.span(largest["difference"].min(), largest["difference"].max(), write)
    which = "" if len(largest) == len(gaps) else f", in the {len(largest)} largest of {len(gaps)}"
    measure = f"{gaps['group'].iloc[0]} minus {gaps['reference'].iloc[0]}{which}"
    return Glance(figure + unit, "is the range of these gaps", measure, bars)


TOPIC = Topic(chapter, METHOD, lambda data: data.settings.by is not None, findings)
