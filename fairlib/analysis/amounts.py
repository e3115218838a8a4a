"""A predicted amount against what happened, in bands of the prediction."""

import numpy as np
import pandas as pd

from fairlib.analysis.groups import count_groups, stack
from fairlib.errors import InputError
from fairlib.study.dataset import Dataset
from fairlib.table.cuts import Cut


def prediction_bands(data: Dataset) -> Cut:
    """Bands of the outcome would show any imperfect model as too high at the bottom and too low at the top."""
    if not data.predicts_amount:
        raise InputError("This needs a numeric target and a numeric prediction with no threshold.")
    return data.cut(data.decision.column, readable=True)


def amount_bands(data: Dataset) -> pd.DataFrame:
    """For each group and band of the prediction: the mean outcome `value`, its interval, and the mean `prediction`.

    Both are of the `total` people who have both amounts.
    """
    bands, parts = prediction_bands(data), []
    for counts in count_groups(data, bands):
        group, band = np.nonzero(counts.counted("mean_error"))
        outcome, predicted = (counts.estimate("mean_error", amount)[group, band] for amount in ("target", "prediction"))
        parts.append(
            {"attribute": counts.attribute, "group": counts.groups[group]}
            | {"band": np.array(bands.level_names, object)[band], "prediction": predicted.value}
            | outcome.describe()
            | {"compared": counts.known[group]}
        )
    return stack(parts)
