"""What a λ buys and what it costs. Each Section is about the chosen λ of the sweep that it is given."""

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from fairlib.io.declared import SECTIONS
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.gap_charts import against_gap
from fairlib.render.glance import Glance, bar
from fairlib.render.hiding import hidden_notes
from fairlib.render.section import Finding, Section
from fairlib.render.tables import HIDDEN, Columns, Field, column, counts, interval, rate_columns, stacked, worded
from fairlib.stats.rates import RATES, SCORES
from fairlib.study.dataset import Dataset
from fairlib.study.results import result
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics import training_figures as figures
from fairlib.topics import training_words as say
from fairlib.topics.rates import rate_series
from fairlib.topics.topic import Topic
from fairlib.topics.training_inside import leaning
from fairlib.training.trained import trained

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep

METHOD = (
    "A small network is trained on three quarters of the people, and a head for each λ on top of it with FairLoss. All "
    "figures are from the other quarter; in a small table, everyone is judged once by a model that did not see them. "
    "The gap is the highest group's rate minus the lowest's, among the groups "
    f"whose rate at λ = 0 is of {SMALL_GROUP} or more held-out people, or smaller ones where there are not two such; "
    "its interval holds for all pairs at once. Changes from λ = 0 are judged by a bootstrap of the same people. "
    "A λ picked from these figures flatters them a little."
)
_FOR_ONE_THRESHOLD = (
    "The correction is made for your threshold alone. Corrected scores are no probabilities, can leave the score's "
    "range, and may rank people less well away from that threshold."
)
_MOST_GROUPS = 8
_LAMBDA = column("lam", "{:g}".format)


def chapter(data: Dataset) -> list[Section]:
    sweep = trained(data)
    return [
        curve(data, sweep),
        *group_rates(data, sweep),
        changes(data, sweep),
        other_gaps(data, sweep),
        *paths(data, sweep),
        leaning(data, sweep),
    ]


@result("training", SECTIONS, ignoring=["lam"])
def at_a_stop(data: Dataset, lam: float) -> tuple[Section, list[str]]:
    """All that a move of the slider changes: the curve, and a line on each rate."""
    sweep = trained(data).at(lam)
    return curve(data, sweep), say.moves(data, sweep)


def _yes_or_no(name: str) -> Field:
    return worded(lambda row: "Yes" if row[name] else "No")


def curve(data: Dataset, sweep: "Sweep") -> Section:
    table, about = figures.curve(data, sweep), sweep.about
    now, (rule, accuracy) = table[table["chosen"]], say.baseline(sweep)
    hover = [
        f"λ = {row.lam:g}: accuracy {words.percent(row.accuracy)}, gap {words.points(row.gap)} points, "
        f"impact ratio {words.ratio(row.impact_ratio)}"
        for row in table.itertuples()
    ]
    every = charts.Series("", table["accuracy"], charts.PALETTE[0], notes=hover)
    marked = charts.Series("", now["accuracy"], charts.PALETTE[5], now["accuracy_low"], now["accuracy_high"])
    chart = against_gap(
        [
            charts.dots("One model for each λ", table["gap"], every, joined=True, size=6),
            charts.dots(f"λ = {sweep.chosen:g}", now["gap"], marked, size=14),
        ],
        f"{say.SCORE_LABELS[about.score]} gap by {about.attribute}",
        "Held-out accuracy",
        line=(accuracy, f"{words.capitalised(rule)}: {words.percent(accuracy)}"),
    )
    columns: Columns = {
        "λ": _LAMBDA,
        "Correct": counts("correct"),
        "Accuracy": column("accuracy", words.percent),
        "Accuracy's interval": interval(prefix="accuracy_"),
        "Gap in points": column("gap", words.points),
        "Gap's interval": interval(words.points, "gap_"),
        "Impact ratio": column("impact_ratio", words.ratio),
        **({"Nearly all get one decision": _yes_or_no("decides_alike")} if table["decides_alike"].any() else {}),
        "Chosen": _yes_or_no("chosen"),
    }
    notes = [f"Trained with the {about.penalty} penalty.", *say.features(data, sweep)]
    if about.unconstrained:
        notes.append(f"Too small to learn from, so not in the penalty: {words.in_a_list(about.unconstrained, 5)}.")
    if about.start_from:
        notes.append(_FOR_ONE_THRESHOLD)
    notes = [" ".join(notes), *say.others_with_one_answer(sweep), *hidden_notes(data, table)]
    warning = " ".join([*say.outside_the_gap(data, sweep), *say.cautions(sweep)])
    people = figures.people(data, sweep).named(f"λ {sweep.chosen:g}")
    return Section(
        "Accuracy against the gap", say.summary(data, sweep, table), table, columns, people, chart, notes, warning
    )


def _chart_notes(charted: list[int], sweep: "Sweep") -> list[str]:
    note = "The chart shows the highest, lowest and largest of the groups that set the gap; the table has all."
    return [note] if len(charted) < len(sweep.about.groups) else []


def _group_columns(rate: str) -> Columns:
    return {"Group": "group", "λ": _LAMBDA, **rate_columns(rate), "In the gap": _yes_or_no(figures.IN_GAP)}


