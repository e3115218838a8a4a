"""The gap that the main finding is about, so that each page can open on its column."""

import pandas as pd

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.verdicts import CLEAR, best_supported
from fairlib.render.hiding import hide
from fairlib.render.tables import HIDDEN
from fairlib.study.dataset import Dataset


def leading_gaps(data: Dataset) -> pd.DataFrame:
    """A gap by one column is plainer than one by the intersection, so those lead unless only the latter is clear."""
    gaps = group_gaps(data)
    gaps = hide(data, gaps[gaps["rate"] == data.statistics[0]])
    single = gaps[gaps["attribute"].isin(list(data.groups))]
    return single if (single["verdict"] == CLEAR).any() or (gaps["verdict"] != CLEAR).all() else gaps


def main_attribute(data: Dataset) -> str:
    """The first protected column where no gap is clear."""
    leading = leading_gaps(data)
    gap = best_supported(leading[~leading[HIDDEN]])
    return next(iter(data.groups)) if gap is None else gap["attribute"]


def across_main_gap(data: Dataset) -> Dataset:
    """Training is first set to the first protected column. Until that is confirmed, it follows the main finding."""
    if data.settings.across != next(iter(data.groups)):
        return data
    main = main_attribute(data)
    return data.replace(across=main) if main in data.groups else data
