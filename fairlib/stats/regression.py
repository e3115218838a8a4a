"""Least squares and the logit, with a weight for each row and sandwich errors from each row's score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

from fairlib.stats.design import Design, Equations
from fairlib.stats.moments import evident_skewness

_MOST_STEPS, _MOST_HALVINGS = 60, 30
_CONVERGED = 1e-4  # the squared length of the last step, in standard errors
_SAFE_STEP = 0.5  # in log odds; a Newton step under this cannot lower the likelihood
_LARGEST_LOG_ODDS = 30
_ALL_OF_ITSELF = 1 - 1e-7  # the leverage of a row that the model fits whatever its outcome
_ROWS_PER_SLIGHT_TERM, _MANY_ROWS = 1000, 100_000


@dataclass(frozen=True)
class Fit:
    equations: Equations
    coefficients: np.ndarray
    weights: np.ndarray  # the people in each row, or its survey weight
    residuals: np.ndarray
    spread: np.ndarray | float = 1.0  # the variance that the model gives each outcome, up to a common factor

    @property
    def design(self) -> Design:
        return self.equations.design

    @cached_property
    def freedom(self) -> float:
        return float(self.weights.sum()) - self.equations.rank

    def leverage(self, influence: np.ndarray | None = None) -> np.ndarray:
        """Each person's share in their own fitted value.

        In a long table, only the absorbed factor and the contrast with this `influence` can give much of it.
        """
        equations = self.equations
        if len(self.weights) < max(_MANY_ROWS, _ROWS_PER_SLIGHT_TERM * equations.unabsorbed):
            return equations.leverage * self.spread
        if influence is None:
            return equations.absorbed_leverage * self.spread
        squares = influence**2
        return (equations.absorbed_leverage + squares / (squares @ equations.weights)) * self.spread

    def scores(self, influence: np.ndarray, leverage: np.ndarray) -> np.ndarray:
        """What each person adds to an estimate's error, as in HC2 (MacKinnon and White 1985)."""
        return influence * self.residuals / np.sqrt(room(leverage))

    def error(self, scores: np.ndarray) -> float:
        """The sandwich's standard error, for people who are independent of one another."""
        return float(np.sqrt(self.weights @ scores**2))

    def error_freedom(self, influence: np.ndarray, leverage: np.ndarray) -> float:
        """A lower bound on Bell and McCaffrey's (2002) degrees of freedom; for one group's mean it is n − 1.

        NaN where the estimate rests on a person whose residual is zero by construction.
        """
        return effective_freedom(influence**2 * self.spread, self.weights, leverage)

    def freedom_of_means(self, people: np.ndarray, share: np.ndarray) -> float:
        """For a gap between two groups of so many people, whose rows have a positive and a negative `share`."""
        return float(people.min() - 1)

    def model_error(self, influence: np.ndarray) -> float:
        """The standard error if each outcome's variance is its `spread`."""
        return float(np.sqrt(self.equations.weights @ influence**2))

    def pooled_error(self, influence: np.ndarray) -> float:
        """The standard error if all amounts share one variance."""
        return float(np.sqrt(self.weights @ self.residuals**2 / self.freedom) * self.model_error(influence))

    def skewness(self, influence: np.ndarray) -> float:
        """Of the estimate, if all residuals have one shape."""
        scatter, cubes = _powers(self.residuals, self.weights)
        reach, lean = _powers(influence, self.weights)
        return float(evident_skewness(self.weights.sum(), scatter, cubes) * lean / reach**1.5)

    def leverage_of_others(self, influence: np.ndarray, leverage: np.ndarray) -> float:
        """What the other terms take, on average, from the people behind this estimate."""
        own = influence**2 * self.spread
        own /= own @ self.weights
        return float(self.weights @ (own * (leverage - own)))

    def score_cumulants(self, apart: np.ndarray, chance: np.ndarray) -> tuple[float, float, float]:
        """The variance and third cumulant of a logit's residuals summed along `apart`, and one outcome's step."""
        variances = apart**2 * self.equations.weights
        return float(variances @ (1 / room(self.leverage()))), float(variances @ (apart * (1 - 2 * chance))), 1.0


