"""The user's own score, as the point that a sweep starts from.

Heads work on the chance of a positive target. A rising curve turns the score into that chance, and turns a head's
correction back into the score's own units, so that the user's threshold still applies.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import isotonic_regression

from fairlib.table.cuts import Cut
from fairlib.table.rows import FrameRows

_MOST_BINS, _PEOPLE_IN_A_BIN = 40, 50
_RANK_WEIGHT = 0.02  # a little of the rank keeps the curve rising, so that it can be undone
_FAR = 1000  # the curve goes on straight for this many times the scores' range
_LEAST_STEP = 1e-6


@dataclass(frozen=True)
class Start:
    column: str
    threshold: float
    low_is_positive: bool
    labels: Cut | None = None  # where the column holds labels, which count as scores of 0 and 1
    knots: tuple[float, ...] = ()  # of the curve: scores, turned so that higher is positive
    chances: tuple[float, ...] = ()
    step: float = _LEAST_STEP  # added on each side of the threshold, so that those tied on it do not all flip at once

    @property
    def direction(self) -> int:
        return -1 if self.low_is_positive else 1

    def read(self, rows: FrameRows) -> np.ndarray:
        """Each row's score; NaN where it has none."""
        if self.labels is None:
            return rows.column(self.column).numbers().astype(float)
        return np.array([0, 1, np.nan])[rows.codes(self.labels)]

    def decides(self, scores: np.ndarray) -> np.ndarray:
        return scores < self.threshold if self.low_is_positive else scores >= self.threshold

    def chance(self, scores: np.ndarray | float) -> np.ndarray:
        return np.interp(self.direction * np.asarray(scores), self.knots, self.chances)

    def margins(self, scores: np.ndarray) -> np.ndarray:
        """How far each chance is above that at the threshold. It is positive exactly where the decision is."""
        return self.chance(scores) - self.chance(self.threshold) + np.where(self.decides(scores), self.step, -self.step)

    def corrected(self, scores: np.ndarray, corrections: np.ndarray) -> np.ndarray:
        """Scores that pass the threshold where margin plus correction is positive. No correction changes nothing."""
        past_the_step = corrections - corrections.clip(-self.step, self.step)
        needed = np.interp(self.chance(self.threshold) - past_the_step, self.chances, self.knots)
        return np.where(past_the_step == 0, scores, scores + (self.threshold - self.direction * needed))

    def calibrated(self, scores: np.ndarray, positive: np.ndarray, weights: np.ndarray | None = None) -> "Start":
        """With its curve fitted to these training rows, by isotonic regression on bins of equal size."""
        turned = self.direction * scores
        bins = int(np.clip(len(scores) / _PEOPLE_IN_A_BIN, 2, _MOST_BINS))
        weights = np.ones(len(scores)) if weights is None else weights
        values, value_of = np.unique(turned, return_inverse=True)
        people = np.bincount(value_of, weights)
        middle_rank = (people.cumsum() - people / 2) / weights.sum()
        bin_of = np.unique((middle_rank * bins).astype(int), return_inverse=True)[1][value_of]
        sizes = np.bincount(bin_of, weights)
        knots, shares, ranks = (
            np.bincount(bin_of, weights * each) / sizes for each in (turned, positive, middle_rank[value_of])
        )
        chances = (1 - _RANK_WEIGHT) * isotonic_regression(shares, weights=sizes).x + _RANK_WEIGHT * ranks
        reach = _FAR * (np.ptp(values) or 1)
        curve = replace(
            self,
            knots=tuple(np.r_[knots[0] - reach, knots, knots[-1] + reach].tolist()),
            chances=tuple(np.r_[chances[0] - _FAR, chances, chances[-1] + _FAR].tolist()),
        )
        margins = curve.margins(scores)
        above, below = margins[margins > 0], margins[margins < 0]
        if not len(above) or not len(below):
            return curve
        off_centre = abs(above.min() + below.max()) / 2
        return replace(curve, step=max(float(off_centre), _LEAST_STEP))
