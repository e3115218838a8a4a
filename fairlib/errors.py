"""The one error that users see, and the helpers that word it."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")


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


def listed(values: Iterable[object], most: int = 8) -> str:
    values = list(values)
    shown = ", ".join(map(quoted, values[:most]))
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


def choose(what: str, name: str, choices: Mapping[str, T]) -> T:
    """Look a name up in a registry, or say which names there are."""
    if not isinstance(name, str) or name not in choices:
        raise InputError(f"There is no {what} {quoted(name)}. Choose one of {listed(choices, 20)}.")
    return choices[name]
