"""Is dropping the protected column enough? How well the other columns recover it."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairlib.analysis.proxies import beyond_chance, find_proxies
from fairlib.io.declared import DECISION
from fairlib.stats.auc import auc
from fairlib.stats.survey import kish
from fairlib.study.dataset import Dataset
from fairlib.study.effective import Weighted
from fairlib.study.results import result
from fairlib.table.cuts import Cut, pooled
from fairlib.table.labels import find_name
from fairlib.table.rows import FrameRows

COLUMNS = ["attribute", "removed", "last_removed", "auc", "low", "high", "total", "people", "chance_range"]
_MOST_GROUPS, _MOST_REMOVED, _SMALLEST_GROUP = 5, 4, 10
_HELD_OUT = 0.3
MOST_FEATURES = 100
_NOT_JUDGED = np.nan, np.nan, np.nan, 0, 0, np.nan
_RARELY = 2.58  # standard errors: chance goes past this once in 200 tries


def proxy_recovery(
    data: Dataset, attribute: str | None = None, progress: Callable[[float], None] | None = None
) -> pd.DataFrame:
    """The held-out AUC with which boosted trees tell a person's group from all features, then without top proxies.

    0.5 is a coin toss. With several groups it is the mean, by size, of each against the rest. It uses a seeded
    sample of up to 20,000 `people`, 30% of them held out (`total`). Chance alone rarely gives an AUC above
    `chance_range`. Only proxies that are beyond chance are removed. Clusters are held out whole. Of more than
    100 features, the trees get the 100 that tell most about the group among the people who are not held out.
    """
    wanted = list(data.groups) if attribute is None else [find_name(attribute, list(data.groups), "protected column")]
    proxies, found = find_proxies(data), []
    for name in wanted:
        ranked = proxies[proxies["attribute"] == name]
        real = _columns_in(beyond_chance(ranked))
        order = list(dict.fromkeys([*real, *_columns_in(ranked)]))
        codes = dict.fromkeys(ranked.loc[ranked["read_as_codes"].astype(bool), "feature"], "category")
        coded = data.replace(kinds=data.settings.kinds | codes) if codes else data
        steps = min(len(order), len(real) + 1, _MOST_REMOVED + 1)
        for removed in range(steps):
            features = tuple(coded.cut(column, 250) for column in order[removed:])
            recovered = _recover(coded, data.groups[name], features)
            found.append((name, removed, order[removed - 1] if removed else "", *recovered))
            if progress:
                progress((wanted.index(name) + (removed + 1) / steps) / len(wanted))
    return pd.DataFrame(found, columns=COLUMNS)


def recovery_people(data: Dataset) -> int:
    """Wide tables get a smaller sample, which bounds the time."""
    return 400_000 // int(np.clip(len(data.features), 20, MOST_FEATURES))


def _columns_in(proxies: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(column for columns in proxies["columns"] for column in columns))


@result(ignoring=[DECISION])
def _recover(data: Dataset, groups: Cut, features: tuple[Cut, ...]) -> tuple[float, float, float, int, int, float]:
    rows, groups = data.rows.sample(recovery_people(data)), groups.known_only()
    groups = pooled(groups, rows.count((groups,)), _MOST_GROUPS)
    group = rows.codes(groups)
    usable = np.flatnonzero(rows.count((groups,))[:-1] >= _SMALLEST_GROUP)
    if len(usable) < 2:
        return _NOT_JUDGED
    known = np.flatnonzero(np.isin(group, usable))
    train, test = _split(known, group, data.sampling.units(rows).cluster if data.sampling else None)
    usable = np.intersect1d(group[train], group[test])  # a group may lie in a few clusters
    if len(usable) < 2:
        return _NOT_JUDGED
    train, test = (part[np.isin(group[part], usable)] for part in (train, test))
    if len(features) > MOST_FEATURES:
        features = _most_telling(data, rows, train, group, features)
    is_category = [data.kinds[cut.column] == "category" for cut in features]
    # Ranks keep numbers' order for the trees and put blanks last.
    table = np.column_stack(
        [
            rows.codes(cut) if category else np.unique(rows.column(cut.column).numbers(), return_inverse=True)[1]
            for cut, category in zip(features, is_category, strict=True)
        ]
    )
    weights = data.sampling.weights(rows)[train] if data.sampling else None
    chances = _boosted_chances(table[train], group[train], weights, is_category, table[test])
    if data.sampling:
        held_out = Weighted(rows.take(test), data.sampling)
        judged = [_weighted_auc(held_out, chances[:, i], group[test] == level) for i, level in enumerate(usable)]
        area, low, high, error = np.average(judged, axis=0, weights=np.bincount(group[test], held_out.weights)[usable])
        return area, low, high, len(test), len(known), 0.5 + _RARELY * error
    areas = [auc(chances[:, i], group[test] == level) for i, level in enumerate(usable)]
    sizes = np.bincount(group[test])[usable]
    area, low, high = np.average(areas, axis=0, weights=sizes)
    error_by_chance = _error_by_chance(sizes, len(test) - sizes)
    return area, low, high, len(test), len(known), 0.5 + _RARELY * np.average(error_by_chance, weights=sizes)


def _boosted_chances(
    table: np.ndarray, group: np.ndarray, weights: np.ndarray | None, is_category: list[bool], held_out: np.ndarray
) -> np.ndarray:
    """Each held-out person's chance of being in each group."""
    from sklearn.ensemble import HistGradientBoostingClassifier  # slow to import
    from threadpoolctl import threadpool_limits

    model = HistGradientBoostingClassifier(
        max_iter=30, learning_rate=0.2, max_leaf_nodes=12, l2_regularization=5, early_stopping=False,
        categorical_features=is_category, random_state=0,
    )  # fmt: skip
    # Threads wait for each other at every split, which takes five times as long on a busy machine.
    with threadpool_limits(1, "openmp"):
        model.fit(table, group, None if weights is None else weights / weights.mean())
        return model.predict_proba(held_out)


