"""What is added up in each cell of a table: its people, and the powers of up to two numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

PEOPLE, WEIGHT = "people", "w"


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


def weighted(terms: dict[str, Any], weight: Any) -> dict[str, Any]:
    """The terms times a survey weight, with the weight itself and what a linearised variance needs."""
    terms = {name: term * weight for name, term in terms.items()}
    again = {f"w{name}": terms[name] * weight for name in ("y", "yy") if name in terms}
    return {WEIGHT: weight, "ww": weight * weight, **terms, **again}


@dataclass(frozen=True)
class Sums:
    """Arrays of one shape: the people, and the sums of any `powers`, which may be `weighted`."""

    terms: Mapping[str, np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.terms[name]

    def __contains__(self, name: str) -> bool:
        return name in self.terms

    @property
    def people(self) -> np.ndarray:
        return self.terms[PEOPLE]

    @property
    def weight(self) -> np.ndarray:
        return self.terms.get(WEIGHT, self.people)

    def scaled(self, factor: np.ndarray | float) -> "Sums":
        """As if there were `factor` people for each unit of weight."""
        terms = {name: values * factor for name, values in self.terms.items() if not name.startswith(WEIGHT)}
        return Sums(terms | {PEOPLE: self.weight * factor})

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> "Sums":
        return Sums({name: change(values) for name, values in self.terms.items()})

    def capped(self, above: np.ndarray, cap: float) -> "Sums":
        """The sums, had everyone in the cells `above` the cap had that amount."""
        at_cap = {"y": self.weight * cap, "yy": self.weight * cap**2, "yyy": self.weight * cap**3}
        if "x" in self:
            at_cap["xy"] = self["x"] * cap
        return Sums({**self.terms, **{name: np.where(above, sums, self[name]) for name, sums in at_cap.items()}})
