"""Turn the user's choices about the target and the prediction into Outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fairlib.errors import InputError, listed, plainly, quoted
from fairlib.stats.rates import PREDICTION_RATES
from fairlib.study.settings import Settings
from fairlib.table.columns import Profile
from fairlib.table.cuts import Cut, between, by_test
from fairlib.table.labels import BLANK_WORDS, fold, name_words, to_label
from fairlib.table.limits import MAX_GROUPS, check_limit

PAIRS = (("0", "1"), ("no", "yes"), ("false", "true"))
_LOGARITHM_WORDS = {"ln", "log", "lwage", "lnwage", "logwage", "lnpay", "logpay", "lsalary", "logsalary", "lnsalary"}
_LARGEST_LOGARITHM = 25
_SAME_IN_PYTHON = {"1": "true", "0": "false", "true": "1", "false": "0"}
_NO_OUTCOME = BLANK_WORDS - {"none", "-", "–", "—"}  # these four can be real outcomes, such as no sanction


@dataclass(frozen=True)
class Outcome:
    """A target or a prediction that is yes or no. `cut` has those two levels."""

    cut: Cut
    rule: str  # in words: income is >50K
    positive: tuple[str, ...] = ()
    is_log: bool = False  # an amount that is already a natural logarithm

    is_amount = False

    @property
    def column(self) -> str:
        return self.cut.column

    def statistics(self, prediction: "Outcome | None") -> list[str]:
        """What groups can be compared by: the statistic under audit first, and the target's own last."""
        if prediction is self:
            return ["selection_rate"]
        return [*PREDICTION_RATES, "base_rate"] if prediction else ["base_rate"]


@dataclass(frozen=True)
class Amount(Outcome):
    """A number such as pay. Its `cut` only tells numbers from blanks."""

    is_amount = True

    def statistics(self, prediction: Outcome | None) -> list[str]:
        if prediction and prediction.is_amount:
            return ["mean_prediction", "mean_error", "mean_absolute_error", "mean"]
        return ["selection_rate", "mean"] if prediction else ["mean"]


def known_pair(profile: Profile) -> tuple[str, str] | None:
    """The pair (0/1, no/yes or false/true) that all of a column's values belong to."""
    if len(profile.values) > 2 + len(_NO_OUTCOME):
        return None
    keys = set(map(fold, profile.labels)) - _NO_OUTCOME
    return next((pair for pair in PAIRS if keys <= set(pair)), None)


def holds_amounts(profile: Profile) -> bool:
    return profile.holds == "number" and not known_pair(profile)


def target_outcome(profile: Profile, settings: Settings) -> Outcome:
    name = quoted(profile.name)
    if settings.cutoff is not None:
        if settings.positive:
            raise InputError(f"{name} has both a cutoff and a positive value. Choose one of the two.")
        return _at_least(profile, settings.cutoff, "cutoff")
    if settings.positive:
        return _with_blanks(_one_of(profile, settings.positive), profile, settings.blank_is_no)
    if pair := known_pair(profile):
        return _with_blanks(_one_of(profile, pair[1:]), profile, settings.blank_is_no)
    if profile.holds == "number":
        return Amount(between(profile.name), plainly(profile.name), is_log=_is_logarithm(profile))
    raise InputError(f"Say which value of {name} counts as positive. It holds {listed(profile.commonest(9))}.")


def predicted_outcome(profile: Profile, settings: Settings, target: Outcome, truth: Profile) -> Outcome:
    if settings.threshold is None:
        if target.is_amount and holds_amounts(profile) and not settings.prediction_positive:
            return Amount(between(profile.name), plainly(profile.name), is_log=target.is_log)
        labelled = _predicted_labels(profile, settings, target, truth)
        return _with_blanks(labelled, profile, False if settings.blank_is_no is False else None)
    return _thresholded(profile, settings.threshold, settings.low_is_positive)


def lone_prediction(profile: Profile, settings: Settings) -> Outcome:
    """A prediction with no target to take its labels from."""
    if settings.cutoff is not None:
        raise InputError(f"A cutoff needs a target. Choose one, or set a threshold on {quoted(profile.name)} instead.")
    if settings.threshold is not None:
        return _thresholded(profile, settings.threshold, settings.low_is_positive)
    positive = settings.prediction_positive or settings.positive or (known_pair(profile) or ())[1:]
    if not positive:
        raise _unclear(profile)
    return _with_blanks(_one_of(profile, positive), profile, settings.blank_is_no)


def _thresholded(profile: Profile, threshold: float, low_is_positive: bool) -> Outcome:
    high = _at_least(profile, threshold, "threshold")
    if not low_is_positive:
        return high
    return Outcome(replace(high.cut, levels=(1, 0)), f"{plainly(profile.name)} is under {to_label(threshold)}")


def _predicted_labels(profile: Profile, settings: Settings, target: Outcome, truth: Profile) -> Outcome:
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
    raise _unclear(profile)


def _unclear(profile: Profile) -> InputError:
    return InputError(
        f"The prediction {quoted(profile.name)} holds {listed(profile.commonest(4))}, and it is not clear which "
        "count as positive. For a score, set a threshold; for labels, choose the prediction's positive values."
    )


def _with_blanks(outcome: Outcome, profile: Profile, blank_is_no: bool | None) -> Outcome:
    """A column that holds only "Yes" or nothing is a tick box, and nothing means no."""
    if blank_is_no is None:
        blank_is_no = profile.blanks > 0 and outcome.cut.levels[:-1] == (1,)
    return replace(outcome, cut=replace(outcome.cut, blank_as=0)) if blank_is_no else outcome


def _is_logarithm(profile: Profile) -> bool:
    named = bool(_LOGARITHM_WORDS & set(name_words(profile.name)))
    return named and not profile.whole and profile.values[-1] < _LARGEST_LOGARITHM


def _at_least(profile: Profile, lowest: float, setting: str) -> Outcome:
    name = quoted(profile.name)
    if profile.holds == "date" or (profile.holds == "text" and not all(map(str.isdecimal, profile.values))):
        raise InputError(f"A {setting} needs numbers, but {name} holds {listed(profile.commonest(3))}. Remove it.")
    return Outcome(between(profile.name, lowest), f"{plainly(profile.name)} is at least {to_label(lowest)}")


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
    return Outcome(cut, f"{plainly(profile.name)} is {' or '.join(map(plainly, positive))}", positive)
