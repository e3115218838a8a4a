"""Rows that stay in DuckDB, polars or Spark.

The engine only groups and counts. Its small result becomes FrameRows, so labels, bands and every statistic
go through the same code as a table in memory.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from fairlib.errors import InputError, quoted
from fairlib.stats.sums import PEOPLE, WEIGHT, powers, weighted
from fairlib.table.cache import cached
from fairlib.table.columns import Column, Profile
from fairlib.table.cuts import Cut, between
from fairlib.table.labels import distinct_names, to_label
from fairlib.table.limits import check_limit
from fairlib.table.rows import Axis, FrameRows, Levels, Rows, Summed, Tally, Weighing

SAMPLE_ROWS = 250_000
_HEAD_ROWS = 100_000
_MOST_LISTED_VALUES = 500_000
_MOST_CLUSTERS = 2_000_000
_PEOPLE = "fairlib_people"


class EngineRows(Rows):
    """The engine's columns are numbered, since Spark reads a dot in a name as a path, and polars ^a$ as a pattern."""

    def __init__(self, frame: nw.LazyFrame[Any], names: list[str], count_column: str | None = None) -> None:
        super().__init__(names, count_column, SAMPLE_ROWS)
        self._frame, self._schema = frame, dict(zip(names, frame.collect_schema().dtypes(), strict=True))
        self._columns = dict(zip(names, map(nw.col, _numbered(len(names))), strict=True))
        self._readers: dict[str, Callable[[pd.Series], pd.Series]] = {}

    @classmethod
    def of(cls, native: Any, names: list[str] | None = None) -> "EngineRows":
        try:
            frame = nw.from_native(native).lazy()
        except TypeError:
            raise InputError(
                f"A {type(native).__name__} is not a table. Pass a file's path, a pandas or polars frame, "
                "a DuckDB relation or a Spark DataFrame."
            ) from None
        stored = frame.collect_schema()
        numbered = _numbered(len(stored))
        if frame.implementation.is_spark_like():  # it would hand times over in UTC, and not as its clock shows them
            times = [name for name, dtype in zip(numbered, stored.dtypes(), strict=True) if dtype == nw.Datetime]
            frame = nw.from_native(frame.to_native().toDF(*numbered))
            frame = frame.with_columns(nw.col(*times).cast(nw.Datetime("us"))) if times else frame
        else:
            frame = frame.rename(dict(zip(stored.names(), numbered, strict=True)))
        return cls(frame, names or distinct_names(map(to_label, stored.names())))

    @property
    def types(self) -> Mapping[str, nw.dtypes.DType]:
        return self._schema

    @property
    def durations(self) -> list[str]:
        return [name for name, dtype in self._schema.items() if dtype == nw.Duration]

    def spellings(self, name: str, most: int) -> tuple[pd.Series, np.ndarray]:
        found = self._group({name: self._value(name)}, most=most).sort_values(name)
        return found[name], found[_PEOPLE].to_numpy(np.int64)

    def blanked(self, pattern: str, numbers: Sequence[float]) -> "EngineRows":
        """These rows, with a blank for each of the numbers and for text that matches the pattern."""
        changed = {}
        for stored, (name, dtype) in zip(_numbered(len(self.names)), self._schema.items(), strict=True):
            if dtype.is_numeric() and numbers:
                blank = self._value(name).cast(nw.Float64).is_in(numbers)
            elif dtype in (nw.String, nw.Categorical, nw.Enum, nw.Boolean, nw.Date, nw.Datetime):
                blank = self._value(name).cast(nw.String).str.contains(pattern)
            else:
                continue
            changed[stored] = nw.when(~blank).then(self._columns[name])
        return self._with(self._frame.with_columns(**changed) if changed else self._frame)

    def read_with(self, readers: Mapping[str, Callable[[pd.Series], pd.Series]]) -> "EngineRows":
        """These rows, whose text in some columns stands for values. It is read once the engine has grouped it."""
        rows = self._sharing(self._with(self._frame))
        rows._readers |= readers
        return rows

    def _with(self, frame: nw.LazyFrame[Any], count_column: str | None = None) -> "EngineRows":
        rows = EngineRows(frame, self.names, count_column or self.count_column)
        rows._readers |= self._readers
        return rows

    def _read(self, name: str, stored: pd.Series) -> pd.Series:
        return self._readers[name](stored) if name in self._readers else stored

    @property
    @cached
    def length(self) -> int:
        return int(_collect(self._frame.select(nw.len())).iloc[0, 0])

    def head(self, rows: int) -> pd.DataFrame:
        return _collect(self._frame.head(rows)).set_axis(self.names, axis=1)

    def at_hand(self) -> FrameRows:
        return self.sample(SAMPLE_ROWS)

    @cached
    def profile_at_hand(self, name: str) -> Profile:
        if self.count_column is not None:
            return self.at_hand().profile(name)
        drawn = _collect(self._drawn().select(self._columns[name])).iloc[:, 0]
        return Column.encode(name, self._read(name, drawn)).profile(None)

    def count(self, *axes: Axis) -> np.ndarray:
        return FrameRows.of(self._grouped(sum(axes, ())), _PEOPLE).count(*axes)

    def median(self, name: str) -> float:
        """Exact: a sample brackets the median, and the engine lists only the values inside the bracket."""
        if self._values(name) is not None:
            return super().median(name)
        guide = self.profile(name)
        low, high = (guide.value_at(share * guide.counts.sum()) for share in (0.49, 0.51))
        under, rest, _ = self.count((between(name, low),))
        middle = FrameRows.of(self._where(between(name, low, high), (1,))._group({name: self._value(name)}), _PEOPLE)
        ranks = np.array([under + rest - 1, under + rest]) // 2 - under
        if ranks[0] < 0 or ranks[1] >= middle.people:
            raise InputError(f"The rows' counts are too uneven to find the median of “{name}”. Set a cutoff.")
        return float(np.mean([middle.profile(name).value_at(rank) for rank in ranks]))

    def _value(self, name: str) -> nw.Expr:
        """The column, with numbers as Column.encode would hold them."""
        column, dtype = self._columns[name], self._schema[name]
        if dtype == nw.Datetime:
            return column.dt.date()
        if dtype.is_nested():
            if self._frame.implementation.is_polars():
                raise InputError(f"{quoted(name)} holds lists, which polars cannot count. Drop that column first.")
            return column.cast(nw.String)
        if dtype.is_integer() or not dtype.is_numeric():
            return column
        number = (column.cast(nw.String) if dtype == nw.Float32 else column).cast(nw.Float64)
        return nw.when(number.is_finite()).then(number)

    def _band(self, name: str, edges: tuple[float, ...]) -> nw.Expr:
        value = self._value(name)
        passed = [(value >= edge).cast(nw.Int32) for edge in edges] or [(value != value).cast(nw.Int32)]
        return reduce(operator.add, passed)

    def _group(self, keys: dict[str, nw.Expr], terms: Sequence[nw.Expr] = (), most: int | None = None) -> pd.DataFrame:
        weight = nw.lit(1, nw.Int64) if self.count_column is None else self._columns[self.count_column].cast(nw.Int64)
        sums = zip(_numbered(len(terms), "fairlib_sum"), terms, strict=True)
        amounts = {_PEOPLE: weight} | {name: term * weight for name, term in sums}
        keys = keys or {"fairlib_all": nw.lit(0)}
        by = dict(zip(_numbered(len(keys), "key"), keys.values(), strict=True))
        narrow = self._frame.with_columns(**by, **amounts).select(*by, *amounts)
        grouped = narrow.group_by(*by).agg(nw.col(*amounts).sum().cast(nw.Float64))
        return _collect(grouped if most is None else grouped.head(most)).set_axis([*keys, *amounts], axis=1)

    def _grouped(self, cuts: Axis, terms: Sequence[nw.Expr] = (), by_value: Sequence[str] = ()) -> pd.DataFrame:
        """Group by each column's values, or by its bands, each then written as its lowest value."""
        raw = {cut.column for cut in cuts if not self._bands_in_engine(cut)} | set(by_value)
        edges: dict[str, tuple[float, ...]] = {}
        for cut in cuts:
            if cut.column not in raw:
                edges[cut.column] = tuple(sorted({*edges.get(cut.column, ()), *cut.breaks}))
        keys = {name: self._value(name) for name in raw} | {name: self._band(name, e) for name, e in edges.items()}
        grouped = self._group(keys, terms)
        for name in raw:
            grouped[name] = self._read(name, grouped[name])
        for name, starts in edges.items():
            lowest = np.array([np.finfo(float).min, *starts, np.nan])
            grouped[name] = lowest[grouped[name].fillna(-1).to_numpy(int)]
        return grouped

    def _bands_in_engine(self, cut: Cut) -> bool:
        return cut.edges is not None and self._schema[cut.column].is_numeric()

    @cached
    def _values(self, name: str) -> pd.DataFrame | None:
        """Each distinct value with its people, unless there are too many to list."""
        head = _collect(self._frame.select(value=self._value(name)).head(_HEAD_ROWS))
        if len(head) == _HEAD_ROWS and head["value"].nunique() > _HEAD_ROWS / 2:
            return None
        values = self._group({name: self._value(name)}, most=_MOST_LISTED_VALUES + 1)
        values[name] = self._read(name, values[name])
        return values.sort_values(name) if len(values) <= _MOST_LISTED_VALUES else None

    def _profile(self, name: str) -> Profile:
        values = self._values(name)
        return (self.at_hand() if values is None else FrameRows.of(values, _PEOPLE)).profile(name)

    @cached
    def _check_clusters(self, name: str) -> bool:
        found = len(self._group({name: self._value(name)}, most=_MOST_CLUSTERS + 1))
        check_limit(found, _MOST_CLUSTERS, "clusters on an engine", f"Use a sample of the clusters in {quoted(name)}.")
        return True

    def _tally(self, cuts: Axis, y: Summed | None, x: Summed | None, by: Weighing | None) -> Tally:
        weight, cluster = by or Weighing()
        apart = [cluster] if cluster and self._check_clusters(cluster) else []
        numbers = [*(y.columns if y else ()), *([weight] if weight else ())]
        if not all(self._schema[name].is_numeric() for name in numbers):  # numbers stored as text
            grouped = self._grouped(cuts, by_value=[*numbers, *(x.columns if x else ()), *apart])
            return FrameRows.of(grouped, _PEOPLE).tally(cuts, y, x, by)
        x_in_engine = x if x and self._schema[x.column].is_numeric() else None
        terms = powers(y and self._offsets(y), x_in_engine and self._offsets(x_in_engine))
        if weight:
            terms = weighted(terms, self._value(weight).cast(nw.Float64))
        grouped = self._grouped(cuts, list(terms.values()), [*([x.column] if x and not x_in_engine else []), *apart])
        rows = FrameRows.of(grouped, _PEOPLE)
        stored = (_PEOPLE, *_numbered(len(terms), "fairlib_sum"))
        amounts = {name: grouped[own].to_numpy(float) for name, own in zip((PEOPLE, *terms), stored, strict=True)}
        if x and not x_in_engine:  # dates or text, each value of which now has rows of its own
            offsets = rows.offsets(x)
            amounts |= {
                name: amounts.get(WEIGHT, amounts[PEOPLE]) * term for name, term in powers(None, offsets).items()
            }
            if y:
                amounts["xy"] = amounts["y"] * offsets
        return rows.add_up(cuts, amounts, cluster)

    def _offsets(self, summed: Summed) -> nw.Expr:
        values = self._value(summed.column).cast(nw.Float64)
        if summed.minus is not None:
            values = (values - self._value(summed.minus).cast(nw.Float64)).round(summed.decimals)
        return (values.abs() if summed.absolute else values) - summed.centre

    def _in_levels(self, cut: Cut, levels: tuple[int, ...]) -> nw.Expr:
        if self._bands_in_engine(cut):
            key = self._band(cut.column, cut.breaks)
            lowest = Column(cut.column, "number", np.array([np.finfo(float).min, *cut.breaks]))
            kept = np.flatnonzero(np.isin(cut.apply(lowest), levels)).tolist()
        else:
            key = self._value(cut.column)
            values = self._group({cut.column: key})[cut.column].dropna()
            values = values[np.isin(cut.apply(Column.encode(cut.column, self._read(cut.column, values))), levels)]
            kept = (values.dt.date if self._schema[cut.column] in (nw.Date, nw.Datetime) else values).tolist()
        wanted = key.is_in(kept) & ~key.is_null() if kept else key.is_null() & ~key.is_null()
        return wanted | key.is_null() if cut.level_of_empty in levels else wanted

    def _where(self, cut: Cut, levels: tuple[int, ...]) -> "EngineRows":
        return self._with(self._frame.filter(self._in_levels(cut, levels)))

    def _without(self, levels: Levels) -> "EngineRows":
        left_out = nw.all_horizontal(*(self._in_levels(cut, own) for cut, own in levels), ignore_nulls=False)
        return self._with(self._frame.filter(~left_out))

    def _relabelled(self, name: str, label: str, where: Cut) -> "EngineRows":
        labels = (
            nw.when(self._in_levels(where, (1,))).then(nw.lit(label)).otherwise(self._columns[name].cast(nw.String))
        )
        stored_name = _numbered(len(self.names))[self.names.index(name)]
        rows = self._with(self._frame.with_columns(labels.alias(stored_name)))
        rows._readers.pop(name, None)  # it now holds labels
        return rows

    def _counted_by(self, name: str) -> "EngineRows":
        if name in self._readers:
            written = self.spellings(name, _MOST_LISTED_VALUES)[0].astype("str")
            if not written.str.fullmatch(r"\d+").all():  # the engine itself adds these up
                raise InputError(f"The count column {quoted(name)} is stored as text. Store it as whole numbers.")
        return self._with(self._frame, name)

    def _drawn(self) -> nw.LazyFrame[Any]:
        if self.length <= SAMPLE_ROWS:
            return self._frame
        return nw.from_native(_thinned(self._frame, SAMPLE_ROWS / self.length))

    def _sample(self, most: int, seed: int) -> FrameRows:
        if most < SAMPLE_ROWS:  # one pass over the data serves every smaller sample
            return self.at_hand().sample(most, seed)
        drawn = _collect(self._drawn()).set_axis(self.names, axis=1)
        rows = FrameRows(self.names, len(drawn), lambda name: Column.encode(name, self._read(name, drawn[name])))
        rows.nbytes *= len(self.names)  # it holds every column
        return (rows if self.count_column is None else rows.counted_by(self.count_column)).sample(most, seed)


