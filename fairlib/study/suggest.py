"""A first guess at a table's roles, from its columns' names and values. The user sees it and can change it."""

from typing import Any

from fairlib.study.direction import BENEFITS, HARMS, PAY, YES, reads_as_harm, suggest_adverse
from fairlib.study.grouping import AGE_WORDS, MOST_NUMERIC_GROUPS, RACE_WORDS
from fairlib.study.kinds import UNANALYSED
from fairlib.study.roles import holds_amounts, known_pair
from fairlib.study.source import Source
from fairlib.study.weight_like import weight_like
from fairlib.table.columns import Profile
from fairlib.table.labels import fold, name_words

_PROTECTED_NAMES = (
    {"sex", "gender", "sexe", "sexo", "geschlecht", "genre", "género", "geslacht", "sesso", "riagendr"},
    RACE_WORDS,
    {"disability", "disabled", "religion", "veteran"},
)
_PROTECTED_FLAGS = {"male", "female", "woman", "women", "black", "afam", "minority", "hispanic", "white", "nonwhite"}
_PROTECTED_VALUES = ({"male", "female"}, {"m", "f"}, {"man", "woman"}, {"men", "women"}, {"white", "black"})
# Words that make a column about someone or something other than the person.
_OF_OTHERS = {
    "co", "coapplicant", "manager", "interviewer", "recruiter", "spouse", "partner", "observed", "tract", "msa", "area",
    "county", "pct", "percent", "percentage", "median", "average", "avg", "account", "loan",
}  # fmt: skip
_DECISIONS = {"target", "label", "outcome", "decision", "result", "class", "y", "disposition"}
_MAIN_PAY = {"base", "basic", "annual", "regular", "hourly", "gross", "current"}
_OTHER_PAY = {"overtime", "longevity", "bonus", "expected", "desired", "requested", "previous", "prior", "other", "min",
              "max", "minimum", "maximum", "grade", "band", "scale", "period", "type", "basis", "hike"}  # fmt: skip
_NOT_DECISIONS = {"reason", "reasons", "date", "source", "cost", "amount", "count", "prior", "previous", "predicted"}
_UNDECIDED = {
    "withdrawn",
    "withdrew",
    "pending",
    "incomplete",
    "incompleteness",
    "purchased",
    "preapproval",
    "progress",
}
_STRATA = {"job", "department", "dept", "position", "role", "occupation", "grade", "level", "title", "school", "rank"}
_COUNTS = {"freq", "frequency", "count", "n", "headcount"}
# In US mortgage (HMDA) files: 1 is a loan made, 2 approved but not taken, 3 denied. Other codes are no decision.
_HMDA_ACTION, _HMDA_APPROVED, _HMDA_DENIED = ["action", "taken"], ("1", "2"), "3"
_MERITS = {"decision": 6, "named": 4, "pay": 3, "income": 1.5, "last": 1.5, "two values": 1, "main pay": 0.5}
_LEAST_MERIT = 2


def suggest_roles(source: Source) -> dict[str, Any]:
    """Where no column is a likely target, there is none, and the user is asked."""
    rows = source.rows
    kinds = source.detected_kinds(rows.names, rows)
    names = [name for name, kind in kinds.items() if kind not in UNANALYSED or fold(name) in _COUNTS]
    skipped = {*source.unreadable, *weight_like(source)}
    names = [name for name in names if name not in skipped]
    profiles = [profile for profile in rows.at_hand().profiles(names) if len(profile.values) + bool(profile.blanks) > 1]
    usable = [profile for profile in profiles if kinds[profile.name] not in UNANALYSED]
    protected = _protected(usable)
    counts = [p.name for p in profiles if fold(p.name) in _COUNTS and p.whole and not p.blanks and p.values[0] >= 0]
    lists_people = any(kind in UNANALYSED and name not in counts for name, kind in kinds.items())
    roles: dict[str, Any] = {"protected": protected, "count": counts[0] if counts and not lists_people else None}
    if len(protected) > 1:  # few large groups give training its clearest first picture
        roles["across"] = protected[0]
    candidates = [p for p in usable if p.name not in (*protected, *counts) and p.holds != "date"]
    merits = {p.name: _target_merit(p, last=p is candidates[-1], only=len(candidates) == 1) for p in candidates}
    if max(merits.values(), default=0) < _LEAST_MERIT:
        return roles
    target = max(reversed(candidates), key=lambda profile: merits[profile.name])
    strata = [p.name for p in candidates if p is not target and kinds[p.name] == "category"]
    return roles | suggest_outcome(target) | {"within": _strata(strata), "filters": _decided_only(target)}


def suggest_outcome(profile: Profile) -> dict[str, Any]:
    """The settings that go with choosing this column as the target."""
    positive = suggest_positive(profile)
    harmful = False if _is_hmda_action(profile) else suggest_adverse(profile.name, positive)
    cleared = dict.fromkeys(["cutoff", "blank_is_no", "impact_of"])
    return {"target": profile.name, "positive": positive, "adverse": harmful} | cleared


