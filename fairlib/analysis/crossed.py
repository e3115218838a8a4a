"""Each group's people by their target and by further cuts, which is all that models and thresholds are judged on."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fairlib.analysis.groups import Groups, number_groups
from fairlib.stats.rates import PREDICTION_RATES, RATES
from fairlib.stats.shares import Shares
from fairlib.stats.weighed import Weighed, cluster_effects, decision_outcomes, design_sums, effective
from fairlib.study.dataset import Dataset
from fairlib.table.rows import Axis, Rows, Weighing


@dataclass(frozen=True)
class Crossed:
    groups: Groups
    table: Weighed  # by group, target (no, yes, blank) and each cut's levels, without its blank

    def weighed(self, rate: str) -> Weighed:
        """With a target of no or yes. Where the rate needs none, those who lack it count with its no."""
        return self.table.map(partial(_behind, rate))

    def behind(self, rate: str) -> np.ndarray:
        """The same in real people."""
        return _behind(rate, self.table.people)


def _behind(rate: str, table: np.ndarray) -> np.ndarray:
    kept = table[:, :2].copy()
    if "target" not in RATES[rate].needs:
        kept[:, 0] += table[:, 2]
    return kept


def crossed(data: Dataset, rows: Rows, cuts: Axis) -> dict[str, Crossed]:
    """By attribute, from one pass over the rows."""
    protected, further = tuple(data.groups.values()), (data.target.cut, *cuts)
    weight = survey_weight(data)
    tally, found = rows.tally((*protected, *further), by=weight), {}
    squares = tally.sums["ww"] if weight else tally.people
    for attribute, own in data.attributes.items():
        ids, groups = number_groups(own, [tally.levels[:, protected.index(cut)] for cut in own])
        table = partial(_added_up, (ids, *tally.levels.T[len(protected) :]), len(groups), further)
        design = None
        if data.sampling:
            effects = _cluster_effects(data, rows, own, groups, cuts)
            design = design_sums(table(tally.sums.weight), table(squares), effects)
        found[attribute] = Crossed(groups, Weighed(table(tally.people), design))
    return found


def survey_weight(data: Dataset) -> Weighing | None:
    return Weighing(data.sampling.weight) if data.sampling and data.sampling.weight else None


def _added_up(place: tuple[np.ndarray, ...], groups: int, further: Axis, amounts: np.ndarray) -> np.ndarray:
    table = np.zeros((groups, *(cut.size for cut in further)))
    np.add.at(table, place, amounts)
    kept = [*table.shape[:2], *(cut.blank for cut in further[1:])]
    return table[tuple(map(slice, kept))]


def _cluster_effects(data: Dataset, rows: Rows, attribute: Axis, groups: Groups, cuts: Axis) -> np.ndarray:
    if not (data.sampling and data.sampling.cluster and cuts and rows.length):
        return np.ones(len(groups) + 1)
    held = rows.at_hand()
    ids, seen = number_groups(attribute, [held.codes(cut) for cut in attribute])
    group = pd.Index(groups.labels).get_indexer(pd.Index(seen.labels))[ids]
    first, last = (held.codes(cut) >= cut.blank / 2 for cut in (cuts[0], cuts[-1]))  # many bands are cut in half
    outcomes = decision_outcomes(held.codes(data.target.cut) == 1, first, last)
    weights, cluster = data.sampling.weights(held), data.sampling.units(held).cluster
    effects = cluster_effects(outcomes, weights, cluster, group, len(groups))
    return 1 + (effects - 1) * rows.length / held.length  # a sample holds only that share of each cluster


def prediction_rates(data: Dataset) -> list[str]:
    return [rate for rate in data.statistics if rate in PREDICTION_RATES]


def favourable(data: Dataset, selected: Shares) -> Shares:
    selected = effective(selected)
    return Shares(selected.total - selected.events, selected.total) if data.adverse else selected
