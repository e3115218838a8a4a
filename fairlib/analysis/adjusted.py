"""Gaps between people who are alike in any number of controls, and what accounts for the rest of the raw gap."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fairlib.analysis.controls import CannotFitError, control_names
from fairlib.analysis.group_model import GroupModel, attribute_named, group_model, reference_for, takes_logarithm
from fairlib.analysis.model_details import coefficients, fit_measures, strong_proxies
from fairlib.analysis.verdicts import AVERAGED, UNTESTED, verdicts
from fairlib.errors import InputError
from fairlib.stats.adjusted_amounts import Tested, parts_of_gap
from fairlib.stats.significance import holm
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.study.results import result

UNEXPLAINED = "(unexplained)"
_NAMES = ["attribute", "group", "reference"]
_COUNTS = ["people", "total", "reference_total", "with_counterpart", "reference_with_counterpart"]
_FIGURES = ["raw", "difference", "low", "high", "p_value", "odds_ratio", "odds_low", "odds_high"]
_PERCENTS = {"percent": "difference", "percent_low": "low", "percent_high": "high"}
_ORDER = [*_NAMES, *_COUNTS, *_FIGURES[:4], *_PERCENTS, *_FIGURES[5:], "p_value", "p_adjusted", "verdict"]
Names = Sequence[str] | str | None


class _Choices(NamedTuple):
    references: tuple[tuple[str, str | None], ...]  # for each attribute
    controls: tuple[str, ...]
    log: bool
    linear: bool
    every_attribute: bool


@dataclass(frozen=True)
class AdjustedModel:
    """What lies behind one attribute's adjusted gaps."""

    people: People
    coefficients: pd.DataFrame  # control, term, total, value, low, high; in log odds for a yes-or-no outcome
    fit: pd.DataFrame  # measure, value
    proxies: dict[str, float]  # the controls that strongly reveal the group, strongest first, with their scores


def adjusted_gaps(
    data: Dataset, controls: Names = None, log: bool | None = None, linear: bool | None = None, attributes: Names = None
) -> pd.DataFrame:
    """Each group against its reference, among people who are alike in the controls.

    An amount is fitted by least squares. With `log`, `raw`, `difference`, `low` and `high` are in log points, and
    `percent` is the gap as a share of the reference's amount. A yes-or-no outcome is fitted by a logit, and
    `difference` is the mean change in probability. A number enters as a curve, or with `linear` as a straight line.
    """
    return _gaps(data, _choices(data, controls, log, linear, attributes))


def explain_gap(
    data: Dataset, controls: Names = None, log: bool | None = None, linear: bool | None = None, attributes: Names = None
) -> pd.DataFrame:
    """Each raw gap of `adjusted_gaps` in parts that add up to it: one for each control, and `(unexplained)`."""
    return _parts(data, _choices(data, controls, log, linear, attributes))


def adjusted_model(
    data: Dataset, attribute: str, controls: Names = None, log: bool | None = None, linear: bool | None = None
) -> AdjustedModel:
    """The people, coefficients, fit and proxies of one attribute's model."""
    return _details(data, _choices(data, controls, log, linear, attribute))


def _choices(data: Dataset, controls: Names, log: bool | None, linear: bool | None, attributes: Names) -> _Choices:
    wanted = data.attributes if attributes is None else [attributes] if isinstance(attributes, str) else attributes
    names = dict.fromkeys(attribute_named(data, name) for name in wanted)
    return _Choices(
        tuple((name, reference_for(data, name)) for name in names),
        control_names(data, controls),
        takes_logarithm(data, log),
        bool(data.settings.linear if linear is None else linear),
        attributes is None,
    )


