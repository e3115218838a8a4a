"""A sweep's held-out figures with small cells hidden. The training chapter says and draws only what is here."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairlib.errors import listed
from fairlib.render.hiding import blanked
from fairlib.stats.rates import CELLS, RATES, SCORES
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.table.labels import UNKNOWN
from fairlib.topics.design_words import at_effective_size

if TYPE_CHECKING:
    from fairlib.training.scorecard import Scorecard
    from fairlib.training.sweep import Sweep

IN_GAP = "in_gap"
_ADD_UP_TO_ACCURACY = ("accuracy", "equalized_odds")


def people(data: Dataset, sweep: "Sweep") -> People:
    about, held_out = sweep.about, sweep.scorecard.moved(0)["total"]
    result = data.people_with(data.target, *([data.decision] if about.start_from else []))
    result = replace(result, rules=tuple(f"At λ = 0: {rule}" for rule in result.rules))
    result = at_effective_size(data, result)
    if data.sampling and data.sampling.cluster:
        result = result.under("No cluster is both learnt from and held out.")
    if about.folds > 1:
        result = result.sampled(held_out.sum()).under("Each is judged by a model that was trained without them.")
    else:
        result = result.sampled(about.trained_on + held_out.sum())
        result = result.without(about.trained_on, "that the model was trained on")
    if about.select:
        result = result.under(f"Every λ aims to select {100 * about.select:.3g}%.", f"select {100 * about.select:.3g}")
    groups = np.array(about.groups, object)
    unknown = groups == UNKNOWN
    switched_out = ~sweep.scorecard.compared & ~unknown & (held_out > 0)
    result = result.apart(held_out[unknown].sum(), f"of unknown {about.attribute}")
    return result.apart(held_out[switched_out].sum(), f"in {listed(groups[switched_out], 4)}")


def rates(data: Dataset, sweep: "Sweep", rate: str, position: int) -> pd.DataFrame:
    """Each group's rate at one λ, and whether it is among those that set the gap."""
    card = sweep.scorecard
    in_gap = np.isin(np.arange(len(card.compared)), card.judged(rate))
    shares = card.shares(position, rate).describe()
    standing = {IN_GAP: in_gap, "compared": card.compared, "lam": sweep.lambdas[position]}
    table = pd.DataFrame({"group": sweep.about.groups, "rate": rate, **shares, **standing})
    # The number of actual or predicted positives in a group is an outcome, not a headcount.
    headcount = ["total"] if RATES[rate].among == CELLS else []
    return blanked(table, _hidden(data, sweep, rate, position), [*headcount, "lam", IN_GAP])


def hides_gap(data: Dataset, sweep: "Sweep", score: str, position: int) -> bool:
    """A gap and one group's rate would give away the other's."""
    hidden = {rate: _hidden(data, sweep, rate, position) for rate in SCORES[score]}
    return any(groups.any() and groups[sweep.scorecard.judged(rate)].any() for rate, groups in hidden.items())


def selected(data: Dataset, sweep: "Sweep") -> tuple[float, float]:
    """The share of everyone who is selected at λ = 0 and at the chosen λ; NaN if it would give a few away."""
    if _hidden(data, sweep, "selection_rate", 0).any():
        return np.nan, np.nan
    return sweep.table["selected"].iloc[0], sweep.table["selected"].iloc[sweep.position]


def curve(data: Dataset, sweep: "Sweep") -> pd.DataFrame:
    table = sweep.table.drop(columns="selected")  # a total, from which a hidden group's decisions could be had
    table = table.assign(chosen=table.index == sweep.position, decides_alike=sweep.scorecard.decides_alike)
    hidden = [hides_gap(data, sweep, sweep.about.score, position) for position in table.index]
    if hides_gap(data, sweep, "selection_rate", 0):
        table["impact_ratio"] = np.nan
    return blanked(table, hidden, [name for name in table.columns if not name.startswith("gap")])


def changes(data: Dataset, sweep: "Sweep") -> pd.DataFrame:
    table = sweep.changes()
    return blanked(table, _few(data, table["total"].to_numpy()))


def gaps(data: Dataset, sweep: "Sweep") -> pd.DataFrame:
    """Every gap at λ = 0 and at the chosen λ, and the trained one by each other protected column.

    `direction` is 1 or −1 where a gap changes beyond chance.
    """
    about, position = sweep.about, sweep.position
    scores = [name for name in SCORES if name not in RATES or not RATES[name].mirror_of]
    others = {
        name: sweep.bench.judged_by(cut, sweep.lambdas[position])
        for name, cut in data.groups.items()
        if name != about.attribute
    }
    judged = [(about.attribute, score, sweep.scorecard, position) for score in scores]
    judged += [(name, about.score, card, 1) for name, card in others.items()]
    table = pd.DataFrame(
        [
            (name, score, *card.gap(0, score), *card.gap(at, score), card.gap_direction(at, score, len(judged)))
            for name, score, card, at in judged
        ],
        columns=["attribute", "score", "start_gap", "start_low", "start_high", "gap", "low", "high", "direction"],
    )
    hidden = [any(hides_gap(data, sweep, score, at) for at in (0, position)) for score in scores]
    return blanked(table, hidden + [_rests_on_a_few(data, card, about.score) for card in others.values()])


def _rests_on_a_few(data: Dataset, card: "Scorecard", score: str) -> bool:
    totals = (card.shares(at, rate).total[card.judged(rate)] for rate in SCORES[score] for at in (0, 1))
    return any(_few(data, total).any() for total in totals)


def extremes(*tables: pd.DataFrame) -> list[int]:
    """The groups that are highest or lowest in any of these tables of rates, and so set its gap."""
    ends = []
    for table in tables:
        values = np.where(table[IN_GAP].to_numpy(), table["value"].to_numpy(float), np.nan)  # a hidden one is NaN
        if not np.isnan(values).all():
            ends += [int(np.nanargmax(values)), int(np.nanargmin(values))]
    return list(dict.fromkeys(ends))


def _few(data: Dataset, total: np.ndarray) -> np.ndarray:
    return (total > 0) & (total < data.min_cell)


def _hidden(data: Dataset, sweep: "Sweep", rate: str, position: int) -> np.ndarray:
    total = sweep.scorecard.shares(position, rate).total
    hidden = _few(data, total)
    if sweep.about.score in _ADD_UP_TO_ACCURACY and _few(data, total[hidden].sum()):
        spare = np.setdiff1d(np.flatnonzero(~hidden & (total > 0)), sweep.scorecard.judged(rate))
        hidden[spare[np.argsort(total[spare], kind="stable")[:1]]] = True
    return hidden
