"""Every threshold at once: the impact ratio and each group's rates along the score."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairlib.analysis.crossed import Crossed
from fairlib.analysis.impact import FOUR_FIFTHS
from fairlib.analysis.thresholds import (
    by_threshold,
    cells_along,
    has_threshold,
    meets,
    ratios_along,
    shares_along,
    threshold_curve,
)
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.hiding import hidden_cells
from fairlib.render.notes import people_by_rate, people_in
from fairlib.render.section import Section
from fairlib.render.tables import Columns, column, counts, interval, stacked
from fairlib.stats.rates import RATES
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.study.sampling import EFFECTIVE
from fairlib.table.labels import to_label
from fairlib.table.limits import SMALL_GROUP
from fairlib.topics.design_words import at_effective_size
from fairlib.topics.topic import Command, Topic

METHOD = (
    "The score is cut at each of its values if it has few, else at about every percentile. The impact ratio is the "
    f"lowest share of favourable decisions over the highest, among groups of {SMALL_GROUP} or more. A threshold picked "
    "because it meets a ratio here may miss it on new people."
)
_RATES = ("selection_rate", "fpr", "fnr")
_TABLE_ROWS = 7
_LEAST_DECIDED = 0.01  # a threshold with a smaller share on one side meets any ratio by treating all alike


@dataclass(frozen=True)
class _Curve:
    data: Dataset
    attribute: str
    thresholds: np.ndarray
    counts: Crossed

    @property
    def current(self) -> int:
        return self.thresholds.tolist().index(self.data.settings.threshold)

    def sizes(self, rate: str) -> np.ndarray:
        return self.counts.behind(rate).sum(axis=(1, 2))

    def groups(self, rate: str) -> np.ndarray:
        """Which are shown."""
        hidden = hidden_cells(self.data, rate)
        free = [(self.attribute, group) not in hidden for group in self.counts.groups.labels]
        return self.counts.groups.known & free & (self.sizes(rate) >= SMALL_GROUP)

    def steps(self, groups: np.ndarray) -> list[int]:
        """The thresholds to show, outwards from the current one: no few people of these groups lie between any two."""
        rates = [rate for rate in _RATES if rate in self.data.statistics]
        under = np.concatenate([self.counts.behind(rate)[groups].sum(axis=1) for rate in rates]).cumsum(axis=1)
        kept = [self.current]
        for outwards, end in (
            (range(self.current - 1, -1, -1), 0),
            (range(self.current + 1, len(self.thresholds)), under[:, -1]),
        ):
            last = self.current
            for step in outwards:
                between = np.abs([under[:, step] - under[:, last], under[:, step] - end])
                if not ((between > 0) & (between < self.data.min_cell)).any():
                    kept.append(last := step)
        return sorted(kept)

    def ratio_steps(self) -> list[int]:
        """A ratio rests on scores alone, and where each value is a band, the score's distribution shows them all."""
        score = self.data.decision.column
        if len(self.data.rows.profile(score).values) <= len(self.data.cut(score, readable=True).labels):
            return list(range(len(self.thresholds)))
        return self.steps(self.groups("selection_rate"))

    def few_of(self, table: pd.DataFrame, *wanted: int) -> pd.DataFrame:
        """The rows of the table for reading."""
        shown = np.unique(table["threshold"])
        spread = shown[np.linspace(0, len(shown) - 1, _TABLE_ROWS).round().astype(int)]
        few = table[table["threshold"].isin([*spread, *self.thresholds[[self.current, *wanted]]])]
        return few.sort_values("threshold", kind="stable")

    def people(self, rate: str) -> People:
        people = replace(people_in(self.data, self.attribute, rate), rules=(), not_compared=())
        left_out = self.sizes(rate)[~self.groups(rate)].sum()
        side = "under" if self.data.settings.low_is_positive else "at or above"
        people = people.without(left_out, f"in small, hidden or uncompared groups of {self.attribute}")
        return at_effective_size(self.data, people.under(f"A prediction is positive {side} the threshold."))

    def chart(self, lines: list[charts.Dots], axis: charts.Axis, line: charts.Reference | None = None) -> charts.Points:
        name, at = f"Your threshold, {to_label(self.data.settings.threshold)}", self.thresholds[self.current]
        marker = charts.dots(name, [at, at], charts.Series(name, [0, 1], charts.LINE), joined=True, size=1)
        along = charts.Axis(f"Threshold on {self.data.decision.column}", percent=False, from_zero=False)
        return charts.Points((*lines, marker), along, axis, line)

    def notes(self, shown: float) -> list[str]:
        note = (
            f"Thresholds that would single out fewer than {self.data.settings.min_cell} people of a group are skipped."
        )
        return [note] if shown < len(self.thresholds) else []


def chapter(data: Dataset) -> list[Section]:
    return [section for attribute in data.groups for section in along_the_score(data, attribute)]


def along_the_score(data: Dataset, attribute: str) -> list[Section]:
    thresholds, crossing = by_threshold(data)
    curve = _Curve(data, attribute, thresholds, crossing[attribute])
    rates = [rate for rate in _RATES if rate in data.statistics and curve.groups(rate).any()]
    return [_ratio(curve), *(_rate(curve, rate) for rate in rates)]


