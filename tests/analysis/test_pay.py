"""The pay figures, against pandas and NumPy, and what their Sections hide."""

import re

import duckdb
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from tables import ROOT

import fairlib
from fairlib.analysis import payroll
from fairlib.analysis.pay import pay_spread
from fairlib.stats.ranks import median_with_interval
from fairlib.study.synthetic import PLANTED_PAY_GAP, synthetic_payroll
from fairlib.topics.pay_costs import raise_list

STAFF = synthetic_payroll(600)
COLUMNS = {"hours": "annual_hours", "variable": "bonus", "category": "grade", "reduced_pay": "reduced_pay"}


def staff(frame=STAFF, **choices):
    return fairlib.load(frame, target="annual_pay", protected=["sex"], **COLUMNS | choices)


def small(frame, **choices):
    return fairlib.load(frame, **{"target": "pay", "protected": ["sex"]} | choices)


def section(data, start):
    return next(one for one in fairlib.sections(data, "pay") if one.title.startswith(start))


def test_every_figure_is_what_pandas_gives():
    gaps = fairlib.pay_gaps(staff()).set_index(["category", "figure"])
    for category, part in [("(all)", STAFF), *STAFF.groupby("grade")]:
        hourly = part.query("reduced_pay == 'no'").eval("rate = annual_pay / annual_hours").groupby("sex")["rate"]
        bonus = part.query("bonus > 0").groupby("sex")["bonus"]
        expected = {"mean": hourly.mean(), "median": hourly.median(), "variable_mean": bonus.mean()}
        expected |= {"variable_median": bonus.median(), "variable_share": bonus.size() / part.groupby("sex").size()}
        for figure, by_sex in expected.items():
            assert gaps.loc[(category, figure), "gap"] == approx(1 - by_sex["Female"] / by_sex["Male"])


def test_the_spread_is_numpys():
    row = pay_spread(staff(hours=None, reduced_pay=None)).iloc[0]
    expected = np.percentile(STAFF.loc[STAFF["sex"] == "Female", "annual_pay"], [10, 25, 50, 75, 90])
    assert row[["p10", "p25", "median", "p75", "p90"]].tolist() == approx(expected)


@pytest.mark.parametrize(("people", "ranks"), [(5, [np.nan] * 2), (6, [1, 6]), (20, [6, 15]), (100, [40, 61])])
def test_a_medians_interval_has_the_ranks_of_the_sign_test(people, ranks):
    assert median_with_interval(np.arange(1.0, people + 1), np.ones(people))[1:] == approx(ranks, nan_ok=True)


def test_intervals_cover_the_true_gap():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": ["F", "M"] * 16000, "job": np.repeat([f"job {n}" for n in range(400)], 80)})
    frame["pay"] = rng.lognormal(10, 0.4, len(frame)) * np.where(frame["sex"] == "F", 0.9, 1)
    gaps = fairlib.pay_gaps(small(frame), category="job")
    covered = ((gaps["low"] < 0.1) & (gaps["high"] > 0.1)).groupby(gaps["figure"]).mean()
    assert covered.between(0.93, 0.995).all()


@pytest.mark.parametrize(("pay", "flagged"), [(18.05, True), (18.06, False), (19.95, True), (19.94, False)])
def test_the_flag_is_exact_either_way(pay, flagged):
    frame = pd.DataFrame({"sex": ["F", "M"] * 7, "job": "a", "pay": [pay, 19] * 7})
    assert fairlib.pay_gaps(small(frame), category="job")["flagged"].tolist() == [False, False, flagged, False]
    assert (section(small(frame, category="job"), "Mean pay").shown["Gap"].item().lstrip("−") == "5.0%") == flagged


def test_one_hourly_rate_is_shared_out_whatever_the_hours():
    hours = np.array([37.5, 7.3, 21.1, 33.3] * 4)
    frame = pd.DataFrame({"sex": ["F", "M"] * 8, "hours": hours, "pay": (hours * 11.4).round(2)})
    assert fairlib.pay_quartiles(small(frame), hours="hours")["share"].tolist() == approx([0.5] * 8)


def test_counts_and_engines_give_the_same_figures():
    counted = STAFF.assign(n=np.arange(len(STAFF)) % 3)
    repeated = counted.loc[counted.index.repeat(counted["n"])]
    for analysis in (fairlib.pay_gaps, fairlib.pay_quartiles):
        for data in (staff(counted, count="n", same_amount=True), staff(duckdb.from_df(repeated))):
            pd.testing.assert_frame_equal(analysis(data), analysis(staff(repeated)))


def test_averages_have_no_median():
    data = small(pd.DataFrame({"sex": ["F", "M"], "pay": [90, 100], "n": [40, 50]}), count="n")
    assert fairlib.pay_gaps(data)["gap"].tolist() == approx([0.1, np.nan], nan_ok=True)
    with pytest.raises(fairlib.InputError, match="same_amount"):
        fairlib.pay_quartiles(data)


def test_everyone_is_accounted_for():
    frame = STAFF.assign(reduced_pay=["yes"] * 7 + [None] * 593).astype({"annual_pay": float, "annual_hours": float})
    frame.loc[10:11, "annual_pay"], frame.loc[20:22, "annual_hours"] = np.nan, np.nan
    frame.loc[30:33, "annual_hours"], frame.loc[40:44, "sex"] = 0, None
    found = section(staff(frame), "Pay gap")
    assert [people for people, _ in found.people.left_out] == [2, 7, 3, 4, 5]
    assert found.people.counted == found.table[["total", "reference_total"]].iloc[0].sum()
    assert section(staff(frame), "Variable pay").people.counted == 595


