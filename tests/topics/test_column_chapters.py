"""What the dependence, proxies and subgroups chapters claim, and whom they count."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from tables import applicants, awkward, row

import fairlib
from fairlib.analysis.dependence import MEASURES
from fairlib.topics import dependence, proxies, subgroups


def load(frame, **choices):
    return fairlib.load(frame, **{"target": "y", "protected": ["sex"]} | choices)


def noise(seed, rows=200):
    rng = np.random.default_rng(seed)
    columns = {"job": rng.choice(list("abcdefghijkl"), rows), "x": rng.normal(size=rows), "y": rng.random(rows) < 0.4}
    return pd.DataFrame({"sex": rng.choice(["F", "M"], rows, p=[0.2, 0.8]), **columns})


def from_cells(*cells):
    """Each cell as (sex, job, positives, people)."""
    rows = [(sex, job, i < events) for sex, job, events, total in cells for i in range(total)]
    return pd.DataFrame(rows, columns=["sex", "job", "y"])


@pytest.mark.parametrize("name", awkward())
def test_degenerate_tables_give_no_claim(name):
    data = fairlib.load(awkward()[name], target="y", protected="g")
    sections = [section for module in (dependence, proxies, subgroups) for section in module.chapter(data)]
    for section in (*sections, dependence.close_up(data, "g", "y")):
        assert "nan" not in section.sentence.split()
        assert "Counted" in section._repr_html_()
        assert section.csv()
    if name in ("one row", "one group", "no known group"):
        assert proxies.findings(data) == subgroups.findings(data) == []
        assert "stands out" not in sections[-1].sentence


def test_chance_sets_no_headline():
    claims = []
    for seed in range(20):
        data = load(noise(seed), measure=list(MEASURES)[seed % len(MEASURES)])
        claims += [
            "no more than chance" not in dependence.heatmap(data, False)[0].sentence,
            proxies.findings(data)[0].heading != "No strong proxy found",
            "could be chance" not in proxies.recovery(data, "sex").sentence,
            not subgroups.chapter(data)[0].sentence.startswith("No "),
        ]
    assert sum(claims) <= 1


def test_only_proxies_beyond_chance_are_removed():
    frame = applicants()[["sex", "club", "job", "age", "skill", "race", "hired"]]
    section = proxies.recovery(load(frame, target="hired"), "sex")
    assert section.shown["Features"].tolist() == ["All features", "without club"]
    assert "top" not in section.sentence


@pytest.mark.parametrize("focused", [False, True])
def test_theils_u_is_the_same_way_round_everywhere(focused):
    frame = noise(0)
    frame["sex"] = np.where(frame["job"] < "d", "F", "M")
    section, cells = dependence.heatmap(load(frame, measure="theils_u"), focused)
    assert cells.loc["sex", "job"] == pytest.approx(1)
    assert row(section.shown, Column="sex")["job"] == "1.000"


def test_each_figure_uses_those_who_have_its_columns():
    frame = applicants()[["sex", "club", "job", "score", "hired"]]
    frame["hired"] = frame["hired"].where(frame["score"] > 0.5)
    known = frame.dropna()
    data, complete = (load(part, target="hired", prediction="score", threshold=0.8) for part in (frame, known))
    matrix = fairlib.dependence_matrix(data, "mi")
    assert matrix.loc["sex", "club"] == pytest.approx(metrics.mutual_info_score(frame["sex"], frame["club"]))
    assert matrix.loc["sex", "hired"] == pytest.approx(metrics.mutual_info_score(known["sex"], known["hired"]))
    pd.testing.assert_frame_equal(fairlib.joint_dependence(data), fairlib.joint_dependence(complete))
    club, among_known = (row(fairlib.find_proxies(part), feature="club") for part in (data, complete))
    assert club["score"] == pytest.approx(metrics.homogeneity_score(frame["sex"], frame["club"]), abs=0.002)
    assert club["target_score"] == among_known["target_score"]
    for other, used in (("hired", known), ("club", frame)):
        section = dependence.close_up(data, "sex", other)
        assert section.people.counted == section.table["people"].sum() == len(used)
    selected = fairlib.find_subgroups(data, "selection_rate").iloc[0]
    assert selected["total"] + selected["rest_total"] == len(frame)


def test_a_blank_outcome_is_no_negative_in_a_subgroup():
    frame = from_cells(("F", "a", 20, 200), ("M", "a", 100, 200))
    frame = pd.concat([frame, pd.DataFrame({"sex": ["F"] * 50, "job": "a"})])
    section = subgroups.chapter(load(frame))[0]
    assert section.table[["events", "total"]].to_numpy().tolist() == [[20, 200]]
    assert section.people.counted == 400


def test_a_close_up_shows_no_outcome_of_a_few():
    cells = [
        ("F", "Clerk", 20, 50),
        ("M", "Driver", 10, 40),
        ("M", "Nurse", 30, 60),
        ("M", "CFO", 1, 1),
        ("X", "Clerk", 1, 1),
    ]
    data = load(from_cells(*cells))
    for pair, side in ((("job", "y"), "row"), (("y", "job"), "column")):
        people = dependence.close_up(data, *pair).table.groupby(side)["people"].sum()
        assert people.to_dict() == {"Clerk": 50, "Nurse": 60, "(other)": 41}
    by_sex = dependence.close_up(data, "sex", "y")
    assert (set(by_sex.table["row"]), by_sex.people.counted) == ({"F", "M"}, 151)
    assert "CFO" in set(dependence.close_up(data, "job", "sex").table["row"])
    assert "CFO" in set(dependence.close_up(data.replace(min_cell=1), "job", "y").table["row"])


def test_those_not_compared_are_stated_and_are_no_part_of_the_rest():
    data = load(from_cells(("F", "a", 20, 200), ("M", "a", 100, 200), ("X", "a", 1, 1), (None, "a", 9, 20)))
    section = subgroups.chapter(data)[0]
    assert section.table["rest_total"].tolist() == [200]
    assert [people for people, _ in section.people.not_compared] == [21]


def test_the_worse_off_come_first():
    cells = [("F", "a", 0, 60), ("M", "a", 30, 60), ("F", "b", 380, 400), ("M", "b", 200, 400)]
    data = load(from_cells(*cells, ("F", "c", 1000, 2000), ("M", "c", 1000, 2000)), adverse=False)
    assert not fairlib.find_subgroups(data)["worse_off"].iloc[0]
    section = subgroups.chapter(data)[0]
    assert section.shown["They are"].tolist() == ["Worse off", "Better off"]
    assert "Where sex = F and job = a," in section.sentence


def test_a_subgroup_gives_no_few_people_away():
    cells = [("F", "a", 0, 200), ("F", "b", 2, 2), ("M", "a", 150, 200), ("M", "b", 0, 400)]
    data = load(from_cells(*cells), min_size=1)
    assert row(fairlib.find_subgroups(data), subgroup="sex = F and job = a")["remainder"] == 2
    section = subgroups.chapter(data)[0]
    assert np.isnan(row(section.table, subgroup="sex = F and job = a")["events"])
    assert not (section.table[["total", "rest_total"]] < 5).any(axis=None)


def test_averages_are_not_searched():
    frame = pd.DataFrame({"sex": list("FMFM"), "job": list("aabb"), "y": [40.1, 40.3, 40.2, 40.4], "n": 500})
    data = load(frame, count="n")
    assert subgroups.chapter(data)[0].sentence.startswith("No search was made")
    assert subgroups.findings(data) == []
    assert len(fairlib.find_subgroups(data.replace(same_amount=True))) == 1
