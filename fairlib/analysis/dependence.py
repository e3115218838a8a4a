"""How strongly each pair of columns depends on one another."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from fairlib.errors import choose
from fairlib.io.declared import DECISION
from fairlib.stats.correlation import canonical_correlations, copula, indicators, pearson_matrix, random_basis
from fairlib.stats.information import COUNT_MEASURES, Association, associate
from fairlib.study.dataset import Dataset
from fairlib.study.effective import estimated, revealed_in, weighted
from fairlib.study.results import result
from fairlib.study.roles import Outcome
from fairlib.study.sampling import Sampling
from fairlib.table.cache import cached
from fairlib.table.cuts import Cut
from fairlib.table.pairs import level_starts, pair_strips
from fairlib.table.rows import FrameRows, Rows

RDC_PEOPLE = 20_000
_RDC_LABELS = 20
_CLOSE_UP_LABELS = 12


@dataclass(frozen=True)
class Measure:
    label: str
    meaning: str
    matrix: Callable[[Dataset, Rows], np.ndarray]
    signed: bool = False


@result(ignoring=[DECISION])
def dependence_matrix(data: Dataset, measure: str = "ami") -> pd.DataFrame:
    """A square table over all columns but ID and free-text ones, the target and protected columns first.

    A cell that the measure cannot serve is NaN. For `theils_u`, a cell is how much its column reveals its row.
    The cells of the target and the prediction use the people who have them, and other cells use everyone.
    """
    measured = cache(partial(choose("measure", measure, MEASURES).matrix, data))  # the rows are often the same
    matrix = np.array(measured(data.rows))
    outcomes = outcomes_among(data, *data.roles)
    for outcome in outcomes:
        at, cells = data.columns.index(outcome.column), _among(data, measured, outcome)
        matrix[at], matrix[:, at] = cells[at], cells[:, at]
    if len(outcomes) == 2:  # they are the first two columns
        cells = _among(data, measured, *outcomes)
        matrix[0, 1], matrix[1, 0] = cells[0, 1], cells[1, 0]
    blank = np.isin(data.columns, list(unmeasurable(data, measure)))
    matrix[blank] = matrix[:, blank] = np.nan
    return pd.DataFrame(matrix, data.columns, data.columns)


def outcomes_among(data: Dataset, *columns: str) -> list[Outcome]:
    """Those of the target and the prediction that a figure on these columns needs."""
    return [outcome for outcome in (data.target, data.prediction) if outcome and outcome.column in columns]


@result(ignoring=[DECISION])
def go_together(data: Dataset, protected: str, other: str) -> bool:
    """Whether a column tells more about a protected one than chance could."""
    rows = data.having(*outcomes_among(data, other))
    cuts = (data.cut(protected),), (data.cut(other),)
    return revealed_in(rows, data.sampling, *cuts).is_clear


def unmeasurable(data: Dataset, measure: str) -> dict[str, str]:
    """The columns whose cells are blank, each with the reason."""
    reasons, pearson = {}, measure.startswith("pearson")
    for name in data.columns:
        profile = data.having(*outcomes_among(data, name)).profile(name)
        blank_is_a_level = profile.blanks > 0 and (not pearson or _is_yes_or_no(data, name))
        if len(profile.values) < (1 if blank_is_a_level else 2):
            reasons[name] = "it has only one value"
        elif pearson and not _is_ordered(data, name) and len(profile.values) > 2 and not _is_yes_or_no(data, name):
            reasons[name] = "its categories have no order"
    return reasons


def cross_counts(data: Dataset, row: str, column: str, most: int = _CLOSE_UP_LABELS) -> pd.DataFrame:
    """People by the levels of two columns, with rare labels pooled."""
    return _crossed(data, crossed_rows(data, row, column), row, column, most).astype(np.int64)


def cross_weights(data: Dataset, row: str, column: str) -> pd.DataFrame:
    """The same table with each person's weight."""
    return _crossed(data, estimated(data, crossed_rows(data, row, column)), row, column, _CLOSE_UP_LABELS)


def rows_differ(data: Dataset, row: str, column: str) -> bool:
    """Whether that table's rows differ by more than chance would make them."""
    axes = ((data.cut(name, _CLOSE_UP_LABELS, readable=True),) for name in (row, column))
    return revealed_in(crossed_rows(data, row, column), data.sampling, *axes).is_clear


def crossed_rows(data: Dataset, row: str, column: str) -> Rows:
    rows = data.having(*outcomes_among(data, row, column))
    return rows.at_hand() if data.sampling else rows


