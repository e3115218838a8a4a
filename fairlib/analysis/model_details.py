"""The coefficients and fit of an adjusted gap's model, and the controls that give the group away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import scipy

from fairlib.analysis.controls import Term
from fairlib.analysis.group_model import GroupModel
from fairlib.stats.adjusted_amounts import GROUPS, Tested, student
from fairlib.stats.adjusted_odds import is_finite
from fairlib.stats.intervals import divide
from fairlib.stats.regression import Fit, log_likelihood
from fairlib.stats.revealing import reveals
from fairlib.study.kinds import MOST_LABELS, analysis_cut

STRONG_PROXY = 0.25  # the share of the uncertainty about the group that a control removes
MOST_INTERVALS = 30  # for the commonest levels of each category; each takes a pass over the rows


def coefficients(model: GroupModel, attribute: str) -> pd.DataFrame:
    """The groups against the reference, each category's levels against its commonest, and the numbers' terms."""
    rows = [(attribute, model.sample.groups[model.reference], model.totals[model.reference], 0.0, np.nan, np.nan)]
    for group, (gap, log_odds) in model.gaps.items():
        shown = log_odds if model.decisions else gap
        rows.append((attribute, model.sample.groups[group], model.totals[group], *shown[:3]))
    fit = model.decisions.fit if model.decisions else model.linear
    if fit is not None:
        leverage = fit.leverage()
        for term in model.sample.terms:
            for label, total, contrast, with_interval in _contrasts(model, fit, term):
                found = _estimate(model, fit, contrast, leverage if with_interval else None)
                rows.append((term.control, label, total, *found[:3]))
    return pd.DataFrame(rows, columns=["control", "term", "total", "value", "low", "high"])


def _contrasts(model: GroupModel, fit: Fit, term: Term) -> Iterator[tuple[str, float, np.ndarray, bool]]:
    design, start = model.design, term.columns.start
    if term.factor is None:
        for position, label in enumerate(term.labels):
            contrast = np.zeros(design.width)
            contrast[start + position] = 1 / term.unit
            yield label, np.nan, contrast, True
        return
    totals = design.by_level(term.factor, model.in_cells)
    fitted = design.by_level(term.factor, design.by_cell(fit.weights))
    order = np.argsort(-fitted, kind="stable")
    for rank, level in enumerate(order):
        contrast = np.zeros(design.width)
        contrast[start + level] += 1
        contrast[start + order[0]] -= 1
        yield term.labels[level], totals[level], contrast, 0 < rank <= MOST_INTERVALS


def _estimate(model: GroupModel, fit: Fit, contrast: np.ndarray, leverage: np.ndarray | None) -> Tested:
    if not (is_finite(fit, contrast) if model.decisions else fit.equations.determines(contrast)):
        return Tested()
    value = float(contrast @ fit.coefficients)
    if leverage is None:
        return Tested(value)
    influence = fit.equations.influence(contrast)
    return student(value, fit.error(fit.scores(influence, leverage)), fit.error_freedom(influence, leverage))


def fit_measures(model: GroupModel, averaged: bool) -> pd.DataFrame:
    outcome, weights = model.sample.outcome, model.sample.weights
    people = model.sample.heads.sum()
    mean = outcome @ weights / weights.sum()
    if model.decisions:
        fit = model.decisions.fit
        missed = -log_likelihood(fit.residuals, fit.weights) if fit else 0.0
        name, at_first = "Pseudo-R² (McFadden)", weights.sum() * scipy.special.entr([mean, 1 - mean]).sum()
    else:
        missed = weights @ model.linear.residuals**2
        name = "R² of the rows' averages" if averaged else "R²"
        at_first = weights @ (outcome - mean) ** 2 if np.ptp(outcome) else 0.0
    measures = {name: 1 - float(divide(missed, at_first)), "Parameters": model.linear.equations.rank, "People": people}
    return pd.DataFrame({"measure": list(measures), "value": list(measures.values())})


def strong_proxies(model: GroupModel) -> dict[str, float]:
    sample, design, scores = model.sample, model.design, {}
    worth = 1.0
    if sample.sampled:
        in_reference = design.levels[GROUPS].take(design.cell) == model.reference
        worth = sample.sampled.effective_size(in_reference.astype(float)) / sample.weights.sum()
    for term in sample.terms:
        if term.factor is None:
            cut = analysis_cut(sample.rows.profile(term.control), "number", MOST_LABELS)
            groups, levels = design.levels[GROUPS].take(design.cell), sample.rows.codes(cut)[sample.used]
            people = sample.weights
        else:
            groups, levels, people = design.levels[GROUPS], design.levels[term.factor], design.by_cell(sample.weights)
        found = reveals(scipy.sparse.coo_array((people * worth, (groups, levels))).toarray())
        if found.is_clear and found.score >= STRONG_PROXY:
            scores[term.control] = found.score
    return dict(sorted(scores.items(), key=lambda item: -item[1]))
