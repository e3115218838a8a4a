"""The weights and design of the rows that an analysis has at hand."""

from fairlib.stats.effective import Sampled
from fairlib.study.sampling import Sampling
from fairlib.table.rows import FrameRows


def sampled_rows(sampling: Sampling, rows: FrameRows) -> Sampled:
    return Sampled(sampling.weights(rows), sampling.units(rows), is_stratified=sampling.strata is not None)
