"""A Cut sorts a column's values into a few labelled levels.

Groups, bands, outcomes, filters and model features are all Cuts. They compare by value, so they key every cache.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from fairlib.stats.quantiles import quantile_breaks
from fairlib.table.columns import Column, Holds, Profile, write_number
from fairlib.table.labels import UNKNOWN, fold, natural_order

OTHER = "(other)"
_BYTES_FOR_A_LABEL = 100


@dataclass(frozen=True)
class Cut:
    """A value falls in a slot, and `levels` gives each slot's level. The level after the last label is blank.

    With `edges`, the slots are the bands that start at each edge, after the one below the first.
    With `keys`, they are those folded labels, then any other label.
    """

    column: str
    labels: tuple[str, ...]
    levels: tuple[int, ...]
    edges: tuple[float, ...] | None = None
    keys: tuple[str, ...] = ()
    holds: Holds = "text"
    blank_as: int | None = None  # the level of an empty cell, where that is not the blank one
    unknown_codes: tuple[float, ...] = ()  # numbers that join no band, such as an age of 999
    uncompared: tuple[str, ...] = ()  # labels that are shown but not compared, such as "Prefer not to say"

    def __hash__(self) -> int:
        """Quick, however many labels there are. Cuts that share it are still told apart by ==."""
        return hash((self.column, self.labels[:2], len(self.levels), self.edges and self.edges[:2]))

    @property
    def nbytes(self) -> int:
        """Roughly, for the cache, which would take longer to weigh a Cut than it took to make."""
        return _BYTES_FOR_A_LABEL * (len(self.labels) + len(self.levels))

    @property
    def level_of_empty(self) -> int:
        return self.blank if self.blank_as is None else self.blank_as

    @property
    def breaks(self) -> tuple[float, ...]:
        """Every number at which the level can change."""
        after_codes = np.nextafter(self.unknown_codes, np.inf).tolist()
        return tuple(sorted({*(self.edges or ()), *self.unknown_codes, *after_codes}))

    @property
    def compared(self) -> np.ndarray:
        """For each level, whether its people are compared with others."""
        return np.array([*(label not in self.uncompared for label in self.labels), False])

    @property
    def blank(self) -> int:
        return len(self.labels)

    @property
    def size(self) -> int:
        return len(self.labels) + 1

    @property
    def level_names(self) -> tuple[str, ...]:
        return (*self.labels, UNKNOWN)

    def apply(self, column: Column) -> np.ndarray:
        """Each row's level."""
        level_of = np.array([*self.levels, self.level_of_empty], np.min_scalar_type(self.size))
        if self.edges is None:
            codes, labels = column.coded()
            slot_of = {key: slot for slot, key in enumerate(self.keys)}
            slots = [slot_of.get(fold(label), len(self.keys)) if label else -1 for label in labels]
            return level_of[[*slots, -1]].take(codes)
        numbers = column.numbers(self.holds)
        if len(self.edges) > 40:
            bands = np.searchsorted(self.edges, numbers, side="right")
        else:  # a few passes beat a binary search
            bands = np.zeros(len(numbers), np.uint8)
            for edge in self.edges:
                bands += numbers >= edge
        if numbers.dtype.kind == "f":
            bands[np.isnan(numbers)] = len(self.levels)
        if self.unknown_codes:
            bands[np.isin(numbers, self.unknown_codes)] = len(self.levels)
        return level_of.take(bands)

    def renamed(self, names: Mapping[str, str]) -> "Cut":
        """Levels given the same name are merged; those named (unknown) become blank."""
        wanted = [names.get(label, label) for label in self.labels]
        labels = tuple(dict.fromkeys(label for label in wanted if label != UNKNOWN))
        position = {label: level for level, label in enumerate((*labels, UNKNOWN))}
        moved = [position[label] for label in (*wanted, UNKNOWN)]
        return replace(
            self,
            labels=labels,
            levels=tuple(moved[level] for level in self.levels),
            uncompared=tuple(label for label in self.uncompared if label in labels),
        )

    def known_only(self) -> "Cut":
        """The labels that are not compared become blank."""
        return self.renamed(dict.fromkeys(self.uncompared, UNKNOWN))


