"""Numbers and rates in words."""

import math
from collections.abc import Callable, Iterable
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import pandas as pd

from fairlib.analysis.verdicts import CLEAR
from fairlib.errors import plainly
from fairlib.render.deeds import deed
from fairlib.render.group_words import people_of
from fairlib.stats.statistics import STATISTICS
from fairlib.study.dataset import Dataset

BLANK = "–"
Format = Callable[[float], str]


def _defined(write: Format) -> Format:
    return lambda value: BLANK if math.isnan(value) else write(value).replace("-", "−")


def _hundredths(share: float) -> str:
    """One decimal, or more for a rare event, and where one would pass off a share as exactly none or all."""
    size = 100 * abs(share)
    digits = next(
        (d for d in (1, 2, 3, 4) if size >= 5 * 10.0**-d and round(size, d) != 100), 4 if 5e-5 < size < 1 else 1
    )
    return _rounded(100 * share, digits)


def _rounded(value: float, digits: int, separator: str = "") -> str:
    """Halves go up, as people and spreadsheets round them: 9 of 16 is 56.3%."""
    if not math.isfinite(value) or abs(value) > 1e14:
        return f"{value:{separator}.{digits}f}"
    exact = Decimal(f"{value:.15g}").quantize(Decimal(1).scaleb(-digits), ROUND_HALF_UP)
    return f"{exact:z{separator}f}"


def _amount(value: float) -> str:
    digits = 2 if value == 0 else max(0, 3 - math.floor(math.log10(abs(value))))
    return _rounded(value, digits, ",") if digits < 9 else f"{value:.3g}"


def _ratio(value: float) -> str:
    """Never rounds a ratio that is below four fifths up to 0.80."""
    digits = next((d for d in range(2, 8) if (float(_rounded(value, d)) < 0.8) == (value < 0.8 - 1e-15)), 2)
    return _rounded(value, digits)


percent = _defined(lambda share: f"{_hundredths(share)}%")
points = _defined(_hundredths)
amount = _defined(_amount)
ratio = _defined(_ratio)
count = _defined(lambda people: f"{people:,.0f}")
tenths = _defined(lambda value: _rounded(value, 1, ","))
decimal = _defined(lambda value: _rounded(value, 2))
fine = _defined(lambda value: _rounded(value, 3))
p_value = _defined(lambda p: "< 0.001" if p < 0.001 else f"{p:.3f}" if round(p, 3) != 0.05 else f"{p:.5f}")


