"""Like-for-like gaps, within the strata of a column such as job or department."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairlib.analysis.gaps import gaps_in_each, group_gaps, reverses_somewhere, strata_rates
from fairlib.analysis.groups import count_groups, outcomes_of
from fairlib.analysis.split_cuts import strata_cut
from fairlib.analysis.verdicts import AVERAGED, CLEAR, TOO_FEW, UNCLEAR, best_supported, both_large
from fairlib.errors import InputError, choose, plainly, quoted
from fairlib.render import charts, words
from fairlib.render.colours import group_colours
from fairlib.render.glance import Glance, gap_left
from fairlib.render.hiding import HIDDEN_VERDICT, blanked, hidden_cells, hidden_notes, hide
from fairlib.render.joint_hiding import POOLED, POOLED_RATIO
from fairlib.render.notes import people_by_rate, people_in
from fairlib.render.section import Finding, Section
from fairlib.render.tables import HIDDEN, Columns, Field, column, gap_columns, interval, rate_columns
from fairlib.stats.significance import ALPHA
from fairlib.stats.statistics import STATISTICS
from fairlib.study.dataset import Dataset
from fairlib.study.few import as_shown
from fairlib.study.people import People
from fairlib.topics import splits
from fairlib.topics.rates import chosen_rate, part, rate_and_gaps, rate_series
from fairlib.topics.topic import Command, Topic, people_of

METHOD = (
    "Gaps are pooled over the strata that hold both groups, with Mantel and Haenszel's weights: shares get their "
    "test, and means Welch's. People with no value are in no stratum. Inside a band of a number, that number's own "
    "slope is taken out. The Breslow–Day test asks whether the larger strata agree; for means, a test on each "
    "stratum's t statistic does. A gap that a column explains may still come from how people were sorted into its "
    "strata."
)
_MOST_STRATA, _MOST_GROUPS, _MOST_DISAGREEING = 12, 4, 3
_GATE_DIGITS = 12  # so that rounding cannot put a gap of exactly the limit over it
_MOST = 0.5  # "most" of a gap, or of a group
_MISLEADS = "Quoting the overall gap alone would mislead."
_STILL_OPEN = "Why they are spread that way is a separate question."
_BESIDE_THE_GAP = ("ratio", "standardised", "odds_ratio", "odds_low", "odds_high")
_POOLED_FIGURES = ("difference", "low", "high", "ratio", "odds_ratio", "p_strata_agree")
_SMALL_FIGURE = 0.01
_OVERALL = ("difference", "low", "high", "ratio", "verdict")


def chapter(data: Dataset) -> list[Section]:
    return [section for attribute in data.attributes for section in like_for_like(data, attribute)]


def pooled_gaps(data: Dataset) -> pd.DataFrame:
    """The pooled gaps in the rate in view, with the overall gaps beside them and small cells hidden.

    `people` is everyone in the two groups. `speaks_for_most` says whether most of each could be compared.
    """
    if data.settings.within is None:
        raise InputError("Choose a column to compare within, such as job or department.")
    keys, rate = ["attribute", "group", "reference", "rate"], chosen_rate(data)
    pooled, overall = (group_gaps(data, within=within) for within in (data.settings.within, None))
    overall = overall.set_index(keys)[[*_OVERALL, "total", "reference_total"]].add_prefix("overall_")
    gaps = pooled[pooled["rate"] == rate].join(overall, on=keys)
    group, reference = gaps.pop("overall_total"), gaps.pop("overall_reference_total")
    speaks_for_most = (gaps["total"] > _MOST * group) & (gaps["reference_total"] > _MOST * reference)
    gaps = hide(data, gaps)
    hidden = (
        hidden_cells(data, rate, strata_cut(data, data.settings.within), False) if data.settings.min_cell > 1 else {}
    )
    telling = [(row.attribute, row.group, POOLED) in hidden for row in gaps.itertuples()]
    gaps = blanked(gaps, gaps[HIDDEN] | np.array(telling, bool), _kept(rate))
    ratio_tells = [(row.attribute, row.group, POOLED_RATIO) in hidden for row in gaps.itertuples()]
    gaps.loc[ratio_tells, gaps.columns.intersection(_BESIDE_THE_GAP)] = np.nan
    if not STATISTICS[rate].is_amount and any(len(key) > 2 for key in hidden):
        gaps = gaps.assign(**{name: gaps[name].map(_as_printed) for name in _POOLED_FIGURES})
    return gaps.assign(
        overall_verdict=gaps["overall_verdict"].mask(gaps["verdict"] == HIDDEN_VERDICT, HIDDEN_VERDICT),
        people=(group + reference).where(gaps["total"].notna()),
        speaks_for_most=speaks_for_most,
    )


def _as_printed(figure: float) -> float:
    """With ten digits, only one set of whole numbers in the hidden strata would fit a pooled figure."""
    return round(figure, 3) if abs(figure) >= _SMALL_FIGURE else float(f"{figure:.2g}")


def like_for_like(data: Dataset, attribute: str) -> list[Section]:
    within, rate = str(data.settings.within), chosen_rate(data)
    gaps = part(pooled_gaps(data), attribute, rate)
    if gaps.empty:
        return []
    write, unit = words.gap_format(rate)
    group, reference = (column(name, words.count) for name in ("total", "reference_total"))
    columns: Columns = {
        "Group": "group",
        "Against": "reference",
        "People compared": Field(
            lambda row: f"{group.text(row)} and {reference.text(row)}",
            {": group": group.plain[""], ": against": reference.plain[""]},
        ),
        f"Overall gap{' in points' if unit else ''}": column("overall_difference", write),
        **{name.replace("Gap", "Pooled gap"): how for name, how in gap_columns(rate).items()},
        "p that strata agree": column("p_strata_agree", words.p_value),
    }
    sentence, warning = summary(data, gaps)
    in_a_stratum, in_a_gap = _people(data, attribute, rate, gaps["reference"].iloc[0])
    notes = _disagreements(data, gaps) + hidden_notes(data, gaps)
    if (gaps["difference"].notna() & gaps["ratio"].isna()).any():
        notes.append("A ratio is left blank where it is undefined, or where it would give away a hidden figure.")
    title = f"Gaps by {attribute} within {within}"
    pooled = Section(title, sentence, gaps, columns, in_a_gap, notes=notes, warning=warning)
    return [pooled, _each_stratum(data, attribute, rate, gaps["reference"].iloc[0], in_a_stratum)]


def _people(data: Dataset, attribute: str, rate: str, reference: str) -> tuple[People, People]:
    """Who is behind the figures of each stratum, and who is behind the pooled gaps."""
    within = str(data.settings.within)
    strata = strata_cut(data, within)
    counts = next(counts for counts in count_groups(data, strata) if counts.attribute == attribute)
    counted = counts.counted(rate)
    placed = counted[:, : strata.blank]
    people = people_in(data, attribute, rate).without(counted[:, strata.blank].sum(), f"with no known {quoted(within)}")
    people = replace(people, not_compared=())
    people = people.apart(placed[~counts.known].sum(), f"whose {attribute} is unknown or set aside")
    is_reference = counts.groups == reference
    of_reference, of_others = placed[is_reference].sum(axis=0), placed[counts.known & ~is_reference].sum(axis=0)
    unmatched = of_reference[of_others == 0].sum() + of_others[of_reference == 0].sum()
    return people, people.apart(unmatched, f"with nobody to compare with in the same {_stratum(data)}")


def _disagreements(data: Dataset, gaps: pd.DataFrame) -> list[str]:
    """Corrected for every gap in the chapter. For shares the test is of odds, which can differ where points do not."""
    tests = max(pooled_gaps(data)["p_strata_agree"].count(), 1)
    disagreeing = gaps[gaps["p_strata_agree"] < ALPHA / tests].head(_MOST_DISAGREEING)
    compared = "gap" if STATISTICS[chosen_rate(data)].is_amount else "odds ratio"
    return [
        f"The strata do not show the same {compared} for {words.group_name(row)} "
        f"({words.p_is(row['p_strata_agree'])}), so read each one."
        for row in disagreeing.to_dict("records")
    ]


def summary(data: Dataset, gaps: pd.DataFrame) -> tuple[str, str]:
    """A sentence on some `pooled_gaps`, and a warning where the evidence shows that pooled and overall gaps differ."""
    shown = _leading(data, gaps)
    if shown.empty:
        return _nothing_shown(data, gaps), ""
    by_size = shown.sort_values("total", ascending=False, kind="stable")
    clear = best_supported(shown)
    for _, gap in by_size.iterrows():
        if warning := _warning(data, gap):
            if len(shown) > 1:  # it need not hold for the other groups
                warning = f"For {words.group_name(gap)}: {warning[0].lower()}{warning[1:]}"
            also = "" if clear is None or gap["verdict"] == CLEAR else f" {_sentence(data, clear)}"
            return _sentence(data, gap) + also, warning
    return _sentence(data, by_size.iloc[0] if clear is None else clear), ""


def _leading(data: Dataset, gaps: pd.DataFrame) -> pd.DataFrame:
    shown = gaps[~gaps[HIDDEN]].dropna(subset="difference")
    single = shown[shown["attribute"].isin(list(data.groups))]  # plainer than an intersection, so these lead
    if len(single) and ((single["verdict"] == CLEAR).any() or not (shown["verdict"] == CLEAR).any()):
        return single
    return shown


def _glance(data: Dataset, gaps: pd.DataFrame) -> Glance | None:
    """Nothing for a gap that rests on a minority of the people, or where a clear one is hidden."""
    shown = _leading(data, gaps)
    gap = best_supported(shown)
    if gap is None and len(shown) and not words.hidden_but_clear(gaps):
        gap = shown.sort_values("total", ascending=False, kind="stable").iloc[0]
    if gap is None or not gap["speaks_for_most"] or pd.isna(gap["overall_difference"]):
        return None
    left = {"value": gap["difference"], "low": gap["low"], "high": gap["high"]}
    return gap_left(gap, gap["overall_difference"], left, *words.gap_format(gap["rate"]))


def _nothing_shown(data: Dataset, gaps: pd.DataFrame) -> str:
    stratum = _stratum(data)
    if (gaps["total"] == 0).all():
        return f"No {stratum} holds both a group and its reference, so like cannot be compared with like."
    gap = gaps.sort_values("total", ascending=False, kind="stable").iloc[0]
    if gap["verdict"] != HIDDEN_VERDICT:
        reason = "as they would give away the figures of a few people"
        return f"The gaps within the same {stratum} are hidden, {reason}.{words.hidden_but_clear(gaps)}"
    return (
        f"There are too few to tell whether {words.group_name(gap)} differ from {words.reference_name(gap)} "
        f"within the same {stratum}.{_coverage(gap)}"
    )


def _warning(data: Dataset, gap: Any) -> str:
    """Each claim is made only if the whole of an interval supports it, and most of both groups were compared."""
    if not (gap["speaks_for_most"] and both_large(gap)):
        return ""
    within = plainly(data.settings.within)
    overall, pooled = gap["overall_difference"], gap["difference"]
    if gap["overall_verdict"] == CLEAR:
        if gap["verdict"] == CLEAR and overall * pooled < 0:
            return f"The gap turns around within {within} (Simpson's paradox). {_MISLEADS}"
        if _farthest(gap["low"], gap["high"], overall) < _MOST * abs(overall):
            explained = f"Most of the overall gap comes from how the groups are spread over {within}. {_STILL_OPEN}"
            if gap["verdict"] == CLEAR:
                return explained
            return f"No clear gap remains within {within}{_reversal(data, gap)}. {explained}"
    overall_at_most = _farthest(gap["overall_low"], gap["overall_high"], pooled)
    if gap["verdict"] == CLEAR and overall_at_most < abs(pooled) and overall / pooled < _MOST:
        return f"The overall figures hide a gap that shows within {within}."
    return ""


def _farthest(low: float, high: float, direction: float) -> float:
    """How far an interval reaches on the side of zero that `direction` is on."""
    return high if direction > 0 else -low


def _reversal(data: Dataset, gap: Any) -> str:
    within = str(data.settings.within)
    if gap["difference"] * gap["overall_difference"] >= 0 or strata_cut(data, within).edges is not None:
        return ""
    if not reverses_somewhere(data, within, _overall(gap)):
        return ""
    return ", and in at least one it clearly points the other way (Simpson's paradox)"


def _overall(gap: Any) -> dict[str, Any]:
    return dict(gap) | {name: gap[f"overall_{name}"] for name in _OVERALL}


def _sentence(data: Dataset, gap: Any) -> str:
    overall = _overall(gap)
    than = "as" if overall["difference"] == 0 else "than"
    doubt = f": {overall['verdict'].lower()}" if overall["verdict"] in (UNCLEAR, TOO_FEW) else ""
    if doubt and overall["low"] * overall["high"] > 0:
        doubt += " once this audit's other comparisons are allowed for"
    verdict = f": {gap['verdict'].lower()}."
    if gap["verdict"] == AVERAGED:
        verdict = ". Each row is an average of several people, so neither gap can be tested."
    elif gap["verdict"] != CLEAR and gap["p_value"] < ALPHA:
        verdict += f" {words.only_alone(gap['p_adjusted'])}"
    return (
        f"Overall, {words.rate_phrase(data, gap['rate'])} is {_size(overall)} for {words.group_name(gap)} "
        f"{than} for {words.reference_name(gap)}{doubt}. Within the same {_stratum(data)} it is "
        f"{_size(gap)}{verdict}{_coverage(gap)}"
    )


def _size(gap: Any) -> str:
    return "the same" if gap["difference"] == 0 else words.gap_size(gap)


def _coverage(gap: Any) -> str:
    compared = gap["total"] + gap["reference_total"]
    if np.isnan(compared) or compared == gap["people"]:
        return ""
    return (
        f" That rests on {'' if gap['speaks_for_most'] else 'only '}{words.count(compared)} of the "
        f"{words.count(gap['people'])} people in the two groups; {words.count(gap['people'] - compared)} could not "
        "be compared."
    )


def _stratum(data: Dataset) -> str:
    within = str(data.settings.within)
    return plainly(within) if strata_cut(data, within).edges is None else f"band of {plainly(within)}"


def _each_stratum(data: Dataset, attribute: str, rate: str, reference: str, people: People) -> Section:
    within = str(data.settings.within)
    rates = hide(data, part(strata_rates(data, within), attribute, rate), strata=strata_cut(data, within))
    rates = _with_gaps(data, rates, attribute, rate, reference)
    write, unit = words.gap_format(rate)
    columns: Columns = {
        "Stratum": "stratum",
        "Group": "group",
        **rate_columns(rate),
        f"Gap{' in points' if unit else ''}": column("difference", write),
        "Gap's interval": interval(write, "difference_"),
        "Evidence": "verdict",
    }
    chartable = rates[rates["compared"] & rates["value"].notna()]
    strata, groups = _largest(chartable, "stratum", _MOST_STRATA), _largest(chartable, "group", _MOST_GROUPS)
    series = [
        rate_series(
            group,
            rates[rates["group"] == group].set_index("stratum").reindex(strata),
            colour,
            words.value_format(rate),
        )
        for group, colour in zip(groups, group_colours(data, attribute, groups, distinct=True), strict=True)
    ]
    chart = (
        charts.bars(strata, series, words.rate_label(rate), percent=not STATISTICS[rate].is_amount) if series else None
    )
    notes = hidden_notes(data, rates)
    if chart and not (rates["stratum"].isin(strata) & rates["group"].isin(groups)).all():
        notes.append("The chart shows the largest known groups and strata; the table has all.")
    return Section(
        f"{words.rate_label(rate)} by {attribute} in each {within}",
        f"{words.capitalised(words.rate_phrase(data, rate))}, for each group in each {_stratum(data)}, "
        f"and its gap to {words.people_of(attribute, reference)} there. The evidence allows for testing every one.",
        rates,
        columns,
        people,
        chart,
        notes,
    )


def _with_gaps(data: Dataset, rates: pd.DataFrame, attribute: str, rate: str, reference: str) -> pd.DataFrame:
    strata = strata_cut(data, str(data.settings.within))
    gaps = part(gaps_in_each(data, strata, ((attribute, reference),), (rate,)), attribute, rate)
    gaps = hide(data, gaps[gaps["reference_total"] > 0].rename(columns={"by": "stratum"}), strata=strata)
    gaps = gaps.set_index(["stratum", "group"])[["difference", "low", "high", "verdict"]]
    return rates.join(
        gaps.rename(columns={"low": "difference_low", "high": "difference_high"}), on=["stratum", "group"]
    )


def _kept(rate: str) -> list[str]:
    return ["total", "reference_total", "strata"] if STATISTICS[rate].among_everyone else []


def _largest(rates: pd.DataFrame, name: str, most: int) -> list[str]:
    """In the table's order."""
    sizes = rates.groupby(name, sort=False)["total"].sum()
    return sizes.index[sizes.index.isin(sizes.nlargest(most).index)].tolist()


