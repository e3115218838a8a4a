"""What kind of thing a column holds, and how each kind is cut for analysis."""

import re

from fairlib.errors import InputError, listed, quoted
from fairlib.study import identifiers, vocabulary
from fairlib.study.settings import Kind
from fairlib.table.columns import Profile
from fairlib.table.cuts import Cut, by_band, by_label, quantile_edges
from fairlib.table.labels import FEW_NUMBERS, name_words
from fairlib.table.limits import MAX_GROUPS

UNANALYSED = ("id", "text")
MOST_LABELS = 1000  # of a category; rarer ones are pooled
_NEARLY_ALL = 0.9
_SPACES_IN_PROSE = 3
_CODE_NAME = re.compile(r"(.* )?(code|zipcode|postcode|id)|zip|plz|fips|(census )?tract|naics|isco")


def named_like_code(name: str) -> bool:
    return bool(_CODE_NAME.fullmatch(" ".join(name_words(name))))


def detect_kind(profile: Profile, rows: int = 0) -> Kind:
    """`rows` is the length of the table, where the profile is of a sample."""
    if profile.holds == "date":
        return "date"
    return _kind_of_numbers(profile, rows) if profile.holds == "number" else _kind_of_text(profile)


def could_be_people(profile: Profile) -> bool:
    """Whether a column's repeating values might each be one person, which only its rows can tell."""
    if profile.holds == "date" or len(profile.values) < identifiers.SEVERAL:
        return False
    if _named_like_class(profile.name) or identifiers.named_like_period(profile.name):
        return False
    if profile.holds == "number":
        return identifiers.could_be_staff_numbers(profile)
    return not identifiers.holds_jobs(profile)


def _named_like_class(name: str) -> bool:
    return identifiers.subject_of(name) in vocabulary.CLASSES


def _kind_of_numbers(profile: Profile, rows: int) -> Kind:
    distinct, people = len(profile.values), int(profile.counts.sum())
    if not profile.whole:
        return "number"
    if identifiers.named_for_people(profile):
        return "id"
    if distinct < identifiers.SEVERAL:
        return "number"
    span = profile.values[-1] - profile.values[0]
    if distinct == people > FEW_NUMBERS and span < 1.1 * max(people, rows):  # they count the rows
        return "id"
    if distinct == people and identifiers.never_meet(profile):
        return "id"
    most_codes = people * (_NEARLY_ALL if _named_like_class(profile.name) else 0.5)
    if identifiers.named_like_serial(profile.name) and distinct > most_codes:
        return "id"
    if named_like_code(profile.name) and distinct <= min(MOST_LABELS, most_codes):
        return "category"
    return "id" if identifiers.holds_long_numbers(profile) else "number"


def _kind_of_text(profile: Profile) -> Kind:
    distinct, people = len(profile.values), int(profile.counts.sum())
    if identifiers.named_for_people(profile) or identifiers.holds_contacts(profile):
        return "id"
    examples = profile.values[:200].tolist()
    is_prose = sum(example.count(" ") for example in examples) > _SPACES_IN_PROSE * len(examples)
    is_class = _named_like_class(profile.name) or (identifiers.holds_jobs(profile) and not is_prose)
    if is_class:
        most_labels = people * _NEARLY_ALL
    else:
        most_labels = people / (5 if identifiers.named_like_serial(profile.name) else 2)
    if distinct > max(most_labels, FEW_NUMBERS) or distinct == people >= identifiers.SEVERAL:
        return "text" if is_prose else "id"
    if is_class or named_like_code(profile.name):
        return "category"
    signs = (identifiers.holds_names, identifiers.holds_long_numbers, identifiers.holds_serials)
    return "id" if any(sign(profile) for sign in signs) else "category"


def has_repeating_values(profile: Profile) -> bool:
    """Whether enough people share each number for it to be a level, as grades and unnamed codes are."""
    return profile.holds == "number" and len(profile.values) <= min(MAX_GROUPS, profile.counts.sum() / 4)


def can_be(profile: Profile, kind: Kind) -> bool:
    return kind not in ("number", "date") or profile.holds == kind or not len(profile.values)


def check_kind(profile: Profile, kind: Kind) -> None:
    if not can_be(profile, kind):
        raise InputError(
            f"{quoted(profile.name)} cannot be a {kind}: it holds {listed(profile.commonest(3))}. "
            "Make it a category, or correct its values."
        )


def analysis_cut(profile: Profile, kind: Kind, most_labels: int, readable: bool = False) -> Cut:
    """Categories and few numbers keep their values; other numbers and dates are cut into tenths."""
    if kind == "category" or profile.holds == "text" or len(profile.values) <= FEW_NUMBERS:
        return by_label(profile, most_labels)
    return by_band(profile, quantile_edges(profile, 10, readable))
