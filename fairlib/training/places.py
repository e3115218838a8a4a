"""Where to cut scores so that a given share of people is above the cut."""

import numpy as np

_BINS = 2048


def cut_for_share(scores: np.ndarray, share: float, tied_within: float = 0, weights: np.ndarray | None = None) -> float:
    """Midway between two scores. Tied people stay together, so the share is the nearest one that leaves some out.

    >>> cut_for_share(np.array([1, 2, 2, 2, 4]), 0.3)
    3.0
    """
    rising = np.sort(scores).astype(float)
    refused = np.flatnonzero(np.diff(rising) > tied_within) + 1
    if not len(refused):  # everyone is tied
        return float(rising[0] + (1 if share < 0.5 else -1))
    up_to = np.arange(1, len(scores) + 1) if weights is None else weights[np.argsort(scores)].cumsum()
    nearest = refused[np.abs(up_to[refused - 1] - (1 - share) * up_to[-1]).argmin()]
    return float((rising[nearest - 1] + rising[nearest]) / 2)


def rough_cuts(scores: np.ndarray, people: np.ndarray, share: float) -> np.ndarray:
    """A cut for each row of `scores`, from a histogram. It is needed at every step, where sorting is too slow."""
    cuts = []
    for row in scores:
        lowest, width = row.min(), max(np.ptp(row) / _BINS, np.finfo(np.float32).tiny)
        up_to = np.bincount(((row - lowest) / width).astype(np.intp), people).cumsum()
        bins_refused = np.abs(up_to - (1 - share) * up_to[-1]).argmin() + 1
        cuts.append(lowest + bins_refused * width)
    return np.array(cuts, scores.dtype)
