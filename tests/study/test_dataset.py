import numpy as np
import pandas as pd
import pytest
from tables import row

import fairlib
from fairlib import InputError, Settings
from fairlib.study.source import frame_source
from fairlib.study.suggest import suggest_roles
from fairlib.study.synthetic import synthetic_hiring


def rates(frame, **choices):
    return fairlib.group_rates(fairlib.load(frame, **{"target": "hired", "protected": "sex"} | choices))


@pytest.mark.parametrize("positive", [1, 1.0, "1", [1], None, True])
@pytest.mark.parametrize("values", [[1, 0, 1], [1.0, 0.0, 1.0], ["1", "0", "1"], [True, False, True]])
def test_one_is_one_however_it_is_written(values, positive):
    found = rates(pd.DataFrame({"sex": [1.0] * 3, "hired": values}), positive=positive).iloc[0]
    assert (found["group"], found["events"]) == ("1", 2)


def test_a_set_of_classes_and_a_cutoff(frame):
    assert (
        rates(frame, target="job", positive=["sales", "Clerk"])["events"].sum()
        == frame["job"].isin(["Sales", "Clerk"]).sum()
    )
    assert rates(frame, target="age", cutoff=40)["events"].sum() == (frame["age"] >= 40).sum()


def test_a_stored_float32_meets_its_own_threshold():
    frame = pd.DataFrame({"sex": ["F"], "hired": [1], "p": np.float32([0.7])})
    assert row(rates(frame, prediction="p", threshold=0.7), rate="selection_rate")["events"] == 1


def test_bands_and_merges(frame):
    banded = rates(frame, protected="age", bands={"age": [40]})
    assert dict(zip(banded["group"], banded["total"], strict=True)) == {
        "under 40": (frame["age"] < 40).sum(),
        "40 and over": (frame["age"] >= 40).sum(),
    }
    assert rates(frame, protected="age")["group"].tolist()[:2] == ["under 30", "30 to 44"]
    merged = rates(frame, protected="race", merge={"race": {"Black": "Other", "asian": "Other"}})
    assert row(merged, group="Other")["total"] == (frame["race"] != "White").sum()


def test_the_trail_accounts_for_every_row(frame):
    frame.loc[:49, "hired"] = None
    frame.loc[40:99, "score"] = np.inf
    filters = {"age": {"min": 30, "max": 50}, "job": {"drop": "Nurse"}, "race": ["White", "Black"]}
    data = fairlib.load(frame, target="hired", protected="sex", prediction="score", threshold=0.5, filters=filters)
    read, *left_out, used = (step.rows for step in data.trail)
    expected = frame[np.isfinite(frame["score"])].query("30 <= age <= 50 and job != 'Nurse' and race != 'Asian'")
    assert (read, len(left_out), used) == (len(frame), 4, len(expected))
    assert read - sum(left_out) == used == fairlib.impact_ratios(data)["total"].sum()
    assert fairlib.confusion_counts(data)["total"].sum() == expected["hired"].notna().sum()


def test_a_date_range_includes_its_last_day(frame):
    frame["day"] = pd.date_range("2024-01-01 09:30", periods=len(frame), freq="12h")
    assert rates(frame, filters={"day": {"max": "2024-01-31"}})["total"].sum() == 62


def test_later_edits_to_the_frame_do_not_reach_the_dataset(frame):
    data = fairlib.load(frame, target="hired", protected="sex", ignore="score")
    frame.loc[:, "club"] = "none"
    assert fairlib.find_proxies(data)["feature"].iloc[0] == "club"


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"target": "hird"}, "Did you mean “hired”"),
        ({"positive": "maybe"}, "never holds “maybe”"),
        ({"target": "job"}, "which value of “job”"),
        ({"protected": "hired"}, "cannot be both"),
        ({"protected": []}, "at least one protected"),
        ({"prediction": "score"}, "set a threshold"),
        ({"threshold": 0.5}, "needs a prediction"),
        ({"count": "skill"}, "whole number"),
        ({"bands": {"sex": [1]}}, "Bands need numbers"),
        ({"filters": {"job": "__import__('os')"}}, "has no value"),
        ({"filters": {"age": {"min": 200}}}, "No rows are left"),
        ({"cutof": 3}, "no setting “cutof”"),
        ({"cutoff": float("nan")}, "cutoff"),
    ],
)
def test_bad_choices_name_the_column_and_the_remedy(frame, choices, message):
    with pytest.raises(InputError, match=message):
        rates(frame, **choices)


def test_roles_are_suggested_from_names_and_values(frame):
    roles = suggest_roles(frame_source(frame.rename(columns={"sex": "q7"})))
    assert (roles["target"], roles["positive"], set(roles["protected"])) == ("hired", ["yes"], {"q7", "race"})
    assert suggest_roles(frame_source(frame.rename(columns={"hired": "denied"})))["adverse"]


def test_settings_survive_toml():
    settings = Settings().replace(target='a "b"\n', bands={"â.ge": [40]}, filters={"x": {"min": "2024-01-31"}}, lam=0.1)
    assert Settings.from_toml(settings.to_toml().encode()) == settings.replace(allow_absent=True)
    with pytest.raises(InputError, match="version 99"):
        Settings.from_toml(b"version = 99")


def test_ids_are_told_from_the_whole_table_whatever_its_length_or_filter(write):
    frame = synthetic_hiring(120_000).assign(zone=lambda table: "Z" + (table.index % 3000).astype(str))
    path = write(frame.to_csv(index=False).replace("A00007", " A00007 "))
    assert fairlib.read_table(path)["applicant_id"].equals(frame["applicant_id"])
    for filters in ({}, {"applicant_id": ["A00001", "A00002"]}):
        kinds = fairlib.load(path, target="hired", protected="sex", filters=filters).kinds
        assert (kinds["applicant_id"], kinds["zone"]) == ("id", "category")


