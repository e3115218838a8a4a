"""Adjusted gaps against statsmodels, and on tables that are awkward for a regression."""

import duckdb
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.discrete.conditional_models import ConditionalLogit
from tables import applicants, awkward, row

import fairlib
from fairlib.analysis.adjusted import adjusted_model
from fairlib.analysis.verdicts import AVERAGED, CLEAR, UNCLEAR, UNTESTED
from fairlib.stats.splines import curve_knots

FRAME = applicants().assign(y=lambda frame: (frame["hired"] == "yes").astype(int))
CONTROLS = ["job", "club", "age", "skill"]
TERMS = "C(sex, Treatment('Male')) + job + club + age + skill"
WOMEN = "C(sex, Treatment('Male'))[T.Female]"


def load(frame=FRAME, target="pay", protected="sex", **choices):
    return fairlib.load(frame, target=target, protected=protected, **choices)


def test_log_pay_agrees_with_statsmodels():
    gap = fairlib.adjusted_gaps(load(), CONTROLS, log=True, linear=True).iloc[0]
    fit = smf.ols(f"np.log(pay) ~ {TERMS}", FRAME).fit(cov_type="HC2")
    assert gap["percent"] == approx(100 * np.expm1(fit.params[WOMEN]))
    assert gap["high"] - gap["low"] == approx(np.ptp(fit.conf_int().loc[WOMEN]), rel=0.005)

    model = adjusted_model(load(), "sex", CONTROLS, log=True, linear=True)
    age = row(model.coefficients, control="age")
    assert age["value"] == approx(fit.params["age"])
    assert age["high"] - age["low"] == approx(np.ptp(fit.conf_int().loc["age"]), rel=0.005)
    assert model.fit["value"].tolist() == approx([fit.rsquared, len(fit.params), len(FRAME)])
    assert list(model.proxies) == ["club"]


def test_decisions_agree_with_statsmodels():
    data = load(target="y")
    gap = fairlib.adjusted_gaps(data, CONTROLS, linear=True).iloc[0]
    fit = smf.logit(f"y ~ {TERMS}", FRAME).fit(disp=0, cov_type="HC0")
    effect = fit.get_margeff(dummy=True).summary_frame().loc[WOMEN]
    assert np.log(gap["odds_ratio"]) == approx(fit.params[WOMEN], abs=1e-6)
    assert np.log(gap["odds_high"] / gap["odds_low"]) == approx(3.92 * fit.bse[WOMEN], rel=0.03)
    assert gap["difference"] == approx(effect["dy/dx"], abs=1e-6)
    assert gap["high"] - gap["low"] == approx(3.92 * effect["Std. Err."], rel=0.05)
    assert adjusted_model(data, "sex", CONTROLS, linear=True).fit["value"][0] == approx(fit.prsquared)


def test_a_curve_is_a_natural_spline():
    knots = curve_knots(*np.unique(FRAME["age"], return_counts=True)).tolist()
    curve = f"cr(age, knots={knots[1:-1]}, constraints='center')"
    fit = smf.ols(f"pay ~ C(sex, Treatment('Male')) + {curve}", FRAME).fit()
    assert len(knots) == 6 and fairlib.adjusted_gaps(load(), ["age"])["difference"].item() == approx(fit.params[WOMEN])


@pytest.mark.parametrize("size", [2, 4])
def test_small_jobs_do_not_stretch_an_odds_ratio(size):
    rng = np.random.default_rng(0)
    job = np.arange(800) // size
    woman = np.arange(800) % 2
    y = rng.random(800) < 1 / (1 + np.exp(0.8 * woman - rng.normal(size=800)[job]))
    frame = pd.DataFrame({"sex": woman, "job": job, "y": y * 1})
    data = load(frame, "y", kinds={"job": "category"}, reference={"sex": 0})
    with pytest.warns(UserWarning, match="Dropped"):
        conditional = ConditionalLogit(frame["y"], frame[["sex"]], groups=job).fit(disp=0).params.item()
    assert np.log(fairlib.adjusted_gaps(data, ["job"])["odds_ratio"].item()) == approx(conditional, rel=0.04)


