"""How a rate, or a gap in it, changes when a second prediction decides about the same people.

Arrays of people end in the dimensions target, old prediction and new prediction, each no then yes.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from fairlib.stats.intervals import Z95, divide
from fairlib.stats.rates import CELLS, Rate
from fairlib.stats.shares import Shares
from fairlib.stats.weighed import Weighed, effective

_TARGET, _OLD, _NEW = np.indices((2, 2, 2))
_CELLS = (-3, -2, -1)


@dataclass(frozen=True)
class Paired:
    old: Shares
    new: Shares
    variance: np.ndarray  # of the change, by the delta method

    @classmethod
    def of(cls, people: Weighed, rate: Rate) -> "Paired":
        old, old_pull = _share_and_pull(people, rate, _OLD)
        new, new_pull = _share_and_pull(people, rate, _NEW)
        return cls(old, new, (people.squares * (new_pull - old_pull) ** 2).sum(axis=_CELLS))

    def __getitem__(self, index: Any) -> "Paired":
        return Paired(self.old[index], self.new[index], self.variance[index])

    @property
    def change(self) -> np.ndarray:
        return self.new.value - self.old.value

    @property
    def size(self) -> np.ndarray:
        return np.minimum(effective(self.old).total, effective(self.new).total)

    @property
    def cautious_variance(self) -> np.ndarray:
        """With one more person moving each way, so that seeing nobody move is no certainty."""
        return self.variance + divide(2, self.size**2)

    def alone(self) -> dict[str, np.ndarray]:
        """The change in the rate itself."""
        return _judged(self.change, self.cautious_variance, self.cautious_variance, divide(1, self.size))

    def against(self, other: "Paired") -> dict[str, np.ndarray]:
        """The change in the gap to other people. A small group may hide its spread, so the test also tries theirs."""
        own = self.cautious_variance + other.cautious_variance
        spread = divide(self.variance * self.size**2 + other.variance * other.size**2, self.size + other.size)
        one_of_each = divide(1, self.size) + divide(1, other.size)
        return _judged(self.change - other.change, own, np.maximum(own, spread * one_of_each), one_of_each / 2)


def _share_and_pull(people: Weighed, rate: Rate, decision: np.ndarray) -> tuple[Shares, np.ndarray]:
    """The rate, and how far a weight of one of each kind moves it."""
    cell = 2 * _TARGET + decision
    is_event, is_among = np.isin(cell, rate.events), np.isin(cell, rate.among)
    cells = people.map(lambda table: np.stack([table[..., cell == each].sum(axis=-1) for each in CELLS], axis=-1))
    shares = cells.shares(rate)
    value, total = (np.expand_dims(figure, _CELLS) for figure in (shares.value, rate.count(cells.weights)[1]))
    return shares, divide(np.where(is_among, is_event - value, 0), total)


def _judged(change: np.ndarray, variance: np.ndarray, tested: np.ndarray, continuity: np.ndarray) -> dict[str, Any]:
    margin, z = Z95 * np.sqrt(variance), (np.abs(change) - continuity).clip(min=0) / np.sqrt(tested)
    p_value = 2 * scipy.special.ndtr(-z)
    return {"change": change, "change_low": change - margin, "change_high": change + margin, "p_value": p_value}
