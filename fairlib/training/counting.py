"""Held-out people, counted by how each model decides about them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fairlib.stats.weighed import Weighed, cluster_effects, decision_outcomes, design_sums


@dataclass(frozen=True, eq=False)
class Design:
    """Each person's survey weight, and their cluster where there are any."""

    weights: np.ndarray
    cluster: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Design":
        return Design(self.weights[rows], None if self.cluster is None else self.cluster[rows])


def count_decisions(
    plain: np.ndarray,
    by_model: Iterable[np.ndarray],
    positive: np.ndarray,
    group: np.ndarray,
    groups: int,
    design: Design | None,
) -> Weighed:
    """By model, group, plain decision and confusion cell."""
    shape = (groups, 2, 2, 2)  # group, plain decision, target, decision
    cell_if_refused = np.ravel_multi_index((group, plain, positive, 0), shape)

    def table(decided: np.ndarray, amounts: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(cell_if_refused + decided, amounts, math.prod(shape)).reshape(groups, 2, 4)

    people, sums = [], []
    for decided in by_model:
        people.append(table(decided))
        if design:
            outcomes = decision_outcomes(positive, plain, decided)
            effects = cluster_effects(outcomes, design.weights, design.cluster, group, groups)
            sums.append(design_sums(table(decided, design.weights), table(decided, design.weights**2), effects))
    return Weighed(np.array(people), np.stack(sums, axis=1) if design else None)
