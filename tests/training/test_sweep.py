import json
import runpy

import numpy as np
import pandas as pd
import pytest
import torch
from fairlearn.metrics import demographic_parity_difference, demographic_parity_ratio
from tables import ROOT, applicants

import fairlib
from fairlib import InputError
from fairlib.io.writing import zip_bytes
from fairlib.stats.rates import SCORES
from fairlib.study.synthetic import synthetic_hiring
from fairlib.training import people
from fairlib.training.recipe import own_loop
from fairlib.training.trained import trained

FEATURES = ["age", "job", "club", "skill"]


def load(frame, **choices):
    return fairlib.load(frame, **{"target": "hired", "protected": "sex", "ignore": ["score", "pay", "race"]} | choices)


@pytest.fixture(scope="module")
def sweep():
    return fairlib.train(load(applicants(8000)))


def test_adult_meets_the_stated_quality_on_rows_it_never_saw():
    frame = fairlib.read_table(ROOT / "fairlib/study/tables/adult.csv.gz").sample(frac=1, random_state=0)
    seen, new = frame[:34_000], frame[34_000:]
    sweep = fairlib.train(fairlib.load(seen, target="income", positive=">50K", protected="sex", ignore="fnlwgt"))
    truth, points = new["income"] == ">50K", []
    for lam in sweep.lambdas:
        decided = pd.Series(sweep.predict(new, lam), new.index)
        points.append(((decided == truth).mean(), np.ptp(decided.groupby(new["sex"]).mean())))
    assert points[0][0] >= 0.865
    assert max(accuracy for accuracy, gap in points if gap < 0.02) >= 0.846


def test_each_stop_moves_the_gap_a_little_and_none_is_useless(sweep):
    table = sweep.table
    assert len(table) >= 20 and table["lam"].iloc[0] == 0
    assert table["gap"].diff().abs().max() < table["gap"].iloc[0] / 4
    assert table["gap"].min() < table["gap"].iloc[0] / 4
    assert (table["accuracy"] > sweep.trivial_accuracy).all()


def test_figures_are_those_of_the_held_out_rows_and_training_never_sees_them(monkeypatch):
    frame, split = applicants(2000), (np.arange(1500), np.arange(1500, 2000))
    monkeypatch.setattr(people, "_folds", lambda *_: [split])
    sweep, held = fairlib.train(load(frame)), frame[1500:]
    lam = sweep.lambdas[10]
    decided, truth, figures = sweep.predict(held, lam), held["hired"] == "yes", sweep.table.iloc[10]
    assert figures["accuracy"] == (decided == truth).mean()
    assert figures["gap"] == pytest.approx(
        demographic_parity_difference(truth, decided, sensitive_features=held["sex"])
    )
    assert sweep.changes(lam)["gain"].sum() == (decided & ~sweep.predict(held, 0)).sum()

    frame.loc[1500:, ["skill", "job", "hired"]] = [9.5, "Pilot", "yes"]
    other = fairlib.train(load(frame))
    assert other.lambdas == sweep.lambdas
    np.testing.assert_array_equal(other.predict(held, lam), decided)


def test_the_seed_decides_the_result():
    data = load(applicants(600))
    first, again, other = (fairlib.train(data, lambdas=[0.2], seed=seed).table for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again)
    assert not first.equals(other)


@pytest.mark.parametrize("score", SCORES)
def test_every_score_trains_on_an_intersection_with_a_tiny_group(score):
    frame = applicants(2500)
    frame.loc[:3, "race"] = "Tiny"
    sweep = fairlib.train(load(frame, protected=["sex", "race"], ignore=["score", "pay"]), score)
    assert sweep.about.attribute == "sex × race" and "Male × Tiny" in sweep.about.unconstrained
    assert sweep.table["gap"].notna().all()
    assert sweep.table["accuracy"].min() > sweep.trivial_accuracy - 0.03


def test_equalized_odds_narrows():
    table = fairlib.train(load(applicants(20_000)), "equalized_odds").table
    assert table["gap"].iloc[-1] < table["gap"].iloc[0] / 2


def test_roles_and_ids_are_no_features_unless_named(frame):
    data = load(frame.assign(id=range(len(frame))), prediction="score", threshold=0.5, ignore=["pay", "race"])
    assert fairlib.train(data, lambdas=[]).features == FEATURES
    assert fairlib.train(data, lambdas=[], features=["sex", "skill"]).features == ["sex", "skill"]
    assert "club" not in fairlib.train(data, lambdas=[], leave_out="club").features


