"""A group's people in words: women, Black people, people whose age is under 30."""

import re

from fairlib.errors import plainly
from fairlib.table.labels import JOINER, name_words

_IDENTITIES = {"sex", "gender", "race", "racial", "ethnicity", "ethnic", "religion", "marital"}
_FILLERS = {"group", "category", "code", "status", "identity", "derived", "applicant", "candidate", "employee"}
_PLURALS = {"female": "females", "male": "males", "woman": "women", "man": "men"}
_SEX, _INITIALS = {"sex", "gender"}, {"f": "females", "m": "males"}  # under a Spanish heading, M may be a woman
_NOUNS = {*_PLURALS.values(), "people", "girls", "boys", "applicants", "employees", "workers", "students", "veterans"}
_VAGUE = {
    "yes", "no", "not", "true", "false", "none", "other", "others", "all", "more", "multiple", "races", "unknown",
    "declined", "refused", "missing", "group", "only",
}  # fmt: skip
_WORDS_ONLY = re.compile(r"[^\W\d_]{3,}([ /'-][^\W\d_]+){0,5}")


def people_of(attribute: str, group: str, others: str = "people") -> str:
    """Always plural. A label that does not say who its people are, such as a code or a band, keeps its column.

    >>> people_of("race", "Non-White"), people_of("sex", "1"), people_of("officer_race", "Black", "those")
    ('Non-White people', 'people whose sex is 1', 'those whose officer_race is Black')
    """
    columns, labels = attribute.split(JOINER), str(group).split(JOINER)
    if len(columns) != len(labels):
        columns, labels = [attribute], [str(group)]
    noun, adjectives, clauses = "", [], []
    for column, label in zip(columns, labels, strict=True):
        if not noun and (noun := _as_noun(column, label)):
            continue
        if _is_own_identity(column) and _is_telling(label) and not _as_noun(column, label):
            adjectives.append(label)
        else:
            clauses.append(f"whose {plainly(column)} is {plainly(label)}")
    who = " ".join([*adjectives, noun or ("people" if adjectives else others)])
    return f"{who} {' and '.join(clauses)}" if clauses else who


def label_of(attribute: str, group: str) -> str:
    """For a chart with no axis title, where a code or a yes would not say which column it is of."""
    is_bare = str(group).isdecimal() or str(group).lower() in {"yes", "no", "true", "false"}
    return f"{attribute}: {group}" if is_bare else group


def _is_own_identity(column: str) -> bool:
    """Such as sex or ethnic_group, but not spouse_sex, which is someone else's."""
    words = {word for word in name_words(column) if not word.isdecimal()}
    return bool(words & _IDENTITIES) and words <= _IDENTITIES | _FILLERS


def _is_telling(label: str) -> bool:
    is_code = label.isupper() and len(label) <= 4
    return bool(_WORDS_ONLY.fullmatch(label)) and not is_code and not _VAGUE & set(label.lower().split())


def _as_noun(column: str, label: str) -> str:
    """The label as a plural for people, or nothing if it is none."""
    is_own = _is_own_identity(column)
    if is_own and label.lower() in _PLURALS:
        return _PLURALS[label.lower()]
    if is_own and _SEX & set(name_words(column)) and label.lower() in _INITIALS:
        return _INITIALS[label.lower()]
    if not _is_telling(label) or (not is_own and _IDENTITIES & set(name_words(column))):
        return ""
    if label.lower() in _NOUNS - {"people"}:
        return label.lower()
    return label if " " in label and label.lower().split()[-1] in _NOUNS else ""
