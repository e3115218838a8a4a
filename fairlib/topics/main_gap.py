"""The gap that the main finding is about, so that each page can open on its column."""

import math
from collections.abc import Iterable

import pandas as pd

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.groups import group_rates
from fairlib.analysis.verdicts import CLEAR, best_supported, both_large
from fairlib.render.hiding import hide
from fairlib.render.tables import HIDDEN
from fairlib.study.dataset import Dataset
from fairlib.table.limits import SMALL_GROUP

STANDS_ALONE = 0.005  # the gaps use up nearly all of an audit's 5% risk of a false alarm; this is left for a search


def leading_gaps(data: Dataset) -> pd.DataFrame:
    """A gap by one column is plainer than one by the intersection, so those lead unless only the latter is clear."""
    gaps = group_gaps(data)
    gaps = hide(data, gaps[gaps["rate"] == data.statistics[0]])
    single = gaps[gaps["attribute"].isin(list(data.groups))]
    return single if (single["verdict"] == CLEAR).any() or (gaps["verdict"] != CLEAR).all() else gaps


def clear_pair(data: Dataset, rate: str, attributes: Iterable[str]) -> pd.Series | None:
    """A gap between two large groups of which neither need be the reference, if it is clear among all such pairs.

    A reference in the middle can be close to both of two groups that are far apart.
    """
    rates = group_rates(data)
    rates = hide(data, rates[(rates["rate"] == rate) & rates["attribute"].isin(list(data.groups))])
    large = rates[rates["compared"] & (rates["total"] >= SMALL_GROUP) & rates["value"].notna()]
    sizes = large["attribute"].value_counts()
    wanted = [name for name in attributes if sizes.get(name, 0) > 2]
    if not wanted or data.averaged:
        return None
    highest = large.loc[large.groupby("attribute")["value"].idxmax()].set_index("attribute")["group"]
    gaps = group_gaps(data, highest[wanted].to_dict())
    gaps = hide(data, gaps[(gaps["rate"] == rate) & gaps["attribute"].isin(wanted)])
    pairs = sum(math.comb(size, 2) for size in sizes)
    clear = gaps[both_large(gaps) & (gaps["p_value"] * pairs < STANDS_ALONE)]
    return best_supported(clear.assign(verdict=CLEAR))


def main_gap(data: Dataset) -> pd.Series | None:
    leading = leading_gaps(data)
    if (leading["verdict"] == CLEAR).any():
        return best_supported(leading[~leading[HIDDEN]])
    return clear_pair(data, data.statistics[0], data.groups)


def main_attribute(data: Dataset) -> str:
    """The first protected column where no gap is clear."""
    gap = main_gap(data)
    return next(iter(data.groups)) if gap is None else gap["attribute"]


def across_main_gap(data: Dataset) -> Dataset:
    """Training is first set to the first protected column. Until that is confirmed, it follows the main finding."""
    if data.settings.across != next(iter(data.groups)):
        return data
    main = main_attribute(data)
    return data.replace(across=main) if main in data.groups else data
