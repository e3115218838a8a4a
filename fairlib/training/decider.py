"""What turns rows into decisions. It knows nothing of how it was fitted, or of how well it does."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch import Tensor

from fairlib.table.labels import find_name
from fairlib.table.rows import FrameRows
from fairlib.training.features import Encoder, as_trained, mostly_unseen
from fairlib.training.heads import margins
from fairlib.training.modes import plain_torch
from fairlib.training.network import Network


@dataclass(frozen=True, eq=False)
class Decider:
    encoder: Encoder
    network: Network
    heads: Tensor  # a row of weights for each λ

    @property
    def features(self) -> list[str]:
        return [cut.column for cut in self.encoder.cuts]

    @plain_torch()
    def decide(self, frame: pd.DataFrame, head: int) -> np.ndarray:
        rows = self._feature_rows(frame)
        if not rows.length:
            return np.zeros(0, bool)
        chances = self.network.chances(self.encoder, self.encoder.levels(rows))
        return (margins(chances, self.heads[head : head + 1])[0] > 0).numpy()

    def unseen_features(self, frame: pd.DataFrame) -> list[str]:
        rows = self._feature_rows(frame)
        return [cut.column for cut in self.encoder.cuts if rows.length and mostly_unseen(rows, cut)]

    def _feature_rows(self, frame: pd.DataFrame) -> FrameRows:
        given = FrameRows.of(pd.DataFrame(frame))
        columns = {
            cut.column: as_trained(given.column(find_name(cut.column, given.names)), cut) for cut in self.encoder.cuts
        }
        return FrameRows(self.features, given.length, columns.__getitem__)
