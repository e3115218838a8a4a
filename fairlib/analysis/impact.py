"""Impact ratios: each group's rate of favourable outcomes over the highest group's, or over a chosen group's."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
import scipy

from fairlib.analysis.groups import GroupCounts, count_groups, stack
from fairlib.analysis.split_cuts import split_cut
from fairlib.analysis.verdicts import verdicts
from fairlib.errors import InputError, plainly, quoted
from fairlib.stats.comparison import stratum_weights
from fairlib.stats.intervals import divide
from fairlib.stats.ranks import weighted_percentiles
from fairlib.stats.shares import Shares
from fairlib.stats.significance import holm, z_statistic
from fairlib.stats.surveyed import Surveyed
from fairlib.study.dataset import Dataset
from fairlib.study.roles import Outcome
from fairlib.table.cuts import Cut, between
from fairlib.table.labels import find_name, to_label

HIGHEST, CHOSEN, EXCLUDED, NOT_COMPARED = "Highest rate", "Reference", "Excluded from ratios", "Not compared"
_LEAST_P = 1e-300  # which keeps z finite
FOUR_FIFTHS = 0.8
_WEIGHTED_DIGITS = 10


@dataclass(frozen=True)
class Selection:
    """What the ratios count."""

    outcome: Outcome  # the role that it is read from
    cut: Cut
    rule: str  # when the cut says yes, in words
    yes_harms: bool
    is_scoring_rate: bool = False
    undefined: str = ""  # why no ratio can be had from it


def selections(data: Dataset) -> list[str]:
    """The values of `impact_of` that these choices allow, the default first."""
    names = ["prediction"] if data.prediction and not data.predicts_amount else []
    if data.has_target and not data.target.is_amount:
        names.append("target")
    if data.settings.threshold is not None or data.settings.cutoff is not None or data.target.is_amount:
        names.append("scoring_rate")
    return names


def selection(data: Dataset, name: str | None = None) -> Selection:
    name = name or data.settings.impact_of or selections(data)[0]
    if name not in selections(data):
        raise InputError(
            f"impact_of cannot be {quoted(name)} for these columns. Choose {' or '.join(selections(data))}."
        )
    if name == "scoring_rate":
        return _scoring_rate(data)
    outcome = data.decision if name == "prediction" else data.target
    return Selection(outcome, outcome.cut, outcome.rule, data.adverse)


def _scoring_rate(data: Dataset) -> Selection:
    score = data.target if data.settings.threshold is None and not data.predicts_amount else data.decision
    name, profile = quoted(score.column), data.rows.profile(score.column)
    if profile.holds != "number" or not len(profile.values):
        raise InputError(f"A scoring rate needs numbers, and {name} holds none here. Count the decisions instead.")
    median, undefined = _median(data, score.column), ""
    if median == profile.values[-1]:
        undefined = f"no {name} is above the median. Set a cutoff or a positive value."
    if data.averaged and score.is_amount:
        undefined = f"the rows of {name} may be averages, which do not say who is above the median."
    high_harms = data.adverse != (score is data.prediction and data.settings.low_is_positive)
    rule = f"{plainly(score.column)} is above {_median_name(data, score.column)} ({median:,.10g})"
    return Selection(score, _above(score.column, median), rule, high_harms, True, undefined)


def above_median(data: Dataset) -> Cut:
    return _above(data.target.column, _median(data, data.target.column))


def _median_name(data: Dataset, column: str) -> str:
    if not data.settings.weight:
        return "the median of everyone counted"
    rows = data.rows.where(between(column), (1,))
    among = "a seeded sample" if rows.at_hand().people < rows.people else "everyone counted"
    return f"the weighted median of {among}"


def _median(data: Dataset, column: str) -> float:
    if data.sampling is None or data.sampling.weight is None:
        return data.rows.median(column)
    rows = data.rows.where(between(column), (1,)).at_hand()
    values, weights = rows.column(column).numbers(), data.sampling.weights(rows)
    rising = np.argsort(values)
    return float(weighted_percentiles(values[rising], weights[rising], np.array([0.5]))[0])


def _above(column: str, number: float) -> Cut:
    return between(column, float(np.nextafter(number, np.inf)))


def impact_ratios(
    data: Dataset,
    exclude_under: float | None = None,
    *,
    reference: Mapping[str, Any] | None = None,
    by: str | None = None,
    every: str | None = None,
) -> pd.DataFrame:
    """One row for each attribute and group. The setting `impact_of` says what is counted: by default any prediction.

    `selected` counts favourable outcomes; for a numeric target, those above the median. Ratios are to the highest
    group, unless `reference` maps the attribute to another. Groups under the share `exclude_under` of the people keep
    their counts and rates but have no ratio. `shortfall` is how many people short the group is of the rate that it
    and the reference have together. `p_adjusted` is corrected for every pair of groups that could have been compared.
    With `by`, the table is repeated for each value of that column, and for dates `every` month, quarter or year.
    """
    given = {"exclude_under": exclude_under, "impact_reference": reference}
    data = data.replace(**{name: value for name, value in given.items() if value is not None})
    return ratio_table(data, split=None if by is None else split_cut(data, by, every))


def ratio_table(
    data: Dataset, min_people: int = 0, no_reference: Collection[tuple[str, ...]] = (), split: Cut | None = None
) -> pd.DataFrame:
    """Groups under `min_people` have no ratio, and none whose key is in `no_reference` is taken as the highest."""
    counted, parts = selection(data), []
    for counts in count_groups(data, split, target=counted.cut):
        yes = counts.estimate("base_rate")
        assert isinstance(yes, Shares | Surveyed)
        favourable = yes.opposite() if counted.yes_harms else yes
        values = {(): favourable} if split is None else {(by,): favourable[:, at] for at, by in enumerate(split.labels)}
        for value, shares in values.items():
            eligible = np.array([(counts.attribute, group, *value) not in no_reference for group in counts.groups])
            part = _ratios(data, counts, shares, min_people, eligible, undefined=bool(counted.undefined))
            parts.append(({"by": value[0]} if value else {}) | part)

    table = stack(parts)
    if split is not None:
        table = table[table["total"] > 0].reset_index(drop=True)
    table.insert(table.columns.get_loc("shortfall"), "below_four_fifths", ratios_below(table, FOUR_FIFTHS))
    families = table.dropna(subset="p_adjusted").groupby(["attribute", *(["by"] if split else [])]).ngroups
    table["p_adjusted"] = (table["p_adjusted"] * families).clip(upper=1)
    table["verdict"] = table["verdict"].mask(table["verdict"] == "", verdicts(table))
    return table


def _ratios(
    data: Dataset,
    counts: GroupCounts,
    shares: Shares | Surveyed,
    min_people: int,
    eligible: np.ndarray,
    undefined: bool,
) -> dict[str, Any]:
    """One attribute's rows, whose verdict is still empty where it rests on a test."""
    wanted = {
        find_name(to_label(name), list(data.attributes), "protected column", "The audit"): group
        for name, group in data.settings.impact_reference.items()
    }
    smallest = math.ceil(_exact(data.settings.exclude_under or 0) * int(shares.total.sum()))
    comparable = np.zeros_like(counts.known) if undefined else counts.known & (shares.total > 0)
    included = comparable & (shares.total >= max(min_people, smallest))
    if counts.attribute in wanted:
        base, role, pairs = _position(counts, wanted[counts.attribute]), CHOSEN, max(included.sum() - 1, 0)
        included[base] = comparable[base]
    else:
        base = np.lexsort((shares.total, np.nan_to_num(shares.value), included, included & eligible))[-1]
        role, pairs = HIGHEST, math.comb(included.sum(), 2)
    is_base = included & (np.arange(len(included)) == base)
    verdict = np.select([is_base, included, comparable], [role, "", EXCLUDED], NOT_COMPARED)
    return _against(counts, shares, included, base, pairs) | {"verdict": verdict}


