"""Whether an outcome helps or harms the person, as far as its values and its column's name say."""

from collections.abc import Sequence

from fairlib.table.labels import fold, name_words

HARMS = {
    "default", "defaulted", "recid", "deny", "denied", "denial", "reject", "rejected", "declined", "refused", "failed",
    "fail", "flagged", "fraud", "arrested", "terminated", "dismissed", "fired", "attrition", "bad", "unsuccessful",
}  # fmt: skip
BENEFITS = {
    "hired", "hire", "selected", "approved", "accepted", "admit", "admitted", "promoted", "offer", "offered", "granted",
    "passed", "pass", "shortlisted", "originated", "good", "successful",
}  # fmt: skip
PAY = {"salary", "pay", "wage", "wages", "earnings", "compensation", "gehalt", "salaire", "salario"}
YES = {"yes", "y", "true", "1", "oui", "ja", "sí", "si"}
_NO = {"no", "n", "false", "0", "non", "nein"}
_NEGATIONS = {"no", "not", "non", "never"}
_EARNINGS = PAY | {"income", "bonus", "lwage", "lnwage", "logwage", "lsalary"}
_NO_EARNINGS = {"to", "ratio", "debt", "tax", "cut", "loss", "gap", "low", "late", "delay", "deduction", "status"}
_ILLNESSES = {
    "diabetes", "diabetic", "cancer", "asthma", "stroke", "hypertension", "obese", "obesity", "depression", "disease",
    "illness", "died", "dead", "death", "deceased", "mortality",
}  # fmt: skip
_ILLNESS_QUALIFIERS = {"has", "had", "is", "ever", "diagnosed", "heart", "chronic"}


def reads_as_harm(text: str) -> bool | None:
    """Whether a value or a name says that the person is harmed; None if it does not say.

    >>> reads_as_harm("Rejected"), reads_as_harm("Not hired"), reads_as_harm("no default"), reads_as_harm("yes")
    (True, True, False, None)
    """
    words = set(name_words(text))
    harms, benefits = bool(words & HARMS), bool(words & BENEFITS)
    return None if harms == benefits else harms != bool(words & _NEGATIONS)


def suggest_adverse(name: str, positive: Sequence[str]) -> bool | None:
    """Whether these values of this column, or with none a higher number, harm the person; None where nothing says.

    >>> suggest_adverse("hired", ["no"]), suggest_adverse("income", [">50K"]), suggest_adverse("hired", ["2"])
    (True, False, None)
    """
    said = {reads_as_harm(value) for value in positive} - {None}
    if said:
        return said == {True}
    values, by_name = set(map(fold, positive)), _name_reads_as_harm(name)
    if by_name is None:
        return None
    if all(value in YES or value.startswith(">") for value in values):
        return by_name
    if all(value in _NO or value.startswith("<") for value in values):
        return not by_name
    return None  # a code such as 2 is yes in some files and no in others


def _name_reads_as_harm(name: str) -> bool | None:
    words = set(name_words(name))
    illnesses = words - _ILLNESS_QUALIFIERS
    if illnesses and illnesses <= _ILLNESSES:  # the whole name: "cancer_screening" and "no_diabetes" are no harms
        return True
    if words & _EARNINGS and not words & (_NO_EARNINGS | _NEGATIONS | HARMS):
        return False
    return reads_as_harm(name)
