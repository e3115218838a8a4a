"""A trained sweep: what decides at each λ, how it was fitted, and how it did."""

import os
from bisect import bisect
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from torch import Tensor, cat

from fairlib.analysis.groups import stack
from fairlib.errors import InputError
from fairlib.io.writing import write_files
from fairlib.stats.rates import PREDICTION_RATES
from fairlib.table.labels import distinct_names
from fairlib.training.about import About
from fairlib.training.decider import Decider
from fairlib.training.formats import Stored, encode
from fairlib.training.scorecard import Scorecard

TrainHeads = Callable[[Sequence[float]], tuple[Tensor, np.ndarray]]  # to their weights and their held-out counts
_SEARCH_FROM, _SEARCH_TO, _SEARCH_STEPS = 0.01, 100, 16


def checked_lambdas(lambdas: Iterable[float]) -> list[float]:
    values = list(lambdas)
    for lam in values:
        if not isinstance(lam, int | float | np.number) or not 0 <= lam <= 1e6:
            raise InputError(f"λ cannot be {lam!r}. Give a number from 0 to 1,000,000.")
    return sorted({abs(float(lam)) for lam in values})


class Sweep:
    """What `fairlib.train` returns. `table` has one row for each λ, measured on held-out people.

    `chosen` is the λ that is meant where none is given. Only `add` changes a Sweep.
    """

    def __init__(
        self,
        about: About,
        decider: Decider,
        counts: np.ndarray,
        lambdas: list[float],
        chosen: float | None,
        train_heads: TrainHeads | None = None,
    ) -> None:
        self.about, self.chosen, self._train_heads = about, chosen, train_heads
        self._hold(decider, counts, lambdas)

    def __repr__(self) -> str:
        return f"<Sweep: {len(self.lambdas)} values of λ, equalising {self.about.score} by {self.about.attribute}>"

    @property
    def features(self) -> list[str]:
        return self.decider.features

    @property
    def trivial_accuracy(self) -> float:
        """The held-out accuracy of always giving the commonest answer."""
        share = float(self.scorecard.overall("base_rate").value[0])
        return share if self.about.commonest_is_positive else 1 - share

    @property
    def position(self) -> int:
        """The row of `table` for the chosen λ."""
        if self.chosen is None:
            raise InputError(f"This saved model has no chosen λ. Give one of {self._stops}.")
        return self.lambdas.index(self.chosen)

    def add(self, lam: float) -> None:
        """Train one more λ."""
        (lam,) = checked_lambdas([lam])
        if self._stop(lam) is not None:
            return
        if self._train_heads is None:
            raise InputError(f"This saved model has no λ = {lam:g}. Choose one of {self._stops}, or train again.")
        head, counts = self._train_heads([lam])
        place, heads = bisect(self.lambdas, lam), self.decider.heads
        self._hold(
            replace(self.decider, heads=cat([heads[:place], head, heads[place:]])),
            np.insert(self.scorecard.counts, place, counts[0], axis=0),
            sorted([*self.lambdas, lam]),
        )

    def at(self, lam: float | None) -> "Sweep":
        """A copy in which this λ is the chosen one. It is trained if it is new."""
        view = copy(self)
        if lam is not None:
            view.add(lam)
            view.chosen = view._stop(lam)
        return view

    def predict(self, frame: pd.DataFrame, lam: float | None = None) -> np.ndarray:
        """The decision for each row. `frame` needs only the features; unseen categories and blanks are fine."""
        view = self.at(lam)
        return view.decider.decide(frame, view.position)

    def unseen_features(self, frame: pd.DataFrame) -> list[str]:
        """The features in which most rows hold categories that are new to the model, so that it cannot use them."""
        return self.decider.unseen_features(frame)

    def with_decisions(
        self, frame: pd.DataFrame, lam: float | None = None, written: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The frame, or the same rows as they were `written`, with one more column, `decision`, of 0 and 1."""
        rows = frame if written is None else written
        name = distinct_names([*map(str, rows.columns), "decision"])[-1]
        return rows.assign(**{name: self.predict(frame, lam).astype(int)})

    def group_rates(self, lam: float | None = None, rates: Iterable[str] = tuple(PREDICTION_RATES)) -> pd.DataFrame:
        """Each group's held-out rates at this λ, with counts and intervals."""
        view, groups = self.at(lam), np.array(self.about.groups, object)
        return stack(
            [{"group": groups, "rate": rate, **view.scorecard.shares(view.position, rate).describe()} for rate in rates]
        )

    def changes(self, lam: float | None = None) -> pd.DataFrame:
        """How many held-out people in each group gain and lose a positive decision, against λ = 0."""
        view = self.at(lam)
        return pd.DataFrame({"group": self.about.groups, **view.scorecard.moved(view.position)})

    def best_under(self, gap: float) -> float | None:
        """The λ of the most accurate model whose held-out gap is under `gap`, if there is one.

        A model that gives nearly everyone the same answer does not count.
        """
        allowed = self.table[(self.table["gap"] < gap) & ~self.scorecard.decides_alike]
        return float(allowed.loc[allowed["accuracy"].idxmax(), "lam"]) if len(allowed) else None

    @property
    def search_limit(self) -> float:
        return max(self.lambdas[-1], _SEARCH_TO)

    def search_under(self, gap: float) -> float | None:
        """As `best_under`, but where no trained λ will do, larger ones are tried in turn. None of them is kept."""
        tried: list[float | None] = [None]
        if self._train_heads is not None:
            larger = np.geomspace(max(self.lambdas[-1], _SEARCH_FROM), self.search_limit, _SEARCH_STEPS + 1)[1:]
            tried += [float(f"{lam:.3g}") for lam in larger]
        for lam in tried:
            if (found := self.at(lam).best_under(gap)) is not None:
                return found
        return None

    def files(self) -> dict[str, bytes]:
        """What `save` writes, by name."""
        return encode(Stored(self.about, self.decider, self.scorecard.counts, self.lambdas, self.chosen))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a folder with model.json and weights.safetensors. It holds no rows."""
        write_files(Path(path), self.files())

    @property
    def _stops(self) -> str:
        return ", ".join(f"{stop:g}" for stop in self.lambdas)

    def _stop(self, lam: float) -> float | None:
        """The trained λ that is this one, or that prints as it does."""
        nearest = min(self.lambdas, key=lambda stop: abs(stop - lam))
        return nearest if f"{nearest:g}" == f"{abs(lam):g}" else None

    def _hold(self, decider: Decider, counts: np.ndarray, lambdas: list[float]) -> None:
        self.decider, self.lambdas = decider, lambdas
        self.scorecard = Scorecard(counts, np.array(self.about.compared))
        self.table = self.scorecard.table(self.about.score)
        self.table.insert(0, "lam", lambdas)
