"""Which encoding a text is in."""

import codecs
import re
from itertools import islice

import chardet

from fairlib.errors import InputError
from fairlib.io.options import ENCODINGS

NOT_A_TABLE = "This is not a table. Open a CSV, Excel, Parquet, SPSS, Stata, SAS, JSON or ARFF file."
_CANDIDATES = ("ascii", *ENCODINGS, "cp1250", "cp1254", "big5hkscs")
_HEAD_START = {"cp1252": 0.005}  # the commonest wins a near tie, as between Muñoz and Muńoz
_HEAD_BYTES, _MOST_PHRASES, _PHRASE_BYTES = 1 << 14, 20_000, 40
_FROM_ACCENT = re.compile(rb'[\x80-\xff][^,;\t"\r\n]*')
_LAST_WORDS = re.compile(rb"[A-Za-z ]*\Z")


def detect_encoding(content: bytes) -> str | None:
    """None while the text is ASCII, since a later part of the file may hold the one accent."""
    evidence = _evidence(content)
    guesses = chardet.detect_all(
        evidence, ignore_threshold=True, max_bytes=len(evidence) + 1, include_encodings=_CANDIDATES, compat_names=False
    )
    found = max(guesses, key=lambda guess: guess["confidence"] + _HEAD_START.get(guess["encoding"] or "", 0))
    if found["encoding"] is None:
        raise InputError(NOT_A_TABLE)
    return None if found["encoding"] == "ascii" or not content else found["encoding"]


def _evidence(content: bytes) -> bytes:
    """Digits, English headings and repeats would drown the few cells that tell one code page from another."""
    head = content[:_HEAD_BYTES]
    if b"\0" in head or content.isascii() or head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE)):
        return head
    if _is_utf8(content):
        return content
    phrases: dict[bytes, None] = {}
    for accent in islice(_FROM_ACCENT.finditer(content), _MOST_PHRASES):
        before = content[max(0, accent.start() - _PHRASE_BYTES) : accent.start()]
        phrases[_LAST_WORDS.findall(before)[0] + accent[0]] = None
    return b" " + b" ".join(phrases) + b" "


def _is_utf8(content: bytes) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(content)  # a block may end inside a character
    except UnicodeDecodeError:
        return False
    return True


def encoding_notes(encoding: str | None) -> list[str]:
    if encoding is None or codecs.lookup(encoding).name in ("ascii", "utf-8", "utf-8-sig"):
        return []
    return [f"The text is not UTF-8; it is read in the encoding {encoding}. If letters look wrong, choose another."]


def decode(content: bytes, chosen: str | None) -> tuple[str, str]:
    """A whole file's text, and its encoding."""
    encoding = chosen or detect_encoding(content) or "utf-8"
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except (LookupError, UnicodeError):
        raise InputError(f"The file is not {encoding} text. Choose its encoding, or save it as UTF-8.") from None
