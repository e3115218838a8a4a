"""From raw columns to 0/1 features: one for each category, one for each step of a number, one for blanks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch

from fairlib.errors import InputError, quoted
from fairlib.stats.intervals import divide
from fairlib.study.dataset import Dataset
from fairlib.study.roles import PAIRS
from fairlib.table.columns import Column
from fairlib.table.cuts import OTHER, Cut, by_band, by_label, quantile_edges
from fairlib.table.labels import FEW_NUMBERS, fold
from fairlib.table.rows import FrameRows

_FEATURE_BUDGET = 3000
_RAREST_LABEL = 5
_GIVES_AWAY = 0.85
_AS_DIGIT = {word: str(digit) for pair in (*PAIRS, ("n", "y")) for digit, word in enumerate(pair)}


@dataclass(frozen=True)
class Encoder:
    cuts: tuple[Cut, ...]

    def levels(self, rows: FrameRows) -> np.ndarray:
        return np.column_stack([rows.codes(cut).astype(np.uint8) for cut in self.cuts])

    def features(self, levels: np.ndarray) -> torch.Tensor:
        column, lowest, span = self._ranges
        # Unsigned subtraction wraps, so one comparison checks both ends of the range.
        by_feature = np.ascontiguousarray(levels.T)[column]  # whole rows copy far faster than single cells
        return torch.from_numpy((by_feature - lowest[:, None] <= span[:, None]).astype(np.float32)).T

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
                ranges += [(column, level, cut.blank - 1 - level) for level in range(1, cut.blank)]
                ranges.append((column, cut.blank, 0))
        columns, lowest, span = np.array(ranges).T
        return columns, lowest.astype(np.uint8), span.astype(np.uint8)


def as_trained(column: Column, cut: Cut) -> Column:
    """A new table may write True as 1 or yes, or have lost the zero of 02134."""
    if cut.edges is not None and column.spellings is None:
        return column
    keys = set(cut.keys)
    meant = {_plain_code(key): key for key in (cut.keys if cut.edges is None else ("0", "1"))}
    codes, labels = column.coded()
    labels = [label if fold(label) in keys else meant.get(_plain_code(fold(label)), label) for label in labels]
    return Column(column.name, "text", codes, pd.Index(labels, dtype="str"))


def _plain_code(key: str) -> str:
    return (key.lstrip("0") or "0") if key.isdecimal() else _AS_DIGIT.get(key, key)


def mostly_unseen(rows: FrameRows, cut: Cut) -> bool:
    """Whether most rows hold what no training row held."""
    if cut.edges is not None or OTHER in cut.labels:
        return False
    codes, labels = rows.column(cut.column).coded()
    keys = set(cut.keys)
    return bool(np.array([*(fold(label) not in keys for label in labels), False])[codes].mean() > 0.5)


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
    most = int(np.clip(_FEATURE_BUDGET / len(kinds), 4, 100))
    cuts = []
    for name, kind in kinds.items():
        profile = rows.profile(name)
        if kind == "category" or profile.holds == "text":
            cuts.append(by_label(profile, min(most, int((profile.counts >= _RAREST_LABEL).sum()) + 1)))
        elif len(profile.values) <= min(FEW_NUMBERS, most):  # a step at each value also serves coded categories
            cuts.append(by_band(profile, profile.values[1:].tolist()))
        else:
            numbers = rows.column(name).numbers()
            positives = np.sort(numbers[positive])
            up_to = np.searchsorted(positives, profile.values, side="right")
            breaks = _tree_breaks(profile.counts.cumsum(), up_to, min(32, most // 2))
            cuts.append(
                by_band(profile, [*profile.values[breaks].tolist(), *quantile_edges(profile, min(8, most // 2))])
            )
    return Encoder(tuple(cuts))


def _tree_breaks(people: np.ndarray, positives: np.ndarray, most: int) -> list[int]:
    """Split rising values best first, as a tree would, from cumulative counts; stop where chance could do as well."""
    people, positives = np.append(0, people).astype(float), np.append(0, positives)

    def best_split(start: int, end: int) -> tuple[float, int]:
        left, total, events = (
            people[start + 1 : end] - people[start],
            people[end] - people[start],
            positives[end] - positives[start],
        )
        if not len(left) or events in (0, total):
            return 0.0, start
        share = events / total
        excess = positives[start + 1 : end] - positives[start] - left * share
        chi_squared = excess**2 * total / (left * (total - left) * share * (1 - share))
        chi_squared[np.minimum(left, total - left) < 10] = 0
        return float(chi_squared.max()), start + 1 + int(chi_squared.argmax())

    leaves = {(0, len(people) - 1): best_split(0, len(people) - 1)}
    while len(leaves) < most:
        (start, end), (gain, middle) = max(leaves.items(), key=lambda leaf: leaf[1])
        if gain < 12:
            break
        del leaves[start, end]
        leaves |= {part: best_split(*part) for part in ((start, middle), (middle, end))}
    return [start for start, _ in leaves if start]


def giveaways(rows: FrameRows, encoder: Encoder, target: Cut) -> list[str]:
    """The features that alone remove nearly all the errors of always giving the commonest answer."""
    found = []
    for cut in encoder.cuts:
        table = rows.count((cut,), (target,))[:, :2]
        if 1 - divide(table.min(axis=1).sum(), table.sum(axis=0).min()) >= _GIVES_AWAY:
            found.append(cut.column)
    return found
