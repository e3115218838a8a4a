"""Which protected column the main finding is about, so that each page can open on it."""

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.verdicts import CLEAR, best_supported
from fairlib.render.hiding import hide
from fairlib.render.tables import HIDDEN
from fairlib.study.dataset import Dataset


def main_attribute(data: Dataset) -> str:
    """The first protected column where no gap is clear."""
    gaps = group_gaps(data)
    gaps = hide(data, gaps[gaps["rate"] == data.statistics[0]])
    single = gaps[gaps["attribute"].isin(list(data.groups))]
    leading = single if (single["verdict"] == CLEAR).any() else gaps
    gap = best_supported(leading[~leading[HIDDEN]])
    return next(iter(data.groups)) if gap is None else gap["attribute"]
