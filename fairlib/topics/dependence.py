"""The dependence heatmap, one pair of columns close up, and the joint summaries."""

import pandas as pd

from fairlib.analysis.dependence import (
    MEASURES,
    RDC_PEOPLE,
    cross_counts,
    cross_weights,
    crossed_rows,
    dependence_matrix,
    go_together,
    outcomes_among,
    related_order,
    rows_differ,
    unmeasurable,
)
from fairlib.analysis.joint import joint_dependence
from fairlib.errors import plainly
from fairlib.render import charts, words
from fairlib.render.notes import left_out_notes
from fairlib.render.section import Section
from fairlib.render.tables import Columns, column
from fairlib.stats.information import COUNT_MEASURES
from fairlib.stats.revealing import reveals
from fairlib.study.dataset import Dataset
from fairlib.study.effective import at_effective_size
from fairlib.study.few import without_the_few
from fairlib.study.people import People
from fairlib.table.cuts import OTHER
from fairlib.table.labels import distinct_names
from fairlib.topics.dependence_shades import fitted
from fairlib.topics.topic import Command, Topic

METHOD = (
    "Count-based measures cut numbers with over 20 values into tenths, treat blanks as a level, and use a protected "
    "column's groups. Adjusted mutual information subtracts what chance alone gives. Dependence is not causation."
)
WIDE = 30
_MOST_ROWS, _MOST_NAMED = 35, 150
_MOST_TESTED = 10  # of the strongest cells, against chance


def chapter(data: Dataset) -> list[Section]:
    return [heatmap(data, focused=len(data.columns) > WIDE)[0], joint(data)]


def strongest_pairs(data: Dataset) -> list[tuple[str, str]]:
    """A protected column and another column, for those that go together most."""
    matrix = dependence_matrix(data, data.settings.measure)
    charted = [name for name in (*data.roles, *data.features) if name not in data.groups]
    cells = matrix.loc[list(data.groups), charted].abs().stack().dropna()
    return list(cells.sort_values(ascending=False, kind="stable").index[:_MOST_TESTED])


def heatmap(data: Dataset, focused: bool) -> tuple[Section, pd.DataFrame]:
    """The Section and the cells it charts. `focused` shows only the target and protected columns against the rest."""
    name = data.settings.measure
    matrix = dependence_matrix(data, name)
    measure, notes = MEASURES[name], left_out_notes(data)
    strength = matrix.loc[data.roles, data.features].abs().max().sort_values(ascending=False, kind="stable")
    most = _MOST_ROWS if focused else _MOST_NAMED
    if len(strength) > most:
        notes.append(
            f"The chart shows the {most} of {len(strength):,} other columns that go most with the target or a "
            f"protected one{'; the table has all' if focused else ''}."
        )
    chosen = [*data.roles, *strength.index[:most]]
    if focused:
        cells, rows = matrix.loc[data.roles, chosen], matrix.loc[data.roles, [*data.roles, *strength.index]]
        if name != "theils_u":  # the one measure that differs when turned round
            cells, rows = cells.T, rows.T
    else:
        order = related_order(matrix.loc[chosen, chosen], data.roles)
        cells = rows = matrix.loc[order, order]
    reasons = unmeasurable(data, name)
    for reason in dict.fromkeys(reasons.values()):
        notes.append(
            f"Blank where {reason}: {words.in_a_list(column for column in reasons if reasons[column] == reason)}."
        )
    if measure.signed:
        notes.append("A category with two values counts as 0 and 1 in alphabetical order, and a positive target as 1.")
    sentence = f"{_headline(data, matrix)} {measure.label}: {measure.meaning}."
    table = pd.concat([pd.Series(matrix.index, matrix.index, name="column"), matrix], axis=1)
    apart = cells.mask(cells.index.to_numpy()[:, None] == cells.columns.to_numpy())
    chart = charts.heatmap(apart, measure.label, fitted(data, apart), leading=len(data.roles))
    notes.append(
        "The outcome and protected columns come first, in bold. The colours are fitted to their cells, so compare "
        "two charts by their numbers."
    )
    layout, columns = _as_table(rows)
    title = "Dependence between columns"
    return Section(title, sentence, table, columns, _people(data), chart, notes, layout=layout), cells


def _headline(data: Dataset, matrix: pd.DataFrame) -> str:
    pairs = strongest_pairs(data)
    if not pairs:
        return "No column can be measured against a protected one."
    pair = next((pair for pair in pairs if go_together(data, *pair)), None)
    if pair is None:
        return "The columns that go most with a protected one do so no more than chance could."
    which = "The column that goes" if pair == pairs[0] else "Of the columns clearly beyond chance, the one that goes"
    value = words.decimal(matrix.loc[pair])
    return f"{which} most with a protected one is {plainly(pair[1])}, at {value} with {plainly(pair[0])}."


def _as_table(cells: pd.DataFrame) -> tuple[pd.DataFrame, Columns]:
    """Keyed by position, since the user's columns can have any name."""
    keys = [str(position) for position in range(cells.shape[1])]
    *headings, first = distinct_names([*cells.columns, "Column"])
    numbers = {heading: column(key, words.fine) for heading, key in zip(headings, keys, strict=True)}
    return cells.set_axis(keys, axis=1).assign(name=cells.index), {first: "name", **numbers}