def test_a_feature_that_gives_away_the_target_is_named(frame):
    assert fairlib.train(load(frame.assign(badge=frame["hired"] == "yes")), lambdas=[]).about.giveaways == ("badge",)


def test_new_rows_may_have_blanks_and_unseen_categories(sweep):
    rows = pd.DataFrame({"AGE": [30, None], "job": ["Pilot", None], "club": ["GOLF", "golf"], "skill": [3, -3]})
    assert sweep.predict(rows, 0).tolist() == [True, False]
    with pytest.raises(InputError, match="no column “skill”"):
        sweep.predict(rows.drop(columns="skill"), 0)


def test_any_lambda_can_be_added_and_a_gap_can_be_asked_for():
    sweep = fairlib.train(load(applicants(3000)), lambdas=[1])
    sweep.add(0.05)
    assert sweep.table["lam"].tolist() == [0, 0.05, 1]
    assert sweep.best_under(sweep.table["gap"].iloc[2] + 1e-9) == 1
    assert sweep.best_under(0) is None


def test_a_saved_model_predicts_the_same_from_a_folder_or_a_zip(sweep, frame, tmp_path, write):
    sweep.save(tmp_path / "model")
    for path in (tmp_path / "model", write(zip_bytes(sweep.files()), "model.zip")):
        loaded = fairlib.load_sweep(path)
        pd.testing.assert_frame_equal(loaded.table, sweep.table)
        np.testing.assert_array_equal(loaded.predict(frame, sweep.lambdas[7]), sweep.predict(frame, sweep.lambdas[7]))


def test_a_newer_or_damaged_model_is_refused(sweep, write):
    files = sweep.files()
    newer = json.dumps(json.loads(files["model.json"]) | {"version": 3}).encode()
    for change, message in (({"model.json": newer}, "version 3"), ({"weights.safetensors": b"x"}, "damaged")):
        with pytest.raises(InputError, match=message):
            fairlib.load_sweep(write(zip_bytes(files | change), "model.zip"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.head(20), "at least 50"),
        (lambda frame: frame.assign(hired="no"), "each outcome"),
        (lambda frame: frame.assign(sex="F"), "fewer than two groups"),
        (lambda frame: frame.assign(hired=frame["pay"]), "cutoff"),
        (lambda frame: frame.drop(columns=FEATURES), "No column is left"),
    ],
)
def test_what_cannot_be_trained_says_why(frame, change, message):
    with pytest.raises(InputError, match=message):
        fairlib.train(load(change(frame)))


def test_a_new_table_may_spell_truth_values_and_codes_another_way(frame):
    trained = frame[["sex", "hired"]].assign(flag=frame["score"] > 0.5, zip=np.where(frame["skill"] > 0, "02134", "09"))
    sweep = fairlib.train(fairlib.load(trained, target="hired", protected="sex"), lambdas=[])
    expected = sweep.predict(trained, 0)
    for flag in (trained["flag"].astype(int), np.where(trained["flag"], "Yes", "No")):
        new = trained.assign(flag=flag, zip=trained["zip"].astype(int))
        assert (sweep.predict(new, 0) == expected).all()
    assert sweep.unseen_features(trained.assign(flag="vrai")) == ["flag"]


def test_any_change_to_a_saved_model_is_refused(sweep, write):
    files = sweep.files()
    weights, text = files["weights.safetensors"], files["model.json"]
    changes = [
        {"weights.safetensors": weights[:-9] + bytes([weights[-9] ^ 1]) + weights[-8:]},
        {"model.json": text.replace(b"golf", b"gulf")},
        {"model.json": text.replace(b'"version": 2', b'"version": 1')},
    ]
    for change in changes:
        with pytest.raises(InputError, match="damaged"):
            fairlib.load_sweep(write(zip_bytes(files | change), "model.zip"))
    fairlib.load_sweep(write(zip_bytes(files | {"model.json": text.replace(b"\n", b"\r\n")}), "model.zip"))


def test_looking_at_a_lambda_changes_no_sweep(sweep, frame):
    before = sweep.files()
    assert sweep.predict(frame, 0.0777).tolist() == sweep.at(0.0777).predict(frame).tolist()
    assert sweep.changes(0.0778)["gain"].sum() > 0
    assert sweep.files() == before


