"""JSON records, JSON lines and ARFF to a Grid."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import arff
import pyarrow as pa

from fairlib.errors import InputError
from fairlib.io.encoding import decode, encoding_notes
from fairlib.io.grid import Grid
from fairlib.io.options import ReadOptions
from fairlib.io.stored import column_names, stored_grid, whole_if_possible
from fairlib.table.limits import MAX_CELLS, MAX_RECORD_BYTES, check_limit, check_width

_AS_CSV = "Save the table as CSV or Parquet."
_NOT_RECORDS = 'This JSON is not a table. It needs a record for each row, such as [{"sex": "F", "hired": 1}, …].'
_SPACE = re.compile(r"\s*")
_ATTRIBUTE = r"""(?im)^([ \t]*@attribute)[ \t]+('[^'\n]*'|"[^"\n]*"|\S+)[ \t]+"""


def read_json(content: bytes, options: ReadOptions) -> Grid:
    text, encoding = _text(content, options)
    try:
        records = [dict(_fields(record)) for record in _records(list(_documents(text)))]
    except json.JSONDecodeError as error:
        raise InputError(
            f"The JSON is damaged or cut short on line {error.lineno} ({error.msg}). Correct it, or copy it again."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(_NOT_RECORDS) from None
    keys = list(dict.fromkeys(key for record in records for key in record))
    _check_size(len(records), len(keys))
    columns = [_column([record.get(key) for record in records]) for key in keys]
    return stored_grid(column_names(keys), columns, encoding_notes(encoding), encoding)


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while (position := position + len(_SPACE.match(text, position)[0])) < len(text):  # type: ignore[index]
        document, position = decoder.raw_decode(text, position)
        yield document


def _records(documents: list[Any]) -> list[dict[str, Any]]:
    """One to a line, or in a list, which may be the one list of records in an object."""
    candidates = [documents] if len(documents) > 1 else documents
    if isinstance(candidates[0], dict):
        candidates = list(candidates[0].values())
    lists = [found for found in candidates if found and isinstance(found, list)]
    tables = [found for found in lists if all(isinstance(record, dict) for record in found)]
    if len(tables) != 1:
        raise InputError(_NOT_RECORDS)
    return tables[0]


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _column(values: Sequence[Any]) -> pa.Array:
    types = set(map(type, values)) - {type(None)}
    if types == {bool}:
        return pa.array(values)
    if types and types <= {int, float}:
        with suppress(OverflowError, pa.ArrowInvalid):  # an ID too long for a number stays text
            return whole_if_possible(pa.array(values, from_pandas=True))
    return pa.array(map(_as_text, values), pa.large_string())


def _as_text(value: Any) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # JSON can spell half a character


def read_arff(content: bytes, options: ReadOptions) -> Grid:
    text, encoding = _text(content, options)
    _check_size(text.count("\n"), len(re.findall(_ATTRIBUTE, text)))
    # The library knows no dates, and would cut 2.5 to 2 in a column declared as integer.
    text = re.sub(_ATTRIBUTE + r"date\b.*", r"\1 \2 string", text)
    text = re.sub(_ATTRIBUTE + r"(integer|real|numeric)\b.*", r"\1 \2 numeric", text)
    try:
        stored = arff.loads(text)
    except (arff.ArffException, ValueError) as error:
        line = f" on line {error.line}" if isinstance(error, arff.ArffException) else ""
        raise InputError(f"The ARFF file does not fit its own attributes{line}. Correct it. {_AS_CSV}") from None
    names = column_names(name for name, _ in stored["attributes"])
    columns = [_column([row[position] for row in stored["data"]]) for position in range(len(names))]
    return stored_grid(names, columns, encoding_notes(encoding), encoding)


def _text(content: bytes, options: ReadOptions) -> tuple[str, str]:
    check_limit(len(content), MAX_RECORD_BYTES, "bytes of JSON or ARFF", _AS_CSV)
    return decode(content, options.encoding)


def _check_size(rows: int, columns: int) -> None:
    check_width(columns)
    check_limit(rows * columns, MAX_CELLS, "cells read into memory", _AS_CSV)