def p_is(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def in_a_list(names: Iterable[object], most: int = 8, last: str = "and") -> str:
    """
    >>> in_a_list(["grade", "tenure", "none"]), in_a_list("ABC", 2)
    ('grade, tenure and “none”', 'A, B and 1 more')
    """
    names = list(names)
    parts = [plainly(name) for name in names[:most]]
    if len(names) > most:
        parts.append(f"{len(names) - most:,} more")
    return f"{', '.join(parts[:-1])} {last} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def only_alone(p_adjusted: float) -> str:
    return (
        "One plain test calls that unlikely by chance, but it could be chance once this audit's other comparisons "
        f"and any extreme values are allowed for (corrected {p_is(p_adjusted)})."
    )


def hidden_but_clear(table: pd.DataFrame) -> str:
    """Hiding a large group to protect a small one must not hide that it differs."""
    groups = table.loc[table["hidden"] & (table["verdict"] == CLEAR), "group"]
    if groups.empty:
        return ""
    return (
        f" There is a clear difference for {in_a_list(groups, 4)}, whose figures are hidden to protect a smaller group."
    )


def yes_or_no(answer: bool | None) -> str:
    return BLANK if pd.isna(answer) else "Yes" if answer else "No"


def span(low: float, high: float, write: Format = percent) -> str:
    return BLANK if math.isnan(low) else f"{write(low)} to {write(high)}"


def of(events: float, total: float) -> str:
    if math.isnan(total):
        return BLANK
    return people(total) if math.isnan(events) else f"{count(events)} of {count(total)}"


def of_rows(data: Dataset, events: float, total: float) -> str:
    """The counts beside a figure. A weighted share is not one divided by the other."""
    return f"{of(events, total)} in the table" if data.settings.weight else of(events, total)


def people(number: float) -> str:
    return "1 person" if round(number) == 1 else f"{count(number)} people"


def value_format(rate: str) -> Format:
    return amount if STATISTICS[rate].is_amount else percent


def gap_format(rate: str) -> tuple[Format, str]:
    """How to write a difference, and its unit."""
    return (amount, "") if STATISTICS[rate].is_amount else (points, " points")


def rate_label(rate: str) -> str:
    return STATISTICS[rate].label


def own_words(data: Dataset, role: str) -> str:
    """What the user calls the "target" or the "prediction", or else what its own words say, if anything."""
    is_prediction = data.prediction is not None and (role == "prediction" or not data.has_target)
    if is_prediction:
        return data.settings.prediction_name.strip()
    return data.settings.outcome_name.strip() or deed(data.target)


def outcome_name(data: Dataset, role: str = "target") -> str:
    """An amount as the user calls it, else its column."""
    return own_words(data, role) or plainly((data.target if role == "target" else data.decision).column)


def _subject(data: Dataset, role: str) -> str:
    """An amount's name, else the rule that makes an outcome positive."""
    outcome = data.target if role == "target" else data.decision
    return own_words(data, role) or outcome.rule if outcome.is_amount else outcome.rule


def share_of(data: Dataset, rate: str) -> tuple[str, str]:
    """For a share of everyone in one outcome: what its people did, if the user has said, and its rule."""
    statistic = STATISTICS[rate]
    if statistic.is_amount or len(statistic.needs) > 1:
        return "", ""
    role = statistic.needs[0]
    if (data.target if role == "target" else data.decision).is_amount:
        return "", f"{_subject(data, role)} is above the median"
    return own_words(data, role), _subject(data, role)


def rate_phrase(data: Dataset, rate: str) -> str:
    """What a rate is, for this table: the share who passed the bar, or the share for whom income is >50K."""
    did, rule = share_of(data, rate)
    if rule:
        return f"the share who {did}" if did else f"the share for whom {rule}"
    return STATISTICS[rate].phrase.format(target=_subject(data, "target"), prediction=_subject(data, "prediction"))


def defined(data: Dataset, role: str) -> str:
    """The user's words together with the rule behind them: passed the bar (pass_bar is 1)."""
    rule, name = (data.target if role == "target" else data.decision).rule, own_words(data, role)
    return f"{name} ({rule})" if name and name != deed(data.target) else rule


def happens(data: Dataset) -> str:
    """The outcome as a clause: highbp is 1, or sentence is higher."""
    return f"{data.target.rule} is higher" if data.target.is_amount else data.target.rule


def supposing(data: Dataset, sentence: str) -> str:
    """A sentence that turns on whether the outcome helps, with that condition where it is only assumed."""
    if not data.direction_assumed:
        return sentence
    return f"Suppose that the outcome ({happens(data)}) is good for the person. {sentence}"


def why_p_differs(data: Dataset, allowed_for: str) -> list[str]:
    """A note for a table of corrected p-values, unless the audit has one comparison and so nothing to correct."""
    first, *others = data.attributes
    if not others and len(data.statistics) == 1 and len(data.headcounts(first)) <= 2:
        return []
    return [
        f"Here p is corrected for {allowed_for}. Other pages make other comparisons, so a gap's p can differ there."
    ]


def gap_size(gap: Any) -> str:
    """A gap row's size and direction: 19.5 points lower (95% interval 18.7 to 20.2)."""
    write, unit = gap_format(gap["rate"])
    lower = gap["difference"] < 0
    low, high = (-gap["high"], -gap["low"]) if lower else (gap["low"], gap["high"])
    details = [] if math.isnan(low) else [f"95% interval {span(low, high, write)}"]
    if low < 0 < high:  # with a minus sign, it would seem to contradict the table's
        other, this = ("higher", "lower") if lower else ("lower", "higher")
        details = [f"95% interval {write(-low)} {other} to {write(high)} {this}"]
    if STATISTICS[gap["rate"]].is_amount and not math.isnan(gap["ratio"]):
        details.append(f"{percent(abs(gap['ratio'] - 1))} {'less' if lower else 'more'}")
    size = f"{write(abs(gap['difference']))}{unit} {'lower' if lower else 'higher'}"
    return f"{size} ({'; '.join(details)})" if details else size


def gap_headline(data: Dataset, gap: Any) -> str:
    """For the rate under audit, told from the side that is worse off."""
    write, unit = gap_format(gap["rate"])
    is_higher = tells_the_higher(data, gap)
    first, second = sides(gap, is_higher)
    size = f"{write(abs(gap['difference']))}{unit} {'above' if is_higher else 'below'}"
    return f"{people_of(gap['attribute'], first)} are {size} {people_of(gap['attribute'], second, 'those')}"


def tells_the_higher(data: Dataset, gap: Any) -> bool:
    """Whether the higher side is worse off. Where nothing says, a gap is told from the group's side."""
    return bool(gap["difference"] > 0) if data.direction_assumed else data.adverse


def sides(gap: Any, higher_first: bool) -> tuple[str, str]:
    if (gap["difference"] > 0) == higher_first:
        return gap["group"], gap["reference"]
    return gap["reference"], gap["group"]


def gap_sentence(data: Dataset, gap: Any) -> str:
    """72.3% of Non-White people passed the bar (…), against 92.1% of White people (…): 19.8 points lower (…)."""
    write, (did, rule) = value_format(gap["rate"]), share_of(data, gap["rate"])
    value, group, link = write(gap["value"]), group_name(gap), "of" if rule else "for"
    if did:
        opening = f"{value} of {group} {did}"
    elif rule:
        opening = f"{rule} for {value} of {group}"
    else:
        phrase = rate_phrase(data, gap["rate"])
        opening = f"{phrase if data.settings.weight else capitalised(phrase)} is {value} for {group}"
    return (
        f"{'Weighted, ' if data.settings.weight else ''}{opening} ({of_rows(data, gap['events'], gap['total'])}), "
        f"against {write(gap['reference_value'])} {link} {reference_name(gap)} "
        f"({of_rows(data, gap['reference_events'], gap['reference_total'])}): {gap_size(gap)}."
    )


def group_name(row: Any) -> str:
    """A row's people, in the plural: women, or people whose age is under 30."""
    return people_of(row["attribute"], row["group"])


def reference_name(row: Any) -> str:
    """Those whom a row's people are compared with, to follow `group_name`."""
    return people_of(row["attribute"], row["reference"], "those")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
