"""One small head for each λ, all trained together with FairLoss on the network's outputs.

The most accurate decisions under a constraint on group rates compare P(positive | x) plus a weighted sum of each
group's "lever" with a cut, where a lever is how far selecting this person is expected to move that group's rate
(Menon and Williamson, 2018). A head is those weights. Its loss is the squared error plus λ times the penalty.
A row's chances sum to one, so a head moves its cut by adding one number to all its weights.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from fairlib.stats.information import joint_codes
from fairlib.stats.rates import RATES, SCORES
from fairlib.training.decider import Seen
from fairlib.training.descent import descend
from fairlib.training.loss import FairLoss, confusion_cells, shrunk
from fairlib.training.places import cut_for_share, rough_cuts

SHRINKAGE = 100  # rows of the overall rate added to each group, so that small groups do not steer the model
_MOST_ROWS = 40_000
_STEPS_FOR_ONE_LEVER, _STEPS_FOR_MORE = 45, 90
_FIRST_RATE, _LAST_RATE, _MOMENTUM = 0.05, 0.001, 0.7
_LATE = 0.7  # of the steps; near parity a small step can flip many decisions, so the best late step is kept
_ALIKE_MARGIN, _ALIKE_LEVER = 0.005, 0.05  # rows that are this close count as one
_USUAL_ROOM, _LEAST_SCALE = 0.2, 0.01
_TIED = 1e-6  # margins that are this close may differ only by rounding
_WIDEST_MARGIN = 2  # only an outlying score of the user's goes further
_LEAST_VARIANCE_SHARE, _LEAST_VARIANCE = 1e-6, 1e-24  # a direction with less moves nobody


def plain_head(seen: Seen, select: float | None = None, weights: np.ndarray | None = None) -> Tensor:
    """The head for λ = 0. It only moves the cut, to where this share is selected."""
    cut = 0 if select is None else cut_for_share(seen.plain.numpy(), select, _TIED, weights)
    return seen.chances.new_full((1, seen.chances[0].numel()), -cut)


class HeadTrainer:
    """Holds the training rows as the network sees them, so that any λ can be trained at any time.

    Only the first `constrained` groups count in the penalty; any later one holds the small and the unknown.
    With `holds_share`, every head selects as many as `first_head`, the one for λ = 0. `weights` average 1.
    """

    def __init__(
        self,
        seen: Seen,
        positive: np.ndarray,
        group: np.ndarray,
        constrained: int,
        score: str,
        penalty: str,
        first_head: Tensor,
        holds_share: bool,
        weights: np.ndarray | None = None,
    ) -> None:
        self._rates, self._constrained, self.first_head = (
            [RATES[name] for name in SCORES[score]],
            constrained,
            first_head,
        )
        self._criterion = partial(
            FairLoss,
            unique_attr=range(constrained),
            fairness_score=score,
            penalty=penalty,
            from_logits=True,
            shrinkage=SHRINKAGE,
        )
        self._chances = seen.chances[:_MOST_ROWS].flatten(1)
        self._plain = (seen.plain[:_MOST_ROWS] + first_head[0, 0]).clamp(-_WIDEST_MARGIN, _WIDEST_MARGIN)
        self._survey_weights = None if weights is None else weights[:_MOST_ROWS]
        self._counts_as = (
            torch.ones_like(self._plain) if weights is None else self._plain.new_tensor(self._survey_weights)
        )
        self._share = float(self._mean((self._plain > 0).float())) if holds_share else None
        group_of, target = torch.from_numpy(group[:_MOST_ROWS]), torch.from_numpy(positive[:_MOST_ROWS]).float()
        cell = 2 * group_of + target.long()
        # People by row, and cell of group and target.
        self._members = one_hot(cell, self._chances.shape[1]) * self._counts_as[:, None]
        self._scale = self._room_at_the_cut()
        self._people = self._members.sum(0).reshape(-1, 2)
        self._basis = self._whitened_levers()
        self._merge_alike_rows(group_of, target)

    def train(
        self, lambdas: Sequence[float], progress: Callable[[float], None] = lambda _: None
    ) -> tuple[Tensor, pd.DataFrame]:
        """The weights of one head for each λ, and the two parts of its loss at each step."""
        lam = torch.tensor(list(lambdas), dtype=torch.float32)
        moves = lam.new_zeros(len(lam), len(self._basis))  # how far each head pulls each lever
        best, lowest = moves.clone(), torch.full_like(lam, torch.inf)
        steps = _STEPS_FOR_ONE_LEVER if len(self._basis) == 1 else _STEPS_FOR_MORE
        history = np.full((len(lam), steps, 2), np.nan)
        # The levers are uncorrelated and of size one, so a head's squared error grows by its squared length.
        criterion = self._criterion(lambda *_: moves.square().sum(1), lam=lam)
        parts_of = criterion.on_rows(*self._penalised)

        def loss_at(step: int) -> Tensor:
            progress(step / steps)
            parts = parts_of(self._merged_margins(moves).T)
            history[:, step] = torch.stack(parts, dim=1).detach().numpy()
            losses = parts.task_loss + lam * parts.penalty
            if step > _LATE * steps:
                improved = losses <= lowest
                best[improved] = moves.detach()[improved]
                lowest[improved] = losses.detach()[improved]
            return losses.sum()

        if len(self._basis):
            rates = self._scale * np.geomspace(_FIRST_RATE, _LAST_RATE, steps)
            descend([moves], loss_at, rates.tolist(), _MOMENTUM)
        index = pd.MultiIndex.from_product([list(map(float, lambdas)), range(steps)], names=["lam", "step"])
        curve = pd.DataFrame(history.reshape(-1, 2), index, ["task_loss", "penalty"]).dropna().reset_index()
        return self.first_head + self._with_share_held(best @ self._basis), curve

    def assess(self, heads: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """Each head's confusion cells and gap on the training rows."""
        margins = torch.addmm(self._plain, heads - self.first_head, self._chances.T)
        selected = (margins > 0).float() @ self._members
        cells = confusion_cells(selected.reshape(len(heads), -1, 2), self._people)
        gaps = torch.stack([scores.amax(-1) - scores.amin(-1) for scores in self._scores(cells)])
        return cells.sum(1).numpy(), gaps.amax(0).numpy()

    def _mean(self, by_row: Tensor) -> Tensor:
        return (by_row * self._counts_as).sum(-1) / self._counts_as.sum()

    def _room_at_the_cut(self) -> float:
        """Below 1 where margins crowd around a fixed share's cut, so that steps and merging must be finer."""
        if self._share is None:
            return 1
        reach = min(self._share, 1 - self._share) / 2
        low, high = np.quantile(self._plain.numpy(), [1 - self._share - reach, 1 - self._share + reach])
        return float(np.clip((high - low) / _USUAL_ROOM, _LEAST_SCALE, 1))

    def _merged_margins(self, moves: Tensor) -> Tensor:
        """Of the rows in the penalty. All rows count in placing the cut."""
        penalised = len(self._penalised[0])
        margins = torch.addmm(self._merged_plain[:penalised], moves, self._merged_levers[:, :penalised])
        if self._share is None:
            return margins
        of_all = torch.addmm(self._merged_plain, moves.detach(), self._merged_levers)
        cuts = rough_cuts(of_all.numpy(), self._merged_people, self._share)
        return margins - torch.from_numpy(cuts)[:, None]

    def _with_share_held(self, weights: Tensor) -> Tensor:
        if self._share is None:
            return weights
        margins = torch.addmm(self._plain, weights, self._chances.T).numpy()
        cuts = [
            cut_for_share(row, self._share, _TIED, self._survey_weights) if head.any() else 0
            for head, row in zip(weights, margins, strict=True)
        ]
        return weights - weights.new_tensor(cuts)[:, None]

    def _merge_alike_rows(self, group: Tensor, target: Tensor) -> None:
        """A group's rows that every head treats alike become one weighted row, which makes each step much faster."""
        levers = self._basis @ self._chances.T
        grid = (
            torch.cat([self._plain[None] / (self._scale * _ALIKE_MARGIN), levers / _ALIKE_LEVER]).floor().long().numpy()
        )
        alike = reduce(joint_codes, grid - grid.min(), np.zeros(len(group), int))
        keys, merged_row = (group * len(group) + torch.from_numpy(alike)).unique(return_inverse=True)

        def total(values: Tensor) -> Tensor:
            return values.new_zeros(*values.shape[:-1], len(keys)).index_add_(-1, merged_row, values)

        people = total(self._counts_as)

        def mean(values: Tensor) -> Tensor:
            return total(values * self._counts_as) / people

        self._merged_plain, self._merged_levers = mean(self._plain), mean(levers)
        self._merged_people = people.double().numpy()
        merged_group = torch.zeros_like(keys).scatter_(0, merged_row, group)
        kept = merged_group < self._constrained  # rows are in order of group, so these come first
        self._penalised = merged_group[kept], mean(target)[kept], people[kept].float()

    def _scores(self, cells: Tensor) -> list[Tensor]:
        return [shrunk(*rate.count(cells[:, : self._constrained]), SHRINKAGE) for rate in self._rates]

    def _whitened_levers(self) -> Tensor:
        """Directions in (group, target) space that move the groups' rates apart or together, made uncorrelated."""

        def deviations(selected: Tensor) -> Tensor:
            scores = self._scores(confusion_cells(selected.reshape(1, -1, 2), self._people))
            return torch.cat([(group_scores - group_scores.mean())[0] for group_scores in scores])

        selected = (self._plain > 0).float() @ self._members
        levers = torch.autograd.functional.jacobian(deviations, selected).double()
        chances = self._chances.T.double()
        if self._share is not None:  # moving everyone alike would only move the cut
            levers = levers - self._mean(levers @ chances)[:, None]

        # Whitening by principal components: each direction is divided by its root mean square over the rows.
        by_row = levers @ chances
        second_moments = (by_row * self._counts_as) @ by_row.T / self._counts_as.sum()
        variances, directions = torch.linalg.eigh(second_moments)
        least = max(
            _LEAST_VARIANCE_SHARE * float(variances.max()), (_TIED * float(levers.norm())) ** 2, _LEAST_VARIANCE
        )
        kept = variances > least
        whitening = directions[:, kept] / variances[kept].sqrt()
        return (whitening.T @ levers).float()
