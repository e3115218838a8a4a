"""A first guess at a table's roles, from its columns' names and values. The user sees it and can change it."""

from collections.abc import Sequence
from typing import Any

from fairlib.study.grouping import MOST_NUMERIC_GROUPS
from fairlib.study.kinds import UNANALYSED
from fairlib.study.roles import BENEFITS, HARMS, PAIRS, known_pair, reads_as_harm
from fairlib.study.source import Source
from fairlib.table.columns import Profile
from fairlib.table.labels import fold, name_words

_PROTECTED_NAMES = (
    {"sex", "gender", "sexe", "sexo", "geschlecht", "genre", "género"},
    {"race", "ethnicity", "ethnic", "raza", "caste"},
    {"disability", "disabled", "religion", "veteran"},
    {"age", "âge", "edad", "alter"},
)
_PROTECTED_VALUES = ({"male", "female"}, {"m", "f"}, {"man", "woman"}, {"men", "women"}, {"white", "black"})
_NEUTRAL = {"target", "label", "outcome", "decision", "result", "class", "y"}
_PAY = {"income", "salary", "pay", "wage", "wages", "earnings"}
_YES = {"yes", "y", "true", "1", "oui", "ja", "sí", "si"}
_STRATA = {"job", "department", "dept", "position", "role", "occupation", "grade", "level", "title", "school"}
_COUNTS = {"freq", "frequency", "count", "n", "headcount"}


def suggest_roles(source: Source) -> dict[str, Any]:
    rows = source.rows
    kinds = source.detected_kinds(rows.names, rows)
    names = [name for name, kind in kinds.items() if kind not in UNANALYSED or fold(name) in _COUNTS]
    profiles = [profile for profile in rows.at_hand().profiles(names) if len(profile.values) + bool(profile.blanks) > 1]
    usable = [profile for profile in profiles if kinds[profile.name] not in UNANALYSED]
    protected = _protected(usable)
    counts = [p.name for p in profiles if fold(p.name) in _COUNTS and p.whole and not p.blanks and p.values[0] >= 0]
    lists_people = any(kind in UNANALYSED and name not in counts for name, kind in kinds.items())
    roles: dict[str, Any] = {"protected": protected, "count": counts[0] if counts and not lists_people else None}
    if len(protected) > 1:  # few large groups give training its clearest first picture
        roles["across"] = protected[0]
    candidates = [p for p in usable if p.name not in (*protected, *counts) and p.holds != "date"]
    if not candidates:
        return roles
    target = max(reversed(candidates), key=lambda p: _target_merit(p, last=p is candidates[-1]))
    strata = [p.name for p in candidates if p is not target and kinds[p.name] == "category"]
    return roles | suggest_outcome(target) | {"within": suggest_strata(strata)}


def suggest_outcome(profile: Profile) -> dict[str, Any]:
    """The settings that go with choosing this column as the target."""
    positive = suggest_positive(profile)
    harmful = bool(suggest_adverse(profile.name, positive))
    return {
        "target": profile.name,
        "positive": positive,
        "cutoff": None,
        "adverse": harmful,
        "blank_is_no": None,
        "impact_of": None,
    }


def suggest_adverse(name: str, positive: Sequence[str]) -> bool | None:
    """Whether these values of this column harm the person; None where neither they nor its name say."""
    said = {reads_as_harm(value) for value in positive} - {None}
    if said:
        return said == {True}
    by_name = reads_as_harm(name)
    negative = bool(positive) and {fold(value) for value in positive} <= {"n", *(no for no, _ in PAIRS)}
    return None if by_name is None else by_name != negative


def suggest_positive(profile: Profile) -> list[str]:
    if profile.holds != "text" and not known_pair(profile):
        return []
    labels = profile.commonest(20)
    for wanted in (_YES, BENEFITS):
        if found := [label for label in labels if fold(label) in wanted]:
            return found[:1]
    return [] if known_pair(profile) else labels[1:2] or labels


def _protected(profiles: list[Profile]) -> list[str]:
    """Up to two, since their intersection is charted too. Age comes last, as most tables have it anyway."""
    found = []
    for words in _PROTECTED_NAMES:
        named = [p.name for p in profiles if words & set(name_words(p.name))]
        found += sorted(named, key=len)[:1]
    few = [p for p in profiles if p.holds == "text" and len(p.values) <= MOST_NUMERIC_GROUPS]
    by_value = [p.name for p in few if any(pair <= set(map(fold, p.labels)) for pair in _PROTECTED_VALUES)]
    ages = [name for name in found if _PROTECTED_NAMES[-1] & set(name_words(name))]
    return list(dict.fromkeys([*(name for name in found if name not in ages), *by_value, *ages]))[:2]


def _target_merit(profile: Profile, last: bool) -> float:
    words = set(name_words(profile.name))
    if profile.holds == "text" and len(profile.values) > MOST_NUMERIC_GROUPS:
        return -1
    named = 3 if words & (BENEFITS | HARMS | _NEUTRAL) else 2.5 if words & _PAY else 0
    return named + (len(profile.values) <= 2) + 2 * last


def suggest_strata(columns: list[str]) -> str | None:
    return next((name for name in columns if _STRATA & set(name_words(name))), None)


def suggest_prediction(profile: Profile) -> dict[str, Any]:
    """A score starts at one half if it is a probability, else at its middle."""
    if profile.holds != "number" or known_pair(profile):
        return {}
    probability = profile.values[0] >= 0 and profile.values[-1] <= 1
    return {"threshold": 0.5 if probability else float(f"{profile.value_at(profile.counts.sum() // 2):.3g}")}
