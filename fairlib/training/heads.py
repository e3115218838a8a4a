"""One small head for each λ, all trained together with FairLoss on the network's outputs.

The most accurate decisions under a constraint on group rates compare P(positive | x) plus a weighted sum of each
group's "lever" with one half, where a lever is how far selecting this person is expected to move that group's rate
(Menon and Williamson, 2018). A head is those weights. Its loss is the squared error plus λ times the penalty.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from fairlib.stats.information import joint_codes
from fairlib.stats.rates import RATES, SCORES
from fairlib.training.descent import descend
from fairlib.training.loss import PENALTIES, confusion_cells, decisions

_SHRINKAGE = 100  # rows of the overall rate added to each group, so that small groups do not steer the model
_STEPS = 45
_MOST_ROWS = 40_000


def margins(chances: Tensor, weights: Tensor) -> Tensor:
    """For each head and row, a number that is positive where the decision is. `weights` is heads by (group, target)."""
    flat = chances.flatten(1).T
    return torch.addmm(chances[:, :, 1].sum(1) - 0.5, weights, flat)


@dataclass(frozen=True)
class HeldOut:
    """The held-out rows as the network sees them."""

    chances: Tensor
    positive: np.ndarray
    group: np.ndarray
    groups: int

    def count(self, heads: Tensor) -> np.ndarray:
        """People by head, group, decision at λ = 0 and confusion cell."""
        plain, *decided = (margins(self.chances, torch.cat([heads[:1] * 0, heads])) > 0).numpy()
        key = 8 * self.group + 4 * plain + 2 * self.positive
        return np.array([np.bincount(key + row, minlength=8 * self.groups).reshape(-1, 2, 4) for row in decided])


class HeadTrainer:
    """Holds the training rows as the network sees them, so that any λ can be trained at any time.

    Only the first `constrained` groups count in the penalty; any later one holds the small and the unknown.
    """

    def __init__(
        self, chances: Tensor, positive: np.ndarray, group: np.ndarray, constrained: int, score: str, penalty: str
    ) -> None:
        self._rates, self._penalty = [RATES[name] for name in SCORES[score]], PENALTIES[penalty]
        self._constrained = constrained
        cell = torch.from_numpy(2 * group.astype(np.int64) + positive)
        self._chances = chances[:_MOST_ROWS]
        self._members = torch.eye(2 * chances.shape[1])[cell[:_MOST_ROWS]]
        self._people = self._members.sum(0).reshape(-1, 2)
        self._basis = self._whitened_levers()
        self._merge_alike_rows()
        self._plain, self._levers = self._plain_and_levers()
        self.trivial_accuracy = float(self._people.sum(0).max() / self._people.sum())

    def train(self, lambdas: Sequence[float], progress: Callable[[float], None] = lambda _: None) -> Tensor:
        """The weights of one head for each λ."""
        lam = torch.tensor(list(lambdas), dtype=torch.float32)
        moves = torch.zeros(len(lam), len(self._basis))
        best, lowest = moves.clone(), torch.full_like(lam, torch.inf)
        ones, steps = torch.ones(self._constrained), _STEPS if len(self._basis) == 1 else 2 * _STEPS

        def loss_at(step: int) -> Tensor:
            progress(step / steps)
            cells = self._cells(torch.addmm(self._plain, moves, self._levers))
            penalty = sum(self._penalty(scores, ones) for scores in self._scores(cells))
            # The levers are uncorrelated and of size one, so a head's squared error grows by its squared length.
            losses = moves.square().sum(1) + lam * penalty
            if step > 0.7 * steps:  # near parity a small step can flip many decisions, so keep the best late step
                improved = losses <= lowest
                best[improved], lowest[improved] = moves.detach()[improved], losses.detach()[improved]
            return losses.sum()

        if len(self._basis):
            descend([moves], loss_at, np.geomspace(0.05, 0.001, steps).tolist(), momentum=0.7)
        return best @ self._basis

    def assess(self, weights: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """Each head's accuracy and gap on the training rows."""
        cells = self._cells(margins(self._chances, weights))
        correct, people = RATES["accuracy"].count(cells.sum(1))
        gaps = torch.stack([scores.amax(-1) - scores.amin(-1) for scores in self._scores(cells)])
        return (correct / people).numpy(), gaps.amax(0).numpy()

    def _plain_and_levers(self) -> tuple[Tensor, Tensor]:
        return margins(self._chances, torch.zeros(1, self._members.shape[1])), self._basis @ self._chances.flatten(1).T

    def _merge_alike_rows(self) -> None:
        """Rows that every head treats alike become one row with counts, which makes each step several times faster."""
        plain, levers = self._plain_and_levers()
        grid = torch.cat([plain / 0.005, levers / 0.05]).floor().long().numpy()
        merged = torch.from_numpy(reduce(joint_codes, grid - grid.min(), np.zeros(grid.shape[1], int)))
        chances, self._members = (
            torch.zeros(int(merged.max()) + 1, *values.shape[1:]).index_add_(0, merged, values)
            for values in (self._chances, self._members)
        )
        self._chances = chances / self._members.sum(1)[:, None, None]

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

        selected = (self._chances[:, :, 1].sum(1) > 0.5).float() @ self._members
        levers = torch.autograd.functional.jacobian(deviations, selected).double()
        values = levers @ self._chances.flatten(1).T.double()
        sizes, directions = torch.linalg.eigh(values @ values.T / values.shape[1])
        kept = sizes > (1e-6 * sizes.max()).clamp(min=1e-24)
        return ((directions[:, kept] / sizes[kept].sqrt()).T @ levers).float()
