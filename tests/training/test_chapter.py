"""The training chapter's sentences, on held-out counts that are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score
from tables import applicants

import fairlib
from fairlib.topics import training, training_words
from fairlib.training.sweep import Sweep


@pytest.fixture(scope="module")
def data():
    return fairlib.load(applicants(400)[["sex", "skill", "job", "hired"]], target="hired", protected="sex")


@pytest.fixture(scope="module")
def scored(data):
    base = fairlib.train(data, lambdas=[1])

    def sweep(group, truth, plain, decided, score="selection_rate"):
        """A sweep whose held-out people got these decisions at λ = 0 and at λ = 1."""
        counts = np.zeros((2, group.max() + 1, 2, 4), int)
        for position, decisions in enumerate((plain, decided)):
            np.add.at(counts[position], (group, plain * 1, 2 * truth + decisions), 1)
        names = tuple(f"g{number}" for number in range(group.max() + 1))
        about = replace(base.about, groups=names, compared=(True,) * len(names), score=score)
        return Sweep(about, replace(base.decider, heads=torch.zeros(2, 1)), counts, [0.0, 1.0], 1.0)

    return sweep


def held_out(sizes, seed=0):
    """Each person's group, outcome, and a score that tells the outcome fairly well."""
    rng = np.random.default_rng(seed)
    group = np.repeat(np.arange(len(sizes)), sizes)
    score = rng.normal(size=len(group))
    return group, score + rng.normal(size=len(group)) > 0, score


@pytest.mark.parametrize("sizes", [(150, 100), (300, 60, 35)])
def test_chance_neither_narrows_nor_grows_a_gap(sizes, data, scored):
    claims = 0
    for seed in range(40):
        group, truth, score = held_out(sizes, seed)
        sweep = scored(group, truth, score > 0, score + np.random.default_rng(seed + 99).normal(0, 0.4, len(score)) > 0)
        said = training.curve(data, sweep).sentence + training.other_gaps(data, sweep).sentence
        claims += any(claim in said for claim in ("narrows", "widens", "worse off", "grows most", "grows beyond"))
    assert claims <= 2


def test_real_changes_are_found(data, scored):
    group, truth, score = held_out((1000, 1000))
    lowered = scored(group, truth, score > -0.8 * group, score > 0)
    assert "narrows only by making people worse off" in training.curve(data, lowered).sentence
    raised = scored(group, truth, score > -0.8 * group, score > -0.8)
    sentence = training.curve(data, raised).sentence
    assert "narrows" in sentence and "worse off" not in sentence and "costs" in sentence
    parted = scored(group, truth, score > 0, score > -0.8 * group)
    assert "gap by sex grows most" in training.other_gaps(data, parted).sentence


@pytest.mark.parametrize(
    ("line", "said"), [(-9, "approves everyone"), (9, "refuses everyone"), (-2.5, "nearly everyone")]
)
def test_one_answer_for_all_is_no_narrowed_gap(line, said, data, scored):
    group, truth, score = held_out((1000, 1000))
    sweep = scored(group, truth, score > -group, score > line)
    sentence = training.curve(data, sweep).sentence
    assert said in sentence and "narrows" not in sentence
    assert sweep.best_under(0.05) is None
    assert "same decision at λ = 1" in " ".join(training.curve(data, sweep.at(0)).notes)


def test_one_set_of_groups_sets_the_gap_and_the_others_are_named(data, scored):
    group, truth, score = held_out((400, 400, 40))
    plain, decided = score > 0.3, score > np.where(group == 2, -9, 0.3)
    sweep = scored(group, truth, plain, decided, "ppv")
    assert sweep.table["gap"].tolist() == pytest.approx(
        [np.ptp([truth[plain & (group == g)].mean() for g in (0, 1)])] * 2
    )
    assert f"g2 {truth[group == 2].mean():.1%} ({truth[group == 2].sum()} of 40)" in training.curve(data, sweep).warning


def test_of_many_groups_those_that_set_the_gap_are_shown(data, scored):
    group, truth, score = held_out((200,) * 11 + (40, 40))
    decided = score > np.select([group == 11, group == 12], [-1.5, 1.5])
    sweep = scored(group, truth, decided, decided)
    charts = [training.group_rates(data, sweep)[0].figure, training.paths(data, sweep)[0].figure]
    for shown in (training_words.moves(data, sweep)[0], *(str(chart.to_dict()) for chart in charts)):
        assert "g11" in shown and "g12" in shown


