"""The target and all protected columns together."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairlib.errors import choose
from fairlib.stats.information import COUNT_MEASURES, associate, joint_codes, total_correlations
from fairlib.study.dataset import Dataset
from fairlib.study.effective import estimated, weighted

_DRAWS = 20
_OF_THE_TARGET = 3  # the first summaries; the others also hold the protected columns' overlap
READINGS = {
    "Strongest single column": "The target's dependence on the protected column that it depends on most.",
    "Mean over columns": "The average of the target's dependence on each protected column.",
    "Intersection": "The target's dependence on the combined groups. It can be high when each column alone is not.",
    "Total correlation": "In bits: all that these columns repeat of one another, the protected ones' overlap included.",
    "Dual total correlation": "In bits: the information that is held by more than one of these columns.",
}


def joint_dependence(data: Dataset, measure: str = "nmi") -> pd.DataFrame:
    """Five summaries, each beside its mean over seeded tables in which the same columns are independent."""
    measured = choose("count-based measure", measure, COUNT_MEASURES)

    def summarise(columns: Sequence[np.ndarray], people: np.ndarray, size: int | None = None) -> list[float]:
        target, *protected = columns
        values = []
        for column in (*protected, reduce(joint_codes, protected)):
            table = np.zeros((target.max() + 1, column.max() + 1))
            np.add.at(table, (target, column), people)
            values.append(measured(associate(table, sizes=size))[0])
        return [np.max(values[:-1]), np.mean(values[:-1]), values[-1], *total_correlations(columns, people)]

    rows = data.having(data.target)
    if not rows.length:
        return _table(np.nan, np.nan)
    cuts = (data.cut(data.target.column, 30), *data.groups.values())
    tally = estimated(data, rows).tally(cuts)
    shares = [np.bincount(column, tally.people) / tally.people.sum() for column in tally.levels.T]

    def by_chance(people: int) -> np.ndarray:
        rng = np.random.default_rng(0)
        return np.mean([summarise(*_independent(shares, people, rng)) for _ in range(_DRAWS)], axis=0)

    if data.sampling is None:
        return _table(summarise(list(tally.levels.T), tally.people), by_chance(rows.people))
    sizes = weighted(rows, data.sampling).sizes([(cut,) for cut in cuts])
    with_target, of_any_pair = round(sizes[0, 1:].min()), round(sizes[np.triu_indices(len(cuts), 1)].min())
    chance = [*by_chance(with_target)[:_OF_THE_TARGET], *by_chance(of_any_pair)[_OF_THE_TARGET:]]
    return _table(summarise(list(tally.levels.T), tally.people, with_target), chance)


def _table(values: ArrayLike, chance: ArrayLike) -> pd.DataFrame:
    readings = list(READINGS.values())
    return pd.DataFrame({"summary": list(READINGS), "value": values, "chance": chance, "reading": readings})


def _independent(
    shares: list[np.ndarray], people: int, rng: np.random.Generator
) -> tuple[list[np.ndarray], np.ndarray]:
    """Deal people out over one column after another, keeping only the cells that anyone lands in."""
    columns, counts = list[np.ndarray](), np.array([people])
    for share in shares:
        dealt = rng.multinomial(counts, share / share.sum())
        cell, level = np.nonzero(dealt)
        columns, counts = [*(column[cell] for column in columns), level], dealt[cell, level]
    return columns, counts
