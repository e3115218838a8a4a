"""Delimited text to a Grid."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fairlib.errors import InputError, quoted
from fairlib.io.encoding import detect_encoding, encoding_notes
from fairlib.io.grid import HEAD_RECORDS, Grid, Layout, Record, data_records, find_layout, footer_note, is_filled
from fairlib.io.options import SEPARATORS, ReadOptions
from fairlib.table.limits import check_limit

_LONGEST_ROW = 100_000_000
_HEAD_BYTES = 1 << 19
_LINES_TRIED, _RECORDS_AT_ONCE = 1000, 20_000


def read_delimited(content: bytes, options: ReadOptions) -> Grid:
    return next(read_blocks([content], options))


def read_blocks(chunks: Iterable[bytes], options: ReadOptions) -> Iterator[Grid]:
    """A Grid for each block of whole rows. The first block shows the layout."""
    decoder, layout, first_line = _Decoder(options.encoding), None, 1
    for block, ends in _whole_rows(decoder.to_utf8(chunks)):
        if layout is None:
            separator = _separator(block, options.separator)
            layout = find_layout(_records(block, separator), options.header_row)
        notes = list(layout.notes) if first_line == 1 else []
        cells = _cells(block, separator, layout, first_line, options.footer_rows if ends else 0, notes)
        if ends:
            notes += encoding_notes(decoder.encoding)
        detected = ReadOptions(encoding=decoder.encoding or "utf-8", separator=separator, header_row=layout.header_row)
        row_number = partial(_row_number, block, separator, layout, first_line)
        yield Grid(cells, row_number, detected, notes, starts=first_line == 1, ends=ends)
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
    rows = data_records(_records(block, separator, first_line), layout, 0, [])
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


def _cells(
    block: bytes, separator: str, layout: Layout, first_line: int, footer_rows: int | None, notes: list[str]
) -> pa.Table:
    start, end = 0, len(block)
    for line in islice(re.finditer(rb"\r\n?|\n", block), max(0, layout.first_row - first_line)):
        start = line.end()
    left = footer_rows or 0
    while left and end > start:
        last, end = end, _last_row_start(block, end - 1)
        if block[end:last].strip(f'{separator}" \t\r\n'.encode()):
            left -= 1
    if footer_rows and end <= start:
        raise InputError("No rows are left above the bottom rows that you left out. Leave out fewer.")
    cells = _read_quickly(block, start, end, separator, layout.names)
    if cells is not None:
        notes += [footer_note(first_line + _line_ends(block[:end]))] if footer_rows else []
        return cells
    rows = data_records(_records(block, separator, first_line), layout, footer_rows, notes)
    schema, batches = pa.schema(dict.fromkeys(layout.names, pa.string())), []
    while some := [cells for _, cells in islice(rows, _RECORDS_AT_ONCE)]:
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
