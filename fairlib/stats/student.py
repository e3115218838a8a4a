"""Student's t: how far a 95% interval reaches, and a two-sided p-value."""

from typing import Any

import scipy
from numpy.typing import ArrayLike

_UPPER_TAIL = 0.975


def t95(freedom: ArrayLike) -> Any:
    """In standard errors."""
    return scipy.special.stdtrit(freedom, _UPPER_TAIL)


def two_tails(t: Any, freedom: ArrayLike) -> Any:
    return 2 * scipy.special.stdtr(freedom, -abs(t))