@pytest.mark.parametrize("target", ["pay", "y"])
def test_parts_add_up_in_any_order_even_when_controls_repeat_one_another(target):
    frame = FRAME.assign(office=FRAME["job"].isin(["Clerk", "Sales"]).map({True: "in", False: "out"}))
    data = load(frame.assign(born=2020 - frame["age"]), target, ["sex", "race"])
    controls = [*CONTROLS, "office", "born"]
    keys = ["attribute", "group"]
    parts, turned = (
        fairlib.explain_gap(data, order).set_index([*keys, "part"]) for order in (controls, controls[::-1])
    )
    gaps = fairlib.adjusted_gaps(data, controls).set_index(keys)
    pd.testing.assert_frame_equal(parts, turned.loc[parts.index])
    assert parts["value"].groupby(keys, sort=False).sum().tolist() == approx(gaps["raw"].tolist())
    assert parts.xs("(unexplained)", level="part")["value"].tolist() == approx(gaps["difference"].tolist())
    assert parts.xs("office", level="part")[["value", "low", "high"]].eq(0).all(axis=None)


@pytest.mark.parametrize("target", ["pay", "y"])
def test_the_ways_for_large_tables_give_the_same_answer(target, monkeypatch):
    expected = fairlib.adjusted_gaps(load(target=target), CONTROLS, linear=True)
    monkeypatch.setattr("fairlib.stats.regression._MANY_ROWS", 0)
    monkeypatch.setattr("fairlib.stats.regression._ROWS_PER_SLIGHT_TERM", 0)
    monkeypatch.setattr("fairlib.stats.design._LARGEST_DENSE_TABLE", 0)
    monkeypatch.setattr("fairlib.stats.design._ROWS_AT_ONCE", 70)
    found = fairlib.adjusted_gaps(load(target=target), CONTROLS, linear=True)
    figures = ["difference", "low", "high", "odds_ratio", "with_counterpart"]
    pd.testing.assert_frame_equal(found[figures], expected[figures], rtol=0.003)


@pytest.mark.parametrize("reference", ["Male", "Female"])
def test_one_executive_does_not_drown_a_gap(reference):
    frame = FRAME.assign(pay=FRAME["pay"] * FRAME["sex"].map({"Male": 1, "Female": 0.7}))
    frame.loc[frame["sex"].eq("Male").idxmax(), "pay"] = 1e7
    gap = fairlib.adjusted_gaps(load(frame, reference={"sex": reference}), ["job", "skill"]).iloc[0]
    assert gap["verdict"] == CLEAR and gap["low"] < gap["difference"] < gap["high"] and gap["low"] * gap["high"] > 0


def test_everyone_is_accounted_for():
    frame = FRAME.copy()
    frame.loc[:9, "pay"], frame.loc[10:14, "pay"], frame.loc[15:17, "sex"] = np.nan, 0, None
    frame.loc[16:23, "job"], frame.loc[24:25, "job"], frame.loc[26:26, "skill"] = None, "Unknown", np.nan
    data = load(frame)
    people = adjusted_model(data, "sex", CONTROLS, log=True).people
    assert [count for count, _ in people.left_out] == [10, 5, 3, 8, 1]
    gap = fairlib.adjusted_gaps(data, CONTROLS, log=True).iloc[0]
    assert gap["people"] == gap["total"] + gap["reference_total"] == people.counted == len(frame) - 27


def test_counterparts_share_every_category():
    frame = FRAME[~((FRAME["sex"] == "Male") & (FRAME["job"] == "Nurse") & (FRAME["club"] == "choir"))]
    women = frame[frame["sex"] == "Female"]
    gap = fairlib.adjusted_gaps(load(frame), CONTROLS).iloc[0]
    assert gap["with_counterpart"] == len(women.query("job != 'Nurse' or club != 'choir'"))
    assert gap["reference_with_counterpart"] == gap["reference_total"]


@pytest.mark.parametrize("target", ["pay", "y"])
def test_a_count_column_is_the_same_as_repeated_rows(target):
    frame = FRAME.head(300).assign(n=np.arange(300) % 4)
    counted = load(frame, target, count="n", same_amount=True)
    repeated = load(frame.loc[frame.index.repeat(frame["n"])], target)
    for analysis in (fairlib.adjusted_gaps, fairlib.explain_gap):
        pd.testing.assert_frame_equal(analysis(counted, CONTROLS), analysis(repeated, CONTROLS))


