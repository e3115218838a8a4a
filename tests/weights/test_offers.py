import numpy as np
import pandas as pd
import pytest

import fairlib
from fairlib.render.notes import choice_lines
from fairlib.study.offers import offers
from fairlib.study.source import frame_source
from fairlib.study.suggest import suggest_roles
from fairlib.study.weight_like import weight_like
from fairlib.topics.rates import rate_and_gaps

ROWS = 600
RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {"sex": RNG.choice(["F", "M"], ROWS), "age": RNG.integers(18, 70, ROWS), "hired": RNG.integers(0, 2, ROWS)}
)
UNEVEN = RNG.lognormal(0, 0.7, ROWS)
WHOLE = (2000 * UNEVEN).round()
FIRST_NAMES = ["Anna", "Emily", "Greg", "Jamal", "John", "Lakisha", "Maria", "Mary", "Paul", "Sarah"]
KILOGRAMS = RNG.normal(78, 15, ROWS)


def load(columns, **choices):
    return fairlib.load(PEOPLE.assign(**columns), target="hired", protected="sex", **choices)


@pytest.mark.parametrize(
    "name", ["weight", "wgt", "wt", "fnlwgt", "WTMEC2YR", "PERWT", "pweight", "PWGTP", "_LLCPWT", "Final Weight"]
)
@pytest.mark.parametrize("values", [WHOLE, UNEVEN / UNEVEN.mean()])
def test_a_weight_is_offered_and_is_no_feature(name, values):
    data = load({name: values})
    assert data.features == ["age"]
    assert any(f"choose “{name}” as the weight" in note for note in data.notes)
    assert choice_lines(data)["Weight"] == f"none, though “{name}” looks like one"
    assert not data.replace(weight=name).notes
    assert data.replace(not_weights=name).features == ["age", name]


@pytest.mark.parametrize(
    "columns",
    [
        {"weight": KILOGRAMS},
        {"weight": (2.2 * KILOGRAMS).round()},
        {"final_weight": KILOGRAMS},
        {"weight": RNG.normal(3300, 550, ROWS).round()},  # babies, in grams
        {"weight": (3 * UNEVEN).round(2)},  # parcels, in kilograms
        {"weight": WHOLE, "parcel_type": "box"},
        {"weight_kg": UNEVEN},
        {"risk_weight": UNEVEN},
        {"weight": RNG.choice(["light", "heavy"], ROWS)},
    ],
)
def test_what_was_weighed_is_no_survey_weight(columns):
    assert weight_like(frame_source(PEOPLE.assign(**columns))) == []


def test_a_weight_is_given_no_role_by_the_first_guess():
    roles = suggest_roles(frame_source(PEOPLE[["sex"]].assign(PERWT=WHOLE)))
    assert roles["count"] is None
    assert "target" not in roles


def test_a_weight_is_a_count_only_for_whoever_insists():
    with pytest.raises(fairlib.InputError, match=r"as the weight instead.*not_weights"):
        load({"weight": WHOLE}, count="weight")
    stored = fairlib.Settings.from_toml(b'version = 1\ncount = "weight"')
    for data in load({"weight": WHOLE}, count="weight", not_weights="weight"), load({"weight": WHOLE}, settings=stored):
        assert data.people == WHOLE.sum()
        assert any("far too narrow" in note for note in data.notes)


def test_strata_and_units_are_offered_with_the_weight():
    data = load({"SDMVPSU": np.arange(ROWS) % 2, "SDMVSTRA": np.arange(ROWS) // 100, "WTMEC2YR": WHOLE})
    [offer] = offers(data.source, data.settings)
    assert offer.choices == {"weight": "WTMEC2YR", "survey_strata": "SDMVSTRA", "cluster": "SDMVPSU"}
    assert {"WTMEC2YR", "SDMVSTRA", "SDMVPSU"} <= set(choice_lines(data.replace(**offer.choices)).values())


@pytest.mark.parametrize(
    ("name", "values", "offered"),
    [
        ("employee_id", np.arange(ROWS) // 12, True),
        ("person", np.arange(ROWS) // 2, True),
        ("employee_id", np.arange(ROWS), False),
        ("employee_id", np.arange(ROWS).clip(100), False),
        ("manager_id", np.arange(ROWS) // 12, False),
        ("name", RNG.choice(FIRST_NAMES, ROWS), False),
        ("name", [f"{FIRST_NAMES[row % 10]} {FIRST_NAMES[row // 10 % 10]}son" for row in range(ROWS)], True),
        ("job_id", np.arange(ROWS) // 12, False),
    ],
)
def test_a_person_who_repeats_is_offered_as_a_cluster(name, values, offered):
    data = load({name: values})
    assert [offer.choices for offer in offers(data.source, data.settings)] == ([{"cluster": name}] if offered else [])


def test_counts_beside_a_weighted_rate_say_that_they_are_of_the_table():
    women = (PEOPLE["sex"] == "F") & (PEOPLE["hired"] == 1)
    section = rate_and_gaps(load({"w": np.where(women, 9.0, 1.0)}, weight="w"), "sex", "base_rate")[0]
    assert "People in the table" in section.shown
    assert section.sentence.startswith("Weighted, ")
    assert f"({women.sum()} of {(PEOPLE['sex'] == 'F').sum()} in the table)" in section.sentence
