"""A few lines of torch that carry a sweep's chosen λ into one's own training loop."""

from typing import TYPE_CHECKING

from fairlib.errors import choose
from fairlib.stats.rates import SCORES

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep

_LOOP = """\
import torch
from fairlib import FairLoss

# Bring float tensors: features (N, D), standardised and without the group; target (N,), 0 or 1; group (N,), numbered.
{inputs}model = torch.nn.Sequential(torch.nn.Linear(features.shape[1], 32), torch.nn.ReLU(), torch.nn.Linear(32, 1))
optimiser = torch.optim.Adam(model.parameters(), lr=0.01, weight_decay={decay:.2g})
schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, 400)
criterion = FairLoss(
    lambda margin, target: {error}.square().mean(),  # λ belongs to this loss
    group.unique(), "{score}", lam={lam:g}, penalty="{penalty}", from_logits=True, shrinkage={shrinkage},
)
for step in range(400):
    {output}
{cut}    optimiser.zero_grad()
    loss = criterion(group, {margin}, target) if step >= 50 else {error}.square().mean()  # first, a sensible model
    loss.backward()
    optimiser.step()
    schedule.step()
decisions = {margin} > 0
"""
_FROM_SCRATCH = {"inputs": "", "output": "output = model(features)[:, 0]", "error": "(output - target)"}
_FROM_A_SCORE = {
    "inputs": "# Also start (N,): torch.tensor(sweep.chance(frame)), your score as a chance.\n",
    "output": "output = start + model(features)[:, 0]",
    "error": "(output - start)",
}
_HELD_SHARE = "    cut = output.mean() + (output.quantile({refused:.4g}) - output.mean()).detach()\n"
_DECAY_TIMES_PEOPLE = 20


def own_loop(sweep: "Sweep") -> str:
    """Only numbers and the library's own names enter it, so nothing from a table or a saved model can run."""
    from fairlib.training.heads import SHRINKAGE
    from fairlib.training.loss import PENALTIES

    about, start = sweep.about, sweep.decider.start
    choose("score", about.score, SCORES)
    choose("penalty", about.penalty, PENALTIES)
    cut = float(start.chance(start.threshold)) if start else sweep.threshold
    return _LOOP.format(
        **(_FROM_A_SCORE if start else _FROM_SCRATCH),
        cut=_HELD_SHARE.format(refused=1 - about.select) if about.select else "",
        margin="output - cut" if about.select else f"output - {cut:.4g}",
        decay=_DECAY_TIMES_PEOPLE / about.trained_on,
        score=about.score,
        lam=sweep.lambdas[sweep.position],
        penalty=about.penalty,
        shrinkage=SHRINKAGE,
    )
