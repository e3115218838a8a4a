"""What a λ buys and what it costs."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from fairlib.analysis.groups import SMALL_GROUP
from fairlib.data.dataset import Dataset
from fairlib.data.settings import VIEW_SETTINGS
from fairlib.errors import listed, quoted
from fairlib.report import charts, words
from fairlib.report.chapters.rates import rate_series
from fairlib.report.notes import sample_notes
from fairlib.report.section import Section
from fairlib.report.tables import Columns, column, interval, rate_columns, readable
from fairlib.stats.rates import RATES, SCORES

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep

METHOD = (
    "A small network is trained on three quarters of the people, and a head for each λ on top of it with FairLoss. All "
    "figures are from the other quarter. The gap is the highest group's rate minus the lowest's, "
    f"among groups of {SMALL_GROUP} or more held-out people; its interval holds for all pairs at once. "
    "A λ picked from these figures flatters them a little."
)
SCORE_LABELS = {name: RATES[name].label if name in RATES else "Equalized odds" for name in SCORES}
_MOST_GROUPS = 8
_NOTICEABLE = 0.005


def trained(data: Dataset, progress: Callable[[float], None] | None = None) -> "Sweep":
    """The sweep for exactly these choices, trained once."""

    def fit() -> "Sweep":
        if progress:
            progress(0)
        from fairlib.training.fit import train  # torch loads only for training

        return train(data, progress=progress)

    return data.rows.remember(("sweep", data.settings.model_dump_json(exclude=set(VIEW_SETTINGS))), fit)


def chosen_lambda(data: Dataset, sweep: "Sweep") -> float:
    return sweep.lambdas[len(sweep.lambdas) // 2] if data.settings.lam is None else data.settings.lam


def chapter(data: Dataset) -> list[Section]:
    sweep = trained(data)
    lam = chosen_lambda(data, sweep)
    return [
        curve(data, sweep, lam),
        *group_rates(sweep, lam),
        changes(sweep, lam),
        other_gaps(sweep, lam),
        *paths(data, sweep),
    ]


def summary(sweep: "Sweep", lam: float) -> str:
    position = sweep.position(lam)
    start, now = sweep.table.iloc[0], sweep.table.iloc[position]
    name = f"the {SCORE_LABELS[sweep.about.score].lower()} gap by {sweep.about.attribute}"
    if pd.isna(now["gap"]) or pd.isna(start["gap"]):
        return (
            f"At λ = {lam:g} accuracy is {words.percent(now['accuracy'])}; {name} is undefined, "
            "as too few groups have that rate."
        )
    if not lam:
        return (
            f"With no fairness penalty (λ = 0), accuracy is {words.percent(now['accuracy'])} and {name} is "
            f"{words.points(now['gap'])} points."
        )
    cost = start["accuracy"] - now["accuracy"]
    price = (
        f"{'costs' if cost > 0 else 'gains'} {words.points(abs(cost))} points of accuracy"
        if cost
        else "leaves accuracy as it was"
    )
    gaps = f"from {words.points(start['gap'])} to {words.points(now['gap'])} points"
    chance = " The gap at λ = 0 was already within chance." if start["gap_low"] <= 0 else ""
    if now["gap"] >= start["gap"]:
        return f"λ = {lam:g} improves nothing: {name} goes {gaps}, and it {price}.{chance}"
    sentence = f"λ = {lam:g} narrows {name} {gaps} and {price}."
    if _only_levels_down(sweep, lam):
        sentence += " The gap closed only by making a group worse off: no group's rate improved."
    return sentence + chance


def _only_levels_down(sweep: "Sweep", lam: float) -> bool:
    gains: list[float] = []
    for name in SCORES[sweep.about.score]:
        before, after = sweep.shares(0, name), sweep.shares(lam, name)
        judged = sweep.judged_groups(after.total)
        gains += list(
            (after.value - before.value)[judged] * (1 if RATES[name].higher_is_better(sweep.about.adverse) else -1)
        )
    return min(gains) < -_NOTICEABLE and max(gains) < _NOTICEABLE


def moves(sweep: "Sweep", lam: float) -> list[str]:
    """The largest groups' rates at this λ and at 0, in a line for each rate."""
    lines = []
    for name in SCORES[sweep.about.score]:
        before, after = sweep.shares(0, name), sweep.shares(lam, name)
        judged = sweep.judged_groups(after.total)
        groups = [
            f"{quoted(sweep.about.groups[i])} from {words.percent(before.value[i])} to {words.percent(after.value[i])} "
            f"({words.of(after.events[i], after.total[i])})"
            for i in sorted(judged, key=lambda i: -after.total[i])[:4]
        ]
        lines.append(f"{RATES[name].label}: {'; '.join(groups)}." if groups else "")
    return [*lines, f"A positive decision is a prediction that {sweep.about.target}."]


