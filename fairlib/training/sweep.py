"""A trained sweep: what decides at each λ, how it was fitted, and how it did."""

import os
from bisect import bisect
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from torch import cat

from fairlib.analysis.groups import stack
from fairlib.errors import InputError, quoted
from fairlib.io.writing import write_files
from fairlib.stats.rates import PREDICTION_RATES, RATES
from fairlib.stats.shares import Shares
from fairlib.table.labels import distinct_names
from fairlib.training.about import About
from fairlib.training.decider import EVEN_ODDS, Decider
from fairlib.training.formats import Stored, encode
from fairlib.training.scorecard import Scorecard, lottery_accuracy
from fairlib.training.workbench import Workbench

_HISTORY = ["lam", "step", "task_loss", "penalty"]
_RATIO_DIGITS = 12  # so that rounding cannot put exactly four fifths under 0.8
_LOPSIDED = 0.25
_SEARCH_FROM, _SEARCH_TO, _SEARCH_STEPS = 0.01, 100, 16


def _rarer(share: np.ndarray) -> np.ndarray:
    return np.minimum(share, 1 - share)


def checked_lambdas(lambdas: Iterable[float]) -> list[float]:
    values = list(lambdas)
    for lam in values:
        if not isinstance(lam, int | float | np.number) or not 0 <= lam <= 1e6:
            raise InputError(f"λ cannot be {lam!r}. Give a number from 0 to 1,000,000.")
    return sorted({abs(float(lam)) for lam in values})


