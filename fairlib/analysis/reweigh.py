"""Row weights under which outcome and group are independent (Kamiran and Calders, 2012)."""

import numpy as np
import pandas as pd

from fairlib.analysis.crossed import crossed
from fairlib.analysis.groups import stack
from fairlib.errors import InputError, quoted
from fairlib.stats.intervals import divide
from fairlib.study.dataset import Dataset
from fairlib.study.results import result


def independence_weights(people: np.ndarray) -> np.ndarray:
    """From people by group and outcome: the number that independence would put in each cell, over the number there."""
    expected = divide(np.outer(people.sum(axis=1), people.sum(axis=0)), people.sum())
    return divide(expected, people)


@result()
def reweigh(data: Dataset) -> pd.DataFrame:
    """One row for each attribute, group and outcome: the `weight` to train with, for `events` of the group's `total`.

    Weighted so, every group has the overall share of positives. People of unknown group count as one more group.
    Where a group has nobody with an outcome, that weight is NaN, and no weights can give it the overall share.
    With survey weights, multiply each person's by this one.
    """
    data.require_target("Reweighing")
    if data.target.is_amount:
        raise InputError(
            f"Reweighing needs a yes-or-no target, and {quoted(data.target.column)} is a number. Set a cutoff."
        )
    parts = []
    for attribute, counts in crossed(data, data.rows, ()).items():
        people = counts.behind("base_rate").astype(np.int64)
        parts.append(
            {
                "attribute": attribute,
                "group": counts.groups.labels.repeat(2),
                "positive": np.tile([False, True], len(people)),
                "events": people.ravel(),
                "total": people.sum(axis=1).repeat(2),
                "weight": independence_weights(counts.weighed("base_rate").weights).ravel(),
            }
        )
    return stack(parts)
