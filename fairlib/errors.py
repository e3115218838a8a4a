"""The one error that users see, and the helpers that word it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")
_ONE_NAME = re.compile(r"[\w<>=≤≥$€£+−.%/&'-]+( [\w<>=≤≥$€£+−%/&'-]+){0,3}(?<!\.)")
_PART_OF_A_SENTENCE = {"a", "an", "the", "it", "is", "not", "all", "any", "none", "nobody", "everyone", "other", "same"}
_LONGEST_PLAIN = 40


class InputError(ValueError):
    """Bad input. The message names the column or row, what was found and what to do.

    `remedies` maps a description of each possible fix to the settings that apply it,
    which the app offers as buttons and the command line as options.
    """

    def __init__(self, problem: str, remedies: Mapping[str, Mapping[str, Any]] | None = None) -> None:
        self.problem = problem
        self.remedies = dict(remedies or {})
        fixes = [
            f"{action}: {', '.join(f'{key}={value!r}' for key, value in change.items())}."
            for action, change in self.remedies.items()
        ]
        super().__init__(" ".join([problem, *fixes]))


class IsSettings(InputError):
    """A settings file was given in place of a table."""


def quoted(value: object) -> str:
    text = str(value)
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def plainly(value: object) -> str:
    """A name in a sentence. It has quotation marks only where it could be read as part of that sentence.

    >>> plainly("pass_bar"), plainly(">50K"), plainly("none"), plainly("Yes, twice"), plainly("not hired")
    ('pass_bar', '>50K', '“none”', '“Yes, twice”', '“not hired”')
    """
    text = str(value)
    stands_out = _ONE_NAME.fullmatch(text) and not _PART_OF_A_SENTENCE & set(text.split())
    return text if stands_out and len(text) <= _LONGEST_PLAIN else quoted(text)


def listed(values: Iterable[object], most: int = 8) -> str:
    values = list(values)
    shown = ", ".join(map(quoted, values[:most]))
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


def choose(what: str, name: str, choices: Mapping[str, T]) -> T:
    """Look a name up in a registry, or say which names there are."""
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"There is no {what} {quoted(name)}. Choose one of {listed(choices, 20)}.")
    return choices[name]
