"""A trained sweep: one model for each λ, and how each did on held-out people."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from torch import Tensor, cat

from fairlib.analysis.gaps import comparable_groups
from fairlib.analysis.groups import known, stack
from fairlib.data.labels import distinct_names, find_name
from fairlib.data.rows import FrameRows
from fairlib.data.settings import ReadOptions
from fairlib.errors import InputError
from fairlib.stats.intervals import spread
from fairlib.stats.rates import PREDICTION_RATES, RATES, SCORES
from fairlib.stats.shares import Shares
from fairlib.training.features import Encoder, as_trained, mostly_unseen
from fairlib.training.heads import HeadTrainer, margins
from fairlib.training.network import Network


@dataclass(frozen=True)
class About:
    target: str
    attribute: str
    groups: tuple[str, ...]
    unconstrained: tuple[str, ...]  # groups too small to learn from
    adverse: bool
    score: str
    penalty: str
    seed: int
    people: int
    trained_on: int
    commonest_is_positive: bool
    giveaways: tuple[str, ...]
    reading: ReadOptions = field(default_factory=ReadOptions)  # the choices that gave the training cells their meaning


@dataclass(frozen=True)
class HeldOut:
    chances: Tensor
    positive: np.ndarray
    group: np.ndarray
    groups: int

    def count(self, heads: Tensor) -> np.ndarray:
        """People by head, group, decision at λ = 0 and confusion cell."""
        plain, *decided = (margins(self.chances, cat([heads[:1] * 0, heads])) > 0).numpy()
        key = 8 * self.group + 4 * plain + 2 * self.positive
        return np.array([np.bincount(key + row, minlength=8 * self.groups).reshape(-1, 2, 4) for row in decided])


def checked_lambdas(lambdas: Iterable[float]) -> list[float]:
    values = list(lambdas)
    for lam in values:
        if not isinstance(lam, int | float | np.number) or not 0 <= lam <= 1e6:
            raise InputError(f"λ cannot be {lam!r}. Give a number from 0 to 1,000,000.")
    return sorted({float(lam) for lam in values})


class Sweep:
    """What `fairlib.train` returns. `table` has one row for each λ, measured on held-out people."""

    def __init__(
        self,
        about: About,
        encoder: Encoder,
        network: Network,
        lambdas: Sequence[float],
        heads: Tensor,
        counts: np.ndarray,
        rows: tuple[HeadTrainer, HeldOut] | None = None,
    ) -> None:
        self.about, self.encoder, self.network, self._rows = about, encoder, network, rows
        self._known = known(about.groups)
        self._hold(list(lambdas), heads, counts)

    def __repr__(self) -> str:
        return f"<Sweep: {len(self.lambdas)} values of λ, equalising {self.about.score} by {self.about.attribute}>"

    @property
    def features(self) -> list[str]:
        return [cut.column for cut in self.encoder.cuts]

    @property
    def trivial_accuracy(self) -> float:
        """The held-out accuracy of always giving the commonest answer."""
        share = float(Shares(*RATES["base_rate"].count(self.counts[0].sum(axis=(0, 1)))).value)
        return share if self.about.commonest_is_positive else 1 - share

    def add(self, lam: float) -> None:
        """Train one more λ."""
        (lam,) = checked_lambdas([lam])
        if self._position(lam) is not None:
            return
        if self._rows is None:
            stops = ", ".join(f"{stop:g}" for stop in self.lambdas)
            raise InputError(f"This saved model has no λ = {lam:g}. Choose one of {stops}, or train again.")
        trainer, held_out = self._rows
        head, lambdas = trainer.train([lam]), [*self.lambdas, lam]
        order = np.argsort(lambdas)
        self._hold(
            sorted(lambdas), cat([self.heads, head])[order], np.concatenate([self.counts, held_out.count(head)])[order]
        )

    def position(self, lam: float) -> int:
        """The row of `table` for this λ, which is trained first if it is new."""
        self.add(lam)
        return self._position(lam) or 0

    def predict(self, frame: pd.DataFrame, lam: float) -> np.ndarray:
        """The decision for each row. `frame` needs only the features; unseen categories and blanks are fine."""
        position, rows = self.position(lam), self._feature_rows(frame)
        if not rows.length:
            return np.zeros(0, bool)
        chances = self.network.chances(self.encoder, self.encoder.levels(rows))
        return (margins(chances, self.heads[position : position + 1])[0] > 0).numpy()

    def unseen_features(self, frame: pd.DataFrame) -> list[str]:
        """The features in which most rows hold categories that are new to the model, so that it cannot use them."""
        rows = self._feature_rows(frame)
        return [cut.column for cut in self.encoder.cuts if rows.length and mostly_unseen(rows, cut)]

    def with_decisions(self, frame: pd.DataFrame, lam: float) -> pd.DataFrame:
        """The frame with one more column, `decision`, of 0 and 1."""
        name = distinct_names([*map(str, frame.columns), "decision"])[-1]
        return frame.assign(**{name: self.predict(frame, lam).astype(int)})

    def shares(self, lam: float, rate: str) -> Shares:
        position = self.position(lam)
        return Shares(*RATES[rate].count(self.counts[position].sum(axis=1)))

    def group_rates(self, lam: float, rates: Iterable[str] = tuple(PREDICTION_RATES)) -> pd.DataFrame:
        """Each group's held-out rates at this λ, with counts and intervals."""
        groups = np.array(self.about.groups, object)
        return stack([{"group": groups, "rate": rate, **self.shares(lam, rate).describe()} for rate in rates])

    def changes(self, lam: float) -> pd.DataFrame:
        """How many held-out people in each group gain and lose a positive decision, against λ = 0."""
        position = self.position(lam)
        selected, people = RATES["selection_rate"].count(self.counts[position])
        moved = {"total": people.sum(axis=1), "gain": selected[:, 0], "lose": people[:, 1] - selected[:, 1]}
        return pd.DataFrame({"group": self.about.groups, **moved})

    def gap(self, position: int, score: str) -> tuple[float, float, float]:
        """The largest minus the smallest group value, and its interval. For equalized odds, the wider of two."""
        cells = self.counts[position].sum(axis=1)
        spreads = []
        for name in SCORES[score]:
            events, total = RATES[name].count(cells)
            judged = self.judged_groups(total)
            spreads.append(spread(events[judged], total[judged], len(SCORES[score])))
        return tuple(np.max(spreads, axis=0).tolist())

    def judged_groups(self, total: np.ndarray) -> np.ndarray:
        return comparable_groups(self._known, total)

    def best_under(self, gap: float) -> float | None:
        """The λ of the most accurate model whose held-out gap is under `gap`, if there is one."""
        allowed = self.table[self.table["gap"] < gap]
        return float(allowed.loc[allowed["accuracy"].idxmax(), "lam"]) if len(allowed) else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a folder with model.json and weights.safetensors. It holds no rows."""
        from fairlib.training.storage import save_sweep  # storage builds Sweeps, so it imports this module

        save_sweep(self, path)

    def _feature_rows(self, frame: pd.DataFrame) -> FrameRows:
        given = FrameRows.of(pd.DataFrame(frame))
        columns = {
            cut.column: as_trained(given.column(find_name(cut.column, given.names)), cut) for cut in self.encoder.cuts
        }
        return FrameRows(self.features, given.length, columns.__getitem__)

    def _position(self, lam: float) -> int | None:
        return next((i for i, stop in enumerate(self.lambdas) if math.isclose(stop, lam, rel_tol=1e-7)), None)

    def _hold(self, lambdas: list[float], heads: Tensor, counts: np.ndarray) -> None:
        self.lambdas, self.heads, self.counts = lambdas, heads, counts
        accuracy = Shares(*RATES["accuracy"].count(counts.sum(axis=(1, 2)))).describe()
        gap, low, high = np.array([self.gap(position, self.about.score) for position in range(len(lambdas))]).T
        self.table = pd.DataFrame(
            {"lam": lambdas, "accuracy": accuracy["value"], "gap": gap}
            | {"accuracy_low": accuracy["low"], "accuracy_high": accuracy["high"], "gap_low": low, "gap_high": high}
            | {"correct": accuracy["events"], "total": accuracy["total"]}
        )
