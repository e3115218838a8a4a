"""Each group's estimates under a survey design, from the pieces of one tally."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from fairlib.stats.linearised import Pieces
from fairlib.stats.statistics import Cells, Estimate, Share, Statistic
from fairlib.stats.sums import WEIGHT, Sums
from fairlib.stats.survey import Units
from fairlib.stats.surveyed import Surveyed


@dataclass(frozen=True)
class Placed:
    """A tally's entries, each with its place in the table and in the design."""

    group: np.ndarray
    stratum: np.ndarray | None  # of the like-for-like column, not of the survey
    outcomes: np.ndarray  # its target and prediction, as a flat position
    units: Units
    sums: Sums

    def pooled(self) -> "Placed":
        return replace(self, group=np.zeros_like(self.group))

    def estimate(self, statistic: Statistic, cells: Cells, confusion: np.ndarray) -> Surveyed:
        """`confusion` says, for each of `outcomes`, which of the four confusion cells it counts in."""
        sums, shape = self.sums, cells.sums.people.shape[:-1]
        weight = sums.weight
        squared = sums["ww"] if WEIGHT in sums else sums.people
        if isinstance(statistic, Share):
            is_event, is_counted = (marks[self.outcomes] > 0 for marks in statistic.rate.count(confusion))
            events = statistic.rate.count(cells.sums.people)[0]
            powers = [np.where(is_event, values, 0) for values in (weight, squared, squared)]
        else:
            is_counted, events = confusion.sum(axis=-1)[self.outcomes] > 0, np.full(shape, np.nan)
            powers = [sums[name] for name in (("y", "wy", "wyy") if WEIGHT in sums else ("y", "y", "yy"))]
        cell = self.group if self.stratum is None else self.group * shape[1] + self.stratum
        kept = (values[is_counted] for values in (sums.people, weight, squared, *powers))
        pieces = Pieces(cell[is_counted], self.units.take(is_counted), *kept)
        return Surveyed.of(pieces, events, _scaling(statistic, cells))


def _scaling(statistic: Statistic, cells: Cells) -> Callable[[np.ndarray], Estimate]:
    def scaled(factor: np.ndarray) -> Estimate:
        by_cell = factor[..., None]
        capped = cells.capped and cells.capped.scaled(by_cell)
        return statistic.estimate(replace(cells, sums=cells.sums.scaled(by_cell), capped=capped))

    return scaled
