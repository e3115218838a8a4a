"""Delimited text to a Grid."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairlib.errors import InputError, quoted
from fairlib.io.encoding import detect_encoding, encoding_notes
from fairlib.io.grid import (
    FOOTER_ROWS,
    HEAD_RECORDS,
    Grid,
    Layout,
    Record,
    data_records,
    find_layout,
    is_filled,
    misfit,
)
from fairlib.io.options import SEPARATORS, ReadOptions
from fairlib.table.limits import check_limit

_LONGEST_ROW = 100_000_000
_HEAD_BYTES = 1 << 19
_TAIL_BYTES = 1 << 16
_LINES_TRIED, _RECORDS_AT_ONCE = 1000, 20_000


def read_delimited(content: bytes, options: ReadOptions) -> Grid:
    return next(read_blocks([content], options))


def read_blocks(chunks: Iterable[bytes], options: ReadOptions) -> Iterator[Grid]:
    """A Grid for each block of whole rows. The first block shows the layout."""
    decoder, layout, first_line = _Decoder(options.encoding), None, 1
    for block, ends in _whole_rows(decoder.to_utf8(chunks)):
        if layout is None:
            separator = _separator(block, options.separator)
            layout = find_layout(_records(block, separator), options)
        notes = list(layout.notes) if first_line == 1 else []
        if ends:
            notes += encoding_notes(decoder.encoding)
        if options.sheet is not None and first_line == 1:
            notes.append(f"A text file has no sheets, so your choice of {quoted(options.sheet)} is set aside.")
        detected = layout.detected.replace(encoding=decoder.encoding or "utf-8", separator=separator)
        tail = _tail(block, separator, layout, first_line, options.footer_rows or 0) if ends else _Tail(len(block))
        cells = _cells(block, tail, separator, layout, first_line)
        row_number = partial(_row_number, block, separator, layout, first_line)
        numbers = [number for number, _ in tail.records]
        yield Grid(
            cells, row_number, detected, notes, starts=first_line == 1, ends=ends, last_rows=numbers, broken=tail.broken
        )
        first_line += _line_ends(block)


class _Decoder:
    """The encoding stays open while the text is ASCII, since the one accent may be in the last row."""

    def __init__(self, encoding: str | None) -> None:
        self.encoding = encoding

    def to_utf8(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        decoder = None
        for chunk in chunks:
            self.encoding = self.encoding or detect_encoding(chunk)
            if self.encoding is None:
                yield chunk
                continue
            try:
                b" ".decode(self.encoding, "ignore")  # refuses codecs that give no text, such as zip
                decoder = decoder or codecs.getincrementaldecoder(self.encoding)()
                yield decoder.decode(chunk).encode().removeprefix(codecs.BOM_UTF8)
            except LookupError:
                raise InputError(
                    f"There is no encoding {quoted(self.encoding)}. Choose one such as utf-8 or cp1252."
                ) from None
            except UnicodeError as error:
                before = chunk[: getattr(error, "start", 0)].decode(self.encoding, "ignore")[-40:]
                raise InputError(
                    f"What follows {quoted(before)} is not {self.encoding} text. "
                    "Choose the file's encoding, or save it as UTF-8."
                ) from None
        if decoder and decoder.getstate()[0]:
            raise InputError("The file ends in the middle of a character, so it was cut short. Copy it again.")


def _whole_rows(chunks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Blocks that end where a row does, and whether each is the last. That one is long enough to hold any footer."""
    block, ahead = next(chunks, b""), next(chunks, b"")
    for chunk in chunks:
        if end := _last_row_start(block, len(block) - 1):
            yield block[:end], False
        block, ahead = block[end:] + ahead, chunk
        check_limit(len(block) - len(chunk), _LONGEST_ROW, "bytes in a row", "Check that the file is a table.")
    yield block + ahead, True


def _last_row_start(block: bytes, end: int) -> int:
    """Just past the last line end before `end` that is outside quotes; with a stray quote, past any."""
    starts: list[int] = []
    quotes = block.count(b'"', 0, end) if b'"' in block else 0
    while end > 0 and len(starts) < _LINES_TRIED:
        newline = block.rfind(b"\n", 0, end)
        found = max(newline, block.rfind(b"\r", newline + 1, end))
        quotes -= block.count(b'"', found + 1, end)
        if found >= 0 and block[found : found + 2] != b"\r\n":
            starts.append(found + 1)
            if quotes % 2 == 0:
                return found + 1
        end = found
    return starts[0] if starts else 0


def _line_ends(block: bytes) -> int:
    lone_returns = block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0
    return block.count(b"\n") + lone_returns


def _row_number(block: bytes, separator: str, layout: Layout, first_line: int, position: int) -> int:
    rows = data_records(_records(block, separator, first_line, strict=False), layout)
    return next(islice(rows, position, None))[0]


def _records(content: bytes, separator: str, first_line: int = 1, strict: bool = True) -> Iterator[Record]:
    """Exact and forgiving of spaces, but slow: it finds the layout, names bad rows and reads irregular files."""
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", errors="ignore", newline="")
    after_quote = re.compile(rf'" +(?={re.escape(separator)}|\r|$)')
    trimmed = (after_quote.sub('"', line) if '" ' in line else line for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict)
    number = first_line
    try:
        for cells in reader:
            if not (number == 1 and cells and cells[0].lower().startswith("sep=")):
                yield number, cells
            number = reader.line_num + first_line
    except csv.Error as error:
        if "field limit" in str(error) and reader.line_num + first_line - 1 == number:
            raise InputError(
                f"Row {number} has a cell of more than {csv.field_size_limit():,} characters. "
                "Shorten it, or save the table as Parquet."
            ) from None
        raise InputError(
            f"Row {number} has a quotation mark that is misplaced or never closed ({error}). Correct that row."
        ) from None