def _powers(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    squares = values**2 * weights
    return squares.sum(), squares @ values


def effective_freedom(variances: np.ndarray, repeats: np.ndarray, leverage: np.ndarray) -> float:
    """Of a sum of independent parts with these variances, each of which occurs so many times."""
    shares = variances / (variances @ repeats)
    if (shares[leverage > _ALL_OF_ITSELF] > 1 - _ALL_OF_ITSELF).any():
        return np.nan
    return max(1.0, 1 / float(repeats @ (shares**2 / room(leverage))))


def room(leverage: np.ndarray) -> np.ndarray:
    return 1 - np.minimum(leverage, _ALL_OF_ITSELF)


def least_squares(design: Design, outcome: np.ndarray, weights: np.ndarray) -> Fit:
    equations = Equations(design, weights)
    mean = outcome @ weights / weights.sum()
    coefficients = equations.solve(design.sums((outcome - mean) * weights))
    coefficients[design.columns_of(0)] += mean
    return Fit(equations, coefficients, weights, outcome - design.times(coefficients))


def undecided_cells(design: Design, outcome: np.ndarray, weights: np.ndarray, factors: range) -> np.ndarray:
    """The cells left once every level of these factors with only one outcome is set aside, again and again."""
    yes, no = design.by_cell(weights * outcome), design.by_cell(weights * (1 - outcome))
    left = np.ones(len(yes), bool)
    while True:
        before = left.sum()
        for factor in factors:
            has_yes, has_no = (design.by_level(factor, np.where(left, side, 0)) > 0 for side in (yes, no))
            left &= (has_yes & has_no)[design.levels[factor]]
        if left.sum() == before:
            return left


def logit(start: Equations, outcome: np.ndarray) -> Fit:
    """Newton's method, from the equations of least squares on the same design and weights.

    A coefficient with no finite estimate stops once its people's fitted chances are as good as 0 or 1.
    """
    design, weights = start.design, start.weights
    share = outcome @ weights / weights.sum()
    coefficients = np.zeros(design.width)
    coefficients[design.columns_of(0)] = scipy.special.logit(share)
    log_odds = design.times(coefficients)
    step = start.solve(design.sums((outcome - share) * weights)) / (share * (1 - share))
    for _ in range(_MOST_STEPS):
        move = design.times(step)
        length = _step_length(log_odds, move, outcome, weights)
        coefficients += length * step
        log_odds += length * move
        chance = chances(log_odds)
        spread = chance * (1 - chance)
        equations = Equations(design, weights * spread)
        slope = design.sums((outcome - chance) * weights)
        step = equations.solve(slope)
        if step @ slope < _CONVERGED:
            break
    coefficients += step
    return Fit(equations, coefficients, weights, outcome - chances(design.times(coefficients)), spread)


def chances(log_odds: np.ndarray) -> np.ndarray:
    """Never quite 0 or 1, so that every row keeps some weight."""
    odds = np.clip(log_odds, -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
    np.exp(odds, out=odds)
    odds /= 1 + odds
    return odds


def log_likelihood(residuals: np.ndarray, weights: np.ndarray) -> float:
    return float(weights @ np.log1p(-abs(residuals)))


def _step_length(log_odds: np.ndarray, move: np.ndarray, outcome: np.ndarray, weights: np.ndarray) -> float:
    """All of the step, or the first halving of it that raises the likelihood."""
    if max(move.max(), -move.min()) < _SAFE_STEP:
        return 1.0
    before, length = log_likelihood(outcome - chances(log_odds), weights), 1.0
    for _ in range(_MOST_HALVINGS):
        if log_likelihood(outcome - chances(log_odds + length * move), weights) >= before:
            break
        length /= 2
    return length