def test_a_few_people_are_hidden_everywhere(data, scored):
    group, truth, score = held_out((200, 3))
    sweep = scored(group, truth, score > 0, score > 0.2)
    for section in (*training.group_rates(data, sweep), training.changes(data, sweep), *training.paths(data, sweep)):
        few = section.table[section.table["group"] == "g1"]
        assert few.filter(["events", "value", "gain", "lose"]).isna().all(axis=None)
    assert training.curve(data, sweep).table["gap"].isna().all()
    assert training.other_gaps(data, sweep).table["gap"].isna().all()
    assert training.curve(data.replace(min_cell=1), sweep).table["gap"].notna().all()


def test_looking_at_a_lambda_changes_no_report(data):
    before = [section.csv() for section in fairlib.sections(data.replace(lam=0.1), "training")]
    fairlib.sections(data.replace(lam=0.0777), "training")
    assert [section.csv() for section in fairlib.sections(data.replace(lam=0.1), "training")] == before


def test_features_that_are_left_out_are_named(frame):
    data = fairlib.load(frame.assign(id=range(len(frame))), target="hired", protected="sex", leave_out="club")
    notes = " ".join(training.curve(data, fairlib.train(data, lambdas=[])).notes)
    assert "id, since it" in notes and "club, as you chose" in notes


def test_the_default_passes_over_a_lambda_that_selects_very_few(data, scored):
    group, truth, score = held_out([500, 500])[:3]
    sweep = scored(group, truth, score > 0, score > 1.5)
    assert not sweep.scorecard.decides_alike.any()
    assert sweep.middle == 0
    assert "approves very few people" in training.curve(data, sweep).sentence
    assert "very few" not in training.curve(data, sweep.at(0)).sentence
    assert scored(group, truth, score > 0, score > 0.3).middle == 1


def test_a_gap_that_grows_by_another_protected_column_is_named():
    """Closing the gap by sex favours desk b, where the women and the old both sit."""
    rng = np.random.default_rng(0)
    at_b = rng.random(6000) < 0.5
    frame = pd.DataFrame({"desk": np.where(at_b, "b", "a"), "skill": rng.normal(size=6000)})
    frame["sex"] = np.where(rng.random(6000) < np.where(at_b, 0.8, 0.2), "F", "M")
    frame["age"] = np.where(rng.random(6000) < np.where(at_b, 0.8, 0.2), "old", "young")
    frame["skill"] += 0.8 * (frame["sex"] == "M") + 0.8 * (frame["age"] == "old")
    frame["hired"] = (frame["skill"] + rng.normal(0, 0.3, 6000) > 0.8) * 1
    data = fairlib.load(frame, target="hired", protected=["sex", "age"], across="sex")
    sweep = fairlib.train(data, lambdas=[0.3], lam=0.3)
    section, held = training.other_gaps(data, sweep), frame.loc[sweep.held_out_rows().index]
    by_age = section.table.query("attribute == 'age'").iloc[0]
    expected = [np.ptp(held.assign(yes=sweep.predict(held, lam)).groupby("age")["yes"].mean()) for lam in (0, 0.3)]
    assert by_age[["start_gap", "gap"]].tolist() == pytest.approx(expected)
    assert by_age["direction"] == 1


def test_a_gap_that_narrows_by_selecting_fewer_says_so(data, scored):
    group, truth, score = held_out((1000, 1000))
    plain = score > np.where(group, 0.6, 0.2)
    fewer = scored(group, truth, plain, score > 1)
    shares = f"selects {np.mean(score > 1):.1%}, against {plain.mean():.1%}"
    assert shares in training.curve(data, fewer).sentence
    assert "In all it selects" not in training.curve(data, scored(group, truth, plain, score > 0.4)).sentence


def test_a_corrected_scores_ranking_is_measured_on_the_held_out_people():
    frame = applicants(4400)[["sex", "skill", "job", "score", "hired"]]
    data = fairlib.load(frame, target="hired", protected="sex", prediction="score", threshold=0.5)
    sweep = fairlib.train(data, start_from="prediction", lambdas=[50], lam=50)
    held = frame.loc[sweep.held_out_rows().index]
    expected = [roc_auc_score(held["hired"] == "yes", sweep.score(held, lam)) for lam in (0, 50)]
    assert [sweep.bench.ranking(lam) for lam in (0, 50)] == pytest.approx(expected)
    assert ("ranks people less well" in " ".join(training_words.cautions(sweep))) == (expected[0] - expected[1] > 0.02)
