"""Row weights under which outcome and group are independent (Kamiran and Calders, 2012)."""

import numpy as np
import pandas as pd

from fairlib.analysis.groups import count_groups, stack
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
    """
    data.require_target("Reweighing")
    if data.target.is_amount:
        raise InputError(
            f"Reweighing needs a yes-or-no target, and {quoted(data.target.column)} is a number. Set a cutoff."
        )
    parts = []
    for counts in count_groups(data):
        shares = counts.estimate("base_rate").describe()
        people = np.column_stack([shares["total"] - shares["events"], shares["events"]]).astype(np.int64)
        parts.append(
            {
                "attribute": counts.attribute,
                "group": counts.groups.repeat(2),
                "positive": np.tile([False, True], len(people)),
                "events": people.ravel(),
                "total": people.sum(axis=1).repeat(2),
                "weight": independence_weights(people).ravel(),
            }
        )
    return stack(parts)
