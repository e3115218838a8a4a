"""The people that a sweep learns from and is judged on, and the share of them that it selects."""

from dataclasses import dataclass, replace

import numpy as np

from fairlib.analysis.groups import Groups, number_groups
from fairlib.errors import InputError, choose, quoted
from fairlib.study.dataset import Dataset
from fairlib.study.settings import LIKELY
from fairlib.table.limits import SMALL_GROUP
from fairlib.table.rows import FrameRows
from fairlib.training.counting import Design
from fairlib.training.features import feature_names
from fairlib.training.places import cut_for_share
from fairlib.training.start import Start

MOST_PEOPLE = 200_000
FEWEST_PEOPLE = 50
MOST_TO_CROSS_FIT = 4000
_FEWEST_OF_AN_OUTCOME = 5
_PARTS = 4
_FEWEST_CLUSTERS = 2 * _PARTS
_MOST_GROUPS = 30
_RARE = 0.2
_BETWEEN_LABELS = 0.5


@dataclass(frozen=True, eq=False)
class Prepared:
    """One row for each person. Every position is into `rows`."""

    rows: FrameRows
    people: int  # before any sample was drawn
    kinds: dict[str, str]  # of the features
    attribute: str
    groups: Groups
    group: np.ndarray
    positive: np.ndarray
    folds: list[tuple[np.ndarray, np.ndarray]]  # (learn, held): one pair, or pairs that hold everyone out once
    select: float | None  # the share that every λ selects
    start: Start | None
    design: Design | None = None

    def weights(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray | None:
        """The survey weights of these people, averaging 1."""
        if self.design is None:
            return None
        return self.design.weights[rows] / self.design.weights[rows].mean()

    @property
    def learn(self) -> np.ndarray:
        """Those whom the final model learns from."""
        return self.folds[0][0] if len(self.folds) == 1 else np.arange(self.rows.length)

    @property
    def held(self) -> np.ndarray:
        return np.sort(np.concatenate([held for _, held in self.folds]))

    def modelled_groups(self) -> tuple[np.ndarray, list[int]]:
        """Renumber the groups large enough to learn from, at least two; all others share the next number."""
        sizes = np.bincount(self.group[self.learn], minlength=len(self.groups.labels))
        sizes = np.where(self.groups.known, sizes, -1)
        largest = np.argsort(-sizes, kind="stable")[: np.clip((sizes >= SMALL_GROUP).sum(), 2, _MOST_GROUPS)]
        number = np.full(len(sizes), len(largest))
        number[largest] = np.arange(len(largest))
        return number[self.group], largest.tolist()


def prepared(data: Dataset) -> Prepared:
    data.require_target("Training")
    settings, names = data.settings, feature_names(data)
    if data.target.is_amount:
        raise InputError(
            f"Training needs a yes-or-no target, and {quoted(data.target.column)} is a number. Set a cutoff."
        )
    start = _own_score(data, names) if settings.start_from else None
    usable = data.having(data.target, data.decision) if start else data.having(data.target)
    rows = usable.sample(MOST_PEOPLE, settings.seed)
    attribute = settings.across or list(data.attributes)[-1]
    cuts = choose("protected column", attribute, data.attributes)
    group, groups = number_groups(cuts, [rows.codes(cut) for cut in cuts])
    positive = rows.codes(data.target.cut) == 1
    _check_enough(data, positive, groups, attribute)
    design = _design(data, rows)
    weights = design.weights if design else None
    base_rate = float(np.average(positive, weights=weights))

    select = None if isinstance(settings.select, str) else settings.select
    if start and select:
        cut = cut_for_share(start.direction * start.read(rows), select, weights=weights)
        start = replace(start, threshold=start.direction * cut)
    usual_share = _own_share(start, rows, weights) if start else base_rate
    if settings.select != LIKELY and select is None and min(base_rate, np.average(~positive, weights=weights)) < _RARE:
        select = usual_share
    kinds: dict[str, str] = {name: data.kinds[name] for name in names}
    folds = _folds(2 * group + positive, settings.seed, design.cluster if design else None)
    return Prepared(rows, usable.people, kinds, attribute, groups, group, positive, folds, select, start, design)


def _design(data: Dataset, rows: FrameRows) -> Design | None:
    if data.sampling is None:
        return None
    cluster = data.sampling.units(rows).cluster
    if cluster is not None and (clusters := len(np.unique(cluster))) < _FEWEST_CLUSTERS:
        raise InputError(
            f"Training holds out whole clusters and needs at least {_FEWEST_CLUSTERS}, but "
            f"{quoted(data.sampling.cluster)} has {clusters}. Use more rows, or choose another cluster column."
        )
    return Design(data.sampling.weights(rows), cluster)


def _own_score(data: Dataset, features: list[str]) -> Start:
    if data.prediction is None:
        raise InputError("To start from your own model, choose its column as the prediction.")
    for name in features:
        if name in data.groups:
            raise InputError(f"A correction never reads the group. Remove {quoted(name)} from the features.")
    if data.settings.threshold is None:
        return Start(data.prediction.column, _BETWEEN_LABELS, False, data.prediction.cut)
    return Start(data.prediction.column, data.settings.threshold, data.settings.low_is_positive)


def _own_share(start: Start, rows: FrameRows, weights: np.ndarray | None) -> float:
    share = float(np.average(start.decides(start.read(rows)), weights=weights))
    if share in (0, 1):
        raise InputError(
            f"{quoted(start.column)} gives everyone the same decision, so there is no gap to correct. "
            "Choose another threshold or prediction."
        )
    return share


def _check_enough(data: Dataset, positive: np.ndarray, groups: Groups, attribute: str) -> None:
    if len(positive) < FEWEST_PEOPLE:
        raise InputError(
            f"Training needs at least {FEWEST_PEOPLE} people, and there are {len(positive)}. Use more rows."
        )
    if min(positive.sum(), (~positive).sum()) < _FEWEST_OF_AN_OUTCOME:
        raise InputError(
            f"Training needs at least {_FEWEST_OF_AN_OUTCOME} people with each outcome, but {data.target.rule} "
            f"for {positive.sum():,} of {len(positive):,}. Choose another target or positive value."
        )
    if groups.known.sum() < 2:
        raise InputError(f"{quoted(attribute)} has fewer than two groups, so there is no gap to close. Choose another.")


def _folds(strata: np.ndarray, seed: int, cluster: np.ndarray | None = None) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training rows, shuffled, and held-out rows. A cluster stays whole, and is dealt as one of its rows would be."""
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(strata))
    if cluster is None:
        part = _dealt(strata, shuffled)
    else:
        _, first, cluster_of = np.unique(cluster, return_index=True, return_inverse=True)
        part = _dealt(strata[first], rng.permutation(len(first)))[cluster_of]
    held_parts = range(_PARTS if len(strata) <= MOST_TO_CROSS_FIT else 1)
    return [(shuffled[part[shuffled] != held], np.flatnonzero(part == held)) for held in held_parts]


def _dealt(strata: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    """A part for each. Each group and outcome is split in the same proportion."""
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    part = np.empty(len(strata), int)
    part[by_stratum] = (np.arange(len(strata)) + _PARTS // 2) % _PARTS
    return part
