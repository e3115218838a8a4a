"""The one step between a result and its Sections: no outcome or amount of a few people gets past it.

Sentences, charts and CSVs are all made from what `hide` returns, so none of them can say more than its table.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fairlib.analysis.groups import GroupCounts, count_groups
from fairlib.io.declared import SECTIONS
from fairlib.render.joint_hiding import Key, further_cells
from fairlib.render.tables import HIDDEN
from fairlib.stats.rates import RATES
from fairlib.stats.statistics import STATISTICS
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.cuts import Cut
from fairlib.table.labels import UNKNOWN
from fairlib.table.limits import SMALL_GROUP

HIDDEN_VERDICT = "Hidden: too few people"
Cell = frozenset[tuple[str, str]]  # the people who have all of these (column, label)
_EVERYONE: Cell = frozenset()
_HEADCOUNTS = ("total", "group_total", "reference_total", "people", "fewest_people", "strata")


def blanked(table: pd.DataFrame, hidden: Iterable[bool], keep: Iterable[str] = _HEADCOUNTS) -> pd.DataFrame:
    """The table with only labels and the columns in `keep` left in these rows, which a column `hidden` marks."""
    rows = np.fromiter(hidden, bool, len(table))
    table = table.assign(**{HIDDEN: rows})
    if rows.any():
        for name in table.select_dtypes(["number", "boolean"]).columns.difference([*keep, HIDDEN, "compared"]):
            table[name] = table[name].astype("boolean" if table[name].dtype.kind == "b" else float).mask(rows)
    return table


def too_few(data: Dataset, people: pd.Series) -> pd.Series:
    return (people > 0) & (people < data.min_cell)


def hide(
    data: Dataset, table: pd.DataFrame, rate: str | None = None, strata: Cut | None = None, total_known: bool = False
) -> pd.DataFrame:
    """Hide the rows of a result about groups that are of too few people, or would give those away by subtraction.

    The result has `attribute` and `group`; any `rate` (else the argument), `reference`, and with `strata`, `stratum`.
    A large group that is hidden only to protect a small one keeps its verdict.
    """
    if table.empty or data.settings.min_cell == 1:
        return table.assign(**{HIDDEN: False})
    rates = table["rate"].tolist() if rate is None else [rate] * len(table)
    hidden_by_rate = {name: hidden_cells(data, name, strata, total_known) for name in set(rates)}
    few, covering = np.zeros(len(table), bool), np.zeros(len(table), bool)
    for name in {"total", "reference_total"} & set(table):
        few |= too_few(data, table[name]).to_numpy()
    for side in {"group", "reference"} & set(table):
        keys = zip(
            *(table[name].tolist() for name in ["attribute", side, *(["stratum"] if strata else [])]), strict=True
        )
        people = np.array([hidden_by_rate[name].get(key, 0) for name, key in zip(rates, keys, strict=True)])
        covering |= people > 0
        few |= (people > 0) & (people < data.min_cell)
    table = blanked(table, few | covering)
    if few.any() and "verdict" in table:
        table["verdict"] = table["verdict"].mask(few, HIDDEN_VERDICT)
    # The number of actual positives in a group is an outcome, not a headcount.
    among_some = np.array([not STATISTICS[name].among_everyone for name in rates]) & (few | covering)
    for name in {"total", "reference_total", "fewest_people"} & set(table) if among_some.any() else ():
        table[name] = table[name].mask(among_some)
    return table


def with_the_few(data: Dataset, table: pd.DataFrame, of: Callable[[Dataset], pd.DataFrame]) -> pd.DataFrame:
    """Headcounts stay, so a group that is set aside keeps a hidden row. `of` gives the table for other people."""
    whole_groups = [aside.groups[0] for aside in data.set_aside if len(aside.groups) == 1]
    few = [(column, group) for column, groups in whole_groups for group in groups]
    if not few:
        return table
    rows = of(data.with_everyone())
    rows = rows[pd.MultiIndex.from_frame(rows[["attribute", "group"]]).isin(few)]
    among_everyone = all(STATISTICS[rate].among_everyone for rate in rows.get("rate", ()))
    rows = blanked(rows, [True] * len(rows), ["total"] if among_everyone else [])
    if "verdict" in rows:
        rows = rows.assign(verdict=HIDDEN_VERDICT)
    return pd.concat([table, rows], ignore_index=True) if len(rows) else table


def shows_everyone(data: Dataset, rate: str) -> bool:
    """Whether the figure for all people together may stand beside those of the groups."""
    return data.settings.min_cell == 1 or () not in hidden_cells(data, rate, None, False)


def hidden_notes(data: Dataset, table: pd.DataFrame) -> list[str]:
    if HIDDEN not in table or not table[HIDDEN].any():
        return []
    rows = f" People have several rows here, so it takes {data.min_cell:,} rows to be sure of that many."
    return [
        f"Figures for fewer than {data.settings.min_cell} people are hidden, and so are some that would give them "
        f"away by subtraction from a total.{rows if data.min_cell > data.settings.min_cell else ''}"
    ]


@dataclass(frozen=True)
class _Cells:
    people: dict[Cell, float]
    keys: dict[Cell, Key]
    compared: set[Cell]
    min_cell: int
    telling: set[Cell] = field(default_factory=set)  # large, but with another statistic it gives a few people away

    def add(self, data: Dataset, counts: GroupCounts, rate: str, strata: Cut | None) -> None:
        columns = [cut.column for cut in data.attributes[counts.attribute]]
        people, telling = counts.counted(rate), _tells_of_a_few(counts, rate, self.min_cell)
        for place in zip(*np.nonzero(people), strict=True):
            group = place[0]
            parts = list(zip(columns, counts.members.parts[group], strict=False)) or [(counts.attribute, UNKNOWN)]
            key: Key = (counts.attribute, counts.groups[group])
            if strata:
                parts.append((f"in {strata.column}", strata.level_names[place[1]]))
                key += (strata.level_names[place[1]],)
            cell = frozenset(parts)
            self.people[cell], self.keys[cell] = people[place], key
            if telling[place]:
                self.telling.add(cell)
            if counts.known[group]:
                self.compared.add(cell)

    def sums(self) -> list[tuple[Cell, list[Cell]]]:
        """Each cell, with the cells that one more column divides it into."""
        divided = defaultdict[tuple[Cell, str], list[Cell]](list)
        for cell in self.people:
            for part in cell:
                if (whole := cell - {part}) in self.people:
                    divided[whole, part[0]].append(cell)
        return [(whole, parts) for (whole, _), parts in divided.items()]

    def gives_away(self, whole: Cell, parts: list[Cell], hidden: set[Cell]) -> bool:
        """Whether this sum can be solved for one hidden cell, or for hidden cells of too few people together."""
        unlisted = self.people[whole] - sum(self.people[part] for part in parts)
        missing = [self.people[part] for part in parts if part in hidden]
        if whole in hidden:
            return not missing and not unlisted
        if not missing:  # the unlisted people are those with a blank in the column that divides the whole
            return 0 < unlisted < self.min_cell and whole != _EVERYONE
        return sum(missing) + unlisted < self.min_cell or (len(missing) == 1 and not unlisted)

    def covered(self, hidden: set[Cell], spared: set[Cell]) -> set[Cell]:
        """Hide the least needed further cells, but none of those spared, until no sum gives any away."""
        hidden, sums, before = set(hidden), self.sums(), -1
        while len(hidden) > before:
            before = len(hidden)
            for whole, parts in sums:
                if self.gives_away(whole, parts, hidden):
                    shown = [part for part in parts if part not in hidden and part not in spared]
                    if shown:
                        hidden.add(min(shown, key=lambda cell: (cell in self.compared, self.people[cell])))
        return hidden


def hidden_cells(data: Dataset, rate: str, strata: Cut | None = None, total_known: bool = False) -> Mapping[Key, float]:
    """The people in each cell that is hidden. The empty key stands for everyone together.

    With `total_known`, a reader has the total without being shown it, as half of all people are above the median.
    """
    is_error_rate = rate in RATES and len(RATES[rate].needs) > 1  # all of them are hidden together
    return _hidden_cells(data, "accuracy" if is_error_rate else rate, strata, total_known)


@result(SECTIONS, "model")  # which owns the reference group, that pooled gaps are to
def _hidden_cells(data: Dataset, rate: str, strata: Cut | None, total_known: bool) -> Mapping[Key, float]:
    cells = _Cells({}, {}, set(), data.min_cell)
    all_counts = count_groups(data)
    cells.people[_EVERYONE], cells.keys[_EVERYONE] = all_counts[0].counted(rate).sum(), ()
    for counts in all_counts:
        cells.add(data, counts, rate, None)
    hidden = {cell for cell, people in cells.people.items() if people < cells.min_cell}
    hidden |= cells.telling
    if rate == "accuracy":
        telling = {key for counts in all_counts for key in _with_a_small_margin(counts, cells.min_cell)}
        hidden |= {cell for cell, key in cells.keys.items() if key in telling}

    # The main groups are the answer, so the total goes before one of them does.
    main = {cell for cell in cells.compared if len(cell) == 1 and cells.people[cell] >= SMALL_GROUP}
    totals = [parts for whole, parts in cells.sums() if whole == _EVERYONE and len(cells.keys[parts[0]]) == 2]
    exposed = [parts for parts in totals if cells.gives_away(_EVERYONE, parts, hidden)]
    if exposed and not total_known:
        hidden.add(_EVERYONE)
    # Adding up another column's groups gives the total too. `as_shown` settles that for a small group; what is left,
    # such as a large group in which two people have an outcome, is worth a main group.
    of_a_few = any(cells.people[part] < cells.min_cell or part in cells.telling for parts in exposed for part in parts)
    spared = set() if of_a_few else main
    hidden = cells.covered(hidden, spared)
    found = {cells.keys[cell]: cells.people[cell] for cell in hidden}
    found |= further_cells(data, rate, None, found, [()] if total_known else [])
    if strata is None:
        return found

    settled = dict(cells.keys)
    for counts in count_groups(data, strata):
        cells.add(data, counts, rate, strata)
    hidden = {cell for cell, key in cells.keys.items() if key in found or cells.people[cell] < cells.min_cell}
    hidden |= cells.telling
    found = {cells.keys[cell]: cells.people[cell] for cell in cells.covered(hidden, set(settled))}
    return found | further_cells(data, rate, strata, found, set(settled.values()))


def _tells_of_a_few(counts: GroupCounts, rate: str, min_cell: int) -> np.ndarray:
    """The mean prediction, less the mean outcome and the mean error, leaves those who have only one of the amounts."""
    if rate != "mean_prediction":
        return np.zeros(counts.placed.shape, bool)
    with_one = counts.counted("mean") + counts.counted(rate) - 2 * counts.counted("mean_error")
    return (with_one > 0) & (with_one < min_cell)


def _with_a_small_margin(counts: GroupCounts, min_cell: int) -> list[Key]:
    """The groups in which a rate is among a few, such as three actual positives. Their other rates would give it."""
    cells = counts.cells("accuracy").sums.people
    totals = np.array([rate.count(cells)[1] for rate in RATES.values()])
    return [(counts.attribute, group) for group in counts.groups[((totals > 0) & (totals < min_cell)).any(axis=0)]]
