"""One small head for each λ, all trained together with FairLoss on the network's outputs.

The most accurate decisions under a constraint on group rates compare P(positive | x) plus a weighted sum of each
group's "lever" with one half, where a lever is how far selecting this person is expected to move that group's rate
(Menon and Williamson, 2018). A head is those weights. Its loss is the squared error plus λ times the penalty.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from fairlib.stats.information import joint_codes
from fairlib.stats.rates import RATES, SCORES
from fairlib.training.descent import descend
from fairlib.training.loss import PENALTIES, confusion_cells, decisions

_SHRINKAGE = 100  # rows of the overall rate added to each group, so that small groups do not steer the model
_MOST_ROWS = 40_000
_EVEN_ODDS = 0.5
_STEPS_FOR_ONE_LEVER, _STEPS_FOR_MORE = 45, 90
_FIRST_RATE, _LAST_RATE, _MOMENTUM = 0.05, 0.001, 0.7
_LATE = 0.7  # of the steps; near parity a small step can flip many decisions, so the best late step is kept
_ALIKE_MARGIN, _ALIKE_LEVER = 0.005, 0.05  # rows that are this close count as one
_LEAST_VARIANCE_SHARE, _LEAST_VARIANCE = 1e-6, 1e-24  # a direction with less moves nobody


def _chance_of_positive(chances: Tensor) -> Tensor:
    return chances[:, :, 1].sum(1)


def margins(chances: Tensor, weights: Tensor) -> Tensor:
    """For each head and row, a number that is positive where the decision is. `weights` is heads by (group, target)."""
    plain = _chance_of_positive(chances) - _EVEN_ODDS
    return torch.addmm(plain, weights, chances.flatten(1).T)


@dataclass(frozen=True)
class HeldOut:
    """The held-out rows as the network sees them."""

    chances: Tensor
    positive: np.ndarray
    group: np.ndarray
    groups: int

    def count(self, heads: Tensor) -> np.ndarray:
        """People by head, group, decision at λ = 0 and confusion cell."""
        plain_head = torch.zeros_like(heads[:1])
        plain, *by_head = (margins(self.chances, torch.cat([plain_head, heads])) > 0).numpy()
        shape = (self.groups, 2, 2, 2)  # group, decision at λ = 0, target, decision
        cell_if_refused = np.ravel_multi_index((self.group, plain, self.positive, 0), shape)
        counts = [np.bincount(cell_if_refused + decided, minlength=math.prod(shape)) for decided in by_head]
        return np.array(counts).reshape(len(heads), self.groups, 2, 4)


class HeadTrainer:
    """Holds the training rows as the network sees them, so that any λ can be trained at any time.

    Only the first `constrained` groups count in the penalty; any later one holds the small and the unknown.
    """

    def __init__(
        self, chances: Tensor, positive: np.ndarray, group: np.ndarray, constrained: int, score: str, penalty: str
    ) -> None:
        self._rates, self._penalty = [RATES[name] for name in SCORES[score]], PENALTIES[penalty]
        self._constrained = constrained
        cell = torch.from_numpy(2 * group.astype(np.int64) + positive)  # of (group, target)
        self._chances = chances[:_MOST_ROWS]
        self._members = one_hot(cell[:_MOST_ROWS], 2 * chances.shape[1]).float()  # people by row and cell
        self._people = self._members.sum(0).reshape(-1, 2)
        self._basis = self._whitened_levers()
        self._merge_alike_rows()
        self._plain, self._levers = self._plain_and_levers()
        self.trivial_accuracy = float(self._people.sum(0).max() / self._people.sum())

    def train(self, lambdas: Sequence[float], progress: Callable[[float], None] = lambda _: None) -> Tensor:
        """The weights of one head for each λ."""
        lam = torch.tensor(list(lambdas), dtype=torch.float32)
        moves = lam.new_zeros(len(lam), len(self._basis))  # how far each head pulls each lever
        best, lowest = moves.clone(), torch.full_like(lam, torch.inf)
        equal_weights = lam.new_ones(self._constrained)
        steps = _STEPS_FOR_ONE_LEVER if len(self._basis) == 1 else _STEPS_FOR_MORE

        def loss_at(step: int) -> Tensor:
            progress(step / steps)
            cells = self._cells(torch.addmm(self._plain, moves, self._levers))
            penalty = sum(self._penalty(scores, equal_weights) for scores in self._scores(cells))
            # The levers are uncorrelated and of size one, so a head's squared error grows by its squared length.
            added_error = moves.square().sum(1)
            losses = added_error + lam * penalty
            if step > _LATE * steps:
                improved = losses <= lowest
                best[improved] = moves.detach()[improved]
                lowest[improved] = losses.detach()[improved]
            return losses.sum()

        if len(self._basis):
            rates = np.geomspace(_FIRST_RATE, _LAST_RATE, steps)
            descend([moves], loss_at, rates.tolist(), _MOMENTUM)
        return best @ self._basis

    def assess(self, weights: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """Each head's accuracy and gap on the training rows."""
        cells = self._cells(margins(self._chances, weights))
        correct, people = RATES["accuracy"].count(cells.sum(1))
        gaps = torch.stack([scores.amax(-1) - scores.amin(-1) for scores in self._scores(cells)])
        return (correct / people).numpy(), gaps.amax(0).numpy()

    def _plain_and_levers(self) -> tuple[Tensor, Tensor]:
        """Each row's margin at λ = 0, and how far each lever moves it."""
        plain = _chance_of_positive(self._chances) - _EVEN_ODDS
        levers = self._basis @ self._chances.flatten(1).T
        return plain[None], levers

    def _merge_alike_rows(self) -> None:
        """Rows that every head treats alike become one row with counts, which makes each step several times faster."""
        plain, levers = self._plain_and_levers()
        grid = torch.cat([plain / _ALIKE_MARGIN, levers / _ALIKE_LEVER]).floor().long().numpy()
        all_alike = np.zeros(grid.shape[1], int)
        merged_row = torch.from_numpy(reduce(joint_codes, grid - grid.min(), all_alike))

        def summed(values: Tensor) -> Tensor:
            totals = values.new_zeros(int(merged_row.max()) + 1, *values.shape[1:])
            return totals.index_add_(0, merged_row, values)

        self._members = summed(self._members)
        people = self._members.sum(1)
        self._chances = summed(self._chances) / people[:, None, None]

    def _cells(self, logits: Tensor) -> Tensor:
        selected = (decisions(logits) @ self._members).reshape(len(logits), -1, 2)
        return confusion_cells(selected, self._people)

    def _scores(self, cells: Tensor) -> list[Tensor]:
        scores = []
        for rate in self._rates:
            events, total = rate.count(cells[:, : self._constrained])
            overall = events.sum(1, keepdim=True) / total.sum(1, keepdim=True).clamp(min=1)
            scores.append((events + _SHRINKAGE * overall) / (total + _SHRINKAGE))
        return scores

    def _whitened_levers(self) -> Tensor:
        """Directions in (group, target) space that move the groups' rates apart or together, made uncorrelated."""

        def deviations(selected: Tensor) -> Tensor:
            scores = self._scores(confusion_cells(selected.reshape(1, -1, 2), self._people))
            return torch.cat([(group_scores - group_scores.mean())[0] for group_scores in scores])

        plain_decisions = _chance_of_positive(self._chances) > _EVEN_ODDS
        selected = plain_decisions.float() @ self._members
        levers = torch.autograd.functional.jacobian(deviations, selected).double()

        # Whitening by principal components: each direction is divided by its root mean square over the rows.
        by_row = levers @ self._chances.flatten(1).T.double()
        second_moments = by_row @ by_row.T / by_row.shape[1]
        variances, directions = torch.linalg.eigh(second_moments)
        kept = variances > (_LEAST_VARIANCE_SHARE * variances.max()).clamp(min=_LEAST_VARIANCE)
        whitening = directions[:, kept] / variances[kept].sqrt()
        return (whitening.T @ levers).float()
