"""The raises that would close an adjusted pay gap, and what a smaller budget would leave of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from fairlib.analysis.controls import control_names
from fairlib.analysis.group_model import GroupModel, attribute_named, group_model, takes_logarithm
from fairlib.analysis.pay_reference import pay_reference
from fairlib.analysis.sampled import sampled_rows
from fairlib.errors import InputError, quoted
from fairlib.stats.adjusted_amounts import GROUPS, group_contrast
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.limits import SMALL_GROUP
from fairlib.table.rows import FrameRows

BUDGET_STEPS = 20
_MOST_ROUNDS = 100
_CLOSED = 1e-9  # in log points


@dataclass(frozen=True)
class _Plan:
    """The arrays are of the people who are paid less than expected, in a group that is."""

    model: GroupModel
    rows: np.ndarray  # in the model
    group: np.ndarray
    people: np.ndarray
    weights: np.ndarray
    pay: np.ndarray
    shortfall: np.ndarray  # in log points
    closing: np.ndarray  # the rises in log pay that close every gap

    def rises(self, budget: float | None) -> np.ndarray:
        """Everyone is lifted to the same distance below their expected pay, as near to it as the budget allows."""
        if budget is None or budget >= self.cost(self.closing):
            return self.closing

        def up_to(distance: float) -> np.ndarray:
            return np.clip(self.shortfall - distance, 0, self.closing)

        distance = scipy.optimize.brentq(lambda at: self.cost(up_to(at)) - budget, 0, self.shortfall.max(), xtol=1e-14)
        return up_to(distance + 1e-13)  # never over the budget

    def cost(self, rises: np.ndarray) -> float:
        return float((self.weights * self.pay) @ np.expm1(rises))


def pay_raises(
    data: Dataset, controls: Sequence[str] | None = None, budget: float | None = None, attribute: str | None = None
) -> pd.DataFrame:
    """A row for each person of a lower-paid group whose pay is below what their controls predict, furthest first.

    `row` is the position in the table as read, from 0. The raises close the adjusted gap in log pay, or as much of it
    as `budget` allows, so those who are only a little below may get none.
    """
    budget = data.settings.budget if budget is None else budget
    if budget is not None and not budget >= 0:
        raise InputError(f"The budget is {budget}. Give an amount of 0 or more, or none to close the whole gap.")
    if reason := why_no_list(data):
        raise InputError(reason)
    if not isinstance(data.rows, FrameRows):
        raise InputError(
            "A list of raises names rows by position, which a table on disk or in an engine does not have. "
            "Load the payroll into memory, as a file or a pandas frame."
        )
    plan = _plan(data, *_choices(data, attribute, controls))
    sample = plan.model.sample
    table = {
        "row": sample.rows.positions[sample.used][plan.rows],
        "group": np.array(sample.groups)[plan.group],
        "pay": plan.pay,
        "expected": plan.pay * np.exp(plan.shortfall),
        "raise": plan.pay * np.expm1(plan.rises(budget)),
    }
    return pd.DataFrame(table).iloc[np.argsort(-plan.shortfall, kind="stable")].reset_index(drop=True)


def why_no_list(data: Dataset) -> str | None:
    """Why the rows are not single people, if they are not."""
    settings = data.settings
    if many := settings.count or settings.weight:
        return (
            f"Raises are for single people, but each row stands for as many as {quoted(many)} says. "
            "Use a table with a row for each person."
        )
    if data.sampling and settings.cluster and sampled_rows(data.sampling, data.rows.at_hand()).is_clustered:
        return (
            f"Raises are for single people, but rows that share {quoted(settings.cluster)} may be one person. "
            "Keep one row for each person, such as the latest month, and choose no cluster."
        )
    return None


def raise_costs(
    data: Dataset, attribute: str | None = None, controls: Sequence[str] | None = None, budget: float | None = None
) -> pd.DataFrame:
    """For even steps of `budget` up to the whole cost, each group's adjusted gap that is left, in `percent`.

    `raised` counts the group's people who get a raise, and `cost` is what they get. Given a `budget`, the table has
    only that step, or the whole cost if that is less.
    """
    return _costs(data, _choices(data, attribute, controls), budget)


def share_of_payroll(data: Dataset, attribute: str) -> float:
    """The whole cost, over the pay of everyone in the model."""
    plan = _plan(data, *_choices(data, attribute, None))
    return plan.cost(plan.closing) / float(plan.model.sample.weights @ _pay(data, plan.model))


def main_recipient(data: Dataset, attribute: str) -> tuple[str, float]:
    """The group whose raises cost most, and its share of the whole cost."""
    plan = _plan(data, *_choices(data, attribute, None))
    costs = np.bincount(plan.group, plan.weights * plan.pay * np.expm1(plan.closing))
    return plan.model.sample.groups[int(costs.argmax())], float(costs.max() / costs.sum())


def people_doubled(data: Dataset, attribute: str) -> int:
    """How many people's pay the whole of the raises would more than double."""
    plan = _plan(data, *_choices(data, attribute, None))
    return int(plan.people[plan.closing > np.log(2)].sum())


