"""Features that reveal a protected column, and whether dropping that column is enough."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from fairlib.analysis.proxies import beyond_chance, find_proxies
from fairlib.analysis.recovery import proxy_recovery, recovery_people
from fairlib.errors import plainly, quoted
from fairlib.render import charts, words
from fairlib.render.glance import Bar, Glance
from fairlib.render.notes import left_out_notes
from fairlib.render.section import Finding, Section
from fairlib.render.tables import Columns, column, interval, worded
from fairlib.study.dataset import Dataset
from fairlib.study.effective import at_effective_size
from fairlib.study.people import People
from fairlib.study.sampling import EFFECTIVE
from fairlib.table.rows import Rows
from fairlib.topics.topic import Command, Topic, people_of

METHOD = (
    "A proxy's score is the share of the uncertainty about a person's group that it removes, beyond chance (Theil's U, "
    "corrected). Recovery is the held-out AUC of gradient boosting; with several groups, "
    "the mean of each against the rest."
)
_PROXIES_AT_A_GLANCE = 3
_FEWEST_BARS = 6
_WORTH_NAMING = 0.02  # a proxy's score
_WELL_RECOVERED = 0.6  # an AUC


def chapter(data: Dataset) -> list[Section]:
    return [section for name in data.groups for section in (ranking(data, name), recovery(data, name))]


def findings(data: Dataset) -> list[Finding]:
    """The strongest proxy, or that none was seen; nothing where none could have been."""
    table = find_proxies(data).dropna(subset="score")
    if table.empty:
        return []
    real = beyond_chance(table)
    if len(real) and (best := real.iloc[0])["score"] >= _WORTH_NAMING:
        heading = f"The strongest proxy: {best['feature']}, for {best['attribute']}"
        return [
            Finding(
                heading, proxy_sentence(data, best), "proxies", _people(data, best["attribute"]), glance=_glance(real)
            )
        ]
    searched = words.in_a_list(table["attribute"].unique(), last="or")
    sentence = (
        f"No column or pair of columns is seen to reveal much of {searched}. Many together still might, and with few "
        "people even a strong proxy can be missed."
    )
    return [Finding("No strong proxy found", sentence, "proxies")]


def _glance(proxies: pd.DataFrame) -> Glance:
    attribute = proxies["attribute"].iloc[0]
    strongest = proxies[proxies["attribute"] == attribute].head(_PROXIES_AT_A_GLANCE).to_dict("records")
    bars = tuple(
        Bar(row["feature"], row["score"], words.percent(row["score"]), marked=row is strongest[0]) for row in strongest
    )
    caption = f"of the uncertainty about {attribute} is removed"
    return Glance(bars[0].written, caption, f"How much each column reveals of {attribute}, out of 100%", bars, full=1)


def proxy_sentence(data: Dataset, proxy: pd.Series) -> str:
    feature, target = plainly(proxy["feature"]), plainly(data.target.column)
    amount = "most" if proxy["score"] >= _WORTH_NAMING else "most, though only slightly"
    sentence = (
        f"{feature} gives away {plainly(proxy['attribute'])} {amount}: knowing it removes "
        f"{words.percent(proxy['score'])} of the uncertainty about a person's group"
    )
    if proxy["target_score"] > proxy["target_chance_range"]:
        sentence += f", and {words.percent(proxy['target_score'])} of the uncertainty about {target}"
    if proxy["feature"] in data.withheld:
        sentence += f". It {data.withheld[proxy['feature']]}, so training leaves it out unless you add it"
    return f"{sentence}."


def ranking(data: Dataset, attribute: str) -> Section:
    table = find_proxies(data)
    table = table[table["attribute"] == attribute]
    title, people = f"Proxies for {attribute}", _people(data, attribute)
    if table["score"].isna().all():
        lacking = "There are no two groups to tell apart" if data.features else "The table has no other columns"
        return Section(title, f"{lacking}, so there is no proxy to look for.", table.iloc[:0], {}, people)
    real = beyond_chance(table)
    sentence = f"No column is seen to reveal {plainly(attribute)} more than chance could."
    if len(real):
        sentence = proxy_sentence(data, real.iloc[0])
    columns: Columns = {
        "Feature": "feature",
        "Reveals of the group": column("score", words.percent),
        "Tells about the target": column("target_score", words.percent),
        "Beyond chance": worded(lambda row: "Yes" if row["score"] > row["chance_range"] else "No"),
    }
    chart, notes = _chart(data, attribute, table.dropna(subset="score"))
    notes += [*_withheld_notes(data), *left_out_notes(data)]
    if (with_target := data.having(data.target).people) < data.rows.people:
        target = quoted(data.target.column)
        people = people.under(f"What a column tells about {target} is among the {words.people(with_target)} with one.")
    return Section(title, sentence, table, columns, people, chart, notes)


def _people(data: Dataset, attribute: str) -> People:
    rows = data.rows.at_hand() if data.sampling else data.rows
    return _of_known_group(data, attribute, rows, at_effective_size(data, data.people_with(), rows))


def _of_known_group(data: Dataset, attribute: str, rows: Rows, people: People) -> People:
    groups = data.groups[attribute].known_only()
    tally = rows.tally((groups,))
    unknown = tally.people[tally.levels[:, 0] == groups.blank].sum()
    return people.without(unknown, f"whose {attribute} is unknown or switched out")


def _withheld_notes(data: Dataset) -> list[str]:
    return [
        f"{quoted(name)} {reason}, so training leaves it out unless you add it."
        for name, reason in data.withheld.items()
        if name in data.features
    ]


def _chart(data: Dataset, attribute: str, table: pd.DataFrame) -> tuple[charts.Bars, list[str]]:
    """Every proxy that matters, strongest first, and a few more columns if those are few."""
    is_real = table["score"] > table["chance_range"]
    matters = is_real & (table["score"] >= _WORTH_NAMING)
    count = int(np.clip(matters.sum(), _FEWEST_BARS, charts.MOST_BARS))
    drawn = pd.concat([table[matters], table[~matters]]).head(count).sort_values("score", ascending=False)
    series = [
        _series(f"Reveals {attribute}", drawn["score"], drawn["chance_range"], charts.PALETTE[0]),
        _series(
            f"Tells about {data.target.column}", drawn["target_score"], drawn["target_chance_range"], charts.PALETTE[1]
        ),
    ]
    line = (_WORTH_NAMING, f"Slight under {_WORTH_NAMING:.0%}")
    chart = charts.bars(drawn["feature"].tolist(), series, "Share of the uncertainty that a column removes", line=line)
    notes = ["A model is most likely to use a proxy whose two bars are both long."] if matters.any() else []
    if matters.sum() > count:
        notes.append(
            f"The chart names the strongest {count} of {matters.sum():,} proxies that matter; the table has all."
        )
    elif len(table) > count:
        notes.append("Every column left out of the chart reveals only a little, or no more than chance could.")
    return chart, notes


def _series(name: str, scores: pd.Series, chance: pd.Series, colour: str) -> charts.Series:
    notes = [
        words.percent(score) + (", could be chance" if score <= most else "")
        for score, most in zip(scores, chance, strict=True)
    ]
    return charts.Series(name, scores.clip(lower=0), colour, notes=notes)


def recovery(data: Dataset, attribute: str, progress: Callable[[float], None] | None = None) -> Section:
    table = proxy_recovery(data, attribute, progress).dropna(subset=["auc", "low"])
    title, people = f"Is dropping {attribute} enough?", _of_known_group(data, attribute, data.rows, data.people_with())
    if data.sampling:
        people = people.under(EFFECTIVE)
    clustered = data.settings.cluster
    if table.empty:
        sentence = "This cannot be judged: it takes a feature, and two groups of 10 people or more."
        if clustered:
            sentence += f" Both must be among the clusters of {quoted(clustered)} held out, and among the others."
        return Section(title, sentence, table, {}, people)
    sampled = data.rows.people > recovery_people(data)
    reason = "outside a seeded sample" if sampled else "in groups of under 10"
    people = people.without(people.counted - table["people"].iloc[0], reason)
    if clustered:
        people = people.under(f"Whole clusters of {quoted(clustered)} are held out.")
    removed = table["last_removed"].tolist()[1:]
    steps = ["All features", *(f"{'also without' if i else 'without'} {name}" for i, name in enumerate(removed))]
    columns: Columns = {
        "Features": "step",
        "AUC": column("auc", words.fine),
        "95% interval": interval(words.fine),
        "Held-out people": column("total", words.count),
    }
    series = charts.Series(
        "AUC", table["auc"], charts.NEUTRAL, table["low"], table["high"], table["auc"].map(words.decimal).tolist()
    )
    chart = charts.bars(steps, [series], "Held-out AUC", percent=False, line=(0.5, "Coin toss"))
    sentence = _recovery_sentence(attribute, table)
    return Section(title, sentence, table, columns, people, chart, layout=table.assign(step=steps))


def _recovery_sentence(attribute: str, table: pd.DataFrame) -> str:
    first, last = table.iloc[0], table.iloc[-1]
    result = (
        f"{plainly(attribute)} with an AUC of {words.decimal(first['auc'])} "
        f"(95% interval {words.span(first['low'], first['high'], words.decimal)}), "
        "where 0.5 is a coin toss and 1 is certainty."
    )
    if first["auc"] <= first["chance_range"] or first["low"] <= 0.5:
        answer = "This is not clear" if first["high"] > _WELL_RECOVERED else "Perhaps"
        return f"{answer}. This test recovers {result} {_why_in_doubt(first)} A better model might find more."
    answer = "No" if first["low"] > _WELL_RECOVERED else "Not entirely"
    sentence = f"{answer}. The other columns recover {result}"
    if len(table) > 1:
        second = table.iloc[1]
        sentence += f" Without {plainly(second['last_removed'])} it is {words.decimal(second['auc'])}."
    if len(table) > 2:
        sentence += f" Without the top {last['removed']} proxies it is {words.decimal(last['auc'])}."
    return sentence


def _why_in_doubt(step: pd.Series) -> str:
    if step["high"] < 0.5:
        return "That is worse than a coin toss: what the model learnt did not hold for other people."
    if step["low"] > 0.5:
        return "That beats a coin toss, but by less than this test asks for."
    return "That could be chance."


def _covers(data: Dataset) -> list[str]:
    return people_of(ranking(data, name) for name in data.groups)


TOPIC = Topic(
    chapter, METHOD, lambda data: bool(data.features), findings, {"proxies": Command(find_proxies, chapter, _covers)}
)
