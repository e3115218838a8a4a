"""Counts and rates for each group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairlib.errors import InputError, quoted
from fairlib.stats.means import Means
from fairlib.stats.moments import Moments
from fairlib.stats.rates import MEAN, RATES
from fairlib.stats.shares import Shares
from fairlib.stats.trend import Trend
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.study.roles import Outcome
from fairlib.table.cuts import Cut, between
from fairlib.table.labels import JOINER, UNKNOWN
from fairlib.table.limits import MAX_GROUPS, check_limit
from fairlib.table.rows import Axis, Summed, Tally

Estimate = Shares | Means
SMALL_GROUP = 30  # a rate among fewer people is shown, but sets no headline
_MOST_GROUPS_BY_STRATA = 1_000_000
_PEOPLE_PER_CAPPED, _MOST_CAPPED = 50, 10  # how many of the highest amounts may be outliers
_BLANK = 2  # an outcome's levels are no, yes and blank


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
    """`sums` has the dimensions group, stratum (where there are strata), target, prediction, and the Tally's sums."""

    attribute: str
    members: Groups
    sums: np.ndarray
    centre: float
    capped: np.ndarray | None = None  # the same sums, with the few highest amounts lowered to the next
    banded: bool = False  # the strata are bands of a number, whose sums follow any amount's
    averaged: bool = False
    is_log: bool = False

    @property
    def groups(self) -> np.ndarray:
        return self.members.labels

    @property
    def known(self) -> np.ndarray:
        return self.members.known

    @property
    def people(self) -> np.ndarray:
        """Everyone in each group, whether or not they have an outcome."""
        return self.sums[..., 0].reshape(len(self.groups), -1).sum(axis=1)

    def cells(self, rate: str) -> np.ndarray:
        """The sums in the four confusion cells, over all who have the outcomes that this rate needs."""
        sums = self.sums.copy()
        if "target" not in needs(rate):
            sums[..., 0, :, :] += sums[..., _BLANK, :, :]
        if "prediction" not in needs(rate):
            sums[..., 0, :] += sums[..., _BLANK, :]
        return sums[..., :_BLANK, :_BLANK, :].reshape(*sums.shape[:-3], 4, -1)

    def counted(self, rate: str) -> np.ndarray:
        """How many people have the outcomes that this rate needs."""
        return self.cells(rate)[..., 0].sum(axis=-1)

    def estimate(self, rate: str) -> Estimate:
        if rate != MEAN:
            return self._shares(rate)
        means = self._means()
        return means if self.capped is None else means.with_capped(replace(self, sums=self.capped)._means())

    def _shares(self, rate: str) -> Shares:
        cells = self.cells(rate)
        events, total = RATES[rate].count(cells[..., 0])
        if not self.banded:
            return Shares(events, total)
        first = 1 if self.capped is None else 4
        x_of_events, x = RATES[rate].count(cells[..., first])
        _, xx = RATES[rate].count(cells[..., first + 1])
        return Shares(events, total, Trend.from_sums(total, events, x, xx, x_of_events))

    def _means(self) -> Means:
        total, y, yy, yyy, *of_x = np.moveaxis(self.cells(MEAN).sum(axis=-2), -1, 0)
        trend = Trend.from_sums(total, y, *of_x) if self.banded else None
        moments = Moments.from_sums(total, y, yy, yyy)
        return Means(moments, self.centre, trend=trend, averaged=self.averaged, is_log=self.is_log)

    def overall(self) -> "GroupCounts":
        everyone = Groups(np.array(["Everyone"]), np.array([False]), [()])
        capped = None if self.capped is None else self.capped.sum(axis=0, keepdims=True)
        return replace(self, members=everyone, sums=self.sums.sum(axis=0, keepdims=True), capped=capped)


def needs(rate: str) -> tuple[str, ...]:
    """The roles that a person must have a value in, to count in this rate."""
    if rate in (MEAN, "base_rate"):
        return ("target",)
    return ("prediction",) if rate == "selection_rate" else ("target", "prediction")


def outcomes_of(data: Dataset, rate: str) -> list[Outcome]:
    return [getattr(data, role) for role in needs(rate)]


def rate_names(data: Dataset) -> list[str]:
    """The rates that these choices define, the one under audit first."""
    outcome = MEAN if data.target.is_mean else "base_rate"
    if data.prediction is None:
        return [outcome]
    return ["selection_rate", MEAN] if data.target.is_mean else [*(name for name in RATES if name != outcome), outcome]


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
    """One pass over the rows gives the counts of every attribute.

    `target` stands in for the Dataset's own. `value` names the column to sum, by default a numeric target.
    """
    protected = tuple(data.groups.values())
    predicted = data.prediction.cut if data.prediction else None
    roles = {"target": target or data.target.cut, "prediction": predicted, "strata": strata}
    others = {role: cut for role, cut in roles.items() if cut}
    if value is None and target is None and data.target.is_mean:
        value = data.target.column
    y = _about_median(data, value) if value else None
    x = _about_median(data, strata.column) if strata and strata.edges is not None else None
    if y:
        cap = _cap(data, y.column)
        others["capped"] = between(y.column, cap)
    tally = data.rows.tally((*protected, *others.values()), y, x)
    level = dict(zip(others, tally.levels.T[len(protected) :], strict=True))
    cell = (level["target"], level.get("prediction", 0))
    capped = _capped(tally, level["capped"] == 1, cap - y.centre) if y else None
    of_target = value == data.target.column

    found = []
    for attribute, cuts in data.attributes.items():
        ids, groups = number_groups(cuts, [tally.levels[:, protected.index(cut)] for cut in cuts])
        shape, index = [len(groups)], [ids]
        if strata:
            check_limit(
                len(groups) * strata.size, _MOST_GROUPS_BY_STRATA, "groups times strata", "Choose fewer of either."
            )
            shape, index = [*shape, strata.size], [ids, level["strata"]]
        place, size = (*index, *cell), (*shape, _BLANK + 1, _BLANK + 1)
        counts = GroupCounts(
            attribute,
            groups,
            _added_up(tally.sums, place, size),
            centre=y.centre if y else 0.0,
            capped=None if capped is None else _added_up(capped, place, size),
            banded=x is not None,
            averaged=of_target and data.averaged,
            is_log=of_target and data.target.is_log,
        )
        found.append(counts)
    return found


def _added_up(sums: np.ndarray, place: tuple[Any, ...], size: tuple[int, ...]) -> np.ndarray:
    table = np.zeros((*size, sums.shape[1]))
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


def _capped(tally: Tally, above: np.ndarray, cap: float) -> np.ndarray:
    """The Tally's sums, had everyone in its rows `above` the cap had that amount."""
    sums = tally.sums.copy()
    people, y, yy, yyy, *of_x = sums.T
    for power, column in enumerate((y, yy, yyy), 1):
        column[above] = people[above] * cap**power
    if of_x:
        x, _, xy = of_x
        xy[above] = x[above] * cap
    return sums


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
            for rate in rate_names(data)
        ]
    )


def confusion_counts(data: Dataset) -> pd.DataFrame:
    """Each group's true and false negatives and positives."""
    if data.prediction is None or data.target.is_mean:
        raise InputError("Confusion counts need a prediction and a yes-or-no target. Choose a prediction, or a cutoff.")
    return stack(
        [
            {
                "attribute": counts.attribute,
                "group": counts.groups,
                "total": counts.counted("accuracy").astype(np.int64),
            }
            | dict(zip(("tn", "fp", "fn", "tp"), counts.cells("accuracy")[..., 0].T.astype(np.int64), strict=True))
            for counts in count_groups(data)
        ]
    )
