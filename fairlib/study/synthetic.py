"""Synthetic tables with known, planted effects."""

import numpy as np
import pandas as pd

PLANTED_PAY_GAP = 0.04
PLANTED_DENIAL_ODDS = 2.5
_YEAR = 365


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


def synthetic_payroll(employees: int = 2400, seed: int = 3) -> pd.DataFrame:
    """Invented employees. A woman's hourly rate is 4% under that of a man with her grade, job and tenure.

    The raw gap is wider, since women are more often in low grades, in low-paid jobs and part time.
    """
    rng = np.random.default_rng(seed)
    woman = rng.random(employees) < 0.48
    grade = np.digitize(rng.normal(np.where(woman, -0.17, 0.17)), [-0.9, -0.2, 0.45, 1.0, 1.6])
    jobs = {"Support": 0.0, "Operations": 0.03, "Sales": 0.06, "Finance": 0.1, "Engineering": 0.15}
    job = np.digitize(rng.normal(np.where(woman, -0.2, 0.2)), [-0.8, -0.2, 0.3, 0.8])
    tenure = rng.gamma(2, np.where(woman, 3, 3.5)).round(1).clip(0, 35)
    part_time = rng.random(employees) < np.where(woman, 0.22, 0.07)
    hours = 52 * np.where(part_time, rng.choice([20, 30], employees), 40)
    on_leave = rng.random(employees) < np.where(woman, 0.04, 0.015)
    worth = 0.16 * grade + np.array(list(jobs.values()))[job] + 0.05 * np.log1p(tenure)
    rate = 17 * np.exp(worth + rng.normal(0, 0.06, employees)) * np.where(woman, 1 - PLANTED_PAY_GAP, 1)
    pay = rate * hours * np.where(on_leave, 0.7, 1)
    has_bonus = rng.random(employees) < 0.35 + 0.1 * grade
    bonus = rate * hours * (0.03 + 0.015 * grade) * rng.lognormal(0, 0.25, employees)
    return pd.DataFrame(
        {
            "employee_id": [f"E{number:05}" for number in range(1, employees + 1)],
            "sex": np.where(woman, "Female", "Male"),
            "grade": [f"G{level + 1}" for level in grade],
            "job": np.array(list(jobs))[job],
            "tenure": tenure,
            "annual_hours": hours,
            "reduced_pay": np.where(on_leave, "yes", "no"),
            "bonus": np.where(has_bonus, bonus, 0).round().astype(int),
            "annual_pay": pay.round().astype(int),
        }
    )


def synthetic_lending(applications: int = 8000, seed: int = 2) -> pd.DataFrame:
    """Invented loan applications over two years. Black and Hispanic applicants have lower credit scores on average.

    In the second year only, Black applicants are also denied more often than others with the same credit factors.
    """
    rng = np.random.default_rng(seed)
    races = {"White": 0.58, "Black": 0.17, "Hispanic": 0.15, "Asian": 0.1}
    race = rng.choice(list(races), applications, p=list(races.values()))
    day = np.sort(rng.integers(0, 2 * _YEAR, applications))
    credit = rng.normal(np.where(np.isin(race, ["Black", "Hispanic"]), 690, 715), 50).round().clip(300, 850)
    debt = rng.normal(36, 8, applications).round().clip(5, 65)
    loan_to_value = rng.normal(80, 9, applications).round().clip(30, 100)
    risk = -2 - 0.018 * (credit - 710) + 0.06 * (debt - 36) + 0.03 * (loan_to_value - 80)
    risk += np.where((race == "Black") & (day >= _YEAR), np.log(PLANTED_DENIAL_ODDS), 0)
    return pd.DataFrame(
        {
            "application_id": [f"L{number:05}" for number in range(1, applications + 1)],
            "applied": np.datetime64("2025-01-01") + day,
            "race": race,
            "credit_score": credit.astype(int),
            "debt_to_income": debt.astype(int),
            "loan_to_value": loan_to_value.astype(int),
            "decision": np.where(risk > rng.logistic(0, 1, applications), "Denied", "Approved"),
        }
    )
