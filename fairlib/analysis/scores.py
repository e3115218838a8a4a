"""How a score behaves in each group, whatever the threshold: its spread, its calibration and its AUC."""

import numpy as np
import pandas as pd

from fairlib.analysis.groups import count_groups, number_groups, stack
from fairlib.errors import InputError
from fairlib.stats.auc import auc
from fairlib.stats.intervals import divide
from fairlib.stats.rates import RATES
from fairlib.stats.shares import Shares
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.cuts import Cut


def has_score(data: Dataset) -> bool:
    return data.settings.threshold is not None and "accuracy" in data.statistics


def band_cut(data: Dataset) -> Cut:
    return data.cut(_score_column(data), readable=True)


def score_bands(data: Dataset) -> pd.DataFrame:
    """For each group and band of the score: the `people` in it, and their `share` of the group.

    Among those who also have an outcome, it gives the outcome rate and the `mean_score` (calibration).
    """
    bands, parts = band_cut(data), []
    for counts in count_groups(data, bands, value=_score_column(data)):
        scored, judged = counts.counted("selection_rate"), counts.cells("accuracy")
        outcomes = Shares(*RATES["base_rate"].count(judged.sums.people))
        mean_score = judged.centre + divide(judged.sums["y"].sum(axis=-1), outcomes.total)
        group, band = (index.ravel() for index in np.indices((len(counts.groups), len(bands.labels))))
        parts.append(
            {"attribute": counts.attribute, "group": counts.groups[group], "band": np.array(bands.labels, object)[band]}
            | {"people": scored[group, band].astype(np.int64)}
            | {"share": divide(scored[group, band], scored.sum(axis=1)[group]), **outcomes[group, band].describe()}
            | {"mean_score": mean_score[group, band], "compared": counts.known[group]}
        )
    table = stack(parts)
    return table if data.has_target else table[["attribute", "group", "band", "people", "share", "compared"]]


@result()
def score_auc(data: Dataset) -> pd.DataFrame:
    """Each group's AUC with DeLong's 95% interval. For a table that stays in an engine, it is of a sample."""
    data.require_target("AUC")
    score, rows = _score_column(data), data.having(data.target, data.decision).at_hand()
    direction = -1 if data.settings.low_is_positive else 1
    scores, positive = direction * rows.column(score).numbers(), rows.codes(data.target.cut) == 1
    weights = np.ones(rows.length) if rows.weights is None else rows.weights
    found = []
    for attribute, cuts in data.attributes.items() if rows.length else ():
        ids, groups = number_groups(cuts, [rows.codes(cut) for cut in cuts])
        members = np.split(np.argsort(ids.astype(np.int16), kind="stable"), np.bincount(ids).cumsum()[:-1])
        for group, known, own in zip(groups.labels, groups.known, members, strict=True):
            if people := int(weights[own].sum()):
                positives = int(weights[own] @ positive[own])
                area = auc(scores[own], positive[own], weights[own])
                found.append((attribute, group, positives, people, *area, known))
    columns = ["attribute", "group", "positives", "total", "auc", "low", "high", "compared"]
    return pd.DataFrame(found, columns=columns)


def _score_column(data: Dataset) -> str:
    if data.settings.threshold is None or data.target.is_amount:
        raise InputError("This needs a score and a yes-or-no target. Choose a prediction column and a threshold.")
    return data.decision.column
