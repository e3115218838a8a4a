"""Turn the user's choices about target, prediction and protected columns into Cuts."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairlib.data.columns import Profile
from fairlib.data.cuts import Cut, between, by_band, by_label, by_test, by_written_edges, quantile_edges
from fairlib.data.labels import BLANK_WORDS, NO_GROUP, UNKNOWN, absent, find_name, fold, to_label
from fairlib.data.limits import MAX_GROUPS, check_limit
from fairlib.data.settings import Settings
from fairlib.errors import InputError, listed, quoted

PAIRS = (("0", "1"), ("no", "yes"), ("false", "true"))
MOST_NUMERIC_GROUPS = 12
_SAME_IN_PYTHON = {"1": "true", "0": "false", "true": "1", "false": "0"}
_NO_OUTCOME = BLANK_WORDS - {"none", "-", "–", "—"}  # these four can be real outcomes, such as no sanction


@dataclass(frozen=True)
class Outcome:
    """A target or a prediction. `cut` has the levels no and yes; for a mean, it only tells blanks from numbers."""

    cut: Cut
    rule: str  # in words: “income” is “>50K”
    positive: tuple[str, ...] = ()
    is_mean: bool = False

    @property
    def column(self) -> str:
        return self.cut.column


def known_pair(profile: Profile) -> tuple[str, str] | None:
    """The pair (0/1, no/yes or false/true) that all of a column's values belong to."""
    if len(profile.values) > 2 + len(_NO_OUTCOME):
        return None
    keys = set(map(fold, profile.labels)) - _NO_OUTCOME
    return next((pair for pair in PAIRS if keys <= set(pair)), None)


def target_outcome(profile: Profile, settings: Settings) -> Outcome:
    name = quoted(profile.name)
    if settings.cutoff is not None:
        if settings.positive:
            raise InputError(f"{name} has both a cutoff and a positive value. Choose one of the two.")
        return _at_least(profile, settings.cutoff, "cutoff")
    if settings.positive:
        return _one_of(profile, settings.positive)
    if pair := known_pair(profile):
        return _one_of(profile, pair[1:])
    if profile.holds == "number":
        return Outcome(between(profile.name), name, is_mean=True)
    raise InputError(f"Say which value of {name} counts as positive. It holds {listed(profile.commonest(9))}.")


def predicted_outcome(profile: Profile, settings: Settings, target: Outcome, truth: Profile) -> Outcome:
    if settings.threshold is not None:
        return _at_least(profile, settings.threshold, "threshold")
    if settings.prediction_positive:
        return _one_of(profile, settings.prediction_positive)
    positive, pair, target_pair = set(map(fold, target.positive)), known_pair(profile), known_pair(truth)
    if positive and len(profile.values) <= MAX_GROUPS:
        vocabulary = set(target_pair or map(fold, truth.labels))
        predicted = set(map(fold, profile.labels)) - _NO_OUTCOME
        # Against classes 0 to 3, a prediction of 0 and 1 may name classes, or may say no and yes.
        if pair and not target_pair and predicted == set(pair) <= vocabulary and positive & predicted != {pair[1]}:
            pair = None
        elif predicted <= vocabulary:
            return _labelled(profile, target.positive)
    if pair and (target_pair is None or positive != {target_pair[0]}):  # else yes might mean either
        return _one_of(profile, pair[1:])
    raise InputError(
        f"The prediction {quoted(profile.name)} holds {listed(profile.commonest(4))}, and it is not clear which "
        "count as positive. For a score, set a threshold; for labels, choose the prediction's positive values."
    )


def group_cut(profile: Profile, settings: Settings) -> Cut:
    name, distinct = profile.name, len(profile.values)
    if name in settings.bands:
        if profile.holds == "text":
            raise InputError(
                f"Bands need numbers, but {quoted(name)} holds {listed(profile.commonest(3))}. Remove them."
            )
        cut = by_written_edges(profile, settings.bands[name])
    elif profile.holds != "text" and distinct > MOST_NUMERIC_GROUPS and settings.kinds.get(name) != "category":
        cut = by_band(profile, quantile_edges(profile, 4, readable=True))
    else:
        if distinct > MOST_NUMERIC_GROUPS and distinct > 0.8 * profile.counts.sum():
            raise InputError(
                f"{quoted(name)} has a different value in nearly every row, so it names people, not groups. "
                "Choose another column."
            )
        check_limit(distinct, MAX_GROUPS, "groups", f"{quoted(name)} has {distinct:,}; choose a coarser column.")
        cut = by_label(profile)
    names = {label: UNKNOWN for label in cut.labels if fold(label) in NO_GROUP}
    present = {fold(label): label for label in cut.labels}
    merges = settings.merge.get(name, {})
    excused = absent(merges, cut.labels) if settings.allow_absent else []
    for old, new in merges.items():
        if old not in excused:
            names[find_name(old, cut.labels, "group", quoted(name))] = present.get(fold(new), new)
    return cut.renamed(names)


def _at_least(profile: Profile, lowest: float, setting: str) -> Outcome:
    name = quoted(profile.name)
    if profile.holds == "date" or (profile.holds == "text" and not all(map(str.isdecimal, profile.values))):
        raise InputError(f"A {setting} needs numbers, but {name} holds {listed(profile.commonest(3))}. Remove it.")
    return Outcome(between(profile.name, lowest), f"{name} is at least {to_label(lowest)}")


def _one_of(profile: Profile, positive: Sequence[str]) -> Outcome:
    check_limit(
        len(profile.values),
        MAX_GROUPS,
        "different outcomes",
        f"Set a cutoff for {quoted(profile.name)}, or choose another.",
    )
    pair = known_pair(profile) or ()
    labels = {key: key for key in pair} | {fold(label): label for label in profile.labels}
    labels |= {_SAME_IN_PYTHON[key]: labels[key] for key in pair if key in _SAME_IN_PYTHON}
    for value in positive:
        if fold(value) not in labels:
            raise InputError(
                f"{quoted(profile.name)} never holds {quoted(value)}. "
                f"Choose the positive value from {listed(profile.commonest(12), 12)}."
            )
    return _labelled(profile, tuple(dict.fromkeys(labels[fold(value)] for value in positive)))


def _labelled(profile: Profile, positive: tuple[str, ...]) -> Outcome:
    keys = set(map(fold, positive))
    cut = by_test(profile, lambda key: True if key in keys else None if key in _NO_OUTCOME else False)
    return Outcome(cut, f"{quoted(profile.name)} is {' or '.join(map(quoted, positive))}", positive)
