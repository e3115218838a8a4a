"""Writing results: CSV that stays text in a spreadsheet, and folders that are written whole or not at all."""

import hashlib
import io
import json
import re
import tempfile
import unicodedata
import zipfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from fairlib.data.labels import JOINER
from fairlib.errors import InputError, listed, quoted

_MANIFEST = ".fairlib-files.json"
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_NEGATIVE_NUMBER = r"-\d+(\.\d+)?"


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers."""

    def defused(cells: pd.Series) -> pd.Series:
        if cells.dtype.kind in "biufM":
            return cells
        if cells.dtype == object:
            cells = cells.map(lambda cell: JOINER.join(cell) if isinstance(cell, tuple) else cell)
        text = cells.astype("str")
        return text.mask(text.str.contains(_FORMULA) & ~text.str.fullmatch(_NEGATIVE_NUMBER), "'" + text)

    safe = pd.DataFrame({position: defused(table.iloc[:, position]) for position in range(table.shape[1])})
    return safe.to_csv(index=False, header=defused(pd.Series(table.columns, dtype="str")).tolist(), lineterminator="\n")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """With the byte-order mark that Excel needs to show accents."""
    return csv_text(table).encode("utf-8-sig")


def file_stem(text: str) -> str:
    """Plain ASCII, which every file system and zip tool takes."""
    plain = unicodedata.normalize("NFKD", text.replace("λ", "lambda")).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower()))[:60].rstrip("-") or "unnamed"


def zip_bytes(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write a set of files, in place of the set that was last written there.

    A list of checksums in the folder tells those files from the user's own, and from ones edited since, which are
    never replaced or removed.
    """
    try:
        earlier = _unchanged_files(folder)
        taken = [
            n for n in files if n not in earlier and (folder / n).exists() and not _holds(folder / n, _sum(files[n]))
        ]
        if taken:
            raise InputError(
                f"{quoted(folder)} already holds your own {listed(taken, 3)}. Choose another folder, or move those."
            )
        folder.mkdir(parents=True, exist_ok=True)
        files = {**files, _MANIFEST: json.dumps({name: _sum(content) for name, content in files.items()}).encode()}
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
            for name, content in files.items():
                (Path(staging) / name).write_bytes(content)
            for name in files:
                (Path(staging) / name).replace(folder / name)
        for name in earlier - files.keys():
            (folder / name).unlink()
    except OSError as error:
        raise InputError(f"{quoted(folder)} cannot be written: {error.strerror}. Choose another folder.") from None


def _unchanged_files(folder: Path) -> set[str]:
    try:
        sums = dict(json.loads((folder / _MANIFEST).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return set()
    return {path.name for path in folder.iterdir() if path.name in sums and _holds(path, sums[path.name])}


def _holds(path: Path, checksum: str) -> bool:
    return path.is_file() and _sum(path.read_bytes()) == checksum


def _sum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
