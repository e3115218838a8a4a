"""Information measures of count tables, in nats unless said otherwise."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairlib.stats.intervals import divide

_LARGE_MEAN = 30  # from here, the series for a cell's expected term errs by under 1e-5 in the final measure
_TAIL_DEVIATIONS, _TAIL_COUNTS = 8, 10  # a count this far above a small mean has no chance worth adding
_NO_ROOM = 1e-12  # anything less between chance and the ceiling is rounding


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
            matrices[name][upper] = values
            matrices[mirror.get(name, name)].T[upper] = values
        return cls(**matrices)


def _beyond_chance(a: Association, ceiling: np.ndarray) -> np.ndarray:
    """(MI − E[MI]) / (ceiling − E[MI]), the adjustment of Vinh, Epps and Bailey (2010)."""
    room = ceiling - a.chance_mi
    room = np.where(room > _NO_ROOM, room, 0)
    return divide(a.mi - a.chance_mi, room).clip(max=1)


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


def associate(
    tables: np.ndarray, starts: Sequence[int] | np.ndarray = (0,), sizes: ArrayLike | None = None
) -> Association:
    """Measure tables that lie side by side, beginning at the columns `starts`, and have the same row totals.

    Tables of weights need `sizes`: the effective sample size of each, at which chance is judged.
    """
    first_width = starts[1] if len(starts) > 1 else tables.shape[1]
    row_totals = tables[:, :first_width].sum(axis=1, dtype=float)
    occupied = row_totals > 0
    tables, row_totals = tables[occupied], row_totals[occupied]
    column_totals = tables.sum(axis=0, dtype=float)
    people = row_totals.sum()

    def by_table(per_column: np.ndarray) -> np.ndarray:
        return np.add.reduceat(per_column, starts)

    def mean_over_people(per_cell: np.ndarray) -> np.ndarray:
        return by_table((tables * per_cell).sum(axis=0)) / people

    # Each count over what independence would give. An empty column has counts of 0, so any divisor serves.
    lift = tables * people / (row_totals[:, None] * np.where(column_totals > 0, column_totals, 1))
    mi = mean_over_people(_log(lift)).clip(min=0)
    if sizes is None:
        chance_mi = by_table(_expected_by_column(row_totals, column_totals)) / people
    else:
        size = np.repeat(np.round(np.ravel(sizes)).clip(min=1), np.diff([*starts, len(column_totals)]))
        chance_mi = by_table(_expected_at_size(row_totals / people, column_totals / people, size) / size)

    column_shares = column_totals / people
    column_entropy = -by_table(column_shares * _log(column_shares))
    row_entropy = np.full(len(starts), entropy(row_totals))

    # Cramér (1946): V² = φ² / (the smaller side − 1), where φ² = χ² / people.
    phi_squared = mean_over_people(lift) - 1
    occupied_columns = by_table(np.where(column_totals > 0, 1, 0))
    smaller_side = np.minimum(len(row_totals), occupied_columns)
    v_squared = divide(phi_squared, smaller_side - 1).clip(0, 1)
    return Association(mi, chance_mi, row_entropy, column_entropy, np.sqrt(v_squared))


def _expected_by_column(row_totals: np.ndarray, column_totals: np.ndarray) -> np.ndarray:
    """The expected terms of each column's cells, summed. Cells with the same totals are worked out once."""
    distinct_rows, repeats = np.unique(row_totals, return_counts=True)
    distinct_columns, position = np.unique(column_totals, return_inverse=True)
    terms = _expected_terms(distinct_rows[:, None], distinct_columns[None, :], row_totals.sum())
    return (repeats @ terms)[position]