def _most_telling(
    data: Dataset, rows: FrameRows, train: np.ndarray, group: np.ndarray, features: tuple[Cut, ...]
) -> tuple[Cut, ...]:
    """By chi-squared, in standard deviations above chance. It sees only `train`, so it cannot flatter the AUC."""
    groups, strengths = np.unique(group[train], return_inverse=True)[1], []
    for feature in features:
        cut = feature if data.kinds[feature.column] == "category" else data.cut(feature.column)
        cells = groups * cut.size + rows.codes(cut)[train]
        table = np.bincount(cells, minlength=(groups.max() + 1) * cut.size).reshape(-1, cut.size)
        table = table[:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(train)
        freedom = max((table.shape[0] - 1) * (table.shape[1] - 1), 1)
        strengths.append((((table - expected) ** 2 / expected).sum() - freedom) / np.sqrt(2 * freedom))
    return tuple(features[at] for at in np.argsort(strengths, kind="stable")[::-1][:MOST_FEATURES])


def _split(known: np.ndarray, group: np.ndarray, cluster: np.ndarray | None) -> Sequence[np.ndarray]:
    """The rows to learn from, and those held out."""
    from sklearn.model_selection import GroupShuffleSplit, train_test_split  # slow to import

    if cluster is None:
        return train_test_split(known, test_size=_HELD_OUT, random_state=0, stratify=group[known])
    if len(np.unique(cluster[known])) < 2:
        return known, known[:0]
    splitter = GroupShuffleSplit(1, test_size=_HELD_OUT, random_state=0)
    return [known[part] for part in next(splitter.split(known, groups=cluster[known]))]


def _weighted_auc(held_out: Weighted, scores: np.ndarray, member: np.ndarray) -> tuple[float, ...]:
    """The AUC, its interval and its standard error by chance, with each side at its effective size."""
    ranks = pd.Series(scores).rank().to_numpy()
    inflation = held_out.inflation(held_out.contrast(member, ~member), held_out.likeness(ranks))
    weights, sizes = held_out.weights.copy(), []
    for side in (member, ~member):
        sizes.append(kish(weights[side]) / inflation)
        weights[side] *= sizes[-1] / weights[side].sum()
    return *auc(scores, member, weights), float(_error_by_chance(*sizes))


def _error_by_chance(members: ArrayLike, others: ArrayLike) -> np.ndarray:
    """Of an AUC (Mann and Whitney, 1947)."""
    return np.sqrt((np.add(members, others) + 1) / (12 * np.multiply(members, others)))