def test_the_search_goes_on_past_the_last_stop():
    sweep = fairlib.train(load(applicants(3000)), lambdas=[0.01])
    assert sweep.best_under(0.1) is None
    found = sweep.at(sweep.search_under(0.1))
    assert found.table["gap"][found.position] < 0.1 and sweep.lambdas == [0, 0.01]


def test_people_with_no_outcome_are_not_trained_on(frame):
    sweep = fairlib.train(load(frame.assign(hired=frame["hired"].mask(frame.index < 400))), lambdas=[])
    assert (sweep.about.trained_on, sweep.table["total"][0]) == (800, 800)


def test_small_tables_judge_everyone_once_by_a_model_that_never_saw_them():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.integers(0, 10, (300, 30))).add_prefix("x")
    frame = noise.assign(sex=rng.choice(["F", "M"], 300), hired=rng.integers(0, 2, 300))
    data = fairlib.load(frame, target="hired", protected="sex")
    sweep, folds = fairlib.train(data, lambdas=[]), people.prepared(data).folds
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(300))
    assert all(sorted([*learn, *held]) == list(range(300)) for learn, held in folds)
    assert (sweep.about.folds, sweep.table["total"][0]) == (4, 300)
    assert sweep.table["accuracy"][0] < 0.58 < 0.7 < (sweep.predict(frame, 0) == frame["hired"]).mean()


def test_every_lambda_selects_the_share_and_a_rare_outcome_sets_it():
    frame = applicants(6000)
    sweep = fairlib.train(load(frame), select=0.25)
    assert [sweep.predict(frame, lam).mean() for lam in sweep.lambdas[::6]] == pytest.approx([0.25] * 5, abs=0.01)
    assert sweep.table["gap"].min() < sweep.table["gap"][0] / 3

    common = load(frame.assign(hired=frame["score"] > frame["score"].quantile(0.1)))
    assert people.prepared(common).select == pytest.approx(0.9, abs=0.005)
    assert people.prepared(common.replace(select="likely")).select is None
    assert people.prepared(load(frame)).select is None
    assert fairlib.Settings.from_toml(b"version = 1").select == "likely"


@pytest.mark.parametrize("select", [0, 1, 35, "most", float("nan"), [0.2]])
def test_a_share_is_between_0_and_1(select):
    with pytest.raises(InputError, match="between 0 and 1"):
        fairlib.Settings(select=select)


OWN_MODELS = {
    "points": (lambda score: 300 + 550 * score, {"threshold": 600}),
    "tied ranks": (lambda score: (10 - 10 * score).round(), {"threshold": 5, "low_is_positive": True}),
    "skewed": (lambda score: np.exp(30 * score), {"threshold": np.exp(15)}),
    "labels": (lambda score: (score > 0.5).map({True: "yes", False: "no"}), {}),
}


@pytest.mark.parametrize("kind", OWN_MODELS)
def test_a_correction_starts_from_exactly_the_users_decisions(kind, tmp_path):
    written, choices = OWN_MODELS[kind]
    frame = applicants(5000)
    frame["own"] = written(frame["score"]).mask(frame.index < 50)
    data = load(frame, prediction="own", **choices)
    fairlib.train(data, start_from="prediction", lambdas=[0.05, 1]).save(tmp_path)
    sweep, scored = fairlib.load_sweep(tmp_path), frame[50:].drop(columns="sex")
    assert (sweep.about.start_from, sweep.about.people) == ("own", 4950)
    assert (sweep.predict(scored, 0) == (data.rows.codes(data.prediction.cut)[50:] == 1)).all()
    assert kind == "labels" or (sweep.score(scored, 0) == scored["own"]).all()
    assert sweep.table["gap"].iloc[-1] < sweep.table["gap"][0] / 2

    rule = {"threshold": sweep.threshold, "low_is_positive": sweep.low_is_positive}
    audited = load(frame.assign(own=sweep.score(frame, 1)), prediction="own", **rule)
    assert (sweep.predict(scored, 1) == (audited.rows.codes(audited.prediction.cut)[50:] == 1)).all()
    assert sweep.with_decisions(frame)["decision"].isna().sum() == 50
    with pytest.raises(InputError, match="“own” is blank in 50"):
        sweep.predict(frame)


