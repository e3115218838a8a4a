"""Adverse impact tables, in the form that New York City's Local Law 144 asks for."""

from dataclasses import replace
from typing import Any

import pandas as pd

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.groups import SMALL_GROUP, known, rate_names
from fairlib.analysis.impact import HIGHEST, compared, impact_ratios
from fairlib.analysis.verdicts import CLEAR, TOO_FEW, best_supported, both_large
from fairlib.data.dataset import Dataset
from fairlib.errors import quoted
from fairlib.report import charts, words
from fairlib.report.chapters.rates import fold_small, part, rate_series
from fairlib.report.section import Section
from fairlib.report.tables import Columns, column, interval, readable
from fairlib.stats.significance import ALPHA

CAVEAT = (
    "The four-fifths line is a rule of thumb from US employment guidelines, and small groups often fall below it by "
    "chance. These tables help to prepare an audit. They are not an independent audit, nor legal advice."
)
METHOD = (
    "An impact ratio is a group's rate of favourable outcomes over the highest group's, compared with 0.8 in exact "
    "fractions. Fisher's exact test is corrected for every pair of groups, since any could have been highest. The "
    "shortfall is how many people short a group is of the rate that it and the highest group have together. " + CAVEAT
)


def chapter(data: Dataset) -> list[Section]:
    sections = []
    for attribute, (leading, full) in _tables(data).items():
        title = f"Impact ratios by {attribute}"
        if leading is full:
            sections.append(_ratios(data, title, full))
            continue
        highest = full[full["verdict"] == HIGHEST].iloc[0]
        sentence = (
            f"The highest rate of all belongs to {quoted(highest['group'])}, a group of only {highest['total']:,}. "
            "These ratios are against it, so they say little; an audit that must list every group needs them."
        )
        sections += [
            _ratios(data, f"{title}, among groups of {SMALL_GROUP} or more", leading),
            replace(_ratios(data, f"{title}, with every group", full), sentence=sentence, figure=None, warning=""),
        ]
    return sections


def _tables(data: Dataset) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
    """For each attribute, the table to lead with and the full one. They differ where a small group is highest."""
    every = impact_ratios(data)
    tables = {attribute: (full, full) for attribute, full in every.groupby("attribute", sort=False)}
    led_by_small = every.loc[(every["verdict"] == HIGHEST) & (every["total"] < SMALL_GROUP), "attribute"]
    if len(led_by_small):
        large = impact_ratios(data, min_people=SMALL_GROUP)
        for attribute in led_by_small:
            if len(compared(among_large := large[large["attribute"] == attribute])):
                tables[attribute] = (among_large, tables[attribute][1])
    return tables


def favourable(data: Dataset) -> str:
    if not data.decision.is_mean:
        return f"An outcome is favourable {'unless' if data.settings.adverse else 'when'} {data.decision.rule}."
    side, median = "at or below" if data.settings.adverse else "above", data.rows.median(data.target.column)
    return f"An outcome is favourable when {data.target.rule} is {side} the median of all rows ({median:,.10g})."


def _ratios(data: Dataset, title: str, table: pd.DataFrame) -> Section:
    attribute = table["attribute"].iloc[0]
    label = (
        "Scoring rate" if data.decision.is_mean else "Favourable rate" if data.settings.adverse else "Selection rate"
    )
    highest = table[table["verdict"] == HIGHEST]
    notes = [
        f"{favourable(data)} Unknown {attribute}: {words.people(table.loc[~known(table['group']), 'total'].sum())}."
    ]
    warning = _small_reference(data, table)
    charted, folded = fold_small(table.assign(events=table["selected"]))
    line = 0.8 * highest["value"].max()
    series = rate_series(label, charted, charts.group_colours(data, attribute, charted["group"].tolist()))
    starts = ["" if pd.isna(ratio) else f"Ratio {words.ratio(ratio)}: " for ratio in charted["impact_ratio"]]
    series = replace(series, notes=[start + note for start, note in zip(starts, series.notes, strict=True)])
    figure = charts.bars(
        charted["group"].tolist(), [series], label, line=(line, f"Four fifths of the highest: {words.percent(line)}")
    )
    columns: Columns = {
        "Group": "group",
        "Impact ratio": column("impact_ratio", words.ratio),
        "Below 0.8": lambda row: (
            "Yes" if row["below_four_fifths"] else words.BLANK if pd.isna(row["impact_ratio"]) else "No"
        ),
        "Favourable": lambda row: words.of(row["selected"], row["total"]),
        label: column("value", words.percent),
        "95% interval": interval(),
        "Shortfall": column("shortfall", lambda people: words.BLANK if pd.isna(people) else f"{people:,.1f}"),
        "z": column("z", words.decimal),
        "Fisher's p": column("p_value", words.p_value),
        "p, corrected": column("p_adjusted", words.p_value),
        "Evidence": "verdict",
    }
    shown = readable(table.sort_values(["impact_ratio", "value"], ascending=False, kind="stable"), columns)
    exported = table.assign(
        below_four_fifths=table["below_four_fifths"].astype("boolean").mask(table["impact_ratio"].isna())
    )
    return Section(title, _headline(data, table)[0], exported, shown, figure, notes + folded, warning, table_first=True)


