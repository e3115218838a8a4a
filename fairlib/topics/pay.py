"""A pay gap report: the UK's figures and the EU directive's, and what closing the unexplained gap would cost."""

from dataclasses import replace

import pandas as pd

from fairlib.analysis.pay import ALL, PAY_FIGURES, PERCENTILES, VARIABLE_FIGURES, pay_gaps
from fairlib.analysis.payroll import payroll
from fairlib.errors import InputError, plainly, quoted
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.glance import Bar, Glance
from fairlib.render.hiding import hidden_notes
from fairlib.render.section import Finding, Section
from fairlib.render.tables import HIDDEN, Columns, Field, column, interval, worded
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.study.sampling import EFFECTIVE
from fairlib.table.labels import name_words
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics import pay_words
from fairlib.topics.pay_costs import cost_section
from fairlib.topics.pay_hiding import shown_gaps, shown_quartiles, shown_spread
from fairlib.topics.topic import Command, Topic

CAVEAT = (
    "These figures help to prepare a UK gender pay gap report, or one under the EU's pay transparency directive. "
    "They are not legal advice. A gap between all of two groups does not say whether equal work is paid equally."
)
METHOD = (
    "A pay gap is the reference group's figure less the group's, as a share of the reference's. Variable pay is "
    "compared among those who received any, and is not scaled by hours. People on one rate of pay are shared out "
    "between the quartiles that it spans. A category is flagged at a gap in its mean of 5% or more, either way, with "
    "no test. A gap's 95% interval joins those of its two sides by Donner and Zou's method, and is not corrected for "
    "the number of gaps; it says how much chance could move a gap, though the figure for these people is exact. "
    + CAVEAT
)
_PAY_WORDS = {"pay", "salary", "salaries", "wage", "wages", "earnings", "compensation", "remuneration"}
_QUARTILE_NAMES = {1: "Lowest quarter", 2: "Lower middle", 3: "Upper middle", 4: "Highest quarter"}
_PERCENTILE_NAMES = ("10th percentile", "Lower quartile", "Median", "Upper quartile", "90th percentile")


def applies(data: Dataset) -> bool:
    """Not every amount is pay, so it takes a name that says so, or a choice that only pay has."""
    settings = data.settings
    chosen = settings.variable or settings.category or settings.hours or settings.reduced_pay
    is_pay = chosen or "pay" in settings.chapters or _PAY_WORDS.intersection(name_words(data.target.column))
    return data.target.is_amount and bool(is_pay) and bool(_comparable(data))


def _comparable(data: Dataset) -> list[str]:
    return [name for name in data.groups if len(data.headcounts(name)) > 1]


def chapter(data: Dataset) -> list[Section]:
    return _printed(data) if data.target.is_amount else []


def _printed(data: Dataset) -> list[Section]:
    return [
        section for name in _comparable(data) or data.groups for section in figures(data, name) + _costs(data, name)
    ]


def _costs(data: Dataset, attribute: str) -> list[Section]:
    """Where there can be no cost, the report says why and keeps its other figures."""
    if not data.settings.controls:
        return []
    try:
        return [cost_section(data, attribute)]
    except InputError as error:
        return [Section(f"No cost of raises by {attribute}", error.problem, pd.DataFrame(), {}, data.people_with())]


def figures(data: Dataset, attribute: str) -> list[Section]:
    gaps = shown_gaps(data)
    gaps = gaps[gaps["attribute"] == attribute]
    overall, within = gaps[gaps["category"] == ALL], gaps[gaps["category"] != ALL]
    sections = [_overall(data, attribute, overall[overall["figure"].isin(PAY_FIGURES)])]
    if not data.averaged:
        sections += [_spread(data, attribute), _quartiles(data, attribute)]
    if data.settings.variable:
        sections.append(_variable(data, attribute, overall[overall["figure"].isin(VARIABLE_FIGURES)]))
    if data.settings.category:
        sections.append(_categories(data, attribute, within, "mean"))
    if data.settings.category and data.settings.variable:
        sections.append(_categories(data, attribute, within, "variable_mean"))
    return sections


def _people(data: Dataset, attribute: str, figure: str = "mean", fewest: int = 0) -> People:
    """Those who are in no compared group are in no figure here."""
    roll = payroll(data)
    people = roll.in_pay if figure in PAY_FIGURES else roll.in_variable
    if figure == "variable_mean":
        people = people.without(roll.people[~roll.among(figure)].sum(), "who received no variable pay")
    for number, reason in roll.uncompared(attribute, figure, fewest):
        people = people.without(number, reason)
    return people


def _gap_people(data: Dataset, attribute: str, figure: str = "mean") -> People:
    people = _people(data, attribute, figure)
    return people.under(EFFECTIVE) if data.sampling else people


def _value(name: str) -> Field:
    def text(row: pd.Series) -> str:
        return (words.percent if row["figure"] == "variable_share" else words.amount)(row[name])

    return replace(column(name, words.amount), text=text)