def suggest_positive(profile: Profile) -> list[str]:
    if _is_hmda_action(profile):
        return [code for code in _HMDA_APPROVED if code in profile.labels]
    if profile.holds != "text" and not known_pair(profile):
        return []
    labels = [label for label in profile.commonest(20) if not _is_undecided(label)]
    if yes := [label for label in labels if fold(label) in YES]:
        return yes[:1]
    if good := [label for label in labels if _is_benefit(label)]:
        return good
    if known_pair(profile):
        return []
    return [label for label in labels if reads_as_harm(label)] or labels[1:2] or labels


def _is_benefit(label: str) -> bool:
    """ "Approved but not accepted" is an approval, and "Offer declined" an offer."""
    return reads_as_harm(label) is False or name_words(label)[:2] in (
        ["application", "approved"],
        ["offer", "declined"],
    )


def _is_undecided(label: str) -> bool:
    return bool(_UNDECIDED & set(name_words(label)))


def _is_hmda_action(profile: Profile) -> bool:
    coded = profile.holds == "number" and len(profile.values) <= MOST_NUMERIC_GROUPS
    return (
        coded and name_words(profile.name) == _HMDA_ACTION and {_HMDA_APPROVED[0], _HMDA_DENIED} <= set(profile.labels)
    )


def _decided_only(target: Profile) -> dict[str, Any]:
    """People who withdrew, or are still waiting, were not turned down."""
    undecided = []
    if _is_hmda_action(target):
        undecided = [code for code in target.labels if code not in (*_HMDA_APPROVED, _HMDA_DENIED)]
    elif target.holds == "text":
        undecided = list(filter(_is_undecided, target.labels))
    return {target.name: {"drop": undecided}} if 0 < len(undecided) < len(target.values) else {}


def _protected(profiles: list[Profile]) -> list[str]:
    """Up to two, since their intersection is charted too. Age comes last, as most tables have it anyway."""
    own = [profile for profile in profiles if not _OF_OTHERS & set(name_words(profile.name))]
    own = [profile for profile in own if "pct" not in fold(profile.name)]

    def best_named(words: set[str]) -> list[str]:
        named = [profile for profile in own if words & set(name_words(profile.name))]
        named.sort(key=lambda p: (p.holds != "text", "race" not in name_words(p.name), p.blanks > 0, len(p.name)))
        return [profile.name for profile in named[:1]]

    by_name = [name for words in _PROTECTED_NAMES for name in best_named(words)]
    covered = {word for words in _PROTECTED_NAMES if best_named(words) for word in words}
    others = [profile for profile in own if not covered & set(name_words(profile.name))]
    few = [profile for profile in others if profile.holds == "text" and len(profile.values) <= MOST_NUMERIC_GROUPS]
    by_value = [p.name for p in few if any(pair <= set(map(fold, p.labels)) for pair in _PROTECTED_VALUES)]
    flags = [p.name for p in others if len(p.values) == 2 and _PROTECTED_FLAGS & set(name_words(p.name))]
    return list(dict.fromkeys([*by_name, *by_value, *flags, *best_named(AGE_WORDS)]))[:2]


def _target_merit(profile: Profile, last: bool, only: bool) -> float:
    words, few = set(name_words(profile.name)), len(profile.values) <= MOST_NUMERIC_GROUPS
    if profile.holds == "text" and not few:
        return 0
    if len(words) > 1 and len(profile.values) > 2:  # a job class or a travel class is no outcome
        words -= {"class"}
    can_decide = few and not words & _NOT_DECISIONS
    said = {reads_as_harm(label) for label in profile.labels} if can_decide and profile.holds == "text" else set()
    is_own_amount = profile.holds == "number" and not words & (_OTHER_PAY | _OF_OTHERS)
    is_pay = is_own_amount and bool(words & PAY) and (not few or len(words) == 1)
    signs = {
        "decision": _is_hmda_action(profile) or ({True, False} <= said and not words & {"credit", "history"}),
        "named": can_decide and bool(words & (BENEFITS | HARMS | _DECISIONS)),
        "pay": is_pay,
        "main pay": is_pay and bool(words & _MAIN_PAY),
        "income": "income" in words and not words & _OF_OTHERS,
        "two values": len(profile.values) <= 2,
        "last": last,
    }
    merit = sum(_MERITS[sign] for sign, shown in signs.items() if shown and not (sign == "last" and is_pay))
    return max(merit, _LEAST_MERIT) if only else merit


def _strata(columns: list[str]) -> str | None:
    """A position's name reads better than its ID."""
    named = [name for name in columns if _STRATA & set(name_words(name))]
    return min(named, key=lambda name: bool({"id", "code"} & set(name_words(name))), default=None)


def suggest_prediction(profile: Profile) -> dict[str, Any]:
    """A score starts at one half if it is a probability, else at its middle."""
    if profile.holds != "number" or known_pair(profile):
        return {}
    return {
        "threshold": 0.5 if is_probability(profile) else float(f"{profile.value_at(profile.counts.sum() // 2):.3g}")
    }


def is_probability(profile: Profile) -> bool:
    return holds_amounts(profile) and len(profile.values) > 0 and profile.values[0] >= 0 and profile.values[-1] <= 1
