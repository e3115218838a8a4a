"""`train`: split the rows, fit the network, find the slider's stops and train a head for each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from fairlib.errors import choose
from fairlib.io.options import ReadOptions
from fairlib.stats.rates import SCORES
from fairlib.study.dataset import Dataset
from fairlib.study.settings import Settings
from fairlib.training.about import About
from fairlib.training.decider import Decider
from fairlib.training.features import fit_encoder, giveaways
from fairlib.training.heads import HeadTrainer, plain_head
from fairlib.training.modes import plain_torch
from fairlib.training.network import fit_network
from fairlib.training.people import Prepared, prepared
from fairlib.training.stops import find_stops
from fairlib.training.sweep import Sweep, checked_lambdas
from fairlib.training.workbench import Fold, Model, Workbench

__all__ = ["prepared", "train"]

_NETWORKS_DONE, _STOPS_DONE = 0.55, 0.75  # of the whole time


@plain_torch()
def train(
    data: Dataset,
    score: str | None = None,
    penalty: str | None = None,
    lambdas: Sequence[float] | None = None,
    seed: int | None = None,
    progress: Callable[[float], None] | None = None,
    **choices: Any,
) -> Sweep:
    """Train a small model at many strengths λ of FairLoss, and measure each on held-out people.

    `score` is a prediction rate (default selection_rate) or "equalized_odds"; `penalty` is "ratio" or "gap", by
    default the one that suits the case. `lambdas` defaults to about 25 values found from the data, and 0 is always
    included. `select` is a share that every λ selects, or "likely". `start_from="prediction"` keeps your own score
    and learns only a correction. Other choices are `across`, `features`, `leave_out`, `hidden` and `lam`, the chosen
    λ, which is otherwise the middle one. What is not given comes from the Dataset's settings.
    """
    given = {"score": score, "penalty": penalty, "seed": seed} | choices
    data = data.replace(**{name: value for name, value in given.items() if value is not None})
    settings = data.settings
    choose("score", settings.score, SCORES)
    wanted = None if lambdas is None else checked_lambdas([0, *lambdas])
    people = prepared(data)

    def stage(start: float, end: float) -> Callable[[float], None]:
        return lambda done: progress(start + done * (end - start)) if progress else None

    learners = [learn for learn, _ in people.folds] + ([people.learn] if len(people.folds) > 1 else [])
    marks = np.linspace(0, _NETWORKS_DONE, len(learners) + 1).tolist()
    models = [fit_model(people, learn, settings, stage(*marks[i : i + 2])) for i, learn in enumerate(learners)]
    folds = [
        Fold(model, held, model.decider.see(*model.decider.read(people.rows.take(held))))
        for model, (_, held) in zip(models, people.folds, strict=False)
    ]
    bench = Workbench(people, models[-1], folds)
    seeks_accuracy = people.select is None and people.start is None
    wanted = wanted or find_stops(bench.final.trainer, seeks_accuracy, stage(_NETWORKS_DONE, _STOPS_DONE))
    heads, held_out, history = bench.train(wanted, stage(_STOPS_DONE, 1))

    decider = replace(bench.final.decider, heads=heads)
    sweep = Sweep(
        _about(data, people, decider), decider, held_out.people, wanted, None, bench, history, held_out.design
    )
    return sweep.at(sweep.middle if settings.lam is None else settings.lam)


def fit_model(people: Prepared, learn: np.ndarray, settings: Settings, progress: Callable[[float], None]) -> Model:
    rows, positive, weights = people.rows.take(learn), people.positive[learn], people.weights(learn)
    modelled, constrained = people.modelled_groups()
    encoder = fit_encoder(rows, people.kinds, positive)
    levels = encoder.levels(rows)
    network = fit_network(encoder, levels, positive, modelled[learn], settings.hidden, settings.seed, progress, weights)
    start = people.start and people.start.calibrated(people.start.read(rows), positive, weights)
    decider = Decider(encoder, network, torch.empty(0), start)
    seen = decider.see(*decider.read(rows))
    # A start's threshold already selects the share.
    first_head = plain_head(seen, None if start else people.select, weights)
    penalty, holds_share = _penalty(settings, constrained), people.select is not None
    trainer = HeadTrainer(
        seen, positive, modelled[learn], len(constrained), settings.score, penalty, first_head, holds_share, weights
    )
    return Model(decider, trainer)


def _penalty(settings: Settings, constrained: list[int]) -> str:
    """For one rate of two groups the penalties do equally well; elsewhere the gap does better (docs/training.md)."""
    return settings.penalty or ("ratio" if len(constrained) == 2 and len(SCORES[settings.score]) == 1 else "gap")


def _about(data: Dataset, people: Prepared, decider: Decider) -> About:
    settings, groups, (_, constrained) = data.settings, people.groups, people.modelled_groups()
    return About(
        target=data.target.rule,
        attribute=people.attribute,
        groups=tuple(groups.labels),
        compared=tuple(groups.known.tolist()),
        unconstrained=tuple(groups.labels[np.setdiff1d(np.flatnonzero(groups.known), constrained)]),
        adverse=data.adverse,
        score=settings.score,
        penalty=_penalty(settings, constrained),
        seed=settings.seed,
        people=people.people,
        trained_on=len(people.learn),
        commonest_is_positive=bool(
            np.average(people.positive[people.learn], weights=people.weights(people.learn)) > 0.5
        ),
        giveaways=tuple(giveaways(people.rows.take(people.learn), decider.encoder, data.target.cut)),
        reading=ReadOptions(
            **settings.model_dump(include={"decimal", "day_first", "missing", "text_columns", "percent_as_fraction"})
        ),
        select=people.select,
        start_from=people.start.column if people.start else None,
        folds=len(people.folds),
    )