def _gap_columns() -> Columns:
    return {
        "Gap": column("gap", pay_words.gap_percent),
        "95% interval": interval(),
        "Group's": _value("value"),
        "Reference's": _value("reference_value"),
        "People": column("total", words.count),
        "In the reference": column("reference_total", words.count),
    }


def _gap_notes(data: Dataset, gaps: pd.DataFrame) -> list[str]:
    notes = (
        [f"A positive gap means that a group has less than {words.reference_name(gaps.iloc[0])}."] if len(gaps) else []
    )
    if (gaps["gap"].notna() & gaps["low"].isna()).any() and not data.averaged:
        notes.append(
            "An interval is withheld where the amounts are too few or too uneven. Group rates tests the gap in means."
        )
    notes += hidden_notes(data, gaps)
    hidden = set(gaps.loc[gaps[HIDDEN], "figure"])
    if hidden & {"median", "variable_median"}:
        notes.append(f"A median is about one person's pay, so it takes {2 * data.settings.min_cell} people.")
    if "mean" in hidden and data.settings.reduced_pay and not data.settings.hours:
        notes.append("So is a mean that leaves out only a few on reduced pay, as other chapters count them in theirs.")
    return notes


def _named(data: Dataset) -> Columns:
    return {"Group": "group", "Figure": worded(lambda row: pay_words.figure_name(data, row["figure"]))}


def _overall(data: Dataset, attribute: str, gaps: pd.DataFrame) -> Section:
    sentence = pay_words.gap_sentence(data, pay_words.pay_name(data), gaps)
    columns, people = {**_named(data), **_gap_columns()}, _gap_people(data, attribute)
    title, notes = f"Pay gap by {attribute}", _gap_notes(data, gaps)
    return Section(title, sentence, gaps, columns, people, None, notes, _unpaid(data), table_first=True)


def _unpaid(data: Dataset) -> str:
    roll = payroll(data)
    unpaid = roll.people[roll.pay == 0].sum()
    if unpaid < data.min_cell:
        return ""
    return (
        f"These figures count {words.people(unpaid)} with pay of zero. "
        "If they were not employed or not paid in this period, filter them out."
    )


def _variable(data: Dataset, attribute: str, gaps: pd.DataFrame) -> Section:
    is_share = gaps["figure"] == "variable_share"
    name = f"{plainly(data.settings.variable)} among those who received any"
    sentence, shares = pay_words.gap_sentence(data, name, gaps[~is_share]), gaps[is_share & gaps["value"].notna()]
    if len(shares):
        row = shares.loc[shares["total"].idxmax()]
        sentence += (
            f" It went to {words.percent(row['value'])} of {words.group_name(row)} "
            f"({words.of_rows(data, row['events'], row['total'])}) and {words.percent(row['reference_value'])} of "
            f"{words.reference_name(row)} ({words.of_rows(data, row['reference_events'], row['reference_total'])})."
        )
    columns, people = {**_named(data), **_gap_columns()}, _gap_people(data, attribute, "variable_share")
    return Section(
        f"Variable pay by {attribute}", sentence, gaps, columns, people, notes=_gap_notes(data, gaps), table_first=True
    )


def _categories(data: Dataset, attribute: str, gaps: pd.DataFrame, figure: str) -> Section:
    means, roll = gaps[gaps["figure"] == figure], payroll(data)
    name = pay_words.pay_name(data) if figure == "mean" else plainly(data.settings.variable)
    ids, groups = roll.groups[attribute]
    unplaced = roll.among(figure) & groups.known[ids] & (roll.category == len(roll.categories))
    people = _gap_people(data, attribute, figure)
    people = people.without(roll.people[unplaced].sum(), f"with no {quoted(data.settings.category)}")
    table = means.assign(flagged=means["flagged"].astype("boolean").mask(means["gap"].isna()))
    table = table.sort_values("flagged", ascending=False, kind="stable")
    columns: Columns = {
        "Category": "category",
        "Group": "group",
        "5% or more": worded(lambda row: words.yes_or_no(row["flagged"])),
        **_gap_columns(),
    }
    notes = [*_gap_notes(data, means), "The 5% line is no test: a small category can cross it by chance."]
    title = f"{pay_words.figure_name(data, figure)} by {attribute}, in each {data.settings.category}"
    return Section(title, pay_words.flag_sentence(name, means), table, columns, people, notes=notes, table_first=True)


