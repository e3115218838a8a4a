"""Pay by category beside pay by another column. Each may be safe alone, and the two together not."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from fairlib.analysis.payroll import Payroll
from fairlib.analysis.split_cuts import strata_cut
from fairlib.render.hiding import hidden_cells
from fairlib.stats.solvable import sums_of, withdrawn
from fairlib.study.dataset import Dataset
from fairlib.table.cuts import Cut
from fairlib.topics import splits

Key = tuple[str, str, str]  # attribute, group and category


def given_away_together(data: Dataset, roll: Payroll, hidden: Collection[Key]) -> set[Key]:
    """A department's mean, less those of its larger jobs in another chapter, would leave its one director's pay."""
    settings = data.settings
    within = strata_cut(data, settings.within) if settings.within else None
    others = [cut for cut in (within, splits.cut_of(data)) if cut and cut.column != settings.category]
    if settings.hours or roll.strata is None or not others:
        return set()
    views, among = [roll.strata, *others], roll.among("mean")
    columns = [*(roll.rows.codes(cut) for cut in views), *(ids for ids, _ in roll.groups.values())]
    finest, of_row = np.unique(np.column_stack(columns)[among], axis=0, return_inverse=True)
    people = np.bincount(of_row, roll.people[among])

    figures: dict[Key, list[int]] = {}
    published, secrets, told = [], [], defaultdict[tuple[str, ...], set[int]](set)
    for view, cut in enumerate(views):
        covered = hidden_cells(data, "mean", cut) if view else hidden
        for key, own in _cells_of(roll, finest, view, cut, len(views)).items():
            if people[own].sum() < data.min_cell:
                secrets.append(own)
            elif key not in covered and view:
                published.append(own)
                told[key[:2]].update(own)
            elif key not in covered and key[0] in data.groups:
                figures[key] = own
    remainders = ([place for place in own if place not in told[key[:2]]] for key, own in figures.items())
    secrets += [rest for rest in remainders if 0 < people[rest].sum() < data.min_cell]
    for column in finest.T[len(views) :]:  # each whole group
        wholes = (np.flatnonzero(column == group).tolist() for group in np.unique(column))
        published += [own for own in wholes if people[own].sum() >= data.min_cell]
    if not (figures and secrets):
        return set()
    cost = np.array([*(people[own].sum() for own in figures.values()), *[np.inf] * len(published)])
    gone = withdrawn(sums_of([*figures.values(), *published], len(finest)), cost, sums_of(secrets, len(finest)))
    return {key for key, is_gone in zip(figures, gone, strict=False) if is_gone}


def _cells_of(roll: Payroll, finest: np.ndarray, view: int, cut: Cut, views: int) -> dict[Key, list[int]]:
    """The finest cells of each group in each level of a cut. `finest` has a column for each view, then attribute."""
    cells = defaultdict[Key, list[int]](list)
    for place, levels in enumerate(finest):
        for (attribute, (_, groups)), group in zip(roll.groups.items(), levels[views:], strict=True):
            cells[attribute, groups.labels[group], cut.level_names[levels[view]]].append(place)
    return cells
