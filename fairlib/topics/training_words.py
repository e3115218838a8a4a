"""What can be said of the chosen λ. A change is named as one only where it is beyond chance."""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fairlib.errors import plainly
from fairlib.render import words
from fairlib.render.tables import HIDDEN, Row, rows_of
from fairlib.stats.rates import RATES, SCORES
from fairlib.study.dataset import Dataset
from fairlib.topics import training_figures as figures

if TYPE_CHECKING:
    from fairlib.training.sweep import Sweep

SCORE_LABELS = {name: RATES[name].label if name in RATES else "Equalized odds" for name in SCORES}
_NOTICEABLE = 0.005
_WORSE_RANKING = 0.02  # in AUC
_OTHER_SHARE = 0.2  # of the rarer decision
_GROUPS_IN_A_LINE, _MOST_NAMED = 4, 6


def summary(data: Dataset, sweep: "Sweep", curve: pd.DataFrame) -> str:
    return _trade_off(data, sweep, curve) + (_lopsided(sweep) or _change_of_share(data, sweep))


def _change_of_share(data: Dataset, sweep: "Sweep") -> str:
    """Selecting fewer people, or nearly all, narrows a gap by itself."""
    before, after = figures.selected(data, sweep)
    if one_answer(sweep) or not abs(after - before) > _OTHER_SHARE * min(before, 1 - before):
        return ""
    return (
        f" In all it selects {words.percent(after)}, against {words.percent(before)} at λ = 0, which by itself moves "
        "a gap. To rule that out, fix how many are selected."
    )


def _lopsided(sweep: "Sweep") -> str:
    """It gives no share, from which a hidden group's decisions could be had."""
    if not sweep.lopsided[sweep.position] or sweep.scorecard.decides_alike[sweep.position]:
        return ""
    approved, refused = _verbs(sweep)
    verb = refused if sweep.table["selected"].iloc[sweep.position] > 0.5 else approved
    return f" But this model {verb} very few people, so its gap says little. Set how many are selected."


def _verbs(sweep: "Sweep") -> tuple[str, str]:
    return ("flags", "clears") if sweep.about.adverse else ("approves", "refuses")


def positive_means(data: Dataset) -> str:
    if did := words.own_words(data, "target"):
        return f"A positive decision predicts that someone is among those who {did} ({data.target.rule})."
    return f"A positive decision is a prediction that {data.target.rule}."


def _trade_off(data: Dataset, sweep: "Sweep", curve: pd.DataFrame) -> str:
    start, now = curve.iloc[0], curve.iloc[sweep.position]
    name = f"the {SCORE_LABELS[sweep.about.score].lower()} gap by {sweep.about.attribute}"
    accuracy = f"{words.percent(now['accuracy'])} ({words.of_rows(data, now['correct'], now['total'])})"
    if alike := one_answer(sweep):
        return f"{alike} Accuracy is {accuracy}."
    if pd.isna(now["gap"]):
        cause = "hidden, as it rests on too few people" if now[HIDDEN] else "undefined, as a group has no such rate"
        return f"At λ = {sweep.chosen:g} accuracy is {accuracy}; {name} is {cause}."
    if not sweep.position or pd.isna(start["gap"]):
        at = f"At λ = {sweep.chosen:g}" if sweep.position else "With no fairness penalty (λ = 0),"
        if sweep.about.start_from and not sweep.position and not sweep.about.select:
            at = "With your own prediction (λ = 0),"
        chance = "" if now["gap_low"] > 0 else ", which could be chance"
        return f"{at} accuracy is {accuracy} and {name} is {_gap(now)}{chance}."
    moved = sweep.scorecard.moved(sweep.position)
    if not (moved["gain"].any() or moved["lose"].any()):
        return f"λ = {sweep.chosen:g} changes nobody's decision: accuracy is {accuracy} and {name} is {_gap(now)}."
    changes = f"{_change_of_gap(data, sweep, name, start, now)} {_change_of_accuracy(data, sweep, start, now)}"
    return changes if data.direction_assumed else changes + _ratios(start, now)


