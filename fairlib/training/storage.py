"""Open a saved sweep, from a folder or a zip of one."""

import os
import zipfile
import zlib
from pathlib import Path

from safetensors import SafetensorError

from fairlib.errors import InputError, quoted
from fairlib.training.formats import DESCRIPTION, WEIGHTS, decode
from fairlib.training.sweep import Sweep

_DAMAGE = (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError, zipfile.BadZipFile, zlib.error)


def load_sweep(path: str | os.PathLike[str]) -> Sweep:
    """Open the folder that `Sweep.save` wrote, or the zip that the app offers."""
    try:
        folder = Path(path) if Path(path).is_dir() else zipfile.Path(path)
        stored = decode((folder / DESCRIPTION).read_bytes(), (folder / WEIGHTS).read_bytes())
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{quoted(Path(path).name)} is not a saved model, or is damaged. "
            f"Give the folder or zip that holds {DESCRIPTION} and {WEIGHTS}, as they were saved."
        ) from None
    return Sweep(stored.about, stored.decider, stored.counts, stored.lambdas, stored.chosen, design=stored.design)
