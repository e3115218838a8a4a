"""The conditions that subgroups are made of, such as "occupation = Sales" or "age ≥ 40"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairlib.table.columns import write_number
from fairlib.table.cuts import OTHER, Cut


@dataclass(frozen=True)
class Condition:
    cut: Cut
    levels: tuple[int, ...]
    relation: str
    value: str

    def __str__(self) -> str:
        return f"{self.cut.column} {self.relation} {self.value}"


def conditions_of(cut: Cut, counts: np.ndarray, smallest: int, ordered: bool, blank: bool) -> list[Condition]:
    """Each label that enough people have, and for an ordered column each point where it can be split in two."""
    found, last = [], len(cut.labels)
    plain_bands = cut.edges is not None and len(cut.edges) == last - 1
    for level, label in enumerate(cut.labels):
        if label != OTHER and not (plain_bands and level in (0, last - 1)):
            found.append(Condition(cut, (level,), "=" if cut.edges is None else "is", label))
    if plain_bands:
        for level, edge in enumerate(cut.edges or (), 1):
            found.append(Condition(cut, tuple(range(level)), "<", write_number(edge, cut.holds)))
            found.append(Condition(cut, tuple(range(level, last)), "≥", write_number(edge, cut.holds)))
    elif ordered and cut.edges is None and len(cut.keys) == last and OTHER not in cut.labels:
        for level in range(1, last - 1):
            found.append(Condition(cut, tuple(range(level + 1)), "≤", cut.labels[level]))
            found.append(Condition(cut, tuple(range(level, last)), "≥", cut.labels[level]))
    if blank:
        found.append(Condition(cut, (cut.blank,), "is", "blank"))
    return [c for c in found if smallest <= counts[list(c.levels)].sum() <= counts.sum() - smallest]


def membership(cuts: Sequence[Cut], conditions: Sequence[Condition]) -> np.ndarray:
    """Which of the cuts' levels, laid side by side, meet each condition."""
    start = dict(zip((cut.column for cut in cuts), np.cumsum([0, *(cut.size for cut in cuts)]), strict=False))
    matrix = np.zeros((sum(cut.size for cut in cuts), len(conditions)))
    for position, condition in enumerate(conditions):
        matrix[start[condition.cut.column] + np.array(condition.levels), position] = 1
    return matrix


def describe(conditions: Sequence[Condition]) -> str:
    return " and ".join(map(str, conditions))