def _ratios(start: pd.Series, now: pd.Series) -> str:
    if pd.isna(start["impact_ratio"]) or pd.isna(now["impact_ratio"]):
        return ""
    return f" The impact ratio goes from {words.ratio(start['impact_ratio'])} to {words.ratio(now['impact_ratio'])}."


def _gap(row: pd.Series) -> str:
    return (
        f"{words.points(row['gap'])} points (95% interval {words.span(row['gap_low'], row['gap_high'], words.points)})"
    )


def _change_of_gap(data: Dataset, sweep: "Sweep", name: str, start: pd.Series, now: pd.Series) -> str:
    lam, way = f"λ = {sweep.chosen:g}", f"from {words.points(start['gap'])} to {_gap(now)}"
    direction = sweep.scorecard.gap_direction(sweep.position, sweep.about.score)
    if direction > 0:
        return f"{lam} widens {name} {way}."
    if direction < 0:
        levels_down = not data.direction_assumed and _only_levels_down(sweep)
        levelled = " It narrows only by making people worse off: no group gains." if levels_down else ""
        return f"{lam} narrows {name} {way}.{levelled}"
    if start["gap_low"] <= 0:
        among = f"Among the {words.count(now['total'])} held-out people"
        return f"{among}, {name} could be chance even at λ = 0. At {lam} it goes {way}."
    return f"At {lam} {name} goes {way}, which is no clear change."


def _change_of_accuracy(data: Dataset, sweep: "Sweep", start: pd.Series, now: pd.Series) -> str:
    way = f"from {words.percent(start['accuracy'])} to {words.percent(now['accuracy'])}"
    way += f" ({words.of_rows(data, now['correct'], now['total'])})"
    if direction := sweep.scorecard.accuracy_direction(sweep.position):
        size = words.points(abs(now["accuracy"] - start["accuracy"]))
        return f"It {'gains' if direction > 0 else 'costs'} {size} points of accuracy, {way}."
    return f"Accuracy goes {way}, which is no clear change."


def _only_levels_down(sweep: "Sweep") -> bool:
    """Whether a group loses beyond chance, while none gains to speak of."""
    card, rates = sweep.scorecard, SCORES[sweep.about.score]
    any_loses = False
    for rate in rates:
        better = 1 if RATES[rate].higher_is_better(sweep.about.adverse) else -1
        change = (card.shares(sweep.position, rate).value - card.shares(0, rate).value)[card.judged(rate)]
        if (better * change >= _NOTICEABLE).any():
            return False
        any_loses |= bool((card.rate_directions(sweep.position, rate, len(rates)) == -better).any())
    return any_loses


def one_answer(sweep: "Sweep") -> str:
    """Says so if the chosen λ gives all or nearly all people the same decision."""
    if not sweep.scorecard.decides_alike[sweep.position]:
        return ""
    share, total = sweep.table.loc[sweep.position, ["selected", "total"]]
    approved, refused = _verbs(sweep)
    whom, whole = ("everyone", "all") if share in (0, 1) else ("nearly everyone", "almost all")
    verb, decision = (approved, "positive") if share > 0.5 else (refused, "negative")
    return (
        f"At λ = {sweep.chosen:g} the model {verb} {whom}: {whole} {words.count(total)} held-out people get a "
        f"{decision} decision, so its gap says nothing of how it treats groups."
    )


def others_with_one_answer(sweep: "Sweep") -> list[str]:
    others = [f"{lam:g}" for lam in np.array(sweep.lambdas)[sweep.scorecard.decides_alike] if lam != sweep.chosen]
    if not others:
        return []
    which = ", ".join(others) if len(others) <= _MOST_NAMED else f"{others[0]} and {len(others) - 1} larger values"
    return [f"Everyone, or nearly everyone, gets the same decision at λ = {which}."]


