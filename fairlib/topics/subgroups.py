"""The subgroups that stand out."""

from typing import Any

import numpy as np
import pandas as pd

from fairlib.analysis.groups import count_groups, outcomes_of
from fairlib.analysis.subgroups import (
    MOST_COLUMNS,
    MOST_LABELS,
    as_rate,
    cannot_search,
    find_subgroups,
    searched_groups,
)
from fairlib.render import charts, words
from fairlib.render.glance import Bar, Glance, bar
from fairlib.render.hiding import blanked, hidden_notes, too_few
from fairlib.render.section import Finding, Section
from fairlib.render.tables import HIDDEN, Columns, column, counts, interval, worded
from fairlib.stats.rates import RATES
from fairlib.study.dataset import Dataset
from fairlib.study.effective import at_effective_size
from fairlib.study.few import without_the_few
from fairlib.study.people import People
from fairlib.topics.rates import chosen_rate, rate_series
from fairlib.topics.topic import Command, Topic

TITLE = "Subgroups that stand out"
METHOD = (
    "The search tries conjunctions of up to three conditions. Each must add to the gap, and a finding that an earlier "
    "one explains is dropped. Fisher's exact test is corrected for the whole search (Bonferroni). "
    "With survey weights or clusters it is on effective counts. The gaps were picked "
    "for being large, so they tend to be smaller in new data. "
    f"A column's {MOST_LABELS - 1} commonest values are searched, "
    f"and in wide tables the {MOST_COLUMNS} most promising columns are combined."
)


def searched_rate(data: Dataset) -> str:
    return as_rate(chosen_rate(data))


def search(data: Dataset) -> pd.DataFrame:
    """The exact table, with nothing hidden."""
    return find_subgroups(data, searched_rate(data), data.settings.all_columns, data.settings.min_size)


def chapter(data: Dataset) -> list[Section]:
    if data.settings.all_columns:  # a subgroup and everyone else make a total
        data = without_the_few(data)
    found, people = _to_show(data), _people(data)
    if found.empty:
        return [Section(TITLE, _nothing_found(data), found, {}, people)]
    above_median = data.target.is_amount and searched_rate(data) == "base_rate"
    label = "Share above the median" if above_median else words.rate_label(searched_rate(data))
    columns: Columns = {
        "Subgroup": "subgroup",
        "They are": worded(lambda row: _side(data, row["worse_off"]).capitalize()),
        "People": counts(),
        label: column("value", words.percent),
        "95% interval": interval(),
        "Compared with": "compared_with",
        "Those people": counts("rest_events", "rest_total"),
        "Their rate": column("rest", words.percent),
        "People affected": column("affected", words.count),
        "p, corrected": column("p_adjusted", words.p_value),
    }
    notes = [
        "People affected is the gap times the subgroup's size. The gaps were picked for being large, so they tend to "
        "be smaller in new data.",
        *hidden_notes(data, found),
    ]
    chart = _chart(data, found[~found[HIDDEN]], label)
    return [Section(TITLE, _headline(data, found), found, columns, people, chart, notes, table_first=True)]


def findings(data: Dataset) -> list[Finding]:
    """The worse-off subgroup that affects most people, other than a whole group."""
    found = _to_show(data)
    narrower = found[(found["worse_off"] | _is_neutral(data)) & (found["features"].map(len) > 1)]
    if narrower.empty:
        return []
    first = narrower.sort_values("affected", ascending=False, kind="stable").iloc[0]
    heading = f"A subgroup that {'stands out' if _is_neutral(data) else 'is worse off'}: {first['subgroup']}"
    return [
        Finding(
            heading,
            finding_sentence(data, first),
            "subgroups",
            _people(data),
            first["p_adjusted"],
            _glance(data, first),
        )
    ]


def _glance(data: Dataset, row: Any) -> Glance | None:
    if row[HIDDEN]:
        return None
    bars = (
        Bar("The others", float(row["rest"]), words.percent(row["rest"])),
        bar("This subgroup", row, words.percent, marked=True),
    )
    gap = row["value"] - row["rest"]
    caption = f"{'lower' if gap < 0 else 'higher'} than for {row['compared_with']}"
    measure = words.capitalised(words.rate_phrase(data, searched_rate(data)).removeprefix("the "))
    return Glance(f"{words.points(abs(gap))} points", caption, measure, bars)


def finding_sentence(data: Dataset, row: Any) -> str:
    start = f"Where {row['subgroup']}, {words.rate_phrase(data, searched_rate(data))} is"
    if row.get(HIDDEN):
        return f"{start} {_side(data, row['worse_off']).removesuffix(' off')} than for {row['compared_with']}."
    weighted = " when weighted" if data.settings.weight else ""
    own = words.of_rows(data, row["events"], row["total"])
    rest = words.of_rows(data, row["rest_events"], row["rest_total"])
    way = "fewer" if row["value"] < row["rest"] else "more"
    affected = f"{words.people(row['affected'])} {way if _is_neutral(data) else _side(data, row['worse_off'])}"
    opening = f"{start} {words.percent(row['value'])}"
    if did := words.share_of(data, searched_rate(data))[0]:
        opening = f"Where {row['subgroup']}, {words.percent(row['value'])} {did}"
    return (
        f"{opening}{weighted} "
        f"({own}; 95% interval {words.span(row['low'], row['high'])}), against "
        f"{words.percent(row['rest'])} for {row['compared_with']} ({rest}). "
        f"That is about {affected}."
    )


