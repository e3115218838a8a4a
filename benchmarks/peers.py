"""The library beside its peers, from the same DataFrame, loading included. Answers must agree where they should."""

import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import fairlib
from benchmarks.common import ADULT, adult, print_row, race

MILLION = 1_000_000


def report(job: str, peer: str, ours: float, theirs: float, goal: float, answers: str) -> None:
    met = "met" if theirs / ours >= goal else "missed"
    print_row(job, f"{ours:.3f} s", f"{peer} {theirs:.2f} s", f"{theirs / ours:.1f}×", f"{goal}×, {met}", answers)


def rates() -> None:
    from aequitas.group import Group

    frame = adult(MILLION)
    frame = frame.assign(label_value=(frame["income"] == ">50K") * 1, score=(frame["hours-per-week"] > 40) * 1)
    frame = frame[["sex", "race", "label_value", "score"]]

    def ours() -> pd.DataFrame:
        return fairlib.group_rates(
            fairlib.load(frame, target="label_value", prediction="score", protected=["sex", "race"])
        )

    # Aequitas needs object columns and a ready-made intersection, which are not on its clock.
    theirs = frame.assign(both=frame["sex"] + " × " + frame["race"]).astype(
        dict.fromkeys(["sex", "race", "both"], object)
    )
    *times, found, expected = race(ours, lambda: Group().get_crosstabs(theirs.copy(deep=False))[0])
    found = found.pivot(index="group", columns="rate", values="value").loc[expected["attribute_value"]]
    np.testing.assert_allclose(found[["tpr", "fpr", "ppv", "npv"]], expected[["tpr", "fpr", "precision", "npv"]])
    report("All rates with intervals, 1M rows", "Aequitas", *times, 4, "same rates")


def matrix() -> None:
    from dython.nominal import associations

    frame = adult(MILLION).drop(columns="fnlwgt")
    text = list(frame.select_dtypes("str"))
    theirs = frame.fillna("blank").astype(dict.fromkeys(text, object))

    def ours(measure: str = "ami") -> pd.DataFrame:
        return fairlib.dependence_matrix(fairlib.load(frame, **ADULT, protected="sex"), measure)

    *times, _, expected = race(ours, lambda: associations(theirs, nominal_columns=text, compute_only=True)["corr"], 3)
    np.testing.assert_allclose(ours("cramers_v").loc[text, text], expected.loc[text, text], atol=0.005)
    report("Dependence matrix, 1M × 14", "dython", *times, 25, "same Cramér's V")


def subgroups() -> None:
    import pysubgroup as ps

    frame = adult().drop(columns="fnlwgt")
    theirs = frame.fillna("blank").astype(dict.fromkeys(frame.select_dtypes("str"), object))

    def search() -> object:
        selectors = ps.create_selectors(theirs, ignore=["income"])
        task = ps.SubgroupDiscoveryTask(theirs, ps.BinaryTarget("income", ">50K"), selectors, ps.WRAccQF(), 10, depth=3)
        return ps.DFS().execute(task)

    def ours() -> pd.DataFrame:
        return fairlib.find_subgroups(fairlib.load(frame, **ADULT, protected=["sex", "race"]))

    *times, found, _ = race(ours, search)
    assert found.set_index("subgroup").loc["sex = Female", "total"] == (frame["sex"] == "Female").sum()
    report("Subgroups to depth 3, Adult", "pysubgroup", *times, 4, "ranked by other criteria")


def sweep() -> None:
    import oxonfair
    from oxonfair import group_metrics
    from sklearn.ensemble import HistGradientBoostingClassifier

    frame = adult().drop(columns="fnlwgt").sample(frac=1, random_state=0, ignore_index=True)
    cut = int(0.7 * len(frame))
    truth, male = (frame["income"] == ">50K").to_numpy(int), (frame["sex"] == "Male").to_numpy(int)
    features = frame.drop(columns=["income", "sex"])
    features = features.astype(dict.fromkeys(features.select_dtypes("str"), "category"))

    def theirs() -> np.ndarray:
        learn, tune = slice(cut * 3 // 4), slice(cut * 3 // 4, cut)
        model, groups = (
            HistGradientBoostingClassifier(random_state=0).fit(features[learn], y[learn]) for y in (truth, male)
        )
        validation = oxonfair.DataDict(truth[tune], features[tune], male[tune])
        fair = oxonfair.FairPredictor(model, validation, inferred_groups=groups)
        fair.fit(group_metrics.accuracy, group_metrics.demographic_parity, 0.02)
        return np.asarray(fair.predict(oxonfair.DataDict(truth[cut:], features[cut:])))

    def ours() -> np.ndarray:
        trained = fairlib.train(fairlib.load(frame[:cut], **ADULT, protected="sex"))
        return trained.predict(frame[cut:], trained.best_under(0.02))

    def quality(decided: np.ndarray) -> str:
        return (
            f"{(decided == truth[cut:]).mean():.3f} at gap {np.ptp(pd.Series(decided).groupby(male[cut:]).mean()):.3f}"
        )

    *times, found, expected = race(ours, theirs)
    report("Whole λ sweep, Adult", "OxonFair", *times, 2, f"accuracy {quality(found)}; peer {quality(expected)}")


def reading() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "adult.csv"
        adult(MILLION).to_csv(path, index=False)
        *times, found, expected = race(lambda: fairlib.read_table(path), lambda: pd.read_csv(path))
    pd.testing.assert_frame_equal(found, expected)
    report("Reading a 1M × 15 CSV", "pandas", *times, 1, "same table")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    print_row("Job", "Ours", "Peer", "Faster by", "Goal", "Answers", header=True)
    for job in (rates, matrix, subgroups, sweep, reading):
        job()
