"""Survey weights and clusters in training, fixes, model comparisons, thresholds and scores."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import proportion_confint

import fairlib as fl
from fairlib.analysis.scores import score_auc, score_bands
from fairlib.stats.auc import auc, survey_auc
from fairlib.topics import compare, fixes, score, thresholds, training
from fairlib.training.counting import Design, count_decisions
from fairlib.training.people import prepared
from fairlib.training.scorecard import Scorecard

ROLES = {"target": "y", "protected": ["sex"], "reference": {"sex": "M"}}
SCORED = ROLES | {"prediction": "score", "threshold": 0.5}


def synthetic(people, months=1, seed=0):
    rng = np.random.default_rng(seed)
    male, merit = rng.random(people) < 0.5, rng.normal(size=people)
    frame = pd.DataFrame({"person": np.arange(people), "sex": np.where(male, "M", "F"), "merit": merit + male})
    frame["y"] = (frame["merit"] + rng.normal(size=people) > 0.5).astype(int)
    frame["score"], frame["other"] = (frame["merit"] + rng.normal(size=(2, people))[i] for i in range(2))
    frame["w"] = rng.integers(1, 4, people) + 3 * (frame["y"] == 1) * ~male
    frame = frame.round(1)
    return frame.loc[frame.index.repeat(months)].reset_index(drop=True)


@pytest.mark.parametrize("people", [60, 900])
def test_no_cluster_is_on_both_sides_of_a_split(people):
    frame = synthetic(people, months=6).sample(frac=0.9, random_state=0)
    found = prepared(fl.load(frame, **ROLES, cluster="person"))
    person = frame["person"].to_numpy()
    assert len(found.folds) == (4 if people == 60 else 1)
    for learn, held in found.folds:
        assert not set(person[learn]) & set(person[held])
        assert len(learn) + len(held) == len(frame)
        assert len(set(person[held])) == approx(people / 4, abs=1)


def test_too_few_clusters_are_refused():
    frame = synthetic(300).assign(site=np.arange(300) % 3)
    with pytest.raises(fl.InputError, match=r"site.* has 3"):
        fl.train(fl.load(frame, **ROLES, cluster="site"))


def test_held_out_figures_are_weighted_and_are_saved(tmp_path):
    frame = synthetic(6000)
    data = fl.load(frame, **ROLES, weight="w")
    sweep = fl.train(data, lambdas=[5], features=["merit", "score", "other"], select=0.3)
    sweep.add(0.1)
    held = frame.loc[sweep.held_out_rows().index]
    for row in sweep.table.itertuples():
        decided = sweep.predict(held, row.lam)
        rates = [np.average(decided[own], weights=held["w"][own]) for own in (held["sex"] == s for s in "FM")]
        assert row.accuracy == approx(np.average(decided == held["y"], weights=held["w"]))
        assert row.gap == approx(np.ptp(rates))
        assert (row.correct, row.total) == ((decided == held["y"]).sum(), len(held))
        assert row.selected == approx(0.3, abs=0.04)
    sweep.save(tmp_path / "model")
    pd.testing.assert_frame_equal(fl.load_sweep(tmp_path / "model").table, sweep.table)


def test_the_loss_and_the_penalty_are_weighted():
    rng = np.random.default_rng(0)
    male, x = rng.random(6000) < 0.5, rng.normal(size=6000)
    frame = pd.DataFrame({"sex": np.where(male, "M", "F"), "x": x, "club": male ^ (rng.random(6000) < 0.1)})
    frame["y"] = (x + rng.normal(size=6000) > 0).astype(int)
    frame["w"] = np.where(male & (frame["y"] == 1), 5, 1)  # only the weights make a gap
    sweep = fl.train(fl.load(frame, **ROLES, weight="w"), lambdas=[3])
    chance = np.average(sweep.chance(frame), weights=frame["w"])
    assert chance == approx(np.average(frame["y"], weights=frame["w"]), abs=0.03)
    assert sweep.table["gap"][0] > 0.25
    assert sweep.table["gap"][1] < 0.08


@pytest.mark.parametrize(
    ("analysis", "figures"),
    [
        (fl.threshold_curve, ["value", "impact_ratio"]),
        (lambda data: fl.compare_models(data, {"other": 0.2}, equal_share=True), ["difference", "change"]),
        (fl.reweigh, ["weight"]),
        (score_auc, ["auc"]),
    ],
)
def test_whole_weights_give_the_values_of_repeated_rows(analysis, figures):
    frame = synthetic(500)
    weighted = analysis(fl.load(frame, **SCORED, weight="w"))
    repeated = analysis(fl.load(frame.loc[frame.index.repeat(frame["w"])], **SCORED))
    scaled = analysis(fl.load(frame.assign(w=frame["w"] / 977), **SCORED, weight="w"))
    pd.testing.assert_frame_equal(weighted[figures], repeated[figures])
    pd.testing.assert_frame_equal(weighted, scaled)
    assert weighted["total"].max() < 300


def test_calibration_is_weighted():
    frame = synthetic(500).assign(score=lambda rows: rows["score"].clip(-1, 1).round())
    bands = score_bands(fl.load(frame, **SCORED, weight="w"))
    for row, (_, own) in zip(
        bands.sort_values("group", kind="stable").itertuples(), frame.groupby(["sex", "score"]), strict=True
    ):
        assert (row.value, row.mean_score) == approx(np.average(own[["y", "score"]], 0, own["w"]))
        assert row.share == approx(own["w"].sum() / frame["w"][frame["sex"] == row.group].sum())
        assert row.total == len(own)


def test_repeating_people_narrows_no_interval():
    curve = fl.threshold_curve(fl.load(synthetic(200, months=12), **SCORED, cluster="person"))
    curve = curve[curve["rate"] == "selection_rate"]
    low, high = proportion_confint(curve["events"] / 12, curve["total"] / 12, method="wilson")
    assert curve["low"].to_numpy() == approx(low.to_numpy())
    assert curve["high"].to_numpy() == approx(high.to_numpy())


def test_auc_agrees_with_scikit_learn_and_with_delong():
    frame = synthetic(200, months=12)
    scores, positive, weights = frame["score"].to_numpy(), frame["y"].to_numpy() == 1, frame["w"].to_numpy(float)
    assert survey_auc(scores, positive, weights, None)[0] == approx(
        roc_auc_score(positive, scores, sample_weight=weights)
    )
    clustered = survey_auc(scores, positive, np.ones(len(frame)), frame["person"].to_numpy())
    assert clustered == approx(auc(scores[::12], positive[::12]))


@pytest.mark.parametrize("months", [1, 12])
def test_chance_seldom_makes_a_change(months):
    rng, alarms = np.random.default_rng(1), []
    person = np.arange(300).repeat(months)
    for _ in range(100):
        positive, group, old, new = rng.integers(0, 2, (4, 300))[:, person]
        design = Design(rng.lognormal(0, 1, 300)[person], person if months > 1 else None)
        counts = count_decisions(old, [old, new], positive, group, 2, design)
        card = Scorecard(counts.people, np.ones(2, bool), counts.design)
        alarms.append([card.accuracy_direction(1) != 0, card.gap(1, "selection_rate")[1] > 0])
    assert np.mean(alarms, axis=0).max() <= 0.09


def test_fixes_fill_the_same_weighted_share_and_every_section_says_how():
    frame = synthetic(400, months=2)
    data = fl.load(frame, **SCORED, weight="w", cluster="person", features=["merit"], other_models={"other": 0.5})
    assert np.ptp(fl.compare_fixes(data)["selected"]) < 0.02
    sections = [training.chapter(data)[0], fixes.chapter(data)[0], *compare.chapter(data), *thresholds.chapter(data)]
    for section in [*sections, *score.score(data, "sex")[1:]]:
        assert "Weighted by “w”" in str(section.people)
        assert "effective sample size" in str(section.people)