def _position(counts: GroupCounts, group: str) -> int:
    label = find_name(group, counts.groups[counts.known].tolist(), "compared group", quoted(counts.attribute))
    return counts.groups.tolist().index(label)


def _against(counts: GroupCounts, shares: Any, included: np.ndarray, base: int, pairs: int) -> dict[str, Any]:
    reference = shares[np.full(len(included), base)]
    gap, n, m = shares.against(reference), shares.total, reference.total
    tests = {"difference": gap.difference, "difference_low": gap.low, "difference_high": gap.high}
    if gap.standard_error is None:
        tests["z"] = z_statistic(shares.events, n, reference.events, m)
        shortfall = divide(shares.events + reference.events, n + m) * n - shares.events
    else:
        # From the test, since a group with none or all of the outcome has a linearised error of nothing.
        tests["z"] = -np.sign(gap.difference) * scipy.special.ndtri(np.maximum(gap.p_value, _LEAST_P) / 2)
        shortfall = -gap.difference * stratum_weights(n, m)  # the same, at the weighted rates
    tests["p_value"] = gap.p_value
    tested = included & (np.arange(len(included)) != base)
    tests = {name: np.where(tested, values, np.nan) for name, values in tests.items()}
    described = shares.describe()
    return {
        "attribute": counts.attribute,
        "group": counts.groups,
        "selected": described.pop("events"),
        **described,
        "reference": counts.groups[base] if included.any() else "",
        "reference_selected": reference.events.astype(np.int64),
        "reference_total": reference.total.astype(np.int64),
        "reference_value": reference.value,
        "impact_ratio": np.where(included, divide(shares.value, reference.value), np.nan),
        "shortfall": np.where(included, shortfall.round(9), np.nan),
        **tests,
        "p_adjusted": holm(tests["p_value"], pairs),
        "compared": counts.known,
    } | ({} if gap.fewest_people is None else {"fewest_people": gap.fewest_people})


def compared(table: pd.DataFrame) -> pd.DataFrame:
    """The groups that have a ratio to another group."""
    return table[table["impact_ratio"].notna() & ~table["verdict"].isin([HIGHEST, CHOSEN])]


def ratios_below(table: pd.DataFrame, line: float) -> np.ndarray:
    """Compared in whole numbers, so that 60/100 against 75/100 is not below 0.8. An undefined ratio is not below."""
    if "standard_error" in table:  # weighted rates are no ratios of counts
        return (table["impact_ratio"].round(_WEIGHTED_DIGITS) < line).to_numpy()
    exact = _exact(line)
    selected, total, best, best_total = (
        table[name].to_numpy(object) for name in ("selected", "total", "reference_selected", "reference_total")
    )
    below = selected * best_total * exact.denominator < exact.numerator * best * total
    return below.astype(bool) & table["impact_ratio"].notna().to_numpy()


def _exact(number: float) -> Fraction:
    return Fraction(str(number))