def _ratio(curve: _Curve) -> Section:
    data, shown, wanted = curve.data, curve.groups("selection_rate"), curve.data.settings.ratio_to_meet
    title, people = f"Impact ratio at every threshold, by {curve.attribute}", curve.people("selection_rate")
    if shown.sum() < 2:
        return Section(title, f"There are no two groups of {SMALL_GROUP} or more to show.", pd.DataFrame(), {}, people)
    ratios = ratios_along(data, curve.counts, shown)[shown]
    selected = cells_along(data, curve.counts, "selection_rate")[shown].pooled(axis=0)
    lowest, share = ratios.min(axis=0), selected.shares(RATES["selection_rate"]).value
    meeting = np.flatnonzero(meets(lowest, wanted) & (np.minimum(share, 1 - share) >= _LEAST_DECIDED))
    nearest = meeting[np.abs(curve.thresholds[meeting] - curve.thresholds[curve.current]).argsort()[:1]].tolist()
    steps = curve.ratio_steps()
    group = np.where(lowest < 1, curve.counts.groups.labels[shown][np.nan_to_num(ratios).argmin(axis=0)], None)
    every = pd.DataFrame({"threshold": curve.thresholds, "selected": share, "group": group, "impact_ratio": lowest})
    table = every.iloc[steps]
    columns: Columns = {
        "Threshold": column("threshold", to_label),
        "Predicted positive": column("selected", words.percent),
        "Lowest group": "group",
        "Impact ratio": column("impact_ratio", words.ratio),
    }
    hover = [f"{to_label(row.threshold)}: {words.ratio(row.impact_ratio)}" for row in table.itertuples()]
    series = charts.Series("Lowest impact ratio", table["impact_ratio"], charts.PALETTE[0], notes=hover)
    line = charts.dots(series.name, table["threshold"], series, joined=True, size=4)
    chart = curve.chart([line], charts.Axis("Impact ratio", percent=False), charts.Reference(wanted, f"{wanted:g}"))
    notes = [
        f"A {'negative' if data.adverse else 'positive'} prediction is the favourable one. Ratios are among groups of "
        f"{SMALL_GROUP} or more, and are not tested: a threshold that meets one here may miss it on new people.",
        *curve.notes(len(steps)),
    ]
    sentence, few = words.supposing(data, _ratio_sentence(curve, every, nearest)), curve.few_of(table, *nearest)
    return Section(title, sentence, table, columns, people, chart, notes, data.backwards, layout=few)


def _ratio_sentence(curve: _Curve, every: pd.DataFrame, nearest: list[int]) -> str:
    now, wanted = every.iloc[curve.current], curve.data.settings.ratio_to_meet
    start = f"At your threshold of {to_label(now['threshold'])}"
    if (curve.counts.groups.known & ~curve.groups("selection_rate") & (curve.sizes("selection_rate") > 0)).any():
        start += ", leaving out small and hidden groups"
    ratio = (words.ratio if wanted == FOUR_FIFTHS else words.fine)(now["impact_ratio"])
    if np.isnan(now["impact_ratio"]):
        start += ", nobody gets a favourable decision."
    elif meets(now["impact_ratio"], wanted):
        return f"{start}, the lowest impact ratio is {ratio}, which meets {wanted:g}."
    else:
        start += f", the lowest impact ratio is {ratio}, under {wanted:g}."
    if not nearest:
        return f"{start} No threshold tried meets {wanted:g}, short of treating nearly everyone alike."
    there = every.iloc[nearest[0]]
    return (
        f"{start} The nearest threshold tried that meets {wanted:g} is {to_label(there['threshold'])}, where about "
        f"{there['selected']:.0%} are predicted positive, against {now['selected']:.0%} now."
    )


def _rate(curve: _Curve, rate: str) -> Section:
    data, shown, own = curve.data, np.flatnonzero(curve.groups(rate)), {}
    shares, labels = shares_along(data, curve.counts, rate), curve.counts.groups.labels
    for at in shown:
        steps = curve.steps(np.array([at]))
        own[labels[at]] = pd.DataFrame({"threshold": curve.thresholds[steps], **shares[at, steps].describe()})
    table = pd.concat([rows.assign(group=group) for group, rows in own.items()], ignore_index=True)
    largest = np.sort(shown[np.argsort(-curve.sizes(rate)[shown], kind="stable")[: len(charts.PALETTE)]])
    drawn, lines = labels[largest].tolist(), []
    for group, colour in zip(drawn, group_colours(data, curve.attribute, drawn, distinct=True), strict=True):
        hover = [
            f"{group}, {to_label(row.threshold)}: {words.percent(row.value)} "
            f"({words.of_rows(data, row.events, row.total)})"
            for row in own[group].itertuples()
        ]
        series = charts.Series(group, own[group]["value"], colour, notes=hover)
        lines.append(charts.dots(group, own[group]["threshold"], series, joined=True, size=4))
    label = words.rate_label(rate)
    columns: Columns = {
        "Threshold": column("threshold", to_label),
        "Group": "group",
        label: stacked({"": column("value", words.percent), "people": counts()}),
        "95% interval": interval(),
    }
    return Section(
        f"{label} at every threshold, by {curve.attribute}",
        f"{words.capitalised(RATES[rate].meaning)} in each group, wherever the score is cut.",
        table,
        columns,
        curve.people(rate),
        curve.chart(lines, charts.Axis(label)),
        curve.notes(len(table) / len(own))
        + (["The chart shows the larger groups."] if len(drawn) < len(shown) else []),
        layout=curve.few_of(table),
    )


def _asked_for(data: Dataset) -> bool:
    return has_threshold(data) and (data.settings.every_threshold or "thresholds" in data.settings.chapters)


def _whom(data: Dataset) -> list[str]:
    rule = f" A prediction is positive when {data.decision.rule}."
    return [line.replace(rule, "") for line in people_by_rate(data)] + ([EFFECTIVE] if data.sampling else [])


TOPIC = Topic(chapter, METHOD, _asked_for, commands={"thresholds": Command(threshold_curve, chapter, _whom)})
