"""Who is behind a figure: who is in, who is out and why. Pages, pictures, CSVs and reports all say it from here."""

from dataclasses import dataclass, replace
from typing import Self

Reasons = tuple[tuple[int, str], ...]  # how many people, and words that follow that number


@dataclass(frozen=True)
class People:
    """
    >>> str(People(100).without(20, "with no “pay”").apart(3, "of unknown sex"))
    'Counted: 80 of the 100 people read. Left out: 20 with no “pay”. Not compared: 3 of unknown sex.'
    """

    read: int
    left_out: Reasons = ()
    not_compared: Reasons = ()  # counted and shown, but in no gap or ratio
    rules: tuple[str, ...] = ()  # sentences on what else the figure rests on, such as a threshold
    name: str = ""  # the filters and threshold in a few words, for a file's name
    design: str = ""  # any weights, strata and clusters

    @property
    def counted(self) -> int:
        return self.read - sum(people for people, _ in self.left_out)

    def without(self, people: float, reason: str) -> Self:
        return replace(self, left_out=(*self.left_out, (int(people), reason))) if people > 0 else self

    def apart(self, people: float, reason: str) -> Self:
        return replace(self, not_compared=(*self.not_compared, (int(people), reason))) if people > 0 else self

    def sampled(self, used: float) -> Self:
        return self.without(self.counted - used, "outside a seeded sample")

    def under(self, rule: str, name: str = "") -> Self:
        return replace(self, rules=(*self.rules, rule)).named(name)

    def named(self, name: str) -> Self:
        return replace(self, name=f"{name} {self.name}".strip())

    def __str__(self) -> str:
        everyone = "the 1 person" if self.read == 1 else f"{'the' if self.left_out else 'all'} {self.read:,} people"
        parts = [f"Counted: {self.counted:,} of {everyone} read." if self.left_out else f"Counted: {everyone} read."]
        for heading, reasons in (("Left out", self.left_out), ("Not compared", self.not_compared)):
            if reasons:
                parts.append(f"{heading}: {'; '.join(f'{people:,} {reason}' for people, reason in reasons)}.")
        return " ".join(filter(None, [*parts, self.design, *self.rules]))
