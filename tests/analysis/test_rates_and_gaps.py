import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from scipy import stats
from sklearn import metrics
from statsmodels.stats.multitest import multipletests
from tables import applicants, from_counts, row

import fairlib
from fairlib.analysis.gaps import parity_summary

ORACLES = {
    "base_rate": lambda truth, _: np.mean(truth),
    "selection_rate": fairlearn.selection_rate,
    "accuracy": metrics.accuracy_score,
    "tpr": fairlearn.true_positive_rate,
    "fpr": fairlearn.false_positive_rate,
    "tnr": fairlearn.true_negative_rate,
    "fnr": fairlearn.false_negative_rate,
    "ppv": metrics.precision_score,
    "npv": lambda truth, predicted: metrics.precision_score(truth, predicted, pos_label=0),
}


def labels(frame):
    return (frame["hired"] == "yes").astype(int), (frame["score"] >= 0.5).astype(int)


def test_every_rate_agrees_with_fairlearn(frame, audit):
    truth, predicted = labels(frame)
    rates = fairlib.group_rates(audit)
    assert set(rates["rate"]) == set(ORACLES)
    groups = {"sex": frame["sex"], "race": frame["race"], "sex × race": frame["sex"] + " × " + frame["race"]}
    for attribute, members in groups.items():
        oracle = fairlearn.MetricFrame(metrics=ORACLES, y_true=truth, y_pred=predicted, sensitive_features=members)
        found = rates[rates["attribute"] == attribute].pivot(index="group", columns="rate", values="value")
        np.testing.assert_allclose(found.loc[oracle.by_group.index, list(ORACLES)], oracle.by_group)


def test_named_criteria_agree_with_fairlearn(frame, audit):
    summary = parity_summary(audit)
    for criterion, oracle in {
        "Demographic parity": fairlearn.demographic_parity_difference,
        "Equal opportunity": fairlearn.equal_opportunity_difference,
        "Equalized odds": fairlearn.equalized_odds_difference,
    }.items():
        expected = oracle(*labels(frame), sensitive_features=frame["race"])
        assert row(summary, criterion=criterion, attribute="race")["difference"] == pytest.approx(expected)


def test_confusion_counts_auc_and_calibration(frame, audit):
    women = frame[frame["sex"] == "Female"]
    counts = row(fairlib.confusion_counts(audit), group="Female")
    assert counts[["tn", "fp", "fn", "tp"]].tolist() == metrics.confusion_matrix(*labels(women)).ravel().tolist()
    area = metrics.roc_auc_score(labels(women)[0], women["score"])
    assert row(fairlib.score_auc(audit), group="Female")["auc"] == pytest.approx(area)
    bands = fairlib.score_bands(audit).query("group == 'Female'")
    assert (bands["total"].sum(), bands["events"].sum()) == (len(women), labels(women)[0].sum())


def test_a_rate_among_nobody_is_undefined():
    frame = from_counts(a=(0, 5), b=(3, 5)).assign(p=1)
    rates = fairlib.group_rates(fairlib.load(frame, target="y", protected="g", prediction="p"))
    assert row(rates, group="a", rate="tpr")[["value", "low", "high"]].isna().all()


def test_gaps_are_against_the_largest_or_the_chosen_group():
    data = fairlib.load(from_counts(a=(10, 40), b=(45, 90), c=(5, 50)), target="y", protected="g")
    gaps = fairlib.group_gaps(data)
    assert row(gaps, group="a")[["reference", "difference", "ratio"]].tolist() == ["b", -0.25, 0.5]
    assert row(gaps, group="a")["odds_ratio"] == pytest.approx(1 / 3)
    np.testing.assert_allclose(gaps["p_adjusted"], multipletests(gaps["p_value"], method="holm")[1])
    assert row(fairlib.group_gaps(data, {"G": "C"}), group="a")["difference"] == pytest.approx(0.15)
    with pytest.raises(fairlib.InputError, match="no group “d”"):
        fairlib.group_gaps(data, {"g": "d"})


def test_the_settings_choices_are_the_defaults():
    frame = from_counts(a=(10, 40), b=(45, 90), c=(1, 1))
    data = fairlib.load(frame, target="y", protected="g", reference={"g": "a"}, exclude_under=0.02)
    assert set(fairlib.group_gaps(data)["reference"]) == {"a"}
    assert np.isnan(row(fairlib.impact_ratios(data), group="c")["impact_ratio"])


def test_the_unknown_are_shown_but_set_no_gap():
    frame = from_counts(a=(10, 40), b=(20, 40), x=(99, 100)).replace({"g": {"x": None}})
    data = fairlib.load(frame, target="y", protected="g")
    assert row(fairlib.group_rates(data), group="(unknown)")["total"] == 100
    gaps = fairlib.group_gaps(data)
    assert {*gaps["group"], *gaps["reference"]} == {"a", "b"}
    assert row(fairlib.impact_ratios(data), group="a")["impact_ratio"] == 0.5


