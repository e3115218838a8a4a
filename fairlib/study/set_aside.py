"""A few people who are left out of what is shown, so that no total gives their outcomes away."""

from collections.abc import Mapping
from dataclasses import dataclass

from fairlib.errors import plainly
from fairlib.table.cuts import Cut
from fairlib.table.labels import UNKNOWN
from fairlib.table.rows import Levels

_MOST_NAMED = 3


@dataclass(frozen=True)
class SetAside:
    """Those who are in one of these groups of each of these protected columns.

    >>> str(SetAside((("sex", (UNKNOWN,)), ("race", ("Asian", "Black")))))
    'sex is unknown and race is Asian or Black'
    """

    groups: tuple[tuple[str, tuple[str, ...]], ...]

    def __str__(self) -> str:
        return " and ".join(f"{plainly(column)} is {_one_of(groups)}" for column, groups in self.groups)

    def levels(self, cuts: Mapping[str, Cut]) -> Levels:
        """Nothing if a column is no longer protected."""
        if not all(column in cuts for column, _ in self.groups):
            return ()
        return tuple(
            (cuts[column], tuple(level for level, name in enumerate(cuts[column].level_names) if name in groups))
            for column, groups in self.groups
        )


def _one_of(groups: tuple[str, ...]) -> str:
    if len(groups) > _MOST_NAMED:
        return f"one of {len(groups):,} groups"
    return " or ".join("unknown" if group == UNKNOWN else plainly(group) for group in groups)
