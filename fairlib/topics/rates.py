"""Each group's rate, and its gap to the reference group."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.groups import count_groups, group_rates
from fairlib.analysis.verdicts import AVERAGED, CLEAR, TOO_FEW, UNCLEAR, best_supported
from fairlib.errors import choose
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.glance import Glance, bar
from fairlib.render.group_words import label_of, people_of
from fairlib.render.hiding import HIDDEN_VERDICT, hidden_notes, hide, shows_everyone, with_the_few
from fairlib.render.notes import people_by_rate, people_in
from fairlib.render.section import Finding, Section
from fairlib.render.tables import HIDDEN, gap_columns, rate_columns
from fairlib.stats.rates import RATES
from fairlib.stats.significance import ALPHA
from fairlib.stats.statistics import STATISTICS
from fairlib.study.dataset import Dataset
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics.all_rates import all_rates
from fairlib.topics.main_gap import clear_pair, leading_gaps, main_gap
from fairlib.topics.rates_grid import grid
from fairlib.topics.topic import Command, Topic

METHOD = (
    "Shares have Wilson's 95% interval, and their gaps Newcombe's, with Fisher's exact test. Means have Student's "
    "interval and Welch's test, both made more cautious where amounts are skewed; an interval that would not cover "
    "95% is withheld. P-values are corrected by Holm's method for every gap in the audit; the intervals are "
    f"not. A gap that is not clear is called “too few to tell” where either group has fewer than {SMALL_GROUP} people."
    " With survey weights or clusters, errors are linearised by the design, a share has Wilson's interval at its "
    "effective size, and a gap has Student's interval and test."
)
NOTHING_TO_COMPARE = "There are no two groups to compare."
_ALL_BARS_UP_TO = 12
_BARS_AT_A_GLANCE = 4


def chosen_rate(data: Dataset) -> str:
    """The rate in view: the user's, else the one under audit."""
    if data.settings.rate is None:
        return data.statistics[0]
    own = {"base_rate": data.statistics[-1]}  # the subgroup search calls an amount's statistic so too
    return choose("rate here", data.settings.rate, own | {name: name for name in data.statistics})


def chapter(data: Dataset) -> list[Section]:
    rates = dict.fromkeys([chosen_rate(data), data.statistics[-1]])
    return [
        section for rate in rates for attribute in data.attributes for section in rate_and_gaps(data, attribute, rate)
    ]


def rate_and_gaps(data: Dataset, attribute: str, rate: str) -> list[Section]:
    rates, gaps = (hide(data, part(table, attribute, rate)) for table in (group_rates(data), group_gaps(data)))
    rates = with_the_few(data, rates, lambda everyone: part(group_rates(everyone), attribute, rate))
    people, label = people_in(data, attribute, rate), words.rate_label(rate)
    weighted = data.settings.weight is not None
    chart, notes = _chart(data, attribute, rate, rates, gaps)
    if rate in RATES and len(RATES[rate].needs) > 1:
        notes.append(f"{label}: {RATES[rate].meaning}. Actual positive: {data.target.rule}.")
    if STATISTICS[rate].meaning:
        notes.append(STATISTICS[rate].meaning)
    if (rates["low"].isna() & rates["value"].notna()).any() and not data.averaged:
        notes.append("An interval is withheld where a group's amounts are too few, too uneven or all the same.")
    sections = [
        Section(
            f"{label} by {attribute}",
            headline(data, gaps),
            rates,
            {"Group": "group", **rate_columns(rate, weighted)},
            people,
            chart,
            notes + hidden_notes(data, rates),
        )
    ]
    if len(gaps):
        meaning = (
            f"Each group against {people_of(attribute, gaps['reference'].iloc[0])}. "
            "A gap is clear when its corrected p-value is under 0.05."
        )
        columns = {"Group": "group", **gap_columns(rate)}
        title = f"{label} gaps by {attribute}"
        notes = words.why_p_differs(data, "every gap to a reference, in every rate") + hidden_notes(data, gaps)
        sections.append(Section(title, meaning, gaps, columns, people, notes=notes))
    return sections


def _chart(
    data: Dataset, attribute: str, rate: str, rates: pd.DataFrame, gaps: pd.DataFrame
) -> tuple[charts.Chart, list[str]]:
    """A grid for two columns, else bars, with its notes."""
    write, title = words.value_format(rate), words.capitalised(words.rate_phrase(data, rate).removeprefix("the "))
    overall = count_groups(data)[0].overall().estimate(rate).value[0]
    everyone = (overall, f"Everyone: {write(overall)}") if shows_everyone(data, rate) else None
    if gridded := grid(data, rates, title, bool((gaps["verdict"] == CLEAR).any())):
        chart, notes = gridded
        return chart, [f"{everyone[1]}.", *notes] if everyone else notes
    told = best_supported(gaps[~gaps[HIDDEN]])
    charted, notes = fold_small(rates, () if told is None else (told["group"], told["reference"]))
    groups, weighted = charted["group"].tolist(), data.settings.weight is not None
    series = rate_series(words.rate_label(rate), charted, group_colours(data, attribute, groups), write, weighted)
    return charts.bars(groups, [series], title, percent=not STATISTICS[rate].is_amount, line=everyone), notes


