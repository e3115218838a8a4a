"""Gaps in each value of a column, such as each job, site or quarter, corrected across them all."""

import numpy as np
import pandas as pd

from fairlib.analysis.gaps import judged, reference_of, sides
from fairlib.analysis.groups import count_groups, stack
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.cuts import Cut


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