def cautions(sweep: "Sweep") -> str:
    found = []
    if sweep.about.giveaways:
        found.append(
            f"{listed(sweep.about.giveaways)} all but gives away the target. If it is only known afterwards, "
            "leave it out."
        )
    if sweep.table["accuracy"].iloc[0] <= sweep.trivial_accuracy:
        found.append("Even at λ = 0 the model is no better than always giving the commonest answer.")
    return " ".join(found)


def curve(data: Dataset, sweep: "Sweep", lam: float) -> Section:
    sentence, about = summary(sweep, lam), sweep.about
    table = sweep.table.assign(chosen=sweep.table.index == sweep.position(lam))
    now = table[table["chosen"]]
    hover = [
        f"λ = {row.lam:g}: accuracy {words.percent(row.accuracy)}, gap {words.points(row.gap)} points"
        for row in table.itertuples()
    ]
    marked = charts.Series("", now["accuracy"], charts.PALETTE[5], now["accuracy_low"], now["accuracy_high"])
    traces = [
        charts.dots(
            "One model for each λ",
            table["gap"],
            charts.Series("", table["accuracy"], charts.PALETTE[0], notes=hover),
            joined=True,
            size=6,
        ),
        charts.dots(f"λ = {lam:g}", now["gap"], marked, size=14),
    ]
    figure = charts.scatter(
        traces, f"{SCORE_LABELS[about.score]} gap by {about.attribute}", "Held-out accuracy",
        line=(sweep.trivial_accuracy, f"Always the commonest answer: {words.percent(sweep.trivial_accuracy)}"),
    )  # fmt: skip
    columns: Columns = {
        "λ": column("lam", "{:g}".format),
        "Correct": lambda row: words.of(row["correct"], row["total"]),
        "Accuracy": column("accuracy", words.percent),
        "Accuracy's interval": interval(prefix="accuracy_"),
        "Gap in points": column("gap", words.points),
        "Gap's interval": interval(words.points, "gap_"),
    }
    held_out = int(table["total"].iloc[0])
    notes = [
        f"Trained on {words.people(about.trained_on)} with the {about.penalty} penalty, "
        f"and measured on {words.count(held_out)} others."
    ]
    notes += sample_notes(data, about.trained_on + held_out)
    if about.unconstrained:
        notes.append(f"Too small to learn from, so not in the penalty: {listed(about.unconstrained, 5)}.")
    return Section(
        "Accuracy against the gap", sentence, table, readable(table, columns), figure, notes, cautions(sweep)
    )


def _charted(sweep: "Sweep", rate: str) -> list[int]:
    """The positions of the largest groups among those that set the gap."""
    total = sweep.shares(0, rate).total
    return sorted(sorted(sweep.judged_groups(total), key=lambda i: -total[i])[:_MOST_GROUPS])


