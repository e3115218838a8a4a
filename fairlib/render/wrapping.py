"""Fit users' text to the room that a chart has for it, the same way in both renderers."""

import math
import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple
from unicodedata import east_asian_width

_LONGEST_WORD = 45  # anything longer is a code, or a script without spaces, and may break anywhere
_WORD = re.compile(rf"[^ _]{{1,{_LONGEST_WORD}}}_? ?|_ ?")
_MOST_STEPS, _MOST_COLUMNS = 12, 70  # labels along an axis
_CROWDED_ROWS = 45


class Room(NamedTuple):
    width: int  # in letters
    lines: int


BAR = Room(34, 4)
NOTE = Room(80, 1)
LEGEND = Room(45, 3)
POINT = Room(24, 3)
AXIS_TITLE = Room(48, 3)
STEP = Room(10, 4)
CELL = Room(42, 2)
CROWDED_CELL = Room(70, 1)
FEW_COLUMNS = Room(22, 4)


def wrapped(text: str, room: Room) -> list[str]:
    """Lines that break between words. Whole words are left out of the middle, as the end often tells labels apart.

    >>> wrapped("one two three four five six", Room(10, 2))
    ['one two', '…five six']
    """
    text = " ".join(text.split())
    if length(text) <= room.width:
        return [text]
    words = _words(text, room.width)
    lines = _filled(words, room.width)
    if len(lines) <= room.lines:
        return [_joined(line) for line in lines]
    if room.lines == 1:
        half = room.width // 2
        return [f"{_joined(_filled(words, half)[0])} {_ending(words, half)}"]
    return [*map(_joined, lines[: room.lines - 1]), _ending(words, room.width)]


def length(text: str) -> int:
    """In Latin letters; a Chinese character is as wide as two."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def steps(labels: Sequence[str]) -> dict[int, list[str]]:
    """The labels under a line chart, by position."""
    return _thinned(labels, _MOST_STEPS, STEP)


def is_crowded(labels: Sequence[str]) -> bool:
    """Whether a heatmap with these rows or columns needs small type."""
    return len(labels) > _CROWDED_ROWS


def heatmap_rows(labels: Sequence[str]) -> dict[int, list[str]]:
    room = CROWDED_CELL if is_crowded(labels) else CELL
    return {at: wrapped(label, room) for at, label in enumerate(labels)}


def heatmap_columns(labels: Sequence[str]) -> dict[int, list[str]]:
    if len(labels) <= 4:
        return _thinned(labels, _MOST_COLUMNS, FEW_COLUMNS)
    return _thinned(labels, _MOST_COLUMNS, CELL if len(labels) <= 9 else CROWDED_CELL)


def _thinned(labels: Sequence[str], most: int, room: Room) -> dict[int, list[str]]:
    every = math.ceil(len(labels) / most) or 1
    return {at: wrapped(labels[at], room) for at in range(0, len(labels), every)}


def _words(text: str, width: int) -> list[str]:
    """Each with the space or underscore after it."""
    words = []
    for word in chain.from_iterable(_parts(word, width) for word in re.findall(r"\S+ ?", text)):
        unspaced = length(word) > len(word) or len(word.rstrip("_ ")) == _LONGEST_WORD
        words += list(word) if unspaced and length(word) > width else [word]
    return words


def _parts(word: str, width: int) -> list[str]:
    """A name such as loan_amount breaks at an underscore only if it must."""
    return [word] if length(word) <= min(width, _LONGEST_WORD) else _WORD.findall(word)


def _filled(words: Sequence[str], width: int) -> list[list[str]]:
    lines: list[list[str]] = [[]]
    used = 0
    for word in words:
        if lines[-1] and used + length(word.rstrip()) > width:
            lines.append([])
            used = 0
        lines[-1].append(word)
        used += length(word)
    return lines


def _ending(words: Sequence[str], width: int) -> str:
    last = _filled(words[::-1], width - 1)[0]
    return "…" + _joined(last[::-1])


def _joined(words: Sequence[str]) -> str:
    return "".join(words).strip()
