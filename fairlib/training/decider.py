"""What turns rows into decisions. It knows nothing of how it was fitted, or of how well it does."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from fairlib.table.columns import Column
from fairlib.table.labels import find_name
from fairlib.table.rows import FrameRows
from fairlib.training.features import Encoder, as_trained, mostly_unseen
from fairlib.training.modes import plain_torch
from fairlib.training.network import Network
from fairlib.training.start import Start

EVEN_ODDS = 0.5


class Seen(NamedTuple):
    """Rows as the heads see them."""

    chances: Tensor  # by row, group and target
    plain: Tensor  # each row's margin before any head; a positive margin is a positive decision
    own_scores: np.ndarray  # the user's, or NaN


@dataclass(frozen=True, eq=False)
class Decider:
    encoder: Encoder
    network: Network
    heads: Tensor  # a row of weights for each λ, by group and target
    start: Start | None = None

    @property
    def features(self) -> list[str]:
        return [cut.column for cut in self.encoder.cuts]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.features, *([self.start.column] if self.start else [])]))

    def read(self, rows: FrameRows) -> tuple[np.ndarray, np.ndarray]:
        """Each row's level in each feature, and the user's score."""
        return self.encoder.levels(rows), self.start.read(rows) if self.start else np.full(rows.length, np.nan)

    @plain_torch()
    def see(self, levels: np.ndarray, own_scores: np.ndarray) -> Seen:
        if self.start is None:
            chances = self.network.chances(self.encoder, levels)
            return Seen(chances, chances[:, :, 1].sum(1) - EVEN_ODDS, own_scores)
        of_positive = torch.tensor(self.start.chance(own_scores).clip(0, 1), dtype=torch.float32)
        plain = torch.tensor(self.start.margins(own_scores), dtype=torch.float32)
        return Seen(self.network.chances(self.encoder, levels, of_positive), plain, own_scores)

    @plain_torch()
    def scores(self, seen: Seen, heads: Tensor) -> np.ndarray:
        """By head and row."""
        corrections = heads @ seen.chances.flatten(1).T
        if self.start:
            return self.start.corrected(seen.own_scores, corrections.double().numpy())
        return (seen.plain + corrections).double().numpy() + EVEN_ODDS

    def decides(self, scores: np.ndarray) -> np.ndarray:
        return self.start.decides(scores) if self.start else scores >= EVEN_ODDS

    def score(self, frame: pd.DataFrame, head: int) -> np.ndarray:
        rows = self._as_trained(frame)
        if not rows.length:
            return np.zeros(0)
        return self.scores(self.see(*self.read(rows)), self.heads[head : head + 1])[0]

    def chance(self, frame: pd.DataFrame) -> np.ndarray:
        rows = self._as_trained(frame)
        return self.see(*self.read(rows)).chances[:, :, 1].sum(1).numpy() if rows.length else np.zeros(0)

    def unseen_features(self, frame: pd.DataFrame) -> list[str]:
        rows = self._as_trained(frame)
        return [cut.column for cut in self.encoder.cuts if rows.length and mostly_unseen(rows, cut)]

    def _as_trained(self, frame: pd.DataFrame) -> FrameRows:
        given = FrameRows.of(pd.DataFrame(frame))
        labels = [self.start.labels] if self.start and self.start.labels else []
        cuts = {cut.column: cut for cut in (*self.encoder.cuts, *labels)}

        def column(name: str) -> Column:
            found = given.column(find_name(name, given.names))
            return as_trained(found, cuts[name]) if name in cuts else found

        return FrameRows(self.columns, given.length, {name: column(name) for name in self.columns}.__getitem__)
