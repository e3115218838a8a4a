"""What is added up in each cell of a table: its people, and the powers of up to two numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

PEOPLE = "people"


def powers(y: Any | None, x: Any | None) -> dict[str, Any]:
    """The terms to sum, by name, from arrays or an engine's expressions. `y` is an amount and `x` a control."""
    terms: dict[str, Any] = {}
    if y is not None:
        square = y * y
        terms |= {"y": y, "yy": square, "yyy": square * y}
    if x is not None:
        terms |= {"x": x, "xx": x * x}
    if x is not None and y is not None:
        terms["xy"] = x * y
    return terms


@dataclass(frozen=True)
class Sums:
    """Arrays of one shape: the people, and the sums of any `powers`."""

    terms: Mapping[str, np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.terms[name]

    def __contains__(self, name: str) -> bool:
        return name in self.terms

    @property
    def people(self) -> np.ndarray:
        return self.terms[PEOPLE]

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> "Sums":
        return Sums({name: change(values) for name, values in self.terms.items()})

    def capped(self, above: np.ndarray, cap: float) -> "Sums":
        """The sums, had everyone in the cells `above` the cap had that amount."""
        at_cap = {"y": self.people * cap, "yy": self.people * cap**2, "yyy": self.people * cap**3}
        if "x" in self:
            at_cap["xy"] = self["x"] * cap
        return Sums({**self.terms, **{name: np.where(above, sums, self[name]) for name, sums in at_cap.items()}})
