"""The figures of a pay gap report: gaps as a share of the reference's pay, quartiles, and each group's spread."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from fairlib.analysis.groups import stack
from fairlib.analysis.pay_reference import pay_reference
from fairlib.analysis.payroll import AVERAGES, Payroll, of_pay, payroll
from fairlib.errors import InputError
from fairlib.stats.effective import Sampled
from fairlib.stats.intervals import divide, wilson
from fairlib.stats.means import Means
from fairlib.stats.moments import Moments, evident_skewness
from fairlib.stats.ranks import median_with_interval, percentiles, shares_in_bands, weighted_percentiles
from fairlib.stats.ratios import ratio_interval
from fairlib.stats.survey_amounts import (
    Bounded,
    shared_skewness,
    weighted_mean,
    weighted_median,
    weighted_share_above_zero,
)
from fairlib.study.dataset import Dataset

ALL = "(all)"
PAY_FIGURES = ("mean", "median")
VARIABLE_FIGURES = ("variable_mean", "variable_median", "variable_share")
FLAGGED_FIGURES = ("mean", "variable_mean")
FLAG_FROM = 0.05 - 1e-12  # so that rounding cannot take a gap of exactly 5% under the line
QUARTILES = 4
PERCENTILES = {"p10": 0.1, "p25": 0.25, "median": 0.5, "p75": 0.75, "p90": 0.9}
_Estimates = dict[str, np.ndarray]  # total, events, value, low and high


def pay_gaps(
    data: Dataset, variable: str | None = None, category: str | None = None, hours: str | None = None
) -> pd.DataFrame:
    """A row for each attribute, other group, `category` and `figure`. `gap` is (reference − group) ÷ reference.

    The figures are `mean` and `median` pay, per hour with `hours`. A `variable` column adds `variable_mean` and
    `variable_median`, among those who received any, and `variable_share`. `flagged` marks a category's gap in a mean
    of 5% or more, either way. `low` and `high` are the gap's 95% interval, and `total` the people behind `value`.
    An engine with over 250,000 people gives a seeded sample.
    """
    return _gaps(_with(data, variable=variable, category=category, hours=hours))


def pay_quartiles(data: Dataset, hours: str | None = None) -> pd.DataFrame:
    """A row for each attribute, group and `quartile`, from 1, the lowest paid: its `people`, and their `share` of it.

    People on one rate of pay are shared out between the quartiles that it spans, so `people` need not be whole.
    Only groups that are compared are ranked. Under a weight, each quartile holds a quarter of the weight, and
    `share` is of that.
    """
    return quartiles_among(_with(data, hours=hours), 1)


def _with(data: Dataset, **columns: str | None) -> Dataset:
    chosen = {name: column for name, column in columns.items() if column is not None}
    return data.replace(**chosen) if chosen else data


@of_pay
def _gaps(data: Dataset) -> pd.DataFrame:
    roll, parts = payroll(data), []
    figures = np.array(PAY_FIGURES + VARIABLE_FIGURES if data.settings.variable else PAY_FIGURES, object)
    categories = np.array([ALL, *roll.categories], object)
    for attribute, (_, groups) in roll.groups.items():
        reference = pay_reference(data, attribute)
        if reference is None:
            continue
        base = groups.labels.tolist().index(reference)
        by_figure = [_by_group_and_category(roll, attribute, figure, data.averaged) for figure in figures]
        cells = {name: np.stack([own[name] for own in by_figure], axis=-1) for name in by_figure[0]}
        others = np.flatnonzero(groups.known & (np.arange(len(groups)) != base))
        occurs = (cells["total"][others] + cells["total"][base]).any(axis=-1, keepdims=True)
        occurs[:, 0] = True
        other, category, figure = np.nonzero(np.repeat(occurs, len(figures), axis=-1))
        own = {name: values[others[other], category, figure] for name, values in cells.items()}
        theirs = {name: values[base, category, figure] for name, values in cells.items()}
        names = {"attribute": attribute, "group": groups.labels[others[other]], "reference": reference}
        compared = _compared(own, theirs)
        flagged = (category > 0) & np.isin(figures, FLAGGED_FIGURES)[figure] & (abs(compared["gap"]) >= FLAG_FROM)
        parts.append(
            names | {"category": categories[category], "figure": figures[figure], **compared, "flagged": flagged}
        )
    if not parts:
        raise InputError("No protected column has a group to compare. Choose another, or fill in its blanks.")
    return stack(parts)


def _compared(own: _Estimates, theirs: _Estimates) -> dict[str, np.ndarray]:
    low, high = ratio_interval(*((side["value"], side["low"], side["high"]) for side in (own, theirs)))
    gap = divide(theirs["value"] - own["value"], theirs["value"].clip(min=0))
    return {
        "value": own["value"],
        "reference_value": theirs["value"],
        "gap": gap,
        "low": 1 - high,
        "high": 1 - low,
        "events": own["events"],
        "total": own["total"].astype(np.int64),
        "reference_events": theirs["events"],
        "reference_total": theirs["total"].astype(np.int64),
    }


def _by_group_and_category(roll: Payroll, attribute: str, figure: str, averaged: bool) -> _Estimates:
    """Arrays of groups by categories, with all categories together first."""
    ids, groups = roll.groups[attribute]
    among, width = roll.among(figure), len(roll.categories) + 1
    amounts, people = (roll.pay if figure in PAY_FIGURES else roll.variable)[among], roll.people[among]

    def estimate(cell: np.ndarray, size: int) -> _Estimates:
        total = np.bincount(cell, people, size)
        if roll.sampled:
            return _under_design(roll.sampled, figure, cell, amounts, np.flatnonzero(among), total)
        if figure == "variable_share":
            events = np.bincount(cell[amounts > 0], people[amounts > 0], size)
            low, high = wilson(events, total)
            return {"events": events, "total": total, "value": divide(events, total), "low": low, "high": high}
        if figure.endswith("mean"):
            return _means(cell, amounts, people, total, averaged)
        found = np.full((size, 3), np.nan)
        for place, rising in () if averaged else _rising_in_each(cell, amounts):
            found[place] = median_with_interval(amounts[rising], people[rising])
        value, low, high = found.T
        return {"events": np.full(size, np.nan), "total": total, "value": value, "low": low, "high": high}

    whole = {name: values[:, None] for name, values in estimate(ids[among], len(groups)).items()}
    if not roll.categories:
        return whole
    divided = estimate((ids * width + roll.category)[among], len(groups) * width)
    return {name: np.hstack([whole[name], divided[name].reshape(-1, width)[:, :-1]]) for name in whole}


def _under_design(
    sampled: Sampled, figure: str, cell: np.ndarray, amounts: np.ndarray, rows: np.ndarray, total: np.ndarray
) -> _Estimates:
    """`total` and `events` stay real people."""
    events = np.full(len(total), np.nan)
    estimate: Callable[[Sampled, np.ndarray, np.ndarray], Bounded] = weighted_median
    if figure == "variable_share":
        estimate, events = weighted_share_above_zero, np.bincount(cell, amounts > 0, len(total))
    elif figure.endswith("mean"):
        estimate = partial(weighted_mean, skewness=shared_skewness(sampled, amounts, rows, cell))
    found = np.full((len(total), 3), np.nan)
    for place, rising in _rising_in_each(cell, amounts):
        found[place] = estimate(sampled, amounts[rising], rows[rising])
    value, low, high = found.T
    return {"events": events, "total": total, "value": value, "low": low, "high": high}


def _means(cell: np.ndarray, amounts: np.ndarray, people: np.ndarray, total: np.ndarray, averaged: bool) -> _Estimates:
    def summed(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell, people * values, len(total))

    mean = summed(amounts) / np.maximum(total, 1)
    offsets = amounts - mean[cell]
    moments = Moments.from_sums(total, summed(offsets), summed(offsets**2), summed(offsets**3))
    moments = Moments(total, mean, moments.scatter, moments.cubes)
    skewness = evident_skewness(total.sum(), moments.scatter.sum(), moments.cubes.sum())
    return dict(Means(moments, skewness=float(skewness), averaged=averaged).describe())


def _rising_in_each(cell: np.ndarray, amounts: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each cell that occurs, with its entries from the lowest amount up."""
    order = np.lexsort((amounts, cell))
    places, starts = np.unique(cell[order], return_index=True)
    return zip(places.tolist(), np.split(order, starts[1:]), strict=False)


