"""Say what a file is, when it is not a table."""

import re
from collections import Counter

from fairlib.errors import InputError, IsSettings

HEAD_BYTES = 1 << 16
OLD_OFFICE = b"\xd0\xcf\x11\xe0"
TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
_COPY = "Copy its table into a spreadsheet, and open that."
_CAUSES = {
    rb"%PDF-": "This is a PDF, not a table. Ask for the data as CSV or Excel.",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|....ftyp(heic|avif)": (
        "This is a picture, not a table. Ask for the data as CSV or Excel."
    ),
    rb"\{\\rtf": f"This is a text document, not a table. {_COPY}",
    rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\x00 ]": (
        "This is a 7z, RAR, Zstandard or tar archive. Unpack it, and open the table."
    ),
    rb"PK\x05\x06": "The zip is empty. Open a file with the data.",
    rb"SQLite format 3\x00": "This is a database. Export one of its tables as CSV.",
    rb".{36}ENCRYPTED(SAV)": "The SPSS file is locked with a password. Save a copy without it.",
    TEXT_START + rb"(?i:<(!doctype html|!--|html|head|body|meta|table|div|style)|MIME-Version:)": (
        "This is a web page (HTML), whatever its name says. Open it in a spreadsheet, and save it as .xlsx or CSV."
    ),
    TEXT_START + rb"<\?xml": (
        "This is XML, whatever its name says. Open it in a spreadsheet, and save it as .xlsx or CSV."
    ),
}
_SETTINGS = re.compile(TEXT_START + rb"(#[^\n]*\n\s*)*(\w+ *=[^\n]*\n\s*)*version *= *\d+\s*(\n|#|\Z)")
_LOCK_SIZES, _LONGEST_OWNER = (162, 165), 54
_SENTENCE = re.compile(rb"(?: [a-z\x80-\xff']+){3}[.!?](?:\s|\Z)")
_BETWEEN_FIELDS = re.compile(rb"\S\t|\||\S;\S|[^\s\d],\S|\S,[^\s\d]")
_MOST_ROWS = 0.7


def refuse_other_files(content: bytes) -> None:
    head = content[:HEAD_BYTES]
    for start, cause in _CAUSES.items():
        if re.match(start, head, re.DOTALL):
            raise InputError(cause)
    if _SETTINGS.match(head):
        raise IsSettings("This is a settings file, not a table. Open the table, and give this file as its settings.")
    if _is_lock_file(content):
        raise InputError(
            "This is the lock file that Office keeps beside an open workbook. Open the one whose name has no “~$”."
        )
    if head.startswith(OLD_OFFICE) and not _has_part(content, "Workbook"):
        if _has_part(content, "EncryptedPackage"):
            raise InputError("The file is locked with a password. Save a copy without it, and open that.")
        if _has_part(content, "WordDocument"):
            raise InputError(f"This is a Word document, not a table. {_COPY}")


def _has_part(content: bytes, name: str) -> bool:
    return name.encode("utf-16-le") in content


def _is_lock_file(content: bytes) -> bool:
    """It holds the length of its owner's name, then the name, padded."""
    if len(content) not in _LOCK_SIZES or content[0] > _LONGEST_OWNER:
        return False
    return not content[1 + content[0] : _LONGEST_OWNER].strip(b" \0")


def refuse_prose(content: bytes) -> None:
    """Prose has sentences, a space after each comma, and lines that do not split alike."""
    head = content[:HEAD_BYTES]
    if _BETWEEN_FIELDS.search(head) or not _SENTENCE.search(head):
        return
    lines = [line.strip() for line in head.splitlines() if line.strip()]
    splits = Counter(line.rstrip(b",").count(b",") + line.count(b";") for line in lines)
    marks, alike = splits.most_common(1)[0]
    if marks and alike > max(1, _MOST_ROWS * len(lines)):
        return
    if sum(word[:1].isalpha() for word in head.split()) > _MOST_ROWS * len(head.split()):
        raise InputError(
            "This is running text, such as a letter, not a table. Open a file of rows and columns.",
            {"Read it as a table anyway": {"header_row": 1}},
        )
