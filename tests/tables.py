"""Synthetic tables that the tests share."""

from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parents[1]


def applicants(rows=1200, seed=0):
    """Men have the higher scores, and `club` is a proxy for sex."""
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.6
    skill = rng.normal(size=rows)
    score = 1 / (1 + np.exp(0.6 - 1.5 * skill - 1.2 * male))
    return pd.DataFrame(
        {
            "sex": np.where(male, "Male", "Female"),
            "race": rng.choice(["White", "Black", "Asian"], rows, p=[0.5, 0.3, 0.2]),
            "age": rng.integers(18, 70, rows),
            "job": rng.choice(["Sales", "Clerk", "Nurse", "Driver"], rows),
            "club": np.where(male ^ (rng.random(rows) < 0.15), "golf", "choir"),
            "skill": skill.round(2),
            "score": score.round(4),
            "pay": (40_000 + 3000 * male + rng.gamma(2, 5000, rows)).round(2),
            "hired": np.where(rng.random(rows) < score, "yes", "no"),
        }
    )


def from_counts(**groups):
    """Each group as (positives, people), in the columns `g` and `y`."""
    rows = [(group, int(i < events)) for group, (events, total) in groups.items() for i in range(total)]
    return pd.DataFrame(rows, columns=["g", "y"])


def row(table, **wanted):
    """The one row with these values."""
    found = table[np.logical_and.reduce([table[name] == value for name, value in wanted.items()])]
    assert len(found) == 1, f"{len(found)} rows have {wanted}"
    return found.iloc[0]


HOSTILE = ["<img src=x onerror=alert(1)>", "![](http://127.0.0.1:9/x.png)", "=1+1", ">50K", "$a^b$ %{x}", "../../up"]


def hostile():
    frame = applicants(400)[["sex", "job", "skill", "hired"]]
    frame["sex"] = np.resize(HOSTILE, len(frame))
    return frame.rename(columns={"sex": "<b>sex</b>", "job": "=cmd|job", "skill": "[s](http://127.0.0.1:9)"})


def awkward():
    """Tables at the edge of what can be analysed, all with the target `y` and the protected column `g`."""
    usual = applicants(120).rename(columns={"sex": "g", "hired": "y"})[["g", "job", "skill", "y"]]
    return {
        "one row": usual.head(1),
        "two rows": pd.DataFrame({"g": ["a", "b"], "y": ["yes", "no"]}),
        "one group": usual.assign(g="a"),
        "no known group": usual.assign(g=None),
        "constant target": usual.assign(y="yes"),
        "no positives": usual.assign(y="no"),
        "infinities": usual.assign(skill=np.where(usual["skill"] > 1, np.inf, usual["skill"])),
        "blank columns": usual.assign(job=None, skill=np.nan),
        "no features": usual[["g", "y"]],
        "constant pay": usual.assign(y=50_000),
        "pay with infinities": usual.assign(y=np.where(usual["skill"] > 1, np.inf, usual["skill"] * 1e4)),
    }
