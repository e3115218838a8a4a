"""What a comparison of two groups returns, and what comparisons within strata share."""

from dataclasses import dataclass

import numpy as np
import scipy

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Comparison:
    """A group against a reference. Each field has one entry for each pair of groups, NaN where it is undefined."""

    difference: np.ndarray
    """The group's share or mean minus the reference's."""
    low: np.ndarray
    """The lower end of the difference's 95% interval."""
    high: np.ndarray
    """Its upper end."""
    ratio: np.ndarray
    """The group's share or mean over the reference's."""
    odds_ratio: np.ndarray
    """The group's odds over the reference's. Means have none."""
    p_value: np.ndarray
    """Two-sided, for no difference, and not corrected for other comparisons."""
    standardised: np.ndarray | None = None
    """For means: the difference in pooled standard deviations (Cohen's d)."""
    p_strata_agree: np.ndarray | None = None
    """Within strata: the p-value for every stratum having the same gap."""
    standard_error: np.ndarray | None = None
    """Of the difference, under a survey design."""
    fewest_people: np.ndarray | None = None
    """Where each person has several rows: the different people on the smaller side."""

    def columns(self) -> Columns:
        """The fields that apply, by name."""
        return {name: values for name, values in vars(self).items() if values is not None}


def stratum_weights(total: np.ndarray, other_total: np.ndarray) -> np.ndarray:
    """Mantel and Haenszel's (1959) n·m / (n + m), which is zero where a stratum lacks either group."""
    return total * other_total / np.maximum(total + other_total, 1)


def p_of_agreement(statistic: np.ndarray, informative: np.ndarray) -> np.ndarray:
    """The chi-squared tail, with one degree of freedom fewer than there are informative strata."""
    freedom = informative.sum(-1) - 1
    tail = scipy.special.chdtrc(freedom.clip(min=1), statistic.clip(min=0))
    return np.where(freedom > 0, tail, np.nan)
