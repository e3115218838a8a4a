"""An opened table and where it came from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import combinations
from typing import TYPE_CHECKING, Any, NoReturn

import pandas as pd

from fairlib.errors import InputError, quoted
from fairlib.io.options import ReadOptions, lasting
from fairlib.io.values import Reading
from fairlib.study.identifiers import named_like_period, once_a_period
from fairlib.study.kinds import UNANALYSED, could_be_people, detect_kind
from fairlib.study.settings import Kind
from fairlib.table.cache import cached
from fairlib.table.columns import Column
from fairlib.table.labels import distinct_names, to_label
from fairlib.table.limits import check_width
from fairlib.table.rows import MANY_ROWS, FrameRows, Rows

if TYPE_CHECKING:
    from fairlib.table.engines import EngineRows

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
    descriptions: Mapping[str, str] = field(default_factory=dict)  # column -> its label, such as a survey's question
    frame: pd.DataFrame | None = None  # unless the table stays in an engine
    unreadable: Mapping[str, Callable[[], InputError]] = field(default_factory=dict)  # `rows` raise this on their use

    def __post_init__(self) -> None:
        check_width(len(self.rows.names))

    def lasting_options(self, options: ReadOptions) -> dict[str, Any]:
        """The reading options that opened this table, in a form that fits another sheet or a later file."""
        return lasting(options, self.detected)

    def detected_kinds(self, names: Sequence[str], rows: Rows) -> dict[str, Kind]:
        """Kinds are those of the whole table, so that no filter turns an ID into a category."""
        obvious: dict[str, Kind | None] = {
            name: "text" if name in self.unreadable else _obvious_kind(self.rows, self, name) for name in names
        }
        periods = tuple(name for name in rows.names if named_like_period(name) and name not in self.unreadable)
        rows.at_hand().profiles([name for name in names if obvious[name] is None])  # in threads
        return {name: obvious[name] or _kind(rows, name, periods) for name in names}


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
def _kind(rows: Rows, name: str, periods: tuple[str, ...]) -> Kind:
    profile = rows.at_hand().profile(name)
    kind = detect_kind(profile, rows.length)
    if kind in UNANALYSED or rows.count_column is not None:
        return kind
    periods = periods[:_MOST_PERIOD_COLUMNS]
    if not periods or not could_be_people(profile):
        return kind
    calendars = [*combinations(periods, 1), *combinations(periods, 2)]  # such as a year and a month
    return "id" if any(once_a_period(rows.at_hand(), profile, calendar) for calendar in calendars) else kind


def frame_source(frame: pd.DataFrame, name: str = "DataFrame", reading: Reading | None = None) -> Source:
    names = distinct_names(map(to_label, frame.columns))
    frame = frame.set_axis(names, axis=1)  # a copy on write: later edits to the caller's frame do not reach it
    about = _about(reading or Reading(), (name for name, stored in frame.dtypes.items() if stored.kind == "m"))

    def encode(column: str) -> Column:
        if column in about["unreadable"]:
            raise about["unreadable"][column]()
        return Column.encode(column, frame[column])

    rows = FrameRows(names, len(frame), encode)
    return Source(name, rows, lambda: _as_text(frame.head(PREVIEW_ROWS)), frame=frame, **about)


def engine_source(name: str, rows: "EngineRows", reading: Reading) -> Source:
    about = _about(reading, rows.durations)
    rows = rows.read_with({column: partial(_refuse, refusal) for column, refusal in about["unreadable"].items()})
    return Source(name, rows, cache(lambda: rows.head(PREVIEW_ROWS)), **about)


def _about(reading: Reading, durations: Iterable[str]) -> dict[str, Any]:
    unreadable = {name: partial(_has_no_unit, name) for name in durations}
    notes = [*reading.notes, *(refusal().problem for refusal in unreadable.values())]
    return vars(reading) | {"notes": tuple(notes), "unreadable": {**reading.unreadable, **unreadable}}


def _has_no_unit(name: str) -> InputError:
    return InputError(f"{quoted(name)} holds lengths of time. To analyse it, make it a number of hours or days.")


def _refuse(refusal: Callable[[], InputError], _values: pd.Series) -> NoReturn:
    raise refusal()


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    """A categorical would carry the labels of all rows along."""
    return rows.astype(dict.fromkeys(rows.select_dtypes(["category", object]), "str"))
