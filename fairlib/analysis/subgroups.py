"""Search for the subgroups whose rate stands out, and keep each finding once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairlib.analysis.candidates import DEPTHS, Candidate, Search
from fairlib.analysis.conditions import Condition, conditions_of, describe
from fairlib.analysis.distinct import RowSets, Subgroup, distinct, p_value, remainders
from fairlib.analysis.groups import outcomes_of
from fairlib.analysis.impact import above_median
from fairlib.analysis.subgroup_counts import WeightedEvents
from fairlib.errors import InputError, choose
from fairlib.stats.rates import RATES
from fairlib.stats.shares import Shares
from fairlib.study.dataset import Dataset
from fairlib.study.effective import Weighted
from fairlib.study.results import result
from fairlib.table.columns import Column
from fairlib.table.cuts import Cut, pooled
from fairlib.table.labels import UNKNOWN
from fairlib.table.limits import SMALL_GROUP
from fairlib.table.rows import FrameRows

COLUMNS = [
    "subgroup", "features", "compared_with", "events", "total", "value", "low", "high",
    "rest_events", "rest_total", "rest", "rest_low", "rest_high", "affected", "worse_off", "p_value", "p_adjusted",
    "remainder",
]  # fmt: skip
MOST_LABELS = 40
MOST_COLUMNS = 20
_MOST_CANDIDATES = 1500
_EVENT = Cut("\0event", ("event",), (0, 1), edges=(0.5,))  # a non-event is its blank level, which keeps tables small


def searchable_rates(data: Dataset) -> list[str]:
    """For a numeric target, base_rate is the share above the median."""
    return list(dict.fromkeys(map(as_rate, data.statistics)))


def as_rate(statistic: str) -> str:
    return statistic if statistic in RATES else "base_rate"


@result()
def find_subgroups(
    data: Dataset, rate: str = "base_rate", all_columns: bool = False, min_size: int = SMALL_GROUP, min_group: int = 1
) -> pd.DataFrame:
    """Conjunctions of up to three conditions whose rate stands out, ranked by the people `affected`.

    Each has a condition on a protected column and is compared with the people who meet its other conditions
    (`rest`). With `all_columns`, any conditions count, and the comparison is with everyone else.
    `p_adjusted` is corrected for the whole search. Protected groups of fewer than `min_group` people count as unknown.
    `remainder` is the fewest people by which a finding differs from a protected group or an earlier finding.
    Rows of averages do not say who is above the median, so nothing is found in them.
    With a weight, rates are weighted; counts, sizes and `affected` stay people in the table.
    """
    choose("rate here", rate, dict.fromkeys(searchable_rates(data)))
    if min_size < 1:
        raise InputError(f"min_size is {min_size}. It must be 1 or more.")
    everyone = data.having(*outcomes_of(data, rate))
    if cannot_search(data, rate):
        return pd.DataFrame(columns=COLUMNS).astype({"worse_off": bool})
    target = above_median(data) if data.target.is_amount else data.target.cut
    prediction = data.prediction.cut if data.prediction and rate != "base_rate" else None
    features = (data.cut(name, MOST_LABELS, readable=True) for name in data.features)
    groups = searched_groups(data, rate, min_group)
    cuts = (*groups, *features)
    rows = _with_events(everyone.at_hand(), rate, target, prediction)
    conditions = {}
    for cut in cuts:
        cut = pooled(cut, rows.count((cut,)), MOST_LABELS)
        ordered, is_feature = data.kinds[cut.column] != "category", cut.column not in data.groups
        if usable := conditions_of(cut, rows.count((cut,)), min_size, ordered, blank=is_feature):
            conditions[cut] = usable
    better = RATES[rate].higher_is_better(data.adverse)
    design = WeightedEvents(Weighted(rows, data.sampling), _EVENT) if data.sampling else None
    search = Search(rows, _EVENT, conditions, min_size, not all_columns, better, design)
    candidates, family = _explore(search, [cut for cut in conditions if all_columns or cut.column in data.groups])
    sets = RowSets(rows)
    found = distinct(search, sets, candidates, family)
    table = _table(search, sets, found, family).assign(remainder=remainders(sets, found, groups))
    return table.sort_values("affected", ascending=False, kind="stable", ignore_index=True)


def cannot_search(data: Dataset, rate: str) -> str:
    """Why there is nothing to search, if so."""
    if rate == "base_rate" and data.averaged:
        return "Each row gives an average for several people, so who is above the median is not known."
    return "" if data.having(*outcomes_of(data, rate)).length else "Nobody has the columns that this rate needs."


def searched_groups(data: Dataset, rate: str, min_group: int) -> list[Cut]:
    """Each protected column, with the people who are not compared at its blank level."""
    rows, found = data.having(*outcomes_of(data, rate)), []
    for cut in data.groups.values():
        tally = rows.tally((cut,))
        small = {cut.level_names[level]: UNKNOWN for level in tally.levels[tally.people < min_group, 0]}
        found.append(cut.renamed(small).known_only())
    return found


def _with_events(rows: FrameRows, rate: str, target: Cut, prediction: Cut | None) -> FrameRows:
    """The rows that the rate is among, with one more column that is 0 for its events."""
    positive = rows.codes(target) == 1  # a blank target is here only where the rate does not look at it
    cell = 2 * positive + (rows.codes(prediction) if prediction else 0)
    if not RATES[rate].among_everyone:
        among = np.flatnonzero(np.isin(cell, RATES[rate].among))
        rows, cell = rows.take(among, rows.count_column), cell[among]
    event = Column(_EVENT.column, "number", (~np.isin(cell, RATES[rate].events)).astype(np.int8))
    return FrameRows(
        rows.names, rows.length, lambda name: event if name == event.name else rows.column(name), rows.count_column
    )


def _explore(search: Search, anchors: list[Cut]) -> tuple[list[Candidate], np.ndarray]:
    """All candidates, and for each depth the factor that corrects a p-value: each depth gets a third of the risk."""
    cuts, candidates, family = list(search.conditions), [], np.zeros(DEPTHS)
    wide = len(cuts) > MOST_COLUMNS

    def most_promising(pairs: dict[Cut, tuple[Cut, list[Cut]]]) -> list[Cut]:
        def promise(cut: Cut) -> float:
            found, _ = search.candidates(*pairs[cut])
            return max((c.support for c in found if len(c.conditions) > len(pairs[cut][1])), default=0)

        return sorted(pairs, key=promise, reverse=True)[:MOST_COLUMNS]

    if wide:  # the correction counts the conjunctions that screening skips, too
        anchored, every = (sum(len(search.conditions[cut]) for cut in some) for some in (anchors, cuts))
        family += anchored * np.array([1, every, every * (every - 1) / 2])
        if not search.like_for_like:
            anchors = cuts = most_promising({cut: (cut, []) for cut in cuts})
    for position, anchor in enumerate(anchors):
        context = [cut for cut in cuts if cut != anchor] if search.like_for_like else cuts[position + 1 :]
        if len(context) > MOST_COLUMNS:
            context = most_promising({cut: (anchor, [cut]) for cut in context})
        found, tested = search.candidates(anchor, context)
        candidates += found
        family += 0 if wide else tested
    return sorted(candidates, key=lambda candidate: -candidate.merit)[:_MOST_CANDIDATES], DEPTHS * family


def _table(search: Search, sets: RowSets, findings: list[Subgroup], family: np.ndarray) -> pd.DataFrame:
    records = []
    for finding in findings:
        conditions, p = finding.candidate.conditions, p_value(finding.candidate.counts)
        own, rest = _sides(search, sets, finding)
        difference = own[2] - rest[2]
        records.append(
            (
                describe(conditions),
                tuple(dict.fromkeys(condition.cut.column for condition in conditions)),
                _comparison(conditions) if search.like_for_like else "everyone else",
                *own,
                *rest,
                abs(difference) * own[1],
                (difference > 0) != search.higher_is_better,
                p,
                p * family[len(conditions) - 1],
            )
        )
    return pd.DataFrame(records, columns=COLUMNS[:-1]).astype({"worse_off": bool})


def _sides(search: Search, sets: RowSets, finding: Subgroup) -> list[Sequence[float]]:
    """Events, total, rate and interval, for a subgroup and for those it is compared with."""
    if search.design:
        return [search.design.describe(sets.flags(side)) for side in (finding.people, finding.rest)]
    counts = np.array(finding.candidate.counts)
    return [[value.item() for value in Shares(*side).describe().values()] for side in (counts[:2], counts[2:])]


def _comparison(conditions: tuple[Condition, ...]) -> str:
    anchor, *context = conditions
    others = [label for level, label in enumerate(anchor.cut.labels) if level not in anchor.levels]
    if len(others) == 1:
        opposite = f"{anchor.cut.column} {'=' if anchor.cut.edges is None else 'is'} {others[0]}"
        return f"those with {' and '.join([opposite, *map(str, context)])}"
    known = f"those of another known {anchor.cut.column}"
    return f"{known} with {describe(context)}" if context else known
