"""What closing the unexplained gap would cost, and the confidential list of raises, which is in no Section."""

import math
from collections.abc import Iterator

import pandas as pd

from fairlib.analysis.adjusted import adjusted_gaps
from fairlib.analysis.controls import control_names
from fairlib.analysis.group_model import group_model, reference_for
from fairlib.analysis.pay_reference import pay_reference
from fairlib.analysis.raises import main_recipient, pay_raises, people_doubled, raise_costs, share_of_payroll
from fairlib.analysis.verdicts import CLEAR, UNCLEAR
from fairlib.errors import plainly
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.group_words import people_of
from fairlib.render.hiding import blanked, hidden_notes, too_few
from fairlib.render.section import Section
from fairlib.render.tables import HIDDEN, Columns, column
from fairlib.study.dataset import Dataset
from fairlib.topics.adjusted import cautions
from fairlib.topics.waterfall import share_of_the_mean

CONFIDENTIAL = "Confidential: one person's pay"
_NOTICEABLE = 0.0005  # a gap that shows at one decimal
_NO_SUM = "Each protected column's raises stand alone. One person can be on two lists, so add neither lists nor costs."


def whole_cost(data: Dataset, attribute: str) -> float:
    """NaN where it is the raises of a few people."""
    last = _steps(data, attribute).groupby("group").tail(1)
    return last.loc[~last[HIDDEN], "budget"].max()


def _steps(data: Dataset, attribute: str, budget: float | None = None) -> pd.DataFrame:
    table = raise_costs(data, attribute, budget=budget).drop(columns="cost")
    if budget is None and len(table):
        table = table[table["budget"].isin(_far_enough_apart(table, data.min_cell))]
    people = data.headcounts(attribute)
    fewest = pd.concat([table["group"].map(people), table["reference"].map(people)], axis=1).min(axis=1)
    table = table.assign(left=0 - table["percent"] / 100)  # a plain minus would export a closed gap as −0
    hidden = too_few(data, fewest) | too_few(data, table["raised"])
    # A budget that raises nobody in the rows that are shown is the sum of the hidden raises.
    raised_in_view = table["raised"].mask(hidden, 0).groupby(table["budget"]).transform("sum")
    hidden |= (table["budget"] > 0) & (raised_in_view == 0)
    return blanked(table, hidden, keep=() if hidden[table["budget"] == table["budget"].max()].all() else ("budget",))


def _far_enough_apart(table: pd.DataFrame, fewest: int) -> list[float]:
    """The budgets to show. The curve's slope gives the pay of all who are raised, so no step may add only a few."""
    raised = table.pivot(index="budget", columns="group", values="raised")
    raised = raised.loc[:, raised.max() >= fewest]  # the other groups' rows are hidden
    kept = [raised.index[0]]
    for budget in raised.index[1:-1]:
        between = abs(raised.loc[[kept[-1], raised.index[-1]]] - raised.loc[budget]).to_numpy()
        if not ((between > 0) & (between < fewest)).any():
            kept.append(budget)
    return [*kept, raised.index[-1]]


def cost_section(data: Dataset, attribute: str) -> Section:
    controls, reference = control_names(data, None), pay_reference(data, attribute)
    model = group_model(
        data.without_prediction(), attribute, reference, controls, not data.target.is_log, data.settings.linear
    )
    table, whole = _steps(data, attribute), whole_cost(data, attribute)
    chart = None
    if whole > 0:
        shown = table[~table[HIDDEN]]
        groups = shown["group"].unique()[: len(charts.PALETTE)].tolist()
        lines = []
        for group, colour in zip(groups, group_colours(data, attribute, groups, distinct=True), strict=True):
            own = shown[shown["group"] == group]
            lines.append(charts.dots(group, own["budget"], charts.Series(group, own["left"], colour), True, 6))
        chart = charts.scatter(lines, "Budget for raises", "Unexplained gap left", x_percent=False)
    columns: Columns = {
        "Budget": column("budget", lambda budget: words.amount(budget) if budget else "0"),
        "Group": "group",
        "Gap left": column("left", words.percent),
        "People raised": column("raised", words.count),
    }
    notes = [
        f"Held fixed: {words.in_a_list(controls, 12)}.",
        f"Costs are in the units of {plainly(data.target.column)} and for the same period, with no taxes.",
        "Raises go first to those furthest below their expected pay, and lower nobody's.",
        *([_NO_SUM] if len(data.groups) > 1 else []),
        *hidden_notes(data, table),
    ]
    sentence = _sentence(data, attribute, whole)
    title = f"Cost of closing the unexplained gap by {attribute}"
    return Section(title, sentence, table, columns, model.sample.people, chart, notes, _large_raises(data, attribute))


def _large_raises(data: Dataset, attribute: str) -> str:
    doubled = people_doubled(data, attribute)
    if doubled < data.min_cell:
        return ""
    return (
        f"Closing the whole gap would more than double the pay of {words.people(doubled)}. Pay so far below "
        "what is expected may have a cause that is not held fixed, such as part of a year: "
        "check who they are before quoting this cost."
    )