def group_rates(sweep: "Sweep", lam: float) -> list[Section]:
    sections = []
    for rate in SCORES[sweep.about.score]:
        before, after, label = sweep.group_rates(0, [rate]), sweep.group_rates(lam, [rate]), RATES[rate].label
        rows = _charted(sweep, rate)
        groups = after.loc[rows, "group"].tolist()
        series = [
            rate_series("λ = 0", before.loc[rows], charts.MUTED),
            rate_series(f"λ = {lam:g}", after.loc[rows], charts.PALETTE[5]),
        ]
        table = pd.concat([before.assign(lam=0.0), after.assign(lam=lam)], ignore_index=True)
        columns: Columns = {"Group": "group", "λ": column("lam", "{:g}".format), **rate_columns(rate)}
        notes = ["The chart shows the largest known groups; the table has all."] * (len(groups) < len(after))
        sentence = (
            f"{words.capitalised(RATES[rate].meaning)}, among held-out people, at λ = {lam:g} and with no penalty. "
            f"Positive means that {sweep.about.target}."
        )
        sections.append(
            Section(
                f"{label} of each group at this λ",
                sentence,
                table,
                readable(table, columns),
                charts.bars(groups, series, label),
                notes,
            )
        )
    return sections


def changes(sweep: "Sweep", lam: float) -> Section:
    table = sweep.changes(lam)
    gaining, losing = ("worse", "better") if sweep.about.adverse else ("better", "worse")
    columns: Columns = {
        "Group": "group",
        "Held-out people": column("total", words.count),
        f"Gain a positive: {gaining} off": column("gain", words.count),
        f"Lose a positive: {losing} off": column("lose", words.count),
    }
    sentence = (
        f"Against λ = 0, {words.count(table['gain'].sum())} held-out people gain a positive decision and "
        f"{words.count(table['lose'].sum())} lose one. "
        f"A positive {'harms' if sweep.about.adverse else 'helps'} the person."
    )
    return Section("Who gains and who loses", sentence, table, readable(table, columns))


def other_gaps(sweep: "Sweep", lam: float) -> Section:
    names = [name for name in SCORES if name not in RATES or not RATES[name].mirror_of]
    table = pd.DataFrame(
        [(name, *sweep.gap(0, name), *sweep.gap(sweep.position(lam), name)) for name in names],
        columns=["score", "start_gap", "start_low", "start_high", "gap", "low", "high"],
    )
    growth = (table["gap"] - table["start_gap"]).fillna(0)
    worst: Any = table.loc[growth.idxmax()]
    sentence = "No other gap grows by more than half a point."
    if growth.max() > _NOTICEABLE:
        sentence = (
            f"The {SCORE_LABELS[worst['score']].lower()} gap grows most: "
            f"from {words.points(worst['start_gap'])} to {words.points(worst['gap'])} points."
        )
    columns: Columns = {
        "Gap in": lambda row: SCORE_LABELS[row["score"]],
        "Points at λ = 0": lambda row: f"{words.points(row['start_gap'])} ({interval(words.points, 'start_')(row)})",
        "Points at this λ": lambda row: f"{words.points(row['gap'])} ({interval(words.points)(row)})",
    }
    return Section("What happens to the other gaps", sentence, table, readable(table, columns))


def paths(data: Dataset, sweep: "Sweep") -> list[Section]:
    sections = []
    for rate in SCORES[sweep.about.score]:
        label = RATES[rate].label
        table = pd.concat([sweep.group_rates(lam, [rate]).assign(lam=lam) for lam in sweep.lambdas], ignore_index=True)
        groups = [sweep.about.groups[i] for i in _charted(sweep, rate)]
        colours = charts.group_colours(data, sweep.about.attribute, groups, distinct=True)
        series = [
            replace(rate_series(group, table[table["group"] == group], colour), low=None)
            for group, colour in zip(groups, colours, strict=True)
        ]
        figure = charts.lines([f"{lam:g}" for lam in sweep.lambdas], series, "λ", label)
        columns: Columns = {"λ": column("lam", "{:g}".format), "Group": "group", **rate_columns(rate)}
        sentence = "A gap can close by raising one group or by lowering another. The lines show which happens."
        sections.append(
            Section(f"{label} of each group along the slider", sentence, table, readable(table, columns), figure)
        )
    return sections
