"""Weights and clusters in dependence, proxies and subgroups."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats.contingency import association
from sklearn.metrics import mutual_info_score
from statsmodels.stats.weightstats import DescrStatsW

import fairlib as fl
from fairlib.analysis.dependence import MEASURES, go_together
from fairlib.analysis.joint import joint_dependence
from fairlib.analysis.recovery import proxy_recovery
from fairlib.stats.clustered_pairs import shared_in_clusters
from fairlib.stats.survey import kish
from fairlib.study.effective import weighted
from fairlib.study.sampling import EFFECTIVE
from fairlib.topics import dependence, proxies, subgroups


def load(frame, **design):
    return fl.load(frame, target="y", protected=["sex"], **design)


def unrelated(rng, people):
    jobs = {name: rng.choice(list("abcd"), people) for name in ("job", "site")}
    return pd.DataFrame({"y": rng.integers(0, 2, people), "sex": rng.choice(["F", "M"], people), **jobs})


def uneven(rng):
    return load(unrelated(rng, 1000).assign(w=rng.lognormal(0, 1.2, 1000)), weight="w")


def monthly(rng):
    return load(unrelated(rng, 80).assign(id=range(80)).loc[np.repeat(range(80), 12)], cluster="id")


@pytest.fixture(scope="module")
def survey():
    """Women in job a are heavy when they are turned down, so only the weighted table shows it."""
    rng = np.random.default_rng(0)
    frame = unrelated(rng, 6000).assign(hours=rng.integers(0, 9, 6000))
    heavy = (frame["sex"] == "F") & (frame["job"] == "a") & (frame["y"] == 0)
    return frame.assign(w=np.where(heavy, 6, rng.integers(1, 3, 6000)))


def repeated(frame):
    return frame.loc[frame.index.repeat(frame["w"])].drop(columns="w")


def test_measures_agree_with_other_libraries(survey):
    data, table = load(survey, weight="w"), pd.crosstab(survey["sex"], survey["job"], survey["w"], aggfunc="sum")
    assert fl.dependence_matrix(data, "mi").loc["sex", "job"] == approx(
        mutual_info_score(None, None, contingency=table)
    )
    assert fl.dependence_matrix(data, "cramers_v").loc["sex", "job"] == approx(association(table))
    correlation = DescrStatsW(survey[["y", "hours"]], survey["w"]).corrcoef[0, 1]
    assert fl.dependence_matrix(data, "pearsonr").loc["y", "hours"] == approx(correlation)


@pytest.mark.parametrize("measure", MEASURES)
def test_whole_weights_measure_as_repeated_rows(survey, measure):
    found = fl.dependence_matrix(load(survey.assign(w=survey["w"] / 1e4), weight="w"), measure)
    expected = fl.dependence_matrix(load(repeated(survey)), measure)
    assert found.to_numpy() == approx(expected.to_numpy(), abs=2e-3, nan_ok=True)


def test_joint_summaries_and_close_up_are_weighted(survey):
    data, copies = load(survey, weight="w"), load(repeated(survey))
    found, expected = joint_dependence(data), joint_dependence(copies)
    assert found["value"].tolist() == approx(expected["value"].tolist())
    assert (found["chance"] > expected["chance"]).all()
    close_up = dependence.close_up(data, "job", "y").table
    assert close_up["share"].tolist() == approx(dependence.close_up(copies, "job", "y").table["share"].tolist())
    assert close_up["people"].sum() == len(survey)


def test_effective_sizes():
    def size(data):
        return weighted(data.rows, data.sampling).size((data.cut("sex"),), (data.cut("job"),))

    rng = np.random.default_rng(1)
    assert size(monthly(rng)) == approx(80)
    frame = unrelated(rng, 6000).assign(w=rng.lognormal(0, 0.7, 6000), area=rng.integers(0, 31, 6000))
    assert size(load(frame, weight="w", cluster="area")) == approx(kish(frame["w"].to_numpy()), rel=0.05)


def test_repeating_people_changes_no_proxy_score():
    frame = unrelated(np.random.default_rng(2), 80)
    once = fl.find_proxies(load(frame))
    often = fl.find_proxies(load(frame.assign(id=range(80)).loc[frame.index.repeat(12)], cluster="id"))
    figures = ["score", "chance_range", "target_score"]
    assert often[figures].to_numpy() == approx(once[figures].to_numpy())


def test_a_weighted_subgroup_keeps_real_counts(survey):
    assert fl.find_subgroups(load(survey.drop(columns="w"))).empty
    found = fl.find_subgroups(load(survey, weight="w")).iloc[0]
    own = survey.query("sex == 'F' and job == 'a'")
    assert (found["subgroup"], found["events"], found["total"]) == ("sex = F and job = a", own["y"].sum(), len(own))
    assert found["value"] == approx(np.average(own["y"], weights=own["w"]))


@pytest.mark.parametrize("table", [uneven, monthly])
def test_no_effect_raises_few_alarms(table):
    alarms = 0
    for seed in range(20):
        data = table(np.random.default_rng(seed))
        found = fl.find_proxies(data)
        is_proxy = (found["score"] > found["chance_range"]).any()
        alarms += is_proxy or go_together(data, "sex", "y") or len(fl.find_subgroups(data)) > 0
    assert alarms <= 2


def test_nobody_is_recognised_from_their_own_other_rows():
    rng = np.random.default_rng(3)
    frame = unrelated(rng, 80).assign(id=range(80), height=rng.normal(size=80)).loc[np.repeat(range(80), 12)]
    assert proxy_recovery(load(frame.drop(columns="id"))).iloc[0]["auc"] > 0.9
    found = proxy_recovery(load(frame, cluster="id")).iloc[0]
    assert found["auc"] < found["chance_range"]
    assert found["high"] - found["low"] > 0.3


def test_an_engine_agrees_and_every_section_says_how_chance_is_judged(survey):
    duckdb = pytest.importorskip("duckdb")
    frame = survey.assign(area=survey.index % 40)
    here, there = (load(table, weight="w", cluster="area") for table in (frame, duckdb.from_df(frame)))
    for analysis in (fl.dependence_matrix, fl.find_proxies, fl.find_subgroups):
        pd.testing.assert_frame_equal(analysis(here), analysis(there))
    for topic in (dependence, proxies, subgroups):
        assert all(EFFECTIVE in str(section.people) for section in topic.chapter(there))


def test_what_clusters_share_is_the_sum_over_their_pairs_of_rows():
    rng = np.random.default_rng(0)
    first, second, cluster = rng.integers(0, 3, 40), rng.integers(0, 4, 40), rng.integers(0, 5, 40)
    weights = rng.uniform(1, 3, 40)
    flags = [np.eye(levels.max() + 1)[levels] for levels in (first, second)]
    one, other = ((own - (share := np.average(own, 0, weights))) / np.sqrt(share) for own in flags)
    pulls = np.einsum("ri,rj->rij", one, other).reshape(40, -1)
    pulls = (pulls - np.average(pulls, 0, weights)) * weights[:, None]
    same_cluster = (cluster[:, None] == cluster) & ~np.eye(40, dtype=bool)
    assert shared_in_clusters(first, second, weights, cluster) == pytest.approx(
        (pulls @ pulls.T)[same_cluster].sum() / 6
    )


def test_people_repeated_inside_large_clusters_make_no_proxy():
    rng = np.random.default_rng(0)
    people = pd.DataFrame({"race": rng.choice(list("abc"), 900), "psu": rng.integers(0, 30, 900)})
    people = people.assign(y=rng.integers(0, 2, 900), town=rng.choice([f"t{number}" for number in range(60)], 900))
    frame = people.loc[people.index.repeat(4)]
    (proxy,) = fl.find_proxies(fl.load(frame, target="y", protected="race", cluster="psu")).itertuples()
    assert proxy.score < min(proxy.chance_range, 0.02)
