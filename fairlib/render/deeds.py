"""Words for an outcome that the user has not named, where its value or its column already says what happened."""

from fairlib.study.direction import YES
from fairlib.study.roles import Outcome
from fairlib.table.labels import fold, name_words

_DONE_TO_THEM = {
    "hired", "selected", "approved", "admitted", "promoted", "shortlisted", "interviewed", "denied", "rejected",
    "flagged", "arrested", "released", "convicted", "terminated", "dismissed", "fired",
}  # fmt: skip
_DONE_BY_THEM = {"passed", "failed", "defaulted", "survived", "died", "graduated", "reoffended"}
_HELPERS = {"is", "was", "has", "got"}


def deed(outcome: Outcome) -> str:
    """Such as "were hired". Only a single word counts: "hired_by_referral" or "Not hired" would be misread."""
    if len(outcome.positive) != 1:
        return ""
    (value,) = outcome.positive
    said = name_words(outcome.column if fold(value) in YES else value)
    word = " ".join(part for part in said if part not in _HELPERS)
    if word in _DONE_TO_THEM:
        return f"were {word}"
    return word if word in _DONE_BY_THEM else ""
