"""Estimates and comparisons of shares, overall or within strata. Arrays are (groups,) or (groups, strata).

As in the sources, a stratum has `a` events among `n` people in the group, and `c` among `m` in the reference.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from fairlib.stats.comparison import Columns, Comparison, p_of_agreement, stratum_weights
from fairlib.stats.intervals import Z95, divide, newcombe, wilson
from fairlib.stats.significance import fisher
from fairlib.stats.trend import Trend

_NO_ERROR = 1e-9  # a standard error under this is rounding
_CONTINUITY = 0.5
FEW_EVENTS = 10  # the usual least count for a normal interval
_FEWEST_EXPECTED = 2  # a stratum that expects fewer in any of its four cells is too small for a chi-squared test


@dataclass(frozen=True)
class Shares:
    events: np.ndarray
    total: np.ndarray
    trend: Trend | None = None
    """Where the strata are bands of a number."""

    def __getitem__(self, index: Any) -> "Shares":
        return Shares(self.events[index], self.total[index], None if self.trend is None else self.trend[index])

    @property
    def value(self) -> np.ndarray:
        return divide(self.events, self.total)

    @property
    def effective(self) -> "Shares":
        """A simple random sample that is as precise, which this is."""
        return self

    def opposite(self) -> "Shares":
        return Shares(self.total - self.events, self.total)

    def describe(self) -> Columns:
        low, high = wilson(self.events, self.total)
        counts = {"events": self.events.astype(np.int64), "total": self.total.astype(np.int64)}
        return counts | {"value": self.value, "low": low, "high": high}

    def against(self, other: "Shares") -> Comparison:
        """Newcombe's interval and Fisher's exact test."""
        a, n, c, m = self.events, self.total, other.events, other.total
        low, high = newcombe(a, n, c, m)
        return Comparison(
            difference=self.value - other.value,
            low=low,
            high=high,
            ratio=divide(self.value, other.value),
            odds_ratio=divide(a * (m - c), (n - a) * c),
            p_value=fisher(a, n, c, m),
        )

    def shared_with(self, other: "Shares") -> np.ndarray:
        """The strata in which the two groups can be compared."""
        return self._tables(other).strength > 0

    def against_within(self, other: "Shares") -> Comparison:
        """Mantel and Haenszel's (1959) estimates and test."""
        tables = self._tables(other)
        low, high = tables.interval()
        return Comparison(
            difference=tables.difference(),
            low=low,
            high=high,
            ratio=tables.ratio(),
            odds_ratio=tables.odds_ratio(),
            p_value=tables.p_value(),
            p_strata_agree=tables.p_strata_agree(),
        )

    def _tables(self, other: "Shares") -> "_Tables":
        a, c, overlap = self.events, other.events, np.ones(self.total.shape)
        if self.trend and other.trend:  # the events that each group would have at the same value of the number
            a = a - self.total * self.trend.lift(other.trend)
            c = c - other.total * other.trend.lift(self.trend)
            overlap = self.trend.overlap(other.trend)
        shared = (self.total > 0) & (other.total > 0) & (overlap > 0)
        a, n, c, m = (np.where(shared, counts, 0.0) for counts in (a, self.total, c, other.total))
        return _Tables(a, n, c, m, overlap)


