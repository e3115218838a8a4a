"""One attribute's regression of the outcome on its groups and the controls."""

from functools import cached_property

import numpy as np
import pandas as pd

from fairlib.analysis.controls import CannotFitError, Sample, Term, outcome_of, sample_for
from fairlib.analysis.pay_reference import chosen_reference
from fairlib.errors import InputError, listed, quoted
from fairlib.stats.adjusted_amounts import GROUPS, Tested, amount_gap, group_contrast
from fairlib.stats.adjusted_odds import Decisions
from fairlib.stats.design import Design
from fairlib.stats.regression import Fit, least_squares
from fairlib.stats.survey_fit import under_design
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.labels import find_name, to_label

_TOO_MANY_FOR_CHANCE = 10  # people a side, whose values of a number do not overlap at all


class GroupModel:
    def __init__(self, sample: Sample, reference: int, is_amount: bool) -> None:
        self.sample, self.design, self.reference = sample, sample.design, reference
        self.others = [group for group in range(len(sample.groups)) if group != reference]
        self.in_cells = self.design.by_cell(sample.heads)
        self.totals = self.design.by_level(GROUPS, self.in_cells)
        self.decisions = None if is_amount else Decisions(self.design, sample.outcome, sample.weights, sample.sampled)

    @cached_property
    def linear(self) -> Fit:
        return under_design(least_squares(self.design, self.sample.outcome, self.sample.weights), self.sample.sampled)

    def contrast(self, group: int) -> np.ndarray:
        return group_contrast(self.design, group, self.reference)

    def can_compare(self, group: int) -> bool:
        """Whether the controls leave any way to tell this group's gap from their own effects."""
        everyone = self.decisions.linear if self.decisions and not self.decisions.settled else self.linear.equations
        return everyone.determines(self.contrast(group))

    @cached_property
    def gaps(self) -> dict[int, tuple[Tested, Tested]]:
        """For each other group, its adjusted gap and the logarithm of its odds ratio."""
        gaps = dict.fromkeys(self.others, (Tested(), Tested()))
        for group in filter(self.can_compare, self.others):
            if self.decisions:
                gaps[group] = self.decisions.gap(group, self.reference)
            else:
                gaps[group] = amount_gap(self.linear, self.contrast(group)), Tested()
        return gaps

    @cached_property
    def raw(self) -> np.ndarray:
        sums = self.design.by_level(GROUPS, self.design.by_cell(self.sample.outcome * self.sample.weights))
        means = sums / self.design.by_level(GROUPS, self.design.by_cell(self.sample.weights))
        return means - means[self.reference]

    def with_counterpart(self, group: int, other: int) -> int:
        """The people of a group who share all their categories with someone of the other."""
        job, groups = self._jobs, self.design.levels[GROUPS]
        return int(self.in_cells[(groups == group) & np.isin(job, job[groups == other])].sum())

    @cached_property
    def _jobs(self) -> np.ndarray:
        """A number for each cell's combination of categories."""
        job = np.zeros(len(self.in_cells), np.int64)
        for levels, size in zip(self.design.levels[:GROUPS], self.design.sizes, strict=False):
            job = pd.factorize(job * size + levels)[0]
        return job


def attribute_named(data: Dataset, name: str) -> str:
    return find_name(to_label(name), list(data.attributes), "protected column", "The audit")


def reference_for(data: Dataset, attribute: str) -> str | None:
    return chosen_reference(data, attribute) or data.usual_reference(attribute)


def takes_logarithm(data: Dataset, log: bool | None) -> bool:
    wanted = data.settings.log if log is None else log
    return bool(wanted) and data.target.is_amount and not data.target.is_log


@result()
def group_model(
    data: Dataset, attribute: str, reference: str | None, controls: tuple[str, ...], log: bool, linear: bool
) -> GroupModel:
    for cut in data.attributes[attribute]:
        if cut.column in controls:
            raise CannotFitError(
                f"{quoted(cut.column)} cannot be a control for the gaps by {quoted(attribute)}: "
                "it defines the groups. Leave it out of the controls."
            )
    sample = sample_for(data, attribute, controls, log, linear)
    base = find_name(reference or "", list(data.headcounts(attribute)), "known group", quoted(attribute))
    if base not in sample.groups:
        raise CannotFitError(
            f"Nobody in {quoted(base)}, the reference for {quoted(attribute)}, has the outcome and every control. "
            "Choose another reference, or leave out the control that is blank for them."
        )
    model = GroupModel(sample, sample.groups.index(base), outcome_of(data).is_amount)
    _refuse_other_names(model, attribute)
    return model


def _refuse_other_names(model: GroupModel, attribute: str) -> None:
    if not model.others:
        return
    terms = model.sample.terms
    comparable = any(map(model.can_compare, model.others))
    guilty = [term for term in terms if (term.factor is None or not comparable) and _divides(model, term)]
    if guilty:
        raise InputError(
            f"{quoted(guilty[0].control)} is {quoted(attribute)} under another name: no value of it is shared by the "
            "reference and another group, so nobody can be compared like for like. Leave it out of the controls."
        )
    if not comparable:
        raise InputError(
            f"Together, {listed([term.control for term in terms])} tell the groups of {quoted(attribute)} apart "
            "completely, so nobody can be compared like for like. Choose fewer or coarser controls."
        )


def _divides(model: GroupModel, term: Term) -> bool:
    """Whether this control alone sets the reference apart from every other group."""
    design: Design = model.design
    in_reference = design.levels[GROUPS] == model.reference
    if term.factor is not None:
        levels = design.levels[term.factor]
        return not np.isin(levels[in_reference], levels[~in_reference]).any()
    own_people = model.totals[model.reference]
    if min(own_people, model.totals.sum() - own_people) < _TOO_MANY_FOR_CHANCE:
        return False
    numbers = model.sample.rows.column(term.control).numbers()[model.sample.used]
    own, sampled = in_reference.take(design.cell), model.sample.sampled
    if sampled and min(sampled.clusters_in(own), sampled.clusters_in(~own)) < _TOO_MANY_FOR_CHANCE:
        return False
    of_reference = numbers.compress(own)
    inside = (numbers >= of_reference.min()) & (numbers <= of_reference.max())
    if (inside & ~own).any():
        return False
    # The reference may only be narrow, such as one grade that another group has on either side.
    group = design.levels[GROUPS].take(design.cell)
    return not np.intersect1d(group[numbers < of_reference.min()], group[numbers > of_reference.max()]).size