class Sweep:
    """What `fairlib.train` returns. `table` has one row for each λ, measured on held-out people.

    `chosen` is the λ that is meant where none is given. Only `add` changes a Sweep.
    `history` has the two parts of the loss at each step of training, and is empty on a saved model.
    """

    def __init__(
        self,
        about: About,
        decider: Decider,
        counts: np.ndarray,
        lambdas: list[float],
        chosen: float | None,
        bench: Workbench | None = None,
        history: pd.DataFrame | None = None,
        design: np.ndarray | None = None,
    ) -> None:
        self.about, self.chosen, self._bench = about, chosen, bench
        self.history = pd.DataFrame(columns=_HISTORY, dtype=float) if history is None else history
        self._hold(decider, counts, lambdas, design)

    def __repr__(self) -> str:
        return f"<Sweep: {len(self.lambdas)} values of λ, equalising {self.about.score} by {self.about.attribute}>"

    @property
    def features(self) -> list[str]:
        return self.decider.features

    @property
    def bench(self) -> Workbench:
        if self._bench is None:
            raise InputError("A saved model holds no rows. Train again.")
        return self._bench

    @property
    def trivial_accuracy(self) -> float:
        """The held-out accuracy of always giving the commonest answer."""
        share = float(self.scorecard.overall("base_rate").value[0])
        return share if self.about.commonest_is_positive else 1 - share

    @property
    def lottery_accuracy(self) -> float:
        """The held-out accuracy of selecting as many people as λ = 0 does, by lot."""
        base_rate, selected = (self.scorecard.overall(rate).value for rate in ("base_rate", "selection_rate"))
        return float(lottery_accuracy(base_rate, selected)[0])

    @property
    def threshold(self) -> float:
        """A decision is positive where `score` is at least this, or under it if `low_is_positive`."""
        return self.decider.start.threshold if self.decider.start else EVEN_ODDS

    @property
    def low_is_positive(self) -> bool:
        return self.decider.start is not None and self.decider.start.low_is_positive

    @property
    def middle(self) -> float:
        """The λ nearest the middle of the slider that is not lopsided, else that tells people apart, else 0."""
        tells_apart = ~self.scorecard.decides_alike
        balanced = tells_apart & ~self.lopsided
        useful = np.flatnonzero(balanced if balanced.any() else tells_apart).tolist()
        return self.lambdas[min(useful, key=lambda place: abs(place - len(self.lambdas) // 2), default=0)]

    @property
    def lopsided(self) -> np.ndarray:
        """For each λ, whether the rarer decision is far rarer than the rarer outcome, or than a share that was set."""
        selected = self.scorecard.overall("selection_rate").value
        is_set = self.about.select or self.about.start_from
        usual = selected[0] if is_set else self.scorecard.overall("base_rate").value[0]
        rarer = _rarer(selected)
        if self._bench is not None and self.about.folds > 1:  # the model that is kept is none of those judged
            cells, _ = self._bench.final.trainer.assess(self.decider.heads)
            rarer = np.minimum(rarer, _rarer(Shares(*RATES["selection_rate"].count(cells)).value))
        return rarer < _LOPSIDED * _rarer(usual)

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
        if self._bench is None:
            raise InputError(f"This saved model has no λ = {lam:g}. Choose one of {self._stops}, or train again.")
        head, counts, history = self._bench.train([lam])
        self.history = pd.concat([self.history, history]).sort_values(["lam", "step"], ignore_index=True)
        place, heads = bisect(self.lambdas, lam), self.decider.heads
        design = self.scorecard.design
        if design is not None and counts.design is not None:
            design = np.insert(design, place, counts.design[:, 0], axis=1)
        self._hold(
            replace(self.decider, heads=cat([heads[:place], head, heads[place:]])),
            np.insert(self.scorecard.counts, place, counts.people[0], axis=0),
            sorted([*self.lambdas, lam]),
            design,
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
        scores = self.score(frame, lam)
        if blanks := int(np.isnan(scores).sum()):
            raise InputError(
                f"{quoted(self.about.start_from)} is blank in {blanks:,} of {len(scores):,} rows, so there is no score "
                "to correct. Fill them in, or leave those rows out."
            )
        return self.decider.decides(scores)

    def score(self, frame: pd.DataFrame, lam: float | None = None) -> np.ndarray:
        """The number that each decision is cut from, at `threshold`. A score of your own keeps its scale and blanks."""
        view = self.at(lam)
        return view.decider.score(frame, view.position)

    def chance(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's estimated chance of a positive target before any correction; from your own score, if any."""
        return self.decider.chance(frame)

    def held_out_rows(self) -> pd.DataFrame | None:
        """All that `predict` needs of the held-out people, by row of the table as read. A saved model has none."""
        return self._bench.held_out_rows() if self._bench else None

    def leaning(self, lam: float | None = None) -> pd.DataFrame:
        """Each feature's share in the change of score from λ = 0, largest first; NaN where nothing changes.

        A share is how much the change moves when that feature is shuffled. A saved model has no rows to shuffle.
        """
        if self._bench is None:
            raise InputError("A saved model holds no rows, so it cannot show what it leans on. Train again.")
        view = self.at(lam)
        return self._bench.leaning(view.decider.heads[view.position])

    def unseen_features(self, frame: pd.DataFrame) -> list[str]:
        """The features in which most rows hold categories that are new to the model, so that it cannot use them."""
        return self.decider.unseen_features(frame)

    def with_decisions(
        self, frame: pd.DataFrame, lam: float | None = None, written: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """The frame, or the same rows as they were `written`, with one more column, `decision`, of 0 and 1.

        It is blank where a score of your own is.
        """
        rows = frame if written is None else written
        name = distinct_names([*map(str, rows.columns), "decision"])[-1]
        scores = self.score(frame, lam)
        decided = pd.Series(self.decider.decides(scores).astype(int), rows.index)
        if (blank := np.isnan(scores)).any():
            decided = decided.astype("Int64").mask(blank)
        return rows.assign(**{name: decided.array})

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
        return self._most_accurate(self.table["gap"] < gap)

    def best_with_ratio(self, at_least: float) -> float | None:
        """As `best_under`, among the models whose held-out impact ratio is at least this."""
        return self._most_accurate(self.table["impact_ratio"].round(_RATIO_DIGITS) >= at_least)

    def _most_accurate(self, meets: pd.Series) -> float | None:
        allowed = self.table[meets & ~self.scorecard.decides_alike]
        return float(allowed.loc[allowed["accuracy"].idxmax(), "lam"]) if len(allowed) else None

    @property
    def search_limit(self) -> float:
        return max(self.lambdas[-1], _SEARCH_TO)

    def search_under(self, gap: float) -> float | None:
        """As `best_under`, but where no trained λ will do, larger ones are tried in turn. None of them is kept."""
        tried: list[float | None] = [None]
        if self._bench is not None:
            larger = np.geomspace(max(self.lambdas[-1], _SEARCH_FROM), self.search_limit, _SEARCH_STEPS + 1)[1:]
            tried += [float(f"{lam:.3g}") for lam in larger]
        for lam in tried:
            if (found := self.at(lam).best_under(gap)) is not None:
                return found
        return None

    def files(self) -> dict[str, bytes]:
        """What `save` writes, by name."""
        card = self.scorecard
        return encode(Stored(self.about, self.decider, card.counts, self.lambdas, self.chosen, card.design))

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

    def _hold(self, decider: Decider, counts: np.ndarray, lambdas: list[float], design: np.ndarray | None) -> None:
        self.decider, self.lambdas = decider, lambdas
        self.scorecard = Scorecard(counts, np.array(self.about.compared), design)
        self.table = self.scorecard.table(self.about.score, self.about.adverse)
        self.table.insert(0, "lam", lambdas)
