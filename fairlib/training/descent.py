"""Gradient descent with Adam."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam


def descend(
    parameters: Sequence[Tensor], loss_at: Callable[[int], Tensor], rates: Sequence[float], momentum: float = 0.9
) -> None:
    """Take one step at each learning rate.

    This calls torch's Adam as a function, since building its optimiser object imports the compiler: two seconds.
    """
    parameters = [parameter.requires_grad_() for parameter in parameters]
    means, squares = ([torch.zeros_like(parameter) for parameter in parameters] for _ in range(2))
    steps = [torch.zeros((), dtype=torch.float32) for _ in parameters]
    for step, rate in enumerate(rates):
        gradients = list(torch.autograd.grad(loss_at(step), parameters))
        with torch.no_grad():
            adam(
                list(parameters), gradients, means, squares, [], steps, fused=True,
                amsgrad=False, beta1=momentum, beta2=0.99, lr=rate, weight_decay=0, eps=1e-8, maximize=False,
            )  # fmt: skip
    for parameter in parameters:
        parameter.requires_grad_(False)
