"""Gaps between each group and a reference group, overall or like for like."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairlib.analysis.groups import GroupCounts, count_groups, stack
from fairlib.analysis.split_cuts import split_cut, strata_cut
from fairlib.analysis.verdicts import AVERAGED, verdicts
from fairlib.errors import InputError, quoted
from fairlib.stats.rates import RATES
from fairlib.stats.significance import ALPHA, holm, z_statistic
from fairlib.stats.statistics import STATISTICS
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.cuts import Cut
from fairlib.table.labels import find_name, to_label
from fairlib.table.limits import SMALL_GROUP

# The summaries that people know by name: the rates they compare, and what that means.
CRITERIA = {
    "Demographic parity": (("selection_rate",), "Are the groups predicted positive equally often?"),
    "Equal opportunity": (("tpr",), "Among actual positives, are the groups predicted positive equally often?"),
    "Equalized odds": (("tpr", "fpr"), "Are both the true and the false positive rates the same for all groups?"),
    "Predictive parity": (("ppv",), "Is a positive prediction right equally often in each group?"),
}
_MOST_PAIRED = 300


def group_gaps(
    data: Dataset,
    reference: Mapping[str, Any] | None = None,
    within: str | None = None,
    by: str | None = None,
    every: str | None = None,
) -> pd.DataFrame:
    """Each group against its attribute's reference group, for every rate.

    `reference` maps an attribute to a group; the default is the largest. With `within`, the gaps are pooled over
    that column's strata (Mantel–Haenszel), the counts are of the people in strata that hold both groups (a blank is
    no stratum), and `p_strata_agree` tests whether the strata show the same gap. `p_adjusted` is corrected for the
    whole table. Means of rows that are averages have no interval or p-value.

    With `by`, the table is repeated for each value of that column, and for dates `every` month, quarter or year.
    """
    wanted = {
        find_name(to_label(name), list(data.attributes), "protected column", "The audit"): to_label(group)
        for name, group in (data.settings.reference if reference is None else reference).items()
    }
    if by is not None:
        if within is not None:
            raise InputError("Gaps are either pooled within a column or split by one. Leave out within or by.")
        return gaps_in_each(data, split_cut(data, by, every), tuple(wanted.items()), tuple(data.statistics))
    strata = None if within is None else strata_cut(data, within)
    return _gaps(data, tuple(wanted.items()), strata)


@result()
def _gaps(data: Dataset, references: tuple[tuple[str, str], ...], strata: Cut | None) -> pd.DataFrame:
    parts = []
    for counts in count_groups(data, strata):
        base = reference_of(data, counts, dict(references).get(counts.attribute))
        others = np.flatnonzero(counts.known & (np.arange(len(counts.groups)) != base))
        if strata and strata.column in [cut.column for cut in data.attributes[counts.attribute]]:
            others = others[:0]  # no stratum holds two of its groups
        for rate in data.statistics:
            estimate = counts.estimate(rate)
            if strata:
                estimate = estimate[:, : strata.blank]
            parts.append(compare(counts, rate, estimate, others, base))
    return judged(data, stack(parts))


def judged(data: Dataset, gaps: pd.DataFrame) -> pd.DataFrame:
    """The table with p-values corrected for all of its comparisons, and their verdicts."""
    # A rate and its mirror, such as TPR and FNR, are one comparison.
    tests = gaps["rate"].replace({name: rate.mirror_of for name, rate in RATES.items() if rate.mirror_of})
    same_test = gaps["p_value"].groupby([*(gaps[name] for name in ("by", "attribute", "group") if name in gaps), tests])
    gaps["p_adjusted"] = holm(same_test.max())[same_test.ngroup().to_numpy(int)]
    amounts = gaps["rate"].isin([name for name in data.statistics if STATISTICS[name].is_amount])
    gaps["verdict"] = np.where(data.averaged & amounts, AVERAGED, verdicts(gaps))
    return gaps


def compare(counts: GroupCounts, rate: str, estimate: Any, others: np.ndarray, base: int) -> dict[str, Any]:
    """The columns of a gap table for some groups against one."""
    group = estimate[others]
    reference = estimate[np.full(len(others), base)]
    columns = {
        "attribute": counts.attribute,
        "group": counts.groups[others],
        "reference": counts.groups[base],
        "rate": rate,
    }
    if group.total.ndim == 1:
        return columns | sides(group, reference)
    shared = group.shared_with(reference)
    sizes = {"total": group.total * shared, "reference_total": reference.total * shared, "strata": shared}
    return (
        columns
        | {name: size.sum(axis=1).astype(np.int64) for name, size in sizes.items()}
        | group.against_within(reference).columns()
    )


def sides(group: Any, reference: Any) -> dict[str, np.ndarray]:
    """The figures of two Estimates of one kind, and of the first against the second."""
    own, other = group.describe(), reference.describe()
    names = ("events", "total", "value")
    figures = {name: own[name] for name in names} | {f"reference_{name}": other[name] for name in names}
    return figures | group.against(reference).columns()


@result()
def gaps_in_each(
    data: Dataset, split: Cut, references: tuple[tuple[str, str], ...], statistics: tuple[str, ...]
) -> pd.DataFrame:
    """A row for each attribute, statistic, value `by` and other group that has people there.

    The reference group is the same throughout, so that the gaps can be set side by side.
    """
    parts = []
    for counts in count_groups(data, split):
        base = reference_of(data, counts, dict(references).get(counts.attribute))
        present = (counts.placed[:, : split.blank] > 0) & counts.known[:, None]
        present[base] = False
        if split.column in [cut.column for cut in data.attributes[counts.attribute]]:
            present[:] = False  # no value holds two of its groups
        value, group = np.nonzero(present.T)
        names = {
            "by": np.array(split.labels, object)[value],
            "attribute": counts.attribute,
            "group": counts.groups[group],
            "reference": counts.groups[base],
        }
        for statistic in statistics:
            estimate = counts.estimate(statistic)
            parts.append(
                names | {"rate": statistic} | sides(estimate[group, value], estimate[np.full_like(group, base), value])
            )
    return judged(data, stack(parts))


def strata_rates(data: Dataset, within: str) -> pd.DataFrame:
    """The rates of each group in each stratum that it occurs in."""
    strata, parts = strata_cut(data, within), []
    for counts in count_groups(data, strata):
        stratum, group = np.nonzero(counts.placed[:, : strata.blank].T)
        names = {"attribute": counts.attribute, "stratum": np.array(strata.level_names, object)[stratum]}
        for rate in data.statistics:
            estimate = counts.estimate(rate)[group, stratum]
            described = {"rate": rate, **estimate.describe(), "compared": counts.known[group]}
            parts.append(names | {"group": counts.groups[group]} | described)
    return stack(parts)


def reverses_somewhere(data: Dataset, within: str, gap: Any) -> bool:
    """Whether any one stratum clearly goes against this row of the overall gaps (Bonferroni over the strata)."""
    strata = strata_cut(data, within)
    counts = next(counts for counts in count_groups(data, strata) if counts.attribute == gap["attribute"])
    estimate, labels = counts.estimate(gap["rate"]), counts.groups.tolist()
    group: Any = estimate[labels.index(gap["group"]), : strata.blank]
    each = group.against(estimate[labels.index(gap["reference"]), : strata.blank])
    clear = each.p_value * np.isfinite(each.p_value).sum() < ALPHA
    return bool((clear & (each.difference * gap["difference"] < 0)).any())


@result()
def parity_summary(data: Dataset, attribute: str | None = None) -> pd.DataFrame:
    """For each named criterion, the highest group against the lowest, corrected for all pairs.

    A small group at either end gives a weak test, so `surest` also names the pair with the strongest evidence.
    An `attribute` gives only its rows, with the same corrections.
    """
    parts = []
    for counts in count_groups(data):
        if attribute not in (None, counts.attribute):
            continue
        widest, surest, pairs = {}, {}, 0
        for rate in dict.fromkeys(rate for rates, _ in CRITERIA.values() for rate in rates):
            estimate = counts.estimate(rate)
            judged = comparable_groups(counts.known, estimate.total)
            pairs += math.comb(len(judged), 2)
            if len(judged) > 1:
                order = judged[np.argsort(estimate.value[judged], kind="stable")]
                widest[rate] = compare(counts, rate, estimate, order[-1:], order[0])
                surest[rate] = _surest_pair(counts, rate, order)
        for name, (rates, question) in CRITERIA.items():
            if all(rate in widest for rate in rates):
                gap = max((widest[rate] for rate in rates), key=lambda gap: gap["difference"][0])
                p_surest, pair = min(surest[rate] for rate in rates)
                family = pairs * len(data.attributes)
                p_adjusted, p_surest = np.minimum(gap["p_value"] * family, 1), np.minimum(p_surest * family, 1)
                tests = {"p_adjusted": p_adjusted, "surest": pair, "p_surest": p_surest}
                parts.append({"criterion": name, "question": question} | gap | tests)
    if not parts:
        return pd.DataFrame(columns=["criterion", "attribute"])
    summary = stack(parts)
    summary["verdict"] = verdicts(summary)
    return summary


def _surest_pair(counts: GroupCounts, rate: str, groups: np.ndarray) -> tuple[float, str]:
    """The p-value for the two groups that are the most standard errors apart, and their names."""
    estimate: Any = counts.estimate(rate)
    events, total = estimate.effective.events, estimate.effective.total
    groups = groups[np.argsort(-total[groups], kind="stable")[:_MOST_PAIRED]]
    z = np.nan_to_num(z_statistic(events[groups, None], total[groups, None], events[groups], total[groups]))
    high, low = groups[list(np.unravel_index(z.argmax(), z.shape))]
    names = f"{quoted(counts.groups[high])} against {quoted(counts.groups[low])}"
    return float(estimate[[high]].against(estimate[[low]]).p_value[0]), names


def comparable_groups(known: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The groups that may set a highest-to-lowest gap: the large ones, if there are two."""
    large = known & (total >= SMALL_GROUP)
    return np.flatnonzero(large if large.sum() > 1 else known & (total > 0))


def reference_of(data: Dataset, counts: GroupCounts, wanted: str | None) -> int:
    """The position of the group that the others are compared with."""
    wanted = wanted or data.usual_reference(counts.attribute)
    if wanted is None:
        return 0
    if wanted in counts.groups[~counts.known]:
        raise InputError(
            f"{quoted(wanted)} cannot be the reference for {quoted(counts.attribute)}. Choose a known group."
        )
    label = find_name(wanted, counts.groups[counts.known].tolist(), "group", quoted(counts.attribute))
    return counts.groups.tolist().index(label)
