"""The benchmarks' tables, clock and printing."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairlib.study.synthetic import synthetic_hiring

ROOT = Path(__file__).resolve().parents[1]
ADULT = {"target": "income", "positive": ">50K"}
HIRING = {"target": "hired", "protected": ["sex", "race"], "prediction": "screening_score", "threshold": 55}
ROLE_OPTIONS = [
    "--target=hired",
    "--protected=sex",
    "--protected=race",
    "--prediction=screening_score",
    "--threshold=55",
]


def adult(rows: int | None = None) -> pd.DataFrame:
    """Adult, or a seeded resample of it."""
    frame = pd.read_csv(ROOT / "fairlib/study/tables/adult.csv.gz")
    return frame if rows is None else frame.sample(rows, replace=True, random_state=0, ignore_index=True)


def hiring(rows: int, columns: int = 10) -> pd.DataFrame:
    """The synthetic hiring table, widened with noise: numbers and categories in turn."""
    rng = np.random.default_rng(0)
    noise = {
        f"extra_{i}": rng.normal(size=rows).round(3) if i % 2 else rng.choice(list("abcdef"), rows)
        for i in range(columns - 10)
    }
    return pd.concat([synthetic_hiring(rows), pd.DataFrame(noise)], axis=1)


def race(ours: Callable[[], Any], theirs: Callable[[], Any], rounds: int = 5) -> tuple[float, float, Any, Any]:
    """Median seconds of each, taking turns after one warm-up, and their results."""
    results, times = (ours(), theirs()), []
    for _ in range(rounds):
        times.append([seconds(job) for job in (ours, theirs)])
    our_time, their_time = map(statistics.median, zip(*times, strict=True))
    return our_time, their_time, *results


def seconds(job: Callable[[], Any]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def print_row(*cells: object, header: bool = False) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
    if header:
        print("|---" * len(cells) + "|")