def group_rates(data: Dataset, sweep: "Sweep") -> list[Section]:
    sections = []
    for rate in SCORES[sweep.about.score]:
        label, colours = RATES[rate].label, {0: charts.MUTED, sweep.position: charts.PALETTE[5]}
        tables = {position: figures.rates(data, sweep, rate, position) for position in colours}
        rows = sorted(say.foremost(tables[0], figures.extremes(*tables.values()), _MOST_GROUPS))
        series = [rate_series(f"λ = {sweep.lambdas[at]:g}", tables[at].loc[rows], colours[at]) for at in tables]
        table = pd.concat(tables.values(), ignore_index=True)
        beside = " and with no penalty" if sweep.position else ""
        sections.append(
            Section(
                f"{label} of each group at λ = {sweep.chosen:g}",
                f"{words.capitalised(RATES[rate].meaning)}, among held-out people, at λ = {sweep.chosen:g}{beside}. "
                + say.positive_means(data),
                table,
                _group_columns(rate),
                figures.people(data, sweep),
                charts.bars([sweep.about.groups[row] for row in rows], series, label) if rows else None,
                _chart_notes(rows, sweep) + hidden_notes(data, table),
                say.one_answer(sweep),
            )
        )
    return sections


def changes(data: Dataset, sweep: "Sweep") -> Section:
    table = figures.changes(data, sweep)
    gaining, losing = (": worse off", ": better off") if sweep.about.adverse else (": better off", ": worse off")
    effect = f" A positive is taken to {'harm' if sweep.about.adverse else 'help'} the person."
    if data.direction_assumed:
        gaining = losing = effect = ""
    columns: Columns = {
        "Group": "group",
        "Held-out people": column("total", words.count),
        f"Gain a positive{gaining}": column("gain", words.count),
        f"Lose a positive{losing}": column("lose", words.count),
    }
    among = ", in the groups shown" if table[HIDDEN].any() else ""
    sentence = (
        f"Against λ = 0{among}, a {'place' if sweep.about.select else 'positive decision'} is gained by "
        f"{words.people(table['gain'].sum())} and lost by {words.count(table['lose'].sum())}.{effect}"
    )
    title = f"Who gains and who loses at λ = {sweep.chosen:g}"
    return Section(title, sentence, table, columns, figures.people(data, sweep), notes=hidden_notes(data, table))


def other_gaps(data: Dataset, sweep: "Sweep") -> Section:
    table = figures.gaps(data, sweep)
    verdicts = {1: "Grows", -1: "Narrows", 0: "No clear change"}

    def gap(prefix: str) -> Field:
        return stacked({"": column(f"{prefix}gap", words.points), "95% interval": interval(words.points, prefix)})

    columns: Columns = {
        "Gap in": worded(lambda row: say.SCORE_LABELS[row["score"]]),
        "By": "attribute",
        "Points at λ = 0": gap("start_"),
        "Points at this λ": gap(""),
        "Evidence": worded(lambda row: words.BLANK if pd.isna(row["gap"]) else verdicts[row["direction"]]),
    }
    return Section(
        f"What happens to the other gaps at λ = {sweep.chosen:g}",
        say.other_gaps(sweep, table),
        table,
        columns,
        figures.people(data, sweep),
        notes=say.outside_other_gaps(sweep) + hidden_notes(data, table),
        warning=say.one_answer(sweep),
    )


def paths(data: Dataset, sweep: "Sweep") -> list[Section]:
    sections = []
    for rate in SCORES[sweep.about.score]:
        label = RATES[rate].label
        tables = [figures.rates(data, sweep, rate, position) for position in range(len(sweep.lambdas))]
        table = pd.concat(tables, ignore_index=True)
        ends = figures.extremes(tables[sweep.position], tables[0], tables[-1])
        rows = sorted(say.foremost(tables[0], ends, _MOST_GROUPS))
        groups = [sweep.about.groups[row] for row in rows]
        colours = group_colours(data, sweep.about.attribute, groups, distinct=True)
        series = [
            replace(rate_series(group, table[table["group"] == group], colour), low=None)
            for group, colour in zip(groups, colours, strict=True)
        ]
        sections.append(
            Section(
                f"{label} of each group along the slider",
                "A gap can close by raising one group or by lowering another. Small moves may be chance.",
                table,
                _group_columns(rate),
                figures.people(data, sweep),
                charts.lines([f"{lam:g}" for lam in sweep.lambdas], series, "λ", label) if rows else None,
                _chart_notes(rows, sweep) + hidden_notes(data, table),
            )
        )
    return sections


def findings(data: Dataset) -> list[Finding]:
    sweep = trained(data)
    table = figures.curve(data, sweep)
    grown = say.grown(figures.gaps(data, sweep))
    sentence = " ".join(filter(None, [say.summary(data, sweep, table), grown, *say.cautions(sweep)]))
    heading = f"A model trained at λ = {sweep.chosen:g}"
    return [Finding(heading, sentence, "training", figures.people(data, sweep), glance=_glance(sweep, table))]


def _glance(sweep: "Sweep", table: pd.DataFrame) -> Glance | None:
    """Nothing where a gap is hidden, or is small only because nearly everyone gets one decision."""
    rows = table.iloc[sorted({0, sweep.position})].rename(
        columns={"gap": "value", "gap_low": "low", "gap_high": "high"}
    )
    if rows["value"].isna().any() or rows["decides_alike"].iloc[-1] or sweep.lopsided[sweep.position]:
        return None
    bars = tuple(bar(f"λ = {row['lam']:g}", row, words.points, row["chosen"]) for row in rows.to_dict("records"))
    measure = f"{say.SCORE_LABELS[sweep.about.score]} gap by {sweep.about.attribute}, in points"
    before = f", against {bars[0].written} at λ = 0" if sweep.position else ""
    glance = Glance(f"{bars[-1].written} points", f"between the highest and lowest group{before}", measure, bars)
    if not sweep.position:
        return glance if rows["low"].iloc[0] > 0 else glance.doubted()
    is_changed = sweep.scorecard.gap_direction(sweep.position, sweep.about.score) != 0
    return glance if is_changed else glance.doubted("whether this λ changes the gap")


TOPIC = Topic(chapter, METHOD, lambda data: data.settings.lam is not None, report_findings=findings)
