"""Signs that a column says who someone is: its name, the form of its values, or one row for each value and period."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from fairlib.stats.information import joint_codes
from fairlib.study import vocabulary
from fairlib.table.columns import Profile
from fairlib.table.labels import BLANK_WORDS, fold, name_words
from fairlib.table.rows import FrameRows

SEVERAL = 8  # fewer values than this are taken for classes, unless they are plainly people
_EXAMPLES = 200
_MOST = 0.5  # of a column's values
_WITH_A_COMMON_NAME = 0.2  # of a column's values; no list has everyone's name
_LONGEST_NAME = 4  # words
_NATIONAL_DIGITS, _STAFF_DIGITS = 9, 4
_STAFF_SPREAD = 3  # numbers given out, for each one still in use
_FEWEST_MEETINGS, _RARELY = 10, 0.1
_FLAGS = BLANK_WORDS | {"yes", "no", "y", "n", "true", "false", "0", "1"}
_DONE_BY = re.compile(r"\w+ed by|(reports|assigned) to")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_PRIVATE_FORM = re.compile(
    r"[\dx*]{3}[- ][\dx*]{2}[- ]\d{4}"  # a US social security number
    r"|[a-z]{2} ?\d\d ?\d\d ?\d\d ?[a-d]"  # a UK national insurance number
    r"|[a-z]{2}\d\d( ?[a-z\d]{4}){3,7}( ?\d{1,3})?"  # an IBAN
    r"|[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12,}",  # a UUID or a hash
    re.IGNORECASE,
)
_LONG_NUMBER = re.compile(r"\+?\(?(\d[-. ()/]{0,2}){9,}(x\d+)?")  # a phone, or another country's national number
_RANGE = re.compile(r"\d+0 ?- ?\d+[09]")
_SERIAL = re.compile(r"[a-z]{1,5}[-_ ]?\d{4,}", re.IGNORECASE)


def subject_of(name: str) -> str:
    """What a column's name is about: "department" for department_name, and "" for a bare name or ID."""
    words = [word for word in name_words(name) if not word.isdecimal()]
    while words and words[-1] in vocabulary.SERIAL | vocabulary.NAMING | {"code"}:
        words.pop()
    return words[-1] if words else ""


def named_like_serial(name: str) -> bool:
    return _ends_in(name, vocabulary.SERIAL | vocabulary.NAMING) or name_words(name)[:1] == ["id"]


def named_like_period(name: str) -> bool:
    return not vocabulary.PERIODS.isdisjoint(name_words(name))


def named_for_people(profile: Profile) -> bool:
    """A flag such as is_manager, or a phone that is "landline" or "none", names nobody."""
    subject, distinct = subject_of(profile.name), len(profile.values)
    labelled = named_like_serial(profile.name) or _ends_in(profile.name, frozenset({"code"}))
    if distinct < SEVERAL and sum(fold(label) not in _FLAGS for label in profile.labels) <= 2:
        return False
    if subject in vocabulary.WHOLE_NAMES:
        return True
    if _ends_in(profile.name, vocabulary.NAMING) and (not subject or subject in vocabulary.NAME_PARTS):
        return profile.holds == "text"
    if subject in vocabulary.DECIDERS or _DONE_BY.fullmatch(" ".join(name_words(profile.name))):
        return labelled or profile.holds == "text"
    if distinct < SEVERAL:
        return subject in vocabulary.SUBJECTS and _ends_in(profile.name, vocabulary.NAMING)
    if subject in vocabulary.SUBJECTS:
        return labelled or profile.holds == "text"
    if not subject:
        return _ends_in(profile.name, frozenset({"id", "uuid", "guid"}))
    return subject in vocabulary.PRIVATE or (labelled and subject in vocabulary.NATIONAL)


def holds_contacts(profile: Profile) -> bool:
    return any(map(_EMAIL.search, _examples(profile))) or _share(profile, _PRIVATE_FORM.fullmatch) > _MOST


