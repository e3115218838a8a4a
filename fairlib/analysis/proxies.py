"""Features, and pairs of features, that reveal a protected column."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairlib.io.declared import DECISION
from fairlib.stats.revealing import Revealed, each_reveals
from fairlib.stats.survey import kish
from fairlib.study.dataset import Dataset
from fairlib.study.effective import weighted
from fairlib.study.kinds import has_repeating_values
from fairlib.study.results import result
from fairlib.study.sampling import Sampling
from fairlib.table.cache import cached
from fairlib.table.cuts import Cut, by_label, pooled
from fairlib.table.labels import JOINER
from fairlib.table.pairs import level_starts, pair_strips
from fairlib.table.rows import Axis, FrameRows, Rows

COLUMNS = [
    "attribute",
    "feature",
    "score",
    "target_score",
    "chance_range",
    "columns",
    "read_as_codes",
    "target_chance_range",
]
_SCORES = ("score", "target_score", "chance_range", "target_chance_range")
_MOST_GROUPS = 30
_PAIR_LABELS = 20
_PAIRS_CHECKED, _PAIRS_LISTED = 20, 5
_SCREENING_WORK = 3e8  # rows times pairs
_CLEARLY_MORE, _CLEARLY_TIMES = 0.05, 1.25


@result(ignoring=[DECISION])
def find_proxies(data: Dataset) -> pd.DataFrame:
    """For each protected column, the features that reveal it, strongest first.

    `score` is the share of the uncertainty about a person's group that the feature removes, beyond chance
    (Theil's U, corrected as AMI is); `target_score` is the same for the target, among those who have one.
    Chance alone rarely gives a score above `chance_range`. A pair, written "a × b", is listed when it reveals clearly
    more than either alone. A number is `read_as_codes` when its single values reveal clearly more than its
    tenths.
    """
    singles = tuple(data.cut(name) for name in data.features)
    coarse = tuple(data.cut(name, _PAIR_LABELS) for name in data.features)
    target = data.cut(data.target.column, _MOST_GROUPS) if data.target.is_amount else data.target.cut
    found, as_codes, sampling = [], _as_codes(data, singles), data.sampling
    for name, groups in data.groups.items():
        groups = groups.known_only()
        groups = pooled(groups, data.rows.count((groups,)), _MOST_GROUPS)
        axes: dict[tuple[str, ...], Axis] = {(cut.column,): (cut,) for cut in singles}
        scores = dict(zip(axes, _reveal(data.rows, sampling, groups, axes.values()), strict=True))
        for axis in (*as_codes, *_promising_pairs(data.rows.at_hand(), sampling, groups, coarse)):
            alone = max(0.0, *(scores[(cut.column,)][0] for cut in axis))
            if _reveal(data.rows.at_hand(), sampling, groups, [axis])[0].score < alone + _CLEARLY_MORE / 2:
                continue  # spares an engine a pass over its rows
            score, noise = _reveal(data.rows, sampling, groups, [axis])[0]
            if score > max(alone + max(_CLEARLY_MORE, noise), alone * _CLEARLY_TIMES):
                columns = tuple(cut.column for cut in axis)
                scores[columns], axes[columns] = Revealed(score, noise), axis
            if len(scores) == len(singles) + _PAIRS_LISTED:
                break
        of_target = _reveal(data.having(data.target), sampling, target, axes.values())
        for (columns, (score, noise)), (target_score, target_noise) in zip(scores.items(), of_target, strict=True):
            by_value = len(columns) == 1 and axes[columns] in as_codes
            found.append((name, JOINER.join(columns), score, target_score, noise, columns, by_value, target_noise))
    table = pd.DataFrame(found, columns=COLUMNS).astype(dict.fromkeys(_SCORES, float))
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def beyond_chance(proxies: pd.DataFrame) -> pd.DataFrame:
    return proxies[proxies["score"] > proxies["chance_range"]]


def _as_codes(data: Dataset, cuts: Axis) -> list[Axis]:
    """Bands would hide what a postcode reveals, so whole numbers are also tried value by value."""
    banded = (data.rows.profile(cut.column) for cut in cuts if cut.edges is not None)
    return [(by_label(profile),) for profile in banded if profile.whole and has_repeating_values(profile)]


def _reveal(rows: Rows, sampling: Sampling | None, secret: Cut, features: Iterable[Axis]) -> list[Revealed]:
    """People whose group is unknown take no part."""
    if sampling:
        return [_weighted_reveals(rows, sampling, secret, feature) for feature in features]
    return each_reveals([_counts(rows, secret, feature) for feature in features])


@cached
def _weighted_reveals(rows: Rows, sampling: Sampling, secret: Cut, feature: Axis) -> Revealed:
    known = rows.at_hand().where(secret, tuple(range(secret.blank)))
    return weighted(known, sampling).reveals((secret,), feature)


@cached
def _counts(rows: Rows, secret: Cut, feature: Axis) -> np.ndarray:
    return rows.count((secret,), feature)[:-1]


def _promising_pairs(rows: FrameRows, sampling: Sampling | None, groups: Cut, cuts: Axis) -> list[Axis]:
    """Screen every pair by how much more it reveals than its better half, with a rough allowance for chance."""
    if len(cuts) < 2 or len(groups.labels) < 2:
        return []
    affordable = int(np.clip(_SCREENING_WORK / (len(cuts) ** 2 / 2), 3000, 200_000))
    if rows.length > affordable:
        rows = rows.sample(affordable)
    groups = pooled(groups, rows.count((groups,)), 6)
    if sampling:
        weights = sampling.weights(rows)
        rows = rows.adding_up(weights * kish(weights) / weights.sum())
    starts, unexplained = level_starts(cuts), np.full((len(cuts), len(cuts)), np.nan)
    for first, strip in enumerate(pair_strips(rows, cuts, given=(groups,))):
        strip = strip[:-1]
        cells = strip.sum(axis=0)
        # Conditional entropy times people, plus half a nat for each free parameter (Miller and Madow).
        entropy = _n_log_n(cells) - _n_log_n(strip).sum(axis=0) + np.where(cells > 0, (len(strip) - 1) / 2, 0)
        unexplained[first, first:] = np.add.reduceat(entropy.sum(axis=0), starts[first:-1] - starts[first])
    alone = np.diag(unexplained)
    one, other = np.triu_indices(len(cuts), 1)
    gain = np.minimum(alone[one], alone[other]) - unexplained[one, other]
    return [(cuts[one[i]], cuts[other[i]]) for i in np.argsort(-gain, kind="stable")[:_PAIRS_CHECKED] if gain[i] > 0]


def _n_log_n(counts: np.ndarray) -> np.ndarray:
    if counts.dtype.kind == "i":  # wide tables have millions of cells, and few different counts
        return _n_log_n(np.arange(counts.max(initial=0) + 1.0))[counts]
    return counts * np.log(np.where(counts > 0, counts, 1))
