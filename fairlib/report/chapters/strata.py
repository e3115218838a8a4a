"""Like-for-like gaps, within the strata of a column such as job or department."""

from typing import Any

import pandas as pd

from fairlib.analysis.gaps import group_gaps, strata_cut, strata_rates
from fairlib.analysis.groups import known
from fairlib.analysis.verdicts import CLEAR, best_supported, both_large
from fairlib.data.dataset import Dataset
from fairlib.errors import InputError, quoted
from fairlib.report import charts, words
from fairlib.report.chapters.rates import chosen_rate, part, rate_series
from fairlib.report.section import Section
from fairlib.report.tables import Columns, column, gap_columns, rate_columns, readable
from fairlib.stats.rates import MEAN
from fairlib.stats.significance import ALPHA

METHOD = (
    "Gaps are pooled over the strata that hold both groups, with Mantel and Haenszel's weights and their test, "
    "continuity-corrected. The Breslow–Day test, with Tarone's correction, asks whether the strata agree; for means, "
    "a test on each stratum's t statistic does. A gap that a column explains may still come from how people were "
    "sorted into its strata."
)
_MOST_STRATA, _MOST_GROUPS = 12, 4
_MISLEADS = "Quoting the overall gap alone would mislead."
_STILL_OPEN = "Why they are spread that way is a separate question."


def chapter(data: Dataset) -> list[Section]:
    return [section for attribute in data.attributes for section in like_for_like(data, attribute)]


def pooled_gaps(data: Dataset) -> pd.DataFrame:
    """The pooled gaps in the rate in view, with the overall gaps beside them."""
    if data.settings.within is None:
        raise InputError("Choose a column to compare within, such as job or department.")
    keys = ["attribute", "group", "reference", "rate"]
    pooled, overall = (group_gaps(data, within=within) for within in (data.settings.within, None))
    overall = overall.set_index(keys)[["difference", "low", "high", "ratio", "verdict"]].add_prefix("overall_")
    return pooled[pooled["rate"] == chosen_rate(data)].join(overall, on=keys)


def like_for_like(data: Dataset, attribute: str) -> list[Section]:
    within, rate = str(data.settings.within), chosen_rate(data)
    gaps = part(pooled_gaps(data), attribute, rate)
    if gaps.empty:
        return []
    write, unit = words.gap_format(rate)
    columns: Columns = {
        "Group": "group",
        "Against": "reference",
        "People compared": lambda row: f"{words.count(row['total'])} and {words.count(row['reference_total'])}",
        f"Overall gap{' in points' if unit else ''}": column("overall_difference", write),
        **{name.replace("Gap", "Pooled gap"): how for name, how in gap_columns(rate).items()},
        "p that strata agree": column("p_strata_agree", words.p_value),
    }
    sentence, warning = summary(data, gaps)
    disagreeing = gaps[gaps["p_strata_agree"] < ALPHA / len(gaps)]
    notes = [
        f"The strata do not show the same gap for {quoted(row.group)} ({words.p_is(row.p_strata_agree)}), "
        "so read each one."
        for row in disagreeing.head(3).itertuples()
    ]
    pooled = Section(
        f"Gaps by {attribute} within {within}", sentence, gaps, readable(gaps, columns), None, notes, warning
    )
    return [pooled, _each_stratum(data, attribute, within, rate)]


def summary(data: Dataset, gaps: pd.DataFrame) -> tuple[str, str]:
    """A sentence, and a warning where the pooled and overall gaps disagree."""
    within, gaps = quoted(data.settings.within), gaps.dropna(subset="difference")
    if gaps.empty:
        return f"No value of {within} holds both a group and its reference, so like cannot be compared with like.", ""
    single = gaps[gaps["attribute"].isin(list(data.groups))]  # plainer than an intersection, so these lead if clear
    if (single[["verdict", "overall_verdict"]] == CLEAR).any(axis=None):
        gaps = single
    opposite = gaps["difference"] * gaps["overall_difference"] < 0
    turned = gaps[opposite & (gaps["verdict"] == CLEAR)]
    gone = gaps[opposite & (gaps["overall_verdict"] == CLEAR)]
    shrunk = gaps[
        (gaps["overall_verdict"] == CLEAR) & (gaps["difference"].abs() < gaps["overall_difference"].abs() / 2)
    ]
    hidden = gaps[(gaps["verdict"] == CLEAR) & (gaps["overall_difference"].abs() < gaps["difference"].abs() / 2)]
    for rows, warning in (
        (turned, f"The gap turns around within {within} (Simpson's paradox). {_MISLEADS}"),
        (
            gone,
            f"The overall gap does not hold within {within}, as in Simpson's paradox: what is left points the other "
            f"way, though chance could explain that. {_MISLEADS}",
        ),
        (shrunk, f"Most of the overall gap comes from how the groups are spread over {within}. {_STILL_OPEN}"),
        (hidden, f"The overall figures hide a gap that shows within {within}."),
    ):
        if len(rows):
            return _sentence(data, rows.loc[rows["total"].idxmax()]), warning
    best = best_supported(gaps)
    if best is None:
        large = gaps[both_large(gaps)] if both_large(gaps).any() else gaps
        best = large.loc[large["difference"].abs().idxmax()]
    return _sentence(data, best), ""


def _sentence(data: Dataset, gap: Any) -> str:
    overall = {"rate": gap["rate"]} | {name: gap[f"overall_{name}"] for name in ("difference", "low", "high", "ratio")}
    within = str(data.settings.within)
    same = quoted(within) if strata_cut(data, within).edges is None else f"band of {quoted(within)}"
    return (
        f"Overall, {words.rate_phrase(data, gap['rate'])} is {words.gap_size(overall)} for {words.group_name(gap)} "
        f"than for {quoted(gap['reference'])}. Within the same {same} it is "
        f"{words.gap_size(gap)}: {gap['verdict'].lower()}."
    )


def _each_stratum(data: Dataset, attribute: str, within: str, rate: str) -> Section:
    rates = part(strata_rates(data, within), attribute, rate)

    def largest(rows: pd.DataFrame, name: str, most: int) -> list[str]:
        sizes = rows.groupby(name, sort=False)["total"].sum()
        return sizes.index[sizes.index.isin(sizes.nlargest(most).index)].tolist()

    strata, groups = (
        largest(rates, "stratum", _MOST_STRATA),
        largest(rates[known(rates["group"])], "group", _MOST_GROUPS),
    )
    series = [
        rate_series(
            group,
            rates[rates["group"] == group].set_index("stratum").reindex(strata).fillna({"total": 0}),
            colour,
            words.value_format(rate),
        )
        for group, colour in zip(groups, charts.group_colours(data, attribute, groups, distinct=True), strict=True)
    ]
    some_left_out = not (rates["stratum"].isin(strata) & rates["group"].isin(groups)).all()
    return Section(
        f"{words.rate_label(rate)} by {attribute} in each {within}",
        f"{words.capitalised(words.rate_phrase(data, rate))}, for each group in each {quoted(within)}.",
        rates,
        readable(rates, {"Stratum": "stratum", "Group": "group", **rate_columns(rate)}),
        charts.bars(strata, series, words.rate_label(rate), percent=rate != MEAN),
        ["The chart shows the largest known groups and strata; the table has all."] * some_left_out,
    )
