"""The dependence heatmap, one pair of columns close up, and the joint summaries."""

import pandas as pd

from fairlib.analysis.dependence import (
    MEASURES,
    RDC_PEOPLE,
    cross_counts,
    dependence_matrix,
    related_order,
    unmeasurable,
)
from fairlib.analysis.joint import joint_dependence
from fairlib.data.dataset import Dataset
from fairlib.errors import listed, quoted
from fairlib.report import charts, words
from fairlib.report.notes import left_out_notes, sample_notes
from fairlib.report.section import Section
from fairlib.report.tables import Columns, column, readable
from fairlib.stats.information import COUNT_MEASURES

METHOD = (
    "Count-based measures cut numbers with over 20 values into tenths, treat blanks as a level, and use a protected "
    "column's groups. Adjusted mutual information subtracts what chance alone gives. Dependence is not causation."
)
WIDE = 30
_MOST_ROWS, _MOST_NAMED = 35, 150


def chapter(data: Dataset) -> list[Section]:
    return [heatmap(data, focused=len(data.columns) > WIDE)[0], joint(data)]


def strongest_pair(data: Dataset) -> tuple[str, str] | None:
    """A protected column, and the other column that goes with it most."""
    matrix = dependence_matrix(data, data.settings.measure)
    cells = matrix.loc[list(data.groups)].drop(columns=list(data.groups)).abs().stack().dropna()
    return cells.idxmax() if len(cells) else None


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
            "protected one; the CSV has all."
        )
    chosen = [*data.roles, *strength.index[:most]]
    if focused:
        cells = matrix.loc[data.roles, chosen].T if name != "theils_u" else matrix.loc[data.roles, chosen]
    else:
        order = related_order(matrix.loc[chosen, chosen], data.roles)
        cells = matrix.loc[order, order]
    reasons = unmeasurable(data, name)
    for reason in dict.fromkeys(reasons.values()):
        notes.append(f"Blank where {reason}: {listed(column for column in reasons if reasons[column] == reason)}.")
    if name not in COUNT_MEASURES:
        notes += sample_notes(data, (data.rows.sample(RDC_PEOPLE) if name == "rdc" else data.rows.at_hand()).people)
    if measure.signed:
        notes.append("A category with two values counts as 0 and 1 in alphabetical order, and a positive target as 1.")
    sentence = f"{measure.label}: {measure.meaning}."
    if pair := strongest_pair(data):
        sentence = (
            f"The column that goes most with a protected one is {quoted(pair[1])}, "
            f"with {quoted(pair[0])} ({words.decimal(matrix.loc[pair])}). {sentence}"
        )
    table = pd.concat([pd.Series(matrix.index, matrix.index, name="column"), matrix], axis=1)
    against_roles = matrix.loc[data.roles, [*data.roles, *strength.index]].T.map(words.fine)
    shown = pd.concat([pd.Series(against_roles.index, against_roles.index, name="Column"), against_roles], axis=1)
    figure = charts.heatmap(cells, measure.label, measure.signed, top=None if name == "mi" else 1)
    return Section("Dependence between columns", sentence, table, shown, figure, notes), cells


def close_up(data: Dataset, row: str, other: str) -> Section:
    counts = cross_counts(data, row, other)
    shares = counts.div(counts.sum(axis=1), axis=0)
    table = (
        pd.DataFrame({"people": counts.stack(), "share": shares.stack()}).rename_axis(["row", "column"]).reset_index()
    )
    columns: Columns = {
        "Row": "row",
        "Column": "column",
        "People": column("people", words.count),
        "Share of row": column("share", words.percent),
    }
    shares.index = [f"{label} ({words.count(people)})" for label, people in counts.sum(axis=1).items()]
    sentence = (
        f"Each row is a value of {quoted(row)}, and shows how its people are spread over {quoted(other)}. "
        "Rows that differ mean dependence."
    )
    return Section(
        f"{row} against {other}",
        sentence,
        table,
        readable(table, columns),
        charts.heatmap(shares, "Share of the row", percent=True),
    )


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
        f"{quoted(data.target.column)} together with {listed(data.groups)}. "
        f"The first three rows are in {MEASURES[name].label}."
    )
    return Section("Target and protected columns together", sentence, table, readable(table, columns))
