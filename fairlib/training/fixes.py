"""`compare_fixes`: each fix selects the same number of the same held-out people. Importing this does not load torch."""

import numpy as np
import pandas as pd

from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.training.fixes_judging import FAIRLOSS, GROUP_THRESHOLDS, Comparison, Trial
from fairlib.training.fixes_scores import fairloss_scores, plain_scores, retrained
from fairlib.training.fixes_thresholds import STRENGTHS, search_thresholds, standings
from fairlib.training.trained import trained


def compare_fixes(data: Dataset) -> pd.DataFrame:
    """One row for each `fix` and `setting`, with its held-out `accuracy` and `gap`, and whether it `reads_group`.

    The fixes are fairloss, drop_proxies, reweigh and group_thresholds; a score of your own has only the first and
    last. All select as many people as the chosen λ, whose row is `chosen`. The choices are those of `train`.
    """
    return comparison(data).table.copy()


@result("training")
def comparison(data: Dataset) -> Comparison:
    sweep, seed = trained(data), data.settings.seed
    people, by_fold = sweep.bench.people, fairloss_scores(data, tuple(sweep.lambdas))
    places = [float(fold.selected[sweep.position]) for fold in by_fold]
    weights = [people.weights(held) for _, held in people.folds]

    def filled(scores: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([_best(*own, seed) for own in zip(scores, places, weights, strict=True)])

    def reads_group(dropped: tuple[str, ...] = ()) -> bool:
        return any(name in data.groups and name not in dropped for name in sweep.features)

    trials = [
        Trial(FAIRLOSS, lam, filled([fold.scores[head] for fold in by_fold]), reads_group())
        for head, lam in enumerate(sweep.lambdas)
    ]
    for model in retrained(data):
        trials.append(Trial(model.fix, model.setting, filled(model.scores), reads_group(model.dropped), model.dropped))
    leads = [_leads_over_thresholds(data, fold, count) for fold, count in enumerate(places)]
    for step, strength in enumerate(STRENGTHS):
        trials.append(Trial(GROUP_THRESHOLDS, strength, filled([own[step] for own in leads]), reads_group=True))

    held = np.concatenate([held for _, held in people.folds])
    about = sweep.about
    return Comparison(
        trials,
        sweep.position,
        people.positive[held],
        people.group[held],
        people.groups.known,
        about.score,
        about.adverse,
        people.design and people.design.take(held),
    )


def _best(scores: np.ndarray, places: float, weights: np.ndarray | None, seed: int) -> np.ndarray:
    return standings(scores, seed, weights) > 1 - places / len(scores)


def _leads_over_thresholds(data: Dataset, fold: int, places: float) -> np.ndarray:
    """By strength and held-out person, how far they stand above the threshold learnt for their group."""
    people = trained(data).bench.people
    (learn, held), (group, constrained) = people.folds[fold], people.modelled_groups()
    standing = standings(plain_scores(data, fold), data.settings.seed, people.weights())
    thresholds = search_thresholds(
        standing[learn],
        people.positive[learn],
        group[learn],
        len(constrained),
        data.settings.score,
        places / len(held),
        people.weights(learn),
    )
    return standing[held] - thresholds[:, group[held]]


def group_thresholds(data: Dataset) -> pd.DataFrame:
    """Each group's threshold on the score at λ = 0, at each strength, fitted on everyone whom the sweep uses.

    Select those past the `threshold`, on the side that `selects` names, and `share_at_threshold` of those on it.
    """
    sweep = trained(data)
    people, scores = sweep.bench.people, plain_scores(data, None)
    group, constrained = people.modelled_groups()
    standing, share = standings(scores, data.settings.seed, people.weights()), sweep.table["selected"][sweep.position]
    needed = search_thresholds(
        standing, people.positive, group, len(constrained), data.settings.score, share, people.weights()
    )
    direction, selects = (-1, "lower") if sweep.low_is_positive else (1, "higher")
    rising, rows = np.append(np.sort(scores), np.inf), []
    for strength, by_group in zip(STRENGTHS, needed, strict=True):
        refused = np.searchsorted(np.sort(standing), by_group)
        thresholds = rising[refused]
        first, past = (np.searchsorted(rising, thresholds, side) for side in ("left", "right"))
        share_of_tied = (past - refused) / (past - first)
        for number, label in enumerate(people.groups.labels):
            own = constrained.index(number) if number in constrained else len(constrained)
            rows.append((strength, people.attribute, label, direction * thresholds[own], selects, share_of_tied[own]))
    return pd.DataFrame(rows, columns=["setting", "attribute", "group", "threshold", "selects", "share_at_threshold"])
