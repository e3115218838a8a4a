"""The few things that matter most, in plain sentences."""

from dataclasses import dataclass

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.groups import SMALL_GROUP, group_rates, rate_names
from fairlib.analysis.proxies import find_proxies
from fairlib.analysis.verdicts import TOO_FEW, best_supported
from fairlib.data.dataset import Dataset
from fairlib.data.labels import UNKNOWN
from fairlib.errors import listed
from fairlib.report import words
from fairlib.report.chapters import impact, model, proxies, rates, strata, subgroups
from fairlib.report.notes import sample_notes

_WORTH_NAMING = 0.02  # a proxy's score
_MOST_FINDINGS = 5


@dataclass(frozen=True)
class Finding:
    heading: str
    sentence: str
    chapter: str  # where to read more


def main_findings(data: Dataset) -> list[Finding]:
    """Up to five: the largest supported gap first, and what could not be judged last."""
    data = data.replace(rate=None, all_columns=False)
    gaps = group_gaps(data, data.settings.reference)
    primary = gaps[gaps["rate"] == rate_names(data)[0]]
    single = primary[primary["attribute"].isin(list(data.groups))]
    leading = single if best_supported(single) is not None else primary
    heading = "The largest gap" if best_supported(leading) is not None else "No clear gap"
    found = [Finding(heading, rates.headline(data, leading), "rates")]

    if data.settings.within and len(pooled := strata.pooled_gaps(data)):
        found.append(Finding("Like for like", " ".join(strata.summary(data, pooled)).strip(), "strata"))
    sentence, below = impact.headline(data, list(data.attributes))
    found.append(Finding("Impact ratios below 0.8" if below else "Impact ratios", sentence, "impact"))
    errors = best_supported(gaps[gaps["rate"].isin(["fpr", "fnr"]) & gaps["attribute"].isin(list(data.groups))])
    errors_found = (
        [Finding("Unequal errors", words.gap_sentence(data, errors), "model")]
        if model.applies(data) and errors is not None
        else []
    )
    closing = _not_judged(data, primary.loc[primary["verdict"] == TOO_FEW, "group"].tolist())
    found += _proxy(data) + _subgroup(data) + errors_found
    if len(found) + len(closing) > _MOST_FINDINGS and errors_found:  # keep them, as part of the gap they belong with
        found[0] = Finding(found[0].heading, f"{found[0].sentence} {found.pop().sentence}", "rates")
    return found[: _MOST_FINDINGS - len(closing)] + closing


def _proxy(data: Dataset) -> list[Finding]:
    if not data.features:
        return []
    real = proxies.beyond_chance(find_proxies(data))
    if len(real) and real["score"].iloc[0] >= _WORTH_NAMING:
        return [Finding("The strongest proxy", proxies.proxy_sentence(data, real.iloc[0]), "proxies")]
    sentence = (
        f"No column or pair of columns is seen to reveal much of {listed(data.groups)}. Many together still might."
    )
    return [Finding("No strong proxy", sentence, "proxies")]


def _subgroup(data: Dataset) -> list[Finding]:
    found = subgroups.search(data)
    narrower = found[found["worse_off"] & (found["features"].map(len) > 1)]
    if narrower.empty:
        return []
    sentence = " ".join(
        [subgroups.finding_sentence(data, narrower.iloc[0]), *sample_notes(data, data.rows.at_hand().people)]
    )
    return [Finding("The worst subgroup", sentence, "subgroups")]


def _not_judged(data: Dataset, too_few: list[str]) -> list[Finding]:
    table = group_rates(data)
    unknown = table[
        (table["group"] == UNKNOWN)
        & (table["rate"] == rate_names(data)[0])
        & table["attribute"].isin(list(data.groups))
    ]
    parts = [
        f"{words.capitalised(words.people(row.total))} of unknown {row.attribute} are in no comparison by it."
        for row in unknown.itertuples()
    ]
    if too_few:
        parts.insert(
            0, f"With under {SMALL_GROUP} people on a side, there are too few to tell for {listed(too_few, 4)}."
        )
    if left_out := data.trail[0].people - data.people:
        parts.append(f"Filters and blanks leave out {words.people(left_out)} of {words.count(data.trail[0].people)}.")
    return [Finding("What could not be judged", " ".join(parts), "rates")] if parts else []