def _small_reference(data: Dataset, table: pd.DataFrame) -> str:
    """Tests against a small highest group are weak, and must not hide a clear gap between large ones."""
    if not (table["verdict"] == HIGHEST).any() or (table["verdict"] == CLEAR).any():
        return ""
    highest = table[table["verdict"] == HIGHEST].iloc[0]
    if highest["total"] >= table["total"].max() / 4:
        return ""
    if (gap := best_supported(part(group_gaps(data), highest["attribute"], rate_names(data)[0]))) is None:
        return ""
    return (
        f"The highest rate belongs to {quoted(highest['group'])}, a group of only {highest['total']:,}, so tests "
        f"against it are weak. Another gap is clear. {words.gap_sentence(data, gap)}"
    )


def headline(data: Dataset) -> tuple[str, bool]:
    """A sentence on all attributes, and whether any ratio is below 0.8."""
    return _headline(data, pd.concat([leading for leading, _ in _tables(data).values()]))


def _headline(data: Dataset, table: pd.DataFrame) -> tuple[str, bool]:
    """Small groups set it only where there are no two large ones."""
    table, among = compared(table), ""
    if table.empty:
        return undefined(data), False
    if both_large(table).any():
        table, among = table[both_large(table)], f" among groups of {SMALL_GROUP} or more"
    below = table[table["below_four_fifths"]]
    if below.empty:
        return f"No impact ratio{among} is below 0.8. {_lowest(table, 'The lowest')}", False
    count = "1 impact ratio is" if len(below) == 1 else f"{len(below):,} impact ratios are"
    clear = below[below["verdict"] == CLEAR]
    if len(clear) and clear["impact_ratio"].min() > below["impact_ratio"].min():
        return f"{count} below 0.8{among}. {_lowest(clear, 'The lowest with clear evidence')}", True
    return f"{count} below 0.8{among}. {_lowest(below, 'The lowest' if len(below) > 1 else 'It')}", True


def undefined(data: Dataset) -> str:
    if (
        data.decision.is_mean
        and data.rows.median(data.target.column) == data.rows.profile(data.target.column).values[-1]
    ):
        return (
            f"No impact ratio is defined: no {data.target.rule} is above the median. Set a cutoff or a positive value."
        )
    return "No impact ratio is defined: that takes two known groups, and someone with a favourable outcome."


def _lowest(table: pd.DataFrame, subject: str) -> str:
    row: Any = table.loc[table["impact_ratio"].idxmin()]
    best, best_total = row["reference_selected"], row["reference_total"]
    return (
        f"{subject} is {words.ratio(row['impact_ratio'])}, for {words.group_name(row)}: {words.percent(row['value'])} "
        f"favourable ({words.of(row['selected'], row['total'])}) against {words.percent(best / best_total)} for "
        f"{quoted(row['reference'])} ({words.of(best, best_total)}). "
        f"{_evidence(row)}"
    )


def _evidence(row: Any) -> str:
    if row["verdict"] == CLEAR:
        return "That is more than chance explains."
    if row["p_value"] < ALPHA:
        return words.only_alone(row["p_adjusted"])
    if row["verdict"] == TOO_FEW:
        return "There are too few people to tell it from chance."
    return "Chance could explain that, which does not show equal treatment."
