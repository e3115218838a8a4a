"""Rows are whatever can be counted by Cuts. Analyses ask for counts and never see the engine behind them."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from fairlib.errors import InputError, quoted
from fairlib.stats.sums import PEOPLE, Sums, powers, weighted
from fairlib.table.cache import Cache, cached
from fairlib.table.columns import Column, Holds, Profile
from fairlib.table.cuts import Cut
from fairlib.table.labels import distinct_names, to_label
from fairlib.table.limits import MAX_PEOPLE, check_limit

T = TypeVar("T")
R = TypeVar("R")
V = TypeVar("V", bound="Rows")
Axis = tuple[Cut, ...]  # several cuts on one axis count every combination of their levels
Levels = tuple[tuple[Cut, tuple[int, ...]], ...]  # the rows that are in one of these levels of each cut
PairCounter = Callable[[int], Callable[[int], np.ndarray]]
MANY_ROWS = 100_000
_BYTES_FOR_A_NUMBER = 8
_LARGEST_DENSE_TABLE = 1 << 22


def in_threads(work: Callable[[T], R], items: Iterable[T], worthwhile: bool = True) -> list[R]:
    """Map over columns. NumPy and Arrow free the interpreter, so long columns gain from threads."""
    if not worthwhile:
        return [work(item) for item in items]
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        return list(pool.map(work, items))


def axis_size(axis: Sequence[Cut]) -> int:
    return math.prod(cut.size for cut in axis)


class Summed(NamedTuple):
    """A column to add up. Its values are taken about `centre`, which keeps variances exact."""

    column: str
    centre: float
    holds: Holds = "number"
    minus: str | None = None  # a column to take away from it first
    absolute: bool = False
    decimals: int = 0  # of the difference, whose last digits are only rounding error

    @property
    def columns(self) -> list[str]:
        return [self.column] if self.minus is None else [self.column, self.minus]


class Weighing(NamedTuple):
    """A survey weight to sum by, and a column whose clusters are summed apart."""

    weight: str | None = None
    cluster: str | None = None


@dataclass(frozen=True)
class Tally:
    """The combinations of levels that occur, and for each its people and other sums."""

    levels: np.ndarray
    sums: Sums
    clusters: np.ndarray | None = None  # where they are summed apart, a combination has an entry for each

    @property
    def people(self) -> np.ndarray:
        return self.sums.people


class Rows(ABC):
    def __init__(self, names: Sequence[str], count_column: str | None, rows_held: int) -> None:
        self.names, self.count_column = list(names), count_column
        self.cache = Cache(rows_held * len(self.names))
        self.key: Hashable = object()
        self.nbytes = _BYTES_FOR_A_NUMBER * rows_held  # their positions; columns are weighed as the cache gets them

    @property
    @abstractmethod
    def length(self) -> int:
        """The number of rows."""

    @property
    def people(self) -> int:
        return self.length if self.count_column is None else int(self.tally(()).people.sum())

    @cached
    def profile(self, name: str) -> Profile:
        return self._profile(name)

    def profiles(self, names: Sequence[str]) -> list[Profile]:
        return [self.profile(name) for name in names]

    @cached
    def tally(self, cuts: Axis, y: Summed | None = None, x: Summed | None = None, by: Weighing | None = None) -> Tally:
        """Count people by these cuts, and sum the powers of an amount `y` and of a number `x` that may explain it."""
        return self._tally(cuts, y, x, by)

    @cached
    def where(self, cut: Cut, levels: tuple[int, ...]) -> "Rows":
        return self._sharing(self._where(cut, levels))

    @cached
    def without(self, levels: Levels) -> "Rows":
        return self._sharing(self._without(levels))

    @cached
    def relabelled(self, name: str, label: str, where: Cut) -> "Rows":
        """These rows, with `label` in the column `name` of those for which `where` says yes."""
        return self._sharing(self._relabelled(name, label, where))

    @cached
    def counted_by(self, name: str) -> "Rows":
        """These rows, each standing for as many people as this column says."""
        profile = self.profile(name)
        if profile.holds != "number" or profile.blanks or not profile.whole or profile.values.min() < 0:
            odd = (v for v in profile.values if profile.holds != "number" or v < 0 or v % 1)
            found = f"{profile.blanks:,} blank cells" if profile.blanks else quoted(next(odd))
            raise InputError(
                f"The count column {quoted(name)} has {found}. It needs a whole number of people, 0 or more, "
                "in every row. Survey weights are not counts."
            )
        total = float(profile.values.astype(float) @ profile.counts)
        check_limit(total, MAX_PEOPLE, "people", f"Check that {quoted(name)} counts people.")
        return self._sharing(self._counted_by(name))

    @cached
    def sample(self, most: int, seed: int = 0) -> "FrameRows":
        """One row for each person, or for a seeded sample of about `most` people."""
        return self._sharing(self._sample(most, seed))

    def _sharing(self, view: V) -> V:
        view.cache = self.cache
        return view

    def profile_at_hand(self, name: str) -> Profile:
        """One column of `at_hand`, for which an engine need not hand over the others."""
        return self.profile(name)

    def median(self, name: str) -> float:
        profile = self.profile(name)
        people = profile.counts.sum()
        return (profile.value_at((people - 1) // 2) + profile.value_at(people // 2)) / 2

    def pair_counter(self, given: Axis, axes: Sequence[Axis]) -> PairCounter:
        """`counter(i)(j)` is `count(given, axes[i], axes[j])`."""
        return lambda first: lambda second: self.count(given, axes[first], axes[second])

    @abstractmethod
    def at_hand(self) -> "FrameRows":
        """All rows where they are in memory, else a seeded sample."""

    @abstractmethod
    def count(self, *axes: Axis) -> np.ndarray:
        """A dense table of people, with one dimension for each axis."""

    @abstractmethod
    def _profile(self, name: str) -> Profile: ...
    @abstractmethod
    def _tally(self, cuts: Axis, y: Summed | None, x: Summed | None, by: Weighing | None) -> Tally: ...
    @abstractmethod
    def _where(self, cut: Cut, levels: tuple[int, ...]) -> "Rows": ...
    @abstractmethod
    def _without(self, levels: Levels) -> "Rows": ...
    @abstractmethod
    def _relabelled(self, name: str, label: str, where: Cut) -> "Rows": ...
    @abstractmethod
    def _counted_by(self, name: str) -> "Rows": ...
    @abstractmethod
    def _sample(self, most: int, seed: int) -> "FrameRows": ...


class FrameRows(Rows):
    """Rows in memory. Each column is encoded when first needed, and once."""

    def __init__(
        self, names: Sequence[str], length: int, encode: Callable[[str], Column], count_column: str | None = None
    ) -> None:
        super().__init__(names, count_column, length)
        self._length, self._encode = length, encode
        self._positions: np.ndarray | None = None
        self.weights = None if count_column is None else self.column(count_column).numbers().astype(float)

    @classmethod
    def of(cls, frame: pd.DataFrame, count_column: str | None = None) -> "FrameRows":
        names = distinct_names(map(to_label, frame.columns))
        frame = frame.set_axis(names, axis=1)  # a copy on write: later edits to the caller's frame do not reach it
        weights = None if count_column is None else frame[count_column].to_numpy(float)
        return cls(names, len(frame), lambda name: Column.encode(name, frame[name], weights), count_column)

    @property
    def length(self) -> int:
        return self._length

    @cached
    def column(self, name: str) -> Column:
        return self._encode(name)

    def profiles(self, names: Sequence[str]) -> list[Profile]:
        return in_threads(self.profile, names, self.length > MANY_ROWS)

    @cached
    def codes(self, *axis: Cut) -> np.ndarray:
        """Each row's level, or its combination of levels in row-major order."""
        if len(axis) == 1:
            return axis[0].apply(self.column(axis[0].column))
        return self._combine([(cut,) for cut in axis])

    @cached
    def distinct(self, name: str) -> np.ndarray:
        """A number from 0 for each row's value, with no labels made."""
        return pd.factorize(self.column(name).data, use_na_sentinel=False)[0]

    def offsets(self, summed: Summed) -> np.ndarray:
        values = self.column(summed.column).numbers(summed.holds)
        if summed.minus is not None:
            values = np.subtract(values, self.column(summed.minus).numbers(), dtype=float).round(summed.decimals)
        return (abs(values) if summed.absolute else values) - float(summed.centre)

    def take(self, rows: np.ndarray, count_column: str | None = None) -> "FrameRows":
        part = FrameRows(self.names, len(rows), lambda name: self.column(name).take(rows), count_column)
        part._positions = rows if self._positions is None else self._positions[rows]
        return part

    @property
    def positions(self) -> np.ndarray:
        """Each row's place in the table as read, from 0."""
        return np.arange(self.length) if self._positions is None else self._positions

    def _reading(self, encode: Callable[[str], Column], count_column: str | None) -> "FrameRows":
        same = FrameRows(self.names, self.length, encode, count_column)
        same._positions = self._positions
        return same

    def adding_up(self, amounts: np.ndarray) -> "FrameRows":
        """The same rows, for count tables that add up these amounts in place of people."""
        same = self._sharing(self._reading(self.column, None))
        same.weights = amounts
        return same

    def at_hand(self) -> "FrameRows":
        return self

    def count(self, *axes: Axis) -> np.ndarray:
        shape = [axis_size(axis) for axis in axes]
        return np.bincount(self._combine(axes), self.weights, math.prod(shape)).reshape(shape)

    def pair_counter(self, given: Axis, axes: Sequence[Axis]) -> PairCounter:
        """Wide tables have so many pairs that all but the counting itself must be done once for each axis."""
        codes = in_threads(lambda axis: self.codes(*axis), axes, self.length > MANY_ROWS)
        sizes, strata = [axis_size(axis) for axis in axes], axis_size(given)

        def from_axis(first: int) -> Callable[[int], np.ndarray]:
            cells = strata * sizes[first]
            leading = self._combine([given, axes[first]])

            def against(second: int) -> np.ndarray:
                keys = np.multiply(codes[second], cells, dtype=np.uint32 if cells * sizes[second] >> 16 else np.uint16)
                keys += leading
                table = np.bincount(keys, self.weights, sizes[second] * cells)
                return table.reshape(-1, strata, sizes[first]).transpose(1, 2, 0)

            return against

        return from_axis

    def add_up(self, cuts: Axis, amounts: Mapping[str, np.ndarray | None], cluster: str | None = None) -> Tally:
        """Total each amount (None counts rows) over the combinations of levels that occur, in each cluster."""
        clusters = None if cluster is None else self.distinct(cluster)
        sizes = [cut.size for cut in cuts]
        cells = math.prod(sizes) * (1 if clusters is None else int(clusters.max(initial=0)) + 1)
        dense = cells <= _LARGEST_DENSE_TABLE
        if dense:
            keys = self._combine([(cut,) for cut in cuts])
            keys = keys if clusters is None else clusters * math.prod(sizes) + keys
            keys = keys.astype(np.intp, copy=False)  # once, and not for each amount
        else:
            keys = np.zeros(self.length, np.int64) if clusters is None else clusters
            for cut in cuts:
                keys = pd.factorize(keys * cut.size + self.codes(cut))[0]
        sums = Sums({name: np.bincount(keys, amount).astype(float) for name, amount in amounts.items()})
        present = np.flatnonzero(sums.people)
        if dense:
            in_cluster, within = np.divmod(present, math.prod(sizes))
            levels = np.unravel_index(within, sizes) if cuts else ()
        else:
            example = np.zeros(len(sums.people), np.intp)
            example[keys] = np.arange(self.length)
            levels = tuple(self.codes(cut)[example[present]] for cut in cuts)
            in_cluster = present if clusters is None else clusters[example[present]]
        return Tally(
            np.array(levels, np.intp).reshape(len(cuts), len(present)).T,
            sums.map(lambda values: values[present]),
            None if clusters is None else in_cluster,
        )

    def _combine(self, axes: Sequence[Axis]) -> np.ndarray:
        keys = np.zeros(self.length, np.min_scalar_type(math.prod(map(axis_size, axes))))
        for axis in axes:
            keys *= axis_size(axis)
            keys += self.codes(*axis)
        return keys

    def _profile(self, name: str) -> Profile:
        return self.column(name).profile(self.weights)

    def _tally(self, cuts: Axis, y: Summed | None, x: Summed | None, by: Weighing | None) -> Tally:
        terms = powers(y and self.offsets(y), x and self.offsets(x))
        if by and by.weight:
            terms = weighted(terms, self.column(by.weight).numbers().astype(float, copy=False))
        if self.weights is not None:
            terms = {name: term * self.weights for name, term in terms.items()}
        return self.add_up(cuts, {PEOPLE: self.weights, **terms}, by.cluster if by else None)

    def _where(self, cut: Cut, levels: tuple[int, ...]) -> "FrameRows":
        return self.take(np.flatnonzero(np.isin(self.codes(cut), levels)), self.count_column)

    def _without(self, levels: Levels) -> "FrameRows":
        left_out = np.all([np.isin(self.codes(cut), own) for cut, own in levels], axis=0)
        return self.take(np.flatnonzero(~left_out), self.count_column)

    def _relabelled(self, name: str, label: str, where: Cut) -> "FrameRows":
        codes, labels = self.column(name).coded()
        labels = list(dict.fromkeys([*labels, label]))
        codes = np.where(self.codes(where) == 1, labels.index(label), codes.astype(np.int32))
        changed = Column(name, "text", codes, pd.Index(labels, dtype="str"))
        return self._reading(lambda other: changed if other == name else self.column(other), self.count_column)

    def _counted_by(self, name: str) -> "FrameRows":
        return self._reading(self.column, name)

    def _sample(self, most: int, seed: int) -> "FrameRows":
        people = self.people
        if self.weights is None and people <= most:
            return self
        chosen = np.sort(np.random.default_rng(seed).choice(people, min(most, people), replace=False))
        return self.take(chosen if self.weights is None else np.searchsorted(self.weights.cumsum(), chosen, "right"))