def _crossed(data: Dataset, rows: Rows, row: str, column: str, most: int) -> pd.DataFrame:
    cuts = [data.cut(name, most, readable=True) for name in (row, column)]
    counts = pd.DataFrame(rows.count((cuts[0],), (cuts[1],)), *(cut.level_names for cut in cuts))
    return counts.loc[counts.any(axis=1), counts.any(axis=0)]


def related_order(matrix: pd.DataFrame, first: list[str]) -> list[str]:
    """`first`, then the other columns with related ones side by side."""
    from scipy.cluster import hierarchy  # slow to import

    rest = [name for name in matrix.columns if name not in first]
    if len(rest) < 3:
        return [*first, *rest]
    strength = matrix.loc[rest, rest].abs().fillna(0).to_numpy()
    distance = (strength.max() - np.maximum(strength, strength.T))[np.triu_indices(len(rest), 1)]
    return [*first, *(rest[leaf] for leaf in hierarchy.leaves_list(hierarchy.linkage(distance, "average")))]


def _among(data: Dataset, measured: Callable[[Rows], np.ndarray], *outcomes: Outcome) -> np.ndarray:
    rows = data.having(*outcomes)
    return measured(rows) if rows.length else np.full((len(data.columns),) * 2, np.nan)


def _from_counts(measure: str, data: Dataset, rows: Rows) -> np.ndarray:
    return COUNT_MEASURES[measure](_associations(rows, tuple(data.cut(name) for name in data.columns), data.sampling))


@cached
def _associations(rows: Rows, cuts: tuple[Cut, ...], sampling: Sampling | None) -> Association:
    starts, sizes, found = level_starts(cuts), None, []
    if sampling:
        design = weighted(rows, sampling)
        rows, sizes = design.view, design.sizes([(cut,) for cut in cuts])
    for i, strip in enumerate(pair_strips(rows, cuts)):
        found.append(associate(strip[0], starts[i:-1] - starts[i], None if sizes is None else sizes[i, i:]))
    return Association.square(found)


def _is_ordered(data: Dataset, name: str) -> bool:
    return data.kinds[name] in ("number", "date")


def _is_yes_or_no(data: Dataset, name: str) -> bool:
    return name == data.target.column and not _is_ordered(data, name)


def _as_numbers(data: Dataset, rows: FrameRows, name: str) -> np.ndarray:
    """Numbers as they are; a target of labels as 1 for positive; other labels by their order."""
    if _is_ordered(data, name):
        return rows.column(name).numbers()
    cut = data.target.cut if _is_yes_or_no(data, name) else data.cut(name)
    return np.where(rows.codes(cut) == cut.blank, np.float32("nan"), rows.codes(cut))


def _pearson(data: Dataset, everyone: Rows) -> np.ndarray:
    rows = everyone.at_hand()
    weights = data.sampling.weights(rows) if data.sampling else rows.weights
    return pearson_matrix([_as_numbers(data, rows, name) for name in data.columns], weights)


def _rdc(data: Dataset, everyone: Rows) -> np.ndarray:
    rows = everyone.sample(RDC_PEOPLE)
    weights = None
    if data.sampling:
        weights = data.sampling.weights(rows)
        weights = weights / weights.mean()

    def parts(name: str) -> list[np.ndarray]:
        if not _is_ordered(data, name):
            return indicators(rows.codes(data.cut(name)), _RDC_LABELS)
        numbers = rows.column(name).numbers()
        blank = np.isnan(numbers)
        return [numbers, blank] if blank.any() else [numbers]

    return canonical_correlations(
        [random_basis(copula(parts(name), weights), (0, 0), weights) for name in data.columns]
    )


_COUNTED = {
    "ami": (
        "Adjusted mutual information",
        "0 is what chance alone gives, and 1 means each column determines the other",
    ),
    "nmi": ("Normalised mutual information", "from 0 to 1; columns with many values score high by chance"),
    "mi": ("Mutual information", "the information that two columns share, in nats"),
    "cramers_v": ("Cramér's V", "from 0 to 1, based on the chi-squared statistic"),
    "theils_u": ("Theil's U", "from 0 to 1: how much of the row's column is revealed by the column named above"),
}
MEASURES = {name: Measure(*words, partial(_from_counts, name)) for name, words in _COUNTED.items()} | {
    "pearsonr": Measure("Pearson's r", "from −1 to 1, for straight-line relations only", _pearson, signed=True),
    "pearsonr_abs": Measure(
        "Pearson's r, absolute",
        "from 0 to 1, for straight-line relations only",
        lambda data, rows: abs(_pearson(data, rows)),
    ),
    "rdc": Measure(
        "Randomized dependence (RDC)", "from 0 to 1, for curved relations too; high by chance on few rows", _rdc
    ),
}
