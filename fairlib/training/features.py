"""From raw columns to 0/1 features: one for each category, one for each step of a number, one for blanks."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

from fairlib.errors import InputError, quoted
from fairlib.stats.revealing import gives_away
from fairlib.study.dataset import Dataset
from fairlib.study.roles import PAIRS
from fairlib.table.columns import Column
from fairlib.table.cuts import OTHER, Cut, by_band, by_label, quantile_edges
from fairlib.table.labels import FEW_NUMBERS, fold
from fairlib.table.rows import FrameRows

_FEATURE_BUDGET = 3000  # shared equally among the columns
_FEWEST_LEVELS, _MOST_LEVELS = 4, 100  # of one column; a level must fit in a byte
_MOST_LEAVES, _MOST_QUANTILES = 32, 8  # a number's steps come half from a tree and half from quantiles, up to these
_SMALLEST_LEAF = 10
_LEAST_CHI_SQUARED = 12  # chance seldom gives more, even as the best of many splits
_RAREST_LABEL = 5
_MOSTLY = 0.5
_AS_DIGIT = {word: str(digit) for pair in (*PAIRS, ("n", "y")) for digit, word in enumerate(pair)}


@dataclass(frozen=True)
class Encoder:
    cuts: tuple[Cut, ...]

    def levels(self, rows: FrameRows) -> np.ndarray:
        return np.column_stack([rows.codes(cut).astype(np.uint8) for cut in self.cuts])

    def features(self, levels: np.ndarray) -> torch.Tensor:
        column, lowest, span = self._ranges
        by_feature = np.ascontiguousarray(levels.T)[column]  # whole rows copy far faster than single cells
        # Unsigned subtraction wraps, so one comparison checks both ends of the range.
        is_on = by_feature - lowest[:, None] <= span[:, None]
        return torch.from_numpy(is_on.astype(np.float32)).T

    @property
    def width(self) -> int:
        return len(self._ranges[0])

    @cached_property
    def _ranges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A feature is on when its column's level is within `span` above `lowest`."""
        ranges = []
        for column, cut in enumerate(self.cuts):
            if cut.edges is None:
                ranges += [(column, level, 0) for level in range(cut.size)]
            else:
                highest = cut.blank - 1
                ranges += [(column, level, highest - level) for level in range(1, cut.blank)]
                ranges.append((column, cut.blank, 0))
        columns, lowest, span = np.array(ranges).T
        return columns, lowest.astype(np.uint8), span.astype(np.uint8)


def as_trained(column: Column, cut: Cut) -> Column:
    """A new table may write True as 1 or yes, or have lost the zero of 02134."""
    if cut.edges is not None and column.spellings is None:
        return column
    keys = set(cut.keys)
    trained_on = cut.keys if cut.edges is None else ("0", "1")
    key_of_code = {_plain_code(key): key for key in trained_on}

    def respelled(label: str) -> str:
        if fold(label) in keys:
            return label
        return key_of_code.get(_plain_code(fold(label)), label)

    codes, labels = column.coded()
    labels = [respelled(label) for label in labels]
    return Column(column.name, "text", codes, pd.Index(labels, dtype="str"))


def _plain_code(key: str) -> str:
    if key.isdecimal():
        return key.lstrip("0") or "0"
    return _AS_DIGIT.get(key, key)


def mostly_unseen(rows: FrameRows, cut: Cut) -> bool:
    """Whether most rows hold what no training row held."""
    if cut.edges is not None or OTHER in cut.labels:
        return False
    codes, labels = rows.column(cut.column).coded()
    keys = set(cut.keys)
    is_new = [fold(label) not in keys for label in labels]
    unseen = np.array([*is_new, False])[codes]  # a blank takes the last place
    return bool(unseen.mean() > _MOSTLY)


def feature_names(data: Dataset) -> list[str]:
    """The columns to train on: those the user named, else all but protected, predicted, ID and free-text ones."""
    settings = data.settings
    for name in settings.features:
        if name in (settings.target, settings.count, *settings.ignore):
            raise InputError(f"{quoted(name)} cannot be a feature: it is the target, the count or ignored. Remove it.")
    if not data.training_features:
        raise InputError("No column is left to train on. Add a feature: any column but the target.")
    return data.training_features


def fit_encoder(rows: FrameRows, kinds: dict[str, str], positive: np.ndarray) -> Encoder:
    """`rows` must be training rows only."""
    most_levels = int(np.clip(_FEATURE_BUDGET / len(kinds), _FEWEST_LEVELS, _MOST_LEVELS))
    return Encoder(tuple(_fit_cut(rows, name, kind, positive, most_levels) for name, kind in kinds.items()))


def _fit_cut(rows: FrameRows, name: str, kind: str, positive: np.ndarray, most_levels: int) -> Cut:
    profile = rows.profile(name)
    if kind == "category" or profile.holds == "text":
        common_labels = np.count_nonzero(profile.counts >= _RAREST_LABEL)
        return by_label(profile, min(most_levels, int(common_labels) + 1))  # one more level holds the rest
    if len(profile.values) <= min(FEW_NUMBERS, most_levels):  # a step at each value also serves coded categories
        return by_band(profile, profile.values[1:].tolist())

    of_positives = np.sort(rows.column(name).numbers()[positive])
    positives_up_to = np.searchsorted(of_positives, profile.values, side="right")
    breaks = _tree_breaks(profile.counts.cumsum(), positives_up_to, min(_MOST_LEAVES, most_levels // 2))
    quantiles = quantile_edges(profile, min(_MOST_QUANTILES, most_levels // 2))
    return by_band(profile, [*profile.values[breaks].tolist(), *quantiles])


class _Split(NamedTuple):
    chi_squared: float
    position: int


def _tree_breaks(people_up_to: np.ndarray, positives_up_to: np.ndarray, most_leaves: int) -> list[int]:
    """Split rising values best first, as a tree would, from cumulative counts; stop where chance could do as well."""
    people_before = np.append(0, people_up_to).astype(float)
    positives_before = np.append(0, positives_up_to)
    best_split = partial(_best_split, people_before, positives_before)

    everyone = (0, len(people_up_to))
    leaves = {everyone: best_split(*everyone)}
    while len(leaves) < most_leaves:
        start, end = max(leaves, key=leaves.__getitem__)
        chi_squared, middle = leaves[start, end]
        if chi_squared < _LEAST_CHI_SQUARED:
            break
        del leaves[start, end]
        leaves[start, middle] = best_split(start, middle)
        leaves[middle, end] = best_split(middle, end)
    return [start for start, _ in leaves if start > 0]


def _best_split(people_before: np.ndarray, positives_before: np.ndarray, start: int, end: int) -> _Split:
    """Of all places between `start` and `end`, the one with the largest Pearson's χ² of side against outcome."""
    people = people_before[end] - people_before[start]
    positives = positives_before[end] - positives_before[start]
    left = people_before[start + 1 : end] - people_before[start]
    if not len(left) or positives in (0, people):
        return _Split(0.0, start)
    right = people - left
    share = positives / people
    left_positives = positives_before[start + 1 : end] - positives_before[start]
    excess = left_positives - left * share
    chi_squared = excess**2 * people / (left * right * share * (1 - share))
    chi_squared[np.minimum(left, right) < _SMALLEST_LEAF] = 0
    return _Split(float(chi_squared.max()), start + 1 + int(chi_squared.argmax()))


def giveaways(rows: FrameRows, encoder: Encoder, target: Cut) -> list[str]:
    return [cut.column for cut in encoder.cuts if gives_away(rows.count((cut,), (target,))[:, :2])]
