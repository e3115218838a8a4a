"""Adverse impact tables, in the form that New York City's Local Law 144 asks for."""

from dataclasses import replace
from functools import partial

import pandas as pd

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.impact import (
    CHOSEN,
    EXCLUDED,
    FOUR_FIFTHS,
    HIGHEST,
    compared,
    ratio_table,
    ratios_below,
    selection,
)
from fairlib.analysis.verdicts import CLEAR, best_supported
from fairlib.errors import InputError, listed, plainly
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.hiding import hidden_cells, hidden_notes, hide, with_the_few
from fairlib.render.notes import people_in
from fairlib.render.section import Finding, Section
from fairlib.render.tables import HIDDEN, Columns, column, counts, interval, worded
from fairlib.study.dataset import Dataset
from fairlib.study.few import as_shown, without_the_few
from fairlib.study.people import People
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics import impact_words as say
from fairlib.topics import splits
from fairlib.topics.rates import fold_small, part, rate_series
from fairlib.topics.topic import Command, Topic

CAVEAT = (
    "The four-fifths line is a rule of thumb from US employment guidelines, and small groups often fall below it by "
    "chance. These tables help to prepare an audit. They are not an independent audit, nor legal advice."
)
METHOD = (
    "An impact ratio is a group's rate of favourable outcomes over the highest group's, or over a chosen group's, "
    "compared with 0.8 in exact fractions. Fisher's exact test is corrected for every pair of groups that could have "
    "been compared; with survey weights or clusters, the test of Group rates takes its place. "
    "The shortfall is how many people short a group is of the rate that it and the reference have "
    "together. " + CAVEAT
)
_TO_THOSE_SHOWN = "Ratios are to the highest group that is shown."
_PUBLISH = "Local Law 144 wants every group's count and rate published: for that audit, show small groups' figures."
_MUCH_SMALLER = 4  # times, than the largest group


def _counted(data: Dataset) -> Dataset:
    """Half of everyone is above the median, so a scoring rate has a total even where none is shown."""
    return without_the_few(data) if selection(data).is_scoring_rate else as_shown(data)


def chapter(data: Dataset) -> list[Section]:
    data, sections = _counted(data), []
    for attribute, (full, among_large) in _tables(data).items():
        title = f"Impact ratios by {attribute}"
        every_group = _ratios(data, title, with_the_few(data, full, partial(_of_one, attribute)))
        if among_large is None:
            sections.append(every_group)
            continue
        highest = full[full["verdict"] == HIGHEST].iloc[0]
        sentence = (
            f"The highest rate belongs to {words.group_name(highest)}, a group of only "
            f"{words.count(highest['total'])}. These ratios are against it, as Local Law 144 has them, so they say "
            "little. The next table leaves small groups out."
        )
        sections += [
            replace(every_group, sentence=sentence, chart=None, warning=""),
            _ratios(data, f"{title}, among groups of {SMALL_GROUP} or more", among_large),
        ]
    settings = data.settings
    if settings.by:
        sections += [ratios_by(data, attribute) for attribute in data.groups]
    if settings.data_source or settings.audit_date or settings.first_used or settings.exclusion_reason:
        sections.append(audit_summary(data))
    return sections


def _of_one(attribute: str, data: Dataset) -> pd.DataFrame:
    table = ratio_table(data)
    return table[table["attribute"] == attribute]


def _rate(data: Dataset) -> str:
    """The rate that needs the same people as the ratios do."""
    return data.statistics[0] if selection(data).outcome is data.prediction else data.statistics[-1]


def _tables(data: Dataset) -> dict[str, tuple[pd.DataFrame, pd.DataFrame | None]]:
    """For each attribute, the table of every group; and where a small group is highest, that of the large ones."""
    rate, total_known = _rate(data), selection(data).is_scoring_rate

    def ratios(min_people: int) -> pd.DataFrame:
        table = ratio_table(data, min_people, hidden_cells(data, rate, None, total_known))
        return hide(data, table, rate, total_known=total_known)

    tables = {}
    for attribute, full in ratios(data.min_cell).groupby("attribute", sort=False):
        among_large = None
        if ((full["verdict"] == HIGHEST) & (full["total"] < SMALL_GROUP)).any():
            among_large = ratios(SMALL_GROUP).loc[full.index]
        tables[attribute] = (full, among_large if among_large is not None and len(compared(among_large)) else None)
    return tables


def _exact(data: Dataset) -> pd.DataFrame:
    return ratio_table(data, split=splits.cut_of(data))


def _hidden(data: Dataset, table: pd.DataFrame) -> pd.DataFrame:
    return splits.hidden(data, table, _rate(data), selection(data).is_scoring_rate)


