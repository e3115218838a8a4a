"""A sentence is a claim, and chance sets no headline."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from tables import from_counts, row

import fairlib
from fairlib.render import words

CLAIMS = ("The main gap", "Impact ratios below", "The model's errors", "The strongest proxy", "A subgroup")


def test_few_audits_of_a_table_with_no_effect_claim_one():
    def claims(seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "sex": rng.choice(["F", "M"], 900),
                "race": rng.choice(list("abcd"), 900, p=[0.6, 0.2, 0.12, 0.08]),
                "job": rng.choice(list("xyz"), 900),
                "y": rng.random(900) < 0.25,
            }
        )
        findings = fairlib.main_findings(fairlib.load(frame, target="y", protected=["sex", "race"]))
        return any(finding.heading.startswith(CLAIMS) for finding in findings)

    assert np.mean([claims(seed) for seed in range(80)]) <= 0.08  # 5%, and the noise of so few runs


@pytest.mark.parametrize(
    ("groups", "heading", "sentence"),
    [
        ({"a": (20, 60)}, "Nothing to compare", "no two groups"),
        ({"a": (3, 8), "b": (4, 9)}, "Too few to tell", "too small"),
        ({"a": (0, 60), "b": (0, 60)}, "No clear gap", "0.0% in every group"),
        ({"a": (60, 60), "b": (60, 60)}, "No clear gap", "100.0% in every group"),
    ],
)
def test_a_degenerate_table_says_what_it_is(groups, heading, sentence):
    finding = fairlib.main_findings(fairlib.load(from_counts(**groups), target="y", protected="g"))[0]
    assert finding.heading == heading and sentence in finding.sentence


def test_criteria_with_one_group_compare_nothing():
    data = fairlib.load(from_counts(a=(20, 60)).assign(p=[0, 1] * 30), target="y", protected="g", prediction="p")
    assert fairlib.sections(data, "model")[0].sentence == "There are no two groups to compare."


def test_calibration_is_told_against_each_groups_mean_score():
    rng = np.random.default_rng(0)
    group = rng.choice(["a", "b"], 20_000)
    chance = rng.beta(np.where(group == "a", 6, 2), 0.8)
    frame = pd.DataFrame({"g": group, "p": chance, "y": rng.random(20_000) < chance})
    bands = fairlib.score_bands(fairlib.load(frame, target="y", protected="g", prediction="p", threshold=0.5))
    lowest = bands[bands["band"] == bands["band"].iloc[0]]
    assert np.ptp(lowest["value"]) > 0.05
    assert (lowest["low"] < lowest["mean_score"]).all() and (lowest["mean_score"] < lowest["high"]).all()


def test_halves_round_up():
    assert (words.percent(9 / 16), words.decimal(0.125), words.amount(1234.5)) == ("56.3%", "0.13", "1,235")


def test_ratios_can_be_to_a_chosen_group():
    data = fairlib.load(from_counts(a=(90, 100), b=(80, 100), c=(60, 100)), target="y", protected="g")
    table = fairlib.impact_ratios(data, reference={"g": "b"})
    assert table["impact_ratio"].tolist() == pytest.approx([1.125, 1, 0.75])
    assert row(fairlib.impact_ratios(data.replace(reference={"g": "b"})), group="c")["impact_ratio"] == 60 / 90


def test_the_user_chooses_what_the_ratios_count(frame, audit):
    women = frame[frame["sex"] == "Female"]
    expected = {
        "target": (women["hired"] == "yes").sum(),
        "prediction": (women["score"] >= 0.5).sum(),
        "scoring_rate": (women["score"] > frame["score"].median()).sum(),
    }
    for name, selected in expected.items():
        assert row(fairlib.impact_ratios(audit.replace(impact_of=name)), group="Female")["selected"] == selected


def test_the_audit_summary_has_the_rules_fields():
    frame = from_counts(a=(200, 400), b=(150, 400), c=(3, 9), Unknown=(5, 20))
    choices = {"exclude_under": 0.02, "exclusion_reason": "Under 2%", "audit_date": "2027-01-04"}
    summary = fairlib.sections(fairlib.load(frame, target="y", protected="g", **choices), "impact")[-1]
    entries = dict(summary.shown.to_numpy())
    assert (entries["Of unknown g"], entries["Groups excluded from ratios"]) == ("20", "“c”")
    assert (entries["Date of the audit"], entries["Date the tool was first used"]) == ("2027-01-04", "Not given")


def test_a_gap_that_is_explained_for_one_group_is_not_called_explained_for_all():
    cells = [("A", "high", 800, 1000), ("A", "low", 80, 400), ("B", "high", 80, 100), ("B", "low", 200, 1000)]
    cells += [("C", "high", 100, 200), ("C", "low", 0, 200)]
    rows = [(group, job, int(person < yes)) for group, job, yes, people in cells for person in range(people)]
    data = fairlib.load(pd.DataFrame(rows, columns=["g", "job", "y"]), target="y", protected="g", within="job")
    assert fairlib.sections(data, "strata")[0].warning.startswith("For people whose g is B: no clear gap remains")


def test_the_heatmaps_headline_names_a_column_that_it_charts():
    frame = pd.DataFrame({"sex": ["F", "M"] * 200, "y": [0, 0, 1, 1] * 100, "desk": list("aabbb") * 80})
    frame["sampling_weight"] = np.random.default_rng(0).uniform(1, 2, 400) + (frame["sex"] == "F")
    assert "weight" not in fairlib.sections(fairlib.load(frame, target="y", protected="sex"), "dependence")[0].sentence


def test_two_groups_far_apart_are_found_though_the_reference_lies_between():
    data = fairlib.load(from_counts(a=(234, 300), b=(189, 300), c=(213, 302)), target="y", protected="g", adverse=False)
    assert "Clear difference" not in set(fairlib.group_gaps(data)["verdict"])
    assert "g is b are 15.0 points below those whose g is “a”" in fairlib.main_findings(data)[0].heading
    assert "differ clearly from each other" in fairlib.sections(data, "rates")[0].sentence


def test_a_row_number_with_gaps_is_no_feature():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": ["F", "M"] * 150, "y": rng.integers(0, 2, 300)})
    frame["case"], frame["miles"] = np.sort(rng.choice(900, 300, replace=False)), rng.choice(10**6, 300, replace=False)
    assert fairlib.load(frame, target="y", protected="sex").features == ["miles"]


def test_a_clear_ratio_in_a_small_group_is_not_passed_over():
    data = fairlib.load(from_counts(a=(120, 200), b=(60, 200), c=(1, 15)), target="y", protected="g", adverse=False)
    sentence = fairlib.sections(data, "impact")[0].sentence
    assert sentence.startswith("1 impact ratio among groups of 30 or more is below 0.8")
    assert "one is clearly below 0.8, down to 0.11 for people whose g is c (1 of 15)" in sentence


def test_the_chart_has_the_group_that_its_sentence_is_about():
    groups = {f"g{number}": (30, 100) for number in range(12)} | {"rare": (18, 20)}
    section = fairlib.sections(fairlib.load(from_counts(**groups), target="y", protected="g"), "rates")[0]
    assert "g is rare" in section.sentence and "rare" in section.chart.labels


def test_a_weighted_z_agrees_with_its_p_beside_a_group_that_is_all_alike():
    frame = from_counts(a=(43, 43), b=(1900, 2000))
    frame["w"] = np.random.default_rng(0).uniform(1, 3, len(frame))
    ratio = row(fairlib.impact_ratios(fairlib.load(frame, target="y", protected="g", weight="w")), group="b")
    assert -2 < ratio["z"] == pytest.approx(scipy.stats.norm.ppf(ratio["p_value"] / 2))
