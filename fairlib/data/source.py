"""An opened table and where it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

import pandas as pd

from fairlib.data.columns import Column, Profile
from fairlib.data.identifiers import named_like_period, once_a_period
from fairlib.data.kinds import UNANALYSED, could_be_people, detect_kind
from fairlib.data.limits import check_width
from fairlib.data.rows import MANY_ROWS, FrameRows, Rows
from fairlib.data.settings import Kind, ReadOptions

PREVIEW_ROWS = 100
_MOST_PERIOD_COLUMNS = 4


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

    def detected_kinds(self, names: Sequence[str], rows: Rows) -> dict[str, Kind]:
        """Kinds are those of the whole table, so that no filter turns an ID into a category."""
        obvious = {name: rows.remember(("obvious", name), partial(self._obvious_kind, name)) for name in names}
        profiles = rows.at_hand().profiles([name for name in names if obvious[name] is None])
        found = {p.name: rows.remember(("kind", p.name), partial(_kind, p, rows)) for p in profiles}
        return {name: obvious[name] or found[name] for name in names}

    def _obvious_kind(self, name: str) -> Kind | None:
        """Encoding millions of IDs takes longer than any analysis, and a sample in which none repeats tells them."""
        if (
            self.frame is None
            or len(self.frame) <= MANY_ROWS
            or not pd.api.types.is_string_dtype(self.frame[name].dtype)
        ):
            return None
        column = self.frame[name]
        if column.iloc[:200].astype("str").nunique() < 190:
            return None
        sample = column.iloc[:: len(column) // 20_000]
        profile = Column.encode(name, sample).profile(None)
        return detect_kind(profile) if profile.holds == "text" and len(profile.values) > 0.95 * len(sample) else None


def _kind(profile: Profile, rows: Rows) -> Kind:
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
