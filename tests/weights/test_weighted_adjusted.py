"""Adjusted gaps and the pay study under weights and clusters. All tables are synthetic."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx

import fairlib
from fairlib.analysis.adjusted import adjusted_model
from fairlib.analysis.pay import pay_spread
from fairlib.analysis.raises import raise_costs

CONTROLS = ["job", "years"]
FORMULA = "~ I(sex == 'F') + job + years"
WOMEN = "I(sex == 'F')[T.True]"


def staff(people=2000, seed=0, gap=0.0, jobs=4):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"sex": np.where(np.arange(people) % 3, "M", "F"), "years": rng.uniform(0, 30, people).round(1)}
    )
    job = rng.integers(0, jobs, people)
    frame = frame.assign(job=[f"job {each}" for each in job], w=np.ceil(rng.lognormal(1, 0.8, people)))
    lower = gap * (frame["sex"] == "F") * np.log(frame["w"])
    frame["pay"] = 5000 + 50 * job + 20 * frame["years"] - lower + rng.normal(0, 400, people)
    frame["bonus"] = np.where(rng.random(people) < 0.6, frame["pay"] / 10, 0)
    return frame.assign(
        raised=(frame["pay"] > 5400).astype(int), person=np.arange(people), site=np.arange(people) // 10
    )


def monthly(frame):
    return frame.loc[frame.index.repeat(12)].reset_index(drop=True)


def load(frame, target="pay", **choices):
    return fairlib.load(
        frame, target=target, protected="sex", reference={"sex": "M"}, controls=CONTROLS, linear=True, **choices
    )


def gap_of(data):
    return fairlib.adjusted_gaps(data).iloc[0]


STAFF = staff(gap=150)
REPEATED = STAFF.loc[STAFF.index.repeat(STAFF["w"])].reset_index(drop=True)


@pytest.mark.parametrize("cluster", [None, "site"])
def test_an_amount_agrees_with_weighted_least_squares(cluster):
    errors = {"cov_type": "cluster", "cov_kwds": {"groups": STAFF["site"]}} if cluster else {"cov_type": "HC2"}
    oracle = smf.wls(f"pay {FORMULA}", STAFF, weights=STAFF["w"]).fit(**errors)
    data = load(STAFF, weight="w", cluster=cluster)
    gap, model = gap_of(data), adjusted_model(data, "sex")
    assert gap["difference"] == approx(oracle.params[WOMEN])
    assert (gap["high"] - gap["low"]) / 3.92 == approx(oracle.bse[WOMEN], rel=0.04)
    assert (gap["people"], gap["total"]) == (2000, 667)
    assert model.fit["value"].tolist() == approx([oracle.rsquared, 6, 2000])
    years = model.coefficients.set_index("control").loc["years"]
    assert (years["high"] - years["low"]) / 3.92 == approx(oracle.bse["years"], rel=0.04)


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_odds_agree_with_a_weighted_logit():
    model = smf.glm(f"raised {FORMULA}", STAFF, family=sm.families.Binomial(), var_weights=STAFF["w"])
    oracle = model.fit(cov_type="cluster", cov_kwds={"groups": STAFF["site"]})
    gap = gap_of(load(STAFF, "raised", weight="w", cluster="site"))
    assert np.log(gap["odds_ratio"]) == approx(oracle.params[WOMEN], abs=1e-5)
    assert np.log(gap["odds_high"] / gap["odds_low"]) / 3.92 == approx(oracle.bse[WOMEN], rel=0.04)


def test_whole_weights_give_the_figures_of_repeated_rows():
    weighted, repeated = load(STAFF, weight="w", variable="bonus"), load(REPEATED, variable="bonus")
    for table, figure in [
        (fairlib.explain_gap, "value"),
        (fairlib.adjusted_gaps, "raw"),
        (fairlib.pay_gaps, "gap"),
        (pay_spread, "median"),
    ]:
        assert table(weighted)[figure].tolist() == approx(table(repeated)[figure].tolist())
    quartiles = fairlib.pay_quartiles(weighted)
    assert quartiles["share"].tolist() == approx(fairlib.pay_quartiles(repeated)["share"].tolist(), abs=1e-3)
    assert quartiles["people"].sum() == approx(2000)
    assert raise_costs(weighted)["budget"].max() / 2000 == approx(raise_costs(repeated)["budget"].max() / len(REPEATED))


def test_the_scale_of_the_weights_changes_nothing():
    for table in (fairlib.adjusted_gaps, fairlib.pay_gaps, fairlib.pay_quartiles, raise_costs):
        pd.testing.assert_frame_equal(*(table(load(STAFF.assign(w=STAFF["w"] * by), weight="w")) for by in (1, 1e-7)))


@pytest.mark.parametrize("table", [fairlib.adjusted_gaps, fairlib.explain_gap, fairlib.pay_gaps])
def test_listing_people_again_adds_no_certainty(table):
    frame = staff(150, jobs=20)
    once, again = table(load(frame)), table(load(monthly(frame), cluster="person"))
    assert (again["high"] - again["low"]).tolist() == approx((once["high"] - once["low"]).tolist(), rel=0.1)


def test_one_person_listed_often_is_not_tested():
    frame = staff(60).assign(sex=["F"] + ["M"] * 59)
    data = load(monthly(frame), cluster="person")
    assert np.isnan(gap_of(data)["p_value"])
    assert fairlib.pay_gaps(data)["low"].isna().all()


@pytest.mark.parametrize("target", ["pay", "raised"])
def test_no_effect_raises_few_alarms(target):
    tables = (monthly(staff(90, seed)) for seed in range(60))
    assert sum(gap_of(load(frame, target, weight="w", cluster="person"))["p_value"] < 0.05 for frame in tables) <= 6


@pytest.mark.parametrize("design", [{"weight": "w"}, {"cluster": "person"}])
def test_a_report_has_costs_but_no_list_of_raises(design):
    data = load(monthly(staff(200, gap=300)), **design)
    assert "would cost" in fairlib.sections(data, "pay")[-1].sentence
    with pytest.raises(fairlib.InputError, match="single people"):
        fairlib.pay_raises(data)
