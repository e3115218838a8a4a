"""The tables that open with one click."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from fairlib.data.dataset import Dataset
from fairlib.data.loading import bytes_source
from fairlib.data.settings import Settings
from fairlib.errors import choose


def synthetic_hiring(applicants: int = 6000, seed: int = 7) -> pd.DataFrame:
    """Invented applicants. `career_break` is a planted proxy for sex, and the screening score marks it down.

    The score is also lower for Black applicants in sales: a planted subgroup.
    """
    rng = np.random.default_rng(seed)
    sex = rng.choice(["Female", "Male"], applicants, p=[0.47, 0.53])
    races = {"White": 0.5, "Hispanic": 0.18, "Black": 0.17, "Asian": 0.11, "Two or more": 0.03, "Native American": 0.01}
    race = rng.choice(list(races), applicants, p=list(races.values()))
    job = rng.choice(["Engineering", "Operations", "Sales", "Support"], applicants, p=[0.25, 0.25, 0.3, 0.2])
    experience = rng.gamma(2.5, 3, applicants).round().clip(0, 35)
    degree = rng.choice(3, applicants, p=[0.3, 0.5, 0.2])
    test = rng.normal(65, 12, applicants).round().clip(0, 100)
    career_break = rng.random(applicants) < np.where(sex == "Female", 0.55, 0.08)
    merit = 0.09 * (experience - 7.5) + 0.35 * (degree - 1) + 0.06 * (test - 65)
    screened = merit - 1.0 * career_break - 1.1 * ((race == "Black") & (job == "Sales")) + rng.normal(0, 0.4, applicants)
    hired = 0.5 * merit + 0.8 * screened + rng.logistic(0, 0.4, applicants) > 0.1
    return pd.DataFrame(
        {
            "applicant_id": [f"A{number:05}" for number in range(1, applicants + 1)],
            "sex": np.where(rng.random(applicants) < 0.03, "", sex),
            "race": np.where(rng.random(applicants) < 0.06, "", race),
            "job_family": job,
            "years_experience": experience.astype(int),
            "degree": np.array(["High school", "Bachelor", "Master"])[degree],
            "skills_test": test.astype(int),
            "career_break": np.where(career_break, "yes", "no"),
            "screening_score": (55 + 14 * screened).round().clip(0, 100).astype(int),
            "hired": np.where(hired, "yes", "no"),
        }
    )


@dataclass(frozen=True)
class Example:
    title: str
    about: str
    content: Callable[[], bytes]
    choices: dict[str, Any]


_TABLES = files("fairlib.data") / "tables"
EXAMPLES = {
    "hiring": Example(
        "Hiring (synthetic)",
        "6,000 invented applicants with a screening score, job families and a planted proxy for sex.",
        lambda: synthetic_hiring().to_csv(index=False, lineterminator="\n").encode(),
        {"target": "hired", "positive": "yes", "protected": ["sex", "race"], "prediction": "screening_score",
         "threshold": 55},
    ),
    "adult": Example(
        "Adult census income",
        "48,842 people. By Barry Becker and Ronny Kohavi, UCI Machine Learning Repository, CC BY 4.0.",
        (_TABLES / "adult.csv.gz").read_bytes,
        {"target": "income", "positive": ">50K", "protected": ["sex", "race"], "ignore": ["fnlwgt"]},
    ),
    "berkeley": Example(
        "Berkeley admissions",
        "4,526 applications, and a gap that turns within departments. Bickel, Hammel and O'Connell, 1975.",
        (_TABLES / "berkeley_counts.csv").read_bytes,
        {"target": "Admit", "positive": "Admitted", "protected": ["Gender"], "count": "Freq", "within": "Dept"},
    ),
}  # fmt: skip


def load_example(name: str, **choices: Any) -> Dataset:
    """Load "hiring", "adult" or "berkeley"; `choices` override the example's own."""
    example = choose("example", name, EXAMPLES)
    settings = Settings().replace(**(example.choices | choices))
    return Dataset(bytes_source(example.content(), example.title, settings), settings)
