"""A report agrees with itself, survives a chapter that fails, and uses the user's words."""

import html

import numpy as np
import pandas as pd
import pytest
from tables import applicants

import fairlib
from fairlib.analysis.impact import selection
from fairlib.topics import proxies
from fairlib.topics.main_gap import main_attribute
from fairlib.topics.report import report_files
from fairlib.topics.topic import NOT_MADE


def payroll(women=0.4):
    rng = np.random.default_rng(0)
    is_woman, grade = rng.random(400) < women, rng.integers(0, 3, 400)
    wage = np.exp(2 + 0.3 * grade - 0.2 * is_woman + rng.normal(0, 0.4, 400))
    return pd.DataFrame({"sex": np.where(is_woman, "female", "male"), "grade": np.array([*"ABC"])[grade], "wage": wage})


def load_pay(frame, **choices):
    return fairlib.load(frame, **{"target": "wage", "protected": "sex", "controls": ["grade"]} | choices)


def told(data, chapter):
    return " ".join(section.sentence for section in fairlib.sections(data, chapter))


def test_the_cost_of_raises_says_how_its_gap_differs_from_the_one_in_means():
    frame = payroll()
    design = np.column_stack([frame["sex"] == "female", pd.get_dummies(frame["grade"])]).astype(float)
    amount, logarithm = (np.linalg.lstsq(design, wage)[0][0] for wage in (frame["wage"], np.log(frame["wage"])))
    of_mean, typical = -amount / frame["wage"][frame["sex"] == "male"].mean(), -np.expm1(logarithm)
    data = load_pay(frame)
    assert f"{of_mean:.1%} of the mean for males" in told(data, "adjusted")
    assert f"typically paid {typical:.1%} less" in told(data, "pay")
    assert f"compares ordinary means, and is {of_mean:.1%}" in told(data, "pay")
    assert f"{100 * typical:.1f} points remain" in told(data.replace(log=True), "adjusted")
    assert "Under Like for like" not in told(data.replace(log=True), "pay")


def test_the_cost_of_raises_says_when_its_reference_is_another():
    assert "measured from females instead" in told(load_pay(payroll(women=0.7), log=True), "pay")


def test_the_cost_of_raises_is_about_pay_and_not_its_prediction():
    frame = payroll().assign(expected=lambda table: table["wage"] * np.where(table["sex"] == "male", 1.2, 1))
    plain, predicted = (load_pay(frame, log=True, prediction=name) for name in (None, "expected"))
    first_sentences = {fairlib.sections(data, "pay")[-1].sentence.split(". ")[0] for data in (plain, predicted)}
    assert len(first_sentences) == 1


@pytest.mark.parametrize(
    ("auc", "expected"),
    [(0.44, "worse than a coin toss"), (0.52, "could be chance"), (0.55, "beats a coin toss"), (0.6, "Not entirely")],
)
def test_recovery_agrees_with_its_interval(auc, expected):
    table = pd.DataFrame([{"auc": auc, "low": auc - 0.04, "high": auc + 0.04, "chance_range": 0.56}])
    sentence = proxies._recovery_sentence("sex", table)
    assert expected in sentence
    assert ("chance" in sentence) == (abs(auc - 0.5) < 0.04)


def test_a_chapter_that_cannot_be_made_says_why_and_leaves_the_rest():
    files = report_files(load_pay(payroll().assign(tenure=np.nan), controls=["grade", "tenure"]))
    page = html.unescape(files["report.html"].decode())
    first_page, chapters = page.split("<nav>")
    assert page.count(NOT_MADE) == 1
    assert "“tenure” is blank for everyone counted" in first_page
    assert "“tenure” is blank for everyone counted" in chapters
    assert "Pay quartiles by sex" in chapters


def test_a_chosen_lambda_has_a_card_in_the_report_alone():
    data = fairlib.load(applicants(400), target="hired", protected="sex", lam=0.5, chapters=["training"])
    first_page = html.unescape(report_files(data)["report.html"].decode()).split("<nav>")[0]
    assert fairlib.sections(data, "training")[0].sentence in first_page
    assert "training" not in [finding.chapter for finding in fairlib.main_findings(data)]


@pytest.mark.parametrize("protected", [["noise", "sex"], ["sex", "noise"]])
def test_the_main_attribute_is_that_of_the_main_finding(protected):
    data = load_pay(payroll().assign(noise=["x", "y"] * 200), protected=protected)
    assert main_attribute(data) == "sex"
    assert "females" in fairlib.main_findings(data)[0].heading


def test_pay_is_called_by_its_name_with_no_quotation_marks():
    data = load_pay(payroll(), outcome_name="hourly pay", category="grade", within="grade", by="grade")
    for chapter in ("adjusted", "pay", "strata", "splits", "impact", "dependence", "subgroups"):
        assert "“" not in told(data, chapter)
    for chapter in ("adjusted", "pay"):
        assert "hourly pay" in told(data, chapter)
        assert "wage" not in told(data, chapter)


def test_impact_uses_the_outcomes_name_only_for_those_who_had_it():
    frame = payroll().assign(passed=lambda table: (table["wage"] > 9).astype(int))
    data = fairlib.load(frame, target="passed", positive="1", protected="sex", outcome_name="passed the bar")
    assert "% passed the bar (" in told(data, "impact")
    harm = data.replace(adverse=True, outcome_name="were arrested")
    assert "% were arrested" not in told(harm, "impact")
    assert "all but those who were arrested" in str(fairlib.sections(harm, "impact")[0].people)


def test_equal_weights_give_the_plain_median_at_a_tie():
    frame = pd.DataFrame({"sex": ["F", "M"] * 20, "wage": np.arange(40.0) * 3, "w": 0.1})
    weighted = fairlib.load(frame, target="wage", protected="sex", weight="w")
    assert selection(weighted).rule.endswith(f"({frame['wage'].median()})")
