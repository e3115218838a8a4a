"""What a sweep can do while it has its rows: train and judge any λ, and show whom and what that rests on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from torch import Tensor, cat

from fairlib.stats.auc import auc
from fairlib.stats.intervals import divide
from fairlib.stats.weighed import Weighed
from fairlib.table.columns import Column
from fairlib.table.cuts import Cut
from fairlib.training.counting import count_decisions
from fairlib.training.decider import Decider, Seen
from fairlib.training.heads import HeadTrainer
from fairlib.training.modes import plain_torch
from fairlib.training.people import Prepared
from fairlib.training.scorecard import Scorecard

_ROWS_TO_SHUFFLE = 1000
_LEAST_CHANGE = 1e-12  # a mean square that is only rounding


class Model(NamedTuple):
    decider: Decider
    trainer: HeadTrainer


class Fold(NamedTuple):
    """A model, and people whom it never saw."""

    model: Model
    held: np.ndarray
    seen: Seen


class Trained(NamedTuple):
    heads: Tensor
    counts: Weighed  # held-out people by head, group, decision at λ = 0 and confusion cell
    history: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Workbench:
    people: Prepared
    final: Model
    folds: list[Fold]
    # By λ, for the held-out people of each fold in turn.
    _decided: dict[float, np.ndarray] = field(default_factory=dict)
    _scored: dict[float, np.ndarray] = field(default_factory=dict)  # only where they correct a score of one's own

    @plain_torch()
    def train(self, lambdas: Sequence[float], progress: Callable[[float], None] = lambda _: None) -> Trained:
        heads, history = self.final.trainer.train(lambdas, lambda done: progress(done / len(self.folds)))
        scores, decisions = [], []
        for done, fold in enumerate(self.folds, 1):
            scores.append(_score(fold, heads if fold.model is self.final else fold.model.trainer.train(lambdas)[0]))
            decisions.append(fold.model.decider.decides(scores[-1]))
            progress(done / len(self.folds))
        plain, *by_head = np.concatenate(decisions, axis=1)
        if self.people.start:
            self._scored.update(zip(lambdas, np.concatenate(scores, axis=1)[1:], strict=True))
        self._decided.update(zip(lambdas, by_head, strict=True))
        return Trained(heads, self._counted(plain, by_head, self.people.group, len(self.people.groups)), history)

    def judged_by(self, cut: Cut, lam: float) -> Scorecard:
        """λ = 0 and a trained λ on the same held-out people, in the groups of another protected column."""
        decisions = [self._decided[0], self._decided[lam]]
        counts = self._counted(decisions[0], decisions, self.people.rows.codes(cut), cut.size)
        return Scorecard(counts.people, cut.compared, counts.design)

    def ranking(self, lam: float) -> float:
        """The held-out AUC of one's own score, as corrected at a trained λ."""
        people, held = self.people, self._held
        assert people.start is not None
        return auc(people.start.direction * self._scored[lam], people.positive[held], people.weights(held))[0]

    @property
    def _held(self) -> np.ndarray:
        return np.concatenate([fold.held for fold in self.folds])

    def _counted(self, plain: np.ndarray, by_head: Sequence[np.ndarray], group: np.ndarray, groups: int) -> Weighed:
        people, held = self.people, self._held
        design = people.design and people.design.take(held)
        return count_decisions(plain, by_head, people.positive[held], group[held].astype(np.intp), groups, design)

    def held_out_rows(self) -> pd.DataFrame:
        rows = self.people.rows.take(self.people.held)
        values = {name: _values(rows.column(name)) for name in self.final.decider.columns}
        return pd.DataFrame(values).set_axis(rows.positions)

    def leaning(self, head: Tensor) -> pd.DataFrame:
        change = (head - self.final.trainer.first_head[0]).double().numpy()
        squares = self._moments_of_shuffles @ change @ change
        squares[squares < _LEAST_CHANGE] = 0
        table = pd.DataFrame({"feature": self.final.decider.columns, "share": divide(squares, squares.sum())})
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def _moments_of_shuffles(self) -> np.ndarray:
        """For each column, the second moments of how the chances move when it is shuffled among held-out people.

        A head is linear in the chances, so these give any head's total effects (Jansen, 1999) at no further cost.
        """
        rng, decider = np.random.default_rng(0), self.final.decider
        sample = rng.permutation(self.people.held)[:_ROWS_TO_SHUFFLE]
        levels, own_scores = decider.read(self.people.rows.take(sample))
        weights = self.people.weights(sample)
        usual, moments = decider.see(levels, own_scores).chances, []
        for name in decider.columns:
            is_feature = np.array([feature == name for feature in decider.features])
            is_score = decider.start is not None and decider.start.column == name
            shuffled_levels = np.where(is_feature, np.roll(levels, 1, axis=0), levels)
            shuffled = decider.see(shuffled_levels, np.roll(own_scores, 1) if is_score else own_scores).chances
            moved = (shuffled - usual).flatten(1).double().numpy()
            weighted = moved if weights is None else moved * weights[:, None]
            moments.append(weighted.T @ moved / len(moved))
        return np.array(moments)


def _score(fold: Fold, heads: Tensor) -> np.ndarray:
    """By head, with that for λ = 0 first, and held-out person."""
    decider, trainer = fold.model
    return decider.scores(fold.seen, cat([trainer.first_head, heads]))


def _values(column: Column) -> pd.Series:
    if column.spellings is not None:
        return pd.Series(column.spellings).reindex(column.data).reset_index(drop=True)  # a blank's code is absent
    if column.holds == "date":
        return pd.Series(column.data.astype("datetime64[D]"))
    return pd.Series(column.data)