def _expected_at_size(row_shares: np.ndarray, column_shares: np.ndarray, people: np.ndarray) -> np.ndarray:
    """The same for shares of each column's `people`. A total between two whole numbers takes a part of each."""

    def either_side(totals: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        below = np.floor(totals)
        return [(below, 1 - (totals - below)), (np.minimum(below + 1, people), totals - below)]

    terms = np.zeros((len(row_shares), len(column_shares)))
    for a, part_of_a in either_side(row_shares[:, None] * people):
        for b, part_of_b in either_side(column_shares * people):
            terms += part_of_a * part_of_b * _expected_terms(a, b, people)
    return terms.sum(axis=0)


def _expected_terms(a: np.ndarray, b: np.ndarray, everyone: ArrayLike) -> np.ndarray:
    """E[n log(n / mean)] for the hypergeometric count n of a cell with totals a and b (Vinh, Epps and Bailey, 2010)."""
    a, b, people = np.broadcast_arrays(a, b, everyone)
    mean = a * b / people
    terms = _terms_by_series(a, b, mean, people)
    small = (mean > 0) & (mean < _LARGE_MEAN)
    if small.any():
        terms[small] = _terms_by_sum(a[small], b[small], mean[small], people[small])
    return terms


def _terms_by_series(a: np.ndarray, b: np.ndarray, mean: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Taylor's series about the mean: μ₂ / 2m − μ₃ / 6m² + μ₄ / 12m³, with the central moment μ₄ taken as 3μ₂²."""
    variance = mean * (people - a) * (people - b) / (people * np.maximum(people - 1, 1))
    third_moment = variance * (people - 2 * a) * (people - 2 * b) / (people * np.maximum(people - 2, 1))
    m = mean.clip(min=_LARGE_MEAN)  # smaller means are summed instead, and a mean of 0 gives 0
    return variance / (2 * m) - third_moment / (6 * m**2) + variance**2 / (4 * m**3)


def _terms_by_sum(a: np.ndarray, b: np.ndarray, mean: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Sum over the counts from the lowest possible one. Chances are relative to its chance, and rescaled at the end."""
    n = (a + b - people).clip(min=0)
    chance = np.ones(len(a))
    weighted_terms, all_chances = np.zeros(len(a)), np.zeros(len(a))
    counts = int(mean.max() + _TAIL_DEVIATIONS * math.sqrt(mean.max()) + _TAIL_COUNTS)
    for _ in range(counts):
        weighted_terms += chance * n * _log(n / mean)
        all_chances += chance
        chance *= (a - n) * (b - n) / ((n + 1) * (people - a - b + n + 1))  # P(n + 1) / P(n)
        n += 1
    return weighted_terms / all_chances


def _log(values: np.ndarray) -> np.ndarray:
    """The logarithm, taken as 0 at 0, where its factor is 0 too."""
    return np.log(np.where(values > 0, values, 1))


def entropy(counts: np.ndarray) -> float:
    shares = counts / counts.sum()
    return abs(float((shares * _log(shares)).sum()))


def joint_codes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Codes for the pairs that occur. No dense joint table is built, so any number of columns can be joined."""
    second_levels = int(second.max()) + 1
    pairs = first.astype(np.int64) * second_levels + second
    return pd.factorize(pairs)[0]


def total_correlations(columns: Sequence[np.ndarray], weights: np.ndarray | None = None) -> tuple[float, float]:
    """Total correlation and dual total correlation of coded columns, in bits.

    They are Σ H(Xᵢ) − H(X) (Watanabe, 1960) and H(X) − Σ H(Xᵢ | the others) (Han, 1978).
    """

    def bits(codes: np.ndarray) -> float:
        return entropy(np.bincount(codes, weights)) / math.log(2)

    no_columns = np.zeros(len(columns[0]), np.int64)
    earlier = list(accumulate(columns, joint_codes, initial=no_columns))  # at i, the columns before i as one
    joint_entropy = bits(earlier.pop())

    later, conditional_entropies = no_columns, 0.0
    for column in reversed(columns):
        the_others = joint_codes(earlier.pop(), later)
        conditional_entropies += joint_entropy - bits(the_others)
        later = joint_codes(later, column)

    total = sum(map(bits, columns)) - joint_entropy
    dual = joint_entropy - conditional_entropies
    return max(0.0, total), max(0.0, dual)