def _own_pay(data: Dataset) -> Payroll:
    if data.averaged:
        raise InputError(f"People cannot be ranked by pay. {AVERAGES}")
    return payroll(data)


@of_pay
def quartiles_among(data: Dataset, fewest: int) -> pd.DataFrame:
    """Only the people in groups of at least `fewest` are ranked."""
    roll, parts = _own_pay(data), []
    for attribute, (ids, groups) in roll.groups.items():
        paid = roll.among("mean")
        ranked = groups.known & (np.bincount(ids[paid], roll.people[paid], len(groups)) >= fewest)
        among = paid & ranked[ids]
        _, rate = np.unique(roll.pay[among], return_inverse=True)
        shares = shares_in_bands(np.bincount(rate, roll.weights[among]), QUARTILES, whole=not data.settings.weight)
        people, weight = (
            np.column_stack([np.bincount(ids[among], own * each[among], len(groups)) for own in shares[rate].T])[ranked]
            for each in (roll.people, roll.weights)
        )
        total = np.broadcast_to(people.sum(axis=0).round(), people.shape)
        parts.append(
            {
                "attribute": attribute,
                "group": np.repeat(groups.labels[ranked], QUARTILES),
                "quartile": np.tile(np.arange(1, QUARTILES + 1), len(people)),
                "people": people.ravel().round(9),
                "total": total.ravel().astype(np.int64),
                "share": divide(weight, weight.sum(axis=0) if data.settings.weight else total).ravel(),
            }
        )
    return stack(parts)


@of_pay
def pay_spread(data: Dataset) -> pd.DataFrame:
    """A row for each attribute and group that is compared, with its `total` people and percentiles of their pay."""
    roll, parts = _own_pay(data), []
    paid, shares = roll.among("mean"), np.array(list(PERCENTILES.values()))
    pay, people, weights = roll.pay[paid], roll.people[paid], roll.weights[paid]
    at_shares = weighted_percentiles if data.settings.weight else percentiles
    for attribute, (ids, groups) in roll.groups.items():
        found = np.full((len(groups), len(shares)), np.nan)
        for group, rising in _rising_in_each(ids[paid], pay):
            found[group] = at_shares(pay[rising], weights[rising], shares)
        total = np.bincount(ids[paid], people, len(groups)).astype(np.int64)
        shown = groups.known & (total > 0)
        parts.append(
            {"attribute": attribute, "group": groups.labels[shown], "total": total[shown]}
            | dict(zip(PERCENTILES, found[shown].T, strict=True))
        )
    return stack(parts)
