import numpy as np
import pandas as pd
import pytest
from pytest import approx
from statsmodels.stats.contingency_tables import mcnemar
from tables import applicants

import fairlib
from fairlib.topics.topic import topic
from fairlib.training.fixes import group_thresholds
from fairlib.training.fixes_judging import Comparison, Trial
from fairlib.training.fixes_thresholds import search_thresholds, standings
from fairlib.training.trained import trained

ROLES = {"target": "hired", "protected": ["sex"], "ignore": ["pay", "score"]}
PEOPLE = applicants(6000)


@pytest.fixture(scope="module")
def data():
    return fairlib.load(PEOPLE, **ROLES)


def test_weights_give_every_group_the_overall_share():
    frame = PEOPLE.assign(sex=PEOPLE["sex"].mask(PEOPLE.index % 9 == 0), hired=PEOPLE["hired"].mask(PEOPLE.index < 50))
    weights = fairlib.reweigh(fairlib.load(frame, **ROLES))
    rows = frame.dropna(subset="hired").fillna({"sex": "(unknown)"})
    rows = rows.assign(group=rows["sex"], positive=rows["hired"] == "yes").merge(weights)
    assert rows["weight"].sum() == approx(len(PEOPLE) - 50)
    for _, own in rows.groupby("group"):
        assert np.average(own["positive"], weights=own["weight"]) == approx(rows["positive"].mean())


def test_all_fixes_fill_the_places_of_the_chosen_lambda(data):
    table, sweep = fairlib.compare_fixes(data), trained(data)
    figures = ["accuracy", "gap", "selected", "total"]
    assert table.loc[table["chosen"], figures].iloc[0].tolist() == approx(
        sweep.table.loc[sweep.position, figures].tolist()
    )
    assert table["selected"].nunique() == table["total"].nunique() == 1
    assert table.loc[table["fix"] == "drop_proxies", "dropped"].iloc[0] == "club"
    assert (table.groupby("fix")["gap"].min() < table["gap"][0] / 2).all()
    assert table["reads_group"].equals(table["fix"] == "group_thresholds")


def test_the_thresholds_close_the_gap_on_the_plain_score(data):
    sweep = trained(data)
    thresholds = group_thresholds(data).query("setting == 1").set_index("group")["threshold"]
    selected = sweep.score(PEOPLE, 0) >= PEOPLE["sex"].map(thresholds)
    assert np.ptp(selected.groupby(PEOPLE["sex"]).mean().to_numpy()) < 0.02
    assert selected.mean() == approx(sweep.table["selected"][sweep.position], abs=0.02)


@pytest.mark.parametrize("score", ["selection_rate", "tpr", "fpr"])
def test_the_search_equalises_three_groups_with_tied_scores(score):
    rng = np.random.default_rng(0)
    group = rng.integers(3, size=9000)
    merit = rng.normal(group / 2).round()
    positive = rng.normal(merit) > 0.5
    standing = standings(merit, 0)
    selected = standing >= search_thresholds(standing, positive, group, 3, score, 0.3)[-1][group]
    among = {"selection_rate": group >= 0, "tpr": positive, "fpr": ~positive}[score]
    assert np.ptp([selected[among & (group == own)].mean() for own in range(3)]) < 0.025
    assert selected.mean() == approx(0.3, abs=0.01)


def test_groups_too_small_to_learn_from_keep_the_plain_threshold():
    group = np.where(PEOPLE.index < 25, 2, PEOPLE["sex"] == "Male")
    standing, positive = standings(PEOPLE["score"].to_numpy(), 0), (PEOPLE["hired"] == "yes").to_numpy()
    assert search_thresholds(standing, positive, group, 2, "selection_rate", 0.3)[:, 2] == approx(0.7, abs=0.005)


@pytest.mark.parametrize(("better", "worse"), [(10, 10), (18, 10), (30, 10), (10, 30)])
def test_cheapest_agrees_with_mcnemar(better, worse):
    group, positive = np.repeat([0, 1], 500), np.tile([True, False], 500)

    def wrong_on(start, people):
        return positive ^ np.isin(np.arange(1000) % 500, np.arange(start, start + people // 2))

    trials = [Trial("fairloss", 0, group == 1), Trial("fairloss", 1, wrong_on(0, better))]
    found = Comparison(
        [*trials, Trial("reweigh", 1, wrong_on(100, worse))], 1, positive, group, np.ones(2, bool), "selection_rate"
    )
    clear = mcnemar([[0, better], [worse, 0]]).pvalue < 0.05
    assert found.cheapest == (("reweigh" if better > worse else "fairloss") if clear else None)


def test_with_no_gap_nothing_is_cheapest():
    frame = PEOPLE.assign(sex=np.random.default_rng(0).permutation(PEOPLE["sex"]))
    section = fairlib.sections(fairlib.load(frame, **ROLES), "fixes")[0]
    assert "no fix can be called cheapest" in section.sentence
    assert "many laws forbid" in section.warning


def test_a_users_score_is_only_corrected_or_cut():
    data = fairlib.load(
        PEOPLE, **ROLES | {"ignore": ["pay"]}, prediction="score", threshold=0.5, start_from="prediction"
    )
    section = fairlib.sections(data, "fixes")[0]
    assert set(section.table["fix"]) == {"fairloss", "group_thresholds"}
    assert any("only FairLoss and group thresholds" in note for note in section.notes)


def test_a_small_groups_weights_are_hidden_and_cannot_be_had_by_subtraction():
    frame = pd.concat([applicants(400), applicants(3, 1).assign(sex="Other")], ignore_index=True)
    data = fairlib.load(frame, **ROLES)
    shown = fairlib.sections(data, "fixes")[1].table
    assert shown[["weight", "events"]].isna().all(axis=None)  # Group rates shows both large groups
    assert fairlib.reweigh(data).query("group == 'Other'")["events"].sum() == 3


def test_the_report_has_the_chapter_only_on_request(data):
    assert not topic("fixes").applies(data.replace(lam=0.1))
    assert topic("fixes").applies(data.replace(compare_fixes=True))
