"""Each group's people by their target and by further cuts, which is all that models and thresholds are judged on."""

from dataclasses import dataclass

import numpy as np

from fairlib.analysis.groups import Groups, number_groups
from fairlib.stats.rates import PREDICTION_RATES, RATES
from fairlib.stats.shares import Shares
from fairlib.study.dataset import Dataset
from fairlib.table.rows import Axis, Rows


@dataclass(frozen=True)
class Crossed:
    groups: Groups
    people: np.ndarray  # by group, target (no, yes, blank) and each cut's levels, without its blank

    def behind(self, rate: str) -> np.ndarray:
        """With a target of no or yes. Where the rate needs none, those who lack it count with its no."""
        people = self.people[:, :2].copy()
        if "target" not in RATES[rate].needs:
            people[:, 0] += self.people[:, 2]
        return people


def crossed(data: Dataset, rows: Rows, cuts: Axis) -> dict[str, Crossed]:
    """By attribute, from one pass over the rows."""
    protected, further = tuple(data.groups.values()), (data.target.cut, *cuts)
    tally, found = rows.tally((*protected, *further)), {}
    for attribute, own in data.attributes.items():
        ids, groups = number_groups(own, [tally.levels[:, protected.index(cut)] for cut in own])
        people = np.zeros((len(groups), *(cut.size for cut in further)))
        np.add.at(people, (ids, *tally.levels.T[len(protected) :]), tally.people)
        kept = [*people.shape[:2], *(cut.blank for cut in cuts)]
        found[attribute] = Crossed(groups, people[tuple(map(slice, kept))])
    return found


def prediction_rates(data: Dataset) -> list[str]:
    return [rate for rate in data.statistics if rate in PREDICTION_RATES]


def favourable(data: Dataset, selected: Shares) -> Shares:
    return Shares(selected.total - selected.events, selected.total) if data.adverse else selected