def part(table: pd.DataFrame, attribute: str, rate: str) -> pd.DataFrame:
    return table[(table["attribute"] == attribute) & (table["rate"] == rate)]


def rate_series(
    name: str, rates: pd.DataFrame, colour: str | list[str], write: words.Format = words.percent, weighted: bool = False
) -> charts.Series:
    where = " in the table" if weighted else ""
    notes = [
        f"{HIDDEN if row.get(HIDDEN) is True else write(row['value'])}\n{words.of(row['events'], row['total'])}{where}"
        for row in rates.to_dict("records")
    ]
    return charts.Series(name, rates["value"], colour, rates["low"], rates["high"], notes)


def fold_small(rates: pd.DataFrame, named: Collection[str] = ()) -> tuple[pd.DataFrame, list[str]]:
    """The rows to chart, highest first and the unknown last, and a note on those folded away. The `named` stay."""
    charted = rates
    if len(rates) > _ALL_BARS_UP_TO:
        largest = rates.nlargest(int(np.clip((rates["total"] >= SMALL_GROUP).sum(), 5, charts.MOST_BARS)), "total")
        charted = rates[rates.index.isin(largest.index) | rates["group"].isin(named)]
    charted = charted.sort_values("value", ascending=False, kind="stable")
    charted = charted.sort_values("compared", ascending=False, kind="stable")
    folded = len(rates) - len(charted)
    note = f"The chart leaves out {folded:,} of the smallest of {len(rates):,} groups; the table has all."
    return charted, [note] if folded else []


def headline(data: Dataset, gaps: pd.DataFrame) -> str:
    """The largest gap that the evidence supports, else how large a gap the data could have missed."""
    if gaps.empty:
        return "There are no two groups large enough to compare." if data.set_aside else NOTHING_TO_COMPARE
    if (gap := best_supported(gaps[~gaps[HIDDEN]])) is not None:
        return words.gap_sentence(data, gap) + _context(data, gaps[~gaps[HIDDEN]], gap) + words.hidden_but_clear(gaps)
    if concealed := words.hidden_but_clear(gaps):
        return concealed.strip()
    rate = gaps["rate"].iloc[0]
    if (pair := clear_pair(data, rate, gaps["attribute"].unique())) is not None:
        others = "No group differs clearly from the reference, but these two differ clearly from each other."
        return f"{words.gap_sentence(data, pair)} {others}"
    values = gaps[["value", "reference_value"]].stack().dropna().unique()
    if len(values) == 1 and not gaps[HIDDEN].any():
        phrase, value = words.capitalised(words.rate_phrase(data, rate)), words.value_format(rate)(values[0])
        if STATISTICS[rate].is_amount or values[0] in (0, 1):
            return f"{phrase} is {value} in every group compared, so no gap in it can show."
    write, unit = words.gap_format(rate)
    if (gaps["verdict"] == AVERAGED).any():
        largest = gaps[gaps["verdict"] == AVERAGED].nlargest(1, "total").iloc[0]
        means = "" if largest[HIDDEN] else f"{words.gap_sentence(data, largest)} "
        return f"{means}Each row may be an average of several people, so no gap can be tested."
    judged = gaps[(gaps["verdict"] == UNCLEAR) & ~gaps[HIDDEN]]
    if judged.empty:
        cause = "There is too little variation"
        if (gaps["verdict"].isin([TOO_FEW, HIDDEN_VERDICT]) | gaps[HIDDEN]).all():
            cause = "The groups are too small"
        return f"{cause} to tell whether {words.rate_phrase(data, rate)} differs between them."
    closest = judged.sort_values("p_value").iloc[0]
    if closest["p_value"] < ALPHA:
        return f"No gap is clear. {words.gap_sentence(data, closest)} {words.only_alone(closest['p_adjusted'])}"
    if judged["low"].isna().any():
        missed = "the amounts are too uneven to say how large a gap could have been missed, so compare medians too"
    else:
        widest = write(np.maximum(-judged["low"], judged["high"]).max())
        missed = f"among groups of {SMALL_GROUP} or more, a gap of up to {widest}{unit} could have been missed"
        if gaps["attribute"].nunique() > 1:  # their combinations are smaller groups, and could hide more
            missed = f"taking each column alone, {missed}"
    return (
        f"No group differs clearly from its reference in {words.rate_phrase(data, rate)}. That does not show equal "
        f"treatment: {missed}."
    )


