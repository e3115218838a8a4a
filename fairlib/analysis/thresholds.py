"""Each group's rates at every threshold of a score, from one count of the rows."""

import numpy as np
import pandas as pd

from fairlib.analysis.crossed import Crossed, crossed, favourable, prediction_rates
from fairlib.analysis.groups import stack
from fairlib.errors import InputError
from fairlib.stats.intervals import divide
from fairlib.stats.rates import CELLS, RATES
from fairlib.stats.shares import Shares
from fairlib.stats.weighed import Weighed
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.cuts import Cut, quantile_edges

_FEW_VALUES, _STEPS = 120, 100
_ROUNDING = 1e-14


def has_threshold(data: Dataset) -> bool:
    return data.settings.threshold is not None


@result()
def by_threshold(data: Dataset) -> tuple[np.ndarray, dict[str, Crossed]]:
    """The thresholds, and the people in the bands around them."""
    if data.settings.threshold is None:
        raise InputError("A threshold curve needs a score. Choose a prediction column and a threshold.")
    profile = data.rows.profile(data.decision.column)
    if profile.holds == "number" and len(profile.values) > _FEW_VALUES:
        steps = quantile_edges(profile, _STEPS, readable=True)
    else:
        steps = list(map(float, profile.values))
    edges = tuple(sorted({*steps, data.settings.threshold}))
    levels = tuple(range(len(edges) + 1))
    bands = Cut(profile.name, tuple(map(str, levels)), levels, edges=edges, holds="number")
    return np.array(edges), crossed(data, data.rows, (bands,))


def shares_along(data: Dataset, counts: Crossed, rate: str) -> Shares:
    """By group and threshold."""
    return cells_along(data, counts, rate).shares(RATES[rate])


def cells_along(data: Dataset, counts: Crossed, rate: str) -> Weighed:
    """By group, threshold and confusion cell."""

    def cut(people: np.ndarray) -> np.ndarray:
        under = people.cumsum(axis=-1)[..., :-1]
        from_there = people[..., ::-1].cumsum(axis=-1)[..., -2::-1]
        cells = np.stack([from_there, under] if data.settings.low_is_positive else [under, from_there], axis=-1)
        return cells.swapaxes(1, 2).reshape(len(people), -1, len(CELLS))

    return counts.weighed(rate).map(cut)


def ratios_along(data: Dataset, counts: Crossed, compared: np.ndarray) -> np.ndarray:
    """Each compared group's share of favourable decisions over the highest of theirs."""
    helped = np.where(compared[:, None], favourable(data, shares_along(data, counts, "selection_rate")).value, np.nan)
    return divide(helped, np.nanmax(helped, axis=0, initial=0))


@result()
def threshold_curve(data: Dataset) -> pd.DataFrame:
    """One row for each `threshold`, attribute, group and rate, as in `group_rates`.

    The thresholds are the Dataset's own and each value of a score that has few, else about every percentile.
    The rows of `selection_rate` have the `impact_ratio`: the share of favourable decisions over the highest group's.
    """
    (thresholds, crossing), parts = by_threshold(data), []
    for attribute, counts in crossing.items():
        step, group = (index.ravel() for index in np.indices((len(thresholds), len(counts.groups))))
        ratios = ratios_along(data, counts, counts.groups.known)[group, step]
        for rate in prediction_rates(data):
            parts.append(
                {"threshold": thresholds[step], "attribute": attribute, "group": counts.groups.labels[group]}
                | {"rate": rate, **shares_along(data, counts, rate)[group, step].describe()}
                | {"impact_ratio": ratios if rate == "selection_rate" else np.nan}
                | {"compared": counts.groups.known[group]}
            )
    return stack(parts)


def meets(ratios: np.ndarray, wanted: float) -> np.ndarray:
    return ratios >= wanted - _ROUNDING
