"""The pay figures, less those of a few people and any that would give them away."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd

from fairlib.analysis.pay import ALL, PERCENTILES, QUARTILES, pay_gaps, pay_spread, quartiles_among
from fairlib.analysis.payroll import Payroll, payroll
from fairlib.io.declared import SECTIONS
from fairlib.render.hiding import blanked, hidden_cells, too_few
from fairlib.render.tables import HIDDEN
from fairlib.stats.solvable import sums_of, withdrawn
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.labels import UNKNOWN
from fairlib.topics.pay_views import Key, given_away_together

_ON_THE_SAME_SIDE = (1, 0, 3, 2)  # of the median, for each quartile from 0
_WHOLE_GROUP_COST = 1e12  # beside its people: a group's own figure is the answer, and is hidden last


@result(SECTIONS, "pay", "strata", "splits", "model", ignoring=("budget", "controls", "log", "linear"))
def shown_gaps(data: Dataset) -> pd.DataFrame:
    """By single protected columns. A hidden row has no flag, since “under 5%” would nearly give its figure."""
    gaps, fewest = pay_gaps(data), data.min_cell
    gaps = gaps[gaps["attribute"].isin(list(data.groups))]
    if fewest == 1:
        return gaps.assign(**{HIDDEN: False})
    roll = payroll(data)
    cells = {"mean": _hidden(data, roll, "mean", _hidden_elsewhere(data, roll))}
    cells["mean"] |= given_away_together(data, roll, cells["mean"])
    if data.settings.variable:
        cells["variable_share"] = _hidden(data, roll, "variable_share", ())
        cells["variable_mean"] = _hidden(data, roll, "variable_mean", cells["variable_share"])
        cells["variable_median"] = cells["variable_mean"]
    keys = gaps[["figure", "attribute", "group", "reference", "category"]].to_numpy()
    covering = np.array(
        [
            not {(attribute, group, category), (attribute, reference, category)}.isdisjoint(cells.get(figure, set()))
            for figure, attribute, group, reference, category in keys
        ],
        bool,
    )
    sizes = gaps[["total", "reference_total"]]
    needed = np.where(gaps["figure"].str.endswith("median"), 2 * fewest, fewest)
    few = ((sizes > 0) & sizes.lt(needed, axis=0)).any(axis=1)
    shown = blanked(gaps, few | covering)
    shown["flagged"] = gaps["flagged"].astype("boolean").mask(few | covering)
    # How many received variable pay is an outcome, not a headcount.
    of_recipients = shown[HIDDEN] & gaps["figure"].isin(["variable_mean", "variable_median"])
    shown[sizes.columns] = sizes.mask(of_recipients, axis=0)
    return shown


def _hidden_elsewhere(data: Dataset, roll: Payroll) -> set[Key]:
    """Other chapters give means of the same amounts, with the people on reduced pay among them."""
    if data.settings.hours:
        return set()
    strata = roll.strata if data.settings.within == data.settings.category else None
    hidden = {(*key, ALL)[:3] for key in hidden_cells(data, "mean", strata) if key}
    finest, members = _members(data, roll, roll.has_target & ~roll.among("mean"))
    for key, own in members.items():
        if finest[own].sum() < data.min_cell and (strata or key[2] == ALL):
            hidden.add(key)
    return {(attribute, group, category) for attribute, group, category in hidden}


def _members(data: Dataset, roll: Payroll, among: np.ndarray) -> tuple[np.ndarray, dict[Key, list[int]]]:
    """The people in each finest cell, and the finest cells in each group and in each of its categories."""
    levels = pd.DataFrame(np.column_stack([roll.category, *(roll.groups[name][0] for name in data.groups)])[among])
    finest = pd.Series(roll.people[among]).groupby([levels[place] for place in levels]).sum()
    categories, members = (*roll.categories, UNKNOWN), defaultdict[Key, list[int]](list)
    for place, (category, *groups) in enumerate(finest.index):
        for attribute, group in zip(data.groups, groups, strict=True):
            label = roll.groups[attribute][1].labels[group]
            members[attribute, label, ALL].append(place)
            if roll.categories:
                members[attribute, label, categories[category]].append(place)
    return finest.to_numpy(), members


def _hidden(data: Dataset, roll: Payroll, figure: str, already: Collection[Key]) -> set[Key]:
    """A mean or a share is a sum of the finest cells, and no combination of those shown may give a small one."""
    fewest = data.min_cell
    finest, members = _members(data, roll, roll.among(figure))
    people = {key: finest[own].sum() for key, own in members.items()}
    compared = {(name, label) for name, (_, groups) in roll.groups.items() for label in groups.labels[groups.known]}
    named = [key for key in members if key[:2] in compared]
    shown = {key for key in named if key[2] != UNKNOWN and people[key] >= fewest and key not in already}
    secrets = [members[key] for key in named if people[key] < fewest]

    of_group, of_category = defaultdict[tuple[str, str], list[Key]](list), defaultdict[tuple[str, str], list[Key]](list)
    for key in named:
        of_category[key[0], key[2]].append(key)
        if key[2] != ALL:
            of_group[key[:2]].append(key)
    for keys in (*of_group.values(), *of_category.values()):
        unshown = [place for key in keys if key not in shown for place in members[key]]
        if 0 < finest[unshown].sum() < fewest:
            secrets.append(unshown)
    for group, keys in of_group.items():
        rest, visible = sum(people[key] for key in keys if key not in shown), shown.intersection(keys)
        gives_whole = not rest and (*group, ALL) not in shown
        if visible and (0 < rest < fewest or gives_whole):
            shown.remove(min(visible, key=lambda key: (people[key], key)))

    if shown and secrets:
        order = sorted(shown)
        cost = np.array([people[key] + (_WHOLE_GROUP_COST if key[2] == ALL else 0) for key in order])
        gone = withdrawn(sums_of([members[key] for key in order], len(finest)), cost, sums_of(secrets, len(finest)))
        shown -= {key for key, is_gone in zip(order, gone, strict=True) if is_gone}
    return {*already, *members} - shown


def shown_quartiles(data: Dataset, attribute: str) -> pd.DataFrame:
    """Each group's size and each quartile's are known, so a small count is hidden with three more, in a rectangle.

    The rectangle stays on one side of the median, since a scoring rate gives each group's people on that side.
    """
    table = quartiles_among(data, data.min_cell)
    table = table[table["attribute"] == attribute]
    people = table["people"].to_numpy().reshape(-1, QUARTILES)
    hidden = too_few(data, table["people"]).to_numpy(copy=True).reshape(people.shape)
    if data.settings.min_cell == 1 or len(people) < 2:
        return table.assign(**{HIDDEN: False})
    for group, quartile in np.argwhere(hidden):
        # Empty cells hide nothing, since no count is negative.
        cost = np.where(hidden, 0, np.where(people > 0, people, people.sum()))
        neighbour = _ON_THE_SAME_SIDE[quartile]
        pairs = cost[:, quartile] + cost[:, neighbour]
        pairs[group] = np.inf
        hidden[np.ix_([int(group), int(pairs.argmin())], [int(quartile), neighbour])] = True
    return blanked(table, hidden.ravel(), keep=("quartile", "total"))


def shown_spread(data: Dataset, attribute: str) -> pd.DataFrame:
    """A percentile is about one person's pay, so it needs enough people on each side to be nobody's in particular."""
    table = pay_spread(data)
    table = table[table["attribute"] == attribute]
    shown = {
        name: table[name].where(table["total"] >= round(data.min_cell / min(share, 1 - share)))
        for name, share in PERCENTILES.items()
    }
    return table.assign(**shown, **{HIDDEN: shown["p10"].isna()})