def test_means_agree_with_scipy_even_far_from_zero(frame):
    frame["pay"] += 1e12
    data = fairlib.load(frame, target="pay", protected="sex")
    women, men = (frame.loc[frame["sex"] == sex, "pay"] - 1e12 for sex in ("Female", "Male"))
    welch, gap = stats.ttest_ind(women, men, equal_var=False), fairlib.group_gaps(data).iloc[0]
    assert gap[["low", "high"]].tolist() == pytest.approx(list(welch.confidence_interval()), abs=0.01)
    assert gap["p_value"] == pytest.approx(welch.pvalue, rel=1e-4)
    cohen = stats.ttest_ind(women, men).statistic * np.sqrt(1 / len(women) + 1 / len(men))
    assert gap["standardised"] == pytest.approx(cohen, rel=1e-5)
    mean = row(fairlib.group_rates(data), group="Female")
    assert mean["low"] - 1e12 == pytest.approx(stats.ttest_1samp(women, 0).confidence_interval().low, abs=0.01)


def test_berkeley_turns_around_within_departments():
    data = fairlib.load_example("berkeley", within=None)
    overall, pooled = fairlib.group_gaps(data).iloc[0], fairlib.group_gaps(data, within="Dept").iloc[0]
    assert overall["difference"] == pytest.approx(557 / 1835 - 1198 / 2691)
    assert 1 / pooled["odds_ratio"] == pytest.approx(0.9047, abs=1e-4)  # R's mantelhaen.test(UCBAdmissions)
    assert pooled["p_value"] == pytest.approx(0.2323, abs=1e-4)
    assert "Simpson" in fairlib.sections(data.replace(within="Dept"), "strata")[0].warning


def test_like_for_like_pay_removes_the_effect_of_the_job():
    rng = np.random.default_rng(0)
    senior = rng.random(4000) < 0.5
    female = rng.random(4000) < np.where(senior, 0.2, 0.7)
    frame = pd.DataFrame({"female": female, "senior": senior, "pay": rng.normal(50 + 20 * senior - female, 3)})
    gap = fairlib.group_gaps(fairlib.load(frame, target="pay", protected="female"), within="senior").iloc[0]
    assert gap["low"] < -1 < gap["high"] < -0.5


@pytest.mark.parametrize(
    "analysis",
    [
        fairlib.group_rates,
        fairlib.group_gaps,
        fairlib.impact_ratios,
        fairlib.dependence_matrix,
        fairlib.find_proxies,
        fairlib.find_subgroups,
        lambda data: fairlib.group_gaps(data, within="job"),
        lambda data: fairlib.dependence_matrix(data, "pearsonr"),
    ],
)
def test_a_count_column_equals_repeated_rows(analysis):
    frame = applicants(3000)[["sex", "race", "job", "club", "hired"]]
    counted = frame.value_counts().reset_index(name="n")
    choices = {"target": "hired", "protected": ["sex", "race"]}
    expected = analysis(fairlib.load(frame, **choices))
    pd.testing.assert_frame_equal(analysis(fairlib.load(counted, count="n", **choices)), expected, check_dtype=False)


def test_few_audits_without_a_real_gap_show_one():
    rng = np.random.default_rng(0)
    sizes = np.array([400, 300, 60, 45, 18, 120])
    cells = pd.DataFrame({"sex": list("FMFMFM") * 2, "race": list("aabbcc") * 2, "y": [1] * 6 + [0] * 6})
    analyses, alarms = (fairlib.group_gaps, fairlib.impact_ratios), []
    for _ in range(300):
        events = rng.binomial(sizes, 0.35)
        data = fairlib.load(
            cells.assign(n=[*events, *(sizes - events)]), target="y", protected=["sex", "race"], count="n"
        )
        alarms.append([(analysis(data)["p_adjusted"] < 0.05).any() for analysis in analyses])
    assert np.mean(alarms, axis=0).max() <= 0.05


def test_a_small_extreme_group_hides_no_clear_gap_in_a_criterion():
    frame = from_counts(small=(18, 40), a=(1200, 3000), b=(300, 1000))
    data = fairlib.load(frame.assign(truth=frame.index % 2), target="truth", prediction="y", protected="g")
    criteria = fairlib.sections(data, "model")[0]
    assert "demographic parity" in criteria.sentence
    assert "clear for “a” against “b”" in criteria.shown["Evidence"].iloc[0]


def test_the_main_gap_is_told_from_the_side_that_is_worse_off():
    frame = from_counts(a=(600, 1000), b=(100, 500))
    headings = [
        fairlib.main_findings(fairlib.load(frame, target="y", protected="g", adverse=adverse))[0].heading
        for adverse in (False, True)
    ]
    assert headings == [
        "The main gap: people whose g is b are 40.0 points below those whose g is “a”",
        "The main gap: people whose g is “a” are 40.0 points above those whose g is b",
    ]
