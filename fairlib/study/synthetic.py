"""A synthetic hiring table with known, planted effects."""

import numpy as np
import pandas as pd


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
    screened = (
        merit - 1.0 * career_break - 1.1 * ((race == "Black") & (job == "Sales")) + rng.normal(0, 0.4, applicants)
    )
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
