"""What kind of thing a column holds, and how each kind is cut for analysis."""

import re

from fairlib.data.columns import Profile
from fairlib.data.cuts import Cut, by_band, by_label, quantile_edges
from fairlib.data.labels import name_words
from fairlib.data.limits import MAX_GROUPS
from fairlib.data.settings import Kind
from fairlib.errors import InputError, listed, quoted

UNANALYSED = ("id", "text")
FEW_NUMBERS = 20  # up to this many distinct numbers are levels of their own
MOST_LABELS = 1000  # of a category; rarer ones are pooled
_ID_WORDS = {"id", "uuid", "guid", "key", "no", "nr", "number", "index", "row", "ssn", "phone", "name", "surname"}
_CODE_NAME = re.compile(r"(.* )?(code|zipcode|postcode|id)|zip|plz|fips|(census )?tract|naics|isco")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")


def detect_kind(profile: Profile, rows: int = 0) -> Kind:
    """`rows` is the length of the table, where the profile is of a sample."""
    distinct, people = len(profile.values), int(profile.counts.sum())
    if profile.holds == "date":
        return "date"
    words = name_words(profile.name)
    named_like_id = bool(words) and words[-1] in _ID_WORDS
    if profile.holds == "number":
        if distinct < 8 or not profile.whole:
            return "number"
        span = profile.values[-1] - profile.values[0]
        counts_up = distinct == people > FEW_NUMBERS and span < 1.1 * max(people, rows)
        if counts_up or (named_like_id and distinct > people / 2):
            return "id"
        named_like_code = _CODE_NAME.fullmatch(" ".join(words))
        return "category" if named_like_code and distinct <= min(MOST_LABELS, people / 2) else "number"
    examples = profile.values[:200].tolist()
    if any(_EMAIL.search(example) for example in examples[:20]):
        return "id"
    varied = distinct > people / (5 if named_like_id else 2) and distinct > FEW_NUMBERS
    if varied or distinct == people >= 8:
        return "text" if sum(example.count(" ") for example in examples) > 3 * len(examples) else "id"
    return "category"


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
