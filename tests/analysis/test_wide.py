import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import fairlib


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    columns = {f"c{i}": rng.choice(list("abcde")[: 2 + i % 4], 600) for i in range(130)}
    return pd.DataFrame(columns).assign(y=rng.integers(0, 2, 600), group=rng.choice(["p", "q"], 600))


def test_a_wide_matrix_agrees_with_scikit_learn(wide):
    matrix = fairlib.dependence_matrix(fairlib.load(wide, target="y", protected="group"))
    for one, other in (("c0", "c1"), ("c3", "c129"), ("c70", "group"), ("c128", "c129")):
        assert matrix.loc[one, other] == pytest.approx(adjusted_mutual_info_score(wide[one], wide[other]), abs=1e-5)


def test_a_pair_is_found_among_many_columns(wide):
    paired = wide.assign(c128=(wide["c0"] == "a") ^ (wide["group"] == "p"))
    assert fairlib.find_proxies(fairlib.load(paired, target="y", protected="group"))["feature"][0] == "c0 × c128"


def test_screening_keeps_a_proxy_and_finds_none_in_noise(wide):
    planted = wide.assign(c129=np.where(wide["group"] == "p", "a", "b"))
    with_it, without = (
        fairlib.proxy_recovery(fairlib.load(planted, target="y", protected="group")).iloc[:2].itertuples()
    )
    assert with_it.auc > 0.99
    assert without.auc < without.chance_range
