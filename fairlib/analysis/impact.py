"""Impact ratios: each group's rate of favourable outcomes over the highest group's."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd

from fairlib.analysis.groups import count_groups, stack
from fairlib.analysis.verdicts import verdicts
from fairlib.data.cuts import Cut, between
from fairlib.data.dataset import Dataset
from fairlib.errors import InputError
from fairlib.stats.intervals import divide
from fairlib.stats.rates import RATES
from fairlib.stats.shares import Shares
from fairlib.stats.significance import holm, z_statistic

HIGHEST, EXCLUDED, NOT_COMPARED = "Highest rate", "Excluded from ratios", "Not compared"


def above_median(data: Dataset) -> Cut:
    return between(data.target.column, float(np.nextafter(data.rows.median(data.target.column), np.inf)))


def impact_ratios(data: Dataset, exclude_under: float | None = None, min_people: int = 0) -> pd.DataFrame:
    """One row for each attribute and group, on the prediction where there is one, else on the target.

    `selected` counts favourable outcomes; for a numeric target, those above the median. Groups under the share
    `exclude_under` of all rows, or under `min_people`, keep their counts and rates but have no ratio.
    `shortfall` is how many people short the group is of the rate that it and the highest group have together.
    `p_adjusted` is corrected for every pair of an attribute's groups, since any could have come out highest, and
    for the number of attributes.
    """
    if exclude_under is None:
        exclude_under = data.settings.exclude_under or 0
    if not 0 <= exclude_under < 1:
        raise InputError(f"exclude_under is {exclude_under}. Give a share from 0 to 1, such as 0.02 for 2%.")
    rate = RATES["selection_rate" if data.prediction else "base_rate"]
    smallest = max(min_people, math.ceil(_exact(exclude_under) * data.people))
    parts, tested = [], 0
    for counts in count_groups(data, target=above_median(data) if data.decision.is_mean else None):
        positive, total = rate.count(counts.cells("selection_rate" if data.prediction else "base_rate")[..., 0])
        shares = Shares(total - positive if data.settings.adverse else positive, total)
        splits = positive.any() or not data.decision.is_mean  # the median may be the highest value
        included = counts.known & (total >= smallest) & splits
        base = np.lexsort((total, shares.value, included))[-1]
        highest = shares[np.full(len(total), base)]
        is_base = included & (np.arange(len(total)) == base)
        pairs = math.comb(included.sum(), 2)
        tested += pairs > 0
        gap = shares.against(highest)
        tests = {
            "difference": gap["difference"],
            "difference_low": gap["low"],
            "difference_high": gap["high"],
            "z": z_statistic(shares.events, total, highest.events, highest.total),
            "p_value": gap["p_value"],
        }
        tests = {name: np.where(included & ~is_base, values, np.nan) for name, values in tests.items()}
        shortfall = divide(highest.events * total - shares.events * highest.total, total + highest.total)
        described = shares.describe()
        parts.append(
            {"attribute": counts.attribute, "group": counts.groups, "selected": described.pop("events"), **described}
            | {"reference": counts.groups[base] if included.any() else ""}
            | {"reference_selected": highest.events.astype(np.int64), "reference_total": highest.total.astype(np.int64)}
            | {
                "impact_ratio": np.where(included, gap["ratio"], np.nan),
                "shortfall": np.where(included, shortfall, np.nan),
            }
            | {**tests, "p_adjusted": holm(tests["p_value"], pairs)}
            | {"verdict": np.select([is_base, included, counts.known & splits], [HIGHEST, "", EXCLUDED], NOT_COMPARED)}
        )
    table = stack(parts)
    table.insert(table.columns.get_loc("shortfall"), "below_four_fifths", ratios_below(table, 0.8))
    table["p_adjusted"] = (table["p_adjusted"] * tested).clip(upper=1)
    table["verdict"] = table["verdict"].mask(table["verdict"] == "", verdicts(table))
    return table


def compared(table: pd.DataFrame) -> pd.DataFrame:
    """The groups that have a ratio to another group."""
    return table[table["impact_ratio"].notna() & (table["verdict"] != HIGHEST)]


def ratios_below(table: pd.DataFrame, line: float) -> np.ndarray:
    """Compared in whole numbers, so that 60/100 against 75/100 is not below 0.8. An undefined ratio is not below."""
    exact = _exact(line)
    selected, total, best, best_total = (
        table[name].to_numpy(object) for name in ("selected", "total", "reference_selected", "reference_total")
    )
    below = selected * best_total * exact.denominator < exact.numerator * best * total
    return below.astype(bool) & table["impact_ratio"].notna().to_numpy()


def _exact(number: float) -> Fraction:
    return Fraction(str(number))
