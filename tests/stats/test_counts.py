"""Intervals and tests on counts, against SciPy, statsmodels and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint, proportions_ztest

from fairlib.stats.auc import auc
from fairlib.stats.intervals import newcombe, spread, wilson
from fairlib.stats.shares import Shares
from fairlib.stats.significance import fisher, holm, z_statistic

shares = st.integers(1, 3000).flatmap(lambda total: st.tuples(st.integers(0, total), st.just(total)))


@given(shares)
def test_wilson(share):
    assert wilson(*share) == pytest.approx(proportion_confint(*share, method="wilson"), abs=1e-12)


@given(shares, shares)
def test_newcombe(first, second):
    expected = confint_proportions_2indep(*first, *second, method="newcomb")
    assert newcombe(*first, *second) == pytest.approx(expected, abs=1e-12)


@given(shares, shares)
def test_fisher(first, second):
    expected = stats.fisher_exact([[events, total - events] for events, total in (first, second)]).pvalue
    assert fisher(*first, *second) == pytest.approx(expected, rel=1e-6, abs=1e-250)


def test_fisher_on_a_billion_people_is_the_normal_limit():
    counts = (500_040_000, 10**9, 500_000_000, 10**9)
    assert fisher(*counts) == pytest.approx(2 * stats.norm.sf(z_statistic(*counts)), rel=1e-3)


def test_z_statistic():
    assert z_statistic(12, 40, 48, 80) == pytest.approx(proportions_ztest([12, 48], [40, 80])[0])


def test_nobody_gives_nothing():
    assert np.isnan([*wilson(0, 0), fisher(0, 0, 1, 2), z_statistic(0, 5, 0, 5)]).all()


@pytest.mark.parametrize("p_values", [[0.3], [0.04, 0.01, 0.03, 0.01, 0.9, 0.0], [0.6, 0.7]])
def test_holm_skips_what_is_undefined(p_values):
    adjusted = holm([np.nan, *p_values])
    assert np.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("seed", range(8))
def test_mantel_haenszel(seed):
    a, b, c, d = cells = np.random.default_rng(seed).integers(8, 60, (4, 5))
    oracle = StratifiedTable(cells.reshape(2, 2, 5))
    found = Shares(a, a + b).against_within(Shares(c, c + d))
    assert found.odds_ratio == pytest.approx(oracle.oddsratio_pooled)
    assert found.ratio == pytest.approx(oracle.riskratio_pooled)
    assert found.p_value == pytest.approx(oracle.test_null_odds(correction=True).pvalue, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_breslow_day_with_the_hypergeometric_variance(seed):
    size = 200
    a, b, c, d = cells = np.random.default_rng(seed).multinomial(size, [0.2, 0.3, 0.25, 0.25], 5).T
    statistic = StratifiedTable(cells.reshape(2, 2, 5)).test_equal_odds(adjust=True).statistic
    found = Shares(a, a + b).against_within(Shares(c, c + d))
    assert found.p_strata_agree == pytest.approx(stats.chi2.sf(statistic * (size - 1) / size, 4))


def test_pooled_difference_interval_covers():
    rng, n, m = np.random.default_rng(0), np.array([40, 90, 25]), np.array([70, 20, 60])
    chance = np.array([0.2, 0.5, 0.7])
    first, second = rng.binomial(n, chance + 0.1, (4000, 3)), rng.binomial(m, chance, (4000, 3))
    found = Shares(first, n + 0 * first).against_within(Shares(second, m + 0 * second))
    assert ((found.low < 0.1) & (found.high > 0.1)).mean() == pytest.approx(0.95, abs=0.015)


def test_spread_of_equal_groups_rarely_excludes_zero():
    rng, total = np.random.default_rng(0), np.array([50, 200, 400, 80])
    lows = [spread(rng.binomial(total, 0.3), total)[1] for _ in range(600)]
    assert 0 < np.mean(np.array(lows) > 0) <= 0.065


def test_auc_with_ties_and_counts():
    rng = np.random.default_rng(0)
    scores, weights = rng.integers(0, 10, 400), rng.integers(1, 4, 400)
    positive = rng.random(400) < scores / 10
    assert auc(scores, positive, weights)[0] == pytest.approx(roc_auc_score(positive, scores, sample_weight=weights))
    _, low, high = auc(scores, positive)
    wins = np.sign(scores[positive][:, None] - scores[~positive]) / 2 + 0.5  # of each pair; a tie is half a win
    draws = [rng.choice(rng.choice(wins, len(wins)), wins.shape[1], axis=1).mean() for _ in range(400)]
    assert (low, high) == pytest.approx(np.percentile(draws, [2.5, 97.5]), abs=0.01)