def _spread(data: Dataset, attribute: str) -> Section:
    table, name = shown_spread(data, attribute), pay_words.pay_name(data)
    charted = table.dropna(subset="p25").nlargest(charts.MOST_BARS, "total").sort_values("median", ascending=False)
    chart, notes = None, []
    sentence = "No group has enough people to show its spread of pay."
    if len(charted):
        beside = [f"Median {words.amount(row.median)}\n{words.people(row.total)}" for row in charted.itertuples()]
        colours = group_colours(data, attribute, charted["group"].tolist())
        tenths = charted["p10"], charted["p90"]
        series = charts.Series("Pay", charted["p75"], colours, *tenths, beside, charted["p25"], charted["median"])
        chart = charts.bars(charted["group"].tolist(), [series], name, percent=False)
        halves = [
            f"{words.span(row.p25, row.p75, words.amount)} for {words.people_of(attribute, row.group)}"
            for row in charted.nlargest(2, "total").itertuples()
        ]
        sentence = f"The middle half of {name} runs from {', and from '.join(halves)}."
        notes.append("A bar is the middle half, its tick the median, and its line all but the top and bottom tenth.")
    if table[HIDDEN].any():
        notes.append(f"A percentile is shown only with {words.people(data.settings.min_cell)} or more on each side.")
    columns: Columns = {"Group": "group", "People": column("total", words.count)}
    columns = {**columns, **{h: column(p, words.amount) for h, p in zip(_PERCENTILE_NAMES, PERCENTILES, strict=True)}}
    return Section(f"Spread of pay by {attribute}", sentence, table, columns, _people(data, attribute), chart, notes)


def _quartiles(data: Dataset, attribute: str) -> Section:
    table = shown_quartiles(data, attribute)
    largest = table.groupby("group", sort=False)["people"].sum().nlargest(len(charts.PALETTE)).index.tolist()
    colours = group_colours(data, attribute, largest, distinct=True)
    series = []
    for group, colour in zip(largest, colours, strict=True):
        own = table[table["group"] == group].iloc[::-1]
        beside = [HIDDEN if row.hidden else words.percent(row.share) for row in own.itertuples()]
        series.append(charts.Series(group, own["share"], colour, notes=beside))
    chart = None
    if table["share"].notna().any():
        chart = charts.bars(list(_QUARTILE_NAMES.values())[::-1], series, "Share of the quarter's people")
    columns: Columns = {
        "Group": "group",
        "Quartile": worded(lambda row: _QUARTILE_NAMES[row["quartile"]]),
        "Share": column("share", words.percent),
        "People": column("people", lambda people: words.tenths(people).removesuffix(".0")),
        "Out of": column("total", words.count),
    }
    notes = ["People on one rate of pay are shared out between the quarters that it spans.", *hidden_notes(data, table)]
    if data.settings.weight:
        notes.append("Each quarter holds a quarter of the weight. Shares are weighted, and counts of people are not.")
    people = _people(data, attribute, fewest=data.min_cell)
    return Section(f"Pay quartiles by {attribute}", _ends(data, attribute, table), table, columns, people, chart, notes)


def _ends(data: Dataset, attribute: str, quartiles: pd.DataFrame) -> str:
    gaps = shown_gaps(data)
    gaps = gaps[(gaps["attribute"] == attribute) & (gaps["category"] == ALL) & (gaps["figure"] == "mean")]
    for group in gaps.sort_values("total", ascending=False)["group"]:
        shares = quartiles.loc[quartiles["group"] == group, "share"].iloc[::3]
        if shares.count() == 2:
            lowest, highest = map(words.percent, shares)
            who = words.capitalised(words.people_of(attribute, group))
            return f"{who} make up {lowest} of the lowest paid quarter, and {highest} of the highest paid."
    return "The lowest and the highest paid quarter are not compared, as a share would give away a few people."


def findings(data: Dataset) -> list[Finding]:
    """For the first protected column. These are figures to report, so the heading claims no difference."""
    attribute = _comparable(data)[0]
    gaps = shown_gaps(data)
    gaps = gaps[gaps["attribute"] == attribute]
    overall = gaps[(gaps["category"] == ALL) & gaps["figure"].isin(PAY_FIGURES) & gaps["gap"].notna()]
    if overall.empty or overall[["total", "reference_total"]].max().min() < SMALL_GROUP:
        return []
    sentence = pay_words.gap_sentence(data, pay_words.pay_name(data), overall)
    if data.settings.category:
        means = gaps[(gaps["category"] != ALL) & (gaps["figure"] == "mean")]
        sentence += f" {pay_words.flag_sentence(pay_words.pay_name(data), means)}"
    sentence = f"{sentence} {_unpaid(data)}".strip()
    return [Finding("Pay gap figures", sentence, "pay", _gap_people(data, attribute), glance=_glance(data, overall))]


def _glance(data: Dataset, overall: pd.DataFrame) -> Glance:
    """The sentence's first figure. It is one to report and no test, so it takes no colour."""
    row = overall[overall["group"] == overall.loc[overall["total"].idxmax(), "group"]].iloc[0]
    bars = (
        Bar(row["reference"], row["reference_value"], words.amount(row["reference_value"])),
        Bar(row["group"], row["value"], words.amount(row["value"])),
    )
    measure = pay_words.figure_name(data, row["figure"])
    caption = f"for {words.group_name(row)} than for {words.reference_name(row)}"
    glance = Glance(pay_words.size(row), caption, measure, bars, clear=False)
    return glance.doubted() if row["low"] <= 0 <= row["high"] else glance


TOPIC = Topic(chapter, METHOD, applies, findings, {"pay": Command(pay_gaps, _printed)})