def _models(data: Dataset, choices: _Choices) -> Iterator[tuple[str, GroupModel]]:
    """Unless it was asked for by name, an attribute that has no model is passed over while another has one."""
    refusals = []
    for attribute, reference in choices.references:
        try:
            yield attribute, group_model(data, attribute, reference, choices.controls, choices.log, choices.linear)
        except InputError as error:
            is_intersection = len(data.attributes[attribute]) > 1
            if not choices.every_attribute or not (is_intersection or isinstance(error, CannotFitError)):
                raise
            refusals.append(error)
    if refusals and len(refusals) == len(choices.references):
        raise refusals[0]


def _names(attribute: str, model: GroupModel, group: int) -> tuple[str, str, str]:
    return attribute, model.sample.groups[group], model.sample.groups[model.reference]


def _table(rows: list[tuple[Any, ...]], types: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(types)).astype(types)


@result()
def _gaps(data: Dataset, choices: _Choices) -> pd.DataFrame:
    rows = []
    for attribute, model in _models(data, choices):
        base = model.reference
        for group, (gap, log_odds) in model.gaps.items():
            counterparts = model.with_counterpart(group, base), model.with_counterpart(base, group)
            counts = model.totals.sum(), model.totals[group], model.totals[base], *counterparts
            with np.errstate(over="ignore"):  # a control that nearly decides the outcome leaves no upper limit
                odds = np.exp(log_odds[:3])
            rows.append((*_names(attribute, model, group), *counts, model.raw[group], *gap, *odds))
    gaps = _table(rows, dict.fromkeys(_NAMES, "str") | dict.fromkeys(_COUNTS, "int64") | dict.fromkeys(_FIGURES, float))
    if data.averaged:
        gaps[["low", "high", "p_value"]] = np.nan
    in_logs = choices.log or (data.target.is_amount and data.target.is_log)
    for percent, column in _PERCENTS.items():
        gaps[percent] = 100 * np.expm1(gaps[column]) if in_logs else np.nan
    gaps["p_adjusted"] = holm(gaps["p_value"])
    gaps["verdict"] = AVERAGED if data.averaged else np.where(gaps["difference"].isna(), UNTESTED, verdicts(gaps))
    return gaps[_ORDER]


@result()
def _parts(data: Dataset, choices: _Choices) -> pd.DataFrame:
    rows = []
    for attribute, model in _models(data, choices):
        for group, (gap, _) in model.gaps.items():
            parts = zip((*choices.controls, UNEXPLAINED), (*_explained(model, group, gap), gap), strict=True)
            rows += [(*_names(attribute, model, group), name, *part[:3]) for name, part in parts]
    table = _table(rows, dict.fromkeys([*_NAMES, "part"], "str") | dict.fromkeys(["value", "low", "high"], float))
    if data.averaged:
        table[["low", "high"]] = np.nan
    return table


def _explained(model: GroupModel, group: int, gap: Tested) -> list[Tested]:
    terms = model.sample.terms
    if np.isnan(gap.value) or not terms:
        return [Tested()] * len(terms)
    parts = parts_of_gap(model.linear, [term.columns for term in terms], group, model.reference)
    if model.decisions is None:
        return parts
    # Least squares and the logit leave slightly different gaps. The controls share that by the size of their parts.
    values = np.array([part.value for part in parts])
    sizes = abs(values) if values.any() else np.ones(len(values))
    shifts = (model.raw[group] - gap.value - values.sum()) * sizes / sizes.sum()
    return [
        Tested(part.value + shift, part.low + min(shift, 0), part.high + max(shift, 0))
        for part, shift in zip(parts, shifts, strict=True)
    ]


@result()
def _details(data: Dataset, choices: _Choices) -> AdjustedModel:
    ((attribute, model),) = _models(data, choices)
    people, table = model.sample.people, coefficients(model, attribute)
    if model.decisions and model.decisions.settled:
        people = people.under(
            f"{model.decisions.settled:,.0f} of those counted are in categories where everyone has the same outcome, "
            "which show no gap and add nothing to an odds ratio."
        )
    if data.averaged:
        table[["low", "high"]] = np.nan
    return AdjustedModel(people, table, fit_measures(model, data.averaged), strong_proxies(model))
