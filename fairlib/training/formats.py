"""The files of a saved model: versioned JSON and safetensors. Nothing is pickled."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import safetensors.torch
import torch
from pydantic import BaseModel

from fairlib.errors import InputError
from fairlib.table.cuts import Cut
from fairlib.table.labels import is_known
from fairlib.training.about import About
from fairlib.training.decider import Decider
from fairlib.training.features import Encoder
from fairlib.training.network import Network
from fairlib.training.start import Start

MODEL_VERSION = 2
DESCRIPTION, WEIGHTS = "model.json", "weights.safetensors"


@dataclass(frozen=True, eq=False)
class Stored:
    about: About
    decider: Decider
    counts: np.ndarray
    lambdas: list[float]
    chosen: float | None
    design: np.ndarray | None = None  # the sums of survey weights that go with the counts


class _Header(BaseModel):
    format: Literal["fairlib-sweep"]
    version: int


class _Description(_Header):
    about: About
    lambdas: list[float]
    chosen: float | None
    features: tuple[Cut, ...]
    start: Start | None = None


def encode(stored: Stored) -> dict[str, bytes]:
    decider = stored.decider
    tensors = vars(decider.network) | {"heads": decider.heads, "held_out_counts": torch.from_numpy(stored.counts)}
    if stored.design is not None:
        tensors["held_out_design"] = torch.from_numpy(stored.design)
    weights = safetensors.torch.save({name: tensor.contiguous() for name, tensor in tensors.items()})
    description = _Description(
        format="fairlib-sweep",
        version=MODEL_VERSION,
        about=stored.about,
        lambdas=stored.lambdas,
        chosen=stored.chosen,
        features=decider.encoder.cuts,
        start=decider.start,
    ).model_dump(mode="json")
    description["checksum"] = _checksum(description, weights)
    return {DESCRIPTION: json.dumps(description, indent=1, ensure_ascii=False).encode(), WEIGHTS: weights}


def decode(text: bytes, weights: bytes) -> Stored:
    """Damaged files raise whatever reading them does, and ValueError where they can be read but do not agree."""
    version = _Header.model_validate_json(text).version
    if version > MODEL_VERSION:
        raise InputError(f"The model has format version {version}; this release reads {MODEL_VERSION}. Upgrade it.")
    fields = json.loads(text)
    checksum = fields.pop("checksum", None)
    if version == 1 and checksum is None:
        fields = _from_version_1(fields)
    elif checksum != _checksum(fields, weights):
        raise ValueError("The checksum does not match")
    description = _Description.model_validate(fields)

    tensors = safetensors.torch.load(weights)
    heads, counts = tensors.pop("heads"), tensors.pop("held_out_counts").numpy()
    design = tensors.pop("held_out_design").numpy() if "held_out_design" in tensors else None
    decider = Decider(Encoder(description.features), Network(**tensors), heads, description.start)
    trial = decider.scores(decider.see(np.zeros((1, len(decider.features)), np.uint8), np.zeros(1)), heads)
    expected = (len(description.lambdas), len(description.about.groups), 2, 4)
    if not np.isfinite(trial).all() or len(heads) != len(counts) or counts.shape != expected:
        raise ValueError("The weights do not fit the description")
    return Stored(description.about, decider, counts, description.lambdas, description.chosen, design)


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Version 1 has no chosen λ, compares every known group, and read a workbook's 45% as 0.45."""
    about = fields["about"] | {"compared": [is_known(group) for group in fields["about"]["groups"]]}
    about["reading"] = about.get("reading", {}) | {"percent_as_fraction": True}
    return fields | {"about": about, "chosen": None}


def _checksum(description: dict[str, Any], weights: bytes) -> str:
    """Of what the description says and not of its layout, which a change of line ends would alter."""
    return hashlib.sha256(json.dumps(description, sort_keys=True).encode() + weights).hexdigest()
