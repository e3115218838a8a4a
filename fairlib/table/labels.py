"""How values are written as text, and when two spellings are the same label."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from fairlib.errors import InputError, listed, quoted

UNKNOWN = "(unknown)"
JOINER = " × "
FEW_NUMBERS = 20  # up to this many distinct numbers are levels of their own
MOST_MERGED_LABELS = 50_000  # a column with more holds IDs or free text, whose spellings do not matter
LONGEST_LABEL, _KEPT_START = 1000, 100

# In a column of numbers or dates, these stand for a blank.
BLANK_WORDS = frozenset(
    {"?", "??", "-", "--", "–", "—", ".", "..", "na", "n/a", "n.a", "nan", "nat", "null", "none", "missing", "unknown",
     "<na>", "\\n", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)  # fmt: skip

# In a protected column, these stand for a blank. NA and None can be groups.
NO_GROUP = {"?", "n/a", "#n/a", "nan", "null", "\\n", "<na>", "(blank)", "(null)", UNKNOWN}

_NOT_STATED = re.compile(
    r"\(unknown\)|unknown|invalid|un(disclosed|specified|reported|declared|stated|identified|answered|available)"
    r"|missing|refus(ed|al)( to .+)?|withheld|no (answer|response|data|information|reply)|non-?response|n/d|tbc|tbd"
    r"|(\w+ ){0,2}not (known|specified|stated|disclosed|reported|provided|available|given|recorded|answered|declared"
    r"|applicable|indicated|identified|collected|obtained|asked|supplied|entered|selected|sure)( .+)?"
    r"|(i )?(would )?((prefer|choose|chose|elect)(s|ed|red)? not|rather not)( .+)?"
    r"|(i )?(do|does|did)( not|n't) (wish|want|know|disclose|answer|respond|say|specify|declare|provide|report)( .+)?"
    r"|(i )?(do|does|did)( not|n't) (self[- ])?identify|(i )?declined?( .+)?|opt(ed)?[ -]out|information refused"
    r"|keine angaben?|k\. ?a|unbekannt|inconnue?|non (renseignée?|précisée?|communiquée?|dichiarato)|desconocid[oa]"
    r"|prefiero no .+|no (sabe|contesta|consta)|não (informad|declarad)[oa]|onbekend"
)
# What surveys and registers write in place of a number or a code.
_CODE_FOR_UNKNOWN = re.compile(r"-(1|[6-9]+)|7{3,}|8{3,}|9{2,}[6-9]")
_WHOLE_DECIMAL = re.compile(r"-?\d+\.0+")


def to_label(value: object) -> str:
    """Write a value as a group label.

    >>> to_label(1.0), to_label(0.25), to_label(" a ")
    ('1', '0.25', 'a')
    """
    text = str(value).strip()
    is_whole = not isinstance(value, str) and _WHOLE_DECIMAL.fullmatch(text)
    return str(int(text.partition(".")[0])) if is_whole else text  # int() also turns −0 into 0


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


def fold(text: str) -> str:
    """The key that all spellings of a label share: letter case, Unicode form, spaces and a closing period aside.

    >>> fold(" FEMALE.") == fold("Female"), fold("1.0") == fold("1")
    (True, True)
    """
    key = tidy(unicodedata.normalize("NFKC", text)).casefold()
    return key.partition(".")[0] if _WHOLE_DECIMAL.fullmatch(key) else key.removesuffix(".") or key


def shortened(label: str) -> str:
    """No chart or pattern copes with a label of pages. A fingerprint keeps those that start alike apart."""
    if len(label) <= LONGEST_LABEL:
        return label
    fingerprint = hashlib.sha256(fold(label).encode(errors="replace")).hexdigest()[:12]
    return f"{label[:_KEPT_START]}… ({fingerprint})"


def is_non_answer(label: str) -> bool:
    """Whether a label, or each of its alternatives, says only that no answer was given.

    >>> is_non_answer("I don’t wish to answer"), is_non_answer("Unknown/Not reported"), is_non_answer("Other/Unknown")
    (True, True, False)
    """
    key = fold(label).replace("’", "'").replace("_", " ")
    alternatives = re.split(r" ?/ ?| or |, ", key)
    return bool(_NOT_STATED.fullmatch(key)) or all(map(_NOT_STATED.fullmatch, alternatives))


def is_blank_word(word: str) -> bool:
    """Whether a word stands for a blank, among numbers or dates."""
    return fold(word) in BLANK_WORDS or set(word) == {"*"} or is_non_answer(word)


def looks_like_unknown_code(label: str) -> bool:
    return bool(_CODE_FOR_UNKNOWN.fullmatch(label))


def is_known(group: str) -> bool:
    """Whether a group's label, or each part of an intersection's, says who its people are.

    >>> is_known("Female × Other"), is_known("Female × Prefer not to say"), is_known(UNKNOWN)
    (True, False, False)
    """
    return not any(map(is_non_answer, group.split(JOINER)))


def commonest_spellings(spellings: Sequence[str], counts: Iterable[float]) -> tuple[list[str], dict[str, str]]:
    """Give each spelling its label, the commonest one with the same key; also say which were merged into which."""
    tidied = [tidy(spelling) for spelling in spellings]
    totals: dict[str, float] = {}
    for spelling, count in zip(tidied, counts, strict=True):
        totals[spelling] = totals.get(spelling, 0) + count
    winners: dict[str, str] = {}
    label_of = {s: winners.setdefault(fold(s), s) for s in sorted(totals, key=lambda s: (-totals[s], s))}
    return [label_of[s] for s in tidied], {s: label for s, label in label_of.items() if s != label}


def merge_note(column: str, merged: dict[str, str]) -> str:
    return (
        f"In {quoted(column)}, the spellings {listed(merged, 4)} count as {listed(dict.fromkeys(merged.values()), 4)}."
    )


def natural_order(label: str) -> list[str | int]:
    """Sort key that puts "grade 2" before "grade 10"."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d{1,18})", label.casefold()))]


def name_words(name: str) -> list[str]:
    """The words of a column name, whether written with spaces, underscores or capitals."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def find_name(wanted: str, names: Sequence[str], what: str = "column", where: str = "The table") -> str:
    """Find a column or group by its exact name, else by any spelling of it."""
    if wanted in names:
        return wanted
    matches = [name for name in names if fold(name) == fold(wanted)]
    if len(matches) == 1:
        return matches[0]
    close = matches or get_close_matches(wanted, names, 1)
    hint = f" Did you mean {listed(close)}?" if close else ""
    raise InputError(f"{where} has no {what} {quoted(wanted)}.{hint} Choose from {listed(names, 15)}.")


def absent(wanted: Iterable[str], labels: Iterable[str]) -> list[str]:
    """Those of the wanted values that are not among the labels, in any spelling."""
    keys = set(map(fold, labels))
    return [value for value in wanted if fold(value) not in keys]


def distinct_names(names: Iterable[str]) -> list[str]:
    """Name the unnamed columns and number the repeated ones.

    >>> distinct_names(["a", "", "a"])
    ['a', 'Column 2', 'a (2)']
    """
    given = [name or f"Column {position}" for position, name in enumerate(names, 1)]
    reserved, found = set(given), dict[str, None]()
    for name in given:
        unique, copy = name, 1
        while unique in found or (copy > 1 and unique in reserved):
            copy += 1
            unique = f"{name} ({copy})"
        found[unique] = None
    return list(found)
