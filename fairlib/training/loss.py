"""FairLoss: any loss, plus λ times a penalty on unequal group scores."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fairlib.errors import InputError, choose
from fairlib.stats.rates import FN, FP, PREDICTION_RATES, SCORES, TN, TP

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


def shrunk(events: Tensor, total: Tensor, shrinkage: float) -> Tensor:
    """Each group's rate, as if it had `shrinkage` more rows at the overall rate. One with no rows at all gets 0."""
    if not shrinkage:
        return _share(events, total)
    overall = _share(events.sum(-1, keepdim=True), total.sum(-1, keepdim=True))
    return events.add(overall, alpha=shrinkage) / (total + shrinkage)


def _share(events: Tensor, total: Tensor) -> Tensor:
    return events / total.masked_fill(total <= 0, 1)


def ratio_penalty(scores: Tensor, weights: Tensor, skipped: Tensor) -> Tensor:
    """Σ wᵢ·fᵢ / min fᵢ over the last dimension."""
    floored = scores + (scores.clamp(min=_SMALLEST_SCORE) - scores).detach()
    return (weights * floored).masked_fill(skipped, 0).sum(-1) / floored.masked_fill(skipped, math.inf).amin(-1)


def gap_penalty(scores: Tensor, weights: Tensor, skipped: Tensor) -> Tensor:
    """max fᵢ − min fᵢ over the last dimension."""
    gap = scores.masked_fill(skipped, -math.inf).amax(-1) - scores.masked_fill(skipped, math.inf).amin(-1)
    return gap.masked_fill(skipped.all(-1), 0)


PENALTIES = {"ratio": ratio_penalty, "gap": gap_penalty}


class Parts(NamedTuple):
    """The loss is task_loss + λ · penalty. With many λ, each part has a value for each."""

    task_loss: Tensor
    penalty: Tensor


class _Count:
    """Each group's expected rows in some confusion cells. It is linear in the decisions, so it is set up once."""

    def __init__(self, cells: tuple[int, ...], members: Tensor, target: Tensor) -> None:
        chance_of_cell = {TN: 1 - target, FP: 1 - target, FN: target, TP: target}
        if_refused, if_selected = (
            sum((chance_of_cell[cell] for cell in cells if cell in side), torch.zeros_like(target))
            for side in ((TN, FN), (FP, TP))
        )
        self._with_none_selected = members @ if_refused
        self._slopes = (members * (if_selected - if_refused)).T
        self._is_fixed = not self._slopes.any()

    def __call__(self, selected: Tensor) -> Tensor:
        if self._is_fixed:
            return self._with_none_selected.expand(len(selected), -1)
        return torch.addmm(self._with_none_selected, selected, self._slopes)


class _Batch:
    """Rows, and how much each counts in each group. `members` is groups by rows, and inputs are models by rows."""

    def __init__(self, members: Tensor, target: Tensor, names: Sequence[str]) -> None:
        self.members, self.target, self._names = members, target, names
        self._has_odd_targets = _outside_0_to_1(target)
        with self._in_full_precision():
            self._counts = [
                (_Count(rate.events, members, target), _Count(rate.among, members, target))
                for rate in (PREDICTION_RATES[name] for name in names)
            ]

    def count(self, inputs: Tensor, from_logits: bool) -> list[tuple[Tensor, Tensor]]:
        """Each named score's expected events and total, by model and group."""
        inputs = inputs.to(self.members.dtype)
        with self._in_full_precision():
            if "accuracy" in self._names and not from_logits:  # this form also serves whole-number targets
                correct = (1 - (inputs - self.target).abs()).clamp(min=0) @ self.members.T
                return [(correct, self.members.sum(1).expand_as(correct))]
            if self._has_odd_targets or (not from_logits and _outside_0_to_1(inputs)):
                name = self._names[0]
                raise InputError(f"{name} needs input and target from 0 to 1. For logits, pass from_logits=True.")
            selected = decisions(inputs) if from_logits else inputs
            return [(events(selected), total(selected)) for events, total in self._counts]

    def _in_full_precision(self) -> torch.autocast:
        """Half precision cannot count rows."""
        return torch.autocast(self.members.device.type, enabled=False)


