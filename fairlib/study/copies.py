"""Whether a column says again what a protected one says, rather than merely going with it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairlib.stats.information import entropy
from fairlib.stats.revealing import reveals
from fairlib.study import vocabulary
from fairlib.table.cache import cached
from fairlib.table.cuts import Cut, by_band, quantile_edges
from fairlib.table.labels import FEW_NUMBERS, name_words
from fairlib.table.rows import FrameRows

_NEARLY_ALL = 0.8  # of the uncertainty: what an even flag removes when it is wrong for 3 people in 100
_SAME_ORDER = 0.99  # a rank correlation
_MUCH, _SIMILAR_ORDER = 0.3, 0.7  # enough for a title or a birth date, whose meaning is plain
_MOST_LEVELS = 100
_MOST_GROUPS = 30
_PEOPLE_IN_A_BAND = 10
_FEWEST_PEOPLE = 10


def is_copy(rows: FrameRows, feature: Cut, groups: Cut) -> bool:
    """Whether the feature tells who is in a group, or follows from the protected column, for nearly everyone."""
    plain = _is_title(feature) or not vocabulary.BIRTH.isdisjoint(name_words(feature.column))
    if _is_scale(rows, feature) and _is_scale(rows, groups):
        return abs(_rank_correlation(rows, feature, groups)) >= (_SIMILAR_ORDER if plain else _SAME_ORDER)
    table = rows.count((_finely(rows, groups),), (_finely(rows, feature),))[:-1]
    enough = _MUCH if plain else _NEARLY_ALL
    # A blank can be the "no" of a flag, or hide a copy that only some people have.
    views = [table, table[:, :-1]] if table[:, -1].any() else [table]
    return any(_gives_away(view, enough) for view in views)


def _gives_away(table: np.ndarray, enough: float) -> bool:
    sizes, everyone = table.sum(axis=1), table.sum(axis=0)
    questions = [table, table.T]
    if 2 < len(table) <= _MOST_GROUPS:
        questions += [np.array([group, everyone - group]) for group in table[sizes >= _FEWEST_PEOPLE]]
    likely = (question for question in questions if _could_reveal(question, enough))
    return any(found.score >= enough and found.is_clear for found in map(reveals, likely))


def _could_reveal(table: np.ndarray, enough: float) -> bool:
    """Allowing for chance is slow, and only lowers a score, so most columns are ruled out without it."""
    if not table.any():
        return False
    uncertainty = entropy(table.sum(axis=1))
    removed = uncertainty + entropy(table.sum(axis=0)) - entropy(table)
    return removed >= enough * uncertainty


def _is_title(cut: Cut) -> bool:
    titles = [label for label in cut.labels if label.casefold().rstrip(".") in vocabulary.HONORIFICS]
    return len(titles) >= 2


def _is_scale(rows: FrameRows, cut: Cut) -> bool:
    return cut.edges is not None and len(rows.profile(cut.column).values) > FEW_NUMBERS


@cached
def _finely(rows: FrameRows, cut: Cut) -> Cut:
    """Wide bands would blur where a flag such as "over 65" changes."""
    if cut.edges is None or rows.profile(cut.column).holds == "text":
        return cut
    profile = rows.profile(cut.column)
    most = int(np.clip(profile.counts.sum() / _PEOPLE_IN_A_BAND, 2, _MOST_LEVELS))
    edges = profile.values[1:].tolist() if len(profile.values) <= most else quantile_edges(profile, most)
    return replace(by_band(profile, edges), unknown_codes=cut.unknown_codes)


def _rank_correlation(rows: FrameRows, *cuts: Cut) -> float:
    both = pd.DataFrame({cut.column: _numbers(rows, cut) for cut in cuts})
    return float(both.corr("spearman", min_periods=_FEWEST_PEOPLE).iloc[0, 1])


def _numbers(rows: FrameRows, cut: Cut) -> np.ndarray:
    return np.where(rows.codes(cut) == cut.blank, np.nan, rows.column(cut.column).numbers(cut.holds))
