"""Inside the chosen model: how it was trained, and what its correction leans on."""

from typing import TYPE_CHECKING

from fairlib.errors import plainly
from fairlib.render import charts, words
from fairlib.render.section import Section
from fairlib.render.tables import Columns, column
from fairlib.study.dataset import Dataset
from fairlib.topics import training_figures as figures

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep

_MOST_FEATURES = 12


def leaning(data: Dataset, sweep: "Sweep") -> Section:
    table, title = sweep.leaning().dropna(), f"What the correction leans on at λ = {sweep.chosen:g}"
    columns: Columns = {"Feature": "feature", "Share of the change": column("share", words.percent)}
    people = figures.people(data, sweep)
    if table.empty or not table["share"].any():
        return Section(
            title, "At this λ the scores are those of λ = 0. Choose a larger one.", table[:0], columns, people
        )
    first, charted = table.iloc[0], table.head(_MOST_FEATURES)
    sentence = (
        f"{plainly(first['feature'])} moves the scores most: {words.percent(first['share'])} of the change from λ = 0. "
        "The correction reads only features, so it works through those that stand in for the group."
    )
    series = charts.Series("", charted["share"], notes=charted["share"].map(words.percent).tolist())
    chart = charts.bars(charted["feature"].tolist(), [series], "Share of the change in score")
    return Section(title, sentence, table, columns, people, chart)


def training_curve(data: Dataset, sweep: "Sweep") -> Section:
    steps = sweep.history[sweep.history["lam"] == sweep.chosen]
    parts = {"Task loss": ("task_loss", charts.PALETTE[0]), "Penalty": ("penalty", charts.PALETTE[5])}
    lines = [
        charts.dots(name, steps["step"], charts.Series(name, steps[own], colour), joined=True, size=3)
        for name, (own, colour) in parts.items()
    ]
    chart = charts.Points(tuple(lines), charts.Axis("Step", percent=False), charts.Axis("Loss", percent=False))
    columns: Columns = {"Step": column("step", words.count)}
    columns = {**columns, **{name: column(own, words.amount) for name, (own, _) in parts.items()}}
    sentence = (
        "Training lowers the task loss plus λ times the penalty. The task loss is the squared change from the scores "
        "at λ = 0, so it rises from nothing as the penalty falls."
    )
    people = data.people_with(data.target).sampled(sweep.about.trained_on)
    return Section(f"The training curve at λ = {sweep.chosen:g}", sentence, steps, columns, people, chart)
