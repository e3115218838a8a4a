"""How a score behaves in each group, whatever the threshold: its spread, its calibration and its AUC."""

import numpy as np
import pandas as pd

from fairlib.analysis.groups import count_groups, number_groups, stack
from fairlib.data.dataset import Dataset
from fairlib.errors import InputError
from fairlib.stats.auc import auc


def has_score(data: Dataset) -> bool:
    return data.settings.threshold is not None and not data.target.is_mean


def score_bands(data: Dataset) -> pd.DataFrame:
    """For each group and band of the score: its `share` of the group, and the outcome rate there (calibration)."""
    bands, parts = data.cut(_score_column(data), readable=True), []
    for counts in count_groups(data, bands):
        outcomes = counts.estimate("base_rate")
        group, band = (index.ravel() for index in np.indices((len(counts.groups), len(bands.labels))))
        parts.append(
            {"attribute": counts.attribute, "group": counts.groups[group], "band": np.array(bands.labels, object)[band]}
            | {"share": outcomes.total[group, band] / counts.people[group], **outcomes[group, band].describe()}
        )
    return stack(parts)


def score_auc(data: Dataset) -> pd.DataFrame:
    """Each group's AUC with DeLong's 95% interval. For a table that stays in an engine, it is of a sample."""
    score, rows = _score_column(data), data.rows.at_hand()

    def measure() -> pd.DataFrame:
        scores, positive = rows.column(score).numbers(), rows.codes(data.target.cut) == 1
        weights = np.ones(rows.length) if rows.weights is None else rows.weights
        found = []
        for attribute, cuts in data.attributes.items():
            ids, groups = number_groups(cuts, [rows.codes(cut) for cut in cuts])
            members = np.split(np.argsort(ids.astype(np.int16), kind="stable"), np.bincount(ids).cumsum()[:-1])
            for group, own in zip(groups.labels, members, strict=True):
                if people := int(weights[own].sum()):
                    positives = int(weights[own] @ positive[own])
                    found.append((attribute, group, positives, people, *auc(scores[own], positive[own], weights[own])))
        return pd.DataFrame(found, columns=["attribute", "group", "positives", "total", "auc", "low", "high"])

    return rows.remember(("auc", score, data.target.cut, *data.groups.values()), measure).copy()


def _score_column(data: Dataset) -> str:
    if not has_score(data):
        raise InputError("This needs a score and a yes-or-no target. Choose a prediction column and a threshold.")
    return data.decision.column
