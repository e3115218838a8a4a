"""The small network that all λ share. From features, it estimates the chance of each target and group."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from fairlib.training.descent import descend
from fairlib.training.features import Encoder

_BATCH, _CHUNK = 1024, 8192
_PASSES, _FEWEST_STEPS, _MOST_STEPS = 11, 150, 1000
_LEARNING_RATE = 0.05


@dataclass(frozen=True)
class Network:
    """Its outputs are the target's logit, then the groups' logits for a negative and for a positive target."""

    hidden: Tensor
    hidden_bias: Tensor
    output: Tensor
    output_bias: Tensor

    def logits(self, features: Tensor) -> tuple[Tensor, Tensor]:
        outputs = torch.addmm(
            self.output_bias, torch.addmm(self.hidden_bias, features, self.hidden).relu(), self.output
        )
        return outputs[:, 0], outputs[:, 1:].reshape(len(features), 2, -1)

    def chances(self, encoder: Encoder, levels: np.ndarray) -> Tensor:
        """P(group, target | features), with the dimensions row, group and target."""
        parts = []
        for start in range(0, len(levels), _CHUNK):
            target, groups = self.logits(encoder.features(levels[start : start + _CHUNK]))
            by_target = torch.stack([-target, target], dim=1).sigmoid()
            parts.append((groups.softmax(-1) * by_target[:, :, None]).transpose(1, 2))
        return torch.cat(parts)


def fit_network(
    encoder: Encoder,
    levels: np.ndarray,
    positive: np.ndarray,
    group: np.ndarray,
    hidden: int,
    seed: int,
    progress: Callable[[float], None],
) -> Network:
    rng, groups, batch = np.random.default_rng(seed), int(group.max()) + 1, min(_BATCH, len(levels))
    steps = int(np.clip(_PASSES * len(levels) / batch, _FEWEST_STEPS, _MOST_STEPS))
    shares = (np.bincount(positive * groups + group, minlength=2 * groups).reshape(2, groups) + 0.5) / len(group)
    priors = np.log([shares[1].sum() / shares[0].sum(), *shares.ravel()])
    start = (
        rng.normal(0, 0.05, (encoder.width, hidden)),
        np.zeros(hidden),
        rng.normal(0, 0.1, (hidden, len(priors))),
        priors,
    )
    network = Network(*(torch.tensor(values, dtype=torch.float32) for values in start))
    usual = encoder.features(levels[rng.choice(len(levels), min(len(levels), 2000), replace=False)]).mean(0)
    passes = -(-steps * batch // len(levels))
    order = np.concatenate([rng.permutation(len(levels)) for _ in range(passes)])
    target, group_of = torch.from_numpy(positive.astype(np.int64)), torch.from_numpy(group.astype(np.int64))
    every = torch.arange(batch)
    decay = 50 / len(levels) ** 1.3  # small tables need far more restraint

    def centred() -> Network:
        """Training is steadier on features less their mean, and the bias takes that off in one step."""
        return replace(network, hidden_bias=network.hidden_bias - usual @ network.hidden)

    def loss_at(step: int) -> Tensor:
        progress(step / steps)
        rows = order[step * batch : (step + 1) * batch]
        target_logits, group_logits = centred().logits(encoder.features(levels.take(rows, axis=0)))
        truth = target[rows]
        fit = binary_cross_entropy_with_logits(target_logits, truth.float())
        fit = fit + 0.5 * cross_entropy(group_logits[every, truth], group_of[rows])
        return fit + decay * (network.hidden.square().sum() + network.output.square().sum())

    descend(list(vars(network).values()), loss_at, (_LEARNING_RATE * np.linspace(1, 0, steps, endpoint=False)).tolist())
    return centred()
