"""Dependence measures on arrays, with the names, argument order and units of FairDo's `metrics.dependence`.

They take lists, arrays and Series of labels of any type. For the information measures, a column of non-whole
numbers with more distinct values than `bins` (10 where there is no such argument) is cut into quantile bins.
Values are paired by position, but Series and frames whose index holds the same labels are paired by label.
"""

from collections.abc import Callable
from functools import partial, reduce, wraps
from inspect import signature
from itertools import combinations
from numbers import Integral
from typing import Any, ParamSpec

import numpy as np
import pandas as pd

from fairlib.errors import InputError, quoted
from fairlib.stats.correlation import copula, feature_correlation, indicators, pearson_matrix, random_features
from fairlib.stats.information import entropy, joint_codes, total_correlations
from fairlib.stats.intervals import divide
from fairlib.stats.quantiles import quantile_breaks

P = ParamSpec("P")
_BINS = 10


class ArgumentError(InputError, TypeError):
    """A wrong call is bad input, and still the TypeError that Python would raise."""


def _checked(measure: Callable[P, float]) -> Callable[P, float]:
    parameters = signature(measure)

    @wraps(measure)
    def checked(*args: P.args, **kwargs: P.kwargs) -> float:
        try:
            parameters.bind(*args, **kwargs)
        except TypeError as error:
            raise ArgumentError(f"{measure.__name__}: {error}. It takes {', '.join(parameters.parameters)}.") from None
        return float(measure(*args, **kwargs))

    return checked


@_checked
def mi(y: Any, z: Any, bins: int = 2) -> float:
    """Mutual information in nats: I(Y;Z) = H(Y) + H(Z) − H(Y,Z). Shannon, 1948.

    >>> round(mi([0, 1, 0, 1], ["a", "b", "a", "b"]), 4)
    0.6931
    """
    _at_least(2, bins=bins)
    return _shared_and_total(y, z, bins)[0]


@_checked
def nmi(y: Any, z: Any) -> float:
    """Normalised mutual information: 2·I(Y;Z) / (H(Y) + H(Z)); NaN for two constants. Kvålseth, 1987.

    >>> nmi([0, 0, 1, 1], ["a", "a", "b", "b"]), nmi([0, 0, 1, 1], ["a", "b", "a", "b"])
    (1.0, 0.0)
    """
    shared, total = _shared_and_total(y, z, _BINS)
    return float(divide(2 * shared, total).clip(max=1))


@_checked
def total_correlation(*arrays: Any) -> float:
    """ΣH(Xᵢ) − H(X₁…Xₘ) in bits. A 2-D argument counts as its columns. Watanabe, 1960.

    >>> total_correlation([0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0])
    1.0
    """
    return total_correlations(_variables(arrays, fewest=1))[0]


@_checked
def dual_total_correlation(*arrays: Any) -> float:
    """H(X₁…Xₘ) − ΣH(Xᵢ | the others) in bits, for two or more variables. Han, 1978.

    >>> dual_total_correlation([0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0])
    2.0
    """
    return total_correlations(_variables(arrays, fewest=2))[1]


@_checked
def pearsonr(y: Any, z: Any) -> float:
    """Pearson's r: cov(Y, Z) / (σ_Y·σ_Z); NaN for a constant. Two labels count as 0 and 1, in order. Pearson, 1895.

    >>> round(pearsonr([1, 2, 3], [6, 4, 2]), 4)
    -1.0
    """
    pair = [_numbers(_single(name, columns), name) for name, columns in _columns(y=y, z=z).items()]
    return pearson_matrix(pair)[0, 1]


@_checked
def pearsonr_abs(y: Any, z: Any) -> float:
    """|r|, the absolute value of Pearson's r. Pearson, 1895.

    >>> round(pearsonr_abs([1, 2, 3], [6, 4, 2]), 4)
    1.0
    """
    return abs(pearsonr(y, z))


@_checked
def rdc(
    y: Any,
    z: Any,
    f: Callable[[np.ndarray], np.ndarray] = np.sin,
    k: int = 20,
    s: float = 1 / 6,
    n: int = 1,
    seed: int = 0,
) -> float:
    """The Randomized Dependence Coefficient. Lopez-Paz, Hennig and Schölkopf, 2013.

    The largest canonical correlation between f(ranks(Y)·W) and f(ranks(Z)·W), where W is `k` normal projections
    scaled by `s` over the number of columns; the median of `n` draws. Text counts as indicators of its `k`
    commonest labels. With few rows it is high by chance.

    >>> x = np.linspace(-1, 1, 200)
    >>> rdc(x, x**2) > 0.99
    True
    """
    _at_least(1, k=k, n=n)
    _at_least(0, seed=seed)
    if not 0 < s < np.inf:
        raise InputError(f"s is {s}; it must be a positive number.")
    sides = [copula([part for column in side for part in _ordered(column, k)]) for side in _columns(y=y, z=z).values()]
    draws = [feature_correlation(sides, partial(random_features, seed=(seed, i), f=f, k=k, s=s)) for i in range(n)]
    return float(np.median(draws))


