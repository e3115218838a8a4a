"""The few things that matter most, in plain sentences."""

from dataclasses import replace

import pandas as pd

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.groups import SMALL_GROUP, group_rates, rate_names
from fairlib.analysis.verdicts import CLEAR, TOO_FEW, UNCLEAR, best_supported
from fairlib.errors import listed
from fairlib.render import words
from fairlib.render.hiding import HIDDEN_VERDICT, hide
from fairlib.render.notes import people_in
from fairlib.render.section import Finding
from fairlib.render.tables import HIDDEN
from fairlib.study.dataset import Dataset
from fairlib.topics import impact, proxies, rates, strata, subgroups

_MOST_FINDINGS = 5
_STANDS_ALONE = (
    0.005  # the gaps use up nearly all of an audit's 5% risk of a false alarm, and leave this to each search
)


def main_findings(data: Dataset) -> list[Finding]:
    """Up to five: the largest supported gap first, and what could not be judged last."""
    data = data.replace(rate=None, all_columns=False)
    gaps = hide(data, group_gaps(data))
    primary = gaps[gaps["rate"] == rate_names(data)[0]]
    main, details = _gap(data, primary), _errors(data, gaps)
    if data.settings.within and len(pooled := strata.pooled_gaps(data)):
        heading = f"Like for like, within {data.settings.within}"
        details.append(Finding(heading, " ".join(strata.summary(data, pooled)).strip(), "strata"))
    others = [*impact.findings(data), *proxies.findings(data), *subgroups.findings(data), *_not_judged(data, primary)]
    if not (gaps["verdict"] == CLEAR).any():
        others = list(map(_on_its_own, others))
    while 1 + len(details) + len(others) > _MOST_FINDINGS:  # keep them, as part of the gap they belong with
        main = replace(main, sentence=f"{main.sentence}\n{details.pop(0).sentence}")
    return [main, *details, *others]


def _on_its_own(finding: Finding) -> Finding:
    """Where no gap is clear, a further search needs stronger evidence to set a heading."""
    if finding.p_adjusted is None or finding.p_adjusted < _STANDS_ALONE:
        return finding
    doubt = "No gap between groups is clear, though, and among all of this audit's tests one such result can be chance."
    return replace(finding, heading="A lead to check on new data", sentence=f"{finding.sentence} {doubt}")


def _gap(data: Dataset, gaps: pd.DataFrame) -> Finding:
    """A gap by one column is plainer than one by the intersection, so it leads if it is clear."""
    single = gaps[gaps["attribute"].isin(list(data.groups))]
    leading = single if (single["verdict"] == CLEAR).any() or (gaps["verdict"] != CLEAR).all() else gaps
    gap = best_supported(leading[~leading[HIDDEN]])
    attribute = next(iter(data.groups)) if gap is None else gap["attribute"]
    people, sentence = people_in(data, attribute, rate_names(data)[0]), rates.headline(data, leading)
    if data.backwards:
        return Finding("The prediction runs the other way", f"{data.backwards}\n{sentence}", "model", people)
    heading = _without_a_gap(leading) if gap is None else f"The main gap: {words.gap_headline(data, gap)}"
    return Finding(heading, sentence, "rates", people)


def _without_a_gap(gaps: pd.DataFrame) -> str:
    if gaps.empty:
        return "Nothing to compare"
    if (gaps["verdict"] == CLEAR).any():
        return "A clear gap, in a group whose figures are hidden"
    if (gaps["verdict"] == UNCLEAR).any():
        return "No clear gap"
    return TOO_FEW if gaps["verdict"].isin([TOO_FEW, HIDDEN_VERDICT]).all() else "The gap could not be tested"


def _errors(data: Dataset, gaps: pd.DataFrame) -> list[Finding]:
    """The error that harms the person comes first."""
    for rate in ("fpr", "fnr") if data.adverse else ("fnr", "fpr"):
        single = gaps[(gaps["rate"] == rate) & gaps["attribute"].isin(list(data.groups)) & ~gaps[HIDDEN]]
        if (gap := best_supported(single)) is not None:
            people = people_in(data, gap["attribute"], rate)
            heading = f"The model's errors differ by {gap['attribute']}"
            return [Finding(heading, rates.headline(data, single), "model", people)]
    return []


def _not_judged(data: Dataset, gaps: pd.DataFrame) -> list[Finding]:
    table = group_rates(data)
    table = table[(table["rate"] == rate_names(data)[0]) & table["attribute"].isin(list(data.groups))]
    apart = table[~table["compared"] & (table["total"] > 0)]
    parts = [
        f"By {attribute}, {words.people(own['total'].sum())} could not be compared: {listed(own['group'], 4)}."
        for attribute, own in apart.groupby("attribute", sort=False)
    ]
    too_few = gaps.loc[gaps["verdict"].isin([TOO_FEW, HIDDEN_VERDICT]), "group"]
    if len(too_few):
        parts.insert(
            0, f"With under {SMALL_GROUP} people on a side, there are too few to tell for {listed(too_few, 4)}."
        )
    if left_out := data.trail[0].people - data.people:
        parts.append(f"Filters and blanks leave out {words.people(left_out)} of {words.count(data.trail[0].people)}.")
    return [Finding("What could not be judged", " ".join(parts), "rates")] if parts else []
