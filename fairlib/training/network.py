"""The small network that all λ share. From features, it estimates the chance of each target and group."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from fairlib.stats.survey import kish
from fairlib.training.descent import descend
from fairlib.training.features import Encoder

_BATCH, _CHUNK = 1024, 8192
_PASSES, _FEWEST_STEPS, _MOST_STEPS = 11, 150, 1000
_LEARNING_RATE = 0.05  # at the first step; it falls evenly to 0
_HIDDEN_SPREAD, _OUTPUT_SPREAD = 0.05, 0.1  # of the first, random weights
_ADDED_PEOPLE = 0.5  # in each cell of target and group, so that an empty one has a logarithm
_ROWS_FOR_MEANS = 2000
_GROUP_WEIGHT = 0.5  # of the loss on groups, beside that on the target
_FEWEST_FOR_DECAY = 200  # people; any stronger, and the decay leaves a tiny table's network with no weights
_DECAY, _DECAY_POWER = 50, 1.3  # weight decay falls as this power of the rows: small tables need far more restraint


@dataclass(frozen=True)
class Network:
    """Its outputs are the target's logit, then the groups' logits for a negative and for a positive target."""

    hidden: Tensor
    hidden_bias: Tensor
    output: Tensor
    output_bias: Tensor

    def logits(self, features: Tensor) -> tuple[Tensor, Tensor]:
        units = torch.addmm(self.hidden_bias, features, self.hidden).relu()
        outputs = torch.addmm(self.output_bias, units, self.output)
        return outputs[:, 0], outputs[:, 1:].reshape(len(features), 2, -1)

    def chances(self, encoder: Encoder, levels: np.ndarray, of_positive: Tensor | None = None) -> Tensor:
        """P(group, target | features), by row, group and target. `of_positive` replaces the chance of the target."""
        parts = []
        for start in range(0, len(levels), _CHUNK):
            target, groups = self.logits(encoder.features(levels[start : start + _CHUNK]))
            of_target = torch.stack([-target, target], dim=1).sigmoid()
            if of_positive is not None:
                given = of_positive[start : start + _CHUNK]
                of_target = torch.stack([1 - given, given], dim=1)
            of_group_given_target = groups.softmax(-1)
            of_both = of_group_given_target * of_target[:, :, None]
            parts.append(of_both.transpose(1, 2))
        return torch.cat(parts)


def fit_network(
    encoder: Encoder,
    levels: np.ndarray,
    positive: np.ndarray,
    group: np.ndarray,
    hidden: int,
    seed: int,
    progress: Callable[[float], None],
    weights: np.ndarray | None = None,
    reweighing: np.ndarray | None = None,
) -> Network:
    """`weights` says how much each row counts, and `reweighing` multiplies that in the loss on the target."""
    rng, people = np.random.default_rng(seed), len(levels)
    network = _untrained(encoder.width, hidden, _logits_of_shares(positive, group, weights), rng)
    sampled = rng.choice(people, min(people, _ROWS_FOR_MEANS), replace=False)
    feature_means = encoder.features(levels[sampled]).mean(0)
    batches = _batches(people, rng)
    steps, batch_size = batches.shape
    target_of = torch.from_numpy(positive.astype(np.int64))
    group_of = torch.from_numpy(group.astype(np.int64))
    weight_of, target_weight_of = _product(weights), _product(weights, reweighing)
    each_row = torch.arange(batch_size)
    decay = _DECAY / max(people if weights is None else kish(weights), _FEWEST_FOR_DECAY) ** _DECAY_POWER

    def centred() -> Network:
        """Training is steadier on features less their mean, and the bias takes that off in one step."""
        return replace(network, hidden_bias=network.hidden_bias - feature_means @ network.hidden)

    def loss_at(step: int) -> Tensor:
        progress(step / steps)
        rows = batches[step]
        target = target_of[rows]
        target_logits, group_logits = centred().logits(encoder.features(levels.take(rows, axis=0)))
        weight = None if target_weight_of is None else target_weight_of[rows]
        target_loss = binary_cross_entropy_with_logits(target_logits, target.float(), weight)
        group_losses = cross_entropy(group_logits[each_row, target], group_of[rows], reduction="none")
        group_loss = (group_losses if weight_of is None else group_losses * weight_of[rows]).mean()
        squared_weights = network.hidden.square().sum() + network.output.square().sum()
        return target_loss + _GROUP_WEIGHT * group_loss + decay * squared_weights

    rates = _LEARNING_RATE * np.linspace(1, 0, steps, endpoint=False)
    descend(list(vars(network).values()), loss_at, rates.tolist())
    return centred()


def _product(*weights: np.ndarray | None) -> Tensor | None:
    """Of those that are given, scaled to average 1."""
    given = [each for each in weights if each is not None]
    if not given:
        return None
    product = np.prod(given, axis=0)
    return torch.tensor(product / product.mean(), dtype=torch.float32)


def _logits_of_shares(positive: np.ndarray, group: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """The outputs of a network that knows only how common each target and group is."""
    shape = (2, int(group.max()) + 1)
    cell = np.ravel_multi_index((positive, group), shape)
    counts = np.bincount(cell, weights, minlength=math.prod(shape)).reshape(shape)
    shares = (counts + _ADDED_PEOPLE) / len(group)
    odds_of_positive = shares[1].sum() / shares[0].sum()
    return np.log([odds_of_positive, *shares.ravel()])


def _untrained(features: int, units: int, output_bias: np.ndarray, rng: np.random.Generator) -> Network:
    hidden = rng.normal(0, _HIDDEN_SPREAD, (features, units))
    output = rng.normal(0, _OUTPUT_SPREAD, (units, len(output_bias)))
    parts = (hidden, np.zeros(units), output, output_bias)
    return Network(*(torch.tensor(part, dtype=torch.float32) for part in parts))


def _batches(people: int, rng: np.random.Generator) -> np.ndarray:
    """The rows to learn from at each step, from one shuffled pass after another."""
    size = min(_BATCH, people)
    steps = int(np.clip(_PASSES * people / size, _FEWEST_STEPS, _MOST_STEPS))
    passes = math.ceil(steps * size / people)
    order = np.concatenate([rng.permutation(people) for _ in range(passes)])
    return order[: steps * size].reshape(steps, size)
