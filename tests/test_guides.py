"""The guides' figures are those of the examples, and agree with plain pandas and statsmodels."""

import re

import numpy as np
import statsmodels.formula.api as smf
from pytest import approx
from tables import ROOT

import fairlib
from fairlib.study.synthetic import synthetic_lending

FACTORS = ["credit_score", "debt_to_income", "loan_to_value"]


def figures(guide, paragraph=""):
    text = (ROOT / "docs" / f"guide-{guide}.md").read_text("utf-8").replace("−", "-")
    return re.findall(r"-?\d+\.\d+", next(part for part in text.split("\n\n") if paragraph in part))


def test_lending():
    frame, data = synthetic_lending(), fairlib.load_example("lending")
    frame["denied"] = (frame["decision"] == "Denied").astype(int)
    denied = frame.groupby("race")["denied"].mean()
    gaps = fairlib.adjusted_gaps(data, FACTORS).set_index("group")
    shares = [*denied[["Black", "Hispanic", "White"]], *gaps.loc[["Hispanic", "Black"], ["raw", "difference"]].stack()]
    ratios = [gaps.loc["Black", "odds_ratio"], (1 - denied["Black"]) / (1 - denied["White"])]
    wanted = [*(f"{100 * share:.1f}" for share in shares), *(f"{ratio:.2f}" for ratio in ratios)]
    assert figures("lending", "Measure the gap") == wanted
    fit = smf.logit(f"denied ~ C(race, Treatment('White')) + {' + '.join(FACTORS)}", frame).fit(disp=False)
    assert ratios[0] == approx(np.exp(fit.params.filter(like="Black").item()), rel=0.01)


def test_monitoring():
    data = fairlib.load_example("lending")
    gaps = fairlib.group_gaps(data, by="applied", every="year").query("group == 'Black'")
    assert figures("monitoring", "Lending (synthetic)") == [f"{100 * gap:.1f}" for gap in gaps["difference"]]
    assert "changed over time beyond chance" in fairlib.sections(data, "splits")[0].sentence
