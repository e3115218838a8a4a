"""The scores that each fix gives, turned so that higher is positive. Moving the slider leaves them as they are."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fairlib.analysis.proxies import beyond_chance, find_proxies
from fairlib.analysis.reweigh import independence_weights
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.training.fixes_judging import DROP_PROXIES, REWEIGH
from fairlib.training.trained import trained

if TYPE_CHECKING:
    from fairlib.training.people import Prepared

_MOST_DROPPED = 3


class Heads(NamedTuple):
    """One fold's held-out people, at each λ."""

    scores: np.ndarray
    selected: np.ndarray  # how many, each counting as their weight


class Retrained(NamedTuple):
    fix: str
    setting: float
    dropped: tuple[str, ...]
    scores: list[np.ndarray]  # of each fold's held-out people


@result("training", ignoring=["lam"])
def fairloss_scores(data: Dataset, lambdas: tuple[float, ...]) -> list[Heads]:
    from fairlib.training.modes import plain_torch

    sweep, found = trained(data), []
    for fold in sweep.bench.folds:
        decider, trainer = fold.model
        with plain_torch():
            scores = decider.scores(fold.seen, trainer.train(lambdas)[0])
        decided, weights = decider.decides(scores), sweep.bench.people.weights(fold.held)
        selected = decided.sum(axis=1) if weights is None else decided @ weights
        found.append(Heads(-scores if sweep.low_is_positive else scores, selected))
    return found


@result("training", ignoring=["lam"])
def plain_scores(data: Dataset, fold: int | None) -> np.ndarray:
    """Everyone's score at λ = 0, from this fold's model, or with None from the final one."""
    sweep = trained(data)
    decider, trainer = sweep.bench.final if fold is None else sweep.bench.folds[fold].model
    scores = decider.scores(decider.see(*decider.read(sweep.bench.people.rows)), trainer.first_head)[0]
    return -scores if sweep.low_is_positive else scores


@result("training", ignoring=["lam"])
def retrained(data: Dataset) -> list[Retrained]:
    """The fixes that train the plain model anew. A score of the user's own cannot be."""
    people, found = trained(data).bench.people, []
    if people.start:
        return []
    proxies = _proxies(data, people)[: min(_MOST_DROPPED, len(people.kinds) - 1)]
    for count in range(1, len(proxies) + 1):
        kept = {name: kind for name, kind in people.kinds.items() if name not in proxies[:count]}
        scores = [_held_out_chances(data, people, learn, held, kept) for learn, held in people.folds]
        found.append(Retrained(DROP_PROXIES, count, proxies[:count], scores))
    scores = [
        _held_out_chances(data, people, learn, held, people.kinds, _reweighing(people, learn))
        for learn, held in people.folds
    ]
    return [*found, Retrained(REWEIGH, 1, (), scores)]


def _proxies(data: Dataset, people: "Prepared") -> tuple[str, ...]:
    """The features that reveal the groups, strongest first. Nobody's outcome has a part in their order."""
    protected = [cut.column for cut in data.attributes[people.attribute]]
    found = beyond_chance(find_proxies(data))
    revealing = [name for columns in found.loc[found["attribute"].isin(protected), "columns"] for name in columns]
    return tuple(name for name in dict.fromkeys([*protected, *revealing]) if name in people.kinds)


def _reweighing(people: "Prepared", learn: np.ndarray) -> np.ndarray:
    cells = (people.group[learn], people.positive[learn].astype(int))
    counts = np.zeros((len(people.groups), 2))
    weights = people.weights(learn)
    np.add.at(counts, cells, 1 if weights is None else weights)
    return independence_weights(counts)[cells]


def _held_out_chances(
    data: Dataset,
    people: "Prepared",
    learn: np.ndarray,
    held: np.ndarray,
    kinds: dict[str, str],
    reweighing: np.ndarray | None = None,
) -> np.ndarray:
    from fairlib.training.features import fit_encoder
    from fairlib.training.modes import plain_torch
    from fairlib.training.network import fit_network

    rows, positive, group = people.rows.take(learn), people.positive[learn], people.modelled_groups()[0][learn]
    encoder, settings = fit_encoder(rows, kinds, positive), data.settings
    with plain_torch():
        network = fit_network(
            encoder,
            encoder.levels(rows),
            positive,
            group,
            settings.hidden,
            settings.seed,
            lambda _: None,
            people.weights(learn),
            reweighing,
        )
        return network.chances(encoder, encoder.levels(people.rows.take(held)))[:, :, 1].sum(1).numpy()
