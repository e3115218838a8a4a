"""Features that reveal a protected column, and whether dropping that column is enough."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fairlib.analysis.proxies import find_proxies
from fairlib.analysis.recovery import proxy_recovery, recovery_people
from fairlib.data.dataset import Dataset
from fairlib.errors import quoted
from fairlib.report import charts, words
from fairlib.report.notes import left_out_notes, sample_notes
from fairlib.report.section import Section
from fairlib.report.tables import Columns, column, interval, readable

METHOD = (
    "A proxy's score is the share of the uncertainty about a person's group that it removes, beyond chance (Theil's U, "
    "corrected). Recovery is the held-out AUC of gradient boosting; with several groups, "
    "the mean of each against the rest."
)
_MOST_LABELLED = 8


def chapter(data: Dataset) -> list[Section]:
    return [section for name in data.groups for section in (ranking(data, name), recovery(data, name))]


def beyond_chance(proxies: pd.DataFrame) -> pd.DataFrame:
    return proxies[proxies["score"] > proxies["chance_range"]]


def proxy_sentence(data: Dataset, proxy: pd.Series) -> str:
    removed = [f"{words.percent(proxy['score'])} of the uncertainty about a person's group"]
    if pd.notna(proxy["target_score"]):
        share = words.percent(max(proxy["target_score"], 0))
        removed.append(f"{share} of the uncertainty about {quoted(data.target.column)}")
    feature, attribute = quoted(proxy["feature"]), quoted(proxy["attribute"])
    return f"{feature} gives away {attribute} most: knowing it removes {', and '.join(removed)}."


def ranking(data: Dataset, attribute: str) -> Section:
    table = find_proxies(data)
    table = table[table["attribute"] == attribute]
    real = beyond_chance(table)
    sentence = (
        proxy_sentence(data, real.iloc[0])
        if len(real)
        else f"No column reveals {quoted(attribute)} more than chance could."
    )
    points = table.dropna(subset=["score", "target_score"])
    x, y = points["score"].clip(lower=0), points["target_score"].clip(lower=0)
    notes = [
        f"{row.feature}: {words.percent(row.score)} of {attribute}, {words.percent(row.target_score)} of the target"
        for row in points.itertuples()
    ]
    trace = charts.dots(
        "Features",
        x,
        charts.Series("", y, charts.PALETTE[0], notes=notes),
        size=10,
        labels=_uncrowded(points["feature"], x, y),
    )
    columns: Columns = {
        "Feature": "feature",
        "Reveals of the group": column("score", words.percent),
        "Tells about the target": column("target_score", words.percent),
        "Beyond chance": lambda row: "Yes" if row["score"] > row["chance_range"] else "No",
    }
    figure = charts.scatter(
        [trace], f"How much it reveals {attribute}", f"How much it tells about {data.target.column}"
    )
    hint = "Points far to the right reveal the group. Those that are also high are the ones that a model will use."
    return Section(
        f"Proxies for {attribute}",
        sentence,
        table,
        readable(table, columns),
        figure if len(points) else None,
        [hint, *left_out_notes(data)],
    )


def _uncrowded(names: pd.Series, x: pd.Series, y: pd.Series) -> list[str]:
    """Label the strongest points that have room."""
    places = np.column_stack([x / max(x.max(), 1e-9) / 0.22, y / max(y.max(), 1e-9) / 0.11])
    labelled: list[int] = []
    for i, place in enumerate(places):
        across, up = (places - place).T
        covers_a_point = i > 0 and ((abs(across) < 0.4) & (up > 0.08) & (up < 0.7)).any()
        apart = (abs(places[labelled] - place).max(axis=1) > 1).all()
        if len(labelled) < _MOST_LABELLED and apart and not covers_a_point:
            labelled.append(i)
    return [name if i in labelled else "" for i, name in enumerate(names)]


def recovery(data: Dataset, attribute: str, progress: Callable[[float], None] | None = None) -> Section:
    table = proxy_recovery(data, attribute, progress).dropna(subset="auc")
    title = f"Is dropping {attribute} enough?"
    if table.empty:
        return Section(
            title,
            "This cannot be judged: it takes a feature, and two groups of 10 people or more.",
            table,
            table.iloc[:, :0],
        )
    first, last = table.iloc[0], table.iloc[-1]
    if first["low"] > 0.5:
        answer = f"{'No' if first['low'] > 0.6 else 'Only partly'}. The other columns recover"
    else:
        answer = "Perhaps, though a better model might find more. This test recovers"
    sentence = (
        f"{answer} {quoted(attribute)} with an AUC of {words.decimal(first['auc'])}, "
        "where 0.5 is a coin toss and 1 is certainty."
    )
    if last["removed"] and first["low"] > 0.5:
        second = table.iloc[1]
        sentence += f" Without {quoted(second['last_removed'])} it is {words.decimal(second['auc'])}."
        if len(table) > 2:
            sentence += f" Without the top {last['removed']} proxies it is {words.decimal(last['auc'])}."
    steps = [
        "All features",
        *(f"{'also ' * bool(i)}without {name}" for i, name in enumerate(table["last_removed"].iloc[1:])),
    ]
    columns: Columns = {
        "Features": "step",
        "AUC": column("auc", words.fine),
        "95% interval": interval(words.fine),
        "Held-out people": column("total", words.count),
    }
    series = charts.Series(
        "AUC", table["auc"], charts.NEUTRAL, table["low"], table["high"], table["auc"].map(words.decimal).tolist()
    )
    figure = charts.bars(steps, [series], "Held-out AUC", percent=False, line=(0.5, "Coin toss"))
    return Section(
        title,
        sentence,
        table,
        readable(table.assign(step=steps), columns),
        figure,
        sample_notes(data, recovery_people(data)),
    )