def _numbered(count: int, stem: str = "column") -> list[str]:
    return [f"{stem}_{position}" for position in range(count)]


def _thinned(frame: nw.LazyFrame[Any], share: float) -> Any:
    """A repeatable sample. narwhals cannot sample lazy frames, so each engine does it its own way."""
    native, scale = frame.to_native(), 1 << 32
    if frame.implementation.is_duckdb():  # its own sampling changes with the threads' timing
        numbered = native.project("*, hash(row_number() OVER ()) AS fairlib_draw")
        return numbered.filter(f"fairlib_draw % {scale} < {int(share * scale)}").project("* EXCLUDE (fairlib_draw)")
    if frame.implementation.is_polars():
        draw = nw.get_native_namespace(frame).col("fairlib_draw").hash(0) % scale
        return native.with_row_index("fairlib_draw").filter(draw < int(share * scale)).drop("fairlib_draw")
    return native.sample(fraction=share, seed=0)


def _collect(frame: nw.LazyFrame[Any]) -> pd.DataFrame:
    try:
        table = frame.collect(backend="pyarrow").to_native()
    except Exception as error:  # each engine has its own errors, and reads the files only now
        cause = str(error).strip().partition("\n")[0]  # the query follows
        raise InputError(f"The table could not be read: {cause}") from error
    return table.to_pandas(date_as_object=False)
