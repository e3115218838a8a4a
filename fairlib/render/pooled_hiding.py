"""A pooled gap is one more sum of a table's cells, beside each group's total. Together they must solve no small one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairlib.analysis.groups import count_groups
from fairlib.io.declared import SECTIONS
from fairlib.render.hiding import Key, hidden_cells
from fairlib.stats.comparison import stratum_weights
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.cuts import Cut

_MOST_FURTHER_CELLS = 4
_SOLVED = 1 - 1e-9  # of a cell's variation, explained by the sums on show


@dataclass(frozen=True)
class Cover:
    cells: frozenset[Key] = frozenset()  # to hide, beyond those that the groups' totals call for
    pooled_gaps: bool = False  # no further cells will do, so the pooled gaps themselves are hidden


@result(SECTIONS)
def pooled_cover(data: Dataset, attribute: str, rate: str, strata: Cut, reference: str) -> Cover:
    counts = count_groups(data, strata)[list(data.attributes).index(attribute)]
    people, already = counts.counted(rate), hidden_cells(data, rate, strata)
    shown_groups = np.array([(attribute, group) not in already for group in counts.groups]) & counts.known
    people = np.where(shown_groups[:, None], people, 0)
    small = (people > 0) & (people < data.settings.min_cell)
    if not small.any():
        return Cover()

    def key(cell: tuple[Any, ...]) -> Key:
        return attribute, counts.groups[cell[0]], strata.level_names[cell[1]]

    unknown = np.zeros(people.shape, bool)
    for cell in zip(*np.nonzero(people), strict=True):
        unknown[cell] = cell[1] == strata.blank or key(cell) in already
    base, further = counts.groups.tolist().index(reference), set[Key]()
    for _ in range(_MOST_FURTHER_CELLS + 1):
        if not _solves_a_few(people, unknown, small, base, data.settings.min_cell):
            return Cover(frozenset(further))
        candidates = np.where((people > 0) & ~unknown, people, np.inf)
        if np.isinf(candidates).all():
            break
        cell = np.unravel_index(candidates.argmin(), people.shape)
        unknown[cell] = True
        further.add(key(cell))
    return Cover(pooled_gaps=True)


def _solves_a_few(people: np.ndarray, unknown: np.ndarray, small: np.ndarray, base: int, min_cell: int) -> bool:
    """Whether a small cell's mean, or that of a group's small cells together, lies in the span of the sums."""
    group, stratum = np.nonzero(unknown)
    own = (group == np.arange(len(people))[:, None]).astype(float)
    totals = own * people[unknown]
    weights = stratum_weights(people, people[base])
    weights[:, -1] = 0  # the last stratum is of blanks, which are in no gap
    gaps = weights[:, stratum] * (own - own[base])
    # A cell that is its whole group, or is all that its total hides, is the concern of `hidden_cells`.
    spanned, spanned_before = _basis(np.vstack([totals, gaps])), _basis(totals)
    together = totals * small[unknown]
    together = together[(together.sum(axis=1) > 0) & (together.sum(axis=1) < min_cell)]
    together /= np.linalg.norm(together, axis=1, keepdims=True)

    def solved(basis: np.ndarray) -> np.ndarray:
        alone = (basis**2).sum(axis=0)[small[unknown]]
        return np.concatenate([alone, ((together @ basis.T) ** 2).sum(axis=1)]) > _SOLVED

    return bool((solved(spanned) & ~solved(spanned_before)).any())


def _basis(equations: np.ndarray) -> np.ndarray:
    _, strengths, directions = np.linalg.svd(equations, full_matrices=False)
    return directions[strengths > 1e-10 * strengths.max()]