@_checked
def dependency_multi(
    y: Any,
    z: Any,
    dependency_function: Callable[[Any, Any], float] = nmi,
    agg: Callable[[Any], Any] = np.max,
    positive_label: int = 1,
) -> float:
    """agg(d(Y, Z₁), …, d(Y, Zₘ)) over the columns of `z`. `positive_label=0` flips a 0/1 `y`. After FairDo.

    >>> dependency_multi([0, 0, 1, 1], [[0, 0], [0, 1], [1, 0], [1, 1]], agg=np.mean)
    0.5
    """
    columns = _columns(y=y, z=z)
    outcome = _single("y", columns["y"])
    if positive_label not in (0, 1) or (positive_label == 0 and not outcome.isin([0, 1]).all()):
        raise InputError(f"positive_label is {positive_label!r}; it must be 1, or 0 where y holds only 0 and 1.")
    values = outcome.to_numpy() if positive_label else 1 - outcome.to_numpy(int)
    return agg([dependency_function(values, column.to_numpy()) for column in columns["z"]])


@_checked
def nmi_multi(y: Any, z: Any, agg: Callable[[Any], Any] = np.max, positive_label: int = 1) -> float:
    """agg(NMI(Y, Z₁), …, NMI(Y, Zₘ)) over the columns of `z`. After FairDo.

    >>> nmi_multi([0.1, 0.1, 0.9, 0.9], [0, 0, 1, 1])
    1.0
    """
    return dependency_multi(y, z, nmi, agg, positive_label)


def _at_least(lowest: int, **arguments: Any) -> None:
    for name, value in arguments.items():
        if not isinstance(value, Integral) or int(value) < lowest:
            raise InputError(f"{name} is {value!r}; it must be a whole number, {lowest} or more.")


def _columns(**arguments: Any) -> dict[str, list[pd.Series]]:
    """Each argument as its columns, all complete and of one length."""
    result = {}
    for name, values in _aligned(arguments).items():
        try:
            frame = pd.DataFrame(np.asarray(values) if hasattr(values, "__dlpack__") else values).infer_objects()
        except (ValueError, TypeError):
            raise InputError(f"{name} is not a 1-D or 2-D array. Pass a list, an array, a Series or a frame.") from None
        if frame.empty:
            raise InputError(f"{name} is empty. Pass at least one value.")
        result[name] = [column for _, column in frame.items()]
        if any(c.hasnans or (c.dtype.kind == "f" and np.isinf(c).any()) for c in result[name]):
            raise InputError(f"{name} has missing or infinite values. Drop those rows, or give them a label.")
    lengths = {name: len(columns[0]) for name, columns in result.items()}
    if len(set(lengths.values())) > 1:
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise InputError(f"The lengths differ: {found}. Pass one value for each person.")
    return result


def _aligned(arguments: dict[str, Any]) -> dict[str, Any]:
    """Put Series and frames that have the same labels into the order of the first of them."""
    labelled = {name: values for name, values in arguments.items() if isinstance(values, pd.Series | pd.DataFrame)}
    moved = {}
    for (first, leader), (name, values) in combinations(labelled.items(), 2):
        index = leader.index
        if first in moved or name in moved or values.index.equals(index) or len(values) != len(index):
            continue
        if not (values.index.isin(index).all() and index.isin(values.index).all()):
            continue
        if not index.is_unique:
            raise InputError(
                f"{first} and {name} have the same index labels in another order, and some repeat, so their rows "
                "cannot be paired. Put them in one order, or pass arrays to pair them by position."
            )
        moved[name] = values.reindex(index)
    if moved and len(labelled) < len(arguments):
        raise InputError(
            f"The index of {next(iter(moved))} is in another order than the others', so it is not clear which order "
            "the arguments without an index follow. Put them all in one order."
        )
    return arguments | moved


def _single(name: str, columns: list[pd.Series]) -> pd.Series:
    if len(columns) > 1:
        raise InputError(f"{name} has {len(columns)} columns. Pass one, or use dependency_multi.")
    return columns[0]


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"


def _ordered(column: pd.Series, most_labels: int) -> list[np.ndarray]:
    return [column.to_numpy()] if _is_numeric(column) else indicators(_codes(column), most_labels)


def _numbers(column: pd.Series, name: str) -> np.ndarray:
    if _is_numeric(column):
        return column.to_numpy(float)
    if column.nunique() > 2:
        raise InputError(f"{name} holds unordered labels such as {quoted(column.iloc[0])}. Use nmi or rdc for those.")
    return pd.factorize(column.astype(str), sort=True)[0].astype(float)


def _codes(column: pd.Series, bins: int = _BINS) -> np.ndarray:
    if column.dtype.kind == "f" and (column != np.floor(column)).any():
        values, counts = np.unique(column, return_counts=True)
        if len(values) > bins:
            return np.searchsorted(values[quantile_breaks(counts, bins)], column)
    return pd.factorize(column)[0]


def _shared_and_total(y: Any, z: Any, bins: int) -> tuple[float, float]:
    pair = [_codes(_single(name, columns), bins) for name, columns in _columns(y=y, z=z).items()]
    total = sum(entropy(np.bincount(codes)) for codes in pair)
    return max(0.0, total - entropy(np.bincount(reduce(joint_codes, pair)))), total


def _variables(arrays: tuple[Any, ...], fewest: int) -> list[np.ndarray]:
    named = _columns(**{f"argument {position}": array for position, array in enumerate(arrays, 1)})
    variables = [_codes(column) for columns in named.values() for column in columns]
    if len(variables) < fewest:
        raise InputError(f"There are {len(variables)} variables. Pass at least {fewest}.")
    return variables
