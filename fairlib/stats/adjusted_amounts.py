"""A gap in an amount at equal controls, and the part of the raw gap that each control accounts for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from fairlib.stats.design import Design
from fairlib.stats.moments import evident_skewness
from fairlib.stats.regression import Fit
from fairlib.stats.welch import SLIGHT_SKEW, widening

GROUPS = -1  # the groups are a design's last factor
_FEWEST_FREEDOM = 4  # with less, a group's own spread is too often far too small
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
    reach = scipy.special.stdtrit(freedom, 0.975) * error
    return Tested(value, value - reach, value + reach, 2 * scipy.special.stdtr(freedom, -abs(value) / error))


def amount_gap(fit: Fit, contrast: np.ndarray) -> Tested:
    """HC2 errors and Student's t, guarded against skew as the gap in means is (see welch.py)."""
    if not fit.equations.determines(contrast):
        return Tested()
    rounding = _ROUNDING * abs(fit.coefficients[: fit.design.indicators]).max()
    value = float(contrast @ fit.coefficients)
    value = value if abs(value) > rounding else 0.0
    influence = fit.equations.influence(contrast)
    leverage = fit.leverage(influence)
    error, freedom = fit.error(fit.scores(influence, leverage)), fit.error_freedom(influence, leverage)
    if error <= rounding or np.isnan(freedom) or fit.freedom < 1:
        return Tested(value)

    scatter, cubes = _powers(fit.residuals, fit.weights)
    reach, lean = _powers(influence, fit.weights)
    skewness = float(evident_skewness(fit.weights.sum(), scatter, cubes)) * lean / reach**1.5
    pooled = student(value, np.sqrt(reach * scatter / fit.freedom), fit.freedom)

    def towards(skew: float) -> list[Tested]:
        own = student(value, error * float(widening(np.minimum(skew, 1))), freedom)
        # A small group that happens to miss the long tail looks both lower and less spread than it is.
        return [own, pooled] if skew > SLIGHT_SKEW or freedom < _FEWEST_FREEDOM else [own]

    below, above = towards(-skewness), towards(skewness)
    p_value = max(test.p_value for test in (above if value < 0 else below))
    return Tested(value, min(test.low for test in below), max(test.high for test in above), p_value)


def _powers(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    squares = values**2 * weights
    return squares.sum(), squares @ values


def parts_of_gap(fit: Fit, controls: Sequence[slice], group: int, reference: int) -> list[Tested]:
    """Each control's coefficients times the groups' difference in its columns (Gelbach 2016). Both are uncertain."""
    design = fit.design
    people = design.by_level(GROUPS, design.by_cell(fit.weights))
    per_person = np.zeros(len(people))
    per_person[[group, reference]] = 1 / people[group], -1 / people[reference]
    share = design.for_rows(GROUPS, per_person)
    differences = design.sums(share * fit.weights)
    leverage, freedom = fit.leverage(), min(people[group] - 1, people[reference] - 1, fit.freedom)
    parts = []
    for columns in controls:
        contrast, own = np.zeros((2, design.width))
        contrast[columns], own[columns] = differences[columns], fit.coefficients[columns]
        effect = design.times(own)
        means = design.by_level(GROUPS, design.by_cell(effect * fit.weights)) / people
        of_means = share * (effect - design.for_rows(GROUPS, means))
        scores = of_means + fit.scores(fit.equations.influence(contrast), leverage)
        parts.append(student(float(contrast @ own), fit.error(scores), freedom))
    return parts