def holds_long_numbers(profile: Profile) -> bool:
    if profile.holds == "text":
        return _share(profile, lambda value: _LONG_NUMBER.fullmatch(value) and not _RANGE.fullmatch(value)) > _MOST
    return _are_issued_numbers(profile, _NATIONAL_DIGITS)


def holds_serials(profile: Profile) -> bool:
    return len(profile.values) >= SEVERAL and _share(profile, _SERIAL.fullmatch) > _MOST


def holds_names(profile: Profile) -> bool:
    def is_name(value: str) -> bool:
        words = name_words(value)
        return len(words) <= _LONGEST_NAME and not vocabulary.GIVEN_NAMES.isdisjoint(words)

    return _share(profile, is_name) > _WITH_A_COMMON_NAME


def holds_jobs(profile: Profile) -> bool:
    return _share(profile, lambda value: not vocabulary.JOBS.isdisjoint(name_words(value))) > _MOST


def could_be_staff_numbers(profile: Profile) -> bool:
    if not profile.whole or _named_like_amount(profile.name):
        return False
    close_together = profile.values[-1] - profile.values[0] < _STAFF_SPREAD * len(profile.values)
    return bool(close_together) or _are_issued_numbers(profile, _STAFF_DIGITS)


def never_meet(profile: Profile) -> bool:
    """For whole numbers that all differ: whether so many, this close together, would often be equal by chance."""
    values = np.asarray(profile.values, np.int64)
    possible = (values[-1] - values[0]) / np.gcd.reduce(np.diff(values))
    by_chance = len(values) ** 2 / (2 * possible)
    return bool(by_chance >= _FEWEST_MEETINGS) and not _named_like_amount(profile.name)


def once_a_period(rows: FrameRows, profile: Profile, periods: Sequence[str]) -> bool:
    """Whether two rows of one period hardly ever share a value, where by chance many would: a payroll's people."""
    most_periods = np.prod([float(len(rows.profile(name).values)) for name in periods])
    if profile.counts.max() > 2 * most_periods:
        return False
    value = rows.column(profile.name).coded()[0].astype(np.int64)
    period = np.zeros(rows.length, np.int64)
    for name in periods:
        period = joint_codes(period, rows.column(name).coded()[0].astype(np.int64) + 1)
    value, period = value[value >= 0], period[value >= 0]
    by_chance = _pairs(value) * _pairs(period) / _pairs(np.zeros_like(value))
    return by_chance >= _FEWEST_MEETINGS and _pairs(joint_codes(value, period)) <= _RARELY * by_chance


def _pairs(codes: np.ndarray) -> float:
    """How many pairs of rows have the same code."""
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1)) / 2


def _are_issued_numbers(profile: Profile, fewest_digits: int) -> bool:
    """Issued numbers are all about as long as each other, and unlike amounts are seldom round."""
    values = np.asarray(profile.values)
    if not profile.whole or len(values) < SEVERAL or _named_like_amount(profile.name):
        return False
    lower_quartile = values[len(values) // 4]
    equally_long = lower_quartile >= 10 ** (fewest_digits - 1) and values[-1] < 10 * lower_quartile
    return bool(equally_long and (values % 10 == 0).mean() < _MOST)


def _named_like_amount(name: str) -> bool:
    return not vocabulary.AMOUNTS.isdisjoint(name_words(name)) and not named_like_serial(name)


def _ends_in(name: str, words: frozenset[str]) -> bool:
    return not words.isdisjoint(name_words(name)[-1:])


def _examples(profile: Profile) -> list[str]:
    step = max(1, len(profile.values) // _EXAMPLES)
    return list(profile.values[::step].tolist())


def _share(profile: Profile, test: Callable[[str], object]) -> float:
    examples = _examples(profile)
    return sum(bool(test(example)) for example in examples) / max(len(examples), 1)
