"""The few things that matter most, in plain sentences."""

from dataclasses import dataclass, replace

import pandas as pd

from fairlib.analysis.gaps import group_gaps
from fairlib.analysis.groups import SMALL_GROUP, group_rates, known, rate_names
from fairlib.analysis.proxies import find_proxies
from fairlib.analysis.verdicts import TOO_FEW, best_supported
from fairlib.data.dataset import Dataset
from fairlib.errors import listed
from fairlib.report import words
from fairlib.report.chapters import impact, proxies, rates, strata, subgroups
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
    gaps = group_gaps(data)
    primary = gaps[gaps["rate"] == rate_names(data)[0]]
    main, details = _gap(data, primary), _errors(data, gaps)
    if data.settings.within and len(pooled := strata.pooled_gaps(data)):
        heading = f"Like for like, within {data.settings.within}"
        details.append(Finding(heading, " ".join(strata.summary(data, pooled)).strip(), "strata"))
    sentence, below = impact.headline(data)
    if data.decision.is_mean or data.settings.adverse:
        sentence += f" {impact.favourable(data)}"
    others = [
        Finding("Impact ratios below four fifths" if below else "Impact ratios", sentence, "impact"),
        *_proxy(data),
        *_subgroup(data),
        *_not_judged(data, primary.loc[primary["verdict"] == TOO_FEW, "group"].tolist()),
    ]
    while 1 + len(details) + len(others) > _MOST_FINDINGS:  # keep them, as part of the gap they belong with
        main = replace(main, sentence=f"{main.sentence}\n{details.pop(0).sentence}")
    return [main, *details, *others]


def _gap(data: Dataset, gaps: pd.DataFrame) -> Finding:
    """A gap by one column is plainer than one by the intersection, so it leads if it is clear."""
    single = gaps[gaps["attribute"].isin(list(data.groups))]
    leading = single if best_supported(single) is not None else gaps
    gap = best_supported(leading)
    heading = "No clear gap" if gap is None else f"The main gap: {words.gap_headline(data, gap)}"
    return Finding(heading, rates.headline(data, leading), "rates")


def _errors(data: Dataset, gaps: pd.DataFrame) -> list[Finding]:
    """The error that harms the person comes first."""
    for rate in ("fpr", "fnr") if data.settings.adverse else ("fnr", "fpr"):
        single = gaps[(gaps["rate"] == rate) & gaps["attribute"].isin(list(data.groups))]
        if (gap := best_supported(single)) is not None:
            return [Finding(f"The model's errors differ by {gap['attribute']}", rates.headline(data, single), "model")]
    return []


def _proxy(data: Dataset) -> list[Finding]:
    if not data.features:
        return []
    real = proxies.beyond_chance(find_proxies(data))
    if len(real) and (best := real.iloc[0])["score"] >= _WORTH_NAMING:
        heading = f"The strongest proxy: {best['feature']}, for {best['attribute']}"
        return [Finding(heading, proxies.proxy_sentence(data, best), "proxies")]
    sentence = (
        f"No column or pair of columns is seen to reveal much of {listed(data.groups)}. Many together still might."
    )
    return [Finding("No strong proxy", sentence, "proxies")]


def _subgroup(data: Dataset) -> list[Finding]:
    found = subgroups.search(data)
    narrower = found[found["worse_off"] & (found["features"].map(len) > 1)]
    if narrower.empty:
        return []
    worst = narrower.iloc[0]
    sentence = " ".join([subgroups.finding_sentence(data, worst), *sample_notes(data, data.rows.at_hand().people)])
    return [Finding(f"The worst-off subgroup: {worst['subgroup']}", sentence, "subgroups")]


def _not_judged(data: Dataset, too_few: list[str]) -> list[Finding]:
    table = group_rates(data)
    table = table[(table["rate"] == rate_names(data)[0]) & table["attribute"].isin(list(data.groups))]
    unknown = table[~known(table["group"])]
    parts = [
        f"{words.capitalised(words.people(people))} of unknown {attribute} could not be compared by it."
        for attribute, people in unknown.groupby("attribute", sort=False)["total"].sum().items()
    ]
    if too_few:
        parts.insert(
            0, f"With under {SMALL_GROUP} people on a side, there are too few to tell for {listed(too_few, 4)}."
        )
    if left_out := data.trail[0].people - data.people:
        parts.append(f"Filters and blanks leave out {words.people(left_out)} of {words.count(data.trail[0].people)}.")
    return [Finding("What could not be judged", " ".join(parts), "rates")] if parts else []