def none_under(data: Dataset, sweep: "Sweep", points: float) -> str:
    curve = figures.curve(data, sweep)
    gaps = curve.loc[~curve["decides_alike"], "gap"].dropna()
    smallest = f" The smallest gap on the slider is {words.points(gaps.min())} points." if len(gaps) else ""
    return (
        f"No λ that was tried gives a gap under {points:g} point{'' if points == 1 else 's'} and still tells people "
        f"apart. The slider ends at λ = {sweep.lambdas[-1]:g}, and the "
        f"search went on to {sweep.search_limit:g}.{smallest}"
    )


def moves(data: Dataset, sweep: "Sweep") -> list[str]:
    """A line for each rate: the highest and lowest groups at this λ and at 0, and then the largest."""
    lines = []
    for rate in SCORES[sweep.about.score]:
        before, after = (figures.rates(data, sweep, rate, position) for position in (0, sweep.position))
        starts, rows = before["value"].tolist(), rows_of(after)
        places = foremost(after, figures.extremes(after, before), _GROUPS_IN_A_LINE)
        places = [place for place in places if pd.notna(rows[place]["value"])]
        groups = []
        for place in sorted(places, key=lambda place: -rows[place]["value"]):
            way = f" from {words.percent(starts[place])} to" if sweep.position and pd.notna(starts[place]) else ""
            groups.append(f"{plainly(rows[place]['group'])}{way} {_rate(data, rows[place])}")
        between = int(after[figures.IN_GAP].sum()) - len(groups)
        more = f"; and {between} more under “Who gains”" if between else ""
        if groups:
            lines.append(f"{RATES[rate].label}, highest first: {'; '.join(groups)}{more}.")
    return [*lines, positive_means(data)]


def foremost(rates: pd.DataFrame, first: list[int], most: int) -> list[int]:
    """These groups, and then the largest others that set the gap, up to `most` in all."""
    by_size = np.argsort(-rates["total"].to_numpy(float), kind="stable")
    largest = by_size[rates[figures.IN_GAP].to_numpy()[by_size]].tolist()
    return list(dict.fromkeys([*first, *largest]))[: max(most, len(first))]


def _rate(data: Dataset, row: Row) -> str:
    if row[HIDDEN]:
        return f"({HIDDEN})"
    if pd.isna(row["value"]):
        return "(no such rate)"
    return f"{words.percent(row['value'])} ({words.of_rows(data, row['events'], row['total'])})"


def outside_the_gap(data: Dataset, sweep: "Sweep") -> list[str]:
    """The groups that are too small to set the gap, with their rates, the furthest from the others first."""
    lines = []
    for rate in SCORES[sweep.about.score]:
        if len(sweep.scorecard.judged(rate)) == sweep.scorecard.compared.sum():
            continue
        table = figures.rates(data, sweep, rate, sweep.position)
        distance = (table["value"] - table.loc[table[figures.IN_GAP], "value"].mean()).abs()
        table = table.loc[distance.sort_values(ascending=False, kind="stable").index]
        small = table[table["compared"] & ~table[figures.IN_GAP]]
        named = [f"{plainly(row['group'])} {_rate(data, row)}" for row in rows_of(small.head(_MOST_NAMED))]
        more = f"; and {len(small) - len(named)} more in the table of each group" if len(small) > len(named) else ""
        if named:
            label = RATES[rate].label.lower()
            lines.append(f"Not in the gap, as their {label} is among too few people: {'; '.join(named)}{more}.")
    return lines


def baseline(sweep: "Sweep") -> tuple[str, float]:
    """What needs no model at all, and its accuracy."""
    if sweep.about.select:
        return "filling the places by lot", sweep.lottery_accuracy
    return "always giving the commonest answer", sweep.trivial_accuracy


