"""SPSS, Stata and SAS files to a Grid, with their labels and declared missing values."""

import io
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fairlib.errors import InputError, listed, quoted
from fairlib.io.grid import Grid
from fairlib.io.options import ReadOptions
from fairlib.io.stored import column_names, stored_grid, whole_if_possible
from fairlib.table.labels import is_non_answer, looks_like_unknown_code, tidy, to_label
from fairlib.table.limits import MAX_BYTES, MAX_CELLS, check_limit, check_width

_FEWER = "Save the variables that you need, or export the table as CSV."
_NOTHING = re.compile(r"(?i)(no|none|zero|never|nothing|under|less|fewer|below)\b")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
Labels = Mapping[Any, str]


def read_labelled(reader: str, content: bytes, options: ReadOptions) -> Grid:
    """`reader` names one of pyreadstat's functions, which give declared missing values as blanks."""
    frame, about = _read(reader, content, options.encoding)
    names = column_names(about.column_names)
    columns, notes = [], list[str]()
    for name, variable in zip(names, about.column_names, strict=True):
        values = _values(frame[variable], about.readstat_variable_types[variable])
        columns.append(_with_labels(name, values, about.variable_value_labels.get(variable, {}), notes))
    if declared := [name for name, ranges in about.missing_ranges.items() if ranges]:
        notes.append(f"The values that the file declares missing count as blank in {listed(declared, 4)}.")
    grid = stored_grid(names, columns, notes, options.encoding)
    labels = zip(names, about.column_labels, strict=True)
    grid.descriptions = {name: tidy(label) for name, label in labels if label and tidy(label) not in ("", name)}
    return grid


def _read(reader: str, content: bytes, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    import pyreadstat  # slow to import, and only needed here

    def read(**how: Any) -> tuple[pd.DataFrame, Any]:
        return getattr(pyreadstat, reader)(io.BytesIO(content), encoding=encoding, **how)

    try:
        _, about = read(metadataonly=True, **({"user_missing": True} if reader == "read_sav" else {}))
        check_width(about.number_columns)
        most_rows = MAX_CELLS // max(1, about.number_columns)
        rows = about.number_rows or 0  # not every file states it
        check_limit(rows * about.number_columns, MAX_CELLS, "cells read into memory", _FEWER)
        check_limit(rows * sum(about.variable_storage_width.values()), MAX_BYTES, "bytes after decompression", _FEWER)
        frame, _ = read(row_limit=0 if rows else min(most_rows + 1, len(content)))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            remedies = {"Read it as Western European text": {"encoding": "cp1252"}}
            raise InputError(
                "The file's text is not in the encoding expected. Choose its encoding.", remedies
            ) from None
        raise InputError(f"The file is damaged or cut short ({error}). Copy it again.") from None
    check_limit(frame.size, MAX_CELLS, "cells read into memory", _FEWER)
    return frame, about


def _values(column: pd.Series, stored_as: str) -> pa.Array:
    values = pa.array(column, from_pandas=True)
    if pa.types.is_time(values.type) or pa.types.is_null(values.type):
        return values.cast(pa.string())
    if not pa.types.is_floating(values.type):
        return values
    if stored_as == "float":  # or 0.1 would be 0.10000000149
        values = values.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    return whole_if_possible(values)


def _with_labels(name: str, values: pa.Array, labels: Labels, notes: list[str]) -> pa.Array:
    """Categories take their labels. An amount or a scale with a few labelled codes stays a number."""
    if not labels:
        return values
    codes = sorted(code for code in values.unique().drop_null().to_pylist() if code != "")
    used = {code: tidy(labels[code]) for code in codes if tidy(labels.get(code, "")) not in ("", to_label(code))}
    if not used:
        return values
    plain = [code for code in codes if code not in used]
    answers = [code for code, label in used.items() if not is_non_answer(label)]
    if isinstance(codes[0], str) or len(answers) >= len(plain):
        return _as_categories(values, {code: used.get(code, to_label(code)) for code in codes})
    blank = [code for code, label in used.items() if not _is_amount(code, label, plain, answers)]
    for treated, how in ((blank, "counts as blank"), ([code for code in used if code not in blank], "stays a number")):
        if treated:
            shown = listed((f"{to_label(code)} = {used[code]}" for code in treated), 4)
            notes.append(f"{quoted(name)} is read as numbers, in which {shown} {how}.")
    return pc.if_else(pc.is_in(values, pa.array(blank, values.type)), None, values)


def _is_amount(code: float, label: str, plain: list[float], answers: list[float]) -> bool:
    """Whether a labelled code means its number, as "89 or older", "No income" and the end of a scale do."""
    if code not in answers:
        return False
    if code in map(float, _NUMBER.findall(label.replace(",", ""))):
        return True
    if code < 0 <= plain[0] or looks_like_unknown_code(to_label(code)):
        return False
    return plain[0] - 1 <= code <= plain[-1] + 1 or (code == 0 and bool(_NOTHING.match(label)))


def _as_categories(values: pa.Array, labels: Labels) -> pa.Array:
    """A dictionary, so that a label such as "1 child" is not read again as a number."""
    positions = pc.index_in(values, pa.array(list(labels), values.type))
    return pa.array(list(labels.values())).dictionary_encode().take(positions)