def findings(data: Dataset) -> list[Finding]:
    gaps = pooled_gaps(data)
    if gaps.empty or data.settings.controls:  # controls give the fuller answer
        return []
    people = data.people_with(*outcomes_of(data, chosen_rate(data)))
    sentence = " ".join(summary(data, gaps)).strip()
    return [
        Finding(f"Like for like, within {data.settings.within}", sentence, "strata", people, glance=_glance(data, gaps))
    ]


def _gaps(data: Dataset) -> pd.DataFrame:
    return group_gaps(data, within=data.settings.within, by=data.settings.by, every=data.settings.every)


def over_the_line(data: Dataset, limits: Mapping[str, float]) -> list[str]:
    """A gate's reasons to fail. It judges every gap, but quotes no figure that the tables hide."""
    in_view = as_shown(data)
    table, shown, reasons = _gaps(data), _gaps(in_view), []
    for rate, limit in limits.items():
        choose("rate here", rate, dict.fromkeys(data.statistics))
        gaps = table[table["rate"] == rate].dropna(subset="difference")
        if gaps.empty:
            raise InputError(
                f"No gap in {rate} is defined, so the gate can judge nothing. It takes two compared groups."
            )
        failing = _wider(gaps, limit)
        wider = _wider(splits.hidden(in_view, shown[shown["rate"] == rate]), limit)
        wider = wider[splits.among(wider, failing)]
        for row in wider.to_dict("records"):
            place = f" in {row['by']}" if "by" in row else ""
            sides = f"{row['attribute']} = {row['group']} against {row['reference']}{place}"
            reasons.append(f"Over {limit:g} in {rate}: {sides}, at {row['difference']:.4f}")
        if len(wider) < len(failing):
            reasons.append(
                f"Over {limit:g} in {rate}: one or more gaps whose figures are hidden; --min-cell 1 shows them."
            )
    return reasons


def _wider(gaps: pd.DataFrame, limit: float) -> pd.DataFrame:
    return gaps[gaps["difference"].abs().round(_GATE_DIGITS) > limit]


def _printed(data: Dataset) -> Iterator[Section]:
    rates = [chosen_rate(data)] if data.settings.rate else data.statistics
    for attribute in data.attributes:
        for rate in rates:
            if data.settings.by:
                _gaps(data)  # refuses to pool and split at once
                yield splits.gaps_by(data.replace(rate=rate), attribute)
            elif data.settings.within:
                yield from like_for_like(data.replace(rate=rate), attribute)
            else:
                yield rate_and_gaps(data, attribute, rate)[-1]


def _covers(data: Dataset) -> list[str]:
    return people_of(_printed(data)) if data.settings.within or data.settings.by else people_by_rate(data)


TOPIC = Topic(
    chapter,
    METHOD,
    lambda data: data.settings.within is not None,
    findings,
    {"gaps": Command(_gaps, _printed, _covers)},
)
