"""An opened table and where it came from."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from fairlib.data.limits import check_width
from fairlib.data.rows import FrameRows, Rows
from fairlib.data.settings import ReadOptions

PREVIEW_ROWS = 100


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    rows: Rows
    preview: Callable[[], pd.DataFrame]
    sha256: Callable[[], str | None] = lambda: None
    detected: ReadOptions = field(default_factory=ReadOptions)
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    frame: pd.DataFrame | None = None  # unless the table stays in an engine

    def __post_init__(self) -> None:
        check_width(len(self.rows.names))


def frame_source(frame: pd.DataFrame, name: str = "DataFrame") -> Source:
    rows = FrameRows.of(frame)
    frame = frame.set_axis(rows.names, axis=1)
    return Source(name, rows, lambda: frame.head(PREVIEW_ROWS), frame=frame)
