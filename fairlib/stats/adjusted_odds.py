"""A gap in a yes-or-no outcome at equal controls, as an odds ratio and in points."""

from functools import cached_property

import numpy as np
import scipy

from fairlib.stats.adjusted_amounts import GROUPS, Tested, group_contrast, student
from fairlib.stats.design import Design, Equations
from fairlib.stats.regression import Fit, chances, logit, room, undecided_cells
from fairlib.stats.significance import ALPHA

_FEW_OUTCOMES = 10  # with fewer of either outcome in a group, Wald's test cannot be trusted alone
_UNBOUNDED = 30  # a standard error in log odds that only a coefficient on its way to infinity has
_SLIGHT_LEVERAGE = 0.02
_LEAST_LEAN = 0.01


class Decisions:
    """A logit of the outcome. In a level of a control with only one outcome, no change of group changes anything."""

    def __init__(self, design: Design, outcome: np.ndarray, weights: np.ndarray) -> None:
        self.design, self.outcome, self.people = design, outcome, float(weights.sum())
        undecided = undecided_cells(design, outcome, weights, range(len(design.sizes) - 1))
        self.weights = weights if undecided.all() else np.where(undecided.take(design.cell), weights, 0)
        self.settled = self.people - float(self.weights.sum())
        self.linear = Equations(design, self.weights)
        self.fit = logit(self.linear, outcome) if undecided.any() else None

    def gap(self, group: int, reference: int) -> tuple[Tested, Tested]:
        """The mean change in probability, and the logarithm of the odds ratio."""
        fit, contrast = self.fit, group_contrast(self.design, group, reference)
        if fit is None:
            return Tested(0.0), Tested()
        if not self.linear.determines(contrast):
            return Tested(), Tested()
        of_groups = fit.coefficients[self._group_columns]
        baseline = self.design.times(fit.coefficients) - self.design.for_rows(GROUPS, of_groups)
        as_group, as_reference = (chances(baseline + of_groups[level]) for level in (group, reference))
        difference = float(self.weights @ (as_group - as_reference)) / self.people
        if not is_finite(fit, contrast):
            return Tested(difference, p_value=self._score_test(group, reference)), Tested()

        influence = fit.equations.influence(contrast)
        leverage = fit.leverage(influence)
        value, error = float(contrast @ fit.coefficients), _cautious_error(fit, influence, leverage)
        # One person's outcome has a known variance, so a group of one can still be tested.
        freedom = np.fmax(fit.error_freedom(influence, leverage), 1)
        odds = student(value, error, freedom)
        if self._fewest_outcomes[[group, reference]].min() < _FEW_OUTCOMES:
            p_value = max(odds.p_value, self._score_test(group, reference))
            if odds.p_value < ALPHA <= p_value:
                odds = student(value, abs(value / scipy.special.stdtrit(freedom, min(p_value, 0.5) / 2)), freedom)
            odds = odds._replace(p_value=p_value)

        slopes = [self.weights * chance * (1 - chance) / self.people for chance in (as_group, as_reference)]
        gradient = self.design.sums(slopes[0] - slopes[1])
        gradient[self._group_columns] = 0
        gradient[contrast > 0], gradient[contrast < 0] = slopes[0].sum(), -slopes[1].sum()
        points = student(difference, _cautious_error(fit, fit.equations.influence(gradient), leverage), freedom)

        # The delta method is too sure of a rate near 0 or 1, so the interval also holds the odds ratio's limits.
        information = self.design.by_level(GROUPS, self.design.by_cell(fit.equations.weights))
        groups_share = information[reference] / information[[group, reference]].sum()

        def points_at(log_ratio: float) -> float:
            of_group = of_groups[group] + groups_share * (log_ratio - value)
            change = chances(baseline + of_group) - chances(baseline + (of_group - log_ratio))
            return float(self.weights @ change) / self.people

        low, high = np.clip([min(points.low, points_at(odds.low)), max(points.high, points_at(odds.high))], -1, 1)
        kept = _without_small_level_bias(fit, influence, leverage)
        return (
            Tested(difference, low, high, max(points.p_value, odds.p_value)),
            Tested(kept * odds.value, kept * odds.low, kept * odds.high, odds.p_value),
        )

    @property
    def _group_columns(self) -> slice:
        return self.design.columns_of(len(self.design.sizes) - 1)

    @cached_property
    def _fewest_outcomes(self) -> np.ndarray:
        sides = (self.weights * self.outcome, self.weights * (1 - self.outcome))
        return np.minimum(*(self.design.by_level(GROUPS, self.design.by_cell(side)) for side in sides))

    def _score_test(self, group: int, reference: int) -> float:
        """The group's positives against those expected if it were the reference. It needs no finite odds ratio."""
        null = logit(Equations(self.design.merging(GROUPS, group, reference), self.weights), self.outcome)
        member = self.design.for_rows(GROUPS, np.arange(self.design.sizes[GROUPS]) == group)
        apart = member - null.equations.influence(null.design.sums(member * null.equations.weights))
        variances = apart**2 * null.equations.weights
        variance = float(variances @ (1 / room(null.leverage())))
        if not variance > 0:
            return np.nan
        chance = self.outcome - null.residuals
        third_cumulant = float(variances @ (apart * (1 - 2 * chance)))
        return _two_tails(float(self.weights @ (apart * null.residuals)), variance, third_cumulant)


def is_finite(fit: Fit, contrast: np.ndarray) -> bool:
    return fit.equations.determines(contrast) and contrast @ fit.equations.solve(contrast) < _UNBOUNDED**2


def _cautious_error(fit: Fit, influence: np.ndarray, leverage: np.ndarray) -> float:
    """The larger of the sandwich's error and the model's, since a few residuals can all be small by chance."""
    return max(fit.error(fit.scores(influence, leverage)), float(np.sqrt(fit.equations.weights @ influence**2)))


def _without_small_level_bias(fit: Fit, influence: np.ndarray, leverage: np.ndarray) -> float:
    """A level for every m people stretches a log odds ratio by about m / (m − 1), and for pairs exactly so.

    This is the factor that undoes it: one minus the leverage that the other terms have on those compared.
    """
    own = influence**2 * fit.spread
    own /= own @ fit.weights
    of_others = float(fit.weights @ (own * (leverage - own)))
    return 1 - of_others if of_others > _SLIGHT_LEVERAGE else 1.0


def _two_tails(excess: float, variance: float, third_cumulant: float) -> float:
    """Twice the nearer tail of a count about its mean, from the scaled Poisson law with these cumulants."""
    if third_cumulant < 0:
        excess, third_cumulant = -excess, -third_cumulant
    unit = max(third_cumulant / variance, _LEAST_LEAN)
    mean = variance / unit**2
    from_here, past_here = (max(mean + (excess + half) / unit + 0.5, 1e-9) for half in (-0.5, 0.5))
    return min(1.0, 2 * scipy.special.gammainc(from_here, mean), 2 * scipy.special.gammaincc(past_here, mean))
