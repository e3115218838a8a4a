import numpy as np
import pandas as pd
import pytest
from tables import ROOT

import fairlib

STAFF, MONTHS = 60, 12
_rng = np.random.default_rng(0)
PRIVATE = {
    "name": [f"Qa{i}x Zo{i}" for i in range(STAFF)],
    "national": [f"000-12-{4000 + i}" for i in range(STAFF)],
    "email": [f"p{i}@example.org" for i in range(STAFF)],
    "phone": [f"+44 20 7946 {i:04}" for i in range(STAFF)],
    "long number": _rng.integers(200_000_000, 900_000_000, STAFF),
    "staff number": 1000 + np.arange(STAFF),
    "scattered staff number": _rng.choice(900_000, STAFF, replace=False) + 100_000,
    "staff code": [f"E{7000 + i}" for i in range(STAFF)],
    "manager": np.resize(["Maria Okafor", "Tunde Bello", "Lindqvist, Anna", "Xiu Ying"], STAFF),
}


def payroll(**columns):
    staff = pd.DataFrame({"sex": np.resize(["F", "M", "M"], STAFF), **columns})
    frame = staff.merge(pd.DataFrame({"month": range(1, MONTHS + 1)}), how="cross")
    return frame.assign(y=np.random.default_rng(1).integers(0, 2, len(frame)))


def load(frame, **choices):
    return fairlib.load(frame, **{"target": "y", "protected": ["sex"]} | choices)


@pytest.mark.parametrize("what", PRIVATE)
def test_a_repeated_identifier_needs_no_telling_name(what):
    data = load(payroll(c=PRIVATE[what]))
    assert data.withheld == {"c": "identifies people"}
    assert data.features == data.training_features == ["month"]


@pytest.mark.parametrize("name", ["Manager", "supervisor_name", "Reports to", "employeeId", "Last Name", "name"])
def test_a_telling_name_is_enough(name):
    frame = payroll(**{name: [f"Qa{i % 10}" for i in range(STAFF)]}).drop(columns="month")
    assert load(frame).kinds[name] == "id"


def test_what_is_the_same_each_month_is_not_thereby_an_identifier():
    rng = np.random.default_rng(0)
    columns = {
        "salary": rng.integers(30_000, 90_000, STAFF),
        "department_name": [f"Unit {i % 30}" for i in range(STAFF)],
        "is_manager": np.resize(["Yes", "No"], STAFF),
        "phone": np.resize(["landline", "mobile", "none", "none"], STAFF),
        "age": rng.integers(20, 65, STAFF),
        "band": np.resize(["100000-149999", "150000-199999"], STAFF),
    }
    assert set(columns) <= set(load(payroll(**columns)).features)


@pytest.mark.parametrize("name", ["Job Title", "c"])
def test_66_job_titles_among_120_people_are_a_category(name):
    jobs = ["Clerk", "Analyst", "Lead", "Manager", "Buyer", "Driver"]
    titles = [f"{area} {job}" for area in "ABCDEFGHIJK" for job in jobs]
    frame = pd.DataFrame(
        {name: np.resize(titles, 120), "sex": np.resize(["F", "M"], 120), "y": np.arange(120) % 3 == 0}
    )
    assert load(frame).kinds[name] == "category"


def test_copies_of_a_protected_column_are_features_only_when_added():
    rng, rows = np.random.default_rng(0), 2000
    race, sex, age = rng.choice(list("ABWHN"), rows), rng.choice(["F", "M"], rows), rng.integers(18, 80, rows)
    born = pd.Timestamp("2024-01-01") - pd.to_timedelta(age * 365 + rng.integers(0, 365, rows), "D")
    title = np.where(sex == "M", "Mr", rng.choice(["Ms", "Mrs"], rows))
    copies = {
        "is_b": ("race", race == "B"),
        "ticked": ("race", np.where(np.isin(race, ["A", "H"]), "Y", None)),
        "code": ("race", pd.factorize(race)[0]),
        "salutation": ("sex", np.where(rng.random(rows) < 0.3, "Dr", title)),
        "d": ("age", born),
        "cohort": ("age", np.where(rng.random(rows) < 0.5, born.year, np.nan)),
        "retired": ("age", age >= 67),
    }
    proxies = {"club": (sex == "M") ^ (rng.random(rows) < 0.1), "tenure": (age - 18) * rng.uniform(0.5, 1, rows)}
    columns = {name: values for name, (_, values) in copies.items()} | proxies
    frame = pd.DataFrame({"race": race, "sex": sex, "age": age, "y": rng.integers(0, 2, rows), **columns})
    data = load(frame, protected=["race", "sex", "age"])
    assert data.withheld == {
        name: f"all but gives away “{of}”, or one of its groups" for name, (of, _) in copies.items()
    }
    assert data.training_features == list(proxies)
    assert data.replace(features=["is_b", "club"]).training_features == ["is_b", "club"]


def test_a_strong_proxy_in_adult_stays():
    path = ROOT / "fairlib/study/tables/adult.csv.gz"
    data = fairlib.load(path, target="income", positive=">50K", protected=["sex", "race", "age"])
    assert data.withheld == {"fnlwgt": "looks like a survey weight"}


def test_a_name_that_starts_with_id_identifies_people_even_where_it_repeats():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": ["F", "M"] * 100, "y": rng.integers(0, 2, 200), "id_type": rng.integers(0, 3, 200)})
    frame["id_student"] = rng.choice(rng.integers(3000, 2_000_000, 400), 200)
    assert load(frame).features == ["id_type"]