def _people(data: Dataset) -> People:
    name, people = data.settings.measure, data.people_with()
    if name not in COUNT_MEASURES:
        people = people.sampled((data.rows.sample(RDC_PEOPLE) if name == "rdc" else data.rows.at_hand()).people)
    else:
        people = at_effective_size(data, people, data.rows)
    for outcome in outcomes_among(data, *data.roles):
        if lacking := data.rows.people - data.having(outcome).people:
            people = people.under(
                f"The cells of {plainly(outcome.column)} leave out {words.people(lacking)} with none."
            )
    if name.startswith("pearson"):
        people = people.under("Each cell uses those who have both of its columns.")
    return people


def close_up(data: Dataset, row: str, other: str) -> Section:
    data = without_the_few(data) if outcomes_among(data, row, other) else data
    title, everyone = f"{row} against {other}", cross_counts(data, row, other)
    counts, weights = _without_small_cells(data, everyone, cross_weights(data, row, other), row, other)
    people = at_effective_size(
        data, data.people_with(*outcomes_among(data, row, other)), crossed_rows(data, row, other)
    )
    hidden = everyone.to_numpy().sum() - counts.to_numpy().sum()
    people = people.without(hidden, f"with a value that fewer than {data.settings.min_cell} people share")
    shares = weights.div(weights.sum(axis=1), axis=0)
    table = (
        pd.DataFrame({"people": counts.stack(), "share": shares.stack()}).rename_axis(["row", "column"]).reset_index()
    )
    if counts.empty:
        return Section(
            title, "Too few people share a value of these columns to show how they go together.", table, {}, people
        )
    columns: Columns = {
        "Row": "row",
        "Column": "column",
        "People": column("people", words.count),
        "Share of row": column("share", words.percent),
    }
    shares.index = [f"{label} ({words.count(size)})" for label, size in counts.sum(axis=1).items()]
    sentence = (
        f"Each row is a value of {plainly(row)}, and shows how its people are spread over {plainly(other)}. "
        f"{_rows_differ(data, counts, row, other)}"
    )
    return Section(title, sentence, table, columns, people, charts.heatmap(shares, "Share of the row", percent=True))


def _rows_differ(data: Dataset, counts: pd.DataFrame, row: str, other: str) -> str:
    if min(counts.shape) < 2:
        return "One of the two has a single value here, so there is nothing to compare."
    is_clear = rows_differ(data, row, other) if data.sampling else reveals(counts.to_numpy()).is_clear
    if is_clear:
        return "The rows differ by more than chance would make them."
    return "Rows also differ by chance, above all small ones."


def _without_small_cells(
    data: Dataset, counts: pd.DataFrame, weights: pd.DataFrame, row: str, other: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Headcounts stay. Beside an outcome or an amount, every row and column is of `min_cell` people or more."""
    amounts = [name for name in (row, other) if data.kinds[name] == "number" and name not in data.groups]
    if not amounts and not outcomes_among(data, row, other):
        return counts, weights
    fewest = data.min_cell
    if row not in data.roles:
        pool = _rows_to_pool(counts, fewest)
        counts, weights = _pooled(counts, pool), _pooled(weights, pool)
    if other not in data.roles:
        pool = _rows_to_pool(counts.T, fewest)
        counts, weights = _pooled(counts.T, pool).T, _pooled(weights.T, pool).T
    while True:  # leaving out a small row can make a column small
        rows, columns = counts.sum(axis=1) >= fewest, counts.sum(axis=0) >= fewest
        if rows.all() and columns.all():
            return counts, weights
        counts, weights = counts.loc[rows, columns], weights.loc[rows, columns]


def _rows_to_pool(counts: pd.DataFrame, fewest: int) -> pd.Series:
    """Small rows become one, with the next smallest if need be, so that no total can give one of them away."""
    sizes = counts.sum(axis=1)
    if (sizes >= fewest).all():
        return sizes < fewest
    pool = (sizes < fewest) | (sizes.index == OTHER)
    if sizes[pool].sum() < fewest and not pool.all():
        pool[sizes[~pool].idxmin()] = True
    return pool


def _pooled(table: pd.DataFrame, pool: pd.Series) -> pd.DataFrame:
    return pd.concat([table[~pool], table[pool].sum().to_frame(OTHER).T]) if pool.any() else table


def joint(data: Dataset) -> Section:
    name = data.settings.measure if data.settings.measure in COUNT_MEASURES else "nmi"
    table = joint_dependence(data, name)
    columns: Columns = {
        "Summary": "summary",
        "Value": column("value", words.fine),
        "By chance alone": column("chance", words.fine),
        "How to read it": "reading",
    }
    sentence = (
        f"How strongly {plainly(data.target.column)} goes with {words.in_a_list(data.groups)}. "
        "Only a value well above the average by chance is a sign of dependence. "
        f"{MEASURES[name].label} is the measure in the first three rows."
    )
    people = at_effective_size(data, data.people_with(data.target), data.having(data.target))
    return Section("Target and protected columns together", sentence, table, columns, people)


def _matrix(data: Dataset) -> pd.DataFrame:
    return dependence_matrix(data, data.settings.measure).reset_index(names="column", allow_duplicates=True)


TOPIC = Topic(chapter, METHOD, commands={"dependence": Command(_matrix, chapter)})