def test_stored_settings_give_a_later_table_the_same_groups_even_if_it_lacks_a_value(frame, write):
    choices = {"filters": {"job": {"drop": "Nurse"}}, "merge": {"race": {"Asian": "Other"}}}
    first = fairlib.load(frame, target="hired", protected=["race", "age"], **choices)
    later = frame[(frame["job"] != "Nurse") & (frame["race"] != "Asian") & (frame["age"] > 25)]
    again = fairlib.load(later, settings=write(first.settings_toml(), "settings.toml"))
    assert (again.people, again.groups["age"].labels) == (len(later), first.groups["age"].labels)
    assert [note.split("“")[1] for note in again.notes] == ["Nurse”, which ", "Asian”, which "]
    with pytest.raises(InputError, match="no value “Nurse”"):
        fairlib.load(later, target="hired", protected="race", filters=choices["filters"])
    with pytest.raises(InputError, match="no group “Asian”"):
        fairlib.load(later, target="hired", protected="race", merge=choices["merge"])


def test_dates_are_banded_at_a_date():
    frame = pd.DataFrame({"born": pd.to_datetime(["1984-12-31", "1985-01-01", "1990-05-05"]), "y": [0, 1, 1]})
    data = fairlib.load(frame, target="y", protected="born", bands={"born": ["1985-01-01"]})
    rates = fairlib.group_rates(data)
    assert dict(zip(rates["group"], rates["total"], strict=True)) == {"before 1985-01-01": 1, "1985-01-01 and later": 2}
    with pytest.raises(InputError, match="Write a date"):
        data.replace(bands={"born": [1985]})


def test_database_nulls_are_unknown_and_similar_codes_stay_apart():
    frame = pd.DataFrame({"g": ["a", "\\N", "<NA>", "(blank)"], "code": ["1.1", "1.10", "1.1", "2"], "y": [0, 1, 0, 1]})
    rates = fairlib.group_rates(fairlib.load(frame, target="y", protected=["g", "code"]))
    assert row(rates, attribute="g", group="(unknown)")["total"] == 3
    assert rates.loc[rates["attribute"] == "code", "group"].tolist() == ["1.1", "1.10", "2"]


def test_arrow_backed_columns_give_the_same_results(frame, tmp_path):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["age"], "D")
    frame.assign(day=days.dt.date, tags=[["a"], ["b", "c"]] * 600).to_parquet(tmp_path / "t.parquet")
    backed = pd.read_parquet(tmp_path / "t.parquet", dtype_backend="pyarrow")
    found, expected = (
        fairlib.dependence_matrix(fairlib.load(table, target="hired", protected="sex"))
        for table in (backed, frame.assign(day=days, tags=["a", "b"] * 600))
    )
    pd.testing.assert_frame_equal(found, expected)


def test_the_values_that_count_as_not_positive_are_named():
    frame = pd.DataFrame({"g": ["a", "b"] * 3, "y": ["Hired", "Rejected", "Withdrew"] * 2})
    data = fairlib.load(frame, target="y", positive="Hired", protected="g")
    assert data.notes[0].startswith("“Rejected”, “Withdrew” all count as not positive")
    assert not data.replace(filters={"y": {"drop": "Withdrew"}}).notes


def test_a_name_that_only_mentions_a_place_keeps_its_numbers(frame):
    amounts = frame["age"] * 1000
    data = fairlib.load(frame.assign(tract_median_income=amounts, zip=amounts), target="hired", protected="sex")
    assert (data.kinds["tract_median_income"], data.kinds["zip"]) == ("number", "category")


def test_a_prediction_of_0_and_1_against_more_classes_must_be_explained():
    frame = pd.DataFrame({"g": ["a", "b"] * 4, "rating": [0, 1, 2, 3] * 2, "guess": [0, 0, 1, 1] * 2})
    choices = {"target": "rating", "positive": [2, 3], "protected": "g", "prediction": "guess"}
    with pytest.raises(InputError, match="not clear which"):
        fairlib.load(frame, **choices)
    assert fairlib.confusion_counts(fairlib.load(frame, **choices, prediction_positive=1))["tp"].sum() == 4


@pytest.mark.parametrize(
    ("values", "groups"),
    [
        ([-0.0, 0.0, 1.0], ["0", "1"]),
        (np.array([2**64 - 1, 2**64 - 2, 1], "uint64"), ["1", str(2**64 - 2), str(2**64 - 1)]),
        (pd.array([2**60 + 1, 2**60 + 2, None], "Int64"), [str(2**60 + 1), str(2**60 + 2), "(unknown)"]),
    ],
)
def test_odd_numbers_keep_their_groups(values, groups):
    data = fairlib.load(pd.DataFrame({"g": values, "y": [0, 1, 1]}), target="y", protected="g")
    assert fairlib.group_rates(data)["group"].tolist() == groups


def test_leaving_out_the_unknown_leaves_out_their_other_spellings():
    frame = pd.DataFrame({"g": ["a", "b", None, "?", "n/a"], "y": [0, 1, 1, 0, 1]})
    assert fairlib.load(frame, target="y", protected="g", filters={"g": {"drop": "(unknown)"}}).people == 2


def test_a_range_of_dates_takes_timestamps():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=4), "g": list("abab"), "y": [0, 1, 1, 0]})
    assert fairlib.load(frame, target="y", protected="g", filters={"day": {"min": frame["day"][1]}}).people == 3