def _smallest(data: Dataset) -> int:
    return max(data.settings.min_size, data.min_cell)


def _to_show(data: Dataset) -> pd.DataFrame:
    """The worse off first, and no figures that would give a few people's outcomes away."""
    settings = data.settings
    found = find_subgroups(data, searched_rate(data), settings.all_columns, _smallest(data), data.min_cell)
    found = found.sort_values("worse_off", ascending=False, kind="stable", ignore_index=True)
    return blanked(found, too_few(data, found["remainder"]), keep=["worse_off"])


def _people(data: Dataset) -> People:
    rate = searched_rate(data)
    outcomes = outcomes_of(data, rate)
    people, rows = data.people_with(*outcomes), data.having(*outcomes)
    if cannot_search(data, rate):
        return people
    rows = rows.at_hand()
    people = at_effective_size(data, people.sampled(rows.people), rows)
    if not RATES[rate].among_everyone:
        people = people.under(f"{words.rate_label(rate)}: {RATES[rate].meaning}.")
    if not data.settings.all_columns:
        for cut in searched_groups(data, rate, data.min_cell):
            reason = f"by {cut.column}, whose group is unknown, switched out or too small"
            people = people.apart(rows.count((cut,))[cut.blank], reason)
    return people


def _is_neutral(data: Dataset) -> bool:
    """Whether nothing says that a higher rate is better or worse. More correct decisions are better in any case."""
    return data.direction_assumed and RATES[searched_rate(data)].counts != "correct"


def _side(data: Dataset, worse_off: bool) -> str:
    if _is_neutral(data):
        return "lower" if worse_off == RATES[searched_rate(data)].higher_is_better(data.adverse) else "higher"
    return "worse off" if worse_off else "better off"


def _headline(data: Dataset, found: pd.DataFrame) -> str:
    first, worse = found.iloc[0], int(found["worse_off"].sum())
    if len(found) == 1:
        return f"1 subgroup stands out. {finding_sentence(data, first)}"
    if 0 < worse < len(found):
        one, other = _side(data, worse_off=True), _side(data, worse_off=False)
        sides = f": {worse} {one} and {len(found) - worse} {other}. Of the {one}, this one"
    else:
        sides = f", {'both' if len(found) == 2 else 'all'} {_side(data, first['worse_off'])}. This one"
    return f"{len(found)} subgroups stand out{sides} affects most people. {finding_sentence(data, first)}"


def _nothing_found(data: Dataset) -> str:
    rate = searched_rate(data)
    if reason := cannot_search(data, rate):
        return f"No search was made. {reason}"
    smallest, phrase = _smallest(data), words.rate_phrase(data, rate)
    rows = data.having(*outcomes_of(data, rate))
    if rows.people < 2 * smallest:
        return f"There are too few people to compare a subgroup of {smallest} or more with as many others."
    sizes = (rows.count((cut,))[: cut.blank] for cut in searched_groups(data, rate, data.min_cell))
    if not data.settings.all_columns and not any(_can_be_split(people, smallest) for people in sizes):
        return f"No protected column has a group of {smallest} or more people and as many others to compare it with."
    if not data.target.is_amount and (value := count_groups(data)[0].overall().estimate(rate).value[0]) in (0, 1):
        return f"{words.capitalised(phrase)} is {words.percent(value)} everywhere, so no subgroup can stand out."
    return (
        f"No subgroup of {smallest} or more people stands out in {phrase}, once the size of the search is allowed "
        "for. That does not show equal treatment: a search this wide finds only large gaps."
    )


def _can_be_split(people: np.ndarray, smallest: int) -> bool:
    """Into one group, or the first few bands, and the others."""
    sides = np.concatenate([people, people.cumsum()])
    return bool(((sides >= smallest) & (people.sum() - sides >= smallest)).any())


def _chart(data: Dataset, found: pd.DataFrame, label: str) -> charts.Chart | None:
    if found.empty:
        return None
    rest = found[["rest_events", "rest_total", "rest", "rest_low", "rest_high"]].set_axis(
        ["events", "total", "value", "low", "high"], axis=1
    )
    compared = "Everyone else" if data.settings.all_columns else "Those compared with"
    series = [rate_series("The subgroup", found, charts.PALETTE[5]), rate_series(compared, rest, charts.MUTED)]
    return charts.bars(found["subgroup"].tolist(), series, label)


TOPIC = Topic(chapter, METHOD, findings=findings, commands={"subgroups": Command(search, chapter)})
