"""Counts and rates for each group."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairlib.analysis.weighted_groups import Placed
from fairlib.errors import InputError, quoted
from fairlib.stats.rates import CELLS
from fairlib.stats.statistics import STATISTICS, Cells, Estimate
from fairlib.stats.surveyed import Surveyed
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.study.roles import Outcome
from fairlib.table.cuts import Cut, between
from fairlib.table.labels import JOINER, UNKNOWN
from fairlib.table.limits import MAX_GROUPS, check_limit
from fairlib.table.rows import Axis, Summed

_MOST_GROUPS_BY_STRATA = 1_000_000
_PEOPLE_PER_CAPPED, _MOST_CAPPED = 50, 10  # how many of the highest amounts may be outliers
_EXACT_DIGITS = 12  # past these, the errors of a model that is always 0.1 too high would seem to vary
_BLANK, _LEVELS = 2, 3  # an outcome's levels are no, yes and blank


@dataclass(frozen=True)
class Groups:
    """The groups of one attribute that occur, with (unknown) last."""

    labels: np.ndarray
    known: np.ndarray  # whether each is compared with others
    parts: list[tuple[str, ...]]  # its label in each of the attribute's columns; empty for (unknown)

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True)
class GroupCounts:
    """The sums have the dimensions group, stratum (where there are strata), target and prediction."""

    attribute: str
    members: Groups
    by_outcomes: Cells
    amounts: Mapping[str, Cells]  # the same cells, summing a predicted amount and its errors
    in_design: Mapping[str, Placed]  # by amount; empty with no survey design

    @property
    def groups(self) -> np.ndarray:
        return self.members.labels

    @property
    def known(self) -> np.ndarray:
        return self.members.known

    @property
    def placed(self) -> np.ndarray:
        """Everyone in each group, or in each group and stratum, whether or not they have an outcome."""
        return self.by_outcomes.sums.people.sum(axis=(-1, -2))

    @property
    def people(self) -> np.ndarray:
        return self.placed.reshape(len(self.groups), -1).sum(axis=1)

    def cells(self, statistic: str, amount: str | None = None) -> Cells:
        """The four confusion cells, over all who have the outcomes that this statistic needs."""
        amount = amount or STATISTICS[statistic].amount
        summed = self.by_outcomes if amount in (None, "target") else self.amounts[str(amount)]
        return _mapped(summed, partial(_confusion_cells, STATISTICS[statistic].needs))

    def counted(self, statistic: str) -> np.ndarray:
        return _confusion_cells(STATISTICS[statistic].needs, self.by_outcomes.sums.people).sum(axis=-1)

    def estimate(self, statistic: str, amount: str | None = None) -> Estimate | Surveyed:
        kind, cells = STATISTICS[statistic], self.cells(statistic, amount)
        if not self.in_design:
            return kind.estimate(cells)
        each_alone = np.eye(_LEVELS**2).reshape(-1, _LEVELS, _LEVELS)
        placed = self.in_design[amount or kind.amount or "target"]
        return placed.estimate(kind, cells, _confusion_cells(kind.needs, each_alone))

    def overall(self) -> "GroupCounts":
        everyone = Groups(np.array(["Everyone"]), np.array([False]), [()])
        pooled = {amount: placed.pooled() for amount, placed in self.in_design.items()}
        return replace(self, members=everyone, in_design=pooled).mapped(partial(np.sum, axis=0, keepdims=True))

    def mapped(self, change: Callable[[np.ndarray], np.ndarray]) -> "GroupCounts":
        amounts = {name: _mapped(cells, change) for name, cells in self.amounts.items()}
        return replace(self, by_outcomes=_mapped(self.by_outcomes, change), amounts=amounts)


def _mapped(cells: Cells, change: Callable[[np.ndarray], np.ndarray]) -> Cells:
    return replace(cells, sums=cells.sums.map(change), capped=cells.capped and cells.capped.map(change))


def _confusion_cells(needs: tuple[str, ...], sums: np.ndarray) -> np.ndarray:
    """Where a role is not needed, the people who lack it count with its no."""
    sums = sums.copy()
    if "target" not in needs:
        sums[..., 0, :] += sums[..., _BLANK, :]
    if "prediction" not in needs:
        sums[..., 0] += sums[..., _BLANK]
    return sums[..., :_BLANK, :_BLANK].reshape(*sums.shape[:-2], len(CELLS))


def outcomes_of(data: Dataset, statistic: str) -> list[Outcome]:
    return [getattr(data, role) for role in STATISTICS[statistic].needs]


def number_groups(cuts: Axis, levels: Sequence[np.ndarray]) -> tuple[np.ndarray, Groups]:
    """Number the combinations of levels that occur, and label them. Any blank level means (unknown), which is last."""
    ids, unknown = np.zeros(len(levels[0]), np.int64), np.zeros(len(levels[0]), bool)
    for cut, level in zip(cuts, levels, strict=True):
        ids = pd.factorize(ids * cut.size + level, sort=True)[0]
        unknown |= level == cut.blank
    ids, distinct = pd.factorize(np.where(unknown, len(ids), ids), sort=True)
    attribute = JOINER.join(cut.column for cut in cuts)
    check_limit(
        len(distinct), MAX_GROUPS, "groups", f"{quoted(attribute)} has {len(distinct):,}; choose fewer columns."
    )
    example = np.zeros(len(distinct), np.intp)
    example[ids] = np.arange(len(ids))
    names = [np.array(cut.level_names, object)[level[example]] for cut, level in zip(cuts, levels, strict=True)]
    parts = [() if blank else tuple(own) for blank, *own in zip(unknown[example], *names, strict=True)]
    labels = np.array([JOINER.join(own) or UNKNOWN for own in parts], object)
    known = np.all([cut.compared[level[example]] for cut, level in zip(cuts, levels, strict=True)], axis=0)
    return ids, Groups(labels, known, parts)


@result()
def count_groups(
    data: Dataset, strata: Cut | None = None, target: Cut | None = None, value: str | None = None
) -> list[GroupCounts]:
    """One pass over the rows for each amount gives the counts of every attribute.

    `target` stands in for the Dataset's own. `value` names the column to sum, by default a numeric target.
    """
    predicted = data.prediction.cut if data.prediction else None
    roles = {"target": target or data.target.cut, "prediction": predicted, "strata": strata}
    cuts = {role: cut for role, cut in roles.items() if cut}
    amounts = {}
    if value is None and target is None and data.target.is_amount:
        value = data.target.column
        amounts = {name: _by_group(data, cuts, summed) for name, summed in _predicted_amounts(data).items()}
    main = _by_group(data, cuts, _about_median(data, value) if value else None)
    found = []
    for attribute, (groups, cells, _) in main.items():
        parts = {name: own[attribute] for name, own in ({"target": main} | amounts).items()}
        in_design = {name: placed for name, (_, _, placed) in parts.items() if placed}
        found.append(GroupCounts(attribute, groups, cells, {name: parts[name][1] for name in amounts}, in_design))
    return found


def _predicted_amounts(data: Dataset) -> dict[str, Summed]:
    if not data.predicts_amount:
        return {}
    prediction = _about_median(data, data.decision.column)
    size = np.abs(data.rows.profile(prediction.column).values).max(initial=1)
    decimals = max(0, _EXACT_DIGITS - int(np.log10(size)))
    usual = float(np.round(prediction.centre - _about_median(data, data.target.column).centre, decimals))
    error = Summed(prediction.column, usual, minus=data.target.column, decimals=decimals)
    return {
        "prediction": prediction,
        "error": error,
        "absolute_error": error._replace(centre=abs(usual), absolute=True),
    }


def _by_group(
    data: Dataset, roles: Mapping[str, Cut], y: Summed | None
) -> dict[str, tuple[Groups, Cells, Placed | None]]:
    """For each attribute, its groups, their sums of one amount, and where those lie in any survey design."""
    protected, others, strata = tuple(data.groups.values()), dict(roles), roles.get("strata")
    x = _about_median(data, strata.column) if strata and strata.edges is not None else None
    if y and not y.minus:
        cap = _cap(data, y.column)
        others["capped"] = between(y.column, cap)
    design, units = data.sampling, None
    if design is None:
        tally = data.rows.tally((*protected, *others.values()), y, x)
    else:
        tally = data.rows.tally((*protected, *others.values(), *design.axis), y, x, design.weighing)
        units = design.placed(tally.levels[:, -1] if design.axis else np.zeros_like(tally.levels[:, 0]), tally.clusters)
    level = dict(zip(others, tally.levels.T[len(protected) :], strict=False))
    cell = (level["target"], level.get("prediction", 0))
    by_cell = Cells(tally.sums)
    if y and y.minus:  # no error is set aside as an outlier
        by_cell = Cells(tally.sums, y.centre, tally.sums, data.averaged, is_signed=not y.absolute)
    elif y:
        capped = tally.sums.capped(level["capped"] == 1, cap - y.centre)
        in_target_units = y.column == data.target.column or data.predicts_amount
        by_cell = Cells(
            tally.sums, y.centre, capped, in_target_units and data.averaged, in_target_units and data.target.is_log
        )

    found = {}
    for attribute, cuts in data.attributes.items():
        ids, groups = number_groups(cuts, [tally.levels[:, protected.index(cut)] for cut in cuts])
        shape, index = [len(groups)], [ids]
        if strata:
            check_limit(
                len(groups) * strata.size, _MOST_GROUPS_BY_STRATA, "groups times strata", "Choose fewer of either."
            )
            shape, index = [*shape, strata.size], [ids, level["strata"]]
        place, size = (*index, *cell), (*shape, _LEVELS, _LEVELS)
        outcomes = cell[0] * _LEVELS + cell[1]
        placed = Placed(ids, level.get("strata"), outcomes, units, tally.sums) if units else None
        found[attribute] = groups, _mapped(by_cell, partial(_added_up, place, size)), placed
    return found


def _added_up(place: tuple[Any, ...], size: tuple[int, ...], sums: np.ndarray) -> np.ndarray:
    table = np.zeros(size)
    np.add.at(table, place, np.nan_to_num(sums))  # people with no amount add nothing
    return table


def _about_median(data: Dataset, column: str) -> Summed:
    profile = data.rows.profile(column)
    people = profile.counts.sum()
    if profile.holds == "text" or not people:
        return Summed(column, 0.0)
    return Summed(column, profile.value_at(people // 2), profile.holds)


def _cap(data: Dataset, column: str) -> float:
    """The highest amount once the few that may be outliers are set aside."""
    profile = data.rows.profile(column)
    people = profile.counts.sum()
    set_aside = np.clip(people // _PEOPLE_PER_CAPPED, 1, _MOST_CAPPED)
    return profile.value_at(people - 1 - set_aside) if people else 0.0


def stack(parts: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """One table from blocks of columns, in which a single value stands for its whole block."""
    lengths = [max(np.size(value) for value in part.values() if np.ndim(value)) for part in parts]
    names = dict.fromkeys(name for part in parts for name in part)
    blocks = list(zip(parts, lengths, strict=True))
    return pd.DataFrame(
        {name: np.concatenate([np.broadcast_to(part.get(name, np.nan), n) for part, n in blocks]) for name in names}
    )


@result()
def group_rates(data: Dataset) -> pd.DataFrame:
    """One row for each attribute, group and rate: `events` of `total` people, their share `value`, its 95% interval.

    For a numeric target the rate is `mean`, with no events. Its interval is withheld where it would not cover 95%.
    """
    return stack(
        [
            {"attribute": counts.attribute, "group": counts.groups, "rate": rate, **counts.estimate(rate).describe()}
            | {"compared": counts.known}
            for counts in count_groups(data)
            for rate in data.statistics
        ]
    )


def confusion_counts(data: Dataset) -> pd.DataFrame:
    """Each group's true and false negatives and positives."""
    if "accuracy" not in data.statistics:
        raise InputError("Confusion counts need a prediction and a yes-or-no target. Choose a prediction, or a cutoff.")
    return stack(
        [
            {
                "attribute": counts.attribute,
                "group": counts.groups,
                "total": counts.counted("accuracy").astype(np.int64),
            }
            | dict(zip(("tn", "fp", "fn", "tp"), counts.cells("accuracy").sums.people.T.astype(np.int64), strict=True))
            for counts in count_groups(data)
        ]
    )
