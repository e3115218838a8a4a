"""A gap in a yes-or-no outcome at equal controls, as an odds ratio and in points."""

from functools import cached_property

import numpy as np
import scipy

from fairlib.stats.adjusted_amounts import GROUPS, Tested, group_contrast, student
from fairlib.stats.design import Design, Equations
from fairlib.stats.effective import Sampled
from fairlib.stats.regression import Fit, chances, logit, undecided_cells
from fairlib.stats.significance import ALPHA
from fairlib.stats.survey import kish
from fairlib.stats.survey_fit import under_design

_FEW_OUTCOMES = 10  # with fewer of either outcome in a group, Wald's test cannot be trusted alone
_MANY_OUTCOMES = 20
_UNBOUNDED = 30  # a standard error in log odds that only a coefficient on its way to infinity has
_SLIGHT_LEVERAGE = 0.02
_LEAST_LEAN = 0.01
_AS_EXPECTED = 0.25  # of one person: a count this near its mean is in neither tail


class Decisions:
    """A logit of the outcome. In a level of a control with only one outcome, no change of group changes anything."""

    def __init__(
        self, design: Design, outcome: np.ndarray, weights: np.ndarray, sampled: Sampled | None = None
    ) -> None:
        self.sampled = sampled
        self.design, self.outcome, self.people = design, outcome, float(weights.sum())
        undecided = undecided_cells(design, outcome, weights, range(len(design.sizes) - 1))
        self.weights = weights if undecided.all() else np.where(undecided.take(design.cell), weights, 0)
        self.settled = self.people - float(self.weights.sum()) if sampled is None else float(np.sum(self.weights == 0))
        self.linear = Equations(design, self.weights)
        self.fit = under_design(logit(self.linear, outcome), sampled) if undecided.any() else None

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
        fewest = self._fewest_outcomes[[group, reference]].min()

        def error_of(influence: np.ndarray) -> float:
            """At least the model's, since a few residuals can all be small by chance; but a design can do better."""
            error = fit.error(fit.scores(influence, leverage))
            return error if self.sampled and fewest >= _MANY_OUTCOMES else max(error, fit.model_error(influence))

        value, error = float(contrast @ fit.coefficients), error_of(influence)
        # One person's outcome has a known variance, so a group of one can still be tested.
        freedom = np.fmax(fit.error_freedom(influence, leverage), 1)
        odds = student(value, error, freedom)
        if fewest < _FEW_OUTCOMES:
            p_value = max(odds.p_value, self._score_test(group, reference))
            if odds.p_value < ALPHA <= p_value:
                odds = student(value, abs(value / scipy.special.stdtrit(freedom, min(p_value, 0.5) / 2)), freedom)
            odds = odds._replace(p_value=p_value)

        slopes = [self.weights * chance * (1 - chance) / self.people for chance in (as_group, as_reference)]
        gradient = self.design.sums(slopes[0] - slopes[1])
        gradient[self._group_columns] = 0
        gradient[contrast > 0], gradient[contrast < 0] = slopes[0].sum(), -slopes[1].sum()
        points = student(difference, error_of(fit.equations.influence(gradient)), freedom)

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
        return np.minimum(*map(self._independent_people, sides))

    def _independent_people(self, weights: np.ndarray) -> np.ndarray:
        """In each group."""
        if self.sampled is None:
            return self.design.by_level(GROUPS, self.design.by_cell(weights))
        group, people = self.design.levels[GROUPS].take(self.design.cell), np.zeros(self.design.sizes[GROUPS])
        for level in np.unique(group[weights > 0]):
            rows = np.flatnonzero((group == level) & (weights > 0))
            people[level] = min(kish(weights[rows]), self.sampled.clusters_in(rows))
        return people

    def _score_test(self, group: int, reference: int) -> float:
        """The group's positives against those expected if it were the reference. It needs no finite odds ratio."""
        null = logit(Equations(self.design.merging(GROUPS, group, reference), self.weights), self.outcome)
        member = self.design.for_rows(GROUPS, np.arange(self.design.sizes[GROUPS]) == group)
        apart = member - null.equations.influence(null.design.sums(member * null.equations.weights))
        variance, third_cumulant, step = under_design(null, self.sampled).score_cumulants(
            apart, self.outcome - null.residuals
        )
        if not variance > 0:
            return np.nan
        excess = float(self.weights @ (apart * null.residuals))
        return _two_tails(excess / step, variance / step**2, third_cumulant / step**3)


def is_finite(fit: Fit, contrast: np.ndarray) -> bool:
    return fit.equations.determines(contrast) and contrast @ fit.equations.solve(contrast) < _UNBOUNDED**2


def _without_small_level_bias(fit: Fit, influence: np.ndarray, leverage: np.ndarray) -> float:
    """A level for every m people stretches a log odds ratio by about m / (m − 1), and for pairs exactly so.

    This is the factor that undoes it: one minus the leverage that the other terms have on those compared.
    """
    of_others = fit.leverage_of_others(influence, leverage)
    return 1 - of_others if of_others > _SLIGHT_LEVERAGE else 1.0


def _two_tails(excess: float, variance: float, third_cumulant: float) -> float:
    """Twice the nearer tail of a count about its mean, from the scaled Poisson law with these cumulants."""
    if abs(excess) < _AS_EXPECTED:  # the law breaks down where the controls leave no outcome in doubt
        return 1.0
    if third_cumulant < 0:
        excess, third_cumulant = -excess, -third_cumulant
    unit = max(third_cumulant / variance, _LEAST_LEAN)
    mean = variance / unit**2
    from_here, past_here = (max(mean + (excess + half) / unit + 0.5, 1e-9) for half in (-0.5, 0.5))
    return min(1.0, 2 * scipy.special.gammainc(from_here, mean), 2 * scipy.special.gammaincc(past_here, mean))
