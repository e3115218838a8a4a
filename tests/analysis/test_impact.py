import numpy as np
import pytest
from scipy import stats
from tables import from_counts, row

import fairlib


def load(adverse=False, **groups):
    return fairlib.load(from_counts(**groups), target="y", protected="g", adverse=adverse)


def test_exactly_four_fifths_is_not_below():
    table = fairlib.impact_ratios(load(a=(75, 100), b=(60, 100), c=(59, 100)))
    assert table["below_four_fifths"].tolist() == [False, False, True]


def test_ratio_shortfall_and_test():
    found = row(fairlib.impact_ratios(load(a=(48, 80), b=(12, 40))), group="b")
    assert (found["impact_ratio"], found["shortfall"]) == (0.5, 8)  # half of 40 would be 20
    assert found["p_value"] == pytest.approx(stats.fisher_exact([[48, 32], [12, 28]]).pvalue)


def test_an_adverse_outcome_counts_those_spared():
    found = row(fairlib.impact_ratios(load(adverse=True, a=(20, 100), b=(60, 100))), group="b")
    assert (found["selected"], found["impact_ratio"]) == (40, 0.5)


def test_excluded_groups_keep_their_counts():
    table = fairlib.impact_ratios(load(a=(30, 60), b=(19, 38), c=(1, 1), d=(0, 1)), exclude_under=0.02)
    assert table["total"].tolist() == [60, 38, 1, 1]
    np.testing.assert_array_equal(table["impact_ratio"], [1, 1, np.nan, np.nan])


def test_the_scoring_rate_is_above_the_whole_samples_median(frame):
    found = row(fairlib.impact_ratios(fairlib.load(frame, target="age", protected="sex")), group="Female")
    assert found["selected"] == ((frame["age"] > frame["age"].median()) & (frame["sex"] == "Female")).sum()


def test_no_ratio_without_a_favourable_outcome():
    table = fairlib.impact_ratios(load(a=(0, 50), b=(0, 50)))
    assert table["impact_ratio"].isna().all()
    assert not table["below_four_fifths"].any()


def test_a_group_of_18_sets_no_headline():
    data = load(a=(500, 1000), b=(480, 1000), tiny=(17, 18))
    findings = fairlib.main_findings(data)
    assert "No impact ratio among groups of 30 or more is below 0.8" in findings[1].sentence
    full, leading = fairlib.sections(data, "impact")
    assert "The lowest is 0.96" in leading.sentence
    assert row(leading.table, group="b")["impact_ratio"] == pytest.approx(0.96)
    assert "only 18" in full.sentence
    assert row(full.table, group="b")["impact_ratio"] == pytest.approx(0.48 / (17 / 18))


def test_unclear_ratios_are_counted_apart_from_clear_ones():
    section = fairlib.sections(load(a=(500, 1000), b=(300, 1000), c=(15, 40)), "impact")[0]
    assert section.sentence.endswith("Chance could explain 1 more below 0.8.")


def test_a_small_highest_group_hides_no_clear_gap():
    section = fairlib.sections(load(small=(18, 40), a=(1200, 3000), b=(300, 1000)), "impact")[0]
    assert "30.0% of people whose g is b" in section.warning


@pytest.mark.parametrize("label", ["Prefer not to say", "UNKNOWN", "Sex Not Available", "Declined to state"])
def test_a_label_that_names_no_group_is_shown_but_sets_no_ratio(label):
    data = load(F=(40, 100), M=(50, 100), **{label: (290, 300)})
    table = fairlib.impact_ratios(data)
    assert row(table, group="F")["impact_ratio"] == pytest.approx(0.8)
    assert row(table, group=label)[["selected", "verdict"]].tolist() == [290, "Not compared"]
    assert set(fairlib.group_gaps(data)[["group", "reference"]].to_numpy().ravel()) == {"F", "M"}
    assert fairlib.find_subgroups(data).empty
    assert f"Not compared: 300 in “{label}”" in str(fairlib.sections(data, "impact")[0].people)


def test_many_intersections_do_not_drown_the_test_of_one_column():
    frame = from_counts(F=(90, 600), M=(135, 600))
    table = fairlib.impact_ratios(fairlib.load(frame.assign(h=frame.index % 12), target="y", protected=["g", "h"]))
    oracle = stats.fisher_exact([[90, 510], [135, 465]]).pvalue
    assert row(table, group="F")["p_adjusted"] == pytest.approx(3 * oracle)


@pytest.mark.parametrize("adverse", [False, True])
def test_ratios_are_undefined_when_nobody_is_above_the_median(adverse):
    frame = from_counts(F=(40, 100), M=(90, 100))
    data = fairlib.load(frame.assign(y=frame["y"] + 1), target="y", protected="g", adverse=adverse)
    assert fairlib.impact_ratios(data)["impact_ratio"].isna().all()
    assert "choose the positive value" in data.notes[0]