def ratios_by(data: Dataset, attribute: str) -> Section:
    split = splits.cut_of(data)
    assert split is not None
    covered = (
        hidden_cells(data, _rate(data), split, selection(data).is_scoring_rate) if data.settings.min_cell > 1 else {}
    )
    table = ratio_table(data, data.min_cell, covered, split)
    table = _hidden(data, table[table["attribute"] == attribute])
    judged = compared(table)
    clear = judged[judged["below_four_fifths"].astype(bool) & (judged["verdict"] == CLEAR)]
    one = splits.each_one(data) if split.holds == "date" else plainly(split.column)
    sentence = f"In no {one} is a ratio that is shown both below 0.8 and beyond chance."
    if len(clear):
        sentence = f"A ratio is below 0.8, with a clear difference, {splits.where(data, clear['by'].unique())}."
    sentence = say.none_to_show(data, table) if judged.empty else words.supposing(data, sentence)
    concealed = table.loc[table[HIDDEN] & (table["verdict"] == CLEAR), "by"].unique()
    if len(concealed):
        sentence += f" There is a clear difference {splits.where(data, concealed)}, hidden to protect a smaller group."
    notes = _hidden_notes(data, table)
    columns: Columns = {
        "In": "by",
        "Group": "group",
        "Impact ratio": column("impact_ratio", words.ratio),
        "Favourable": counts("selected"),
        "Rate": column("value", words.percent),
        "95% interval": interval(),
        "p, corrected": column("p_adjusted", words.p_value),
        "Evidence": "verdict",
    }
    people = splits.with_a_value(data, _people(data, attribute), attribute, _rate(data))
    title = f"Impact ratios by {attribute} in each {splits.each_one(data)}"
    return Section(title, sentence, table, columns, people, notes=notes, table_first=True)


def below_the_line(data: Dataset, line: float) -> list[str]:
    """A gate's reasons to fail. It judges every group, but quotes no figure that the tables hide."""
    exact = _exact(data)
    if compared(exact).empty:
        raise InputError(say.undefined(data))
    failing = ratios_below(exact, line)
    in_view = _counted(data)
    shown = _exact(in_view)
    below = _hidden(in_view, shown)[ratios_below(shown, line)]
    below = below[~below[HIDDEN] & splits.among(below, exact[failing])]
    places = " in " + below["by"] if "by" in below else [""] * len(below)
    reasons = [
        f"Below {line:g}: {row.attribute} = {row.group}{place}, at {row.impact_ratio:.4f}"
        for row, place in zip(below.itertuples(), places, strict=True)
    ]
    if len(below) < failing.sum():
        reasons.append(
            f"Below {line:g}: one or more ratios of, or to, a group whose figures are hidden. The gate judges every "
            "group: --min-cell 1 shows them, and --exclude-under leaves small groups out."
        )
    return reasons


def _hidden_notes(data: Dataset, table: pd.DataFrame) -> list[str]:
    notes = hidden_notes(data, table)
    if (table[HIDDEN] & table["compared"]).any():
        notes.append(_PUBLISH if (table["verdict"] == CHOSEN).any() else f"{_TO_THOSE_SHOWN} {_PUBLISH}")
    return notes


def _people(data: Dataset, attribute: str | None) -> People:
    counted = selection(data)
    people = people_in(data, attribute, _rate(data)) if attribute else data.people_with(counted.outcome)
    name = "scoring rate" if counted.is_scoring_rate else counted.rule if data.prediction else ""
    return replace(people, rules=(), name=data.people_with().name).under(say.favourable(data), name)


def _ratios(data: Dataset, title: str, table: pd.DataFrame) -> Section:
    attribute, counted = table["attribute"].iloc[0], selection(data)
    label = "Favourable rate" if counted.yes_harms else "Scoring rate" if counted.is_scoring_rate else "Selection rate"
    excluded = table[table["verdict"] == EXCLUDED]
    people = _people(data, attribute).apart(
        excluded["total"].sum(), f"in the small groups {listed(excluded['group'], 4)}"
    )
    notes = _hidden_notes(data, table)
    if len(excluded) and data.settings.exclude_under:
        reason = data.settings.exclusion_reason or "Local Law 144 asks for a reason; none is given."
        notes.append(f"Groups under {100 * data.settings.exclude_under:g}% of the people have no ratio. {reason}")

    charted, folded = fold_small(table.assign(events=table["selected"]))
    reference = table[table["verdict"].isin([HIGHEST, CHOSEN])]
    line = FOUR_FIFTHS * reference["value"].max()
    whose = "the reference" if (table["verdict"] == CHOSEN).any() else "the highest"
    series = rate_series(label, charted, group_colours(data, attribute, charted["group"].tolist()))
    starts = ["" if pd.isna(ratio) else f"Ratio {words.ratio(ratio)}: " for ratio in charted["impact_ratio"]]
    series = replace(series, notes=[start + note for start, note in zip(starts, series.notes, strict=True)])
    chart = charts.bars(
        charted["group"].tolist(), [series], label, line=(line, f"Four fifths of {whose}: {words.percent(line)}")
    )
    columns: Columns = {
        "Group": "group",
        "Impact ratio": column("impact_ratio", words.ratio),
        "Below 0.8": worded(lambda row: words.yes_or_no(row["below_four_fifths"])),
        "Favourable": counts("selected"),
        label: column("value", words.percent),
        "95% interval": interval(),
        "Shortfall": column("shortfall", words.tenths),
        "z": column("z", words.decimal),
        "p" if data.sampling else "Fisher's p": column("p_value", words.p_value),
        "p, corrected": column("p_adjusted", words.p_value),
        "Evidence": "verdict",
    }
    ordered = table.assign(
        below_four_fifths=table["below_four_fifths"].astype("boolean").mask(table["impact_ratio"].isna())
    ).sort_values(["impact_ratio", "value"], ascending=False, kind="stable")
    notes += folded + words.why_p_differs(data, "every pair of groups, since any could have been highest")
    sentence, warning = say.headline(data, table), _small_reference(data, table)
    if _reads_two_ways(data, table):
        sentence, warning = words.supposing(data, sentence), f"{warning} {_if_it_harms(data, attribute)}".strip()
    return Section(title, sentence, ordered, columns, people, chart, notes, warning, table_first=True)


