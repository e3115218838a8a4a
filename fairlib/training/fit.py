"""`train`: split the rows, fit the network, find the slider's stops and train a head for each."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from torch import Tensor

from fairlib.analysis.groups import SMALL_GROUP, Groups, number_groups
from fairlib.errors import InputError, choose, quoted
from fairlib.io.options import ReadOptions
from fairlib.stats.rates import SCORES
from fairlib.study.dataset import Dataset
from fairlib.training.about import About
from fairlib.training.decider import Decider
from fairlib.training.features import feature_names, fit_encoder, giveaways
from fairlib.training.heads import HeadTrainer, HeldOut
from fairlib.training.modes import plain_torch
from fairlib.training.network import fit_network
from fairlib.training.stops import find_stops
from fairlib.training.sweep import Sweep, checked_lambdas

MOST_PEOPLE = 200_000
FEWEST_PEOPLE = 50
_FEWEST_OF_AN_OUTCOME = 5
_HELD_OUT = 0.25
_MOST_GROUPS = 30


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
    included. Other choices are `across`, `features`, `leave_out`, `hidden` and `lam`, the chosen λ, which is otherwise
    the middle one. What is not given comes from the Dataset's settings.
    """
    given = {"score": score, "penalty": penalty, "seed": seed} | choices
    data = data.replace(**{name: value for name, value in given.items() if value is not None})
    settings, names = data.settings, feature_names(data)
    choose("score", settings.score, SCORES)
    if data.target.is_amount:
        raise InputError(
            f"Training needs a yes-or-no target, and {quoted(data.target.column)} is a number. Set a cutoff."
        )
    wanted = None if lambdas is None else checked_lambdas([0, *lambdas])

    def stage(start: float, end: float) -> Callable[[float], None]:
        return lambda done: progress(start + done * (end - start)) if progress else None

    rows = data.having(data.target).sample(MOST_PEOPLE, settings.seed)
    attribute = settings.across or list(data.attributes)[-1]
    cuts = choose("protected column", attribute, data.attributes)
    group, groups = number_groups(cuts, [rows.codes(cut) for cut in cuts])
    positive = rows.codes(data.target.cut) == 1
    _check_enough(data, positive, groups, attribute)
    learn, held = _split(2 * group + positive, settings.seed)
    learning_rows = rows.take(learn)
    encoder = fit_encoder(learning_rows, {name: data.kinds[name] for name in names}, positive[learn])
    levels = encoder.levels(learning_rows)
    modelled, constrained = _modelled_groups(group[learn], groups)
    network = fit_network(encoder, levels, positive[learn], modelled, settings.hidden, settings.seed, stage(0, 0.55))
    # For one rate of two groups the penalties do equally well; elsewhere the gap does better (docs/training.md).
    penalty = settings.penalty or ("ratio" if len(constrained) == 2 and len(SCORES[settings.score]) == 1 else "gap")
    trainer = HeadTrainer(
        network.chances(encoder, levels), positive[learn], modelled, len(constrained), settings.score, penalty
    )
    wanted = wanted or find_stops(trainer, stage(0.55, 0.75))

    about = About(
        target=data.target.rule,
        attribute=attribute,
        groups=tuple(groups.labels),
        compared=tuple(groups.known.tolist()),
        unconstrained=tuple(groups.labels[np.setdiff1d(np.flatnonzero(groups.known), constrained)]),
        adverse=data.adverse,
        score=settings.score,
        penalty=penalty,
        seed=settings.seed,
        people=data.having(data.target).people,
        trained_on=len(learn),
        commonest_is_positive=bool(positive[learn].mean() > 0.5),
        giveaways=tuple(giveaways(learning_rows, encoder, data.target.cut)),
        reading=ReadOptions(
            **settings.model_dump(include={"decimal", "day_first", "missing", "text_columns", "percent_as_fraction"})
        ),
    )
    held_out = HeldOut(
        network.chances(encoder, encoder.levels(rows.take(held))), positive[held], group[held], len(groups.labels)
    )

    @plain_torch()
    def train_heads(lambdas: Sequence[float]) -> tuple[Tensor, np.ndarray]:
        heads = trainer.train(lambdas)
        return heads, held_out.count(heads)

    heads, middle = trainer.train(wanted, stage(0.75, 1)), wanted[len(wanted) // 2]
    sweep = Sweep(about, Decider(encoder, network, heads), held_out.count(heads), wanted, middle, train_heads)
    return sweep.at(settings.lam)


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


def _split(strata: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Training rows, shuffled, and held-out rows. Each group and outcome is split in the same proportion."""
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    held = np.zeros(len(strata), bool)
    held[by_stratum[2 :: round(1 / _HELD_OUT)]] = True
    return shuffled[~held[shuffled]], np.flatnonzero(held)


def _modelled_groups(group: np.ndarray, groups: Groups) -> tuple[np.ndarray, list[int]]:
    """Renumber the groups large enough to learn from, at least two; all others share the next number."""
    sizes = np.where(groups.known, np.bincount(group, minlength=len(groups.labels)), -1)
    largest = np.argsort(-sizes, kind="stable")[: np.clip((sizes >= SMALL_GROUP).sum(), 2, _MOST_GROUPS)]
    number = np.full(len(sizes), len(largest))
    number[largest] = np.arange(len(largest))
    return number[group], largest.tolist()