def _context(data: Dataset, gaps: pd.DataFrame, gap: pd.Series) -> str:
    """The widest gap is often a smaller group's, and readers also want the one between the two largest."""
    if min(gap["total"], gap["reference_total"]) < SMALL_GROUP:
        return f" A group this small (under {SMALL_GROUP}) gives only a rough figure."
    larger = gaps[(gaps["attribute"] == gap["attribute"]) & (gaps["total"] > gap["total"]) & (gaps["verdict"] == CLEAR)]
    if larger.empty:
        return ""
    other = larger.loc[larger["total"].idxmax()]
    value = words.value_format(other["rate"])(other["value"])
    return f" For {words.group_name(other)} it is {value} ({words.of_rows(data, other['events'], other['total'])})."


def findings(data: Dataset) -> list[Finding]:
    leading = leading_gaps(data)
    gap = main_gap(data)
    attribute = next(iter(data.groups)) if gap is None else gap["attribute"]
    people, sentence = people_in(data, attribute, data.statistics[0]), headline(data, leading)
    if data.backwards:
        return [Finding("The prediction runs the other way", f"{data.backwards}\n{sentence}", "model", people)]
    heading = _without_a_gap(leading) if gap is None else f"The main gap: {words.gap_headline(data, gap)}"
    glance = _no_gap_glance(data, leading) if gap is None else gap_glance(data, gap)
    return [Finding(heading, sentence, "rates", people, glance=glance)]


def gap_glance(data: Dataset, gap: pd.Series, higher_harms: bool | None = None) -> Glance:
    """The gap's two groups and the largest others, told from the side that is worse off."""
    rate = gap["rate"]
    higher_harms = words.tells_the_higher(data, gap) if higher_harms is None else higher_harms
    worse, better = words.sides(gap, higher_harms)
    rates = hide(data, part(group_rates(data), gap["attribute"], rate))
    rates = rates[rates["compared"] & ~rates[HIDDEN] & rates["value"].notna()]
    rates = rates.assign(named=rates["group"].isin([worse, better]))
    rates = rates[rates["named"] | (rates["total"] >= SMALL_GROUP)]
    rates = rates.sort_values(["named", "total"], ascending=False, kind="stable").head(_BARS_AT_A_GLANCE)
    bars = tuple(
        bar(label_of(row["attribute"], row["group"]), row, words.value_format(rate), marked=row["group"] == worse)
        for row in rates.sort_values("value", ascending=False, kind="stable").to_dict("records")
    )
    write, unit = words.gap_format(rate)
    who, others = (words.people_of(gap["attribute"], group) for group in (worse, better))
    caption = f"{'higher' if higher_harms else 'lower'} for {who} than for {others}"
    measure = words.capitalised(words.rate_phrase(data, rate).removeprefix("the "))
    weighted = ", weighted" if data.settings.weight else ""
    return Glance(f"{write(abs(gap['difference']))}{unit}", caption, measure + weighted, bars)


def _no_gap_glance(data: Dataset, gaps: pd.DataFrame) -> Glance | None:
    """The groups that come closest to a clear gap; nothing where a clear one is hidden, or none was tested."""
    judged = gaps[(gaps["verdict"] == UNCLEAR) & ~gaps[HIDDEN]]
    if judged.empty or (gaps["verdict"] == CLEAR).any():
        return None
    return gap_glance(data, judged.sort_values("p_value").iloc[0]).doubted("chance could explain what differs")


def _without_a_gap(gaps: pd.DataFrame) -> str:
    if gaps.empty:
        return "Nothing to compare"
    if (gaps["verdict"] == CLEAR).any():
        return "A clear gap, in a group whose figures are hidden"
    if (gaps["verdict"] == UNCLEAR).any():
        return "No clear gap"
    return TOO_FEW if gaps["verdict"].isin([TOO_FEW, HIDDEN_VERDICT]).all() else "The gap could not be tested"


def _printed(data: Dataset) -> Iterator[Section]:
    """Every rate in one table for a model, unless the user names one."""
    for attribute in data.attributes:
        if "accuracy" in data.statistics and data.settings.rate is None:
            yield all_rates(data, attribute)
            yield rate_and_gaps(data, attribute, "base_rate")[0]
        else:
            rates = [chosen_rate(data)] if data.settings.rate else data.statistics
            yield from (rate_and_gaps(data, attribute, rate)[0] for rate in rates)


TOPIC = Topic(chapter, METHOD, findings=findings, commands={"rates": Command(group_rates, _printed, people_by_rate)})
