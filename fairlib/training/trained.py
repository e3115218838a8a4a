"""The sweep for a Dataset's own choices, trained once. Importing this does not load torch."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from fairlib.io.declared import DECISION
from fairlib.study.dataset import Dataset
from fairlib.study.results import result

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep


def trained(data: Dataset, progress: Callable[[float], None] | None = None) -> "Sweep":
    """What is returned is a copy at the chosen λ."""
    sweep_of = _from_own_score if data.settings.start_from else _from_features
    return sweep_of(data, progress=progress).at(data.settings.lam)


def _sweep(data: Dataset, progress: Callable[[float], None] | None = None) -> "Sweep":
    if progress:
        progress(0)
    from fairlib.training.fit import train

    return train(data, progress=progress)


_from_features = result("training", ignoring=["lam", DECISION])(_sweep)
_from_own_score = result("training", ignoring=["lam"])(_sweep)
