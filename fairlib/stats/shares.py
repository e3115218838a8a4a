"""Estimates and comparisons of shares, overall or within strata. Arrays are (groups,) or (groups, strata)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from fairlib.stats.intervals import Z95, divide, newcombe, wilson
from fairlib.stats.significance import fisher

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Shares:
    events: np.ndarray
    total: np.ndarray

    def __getitem__(self, index: Any) -> "Shares":
        return Shares(self.events[index], self.total[index])

    @property
    def value(self) -> np.ndarray:
        return divide(self.events, self.total)

    def describe(self) -> Columns:
        low, high = wilson(self.events, self.total)
        counts = {"events": self.events.astype(np.int64), "total": self.total.astype(np.int64)}
        return counts | {"value": self.value, "low": low, "high": high}

    def against(self, other: "Shares") -> Columns:
        counts = (self.events, self.total, other.events, other.total)
        low, high = newcombe(*counts)
        p_value = fisher(*counts)
        return {
            "difference": self.value - other.value,
            "low": low,
            "high": high,
            "ratio": divide(self.value, other.value),
            "odds_ratio": divide(self.events * (other.total - other.events), (self.total - self.events) * other.events),
            "p_value": p_value,
            "p_cautious": p_value,
        }

    def against_within(self, other: "Shares") -> Columns:
        """Mantel–Haenszel estimates (1959), with Sato's variance for the difference and a continuity-corrected test."""
        shared = (self.total > 0) & (other.total > 0)
        a, n, c, m = (counts * shared for counts in (self.events, self.total, other.events, other.total))
        size, both = np.maximum(n + m, 2), a + c
        weight = (n * m / size).sum(-1)
        difference = divide(((a * m - c * n) / size).sum(-1), weight)
        slope = ((n * n * c - m * m * a + n * m * (m - n) / 2) / size**2).sum(-1)
        level = ((a * (m - c) + c * (n - a)) / (2 * size)).sum(-1)
        error = divide(np.sqrt((difference * slope + level).clip(min=0)), weight)
        # With no variation that variance is zero, which is no certainty: Newcombe's width stands in.
        flat_low, flat_high = newcombe(a.sum(-1), n.sum(-1), c.sum(-1), m.sum(-1))
        odds_ratio = divide((a * (m - c) / size).sum(-1), ((n - a) * c / size).sum(-1))
        excess = abs((a - n * both / size).sum(-1))
        variance = (n * m * both * (n + m - both) / (size**2 * (size - 1))).sum(-1)
        p_value = scipy.special.chdtrc(1, divide((excess - 0.5).clip(min=0) ** 2, variance))
        return {
            "difference": difference,
            "low": np.where(error > 1e-9, difference - Z95 * error, flat_low).clip(min=-1),
            "high": np.where(error > 1e-9, difference + Z95 * error, flat_high).clip(max=1),
            "ratio": divide((a * m / size).sum(-1), (c * n / size).sum(-1)),
            "odds_ratio": odds_ratio,
            "p_value": p_value,
            "p_cautious": p_value,
            "p_strata_agree": _breslow_day(a, n, m, both, odds_ratio),
        }


def _breslow_day(a: np.ndarray, n: np.ndarray, m: np.ndarray, both: np.ndarray, odds_ratio: np.ndarray) -> np.ndarray:
    """The test that all strata share one odds ratio, with Tarone's correction."""
    informative = (n > 0) & (m > 0) & (both > 0) & (both < n + m)
    ratio = np.where(odds_ratio > 0, odds_ratio, np.nan)[..., None]
    linear = m - both + ratio * (n + both)
    fitted = divide(
        2 * ratio * n * both, linear + np.sqrt((linear**2 + 4 * (1 - ratio) * ratio * n * both).clip(min=0))
    )
    precision = divide(1, fitted) + divide(1, n - fitted) + divide(1, both - fitted) + divide(1, m - both + fitted)
    residual, precision = np.where(informative, a - fitted, 0), np.where(informative, precision, np.inf)
    statistic = np.where(informative, residual**2 / divide(1, precision).clip(min=1e-300), 0).sum(-1)
    statistic -= divide(residual.sum(-1) ** 2, divide(1, precision).sum(-1))
    return agreement(statistic, informative)


def agreement(statistic: np.ndarray, informative: np.ndarray) -> np.ndarray:
    freedom = informative.sum(-1) - 1
    return np.where(freedom > 0, scipy.special.chdtrc(freedom.clip(min=1), statistic.clip(min=0)), np.nan)