_Choices = tuple[str, str | None, tuple[str, ...], bool]


def _choices(data: Dataset, attribute: str | None, controls: Sequence[str] | None) -> _Choices:
    if not data.target.is_amount:
        raise InputError(f"Raises need an amount, but {quoted(data.target.column)} is yes or no. Choose pay as target.")
    if data.averaged:
        raise InputError("Raises need each person's pay, but these rows are averages. Use a row for each person.")
    name = attribute_named(data, attribute or next(iter(data.groups)))
    return name, pay_reference(data, name), control_names(data, controls), data.settings.linear


@result()
def _costs(data: Dataset, choices: _Choices, only: float | None) -> pd.DataFrame:
    plan = _plan(data, *choices)
    model, whole = plan.model, plan.cost(plan.closing)
    groups = model.sample.groups
    budgets = np.unique(np.linspace(0, whole, BUDGET_STEPS + 1)) if only is None else [np.clip(only, 0, whole)]
    pulls = {other: _pull(model, model.contrast(other), plan.rows) for other in model.others}
    rows = []
    for budget in budgets:
        rises = plan.rises(budget)
        for other, pull in pulls.items():
            left = model.gaps[other][0].value + pull @ rises
            percent = 0.0 if abs(left) < 10 * _CLOSED else 100 * np.expm1(left)
            # Where the reference is the lower-paid group, its raises are what closes the gap.
            own = np.where(np.isin(plan.group, [other, model.reference]), rises, 0)
            raised = int(plan.people[own > 0].sum())
            rows.append((budget, groups[other], groups[model.reference], percent, raised, plan.cost(own)))
    return pd.DataFrame(rows, columns=["budget", "group", "reference", "percent", "raised", "cost"])


@result()
def _plan(data: Dataset, attribute: str, reference: str | None, controls: tuple[str, ...], linear: bool) -> _Plan:
    model = group_model(data.without_prediction(), attribute, reference, controls, takes_logarithm(data, True), linear)
    sample, design, fit = model.sample, model.design, model.linear
    if sample.rows.people < data.having(data.target).people:
        raise InputError("The cost of raises needs every row, and this table is sampled. Load the payroll into memory.")
    standard = _standard(model)
    contrasts = {group: group_contrast(design, group, standard) for group in range(len(sample.groups))}
    gaps = np.array(
        [
            contrast @ fit.coefficients if group != standard and fit.equations.determines(contrast) else 0.0
            for group, contrast in contrasts.items()
        ]
    )
    group = design.levels[GROUPS].take(design.cell)
    shortfall = -fit.residuals - gaps[group]
    rows = np.flatnonzero((gaps[group] < -_CLOSED) & (shortfall > _CLOSED))
    group, shortfall = group[rows], shortfall[rows]
    pulls = {lower: _pull(model, contrasts[lower], rows) for lower in np.unique(group)}
    pay = _pay(data, model)[rows]
    closing = _closing(gaps, pulls, group, shortfall)
    return _Plan(model, rows, group, sample.heads[rows], sample.weights[rows], pay, shortfall, closing)


def _pay(data: Dataset, model: GroupModel) -> np.ndarray:
    amounts = model.sample.rows.column(data.target.column).numbers()[model.sample.used].astype(float)
    return np.exp(amounts) if data.target.is_log else amounts


def _standard(model: GroupModel) -> int:
    """The group that others are raised to: the reference, unless there are two and the other is better paid."""
    large = [group for group in model.others if model.totals[group] >= SMALL_GROUP]
    rivals = model.others if len(model.others) == 1 else large
    return rivals[0] if len(rivals) == 1 and model.gaps[rivals[0]][0].value > 0 else model.reference


def _pull(model: GroupModel, contrast: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """How far a gap moves for a rise of one in each of these rows' log pay."""
    return (model.linear.equations.influence(contrast) * model.sample.weights)[rows]


def _closing(gaps: np.ndarray, pulls: dict[int, np.ndarray], group: np.ndarray, shortfall: np.ndarray) -> np.ndarray:
    """One group's raises move the others' gaps a little, so each is solved in turn until none changes."""
    rises = np.zeros(len(group))
    for _ in range(_MOST_ROUNDS):
        before = rises.copy()
        for lower, pull in pulls.items():
            own = group == lower
            rises[own] = _rises_for(-gaps[lower] - pull[~own] @ rises[~own], pull[own], shortfall[own])
        if abs(rises - before).max(initial=0) < _CLOSED:
            break
    return rises


def _rises_for(wanted: float, pull: np.ndarray, shortfall: np.ndarray) -> np.ndarray:
    """The rises, furthest below first, that move a gap this far. Nobody goes past their expected pay."""

    def up_to(distance: float) -> np.ndarray:
        return np.maximum(shortfall - distance, 0)

    if wanted <= 0:
        return np.zeros(len(shortfall))
    if pull @ shortfall <= wanted:
        return shortfall
    return up_to(scipy.optimize.brentq(lambda distance: pull @ up_to(distance) - wanted, 0, shortfall.max()))
