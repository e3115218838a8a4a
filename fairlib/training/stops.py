"""Where the slider stops: λ values that lower the gap in equal steps, and end before the model is useless."""

from collections.abc import Callable

import numpy as np

from fairlib.stats.rates import RATES
from fairlib.stats.shares import Shares
from fairlib.training.heads import HeadTrainer
from fairlib.training.scorecard import lottery_accuracy

STOPS = 25
_COARSE = np.append(0, np.geomspace(0.002, 30, 15))
_KEPT_LEAD = 0.15  # of the plain model's lead in accuracy over a model that knows nothing
_NEARLY_CLOSED = 0.01  # the slider ends when this share of the gap's whole fall is left
_GAP_WEIGHT, _LAMBDA_WEIGHT = 0.9, 0.1  # steps are mostly of the gap; a little of λ keeps any two stops apart
_LAST_STOP_IF_FLAT = 1
_OVERALL = ("accuracy", "base_rate", "selection_rate")


def find_stops(trainer: HeadTrainer, seeks_accuracy: bool, progress: Callable[[float], None]) -> list[float]:
    """A coarse pass finds the range, and a second evens the steps. Both use training rows only.

    A model that `seeks_accuracy` must beat always giving the commonest answer, and any other must beat a lottery.
    """
    rough = _even_steps(trainer, seeks_accuracy, _COARSE, lambda done: progress(done / 2))
    stops = _even_steps(trainer, seeks_accuracy, rough, lambda done: progress((1 + done) / 2))
    return sorted({float(f"{stop:.3g}") for stop in stops})


def _even_steps(
    trainer: HeadTrainer, seeks_accuracy: bool, lambdas: np.ndarray, progress: Callable[[float], None]
) -> np.ndarray:
    cells, gap = trainer.assess(trainer.train(lambdas.tolist(), progress)[0])
    accuracy, base, selected = (Shares(*RATES[rate].count(cells)).value for rate in _OVERALL)
    knowing_nothing = np.maximum(base, 1 - base) if seeks_accuracy else lottery_accuracy(base, selected)
    lambdas, gap = _while_useful(lambdas, gap, accuracy - knowing_nothing)
    gap = np.minimum.accumulate(gap)  # a rise is noise
    whole_fall = gap[0] - gap[-1]
    last = _first(gap <= gap[-1] + _NEARLY_CLOSED * whole_fall)
    if last == 0:  # nothing narrows the gap, and the stops show that
        return np.linspace(0, min(lambdas[-1], _LAST_STOP_IF_FLAT), STOPS)

    lambdas, gap = lambdas[: last + 1], gap[: last + 1]
    fall = gap[0] - gap
    along_the_slider = _GAP_WEIGHT * fall / fall[-1] + _LAMBDA_WEIGHT * lambdas / lambdas[-1]
    return np.interp(np.linspace(0, 1, STOPS), along_the_slider, lambdas)


def _while_useful(lambdas: np.ndarray, gap: np.ndarray, lead: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The λ values and their gaps, up to the point between two of them where the lead falls to its floor."""
    floor = _KEPT_LEAD * lead[0]
    useless = lead < floor
    if lead[0] <= 0 or not useless.any():
        return lambdas, gap
    end = _first(useless)
    share_of_step = (lead[end - 1] - floor) / (lead[end - 1] - lead[end])

    def cut_short(values: np.ndarray) -> np.ndarray:
        at_the_floor = values[end - 1] + share_of_step * (values[end] - values[end - 1])
        return np.append(values[:end], at_the_floor)

    return cut_short(lambdas), cut_short(gap)


def _first(holds: np.ndarray) -> int:
    return int(np.argmax(holds))
