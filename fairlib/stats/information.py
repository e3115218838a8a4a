"""Information measures of count tables, in nats unless said otherwise."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from fairlib.stats.intervals import divide

_LARGE_MEAN = 30


@dataclass(frozen=True)
class Association:
    """All that the count-based measures need to know about some tables; each field has one entry for each table."""

    mi: np.ndarray
    chance_mi: np.ndarray
    row_entropy: np.ndarray
    column_entropy: np.ndarray
    cramers_v: np.ndarray

    @classmethod
    def square(cls, strips: Sequence["Association"]) -> "Association":
        """Join the rows of an upper triangle into matrices."""
        upper = np.triu_indices(len(strips))
        matrices = {field.name: np.empty((len(strips), len(strips))) for field in fields(cls)}
        mirror = {"row_entropy": "column_entropy", "column_entropy": "row_entropy"}
        for name in matrices:
            values = np.concatenate([getattr(strip, name) for strip in strips])
            matrices[name][upper] = matrices[mirror.get(name, name)].T[upper] = values
        return cls(**matrices)


def _beyond_chance(a: Association, ceiling: np.ndarray) -> np.ndarray:
    room = ceiling - a.chance_mi
    return divide(a.mi - a.chance_mi, np.where(room > 1e-12, room, 0)).clip(max=1)


def revealed(a: Association) -> np.ndarray:
    """Theil's U corrected for chance: the share of the row variable's uncertainty that the column variable removes."""
    return _beyond_chance(a, a.row_entropy)


COUNT_MEASURES: dict[str, Callable[[Association], np.ndarray]] = {
    "ami": lambda a: _beyond_chance(a, (a.row_entropy + a.column_entropy) / 2),
    "nmi": lambda a: divide(2 * a.mi, a.row_entropy + a.column_entropy).clip(max=1),
    "mi": lambda a: a.mi,
    "cramers_v": lambda a: a.cramers_v,
    "theils_u": lambda a: divide(a.mi, a.row_entropy).clip(max=1),
}


def associate(tables: np.ndarray, starts: Sequence[int] | np.ndarray = (0,)) -> Association:
    """Measure tables that lie side by side, beginning at the columns `starts`, and have the same row totals."""
    first_width = starts[1] if len(starts) > 1 else tables.shape[1]
    rows = tables[:, :first_width].sum(axis=1, dtype=float)
    tables, rows = tables[rows > 0], rows[rows > 0]
    columns, people = tables.sum(axis=0, dtype=float), rows.sum()
    lift = tables * people / (rows[:, None] * columns.clip(min=1))

    def by_table(per_column: np.ndarray) -> np.ndarray:
        return np.add.reduceat(per_column, starts)

    row_totals, row_repeats = np.unique(rows, return_counts=True)
    column_totals, column_of = np.unique(columns, return_inverse=True)
    chance = row_repeats @ _expected_terms(row_totals[:, None], column_totals[None, :], people)
    smaller_side = np.minimum(len(rows), by_table((columns > 0).astype(int))) - 1
    phi_squared = by_table((tables * lift).sum(axis=0)) / people - 1
    return Association(
        mi=(by_table((tables * _log(lift)).sum(axis=0)) / people).clip(min=0),
        chance_mi=by_table(chance[column_of]) / people,
        row_entropy=np.full(len(starts), entropy(rows)),
        column_entropy=-by_table(columns / people * _log(columns / people)),
        cramers_v=np.sqrt(divide(phi_squared, smaller_side).clip(0, 1)),
    )


def _expected_terms(a: np.ndarray, b: np.ndarray, people: float) -> np.ndarray:
    """E[n log(n / mean)] for the hypergeometric count n of a cell with totals a and b (Vinh, Epps and Bailey, 2010).

    Large means use a series in the moments, whose error in the final measure is under 1e-5; small ones are summed.
    """
    a, b = np.broadcast_arrays(a, b)
    mean = a * b / people
    second = mean * (people - a) * (people - b) / (people * max(people - 1, 1))
    third = second * (people - 2 * a) * (people - 2 * b) / (people * max(people - 2, 1))
    safe = mean.clip(min=_LARGE_MEAN)
    terms = second / (2 * safe) - third / (6 * safe**2) + second**2 / (4 * safe**3)

    small = (mean < _LARGE_MEAN) & (mean > 0)
    if small.any():
        a, b, mean = a[small], b[small], mean[small]
        n, chance = (a + b - people).clip(min=0), np.ones(len(a))
        total, chances = np.zeros(len(a)), np.zeros(len(a))
        for _ in range(int(mean.max() + 8 * math.sqrt(mean.max()) + 10)):
            total += chance * n * _log(n / mean)
            chances += chance
            chance *= (a - n) * (b - n) / ((n + 1) * (people - a - b + n + 1))
            n += 1
        terms[small] = total / chances
    return terms


def _log(values: np.ndarray) -> np.ndarray:
    """The logarithm, taken as 0 at 0, where its factor is 0 too."""
    return np.log(np.where(values > 0, values, 1))


def entropy(counts: np.ndarray) -> float:
    shares = counts / counts.sum()
    return float(-(shares * _log(shares)).sum()) + 0.0


def joint_codes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Codes for the pairs that occur. No dense joint table is built, so any number of columns can be joined."""
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 1) + second)[0]


def total_correlations(columns: Sequence[np.ndarray], weights: np.ndarray | None = None) -> tuple[float, float]:
    """Total correlation and dual total correlation of coded columns, in bits."""

    def bits(codes: np.ndarray) -> float:
        return entropy(np.bincount(codes, weights)) / math.log(2)

    before = [np.zeros(len(columns[0]), np.int64)]
    for column in columns:
        before.append(joint_codes(before[-1], column))
    joint, after, own_parts = bits(before.pop()), before[0], 0.0
    for column in reversed(columns):
        own_parts += joint - bits(joint_codes(before.pop(), after))
        after = joint_codes(after, column)
    return max(0.0, sum(map(bits, columns)) - joint), max(0.0, joint - own_parts)