def audit_summary(data: Dataset) -> Section:
    """What Local Law 144 wants published beside the tables."""
    data = data.with_everyone()  # these are headcounts
    settings, people, table = data.settings, _people(data, None), ratio_table(data)
    unknown = table[~table["compared"]].groupby("attribute")["total"].sum()
    excluded = table.loc[table["verdict"] == EXCLUDED, "group"]
    items = {
        "Date of the audit": settings.audit_date,
        "Date the tool was first used": settings.first_used,
        "Source and explanation of the data": settings.data_source,
        "People assessed": words.count(people.counted),
        **{f"Of unknown {name}": words.count(unknown.get(name, 0)) for name in data.attributes},
        "Groups excluded from ratios": listed(excluded, 30) or "None",
    }
    if len(excluded):
        items["Reason for excluding them"] = settings.exclusion_reason
    rows = pd.DataFrame({"item": list(items), "entry": [entry or "Not given" for entry in items.values()]})
    sentence = "What Local Law 144 asks to be published with the tables."
    return Section("Audit summary", sentence, rows, {"Item": "item", "Entry": "entry"}, people, table_first=True)


def _small_reference(data: Dataset, table: pd.DataFrame) -> str:
    """Tests against a small highest group are weak, and must not hide a clear gap between large ones."""
    highest = table[table["verdict"] == HIGHEST]
    if highest.empty or (table["verdict"] == CLEAR).any() or selection(data).is_scoring_rate:
        return ""
    size = highest["total"].iloc[0]
    if size >= table["total"].max() / _MUCH_SMALLER:
        return ""
    gaps = hide(data, part(group_gaps(data), highest["attribute"].iloc[0], _rate(data)))
    if (gap := best_supported(gaps[~gaps[HIDDEN]])) is None:
        return ""
    return (
        f"The highest rate belongs to {words.group_name(highest.iloc[0])}, a group of only {words.count(size)}, so "
        f"tests against it are weak. Another gap is clear. {words.gap_sentence(data, gap)}"
    )


def _to_judge(data: Dataset, attribute: str | None = None) -> pd.DataFrame:
    tables = {name: full if large is None else large for name, (full, large) in _tables(data).items()}
    return tables[attribute] if attribute else pd.concat(tables.values())


def _reads_two_ways(data: Dataset, table: pd.DataFrame) -> bool:
    return data.direction_assumed and not compared(table).empty


def _if_it_harms(data: Dataset, attribute: str | None = None) -> str:
    turned = data.replace(adverse=True)
    return f"Suppose instead that it is bad. {say.headline(turned, _to_judge(turned, attribute))}"


def findings(data: Dataset) -> list[Finding]:
    data = _counted(data)
    table = _to_judge(data)
    if _reads_two_ways(data, table):
        either = f"{words.supposing(data, say.headline(data, table))}\n{_if_it_harms(data)}"
        people = replace(_people(data, None), rules=())
        return [Finding("Impact ratios turn on whether the outcome is good or bad", either, "impact", people)]
    judged = say.to_headline(table)
    clear = judged[judged["below_four_fifths"].astype(bool) & (judged["verdict"] == CLEAR)]
    sentence, people = say.headline(data, table), _people(data, None)
    if clear.empty:
        weak = (_small_reference(data, own) for _, own in table.groupby("attribute", sort=False))
        sentence = f"{sentence} {next(filter(None, weak), '')}".strip()
        return [Finding("Impact ratios", sentence, "impact", people, glance=say.glance_without_a_finding(table))]
    return [
        Finding(
            "Impact ratios below four fifths", sentence, "impact", people, clear["p_adjusted"].min(), say.glance(clear)
        )
    ]


TOPIC = Topic(chapter, METHOD, findings=findings, commands={"impact": Command(_exact, chapter)})
