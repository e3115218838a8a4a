"""A threshold for each group that narrows a gap and fills the same number of places.

Every group keeps one common threshold, unless its rate would then leave a window, in which case it stops at the
window's edge. Windows of many widths and centres are tried, and for each gap the result that departs least from the
ranking is kept. To keep the most accurate would chase the noise of the training rows.
"""

import numpy as np

from fairlib.stats.intervals import divide
from fairlib.stats.rates import FN, FP, RATES, SCORES, TN, TP

STRENGTHS = np.arange(21) / 20  # the share of the gap to close
_STEPS = 256  # a threshold is one of these steps along everyone's standing
_PLACES_SLACK = 1 / _STEPS  # of the people


def standings(scores: np.ndarray, seed: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Each person's rank as a share between 0 and 1. Equal scores are ordered by lot, not by their rows."""
    lots = np.random.default_rng(seed).random(len(scores))
    order = np.lexsort((lots, scores))
    rising = np.ones(len(scores)) if weights is None else weights[order]
    return ((rising.cumsum() - rising / 2) / rising.sum())[order.argsort()]


def search_thresholds(
    standing: np.ndarray,
    positive: np.ndarray,
    group: np.ndarray,
    constrained: int,
    score: str,
    share: float,
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """The standing that each group needs, by strength and group, so that about `share` of all are selected.

    Only the first `constrained` groups count in the gap. One more holds all others, and keeps the plain threshold.
    `weights` average 1.
    """
    cells = _cells_by_step(standing, positive, group, constrained + 1, weights)
    selected = RATES["selection_rate"].count(cells)[0] / len(standing)
    rates = np.array([divide(*RATES[name].count(cells[:constrained])) for name in SCORES[score]])
    centres = np.array([divide(*RATES[name].count(cells[:constrained].sum(axis=0))) for name in SCORES[score]])
    distance = np.abs(rates[:, None] - centres[:, :, None, None])  # by rate, centre, group and step
    distance = np.nan_to_num(np.fmax.reduce(distance), nan=np.inf)
    each_group = np.arange(constrained + 1)

    def gaps(steps: np.ndarray) -> np.ndarray:
        reached = rates[:, each_group[:-1], steps[:, :-1]]
        return np.nan_to_num(np.fmax.reduce(np.fmax.reduce(reached, -1) - np.fmin.reduce(reached, -1)), nan=1)

    plain_step = int(np.abs(selected.sum(axis=0) - share).argmin())
    plain = np.full((1, constrained + 1), plain_step)
    allowed_gaps = gaps(plain) * (1 - STRENGTHS)
    tried = np.concatenate([plain, *(_within(distance, width, selected, share, plain_step) for width in allowed_gaps)])
    misses = np.abs(selected[each_group, tried].sum(axis=1) - share)
    tried = tried[misses <= misses[0] + _PLACES_SLACK]
    moved = np.abs(selected[each_group, tried] - selected[each_group, plain])
    gap, departure = gaps(tried), (moved * np.abs(tried - plain)).sum(axis=1)
    best = [np.where(gap <= max(allowed, gap.min()), departure, np.inf).argmin() for allowed in allowed_gaps[1:]]
    return tried[[0, *best]] / _STEPS


def _cells_by_step(
    standing: np.ndarray, positive: np.ndarray, group: np.ndarray, groups: int, weights: np.ndarray | None
) -> np.ndarray:
    """People by group, step of the threshold and confusion cell."""
    entering = np.zeros((groups, _STEPS + 1, 2))
    step = np.minimum((standing * _STEPS).astype(int) + 1, _STEPS)
    np.add.at(entering, (group, step, positive.astype(int)), 1 if weights is None else weights)
    refused = entering.cumsum(axis=1)
    cells = np.zeros((groups, _STEPS + 1, 4))
    cells[..., [TN, FN]] = refused
    cells[..., [FP, TP]] = refused[:, -1:] - refused
    return cells


def _within(distance: np.ndarray, width: float, selected: np.ndarray, share: float, plain_step: int) -> np.ndarray:
    """For each centre, the groups' steps that stay in its window, or nearest to it, and best fill the places."""
    inside = distance <= np.maximum(width / 2, distance.min(axis=-1, keepdims=True))
    unmoved = np.zeros_like(inside[:, :1])
    unmoved[..., plain_step] = True
    inside = np.concatenate([inside, unmoved], axis=1)
    lowest, highest = inside.argmax(axis=-1), _STEPS - inside[..., ::-1].argmax(axis=-1)
    steps = np.clip(np.arange(_STEPS + 1)[:, None, None], lowest, highest)  # by common step, centre and group
    filled = selected[np.arange(len(selected)), steps].sum(axis=-1)
    return steps[np.abs(filled - share).argmin(axis=0), np.arange(len(inside))]