def test_a_corrected_score_can_select_a_share_and_follows_the_threshold():
    frame = applicants(5000)
    data = load(frame, prediction="score", threshold=0.5, ignore=["pay", "race"], start_from="prediction")
    sweep = fairlib.train(data, select=0.2, lambdas=[0.3])
    assert frame["score"][sweep.predict(frame, 0)].min() > frame["score"][~sweep.predict(frame, 0)].max()
    assert [sweep.predict(frame, lam).mean() for lam in (0, 0.3)] == pytest.approx([0.2, 0.2], abs=0.01)
    assert [trained(data.replace(threshold=value)).threshold for value in (0.5, 0.6)] == [0.5, 0.6]
    for change, message in (({"threshold": 99}, "same decision"), ({"features": ["sex"]}, "never reads")):
        with pytest.raises(InputError, match=message):
            fairlib.train(data, **change)


@pytest.mark.parametrize("adverse", [False, True])
def test_the_impact_ratio_is_of_favourable_decisions(adverse):
    frame = applicants(5000)
    sweep = fairlib.train(load(frame, adverse=adverse), lambdas=[0.3])
    rows = sweep.held_out_rows()
    favoured = sweep.predict(rows, 0) != adverse
    expected = demographic_parity_ratio(favoured, favoured, sensitive_features=frame["sex"][rows.index])
    assert sweep.table["impact_ratio"][0] == pytest.approx(expected)
    assert (sweep.best_with_ratio(expected + 0.01), sweep.best_with_ratio(1.01)) == (0.3, None)


def test_the_default_lambda_tells_people_apart(frame):
    sweep = fairlib.train(load(frame[["sex", "club", "hired"]], ignore=[]), penalty="gap", lambdas=[50, 100])
    counts = sweep.scorecard.counts.copy()
    counts[1:, ..., [0, 2]] += counts[1:, ..., [1, 3]]
    counts[1:, ..., [1, 3]] = 0
    assert fairlib.Sweep(sweep.about, sweep.decider, counts, sweep.lambdas, None).middle == 0
    assert not sweep.scorecard.decides_alike[sweep.position]


def test_the_correction_leans_on_the_proxy_and_its_curve_trades_loss_for_penalty(sweep):
    leaning = sweep.leaning()
    assert leaning["feature"][0] == "club" and leaning["share"].sum() == pytest.approx(1)
    assert sweep.leaning(0)["share"].isna().all()
    curve = sweep.history[sweep.history["lam"] == sweep.chosen]
    first, last = curve.iloc[0], curve.iloc[-1]
    assert last["penalty"] < first["penalty"] and last["task_loss"] > first["task_loss"] == 0


def test_held_out_rows_keep_dates_and_blanks(frame):
    frame["day"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta(frame["age"], "D")).mask(frame.index < 9)
    frame.loc[:20, ["job", "skill"]] = None
    sweep = fairlib.train(load(frame), lambdas=[])
    expected = frame[sweep.features].astype({"day": "datetime64[s]"})
    pd.testing.assert_frame_equal(sweep.held_out_rows(), expected)


@pytest.mark.parametrize("choices", [{}, {"select": 0.25}, {"start_from": "prediction"}])
def test_the_lines_for_ones_own_loop_reach_the_chosen_point(choices, tmp_path):
    frame = applicants(5000)
    sweep = fairlib.train(load(frame, prediction="score", threshold=0.5, ignore=["pay", "race"]), **choices)
    truth, inputs = frame["hired"] == "yes", pd.get_dummies(frame[FEATURES]).astype(float)
    given = {"features": (inputs - inputs.mean()) / inputs.std(), "target": truth, "group": frame["sex"] == "Male"}
    given["start"] = sweep.chance(frame)
    (tmp_path / "loop.py").write_text(own_loop(sweep), encoding="utf-8")
    torch.manual_seed(0)
    tensors = {name: torch.tensor(np.array(values, np.float32)) for name, values in given.items()}
    own = runpy.run_path(str(tmp_path / "loop.py"), tensors)["decisions"].numpy()

    def point(decided):
        gap = demographic_parity_difference(truth, decided, sensitive_features=frame["sex"])
        return (decided == truth).mean(), gap, decided.mean()

    assert point(own) == pytest.approx(point(sweep.predict(frame)), abs=0.025)
    assert point(own)[1] < point(sweep.predict(frame, 0))[1] - 0.05


def test_a_tiny_table_is_still_learnt_from():
    frame = synthetic_hiring(70, seed=1).drop(columns="screening_score")
    sweep = fairlib.train(fairlib.load(frame, target="hired", protected=["sex"]))
    assert sweep.table["accuracy"].iloc[0] > frame["hired"].value_counts(normalize=True).max() + 0.1