def test_averages_get_no_interval():
    data = load(FRAME.assign(n=3), count="n")
    assert fairlib.adjusted_gaps(data, ["job"])["verdict"].item() == AVERAGED
    assert fairlib.explain_gap(data, ["job"])["low"].isna().all()


def test_a_logarithm_is_not_taken_twice():
    logged = load(FRAME.assign(log_pay=np.log(FRAME["pay"])), "log_pay")
    expected = fairlib.adjusted_gaps(load(), ["job"], log=True)["percent"].item()
    assert [fairlib.adjusted_gaps(logged, ["job"], log=log)["percent"].item() for log in (True, False)] == approx(
        [expected] * 2
    )


def test_a_sampled_engine_says_so(monkeypatch):
    monkeypatch.setattr("fairlib.table.engines.SAMPLE_ROWS", 500)
    people = adjusted_model(load(duckdb.connect().from_df(FRAME)), "sex", ["job"]).people
    assert people.counted <= 500 and "sample" in str(people)


@pytest.mark.parametrize("target", ["pay", "y"])
@pytest.mark.parametrize("copy", [lambda man: man.map({True: "Mr", False: "Ms"}), lambda man: man * 100 + FRAME["age"]])
def test_the_group_under_another_name_is_refused(target, copy):
    data = load(FRAME.assign(title=copy(FRAME["sex"] == "Male")), target, ["race", "sex"])
    with pytest.raises(fairlib.InputError, match="“title” is “sex” under another name"):
        fairlib.adjusted_gaps(data, ["job", "title"])


def test_one_protected_column_can_be_a_control_for_another():
    data = load(protected=["sex", "age"])
    assert fairlib.adjusted_gaps(data, ["age"])["attribute"].tolist() == ["sex"]
    with pytest.raises(fairlib.InputError, match="defines the groups"):
        fairlib.adjusted_gaps(data, ["age"], attributes=["age"])


def test_a_group_with_jobs_of_its_own_gets_no_number():
    frame = FRAME.assign(job=FRAME["job"].mask(FRAME["race"] == "Asian", "Pilot"))
    gaps = fairlib.adjusted_gaps(load(frame, protected="race"), ["job"]).set_index("group")
    assert gaps["difference"].isna().to_dict() == {"Asian": True, "Black": False}
    assert gaps.loc["Asian", "verdict"] == UNTESTED


def test_a_group_that_is_never_selected_is_a_clear_gap_with_no_odds_ratio():
    frame = FRAME.assign(y=FRAME["y"].mask(FRAME["race"] == "Asian", 0))
    gap = row(fairlib.adjusted_gaps(load(frame, "y", "race"), ["job", "skill"]), group="Asian")
    assert gap["verdict"] == CLEAR and np.isnan(gap["odds_ratio"])
    assert gap["difference"] == approx(gap["raw"], abs=0.03)


@pytest.mark.parametrize(
    ("outcome", "control"),
    [(FRAME["skill"] > 0, "skill"), (FRAME["club"] == "golf", "club"), (FRAME["age"] * 1000.0, "age")],
)
def test_an_outcome_that_a_control_decides_leaves_no_gap(outcome, control):
    gap = fairlib.adjusted_gaps(load(FRAME.assign(y=outcome), "y"), [control]).iloc[0]
    assert gap["difference"] == approx(0, abs=1e-4) and gap["verdict"] in (UNCLEAR, UNTESTED)


@pytest.mark.parametrize("name", awkward())
def test_awkward_tables_give_a_table_or_a_reason(name):
    frame = awkward()[name]
    for controls in ([], [column for column in ("job", "skill") if column in frame]):
        try:
            data = load(frame, "y", "g")
            gaps = fairlib.adjusted_gaps(data, controls)
        except fairlib.InputError:
            continue
        assert CLEAR not in gaps["verdict"].tolist() or name in ("infinities", "blank columns", "no features")
        assert len(fairlib.explain_gap(data, controls)) == len(gaps) * (len(controls) + 1)
        assert adjusted_model(data, "g", controls).people.counted <= len(frame)
