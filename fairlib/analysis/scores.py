"""How a score behaves in each group, whatever the threshold: its spread, its calibration and its AUC."""

import numpy as np
import pandas as pd

from fairlib.analysis.crossed import crossed, survey_weight
from fairlib.analysis.groups import number_groups, stack
from fairlib.errors import InputError
from fairlib.stats.auc import auc, survey_auc
from fairlib.stats.intervals import divide
from fairlib.stats.rates import CELLS, FN, RATES, TN
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.cuts import Cut
from fairlib.table.rows import Summed


def has_score(data: Dataset) -> bool:
    return data.settings.threshold is not None and "accuracy" in data.statistics


def band_cut(data: Dataset) -> Cut:
    return data.cut(_score_column(data), readable=True)


def score_bands(data: Dataset) -> pd.DataFrame:
    """For each group and band of the score: the `people` in it, and their `share` of the group.

    Among those who also have an outcome, it gives the outcome rate and the `mean_score` (calibration).
    """
    bands, parts = band_cut(data), []
    for attribute, counts in crossed(data, data.rows, (bands,)).items():
        scored = counts.table.sum(axis=1)
        outcomes = counts.weighed("base_rate").map(_as_confusion_cells).shares(RATES["base_rate"])
        group, band = (index.ravel() for index in np.indices((len(counts.groups), len(bands.labels))))
        share = divide(scored.weights, scored.weights.sum(axis=1, keepdims=True))
        parts.append(
            {"attribute": attribute, "group": counts.groups.labels[group], "band": np.array(bands.labels, object)[band]}
            | {"people": scored.people[group, band].astype(np.int64)}
            | {"share": share[group, band], **outcomes[group, band].describe()}
            | {"mean_score": _mean_scores(data, attribute, bands)[group, band], "compared": counts.groups.known[group]}
        )
    table = stack(parts)
    return table if data.has_target else table[["attribute", "group", "band", "people", "share", "compared"]]


def _as_confusion_cells(table: np.ndarray) -> np.ndarray:
    """From group, target and band to group, band and cell, as if nobody were selected."""
    cells = np.zeros((len(table), table.shape[2], len(CELLS)))
    cells[..., [TN, FN]] = table.swapaxes(1, 2)
    return cells


def _mean_scores(data: Dataset, attribute: str, bands: Cut) -> np.ndarray:
    """By group and band, among those with an outcome."""
    protected, weight, target = tuple(data.groups.values()), survey_weight(data), data.target.cut
    score = Summed(bands.column, 0.0, data.rows.profile(bands.column).holds)
    tally = data.rows.tally((*protected, target, bands), score, by=weight)
    own = data.attributes[attribute]
    ids, groups = number_groups(own, [tally.levels[:, protected.index(cut)] for cut in own])
    judged = tally.levels[:, -2] != target.blank
    amounts = (tally.sums["y"], tally.sums.weight)
    sums = np.zeros((len(groups), bands.size, 2))
    np.add.at(sums, (ids[judged], tally.levels[judged, -1]), np.column_stack(amounts)[judged])
    return divide(sums[..., 0], sums[..., 1])


@result()
def score_auc(data: Dataset) -> pd.DataFrame:
    """Each group's AUC with DeLong's 95% interval. For a table that stays in an engine, it is of a sample."""
    data.require_target("AUC")
    score, rows = _score_column(data), data.having(data.target, data.decision).at_hand()
    direction = -1 if data.settings.low_is_positive else 1
    scores, positive = direction * rows.column(score).numbers(), rows.codes(data.target.cut) == 1
    weights = np.ones(rows.length) if rows.weights is None else rows.weights
    survey_weights = data.sampling.weights(rows) if data.sampling else None
    cluster = data.sampling.units(rows).cluster if data.sampling else None

    def area_among(own: np.ndarray) -> tuple[float, float, float]:
        if survey_weights is None:
            return auc(scores[own], positive[own], weights[own])
        return survey_auc(scores[own], positive[own], survey_weights[own], None if cluster is None else cluster[own])

    found = []
    for attribute, cuts in data.attributes.items() if rows.length else ():
        ids, groups = number_groups(cuts, [rows.codes(cut) for cut in cuts])
        members = np.split(np.argsort(ids.astype(np.int16), kind="stable"), np.bincount(ids).cumsum()[:-1])
        for group, known, own in zip(groups.labels, groups.known, members, strict=True):
            if people := int(weights[own].sum()):
                positives = int(weights[own] @ positive[own])
                found.append((attribute, group, positives, people, *area_among(own), known))
    columns = ["attribute", "group", "positives", "total", "auc", "low", "high", "compared"]
    return pd.DataFrame(found, columns=columns)


def _score_column(data: Dataset) -> str:
    if data.settings.threshold is None or data.target.is_amount:
        raise InputError("This needs a score and a yes-or-no target. Choose a prediction column and a threshold.")
    return data.decision.column