def _separator(content: bytes, chosen: str | None) -> str:
    if chosen is not None:
        chosen = {name: mark for mark, name in SEPARATORS.items()}.get(chosen, chosen.replace("\\t", "\t"))
        if len(chosen) != 1 or not chosen.isascii() or chosen in '"\r\n\0':
            raise InputError(f"{quoted(chosen)} cannot separate fields. Choose one character, such as a semicolon.")
        return chosen
    if declared := re.match(rb'"?sep=([,;\t|])', content, re.IGNORECASE):
        return declared[1].decode()
    head = content[:_HEAD_BYTES]
    regularity = {separator: _regularity(head, separator) for separator in SEPARATORS}
    # On a tie the comma loses, since it is also a decimal mark; spaces are the last resort.
    best = max("\t;|,", key=lambda separator: regularity[separator])
    return " " if regularity[best] < 0.5 and regularity[" "] > 0.9 else best if regularity[best] else ","


def _regularity(head: bytes, separator: str) -> float:
    """The share of rows that split into the commonest number of fields."""
    widths = Counter[int]()
    try:
        for _, cells in islice(_records(head, separator, strict=False), HEAD_RECORDS):
            widths[len(cells)] += is_filled(cells)
    except InputError:
        pass  # with the wrong separator a quote can swallow the rest; the rows so far decide
    split = [rows for width, rows in widths.items() if width > 1]
    return max(split, default=0) / max(widths.total(), 1)


@dataclass
class _Tail:
    """The last rows of a file, where notes need not be as wide as the table."""

    regular_end: int  # the bytes before the first broken row
    records: list[Record] = field(default_factory=list)
    broken: dict[int, str] = field(default_factory=dict)


def _tail(block: bytes, separator: str, layout: Layout, first_line: int, footer_rows: int) -> _Tail:
    row_bytes = len(block[-_TAIL_BYTES:]) // (_line_ends(block[-_TAIL_BYTES:]) + 1)
    size = _TAIL_BYTES + 2 * row_bytes * (FOOTER_ROWS + footer_rows)
    start = _last_row_start(block, len(block) - size) if len(block) > size else 0
    lines = block[start:].splitlines(keepends=True)
    first = first_line + _line_ends(block) - _line_ends(block[start:])
    tail, unread = _Tail(len(block)), first
    try:
        for record in _records(block[start:], separator, first):
            tail.records.append(record)
            unread = record[0] + 1 + _line_ends("".join(record[1]).encode())
    except InputError as error:
        for number, line in enumerate(lines[unread - first :], unread):
            tail.records.append((number, line.decode(errors="ignore").strip().split(separator)))
        tail.broken[unread] = error.problem
    tail.records = list(data_records(tail.records, layout))
    problems = {record[0]: misfit(record, len(layout.names)) for record in tail.records}
    tail.broken = {number: problem for number, problem in problems.items() if problem} | tail.broken
    if tail.broken:
        tail.regular_end = start + sum(map(len, lines[: min(tail.broken) - first]))
    return tail


def _cells(block: bytes, tail: _Tail, separator: str, layout: Layout, first_line: int) -> pa.Table:
    start, width = 0, len(layout.names)
    for line in islice(re.finditer(rb"\r\n?|\n", block), max(0, layout.first_row - first_line)):
        start = line.end()
    cells = _read_quickly(block, min(start, tail.regular_end), tail.regular_end, separator, layout.names)
    if cells is None:
        records = data_records(_records(block[: tail.regular_end], separator, first_line), layout)
        cells = _as_table((_checked(record, width) for record in records), layout.names)
    first_broken = min(tail.broken, default=None)
    if first_broken is None:
        return cells
    rest = (_fitted(row, width) for number, row in tail.records if number >= first_broken)
    return pa.concat_tables([cells, _as_table(rest, layout.names)])


def _checked(record: Record, width: int) -> list[str]:
    if problem := misfit(record, width):
        raise InputError(problem)
    return record[1][:width]


def _fitted(cells: list[str], width: int) -> list[str]:
    padded = cells + [""] * width
    return [*padded[: width - 1], " ".join(padded[width - 1 :]).strip()]


def _as_table(rows: Iterator[list[str]], names: list[str]) -> pa.Table:
    schema, batches = pa.schema(dict.fromkeys(names, pa.string())), []
    while some := list(islice(rows, _RECORDS_AT_ONCE)):
        batches.append(pa.record_batch(list(zip(*some, strict=True)), schema))
    return pa.Table.from_batches(batches, schema)


def _read_quickly(block: bytes, start: int, end: int, separator: str, names: list[str]) -> pa.Table | None:
    """Arrow's reader, or None where rows are padded with spaces or fields, or one is broken and must be named."""
    rows, has_quotes = pa.py_buffer(block)[start:end], b'"' in block
    if separator == " " or (has_quotes and (f'{separator} "'.encode() in block or b'\n "' in block)):
        return None
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(rows),
            pyarrow.csv.ReadOptions(column_names=names, block_size=max(1 << 20, 4096 * len(names))),
            pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if not has_quotes or cells.num_rows == block.count(b"\n", start, end - 1) + 1:
        return cells
    # A quote that is never closed swallows later rows without an error.
    ends = rf"\x{ord(separator):02x}\r\n"
    well_quoted = rf'\A(?:(?:"(?:[^"]|"")*"|[^"{ends}][^{ends}]*|)(?:[{ends}]|\z))*\z'
    return (
        cells if pc.match_substring_regex(pa.scalar(block[start:end], pa.large_binary()), well_quoted).as_py() else None
    )