@dataclass(frozen=True)
class _Tables:
    """A two-by-two table for each stratum, empty where it lacks either group. `overlap` is Trend's, or 1."""

    a: np.ndarray
    n: np.ndarray
    c: np.ndarray
    m: np.ndarray
    overlap: np.ndarray

    @property
    def size(self) -> np.ndarray:
        """People. An empty stratum is given two, so that its terms are zero and not undefined."""
        return np.maximum(self.n + self.m, 2)

    @property
    def strength(self) -> np.ndarray:
        return stratum_weights(self.n, self.m) * self.overlap

    def pooled(self, terms: np.ndarray) -> np.ndarray:
        return (terms * self.overlap).sum(-1)

    def excess(self) -> np.ndarray:
        """The group's events, less those expected with no gap."""
        return self.pooled((self.a * self.m - self.c * self.n) / self.size)

    def difference(self) -> np.ndarray:
        """Greenland and Robins (1985)."""
        return divide(self.excess(), self.strength.sum(-1)).clip(-1, 1)

    def ratio(self) -> np.ndarray:
        """Greenland and Robins (1985)."""
        group = self.pooled(self.a * self.m / self.size)
        reference = self.pooled(self.c * self.n / self.size)
        return divide(group.clip(min=0), reference.clip(min=0))

    def odds_ratio(self) -> np.ndarray:
        concordant = self.pooled(self.a * (self.m - self.c) / self.size)
        discordant = self.pooled((self.n - self.a) * self.c / self.size)
        return divide(concordant.clip(min=0), discordant.clip(min=0))

    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        """From Sato's (1989) variance of the difference, which holds in small strata too."""
        a, n, c, m, difference = self.a, self.n, self.c, self.m, self.difference()
        sato_p = self.pooled((n**2 * c - m**2 * a + n * m * (m - n) / 2) / self.size**2)
        sato_q = self.pooled((a * (m - c) + c * (n - a)) / (2 * self.size))
        variance = divide(difference * sato_p + sato_q, self.strength.sum(-1) ** 2)
        half = Z95 * np.sqrt(variance.clip(min=0))
        # Where a group has few events, or few without, that variance is too small, down to zero. So Newcombe's
        # interval for the two pooled shares is the least that is given.
        strength = self.strength.sum(-1)
        share = divide(self.pooled(a * m / self.size), strength).clip(0, 1)
        other_share = divide(self.pooled(c * n / self.size), strength).clip(0, 1)
        people, other_people = n.sum(-1), m.sum(-1)
        events, other_events = share * people, other_share * other_people
        least_low, least_high = newcombe(events, people, other_events, other_people)
        fewest = np.min([events, people - events, other_events, other_people - other_events], axis=0)
        sparse = (fewest < FEW_EVENTS) | (half < _NO_ERROR)
        low = np.where(sparse, np.minimum(difference - half, least_low), difference - half)
        high = np.where(sparse, np.maximum(difference + half, least_high), difference + half)
        return low.clip(min=-1), high.clip(max=1)

    def p_value(self) -> np.ndarray:
        """Mantel and Haenszel's chi-squared test, with their correction for continuity."""
        events = self.a + self.c
        others = self.n + self.m - events
        hypergeometric_variance = self.n * self.m * events * others / (self.size**2 * (self.size - 1))
        corrected = (abs(self.excess()) - _CONTINUITY).clip(min=0)
        return scipy.special.chdtrc(1, divide(corrected**2, self.pooled(hypergeometric_variance)))

    def p_strata_agree(self) -> np.ndarray:
        """Breslow and Day's (1980) test of one odds ratio, with Tarone's (1985) correction, on the larger strata."""
        events = self.a + self.c
        odds_ratio = self.odds_ratio()[..., None]
        # The `a` that gives the common odds ratio with a stratum's own margins is the root of a quadratic.
        linear = self.m - events + odds_ratio * (self.n + events)
        constant = odds_ratio * self.n * events
        discriminant = linear**2 + 4 * (1 - odds_ratio) * constant
        fitted = divide(2 * constant, linear + np.sqrt(discriminant.clip(min=0)))
        expected = np.array([fitted, self.n - fitted, events - fitted, self.m - events + fitted])
        informative = expected.min(axis=0) >= _FEWEST_EXPECTED
        large_sample_variance = 1 / (1 / expected.clip(min=_FEWEST_EXPECTED)).sum(axis=0)
        # N / (N − 1) makes it the hypergeometric variance. Without that, many small strata add up to a false alarm.
        variance = large_sample_variance * self.size / (self.size - 1)
        residual = np.where(informative, (self.a - fitted) * np.sqrt(self.overlap), 0)
        breslow_day = (residual**2 / variance).sum(-1)
        tarone = divide(residual.sum(-1) ** 2, np.where(informative, variance, 0).sum(-1))
        return p_of_agreement(breslow_day - tarone, informative)
