"""FairLoss: any loss, plus λ times a penalty on unequal group scores."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from fairlib.errors import InputError, choose
from fairlib.stats.rates import PREDICTION_RATES

Score = Callable[[Tensor, Tensor], Tensor]
_SMALLEST_SCORE = 1e-4  # keeps the ratio finite when a group scores 0


def decisions(logits: Tensor) -> Tensor:
    """1 where the logit is positive and 0 elsewhere, with the gradient of sigmoid(2·logit)."""
    return _Step.apply(logits)


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor) -> Tensor:
        ctx.save_for_backward(logits)
        return logits.sign().clamp_(min=0)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        slope = (ctx.saved_tensors[0] * 2).sigmoid_()
        return slope.addcmul_(slope, slope, value=-1).mul_(gradient).mul_(2)


def confusion_cells(selected: Tensor, people: Tensor) -> Tensor:
    """The four cells, from the numbers predicted positive and in all, each given by target in the last dimension."""
    return torch.stack([people - selected, selected], dim=-1).flatten(-2)


def ratio_penalty(scores: Tensor, weights: Tensor) -> Tensor:
    """Σ wᵢ·fᵢ / min fᵢ over the last dimension."""
    floored = scores + (scores.clamp(min=_SMALLEST_SCORE) - scores).detach()
    return (weights * floored).sum(-1) / floored.amin(-1)


def gap_penalty(scores: Tensor, weights: Tensor) -> Tensor:
    """max fᵢ − min fᵢ over the last dimension."""
    return scores.amax(-1) - scores.amin(-1)


PENALTIES = {"ratio": ratio_penalty, "gap": gap_penalty}


def _score(name: str, input: Tensor, target: Tensor, from_logits: bool = False) -> Tensor:
    """A named score on expected counts; NaN where no row is in its denominator."""
    input, target = _as_rows(input=input, target=target)
    input = input.to(torch.promote_types(input.dtype, torch.float32))
    target = target.to(input.dtype)
    if name == "accuracy" and not from_logits:  # this form also serves whole-number targets
        return (1 - (input - target).abs()).clamp(min=0).mean()
    chances = decisions(input) if from_logits else input
    if ((chances < 0) | (chances > 1) | (target < 0) | (target > 1)).any():
        raise InputError(f"{name} needs input and target from 0 to 1. For logits, pass from_logits=True.")
    by_target = torch.stack([1 - target, target], dim=-1)
    events, total = PREDICTION_RATES[name].count(confusion_cells(chances @ by_target, by_target.sum(0)))
    return events / total if total > 0 else torch.full_like(total, math.nan)


def _numbered(name: str, groups: Any) -> Tensor:
    try:
        return torch.as_tensor(groups)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a tensor of numbers. Number the groups, as pandas.factorize does.") from None


def _as_rows(**tensors: Tensor) -> list[Tensor]:
    shapes = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    if (
        any(len(shape) == 0 or shape[1:] not in ((), (1,)) for shape in shapes.values())
        or len({s[0] for s in shapes.values()}) > 1
    ):
        found = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise InputError(f"The shapes are {found}. Each must be (N,) or (N, 1), with the same N.")
    return [tensor.reshape(-1) for tensor in tensors.values()]


class FairLoss(torch.nn.Module):
    """loss_fun(input, target) + lam · Σᵢ wᵢ·fᵢ / minᵢ fᵢ, where fᵢ is the score on the rows of group i.

    `unique_attr` lists the groups. `fairness_score` is a name or a callable (input, target) -> tensor.
    `penalty="gap"` uses max fᵢ − min fᵢ instead, and takes no weights. With `from_logits`, the scores are those
    of the decisions `input > 0`, with a smooth gradient. A group whose score is undefined in a batch is skipped.

    >>> criterion = FairLoss(torch.nn.MSELoss(), torch.tensor([0, 1]), "accuracy", lam=0.5)
    >>> right = torch.tensor([1.0, 0.0])
    >>> criterion(torch.tensor([0, 1]), right, right).item()
    1.0
    """

    accuracy = staticmethod(partial(_score, "accuracy"))
    selection_rate = staticmethod(partial(_score, "selection_rate"))
    tpr = staticmethod(partial(_score, "tpr"))
    fpr = staticmethod(partial(_score, "fpr"))
    tnr = staticmethod(partial(_score, "tnr"))
    fnr = staticmethod(partial(_score, "fnr"))
    ppv = staticmethod(partial(_score, "ppv"))
    npv = staticmethod(partial(_score, "npv"))

    unique_attr: Tensor
    weights: Tensor

    def __init__(
        self,
        loss_fun: Callable[[Tensor, Tensor], Tensor],
        unique_attr: Tensor | Sequence[float],
        fairness_score: str | Score,
        lam: float = 1.0,
        weights: Tensor | Sequence[float] | None = None,
        penalty: str = "ratio",
        from_logits: bool = False,
    ) -> None:
        super().__init__()
        groups = _numbered("unique_attr", unique_attr).detach().reshape(-1)
        if not len(groups) or len(groups.unique()) < len(groups):
            raise InputError(f"unique_attr is {groups.tolist()}. List each group once.")
        if not 0 <= lam < math.inf:
            raise InputError(f"lam is {lam}. It must be a number, 0 or more.")
        if weights is not None and penalty == "gap":
            raise InputError('The gap penalty has no weights. Leave them out, or use penalty="ratio".')
        weights = torch.ones(len(groups)) if weights is None else torch.as_tensor(weights).detach().reshape(-1) * 1.0
        if len(weights) != len(groups) or not (weights.isfinite() & (weights >= 0)).all():
            raise InputError(
                f"weights is {weights.tolist()}. Give each of the {len(groups)} groups a number, 0 or more."
            )
        self.loss_fun, self.lam, self.from_logits = loss_fun, lam, from_logits
        self.penalty = choose("penalty", penalty, PENALTIES)
        self._named = not callable(fairness_score)
        self.fairness_score = self.get_fairness_score(fairness_score)
        self.register_buffer("unique_attr", groups)
        self.register_buffer("weights", weights)

    @staticmethod
    def get_fairness_score(fairness_score: str | Score) -> Score:
        if callable(fairness_score):
            return fairness_score
        choose("fairness score", fairness_score, PREDICTION_RATES)
        return getattr(FairLoss, fairness_score, partial(_score, fairness_score))

    def forward(self, protected_attr: Tensor, input: Tensor, target: Tensor) -> Tensor:
        group, _, _ = _as_rows(protected_attr=_numbered("protected_attr", protected_attr), input=input, target=target)
        target = target.reshape(input.shape).to(input.dtype)
        groups = self.unique_attr.to(group.device)
        if group.is_floating_point() and groups.is_floating_point():  # 0.1 must match in any precision
            coarser = max(group.dtype, groups.dtype, torch.float32, key=lambda dtype: torch.finfo(dtype).eps)
            group, groups = group.to(coarser), groups.to(coarser)
        members = group == groups[:, None]
        if not members.any(0).all():
            stranger = group[~members.any(0)][0].item()
            raise InputError(f"protected_attr holds {stranger}, which is not in unique_attr {groups.tolist()}. Add it.")

        loss = self.loss_fun(input, target)
        scores = {i: self._group_score(input[own], target[own]) for i, own in enumerate(members) if own.any()}
        scores = {i: score for i, score in scores.items() if not score.isnan()}
        if not scores or not self.lam:
            return loss
        weights = self.weights[list(scores)].to(input.device)
        return loss + (self.lam * self.penalty(torch.stack(list(scores.values())), weights)).to(loss.dtype)

    def _group_score(self, input: Tensor, target: Tensor) -> Tensor:
        if self._named:
            return self.fairness_score(input, target, from_logits=self.from_logits)  # type: ignore[call-arg]
        score = torch.as_tensor(self.fairness_score(decisions(input) if self.from_logits else input, target))
        if self.penalty is ratio_penalty and score < 0:
            raise InputError(f'A group scores {score.item():g}, but a ratio needs 0 or more. Use penalty="gap".')
        return score.reshape(())
