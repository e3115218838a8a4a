"""Every figure on show is a sum of the finest cells. Solved all at once, they must give no small one."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from fairlib.analysis.groups import number_groups, outcomes_of
from fairlib.stats.comparison import stratum_weights
from fairlib.stats.solvable import as_matrix, withdrawn
from fairlib.study.dataset import Dataset
from fairlib.table.cuts import Cut
from fairlib.table.labels import fold

Key = tuple[str, ...]  # a cell's attribute and group in a result, then any stratum
POOLED = "\0pooled"  # in place of a stratum: the group's gap, pooled over all strata
POOLED_RATIO = "\0ratio"  # the same as a ratio, which beside the gap gives the reference's own pooled figure
Weights = dict[int, float]  # by finest cell
# Beside its people, what it costs to hide a figure: a pooled gap is an answer, and one by a single column the main one.
_POOLED_COST, _SINGLE_COLUMN_COST = 1e12, 1e13


def further_cells(
    data: Dataset, rate: str, strata: Cut | None, hidden: Collection[Key], spared: Collection[Key]
) -> dict[Key, float]:
    """The figures to hide beyond those in `hidden`, each with its people. Those in `spared` stay."""
    protected = tuple(data.groups.values())
    tally = data.having(*outcomes_of(data, rate)).tally((*protected, strata) if strata else protected)
    if not (tally.people < data.min_cell).any():
        return {}
    cells: dict[Key, Weights] = defaultdict(dict)
    named: set[Key] = set()
    for attribute, cuts in data.attributes.items():
        ids, groups = number_groups(cuts, [tally.levels[:, protected.index(cut)] for cut in cuts])
        named |= {(attribute, group) for group in groups.labels[groups.known]}
        for finest, group in enumerate(groups.labels[ids]):
            cells[attribute, group][finest] = 1
            if strata:
                cells[attribute, group, strata.level_names[tally.levels[finest, -1]]][finest] = 1
    cells[()] = dict.fromkeys(range(len(tally.people)), 1)
    people = {key: tally.people[list(cell)].sum() for key, cell in cells.items()}

    secrets = _secrets(cells, people, named, data.min_cell)
    unlisted = strata.level_names[-1:] if strata else None  # people with no stratum have no row
    shown = {key: cell for key, cell in cells.items() if key not in hidden and key[2:] != unlisted}
    cost = {key: np.inf if key in spared else people[key] if key else 0 for key in shown}
    if strata:
        pooled = _pooled_gaps(data, strata, cells, people, named - set(hidden))
        shown, cost = shown | pooled, cost | {key: _POOLED_COST + people[key[:2]] for key in pooled}
    cost = {key: own + _SINGLE_COLUMN_COST if key and key[0] in data.groups else own for key, own in cost.items()}
    cost |= {key: 0 for key in cost if key[2:] == (POOLED_RATIO,)}
    if not secrets or not shown:
        return {}
    size = len(tally.people)
    gone = withdrawn(as_matrix(shown.values(), size), np.array(list(cost.values())), as_matrix(secrets, size))
    return {key: people.get(key, np.inf) for key, is_gone in zip(shown, gone, strict=True) if is_gone}


def _secrets(cells: Mapping[Key, Weights], people: Mapping[Key, float], named: set[Key], fewest: int) -> list[Weights]:
    """Each small cell of a named group; and while they are still few, a group's or a stratum's small cells together."""
    small = [key for key in cells if key[:2] in named and people[key] < fewest]
    lines = defaultdict[Key, list[Key]](list)
    for key in (key for key in small if len(key) > 2):
        attribute, group, stratum = key
        lines[attribute, "of", group].append(key)
        lines[attribute, "in", stratum].append(key)
    together = [keys for keys in lines.values() if len(keys) > 1 and sum(map(people.__getitem__, keys)) < fewest]
    return [*(cells[key] for key in small), *({i: 1.0 for key in keys for i in cells[key]} for keys in together)]


def _pooled_gaps(
    data: Dataset, strata: Cut, cells: Mapping[Key, Weights], people: Mapping[Key, float], shown: set[Key]
) -> dict[Key, Weights]:
    chosen = {fold(name): fold(group) for name, group in data.settings.reference.items()}
    gaps = {}
    for attribute in data.attributes:
        wanted = chosen.get(fold(attribute)) or fold(data.usual_reference(attribute) or "")
        groups = sorted(key for key in shown if key[0] == attribute)
        reference = next((key for key in groups if fold(key[1]) == wanted), None)
        for group in groups if reference else ():
            gap: Weights = {}
            for stratum in strata.labels:
                own, other = (*group, stratum), (*(reference or ()), stratum)
                if own != other and own in cells and other in cells:
                    weight = float(stratum_weights(np.array(people[own]), np.array(people[other])))
                    gap |= dict.fromkeys(cells[own], weight / people[own])
                    gap |= dict.fromkeys(cells[other], -weight / people[other])
            if gap:
                gaps[*group, POOLED] = gap
                gaps[*group, POOLED_RATIO] = {finest: weight for finest, weight in gap.items() if weight < 0}
    return gaps