def _sentence(data: Dataset, attribute: str, whole: float) -> str:
    if pd.isna(whole):
        return "No cost can be shown: it takes a gap that can be estimated, and raises for more than a few people."
    against = data.without_prediction().replace(reference={attribute: pay_reference(data, attribute)})
    gaps = adjusted_gaps(against, log=True, attributes=[attribute]).set_index("group", drop=False)
    people, steps = data.headcounts(attribute), _steps(data, attribute)
    last = steps[(steps["budget"] == whole) & ~steps[HIDDEN]]
    named = last[last["raised"] > 0] if whole else last
    group = max(named["group"], key=people.__getitem__)
    gap = gaps.loc[group]
    doubt = {CLEAR: "", UNCLEAR: ", which chance could explain"}.get(gap["verdict"], f": {gap['verdict'].lower()}")
    sentence = (
        f"Like for like, {words.group_name(gap)} are typically paid {_less_or_more(gap['percent'] / 100)} than "
        f"{words.reference_name(gap)}{_interval(gap)}{doubt}."
    )
    remarks = [*_why_it_differs(data, against, gap), *cautions(against.replace(log=True), gap)]
    if not whole:
        return " ".join([sentence, "No raises are called for.", *remarks])
    which = "that gap" if len(gaps) == 1 else "the gaps of the lower-paid groups"
    closes_all = whole == steps["budget"].max()
    whose = _who_gets_most(data, attribute) if closes_all else ""
    sentence += f" Closing {which} would cost {words.amount(whole)}{whose}."
    if closes_all:
        sentence += f" That is {words.percent(share_of_payroll(data, attribute))} of all pay in the model."
    if (left := last.loc[last["group"] == group, "left"].abs().max()) >= _NOTICEABLE:
        sentence += f" It leaves a gap of {words.percent(left)}, since nobody is raised past their expected pay."
    if data.settings.weight:
        sentence += " That is for as many people as the table holds, in the weighted mix, not for the whole population."
    if data.settings.cluster:
        sentence += " The cost is summed over all rows, so a person who is listed again counts again."
    budget = data.settings.budget
    if budget is not None and budget < whole:
        for row in _steps(data, attribute, budget).query("group == @group and not hidden").itertuples():
            sentence += (
                f" A budget of {words.count(budget)} would leave that gap at {words.percent(abs(row.left))}, with "
                f"raises for {words.people(row.raised)}."
            )
    return " ".join([sentence, *remarks])


def _who_gets_most(data: Dataset, attribute: str) -> str:
    group, share = main_recipient(data, attribute)
    if data.headcounts(attribute)[group] < data.min_cell:
        return ""
    return f", {'in raises' if share == 1 else 'the largest part in raises'} for {people_of(attribute, group)}"


def _interval(gap: pd.Series) -> str:
    if pd.isna(gap["percent_low"]):
        return ""
    nearer, farther = sorted([gap["percent_low"] / 100, gap["percent_high"] / 100], key=abs)
    return f" (95% interval {_less_or_more(nearer)} to {_less_or_more(farther)})"


def _less_or_more(share: float) -> str:
    return f"{words.percent(abs(share))} {'less' if share < 0 else 'more'}"


def _why_it_differs(data: Dataset, against: Dataset, gap: pd.Series) -> Iterator[str]:
    """Raises always work in logarithms, from the pay reference. The like-for-like page need not."""
    attribute, elsewhere = gap["attribute"], "Under Like for like"
    if data.predicts_amount:
        yield f"{elsewhere}, the gap is in predicted pay instead, so its figure differs."
    elif (reference := reference_for(data, attribute)) != gap["reference"]:
        yield f"{elsewhere}, gaps are measured from {people_of(attribute, str(reference))} instead, so they differ."
        if not (data.settings.log or data.target.is_log):
            yield "They also compare ordinary means there, and geometric means here."
    elif not (data.settings.log or data.target.is_log):
        gaps = adjusted_gaps(against, attributes=[attribute]).set_index("group", drop=False)
        in_means = gaps.loc[gap["group"]]
        share = share_of_the_mean(against, in_means)
        size = "is an amount" if math.isnan(share) else f"is {words.percent(abs(share))}"
        if in_means["verdict"] != gap["verdict"]:
            size += f": {in_means['verdict'].lower()}"
        yield (
            "The gap here compares geometric means, since raises are worked out in percent. "
            f"{elsewhere}, the gap compares ordinary means, and {size}. The raises need not close that one."
        )


def raise_list(data: Dataset, attribute: str) -> pd.DataFrame:
    """Those who get a raise, each beside the table's ID columns. Nobody is set aside from a list that pays people."""
    data = data.with_everyone()
    raises = pay_raises(data, attribute=attribute).round(2)
    raises = raises[raises["raise"] > 0]
    whole, ids = data.source.rows.at_hand(), {}
    for name in (name for name, kind in data.kinds.items() if kind == "id"):
        codes, labels = whole.column(name).take(raises["row"].to_numpy()).coded()
        ids[f"ID: {name}"] = [labels[code] if code >= 0 else "" for code in codes]
    return raises.assign(**ids, handling=CONFIDENTIAL)[[*ids, *raises, "handling"]]