def by_label(profile: Profile, most: int | None = None) -> Cut:
    """One level for each value; past `most`, the rarest share the level (other)."""
    too_many = most is not None and len(profile.values) > most
    labels = profile.commonest(most - 1) if most and too_many else list(profile.labels)
    if profile.holds == "text" or too_many:
        labels.sort(key=natural_order)
    names = (*labels, OTHER) if too_many else tuple(labels)
    return Cut(profile.name, names, tuple(range(len(labels) + 1)), keys=tuple(map(fold, labels)), holds=profile.holds)


def by_band(profile: Profile, edges: Sequence[float]) -> Cut:
    edges = sorted({float(edge) for edge in edges})
    labels = [band_label(low, high, profile) for low, high in pairwise([None, *edges, None])]
    return Cut(profile.name, tuple(labels), tuple(range(len(labels))), edges=tuple(edges), holds=profile.holds)


def by_test(profile: Profile, test: Callable[[str], bool | None]) -> Cut:
    """Levels no and yes, by a test of each folded label; None means blank."""
    keys = tuple(map(fold, profile.labels))
    levels = [2 if (passed := test(key)) is None else int(passed) for key in keys]
    return Cut(profile.name, ("no", "yes"), (*levels, 2), keys=keys)


def between(column: str, low: float | None = None, high: float | None = None, holds: Holds = "number") -> Cut:
    """Levels no and yes, where yes is from `low` to `high`, both included."""
    edges = [] if low is None else [float(low)]
    levels = [1] if low is None else [0, 1]
    if high is not None:
        edges.append(float(np.nextafter(high, np.inf)))
        levels.append(0)
    return Cut(column, ("no", "yes"), tuple(levels), edges=tuple(edges), holds=holds)


def band_label(low: float | None, high: float | None, profile: Profile) -> str:
    """Name the band from `low` up to, but not including, `high`."""
    start, end = (None if edge is None else write_number(edge, profile.holds) for edge in (low, high))
    dates = profile.holds == "date"
    if low is None:
        return "any value" if high is None else f"{'before' if dates else 'under'} {end}"
    if high is None:
        return f"{start} and {'later' if dates else 'over'}"
    if profile.whole and low.is_integer() and high.is_integer():
        return f"{start}" if high - low == 1 else f"{start} to {write_number(high - 1, profile.holds)}"
    return f"{start} to under {end}"


def quantile_edges(profile: Profile, bands: int, readable: bool = False) -> list[float]:
    """Edges that make bands of about equal size. Tied values stay together, so there may be fewer bands."""
    values = np.asarray(profile.values)
    if len(values) < 2:
        return []
    nearest = quantile_breaks(profile.counts, bands)
    if not readable or profile.holds == "date":
        return values[nearest + 1].astype(float).tolist()
    below, slack = profile.counts.cumsum()[:-1] / profile.counts.sum(), 0.25 / bands
    first = np.searchsorted(below, below[nearest] - slack)
    last = np.searchsorted(below, below[nearest] + slack, side="right")
    spans = zip(values[first].tolist(), values[last].tolist(), values[nearest + 1].tolist(), strict=True)
    return sorted({_roundest(*span) for span in spans})


def _roundest(above: float, up_to: float, near: float) -> float:
    """The roundest number close to `near` that lies in (above, up_to]."""
    for digits in range(1, 16):
        for rounded in (float(f"{near:.{digits}g}"), float(f"{near * 2:.{digits}g}") / 2):
            if above < rounded <= up_to:
                return rounded
    return float(near)


def pooled(cut: Cut, counts: np.ndarray, most: int) -> Cut:
    """The same cut with at most `most` labels, the rarest sharing (other)."""
    if len(cut.labels) <= most:
        return cut
    rare = np.argsort(-counts[: cut.blank], kind="stable")[most - 1 :]
    return cut.renamed({cut.labels[level]: OTHER for level in rare})
