"""With no real gap at most 5% of audits claim one, intervals cover about 95%, and real gaps are found.

Many runs are made at once: as the rows of an array, or as the groups of one table.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairlib
from fairlib.stats.means import Means
from fairlib.stats.moments import Moments
from fairlib.stats.shares import Shares
from fairlib.stats.trend import Trend

RUNS = 1000
MOST_ALARMS = 0.07  # 5%, and three standard errors of this many runs
SHAPES = {
    "normal": (lambda rng, size: rng.normal(5, 1, size), 5),
    "salary": (lambda rng, size: rng.lognormal(0, 0.5, size), np.exp(0.125)),
    "very skewed": (lambda rng, size: rng.lognormal(0, 1.2, size), np.exp(0.72)),
    "mostly zero": (lambda rng, size: rng.binomial(1, 0.1, size) * rng.lognormal(0, 1, size), 0.1 * np.exp(0.5)),
}


def moments(amounts, member=True):
    """Over the last axis."""
    return Moments.from_sums(*((member * amounts**power).sum(-1) for power in range(4)))


def two_groups(first, second):
    """A run to a row, as two groups of one table."""
    everyone = np.sort(np.c_[first, second])
    cap = everyone[:, [-1 - np.clip(everyone.shape[1] // 50, 1, 10)]]
    return [Means(moments(side), capped=Means(moments(np.minimum(side, cap)))) for side in (first, second)]


def load(**columns):
    return fairlib.load(pd.DataFrame(columns), target="pay", protected="sex", reference={"sex": "M"})


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sizes", [(3, 200), (10, 40), (30, 30), (30, 600), (200, 600)])
def test_no_gap_raises_few_alarms(shape, sizes):
    rng = np.random.default_rng(1)
    group, reference = two_groups(*(SHAPES[shape][0](rng, (RUNS, size)) for size in sizes))
    gap = group.against(reference)
    assert np.mean(gap.p_value < 0.05) <= MOST_ALARMS
    assert np.array_equal(gap.p_value < 0.05, (gap.low > 0) | (gap.high < 0))


def test_a_small_group_far_more_spread_raises_few_alarms():
    rng = np.random.default_rng(0)
    group, reference = two_groups(rng.normal(0, 5, (RUNS, 30)), rng.normal(0, 1, (RUNS, 600)))
    assert np.mean(group.against(reference).p_value < 0.05) <= MOST_ALARMS


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size", [30, 300])
def test_intervals_cover_or_are_withheld(shape, size):
    draw, mean = SHAPES[shape]
    rng = np.random.default_rng(0)
    groups = np.repeat(["M", *(f"g{run}" for run in range(400))], [100_000, *[size] * 400])
    data = load(sex=groups, pay=draw(rng, len(groups)) * np.where(groups == "M", 1, 1.3))
    means = fairlib.group_rates(data).query("group != 'M'")
    for table, truth in ((means, 1.3 * mean), (fairlib.group_gaps(data), 0.3 * mean)):
        assert ((table["low"] > truth) | (table["high"] < truth)).mean() <= 0.075
        if shape in ("normal", "salary"):
            assert table["low"].notna().mean() > 0.95


@pytest.mark.parametrize(("men", "women"), [(2000, 100), (200, 200), (60, 2000)])
def test_one_executive_hides_no_gap(men, women):
    pay = np.random.default_rng(0).lognormal(11, 0.3, men + women) * np.repeat([1, 0.7], [men, women])
    pay[0] = 1e7
    data = load(sex=np.repeat(["M", "F"], [men, women]), pay=pay, site=np.resize(["north", "south"], men + women))
    for gap in (fairlib.group_gaps(data).iloc[0], fairlib.group_gaps(data, within="site").iloc[0]):
        assert gap["verdict"] == "Clear difference"
        assert gap["low"] < gap["difference"] < gap["high"] < 0


def test_one_executive_makes_no_gap():
    rng = np.random.default_rng(0)
    men, women = rng.lognormal(11, 0.3, (2, RUNS, 200))
    men[:, 0] = 1e7
    group, reference = two_groups(women, men)
    assert np.mean(group.against(reference).p_value < 0.05) <= MOST_ALARMS


def test_a_small_tight_group_keeps_welchs_test():
    rng = np.random.default_rng(0)
    women, men = rng.normal(97, 2, 20), rng.normal(100, 15, 900)
    gap = fairlib.group_gaps(load(sex=["F"] * 20 + ["M"] * 900, pay=np.r_[women, men])).iloc[0]
    welch = stats.ttest_ind(women, men, equal_var=False)
    assert gap[["p_adjusted", "low", "high"]].tolist() == pytest.approx([welch.pvalue, *welch.confidence_interval()])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("strata", "size", "share"), [(40, 5, 0.5), (20, 30, 0.05), (6, 40, 0.3)])
def test_small_and_uneven_strata(shape, strata, size, share):
    rng = np.random.default_rng(0)
    pay = SHAPES[shape][0](rng, (RUNS, strata, size)) * np.linspace(1, 4, strata)[:, None]
    woman = rng.random(pay.shape) < share
    gap = Means(moments(pay, woman)).against_within(Means(moments(pay, ~woman)))
    assert np.mean(gap.p_value < 0.05) <= MOST_ALARMS
    assert np.mean(gap.p_strata_agree < 0.05) <= MOST_ALARMS


@pytest.mark.parametrize("in_top_grade", [2, 3, 4])
def test_a_small_noisy_grade(in_top_grade):
    rng = np.random.default_rng(0)
    pay = rng.normal(0, [[1e5]] + [[2e3]] * 10, (RUNS, 11, 40))
    present = np.arange(40) < np.array([[in_top_grade]] + [[40]] * 10)
    woman = np.arange(40) % 2 == 0
    gap = Means(moments(pay, present & woman)).against_within(Means(moments(pay, present & ~woman)))
    assert np.mean(gap.p_value < 0.05) <= 0.08


@pytest.mark.parametrize(("strata", "size"), [(400, 5), (200, 20), (5, 200)])
@pytest.mark.parametrize("chance", [0.05, 0.5])
def test_shares_in_strata(strata, size, chance):
    rng = np.random.default_rng(0)
    n = rng.binomial(size, 0.4, (RUNS, strata))
    gap = Shares(rng.binomial(n, chance), n).against_within(Shares(rng.binomial(size - n, chance), size - n))
    assert np.mean(gap.p_value < 0.05) <= MOST_ALARMS
    assert np.mean((gap.low > 0) | (gap.high < 0)) <= MOST_ALARMS
    assert np.mean(gap.p_strata_agree < 0.05) <= MOST_ALARMS


@pytest.mark.parametrize("outcome", ["straight", "curved", "yes or no"])
def test_what_is_left_inside_a_band_does_not_count(outcome):
    rng = np.random.default_rng(0)
    woman = rng.random((RUNS, 400)) < 0.4
    x = rng.normal(1.0 * woman)
    order = x.argsort()
    woman, x = (np.take_along_axis(values, order, 1).reshape(RUNS, 10, 40) for values in (woman, x))
    noise = rng.normal(0, 0.2, x.shape)

    def p_values(gap):
        y = {"straight": x + noise, "curved": np.exp(x / 2) + noise, "yes or no": 1.0 * (x + 4 * noise + 4 * gap > 0)}
        y = y[outcome] + (0 if outcome == "yes or no" else gap)
        sides = []
        for member in (woman, ~woman):
            total, *sums = ((member * term).sum(-1) for term in (1, y, x, x * x, x * y))
            trend = Trend.from_sums(total, *sums)
            is_share = outcome == "yes or no"
            sides.append(Shares(sums[0], total, trend) if is_share else Means(moments(y, member), trend=trend))
        return sides[0].against_within(sides[1]).p_value

    assert np.mean(p_values(0) < 0.05) <= MOST_ALARMS
    assert np.mean(p_values(0.2 * woman) < 0.05) > 0.9
