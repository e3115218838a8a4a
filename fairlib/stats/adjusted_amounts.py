"""A gap in an amount at equal controls, and the part of the raw gap that each control accounts for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from fairlib.stats.design import Design
from fairlib.stats.regression import Fit
from fairlib.stats.student import t95, two_tails
from fairlib.stats.survey_fit import SurveyFit
from fairlib.stats.welch import SLIGHT_SKEW, widening

GROUPS = -1  # the groups are a design's last factor
_FEWEST_FREEDOM = 4  # with less, a group's own spread is too often far too small
_PEOPLE_PER_OUTLIER, _MOST_OUTLIERS = 50, 10
_ROUNDING = 1e-9  # of the largest coefficient


class Tested(NamedTuple):
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p_value: float = np.nan


def group_contrast(design: Design, group: int, reference: int) -> np.ndarray:
    contrast = np.zeros(design.width)
    contrast[design.starts[-2] + np.array([group, reference])] = 1, -1
    return contrast


def student(value: float, error: float, freedom: float) -> Tested:
    if not error > 0:
        return Tested(value)
    reach = t95(freedom) * error
    return Tested(value, value - reach, value + reach, two_tails(value / error, freedom))


def amount_gap(fit: Fit, contrast: np.ndarray) -> Tested:
    """HC2 errors and Student's t, guarded against skew and outliers as the gap in means is (welch.py, means.py)."""
    if not fit.equations.determines(contrast):
        return Tested()
    influence = fit.equations.influence(contrast)
    gap, p_under, p_over = _guarded(fit, contrast, influence)
    if np.isnan(gap.low):
        return gap
    if isinstance(fit, SurveyFit):  # a heavy row stands for many people, so it is no outlier
        return gap._replace(p_value=min(1.0, 2 * p_under, 2 * p_over))
    low, high = gap.low, gap.high
    # Lowering an outlier that pulls the gap down can only raise the gap, so a limit found without it holds with it.
    if capped := _without_outliers(fit, influence < 0):
        bound, p_value, _ = _guarded(capped, contrast, influence)
        high, p_under = np.fmin(high, bound.high), np.fmin(p_under, p_value)
    if capped := _without_outliers(fit, influence > 0):
        bound, _, p_value = _guarded(capped, contrast, influence)
        low, p_over = np.fmax(low, bound.low), np.fmin(p_over, p_value)
    return Tested(gap.value, low, high, min(1.0, 2 * p_under, 2 * p_over))


def _guarded(fit: Fit, contrast: np.ndarray, influence: np.ndarray) -> tuple[Tested, float, float]:
    """The gap with its limits, and the one-sided p-values for its being under and over zero."""
    rounding = _rounding(fit)
    value = float(contrast @ fit.coefficients)
    value = value if abs(value) > rounding else 0.0
    leverage = fit.leverage(influence)
    error, freedom = fit.error(fit.scores(influence, leverage)), fit.error_freedom(influence, leverage)
    if error <= rounding or np.isnan(freedom) or fit.freedom < 1:
        return Tested(value), np.nan, np.nan

    skewness = fit.skewness(influence)

    def upper_limit(gap: float, skew: float) -> tuple[float, float]:
        errors = [(error * float(widening(np.minimum(skew, 1))), freedom)]
        # A small group that happens to miss the long tail looks both lower and less spread than it is.
        if skew > SLIGHT_SKEW or freedom < _FEWEST_FREEDOM:
            errors.append((fit.pooled_error(influence), fit.freedom))
        limit = max(student(gap, *each).high for each in errors)
        return limit, max(scipy.special.stdtr(degrees, gap / size) for size, degrees in errors)

    (high, p_under), (mirrored, p_over) = upper_limit(value, skewness), upper_limit(-value, -skewness)
    return Tested(value, -mirrored, high), p_under, p_over


def _without_outliers(fit: Fit, among: np.ndarray) -> Fit | None:
    """The fit once the few highest residuals among these rows are lowered to the next, if they hold most scatter."""
    residuals, weights = fit.residuals, fit.weights
    scatter = weights @ residuals**2
    few = int(np.clip(weights.sum() // _PEOPLE_PER_OUTLIER, 1, _MOST_OUTLIERS))
    if few * residuals.max() ** 2 < scatter / 2:
        return None
    highest = np.argsort(-residuals)[: few + 1]
    cap = residuals[highest[np.searchsorted(weights[highest].cumsum(), few, side="right")]]
    excess = np.where(among, np.maximum(residuals - cap, 0), 0)
    change = fit.equations.solve(fit.design.sums(excess * weights))
    left = residuals - excess + fit.design.times(change)
    if weights @ left**2 >= scatter / 2:
        return None
    return replace(fit, coefficients=fit.coefficients - change, residuals=left)


def _rounding(fit: Fit) -> float:
    return _ROUNDING * float(abs(fit.coefficients[: fit.design.indicators]).max())


def parts_of_gap(fit: Fit, controls: Sequence[slice], group: int, reference: int) -> list[Tested]:
    """Each control's coefficients times the groups' difference in its columns (Gelbach 2016). Both are uncertain."""
    design = fit.design
    people = design.by_level(GROUPS, design.by_cell(fit.weights))
    per_person = np.zeros(len(people))
    per_person[[group, reference]] = 1 / people[group], -1 / people[reference]
    share = design.for_rows(GROUPS, per_person)
    differences = design.sums(share * fit.weights)
    leverage, freedom = fit.leverage(), min(fit.freedom_of_means(people[[group, reference]], share), fit.freedom)
    parts = []
    for columns in controls:
        contrast, own = np.zeros((2, design.width))
        contrast[columns], own[columns] = differences[columns], fit.coefficients[columns]
        effect = design.times(own)
        means = design.by_level(GROUPS, design.by_cell(effect * fit.weights)) / people
        of_means = share * (effect - design.for_rows(GROUPS, means))
        scores = of_means + fit.scores(fit.equations.influence(contrast), leverage)
        value, error = float(contrast @ own), fit.error(scores)
        is_nothing = max(abs(value), error) <= _rounding(fit)  # a finer control already holds all that this one does
        parts.append(Tested(0.0, 0.0, 0.0) if is_nothing else student(value, error, freedom))
    return parts
