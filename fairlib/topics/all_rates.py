"""Every rate of a prediction, side by side."""

from fairlib.analysis.groups import group_rates
from fairlib.render import words
from fairlib.render.hiding import hidden_notes, hide
from fairlib.render.notes import people_in
from fairlib.render.section import Section
from fairlib.render.tables import HIDDEN, Field, column, counts, interval, stacked
from fairlib.stats.rates import PREDICTION_RATES
from fairlib.study.dataset import Dataset
from fairlib.study.people import People


def people_of_a_model(data: Dataset, attribute: str) -> People:
    """For a table that has the selection rate beside rates that need the target too."""
    predicted, judged = (people_in(data, attribute, rate) for rate in ("selection_rate", "accuracy"))
    if judged.counted == predicted.counted:
        return predicted
    return predicted.under(
        f"Rates other than the selection rate use only the {words.people(judged.counted)} with a known outcome."
    )


def all_rates(data: Dataset, attribute: str) -> Section:
    rates = group_rates(data)
    rates = hide(data, rates[rates["attribute"] == attribute])
    by_group = rates.pivot(index="group", columns="rate", values=["value", "events", "total", "low", "high", HIDDEN])
    side_by_side = by_group.set_axis([f"{rate}_{name}" for name, rate in by_group.columns], axis=1).astype(float)
    side_by_side[HIDDEN] = by_group[HIDDEN].any(axis=1)
    side_by_side = side_by_side.sort_values("selection_rate_total", ascending=False, kind="stable").reset_index()
    columns: dict[str, str | Field] = {"Group": "group"}
    for name, rate in PREDICTION_RATES.items():
        columns[rate.label] = stacked(
            {
                "": column(f"{name}_value", words.percent),
                "people": counts(f"{name}_events", f"{name}_total"),
                "95% interval": interval(prefix=f"{name}_"),
            }
        )
    parts = "the weighted rate, the counts in the table" if data.settings.weight else "the rate, its counts"
    sentence = (
        f"A prediction is right when it matches the outcome: {words.defined(data, 'target')}. "
        f"Each cell gives {parts} and its 95% interval."
    )
    title, people, notes = f"All rates by {attribute}", people_of_a_model(data, attribute), hidden_notes(data, rates)
    return Section(title, sentence, rates, columns, people, None, notes, data.backwards, layout=side_by_side)
