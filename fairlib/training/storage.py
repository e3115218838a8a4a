"""Saved sweeps: versioned JSON and safetensors, in a folder or a zip of one. Nothing is pickled."""

import os
import zipfile
from pathlib import Path
from typing import Literal

import numpy as np
import safetensors.torch
import torch
from pydantic import BaseModel
from safetensors import SafetensorError

from fairlib.data.cuts import Cut
from fairlib.data.writing import write_files
from fairlib.errors import InputError, quoted
from fairlib.training.features import Encoder
from fairlib.training.heads import margins
from fairlib.training.network import Network
from fairlib.training.sweep import About, Sweep

MODEL_VERSION = 1
_DESCRIPTION, _WEIGHTS = "model.json", "weights.safetensors"


class _Header(BaseModel):
    format: Literal["fairlib-sweep"]
    version: int


class _Description(_Header):
    about: About
    lambdas: list[float]
    features: tuple[Cut, ...]


def sweep_files(sweep: Sweep) -> dict[str, bytes]:
    description = _Description(
        format="fairlib-sweep",
        version=MODEL_VERSION,
        about=sweep.about,
        lambdas=sweep.lambdas,
        features=sweep.encoder.cuts,
    )
    tensors = vars(sweep.network) | {"heads": sweep.heads, "held_out_counts": torch.from_numpy(sweep.counts)}
    return {
        _DESCRIPTION: description.model_dump_json(indent=1).encode(),
        _WEIGHTS: safetensors.torch.save({name: tensor.contiguous() for name, tensor in tensors.items()}),
    }


def save_sweep(sweep: Sweep, path: str | os.PathLike[str]) -> None:
    write_files(Path(path), sweep_files(sweep))


def load_sweep(path: str | os.PathLike[str]) -> Sweep:
    """Open the folder that `Sweep.save` wrote, or the zip that the app offers."""
    try:
        folder = Path(path) if Path(path).is_dir() else zipfile.Path(path)
        text = (folder / _DESCRIPTION).read_bytes()
        version = _Header.model_validate_json(text).version
        if version != MODEL_VERSION:
            raise InputError(f"The model has format version {version}; this release reads {MODEL_VERSION}. Upgrade it.")
        stored = _Description.model_validate_json(text)
        tensors = safetensors.torch.load((folder / _WEIGHTS).read_bytes())
        heads, counts = tensors.pop("heads"), tensors.pop("held_out_counts").numpy()
        encoder, network = Encoder(stored.features), Network(**tensors)
        margins(network.chances(encoder, np.zeros((1, len(stored.features)), np.uint8)), heads)  # the shapes must fit
        return Sweep(stored.about, encoder, network, stored.lambdas, heads, counts)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError, zipfile.BadZipFile):
        raise InputError(
            f"{quoted(Path(path).name)} is not a saved model, or is damaged. "
            f"Give the folder or zip that holds {_DESCRIPTION} and {_WEIGHTS}."
        ) from None