def _outside_0_to_1(values: Tensor) -> bool:
    return bool(((values < 0) | (values > 1)).any())


def _for_counting(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


def _score(name: str, input: Tensor, target: Tensor, from_logits: bool = False) -> Tensor:
    """A named score on expected counts; NaN where no row is in its denominator."""
    input, target = _as_rows(input=_for_counting(input), target=target)
    everyone = _Batch(torch.ones_like(input)[None], target.to(input.dtype), [name])
    ((events, total),) = everyone.count(input[None], from_logits)
    return _share(events, total).masked_fill(total <= 0, math.nan).reshape(())


def _numbered(name: str, groups: Any) -> Tensor:
    try:
        return torch.as_tensor(groups)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a tensor of numbers. Number the groups, as pandas.factorize does.") from None


def _are_amounts(values: Tensor) -> bool:
    return bool((values.isfinite() & (values >= 0)).all())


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
    `shrinkage` adds that many rows at the overall score to each group. With a list for `lam`, `input` has a column
    for each λ, and their losses are summed. With that or `row_weights`, give `loss_fun` reduction="none".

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
        lam: float | Sequence[float] | Tensor = 1.0,
        weights: Tensor | Sequence[float] | None = None,
        penalty: str = "ratio",
        from_logits: bool = False,
        shrinkage: float = 0,
    ) -> None:
        super().__init__()
        groups = _numbered("unique_attr", unique_attr).detach().reshape(-1)
        if not len(groups) or len(groups.unique()) < len(groups):
            raise InputError(f"unique_attr is {groups.tolist()}. List each group once.")
        strengths = torch.as_tensor(lam)
        if strengths.dim() > 1 or not strengths.numel() or not _are_amounts(strengths):
            raise InputError(f"lam is {lam}. It must be a number, 0 or more, or a list of them.")
        if not 0 <= shrinkage < math.inf:
            raise InputError(f"shrinkage is {shrinkage}. It must be a number of rows, 0 or more.")
        if weights is not None and penalty == "gap":
            raise InputError('The gap penalty has no weights. Leave them out, or use penalty="ratio".')
        weights = torch.ones(len(groups)) if weights is None else torch.as_tensor(weights).detach().reshape(-1) * 1.0
        if len(weights) != len(groups) or not _are_amounts(weights):
            raise InputError(
                f"weights is {weights.tolist()}. Give each of the {len(groups)} groups a number, 0 or more."
            )
        self.loss_fun, self.lam, self.from_logits, self.shrinkage = loss_fun, lam, from_logits, shrinkage
        self.penalty = choose("penalty", penalty, PENALTIES)
        self._names = () if callable(fairness_score) else choose("fairness score", fairness_score, SCORES)
        self.fairness_score = self.get_fairness_score(self._names[0] if self._names else fairness_score)
        self.register_buffer("unique_attr", groups)
        self.register_buffer("weights", weights)

    @staticmethod
    def get_fairness_score(fairness_score: str | Score) -> Score:
        if callable(fairness_score):
            return fairness_score
        choose("fairness score", fairness_score, PREDICTION_RATES)
        return getattr(FairLoss, fairness_score, partial(_score, fairness_score))

    def forward(
        self, protected_attr: Tensor, input: Tensor, target: Tensor, row_weights: Tensor | None = None
    ) -> Tensor:
        task_loss, penalty = self.parts(protected_attr, input, target, row_weights)
        lam = torch.as_tensor(self.lam, dtype=penalty.dtype, device=penalty.device)
        if not lam.dim() and not lam:
            return task_loss
        losses = task_loss + (lam * penalty).to(task_loss.dtype)
        return losses.sum() if lam.dim() else losses

    def parts(self, protected_attr: Tensor, input: Tensor, target: Tensor, row_weights: Tensor | None = None) -> Parts:
        """The task loss and the penalty apart, as for a training curve."""
        counted_as = _for_counting(input).dtype
        return self.on_rows(protected_attr, torch.as_tensor(target).to(counted_as), row_weights)(input)

    def on_rows(
        self, protected_attr: Tensor, target: Tensor, row_weights: Tensor | None = None
    ) -> Callable[[Tensor], Parts]:
        """`parts` as a function of `input` alone, which is quicker where every step has the same rows."""
        protected_attr = _numbered("protected_attr", protected_attr)
        group, target = _as_rows(protected_attr=protected_attr, target=_for_counting(target))
        members = self._members(group).to(target)
        if row_weights is not None:
            _, row_weights = _as_rows(target=target, row_weights=torch.as_tensor(row_weights).to(target))
            if not _are_amounts(row_weights) or not row_weights.any():
                raise InputError("row_weights must be numbers, 0 or more, and not all 0.")
            if not self._names:
                raise InputError("A score of your own cannot take row_weights. Use a named score, or leave them out.")
            members = members * row_weights
        batch, strengths = _Batch(members, target, self._names), torch.as_tensor(self.lam)

        def of_one(input: Tensor) -> Parts:
            row, _ = _as_rows(input=input, target=target)
            loss = self.loss_fun(input, target.reshape(input.shape).to(input.dtype))
            if row_weights is not None:
                loss = _mean_over_rows(loss.reshape(-1, 1), (len(target), 1), row_weights)[0]
            return Parts(loss, self._penalties(batch, row[None])[0])

        def of_many(input: Tensor) -> Parts:
            shape = (len(target), len(strengths))
            if input.shape != shape:
                raise InputError(f"input has the shape {tuple(input.shape)}. Give it a column for each λ: {shape}.")
            loss = self.loss_fun(input, target.to(input.dtype)[:, None].expand(shape))
            if loss.shape != strengths.shape:
                loss = _mean_over_rows(loss, shape, row_weights)
            return Parts(loss, self._penalties(batch, input.T))

        return of_many if strengths.dim() else of_one

    def _members(self, group: Tensor) -> Tensor:
        groups = self.unique_attr.to(group.device)
        if group.is_floating_point() and groups.is_floating_point():  # 0.1 must match in any precision
            coarser = max(group.dtype, groups.dtype, torch.float32, key=lambda dtype: torch.finfo(dtype).eps)
            group, groups = group.to(coarser), groups.to(coarser)
        members = group == groups[:, None]
        if not members.any(0).all():
            stranger = group[~members.any(0)][0].item()
            raise InputError(f"protected_attr holds {stranger}, which is not in unique_attr {groups.tolist()}. Add it.")
        return members

    def _penalties(self, batch: _Batch, inputs: Tensor) -> Tensor:
        counted = batch.count(inputs, self.from_logits) if self._names else [self._own(batch, inputs)]
        weights = self.weights.to(batch.members)
        penalties = [
            self.penalty(shrunk(events, total, self.shrinkage), weights, total + self.shrinkage <= 0)
            for events, total in counted
        ]
        return sum(penalties[1:], penalties[0])

    def _own(self, batch: _Batch, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """A callable score as events and totals, each group's total being its rows."""

        def of_group(input: Tensor, own: Tensor) -> Tensor:
            if not own.any():
                return batch.target.new_tensor(math.nan)
            score = self.fairness_score(input[own], batch.target[own].to(input.dtype))
            return torch.as_tensor(score).to(batch.target).reshape(())

        inputs = decisions(inputs) if self.from_logits else inputs
        scores = torch.stack([torch.stack([of_group(input, own) for own in batch.members > 0]) for input in inputs])
        skipped = scores.isnan()
        scores, total = scores.masked_fill(skipped, 0), torch.where(skipped, 0, batch.members.sum(1))
        if self.penalty is ratio_penalty and scores.min() < 0:
            lowest = scores.min().item()
            raise InputError(f'A group scores {lowest:g}, but a ratio needs 0 or more. Use penalty="gap".')
        return scores * total, total


def _mean_over_rows(losses: Tensor, shape: tuple[int, ...], weights: Tensor | None) -> Tensor:
    if losses.shape != shape:
        raise InputError('With row_weights or many λ, loss_fun must give a loss for each row. Pass reduction="none".')
    return losses.mean(0) if weights is None else (losses * weights[:, None]).sum(0) / weights.sum()
