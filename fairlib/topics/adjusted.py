"""The gap that is left with any number of controls held fixed, and what each of them accounts for."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fairlib.analysis.adjusted import adjusted_gaps, adjusted_model, explain_gap
from fairlib.analysis.controls import control_names
from fairlib.analysis.split_cuts import strata_cut
from fairlib.analysis.verdicts import CLEAR, UNCLEAR, best_supported, both_large
from fairlib.errors import InputError, plainly
from fairlib.render import words
from fairlib.render.hiding import blanked, hidden_cells, hidden_notes, hide, too_few
from fairlib.render.joint_hiding import POOLED
from fairlib.render.section import Finding, Section
from fairlib.render.tables import HIDDEN, Columns, Field, column, counts, interval, rows_of
from fairlib.stats.revealing import gives_away
from fairlib.stats.significance import ALPHA
from fairlib.study.dataset import Dataset
from fairlib.topics.rates import NOTHING_TO_COMPARE
from fairlib.topics.topic import Command, Topic
from fairlib.topics.waterfall import (
    OF_EVERYONE,
    OF_EVERYONE_NOTE,
    Explanation,
    explanation,
    modelled_statistic,
    plain_gaps,
)

CAVEAT = (
    "A control such as grade may itself reflect unequal treatment, so what it accounts for is not thereby justified. "
    "What is unexplained is not proof of discrimination: it may come from something that the table does not hold."
)
METHOD = (
    "One model for each protected column sets the outcome against the groups and the controls: least squares for an "
    "amount, and a logit for a decision, whose gap is the mean change in probability. A category enters as indicators, "
    "and a number as a smooth curve unless straight lines are chosen. Intervals are robust, and p-values are corrected "
    "by Holm's method. A control's part does not depend on the order of the controls. " + CAVEAT
)
_MOST_WATERFALLS = 3
_MOST, _NEARLY_ALL = 0.5, 0.8  # of a group
_MOST_NAMED = 3


def chapter(data: Dataset) -> list[Section]:
    sections = []
    fitted = set(adjusted_gaps(data)["attribute"])
    for attribute in filter(fitted.__contains__, data.groups):
        gaps = shown_gaps(data, attribute)
        sections += [waterfall(data, gap) for gap in leading(gaps)[:_MOST_WATERFALLS]]
        sections += [gap_table(data, attribute), fit(data, attribute)]
    return sections


def shown_gaps(data: Dataset, attribute: str) -> pd.DataFrame:
    if not data.settings.controls:
        raise InputError("Choose at least one control to hold fixed, such as grade or tenure.")
    gaps = adjusted_gaps(data)
    gaps = hide(data, _with_a_safe_overall_gap(data, gaps[gaps["attribute"] == attribute]), modelled_statistic(data))
    if len(control_names(data, None)) > 1 or data.settings.min_cell == 1 or gaps.empty:
        return gaps
    # With one control this is the pooled gap, a sum of cells that a reader may be able to solve.
    hidden = hidden_cells(data, modelled_statistic(data), strata_cut(data, data.settings.controls[0]), False)
    return blanked(gaps, gaps[HIDDEN] | np.array([(attribute, group, POOLED) in hidden for group in gaps["group"]]))


def _with_a_safe_overall_gap(data: Dataset, gaps: pd.DataFrame) -> pd.DataFrame:
    """Where a blank control keeps a few of a group out of the model, its raw gap beside everyone's gives them away.

    `raw` is then the gap among everyone. No other page has means of logarithms to set beside the model's.
    """
    if gaps.empty:
        return gaps.assign(**{OF_EVERYONE: False}, group_total=np.nan, differs_overall=False)
    plain = plain_gaps(data, gaps)
    gaps = gaps.assign(group_total=plain["total"], differs_overall=plain["p_value"] < ALPHA)
    if data.target.is_amount and data.settings.log and not data.target.is_log:
        return gaps.assign(**{OF_EVERYONE: False})
    is_telling = any(too_few(data, plain[side] - gaps[side]).any() for side in ("total", "reference_total"))
    return gaps.assign(raw=plain["difference"] if is_telling else gaps["raw"], **{OF_EVERYONE: is_telling})


def leading(gaps: pd.DataFrame) -> list[Any]:
    """The rows that can be explained, a clear one first, then those with a gap to explain, then the largest."""
    gaps = gaps[~gaps[HIDDEN]].dropna(subset="difference") if len(gaps) else gaps
    if gaps.empty:
        return []
    first = best_supported(gaps)
    ranked = gaps.assign(large=both_large(gaps), to_explain=gaps["raw"].abs().where(gaps["differs_overall"], 0))
    by_size = ranked.sort_values(["large", "to_explain", "total"], ascending=False, kind="stable")
    others = [row for _, row in by_size.iterrows() if first is None or row["group"] != first["group"]]
    return others if first is None else [first, *others]


def _explanation(data: Dataset, gap: Any) -> Explanation:
    attribute = gap["attribute"]
    parts = explain_gap(data, attributes=attribute)
    return explanation(data, gap, parts[(parts["attribute"] == attribute) & (parts["group"] == gap["group"])])


def waterfall(data: Dataset, gap: Any) -> Section:
    told = _explanation(data, gap)
    columns: Columns = {
        "Part": "part",
        told.heading: column("value", told.write),
        "95% interval": interval(told.write),
    }
    return Section(
        f"What accounts for the gap: {words.group_name(gap)} against {words.reference_name(gap)}",
        told.sentence,
        told.parts,
        columns,
        adjusted_model(data, gap["attribute"]).people,
        told.chart,
        [*told.notes, _counterparts(data, gap), *_other_columns(data, gap), CAVEAT],
        " ".join(cautions(data, gap)),
    )


def _other_columns(data: Dataset, gap: Any) -> Iterator[str]:
    compared = {cut.column for cut in data.attributes[gap["attribute"]]}
    if free := [name for name in data.groups if name not in {*compared, *control_names(data, None)}]:
        yield f"Not held fixed: {words.in_a_list(free)}. The groups may differ in that too."


def _only_numbers(data: Dataset) -> bool:
    return all(data.kinds[name] != "category" for name in control_names(data, None))


def _counterparts(data: Dataset, gap: Any) -> str:
    if _only_numbers(data):
        return "Only numbers are held fixed, so people are compared through the model's curves, not matched."
    who = "All" if gap["with_counterpart"] == gap["total"] else words.of(gap["with_counterpart"], gap["total"])
    return (
        f"{who} {words.group_name(gap)} have a counterpart among {words.reference_name(gap)}: someone who is alike in "
        "every category that is held fixed."
    )


def _many_left_out(data: Dataset, gaps: pd.DataFrame) -> Iterator[str]:
    """Whether a control is blank often goes with the outcome, as where an early refusal leaves a form unfinished."""
    if gaps.empty:
        return
    plain = plain_gaps(data, gaps)
    kept = gaps["total"] / plain["total"]
    usual = data.rows.at_hand().people / data.rows.people  # a very large table is sampled
    groups = [words.group_name(gap) for gap in rows_of(gaps[kept < _NEARLY_ALL * usual])]
    if groups:
        more = f" and of {len(groups) - _MOST_NAMED} more groups" if len(groups) > _MOST_NAMED else ""
        yield (
            f"The model leaves out over a fifth of {', and of '.join(groups[:_MOST_NAMED])}{more}. "
            "Those who remain may differ from the rest, so this gap need not hold for the whole group."
        )


def _nearly_decide(data: Dataset) -> list[str]:
    if data.target.is_amount:
        return []
    rows, outcome = data.rows.at_hand(), data.decision.cut
    return [name for name in control_names(data, None) if gives_away(rows.count((data.cut(name),), (outcome,))[:, :2])]


def cautions(data: Dataset, gap: Any) -> Iterator[str]:
    yield from _many_left_out(data, pd.DataFrame([gap]))
    if deciding := _nearly_decide(data):
        yield (
            f"{words.in_a_list(deciding)} all but {'gives' if len(deciding) == 1 else 'each give'} the outcome away. "
            "If that is known only after the decision, do not hold it fixed: it would explain any gap away."
        )
    if gap["with_counterpart"] < _MOST * gap["total"]:
        yield (
            f"Most {words.group_name(gap)} have no counterpart, so the figure rests on few like-for-like pairs "
            "and on the model's form."
        )
    if proxies := list(adjusted_model(data, gap["attribute"]).proxies):
        yield (
            f"{words.in_a_list(proxies)} {'goes' if len(proxies) == 1 else 'each go'} strongly with "
            f"{plainly(gap['attribute'])}. Holding a proxy fixed can explain away "
            "the very difference in treatment that you are looking for."
        )


def gap_table(data: Dataset, attribute: str) -> Section:
    gaps = shown_gaps(data, attribute)
    columns: dict[str, str | Field] = {"Group": "group", "Against": "reference"}
    columns["In the model"] = counts("total", "group_total")
    if not _only_numbers(data):
        columns["With a counterpart"] = counts("with_counterpart")
    if not data.target.is_amount:
        columns |= {
            "Overall gap in points": column("raw", words.points),
            "Unexplained, in points": column("difference", words.points),
            "95% interval": interval(words.points),
            "Odds ratio": column("odds_ratio", words.decimal),
            "Its interval": interval(words.decimal, "odds_"),
        }
    elif data.settings.log or data.target.is_log:
        gaps = gaps.assign(raw_percent=100 * np.expm1(gaps["raw"]))
        columns |= {
            "Overall gap in percent": column("raw_percent", words.tenths),
            "Unexplained, in percent": column("percent", words.tenths),
            "95% interval": interval(words.tenths, "percent_"),
        }
    else:
        columns |= {
            "Overall gap": column("raw", words.amount),
            "Unexplained": column("difference", words.amount),
            "95% interval": interval(words.amount),
        }
    columns |= {"p, corrected": column("p_adjusted", words.p_value), "Evidence": "verdict"}
    held = f"Each group against its reference, with {words.in_a_list(control_names(data, None))} held fixed."
    sentence = held + words.hidden_but_clear(gaps) if len(gaps) else NOTHING_TO_COMPARE
    people = adjusted_model(data, attribute).people
    warning = " ".join(_many_left_out(data, gaps))
    notes = ([OF_EVERYONE_NOTE] if gaps[OF_EVERYONE].any() else []) + hidden_notes(data, gaps)
    tested = adjusted_gaps(data)["p_value"].count()
    if tested > len(gaps):
        notes.append(f"Here p is corrected for {tested:,} adjusted gaps, by every protected column and combination.")
    return Section(f"Adjusted gaps by {attribute}", sentence, gaps, columns, people, notes=notes, warning=warning)


def fit(data: Dataset, attribute: str) -> Section:
    model = adjusted_model(data, attribute)
    columns: Columns = {"Measure": "measure", "Value": column("value", lambda value: f"{value:,.6g}")}
    sentence = (
        "How much of the outcome the groups and the controls describe. A poor fit leaves much room for other causes."
    )
    return Section(f"The fit of the model by {attribute}", sentence, model.fit, columns, model.people)


def coefficients(data: Dataset, attribute: str) -> Section:
    model = adjusted_model(data, attribute)
    table = model.coefficients
    hidden = too_few(data, table["total"])
    for _, levels in table.dropna(subset="total").groupby("control"):  # the totals would give away a lone hidden level
        if 0 < levels.loc[hidden[levels.index], "total"].sum() < data.min_cell:
            hidden[levels.loc[~hidden[levels.index], "total"].nsmallest(1).index] = True
    table = blanked(table, hidden)
    columns: Columns = {
        "Column": "control",
        "Term": "term",
        "People": column("total", words.count),
        "Coefficient": column("value", words.amount),
        "95% interval": interval(words.amount),
    }
    scale = "log odds" if not data.target.is_amount else "logarithms" if data.settings.log else "the target's own unit"
    sentence = f"Each value of a category is set against its first, in {scale}. A curve's terms have no meaning alone."
    notes = hidden_notes(data, table)
    return Section(f"Coefficients of the model by {attribute}", sentence, table, columns, model.people, notes=notes)


def findings(data: Dataset) -> list[Finding]:
    rows = leading(pd.concat([shown_gaps(data, attribute) for attribute in data.groups], ignore_index=True))
    if not rows:
        return []
    gap = rows[0]
    told = _explanation(data, gap)
    sentence = " ".join([told.sentence, *cautions(data, gap)])
    people = adjusted_model(data, gap["attribute"]).people
    if gap["verdict"] == UNCLEAR:
        is_mostly_explained = abs(gap["difference"]) < _MOST * abs(gap["raw"])
        heading = "no clear gap remains" if is_mostly_explained else "chance could explain the gap"
        heading = f"Like for like, {heading} for {words.group_name(gap)}"
        return [Finding(heading, sentence, "adjusted", people, glance=told.glance)]
    if gap["verdict"] != CLEAR:
        return [Finding("Like for like, the data cannot tell whether a gap remains", sentence, "adjusted", people)]
    return [Finding(f"Like for like: {told.headline}", sentence, "adjusted", people, gap["p_adjusted"], told.glance)]


def _table(data: Dataset) -> pd.DataFrame:
    return adjusted_gaps(data)


TOPIC = Topic(
    chapter, METHOD, lambda data: bool(data.settings.controls), findings, {"adjusted": Command(_table, chapter)}
)
