"""The subgroups that stand out."""

from typing import Any

import pandas as pd

from fairlib.analysis.subgroups import MOST_COLUMNS, MOST_LABELS, find_subgroups
from fairlib.data.dataset import Dataset
from fairlib.report import charts, words
from fairlib.report.chapters.rates import chosen_rate, rate_series
from fairlib.report.notes import sample_notes
from fairlib.report.section import Section
from fairlib.report.tables import Columns, column, readable
from fairlib.stats.rates import MEAN

METHOD = (
    "The search tries conjunctions of up to three conditions. Each must add to the gap, and a finding that an earlier "
    "one explains is dropped. Fisher's exact test is corrected for the whole search (Bonferroni). The gaps were picked "
    "for being large, so they tend to be smaller in new data. "
    f"A column's {MOST_LABELS - 1} commonest values are searched, "
    f"and in wide tables the {MOST_COLUMNS} most promising columns are combined."
)


def searched_rate(data: Dataset) -> str:
    return "base_rate" if chosen_rate(data) == MEAN else chosen_rate(data)


def search(data: Dataset) -> pd.DataFrame:
    return find_subgroups(data, searched_rate(data), data.settings.all_columns, data.settings.min_size)


def finding_sentence(data: Dataset, row: Any) -> str:
    return (
        f"Where {row['subgroup']}, {words.rate_phrase(data, searched_rate(data))} is {words.percent(row['value'])} "
        f"({words.of(row['events'], row['total'])}; 95% interval {words.span(row['low'], row['high'])}), against "
        f"{words.percent(row['rest'])} for {row['compared_with']} ({words.of(row['rest_events'], row['rest_total'])}). "
        f"That is about {words.people(row['affected'])} {'worse' if row['worse_off'] else 'better'} off."
    )


def chapter(data: Dataset) -> list[Section]:
    found, label = search(data), words.rate_label(searched_rate(data))
    notes = sample_notes(data, data.rows.at_hand().people)
    if found.empty:
        sentence = (
            f"No subgroup of {data.settings.min_size} or more people stands out in "
            f"{words.rate_phrase(data, searched_rate(data))}, once the size of the search is allowed for. "
            "A search this wide finds only large gaps."
        )
        return [Section("Subgroups that stand out", sentence, found, found, notes=notes)]
    columns: Columns = {
        "Finding": lambda row: finding_sentence(data, row),
        "People affected": column("affected", words.count),
        "p, corrected": column("p_adjusted", words.p_value),
    }
    rest = found[["rest_events", "rest_total", "rest", "rest_low", "rest_high"]].set_axis(
        ["events", "total", "value", "low", "high"], axis=1
    )
    compared = "Everyone else" if data.settings.all_columns else "Otherwise similar people"
    series = [rate_series("The subgroup", found, charts.PALETTE[5]), rate_series(compared, rest, charts.MUTED)]
    first, count = found.iloc[0], "1 subgroup stands" if len(found) == 1 else f"{len(found)} subgroups stand"
    sentence = (
        f"{count} out in {words.rate_phrase(data, searched_rate(data))}. The one that affects most people is "
        f"“{first['subgroup']}”: {words.percent(first['value'])} against {words.percent(first['rest'])}."
    )
    figure = charts.bars(found["subgroup"].tolist(), series, label)
    return [
        Section("Subgroups that stand out", sentence, found, readable(found, columns), figure, notes, table_first=True)
    ]
