"""An opened table and where it came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import pandas as pd

from fairlib.io.options import ReadOptions
from fairlib.study.identifiers import named_like_period, once_a_period
from fairlib.study.kinds import UNANALYSED, could_be_people, detect_kind
from fairlib.study.settings import Kind
from fairlib.table.cache import cached
from fairlib.table.columns import Column
from fairlib.table.limits import check_width
from fairlib.table.rows import MANY_ROWS, FrameRows, Rows

PREVIEW_ROWS = 100
_MOST_PERIOD_COLUMNS = 4
_GLANCE, _SAMPLE, _NEARLY_ALL = 200, 20_000, 0.95


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    rows: Rows
    preview: Callable[[], pd.DataFrame]
    sha256: Callable[[], str | None] = lambda: None
    detected: ReadOptions = field(default_factory=ReadOptions)
    notes: tuple[str, ...] = ()
    quoted_in: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # note -> columns whose values it quotes
    sheets: tuple[str, ...] = ()
    frame: pd.DataFrame | None = None  # unless the table stays in an engine

    def __post_init__(self) -> None:
        check_width(len(self.rows.names))

    def detected_kinds(self, names: Sequence[str], rows: Rows) -> dict[str, Kind]:
        """Kinds are those of the whole table, so that no filter turns an ID into a category."""
        obvious = {name: _obvious_kind(self.rows, self, name) for name in names}
        rows.at_hand().profiles([name for name in names if obvious[name] is None])  # in threads
        return {name: obvious[name] or _kind(rows, name) for name in names}


@cached
def _obvious_kind(rows: Rows, source: Source, name: str) -> Kind | None:
    """Encoding millions of IDs takes longer than any analysis, and a sample in which none repeats tells them."""
    if source.frame is None or rows.length <= MANY_ROWS:
        return None
    column = source.frame[name]
    if not pd.api.types.is_string_dtype(column.dtype):
        return None
    if column.iloc[:_GLANCE].astype("str").nunique() < _NEARLY_ALL * _GLANCE:
        return None
    sample = column.iloc[:: len(column) // _SAMPLE]
    profile = Column.encode(name, sample).profile(None)
    return detect_kind(profile) if profile.holds == "text" and len(profile.values) > _NEARLY_ALL * len(sample) else None


@cached
def _kind(rows: Rows, name: str) -> Kind:
    profile = rows.at_hand().profile(name)
    kind = detect_kind(profile, rows.length)
    if kind in UNANALYSED or rows.count_column is not None:
        return kind
    periods = [name for name in rows.names if named_like_period(name)][:_MOST_PERIOD_COLUMNS]
    if not periods or not could_be_people(profile):
        return kind
    calendars = [*combinations(periods, 1), *combinations(periods, 2)]  # such as a year and a month
    return "id" if any(once_a_period(rows.at_hand(), profile, calendar) for calendar in calendars) else kind


def frame_source(frame: pd.DataFrame, name: str = "DataFrame") -> Source:
    rows = FrameRows.of(frame)
    frame = frame.set_axis(rows.names, axis=1)
    return Source(name, rows, lambda: _as_text(frame.head(PREVIEW_ROWS)), frame=frame)


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    """A categorical would carry the labels of all rows along."""
    return rows.astype(dict.fromkeys(rows.select_dtypes(["category", object]), "str"))
