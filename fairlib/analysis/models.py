"""Other models beside the one under audit, on the people for whom all have a prediction."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairlib.analysis.crossed import Crossed, crossed, favourable, prediction_rates
from fairlib.analysis.gaps import group_gaps, judged
from fairlib.analysis.groups import number_groups, stack
from fairlib.errors import InputError, quoted
from fairlib.stats.auc import auc
from fairlib.stats.intervals import divide, newcombe
from fairlib.stats.paired import Paired
from fairlib.stats.rates import RATES
from fairlib.stats.significance import ALPHA, holm
from fairlib.stats.weighed import effective
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.study.settings import LABELS
from fairlib.table.rows import Rows

GAPS = ("selection_rate", "fpr", "fnr")
_ROUNDING = 1e-12


def compare_models(
    data: Dataset, others: Mapping[str, float | None] | None = None, *, equal_share: bool | None = None
) -> pd.DataFrame:
    """One row for each other `model`, attribute, other group and rate.

    `others` maps a column to its threshold, or to None for labels. `difference` is that model's gap to the reference
    group, and `change` is that minus the gap of the Dataset's prediction, judged on the same people. With
    `equal_share`, each score is cut where it selects as many as that prediction. `p_adjusted` is of the change, and is
    corrected for the whole table.
    """
    given = {"other_models": others, "equal_share": equal_share}
    return _changes(data.replace(**{name: value for name, value in given.items() if value is not None}))


def candidates(data: Dataset) -> list[Dataset]:
    """The same audit with each other model as its prediction."""
    settings = data.settings
    if data.prediction is None or "selection_rate" not in data.statistics:
        raise InputError("Comparing models needs the current one's decisions. Choose a prediction, and any threshold.")
    if not settings.other_models:
        raise InputError("Name the other models: each one's column, with its threshold or the word “labels”.")
    found = [
        data.replace(prediction=name, threshold=None if threshold == LABELS else threshold)
        for name, threshold in settings.other_models.items()
    ]
    if amounts := [one.decision.column for one in found if one.decision.is_amount]:
        raise InputError(f"{quoted(amounts[0])} holds amounts, not decisions. Give it a threshold.")
    rows = shared_rows(data, found)
    if not rows.people:
        raise InputError("Nobody has a prediction from every model. Leave out the one whose column is blank.")
    if not settings.equal_share:
        return found
    no, yes = crossed(data, rows, (data.decision.cut,))[next(iter(data.attributes))].table.weights.sum(axis=(0, 1))
    under = (yes if settings.low_is_positive else no) / (no + yes)
    return [one if one.settings.threshold is None else _cut_at_share(one, rows, under) for one in found]


def _cut_at_share(model: Dataset, rows: Rows, under: float) -> Dataset:
    """As near to that share under the threshold as tied scores allow."""
    profile = rows.profile(model.decision.column)
    values, people = np.asarray(profile.values, float), profile.counts
    if model.sampling and model.sampling.weight:
        held = rows.at_hand()
        values, value_of = np.unique(held.column(model.decision.column).numbers().astype(float), return_inverse=True)
        people = np.bincount(value_of, model.sampling.weights(held))
    order = values.argsort()
    thresholds = np.append(values[order], np.nextafter(values.max(), np.inf))
    below = np.append(0, people[order].cumsum()) / people.sum()
    return model.replace(threshold=float(thresholds[np.abs(below - under).argmin()]))


def shared_rows(data: Dataset, models: list[Dataset]) -> Rows:
    return data.having(data.decision, *(model.decision for model in models))


def _crossings(data: Dataset, models: list[Dataset]) -> list[dict[str, Crossed]]:
    rows = shared_rows(data, models)
    return [crossed(data, rows, (data.decision.cut, model.decision.cut)) for model in models]


@result("compare")
def _changes(data: Dataset) -> pd.DataFrame:
    models, parts = candidates(data), []
    references = group_gaps(data).groupby("attribute")["reference"].first()
    for model, crossing in zip(models, _crossings(data, models), strict=True):
        for attribute, counts in crossing.items():
            labels, reference = counts.groups.labels, references.get(attribute)
            base = int((labels == reference).argmax())
            others = np.flatnonzero(counts.groups.known & (labels != reference) & (reference in labels))
            for rate in prediction_rates(data):
                paired = Paired.of(counts.weighed(rate), RATES[rate])
                names = {"model": model.decision.column, "attribute": attribute, "group": labels[others]}
                figures = _gap_change(paired[others], paired[np.full(len(others), base)])
                parts.append(names | {"reference": labels[base], "rate": rate} | figures)
    table = stack(parts)
    # Each model is a further comparison, and the verdict is on the change.
    tested = judged(data, table.assign(by=table["model"], difference=table["change"]))
    return table.assign(p_adjusted=tested["p_adjusted"], verdict=tested["verdict"])


def _gap_change(group: Paired, reference: Paired) -> dict[str, Any]:
    figures = {"total": group.new.total.astype(np.int64), "reference_total": reference.new.total.astype(np.int64)}
    for prefix, own, other in (("current_", group.old, reference.old), ("", group.new, reference.new)):
        own, other = effective(own), effective(other)
        low, high = newcombe(own.events, own.total, other.events, other.total)
        figures |= {f"{prefix}difference": own.value - other.value, f"{prefix}low": low, f"{prefix}high": high}
    return figures | group.against(reference)


def model_summary(data: Dataset, attribute: str, groups: Collection[str], changes: pd.DataFrame) -> pd.DataFrame:
    """A row for each model, the current one first, among the people of these groups. Gaps are the widest in `changes`.

    `narrower` and `more_accurate` say what is clearly better than the current model, and `marked` that the other
    figure is no worse in these data.
    """
    others, found = candidates(data), []
    models, rows = [data, *others], shared_rows(data, others)
    for model in models:
        counts = crossed(data, rows, (data.decision.cut, model.decision.cut))[attribute]
        kept = np.isin(counts.groups.labels, list(groups))
        selected = Paired.of(counts.weighed("selection_rate")[kept], RATES["selection_rate"]).new
        everyone = Paired.of(counts.weighed("selection_rate")[kept].pooled(axis=0), RATES["selection_rate"]).new
        helped = favourable(data, selected).value
        row: dict[str, Any] = {"model": model.decision.column, "current": model is data, "rule": model.decision.rule}
        row |= {"events": selected.events.sum(), "total": selected.total.sum()}
        row |= {"selected": float(everyone.value), "impact_ratio": float(divide(helped.min(), helped.max()))}
        if "accuracy" in data.statistics:
            right = Paired.of(counts.weighed("accuracy")[kept].pooled(axis=0)[None], RATES["accuracy"])
            row |= {"accuracy": right.new.value[0], "auc": _auc(model, attribute, groups, models)}
            row |= {name: np.nan if model is data else value[0] for name, value in right.alone().items()}
        own = changes[changes["model"] == (others[0] if model is data else model).decision.column]
        for rate in (rate for rate in GAPS if rate in data.statistics):
            gaps = own.loc[own["rate"] == rate, "current_difference" if model is data else "difference"]
            row[f"{rate}_gap"] = gaps.abs().max()
        found.append(row | {"narrower": model is not data and _clearly_narrower(own[own["rate"] == "selection_rate"])})
    table = pd.DataFrame(found)
    if "accuracy" not in table:
        return table.assign(more_accurate=False, marked=False)
    table["more_accurate"] = (holm(table.pop("p_value")) < ALPHA) & (table["change"] > 0)
    no_wider = table["selection_rate_gap"] <= table["selection_rate_gap"][0] + _ROUNDING
    table["marked"] = (table["more_accurate"] & no_wider) | (table["narrower"] & (table["change"] >= 0))
    return table


def _clearly_narrower(gaps: pd.DataFrame) -> bool:
    """The widest gap has clearly shrunk, and no gap of another group or the other way could have taken its place."""
    gaps = gaps.dropna(subset="change")
    if gaps.empty:
        return False
    widest = gaps.loc[gaps["current_difference"].abs().idxmax()]
    side, rest = np.sign(widest["current_difference"]), gaps.drop(index=widest.name)
    at_least = min(side * widest["current_low"], side * widest["current_high"])
    rivals = [-side * widest["low"], -side * widest["high"], *rest["low"].abs(), *rest["high"].abs()]
    return bool(widest["p_adjusted"] < ALPHA and side * widest["change"] < 0 and max(rivals) < at_least)


def _auc(model: Dataset, attribute: str, groups: Collection[str], models: list[Dataset]) -> float:
    if model.settings.threshold is None:
        return np.nan
    rows = model.having(model.target, *(one.decision for one in models)).at_hand()
    if not rows.length:
        return np.nan
    cuts = model.attributes[attribute]
    ids, found = number_groups(cuts, [rows.codes(cut) for cut in cuts])
    kept = np.isin(found.labels, list(groups))[ids]
    scores = rows.column(model.decision.column).numbers()[kept].astype(float)
    positive, weights = rows.codes(model.target.cut)[kept] == 1, None if rows.weights is None else rows.weights[kept]
    if model.sampling:
        weights = model.sampling.weights(rows)[kept]
    return auc(-scores if model.settings.low_is_positive else scores, positive, weights)[0]
