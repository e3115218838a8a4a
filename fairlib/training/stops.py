"""Where the slider stops: λ values that lower the gap in equal steps, and end before the model is useless."""

from collections.abc import Callable

import numpy as np

from fairlib.training.heads import HeadTrainer

STOPS = 25
_COARSE = np.append(0, np.geomspace(0.002, 30, 15))
_KEPT_LIFT = 0.15  # of the plain model's lead over always giving the commonest answer


def find_stops(trainer: HeadTrainer, progress: Callable[[float], None]) -> list[float]:
    """A coarse pass finds the range, and a second evens the steps. Both use training rows only."""
    rough = _even_steps(trainer, _COARSE, lambda done: progress(done / 2))
    stops = _even_steps(trainer, rough, lambda done: progress((1 + done) / 2))
    return sorted({float(f"{stop:.3g}") for stop in stops})


def _even_steps(trainer: HeadTrainer, lambdas: np.ndarray, progress: Callable[[float], None]) -> np.ndarray:
    accuracy, gap = trainer.assess(trainer.train(lambdas.tolist(), progress))
    lift = accuracy - trainer.trivial_accuracy
    floor = _KEPT_LIFT * lift[0]
    if lift[0] > 0 and (lift < floor).any():  # end where the lead crosses the floor
        end = int(np.argmax(lift < floor))
        share = (lift[end - 1] - floor) / (lift[end - 1] - lift[end])
        lambdas, gap = (np.append(v[:end], v[end - 1] + share * (v[end] - v[end - 1])) for v in (lambdas, gap))
    gap = np.minimum.accumulate(gap)
    last = int(np.argmax(gap <= gap[-1] + 0.01 * (gap[0] - gap[-1])))
    if last == 0:  # nothing narrows the gap, and the stops show that
        return np.linspace(0, min(lambdas[-1], 1), STOPS)
    # Mostly equal steps of the gap, and a little of λ itself, so that no two stops coincide.
    way = 0.9 * (gap[0] - gap[: last + 1]) / (gap[0] - gap[last]) + 0.1 * lambdas[: last + 1] / lambdas[last]
    return np.interp(np.linspace(0, 1, STOPS), way, lambdas[: last + 1])