@pytest.mark.parametrize("choice", [{"hours": "job"}, {"variable": "job"}, {"reduced_pay": "job"}])
def test_a_column_of_the_wrong_kind_is_named(choice):
    with pytest.raises(fairlib.InputError, match="job"):
        payroll.payroll(staff(**choice))


def with_cells(sizes):
    frame = pd.DataFrame([cell for cell, size in sizes.items() for _ in range(size)], columns=["sex", "job"])
    return frame.assign(pay=np.random.default_rng(0).integers(1000, 2000, len(frame)))


@pytest.mark.parametrize("rare", ["a", None])
def test_a_small_category_cannot_be_had_by_subtraction(rare):
    frame = with_cells(
        {("F", rare): 1, ("M", rare): 9} | {(sex, "b"): 12 for sex in "FM"} | {(s, "c"): 30 for s in "FM"}
    )
    table = section(small(frame, category="job"), "Mean pay").table
    assert table.dropna(subset="value")["category"].tolist() == ["c"]


def test_a_small_group_cannot_be_had_from_another_column():
    frame = with_cells({("F", "a"): 20, ("F", "b"): 20, ("M", "a"): 20, ("M", "b"): 20, ("X", "a"): 1})

    def shown(lone_pay):
        table = frame.assign(hours=2, pay=frame["pay"].mask(frame["sex"] == "X", lone_pay))
        return fairlib.sections(small(table, protected=["sex", "job"], hours="hours"), "pay")

    assert [one.csv() for one in shown(10)] == [one.csv() for one in shown(900_000)]
    assert shown(10)[0].table.query("figure == 'mean'")["value"].count() == 1


def test_few_recipients_and_few_on_leave_are_hidden():
    frame = with_cells({("F", "a"): 40, ("M", "a"): 40})
    frame = frame.assign(bonus=[777] * 2 + [0] * 38 + [500] * 40, leave=["yes"] + ["no"] * 79)
    data = small(frame, variable="bonus", reduced_pay="leave")
    assert section(data, "Variable pay").table["hidden"].tolist() == [True, True, False]
    assert section(data, "Pay gap").table["hidden"].tolist() == [True, False]
    assert not section(data.replace(min_cell=1), "Pay gap").table["hidden"].any()


def test_a_lone_person_in_a_quartile_is_hidden_with_a_rectangle():
    sexes = "F" * 25 + "M" * 15 + "F" * 20 + "M" * 20 + "F" * 15 + "M" * 25 + "F" + "M" * 39
    table = section(small(pd.DataFrame({"sex": list(sexes), "pay": range(100, 260)})), "Pay quartiles").table
    hidden = table["hidden"].to_numpy().reshape(2, 4)
    assert hidden.tolist() == [[False, False, True, True]] * 2  # a scoring rate gives each half


def test_percentiles_need_people_on_each_side():
    table = section(small(with_cells({("F", "a"): 9, ("M", "a"): 49, ("X", "a"): 10})), "Spread").table
    assert table[["p10", "p25", "median", "p75", "p90"]].count(axis=1).tolist() == [0, 3, 1]


@pytest.mark.parametrize(
    "change", [{"sex": "Male"}, {"annual_hours": 0}, {"bonus": np.nan}, {"reduced_pay": "yes"}, {"grade": "G1"}]
)
def test_degenerate_tables_give_sections(change):
    for one in fairlib.sections(staff(STAFF.assign(**change)), "pay"):
        assert "nan" not in one.sentence and one.csv()


def test_the_example_holds_its_planted_gap():
    formula = "np.log(annual_pay / annual_hours) ~ I(1 * (sex == 'Female')) + grade + job + np.log1p(tenure)"
    fit = smf.ols(formula, synthetic_payroll().query("reduced_pay == 'no'")).fit()
    assert np.expm1(fit.params.filter(like="Female").item()) == approx(-PLANTED_PAY_GAP, abs=0.003)


def test_the_guide_quotes_the_example():
    data, guide = fairlib.load_example("payroll"), (ROOT / "docs" / "guide-pay-gap.md").read_text("utf-8")
    gaps = fairlib.pay_gaps(data).query("category == '(all)'")["gap"].tolist()
    women = fairlib.pay_quartiles(data).query("group == 'Female'")["share"].tolist()
    assert re.findall(r"\d+\.\d%", guide) == [f"{share:.1%}" for share in (*gaps[:2], women[0], women[3], gaps[2])]


def test_the_page_recovers_the_planted_gap_and_lists_raises_by_id():
    data = fairlib.load_example("payroll", budget=500_000, filters={"job": {"drop": ["Sales"]}})
    cost, raises = section(data, "Cost"), raise_list(data, "sex")
    assert cost.table["left"].iloc[[0, -1]].tolist() == approx([PLANTED_PAY_GAP, 0], abs=0.005)
    assert raises["raise"].sum() == approx(500_000, abs=5) and f"{len(raises)} people" in cost.sentence
    pay = synthetic_payroll().set_index("employee_id")["annual_pay"]
    assert pay[raises["ID: employee_id"]].tolist() == raises["pay"].tolist()
