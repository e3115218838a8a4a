"""How often an adjusted gap's test and interval are wrong, in seeded simulations."""

import numpy as np
import pytest
import scipy

from fairlib.stats.adjusted_amounts import amount_gap, group_contrast, parts_of_gap
from fairlib.stats.adjusted_odds import Decisions
from fairlib.stats.design import Design
from fairlib.stats.regression import least_squares

AMOUNTS = {  # the group, everyone, jobs, and the noise
    "three people": (3, 200, 4, lambda rng, member: rng.normal(size=len(member))),
    "a small group, far more spread": (12, 400, 4, lambda rng, member: rng.normal(0, 1 + 4 * member)),
    "lognormal": (30, 1000, 4, lambda rng, member: rng.lognormal(0, 1.2, len(member))),
    "mostly zero": (30, 1000, 4, lambda rng, member: rng.lognormal(size=1000) * (rng.random(1000) < 0.1)),
    "jobs of three": (100, 300, 100, lambda rng, member: rng.normal(0, 1 + member)),
}
DECISIONS = {  # the group, everyone, jobs, and the usual log odds
    "a small group": (12, 400, 4, 0),
    "a rare outcome": (10, 1000, 2, -4.5),
    "jobs of three": (150, 300, 100, 0),
}


def workforce(rng, members, people, jobs):
    """The group has more of a skill that raises the outcome, as does the job."""
    member = (rng.permutation(people) < members).astype(int)
    job, skill = np.arange(people) % jobs, rng.normal(0.5 * member)
    design = Design.of([job, member], [jobs, 2], skill[None])
    return design, member, 0.5 * (skill + rng.normal(size=jobs)[job])


def assert_rare(mistakes):
    """No more than chance allows of a 5% rate."""
    assert np.sum(mistakes) <= scipy.stats.binom.ppf(0.99, len(mistakes), 0.05)


def amount_runs(case, runs):
    rng, (*sizes, noise) = np.random.default_rng(0), AMOUNTS[case]
    for _ in range(runs):
        design, member, signal = workforce(rng, *sizes)
        fit = least_squares(design, signal + noise(rng, member), np.ones(len(member)))
        yield fit, amount_gap(fit, group_contrast(design, 1, 0))


def decision_runs(case, runs, effect=0.0):
    rng, (*sizes, usual) = np.random.default_rng(0), DECISIONS[case]
    for _ in range(runs):
        design, member, signal = workforce(rng, *sizes)
        chances = scipy.special.expit([usual + signal, usual + signal + effect])
        outcome = rng.random(len(member)) < np.choose(member, chances)
        yield np.diff(chances, axis=0).mean(), *Decisions(design, outcome * 1.0, np.ones(len(member))).gap(1, 0)


@pytest.mark.parametrize("case", AMOUNTS)
def test_false_alarms_in_amounts(case):
    gaps = [gap for _, gap in amount_runs(case, 300)]
    assert all((gap.p_value < 0.05) != (gap.low <= 0 <= gap.high) for gap in gaps)
    assert_rare([gap.p_value < 0.05 for gap in gaps])


@pytest.mark.parametrize("case", DECISIONS)
def test_false_alarms_in_decisions(case):
    assert_rare([points.p_value < 0.05 for _, points, _ in decision_runs(case, 120)])


def test_intervals_of_a_real_gap_in_decisions():
    runs = list(decision_runs("jobs of three", 100, effect=-1.2))
    assert_rare([not points.low <= truth <= points.high for truth, points, _ in runs])
    assert_rare([not odds.low <= -1.2 <= odds.high for *_, odds in runs])
    assert np.mean([points.p_value < 0.05 for _, points, _ in runs]) > 0.7


def test_intervals_of_a_part():
    parts = [parts_of_gap(fit, [slice(-1, None)], 1, 0)[0] for fit, _ in amount_runs("jobs of three", 200)]
    assert_rare([not part.low <= 0.25 <= part.high for part in parts])
