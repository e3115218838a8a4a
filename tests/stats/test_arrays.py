"""The measures on arrays."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

import fairlib
from fairlib import InputError

RANGES = {
    "mi": (0, np.inf),
    "nmi": (0, 1),
    "total_correlation": (0, np.inf),
    "dual_total_correlation": (0, np.inf),
    "pearsonr": (-1, 1),
    "pearsonr_abs": (0, 1),
    "rdc": (0, 1),
    "nmi_multi": (0, 1),
    "dependency_multi": (0, 1),
}
pairs = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=40).map(lambda p: np.array(p).T)


@pytest.mark.parametrize("name", RANGES)
@given(pair=pairs)
def test_symmetric_in_range_and_blind_to_row_order(name, pair):
    measure, (y, z), (low, high) = getattr(fairlib, name), pair, RANGES[name]
    value = measure(y, z)
    assert np.isnan(value) or low <= value <= high
    for same in (measure(z, y), measure(y[::-1], z[::-1]), measure(list(y), pd.Series(z, range(5, 5 + len(z))))):
        assert same == pytest.approx(value, abs=1e-6, nan_ok=True)


@pytest.mark.parametrize("name", [name for name in RANGES if not name.startswith("pearson")])
def test_blind_to_labels(name):
    y, z = np.random.default_rng(0).integers(0, 3, (2, 300))
    first, second = np.array(list("abc")), np.array(list("zxy"))
    measure = getattr(fairlib, name)
    assert measure(first[y], first[z]) == pytest.approx(measure(second[y], second[z]), abs=1e-6)


@given(pairs)
def test_against_scikit_learn_and_scipy(pair):
    y, z = pair
    shared = metrics.mutual_info_score(y, z)
    assert fairlib.mi(y, z) == pytest.approx(shared, abs=1e-12)
    assert fairlib.total_correlation(y, z) == pytest.approx(shared / np.log(2), abs=1e-12)
    assert fairlib.dual_total_correlation(pair.T) == pytest.approx(shared / np.log(2), abs=1e-12)
    if np.ptp(y) and np.ptp(z):
        assert fairlib.nmi(y, z) == pytest.approx(metrics.normalized_mutual_info_score(y, z), abs=1e-12)
        assert fairlib.pearsonr(y, z) == pytest.approx(stats.pearsonr(y, z).statistic, abs=1e-9)


def test_rdc_sees_no_dependence_in_ties_and_finds_one_column_among_ten():
    rng = np.random.default_rng(0)
    assert fairlib.rdc(np.repeat([0, 1], 500), np.tile([0, 1], 500)) < 1e-6
    others = rng.normal(size=(1000, 10))
    assert fairlib.rdc(others[:, 3], others) > 0.99


def test_continuous_columns_are_binned_and_constants_are_undefined():
    y, z = np.random.default_rng(0).normal(size=(2, 5000))
    assert fairlib.nmi(y, z) < 0.01
    assert fairlib.mi(y, y, bins=4) == pytest.approx(np.log(4))
    assert np.isnan([fairlib.nmi([1, 1], [2, 2]), fairlib.pearsonr([1, 1], [1, 2]), fairlib.rdc([1, 1], [1, 2])]).all()


def test_total_correlation_of_many_columns_builds_no_dense_table():
    table = np.random.default_rng(0).integers(0, 10, (100, 20))
    alone = sum(stats.entropy(np.bincount(column), base=2) for column in table.T)
    assert fairlib.total_correlation(table) == pytest.approx(alone - np.log2(100))


def test_positive_label_flips_the_sign():
    y, z = [0, 0, 1, 1], [1, 2, 3, 4]
    assert fairlib.dependency_multi(y, z, fairlib.pearsonr, positive_label=0) == pytest.approx(-stats.pearsonr(y, z)[0])


@pytest.mark.parametrize("name", RANGES)
@pytest.mark.parametrize(
    ("y", "z", "keywords", "message"),
    [
        ([0, None], [0, 1], {}, "missing"),
        ([0, 1], [0, 1, 1], {}, "lengths differ"),
        ([], [], {}, "empty"),
        ([0, 1], [0, 1], {"binz": 3}, "binz"),
    ],
)
def test_bad_input(name, y, z, keywords, message):
    with pytest.raises(InputError, match=message):
        getattr(fairlib, name)(y, z, **keywords)


def test_series_with_the_same_labels_are_paired_by_label():
    y = pd.Series([0, 0, 1, 1] * 10)
    moved = y.sort_values(kind="stable")
    assert fairlib.nmi(y, moved) == fairlib.nmi_multi(y, moved.to_frame()) == pytest.approx(1)
    assert fairlib.nmi(y, y.set_axis(y.index + 100)) == pytest.approx(1)
    with pytest.raises(InputError, match="index"):
        fairlib.nmi(y.set_axis(y.index // 2), moved.set_axis(moved.index // 2))
    with pytest.raises(InputError, match="index"):
        fairlib.total_correlation(y, moved, y.to_numpy())