def cautions(sweep: "Sweep") -> list[str]:
    found = []
    if giveaways := sweep.about.giveaways:
        subject = f"{'Each of ' if len(giveaways) > 1 else ''}{words.in_a_list(giveaways)}"
        found.append(f"{subject} all but gives away the target. If it is only known afterwards, leave it out.")
    rule, accuracy = baseline(sweep)
    if sweep.table["accuracy_high"].iloc[0] < accuracy:
        found.append(f"Even at λ = 0 the model is less accurate than {rule}, as one that flags many people can be.")
    elif sweep.table["accuracy_low"].iloc[0] <= accuracy:
        found.append(f"Even at λ = 0 the model is not clearly better than {rule}.")
    elif sweep.table["accuracy"].iloc[sweep.position] <= accuracy:
        found.append(f"At this λ the model is no better than {rule}.")
    elif sweep.table["accuracy"].iloc[sweep.position] < sweep.trivial_accuracy:
        commonest = words.percent(sweep.trivial_accuracy)
        found.append(f"Always giving the commonest answer is more accurate ({commonest}), but tells nobody apart.")
    if sweep.about.start_from:
        before, after = (sweep.bench.ranking(sweep.lambdas[at]) for at in (0, sweep.position))
        if before - after > _WORSE_RANKING:
            found.append(
                f"The corrected score ranks people less well: its AUC falls from {words.decimal(before)} to "
                f"{words.decimal(after)}. Use it only at this threshold."
            )
    return found


def features(data: Dataset, sweep: "Sweep") -> list[str]:
    """What the model reads, and what it does not and why."""
    reasons = {name: f"since it {reason}" for name, reason in data.withheld.items()}
    by_reason = defaultdict[str, list[str]](list)
    for name in dict.fromkeys([*reasons, *data.features]):
        if name not in sweep.features:
            by_reason[reasons.get(name, "as you chose")].append(name)
    left_out = "; ".join(
        f"{'each of ' if len(names) > 1 else ''}{words.in_a_list(names, 12)}, {reason}"
        for reason, names in by_reason.items()
    )
    return [
        f"Features: {words.in_a_list(sweep.features, 12)}.",
        *([f"Left out of the features: {left_out}."] if left_out else []),
    ]


def other_gaps(sweep: "Sweep", gaps: pd.DataFrame) -> str:
    if not sweep.position:
        return "These are the gaps with no fairness penalty. Choose a larger λ to see how they change."
    none = "None of these gaps grows by more than chance could explain among the held-out people."
    return grown(gaps) or f"{none} The intervals show how much could have been missed."


def grown(gaps: pd.DataFrame) -> str:
    """The gap that grows most beyond chance, if any."""
    gaps = gaps[gaps["direction"] > 0]
    if gaps.empty:
        return ""
    worst = gaps.iloc[int((gaps["gap"] - gaps["start_gap"]).argmax())]
    name = f"{SCORE_LABELS[worst['score']].lower()} gap by {worst['attribute']}"
    way = f"from {words.points(worst['start_gap'])} to {words.points(worst['gap'])} points"
    if len(gaps) > 1:
        return f"Of the gaps that grow beyond chance, the {name} grows most: {way}."
    return f"The {name} grows beyond chance: {way}."


def outside_other_gaps(sweep: "Sweep") -> list[str]:
    """Each rate is among other people, so each gap may leave out other groups."""
    card, rates_without = sweep.scorecard, defaultdict[tuple[str, ...], list[str]](list)
    for name in SCORES:
        if name in RATES and not RATES[name].mirror_of:
            small = np.setdiff1d(np.flatnonzero(card.compared), card.judged(name))
            rates_without[tuple(sweep.about.groups[group] for group in small)].append(RATES[name].label.lower())
    return [
        f"Too few people to be in the gap in {', '.join(rates)}: {words.in_a_list(groups, _MOST_NAMED)}."
        for groups, rates in rates_without.items()
        if groups
    ]
