"""Adjusted gaps beside pyfixest, from the same DataFrame, loading included. Both fit the same model."""

import resource
import warnings
from functools import partial

import numpy as np
import pandas as pd

import fairlib
from benchmarks.common import print_row, race, seconds

CONTROLS = ["job", "region", "tenure", "age", "rating"]
FASTER_BY, MOST_SECONDS = 2, 0.5  # the goals for a million rows, and for fewer


def payroll(rows: int, jobs: int) -> pd.DataFrame:
    """Synthetic, with women paid 5% less and promoted less often."""
    rng = np.random.default_rng(0)
    job, region = rng.integers(jobs, size=rows), rng.integers(10, size=rows)
    woman = rng.random(rows) < rng.uniform(0.2, 0.8, jobs)[job]
    tenure, age, rating = rng.gamma(2, 4, rows).round(1), rng.integers(20, 66, rows), rng.normal(3, 1, rows).round(2)
    merit = rng.normal(0, 0.3, jobs)[job] + 0.01 * (region + tenure) + 0.002 * age + 0.05 * rating
    return pd.DataFrame(
        {
            "sex": pd.Index(["Male", "Female"])[woman.astype(int)],
            "job": pd.Index([f"Job {number}" for number in range(jobs)])[job],
            "region": pd.Index([f"Region {number}" for number in range(10)])[region],
            "tenure": tenure,
            "age": age,
            "rating": rating,
            "pay": np.exp(10.5 + merit - 0.05 * woman + rng.normal(0, 0.1, rows)).round(),
            "promoted": (rng.logistic(size=rows) < 2 * merit - 0.3 * woman - 1.5).astype(int),
        }
    )


def ours(frame: pd.DataFrame, target: str, linear: bool = True) -> float:
    data = fairlib.load(frame, target=target, protected="sex", reference={"sex": "Female"})
    gap = fairlib.adjusted_gaps(data, CONTROLS, log=True, linear=linear).iloc[0]
    return float(gap["difference"] if target == "pay" else np.log(gap["odds_ratio"]))


def theirs(frame: pd.DataFrame, target: str) -> float:
    import pyfixest

    terms = "sex + tenure + age + rating | job + region"
    if target == "pay":
        fit = pyfixest.feols(f"np.log(pay) ~ {terms}", frame, vcov="hetero")
    else:
        fit = pyfixest.feglm(f"promoted ~ {terms}", frame, family="logit", vcov="hetero")
    return float(fit.coef().filter(like="sex").item())


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    tables = {"1M rows, 1,000 jobs": payroll(1_000_000, 1000), "50,000 rows, 200 jobs": payroll(50_000, 200)}
    jobs = [(size, frame, target) for size, frame in tables.items() for target in ("pay", "promoted")]
    with_curves = [min(seconds(partial(ours, frame, target, False)) for _ in range(2)) for _, frame, target in jobs]
    print(f"Peak memory before the peer is imported: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
    print_row("Job", "Ours, with curves", "Ours, with lines", "pyfixest", "Faster by", "Goal", header=True)
    for (size, frame, target), curved in zip(jobs, with_curves, strict=True):
        our_time, their_time, found, expected = race(partial(ours, frame, target), partial(theirs, frame, target), 3)
        np.testing.assert_allclose(found, expected, atol=1e-5)
        times = (f"{time:.3f} s" for time in (curved, our_time, their_time))
        ratio = their_time / our_time
        if len(frame) >= 1_000_000:
            goal, met = f"{FASTER_BY}×", ratio >= FASTER_BY
        else:
            goal, met = f"under {MOST_SECONDS} s", curved < MOST_SECONDS
        print_row(f"{target}, {size}", *times, f"{ratio:.1f}×", f"{goal}, {'met' if met else 'missed'}")
