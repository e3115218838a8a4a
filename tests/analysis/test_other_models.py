"""Other models and other thresholds."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, roc_auc_score

import fairlib


def scored(seed=0, n=2000, women=0.4):
    rng = np.random.default_rng(seed)
    woman, skill = rng.random(n) < women, rng.normal(size=n)
    old, twin = skill - 0.7 * woman + rng.normal(0, 0.5, (2, n))
    hired = (skill + rng.normal(0, 0.5, n) > 0).astype(int)
    return pd.DataFrame({"sex": np.where(woman, "F", "M"), "y": hired, "old": old, "twin": twin, "skill": skill})


def load(frame, **choices):
    return fairlib.load(frame, **{"target": "y", "protected": "sex", "prediction": "old", "threshold": 0} | choices)


def test_a_change_in_precision_agrees_with_scikit_learn_and_a_bootstrap():
    frame = scored()
    row = fairlib.compare_models(load(frame), {"skill": 0}).set_index("rate").loc["ppv"]
    woman, y = (frame["sex"] == "F").to_numpy(), frame["y"].to_numpy()
    old, new = (frame[name].to_numpy() >= 0 for name in ("old", "skill"))
    assert row["difference"] == pytest.approx(
        precision_score(y[woman], new[woman]) - precision_score(y[~woman], new[~woman])
    )

    def gap(at, said):
        return y[at][said[at] & woman[at]].mean() - y[at][said[at] & ~woman[at]].mean()

    changes = [gap(at, new) - gap(at, old) for at in np.random.default_rng(0).integers(len(y), size=(1000, len(y)))]
    assert (row["change_high"] - row["change_low"]) / 3.92 == pytest.approx(np.std(changes), rel=0.08)


@pytest.mark.parametrize("women", [0.03, 0.4])
def test_equal_models_seldom_differ(women):
    tables = (fairlib.compare_models(load(scored(seed, 500, women)), {"twin": 0}) for seed in range(60))
    assert np.mean([(table["p_adjusted"] < 0.05).any() for table in tables]) <= 0.05


def test_only_a_better_model_is_marked_and_all_are_judged_on_the_same_people():
    frame = scored().assign(noise=np.random.default_rng(1).normal(size=2000))
    frame.loc[:99, "twin"] = np.nan
    data = load(frame, other_models={"twin": 0, "skill": 1, "noise": 0}, equal_share=True)
    table = fairlib.sections(data, "compare")[0].table
    assert table["marked"].tolist() == [False, False, True, False]
    assert table["events"].tolist() == [(frame["old"][100:] >= 0).sum()] * 4
    assert table["auc"][0] == pytest.approx(roc_auc_score(frame["y"][100:], frame["old"][100:]))


def test_a_gap_that_only_changes_sides_is_not_narrower():
    frame = scored()
    frame["mirror"] = frame["old"] + np.where(frame["sex"] == "F", 0.65, -0.65)
    assert not fairlib.sections(load(frame, other_models={"mirror": 0}), "compare")[0].table["narrower"].any()


def test_other_models_are_stored_and_are_no_features():
    data = load(scored().assign(said=lambda frame: frame["y"]), other_models={"twin": 0, "said": None})
    assert fairlib.Settings.from_toml(data.settings_toml().encode()).other_models == {"twin": 0, "said": "labels"}
    assert data.features == ["skill"]


@pytest.mark.parametrize("choices", [{}, {"adverse": True}, {"low_is_positive": True}])
def test_the_curve_is_the_audit_at_each_threshold(choices):
    frame = scored()
    frame.loc[::7, "y"], frame.loc[::9, "old"] = np.nan, np.nan
    data = load(frame, **choices)
    curve = fairlib.threshold_curve(data)
    for threshold in curve["threshold"].unique()[::30]:
        there, rows = data.replace(threshold=threshold), curve[curve["threshold"] == threshold]
        rates = fairlib.group_rates(there).query("rate != 'base_rate'")
        np.testing.assert_array_equal(rows[["events", "total"]], rates[["events", "total"]])
        np.testing.assert_allclose(rows["impact_ratio"].dropna(), fairlib.impact_ratios(there)["impact_ratio"])


def test_the_nearest_threshold_meets_the_ratio():
    data = load(scored())
    lowest = fairlib.threshold_curve(data).groupby("threshold")["impact_ratio"].min()
    nearest = min(lowest.index[lowest >= 0.8], key=abs)
    assert f"meets 0.8 is {nearest:g}," in fairlib.sections(data, "thresholds")[0].sentence


def test_neighbouring_thresholds_single_nobody_out():
    frame = scored(n=400)
    frame.loc[:2, "sex"] = "X"
    for section in fairlib.sections(load(frame), "thresholds")[1:]:
        assert set(section.table["group"]) == {"F", "M"}
        for group, rows in section.table.groupby("group"):
            edges = [-np.inf, *rows["threshold"], np.inf]
            between = pd.cut(frame.loc[frame["sex"] == group, "old"], edges, right=False).value_counts()
            assert len(edges) > 10
            assert not between.isin(range(1, 5)).any()
