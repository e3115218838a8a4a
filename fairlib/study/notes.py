"""Something that was skipped, merged or assumed."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Note:
    kind: Literal["warning", "offer", "choice", "reading"]
    columns: tuple[str, ...]  # those whose values the text quotes; a report has it only if all of them are analysed
    text: str
