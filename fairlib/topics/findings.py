"""The few things that matter most, in plain sentences."""

from dataclasses import replace

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.groups import group_rates
from fairlib.analysis.verdicts import CLEAR, TOO_FEW
from fairlib.render import words
from fairlib.render.hiding import HIDDEN_VERDICT, hide
from fairlib.render.section import Finding
from fairlib.study.dataset import Dataset
from fairlib.study.few import as_shown
from fairlib.study.role_notes import undecided
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics import QUESTIONS
from fairlib.topics.main_gap import STANDS_ALONE, main_gap
from fairlib.topics.topic import findings_or_reason, topic

_MOST_FINDINGS = 5
_DETAILS = (
    "model",
    "splits",
    "strata",
    "pay",
)  # where there are too many findings, these join the gap that they belong with


def main_findings(data: Dataset) -> list[Finding]:
    """About five: the largest supported gap first, and what could not be judged last."""
    data = as_shown(data).replace(rate=None, all_columns=False)
    asked = [key for key in QUESTIONS if topic(key).applies(data)]
    main, *others = [finding for key in asked for finding in findings_or_reason(data, key, topic(key).findings)]
    if not (group_gaps(data)["verdict"] == CLEAR).any() and main_gap(data) is None:
        others = list(map(_on_its_own, others))
    others += _not_judged(data)
    for detail in [finding for finding in others if finding.chapter in _DETAILS]:
        if 1 + len(others) > _MOST_FINDINGS:
            others.remove(detail)
            main = replace(main, sentence=f"{main.sentence}\n{detail.sentence}")
    return [main, *others]


def _on_its_own(finding: Finding) -> Finding:
    """Where no gap is clear, a further search needs stronger evidence to set a heading."""
    if finding.p_adjusted is None or finding.p_adjusted < STANDS_ALONE:
        return finding
    doubt = "No gap between groups is clear, though, and among all of this audit's tests one such result can be chance."
    glance = finding.glance and replace(finding.glance.doubted("clear in its own table only"), figure="A lead")
    return replace(
        finding, heading="A lead to check on new data", sentence=f"{finding.sentence} {doubt}", glance=glance
    )


def _not_judged(data: Dataset) -> list[Finding]:
    rates, gaps = (table[table["rate"] == data.statistics[0]] for table in (group_rates(data), group_gaps(data)))
    apart = rates[rates["attribute"].isin(list(data.groups)) & ~rates["compared"] & (rates["total"] > 0)]
    parts = [
        f"By {attribute}, {words.people(own['total'].sum())} could not be compared: {words.in_a_list(own['group'], 4)}."
        for attribute, own in apart.groupby("attribute", sort=False)
    ]
    too_few = gaps.loc[hide(data, gaps)["verdict"].isin([TOO_FEW, HIDDEN_VERDICT]), "group"]
    if len(too_few):
        parts.insert(
            0,
            f"With under {SMALL_GROUP} people on a side, there are too few to tell for {words.in_a_list(too_few, 4)}.",
        )
    parts += undecided(data.having(data.target), data.target)
    everyone = data.with_everyone()
    if set_aside := everyone.people - data.people:
        whom = "; or ".join(map(str, data.set_aside))
        parts.append(f"No figure counts {words.people(set_aside)} whose outcomes a total would give away: {whom}.")
    if left_out := data.trail[0].people - everyone.people:
        causes = "Filters, blanks and zero weights" if data.settings.weight else "Filters and blanks"
        parts.append(f"{causes} leave out {words.people(left_out)} of {words.count(data.trail[0].people)}.")
    return [Finding("What could not be judged", " ".join(parts), "rates")] if parts else []
