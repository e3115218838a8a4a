"""What the formats that name and type their own columns have in common."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from fairlib.io.grid import Grid
from fairlib.io.options import ReadOptions
from fairlib.table.labels import distinct_names, tidy


@dataclass
class StoredGrid(Grid):
    descriptions: Mapping[str, str] = field(default_factory=dict)  # column -> its label, such as a survey's question


def column_names(written: Iterable[str]) -> list[str]:
    return distinct_names(map(tidy, written))


def stored_grid(
    names: Sequence[str], columns: Sequence[pa.Array], notes: list[str], encoding: str | None = None
) -> StoredGrid:
    cells = pa.table(list(columns), names=list(names))
    return StoredGrid(cells, lambda position: position + 1, ReadOptions(encoding=encoding), notes)


def whole_if_possible(numbers: pa.Array) -> pa.Array:
    """These formats store an ID or a count as a float."""
    try:
        return numbers.cast(pa.int64())
    except pa.ArrowInvalid:
        return numbers
