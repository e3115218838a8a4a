"""Writing results: CSV that stays text in a spreadsheet, and folders that are written whole or not at all."""

import hashlib
import io
import json
import re
import shutil
import tempfile
import unicodedata
import zipfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from fairlib.errors import InputError, listed, quoted
from fairlib.table.labels import JOINER

Checksums = dict[str, str]  # by file name
_LONGEST_STEM = 60
_MANIFEST = ".fairlib-files.json"
_FORMULA = r"^(?:\s*[=+\-@＝＋－＠]|[\t\r])"
_SIGNED_NUMBER = r"-|[+-][$€£]?[\d.,]+([eE][+-]?\d+)?%?"


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers."""

    def defused(cells: pd.Series) -> pd.Series:
        if cells.dtype.kind in "biufM":
            return cells
        if cells.dtype == object:
            cells = cells.map(lambda cell: JOINER.join(cell) if isinstance(cell, tuple) else cell)
        text = cells.astype("str")
        formulas = text.str.contains(_FORMULA)
        if not formulas.any():
            return text
        return text.mask(formulas & ~text.str.fullmatch(_SIGNED_NUMBER), "'" + text)

    safe = pd.DataFrame({position: defused(table.iloc[:, position]) for position in range(table.shape[1])})
    return safe.to_csv(index=False, header=defused(pd.Series(table.columns, dtype="str")).tolist(), lineterminator="\n")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """With the byte-order mark that Excel needs to show accents."""
    return csv_text(table).encode("utf-8-sig")


def file_stem(text: str) -> str:
    """Plain ASCII, which every file system and zip tool takes. A name that loses words ends in a checksum of them."""
    letters = unicodedata.normalize("NFKD", text.replace("λ", "lambda"))
    plain = letters.encode("ascii", "ignore").decode()
    stem = "-".join(re.findall(r"[a-z0-9]+", plain.lower())) or "unnamed"
    other_script = any(letter.isalnum() and not letter.isascii() for letter in letters)
    if len(stem) <= _LONGEST_STEM and not other_script:
        return stem
    return f"{stem[:_LONGEST_STEM].rstrip('-')}-{_sum(text.encode())[:8]}"


def zip_bytes(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write a set of files, such as a report or a model, in place of the earlier set that has a name in common with it.

    A list of checksums in the folder tells that set from other sets, from the user's own files, and from ones edited
    since. Those are never replaced or removed.
    """
    sums = {name: _sum(content) for name, content in files.items()}
    try:
        sets = _written_sets(folder)
        others = [written for written in sets if written.keys().isdisjoint(files)]
        earlier = _unchanged_files(folder, [written for written in sets if written not in others])
        ours = earlier | _unchanged_files(folder, [sums])
        if taken := [name for name in files if name not in ours and (folder / name).exists()]:
            raise InputError(
                f"{quoted(folder)} already holds your own {listed(taken, 3)}. Choose another folder, or move those."
            )
        folder.mkdir(parents=True, exist_ok=True)
        # Both sets are listed meanwhile, so that even a run that is killed leaves a folder that can be written again.
        _replace_together(folder, {_MANIFEST: _manifest([*sets, sums]), **files}, earlier - files.keys())
        _replace_together(folder, {_MANIFEST: _manifest([*others, sums])}, set())
    except OSError as error:
        raise InputError(f"{quoted(folder)} cannot be written: {error.strerror}. Choose another folder.") from None


def _replace_together(folder: Path, files: Mapping[str, bytes], stale: set[str]) -> None:
    """Put the files in and take the stale ones out; or, after an error or Ctrl-C, leave all as it was."""
    with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
        new, old = Path(staging) / "new", Path(staging) / "old"
        new.mkdir()
        old.mkdir()
        for name, content in files.items():
            (new / name).write_bytes(content)
        present = {name for name in (*files, *stale) if (folder / name).exists()}
        for name in present:
            shutil.copy2(folder / name, old / name)
        try:
            for name in files:
                (new / name).replace(folder / name)
            for name in stale:
                (folder / name).unlink()
        except BaseException:
            moved = {name for name in files if not (new / name).exists()}
            removed = {name for name in stale if not (folder / name).exists()}
            for name in moved - present:
                (folder / name).unlink()
            for name in (moved & present) | removed:
                (old / name).replace(folder / name)
            raise


def _manifest(sets: list[Checksums]) -> bytes:
    return json.dumps({"version": 2, "sets": sets}).encode()


def _written_sets(folder: Path) -> list[Checksums]:
    try:
        manifest = dict(json.loads((folder / _MANIFEST).read_bytes()))
        return [dict(written) for written in manifest.get("sets", [manifest])]  # version 1 is a single set
    except (FileNotFoundError, ValueError, TypeError):
        return []


def _unchanged_files(folder: Path, sets: list[Checksums]) -> set[str]:
    paths = [path for path in folder.glob("*") if path.is_file()]
    return {
        path.name
        for written in sets
        for path in paths
        if path.name in written and _sum(path.read_bytes()) == written[path.name]
    }


def _sum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
