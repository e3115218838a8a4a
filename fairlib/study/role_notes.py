"""What a reader should know about how the choices met this table."""

from collections.abc import Iterator, Mapping

from fairlib.errors import listed, quoted
from fairlib.stats.significance import z_statistic
from fairlib.study.grouping import group_cut
from fairlib.study.roles import Outcome
from fairlib.study.settings import Filter, Settings
from fairlib.table.cuts import Cut
from fairlib.table.labels import UNKNOWN, absent, fold, to_label
from fairlib.table.rows import Rows

_BEYOND_DOUBT = 3.5  # in standard errors


def backwards(rows: Rows, target: Outcome, prediction: Outcome) -> str:
    (true_negatives, false_positives, _), (false_negatives, true_positives, _), _ = rows.count(
        (target.cut,), (prediction.cut,)
    )
    positives, negatives = true_positives + false_negatives, true_negatives + false_positives
    if not z_statistic(true_positives, positives, false_positives, negatives) < -_BEYOND_DOUBT:
        return ""
    remedy = "change its positive value" if prediction.positive else "switch whether low scores are positive"
    return (
        f"{quoted(prediction.column)} runs the other way: it is positive less often where {target.rule} than "
        f"elsewhere. Every figure on it is then turned around, so {remedy}."
    )


def role_notes(rows: Rows, used: Rows, settings: Settings, target: Outcome, groups: Mapping[str, Cut]) -> Iterator[str]:
    outcomes = rows.profile(target.column)
    if target.is_amount and len(outcomes.values) == 2:
        yield (
            f"{quoted(target.column)} holds only {listed(outcomes.labels)}, and is compared by its mean. "
            "If these are codes, choose the positive value."
        )
    if target.is_log:
        yield f"{quoted(target.column)} is taken as a natural logarithm, so percentages are of the amount behind it."
    if target.cut.blank_as is not None and outcomes.blanks:
        yield f"A blank in {quoted(target.column)} counts as no."  # their number would be a total of outcomes
    if not target.is_amount and len(sides := used.tally((target.cut,)).levels) == 1:
        yield f"{target.rule} for {'everyone' if sides[0, 0] else 'nobody'}, so no gap in it can show."
    yield from undecided(used, target)
    for name, cut in groups.items():
        if blank := [key for key, level in zip(cut.keys, cut.levels, strict=False) if level == cut.blank]:
            yield f"In {quoted(name)}, {listed(blank)} counts as {UNKNOWN}."
        if cut.unknown_codes:
            yield f"In {quoted(name)}, {listed(map(to_label, cut.unknown_codes))} is taken as a code for {UNKNOWN}."
        if cut.uncompared:
            yield f"In {quoted(name)}, {listed(cut.uncompared)} is shown but not compared."
    if settings.hispanic:
        yield (
            f"People whom {quoted(settings.hispanic)} marks as Hispanic or Latino form that group, whatever the race. "
            "Everyone else keeps their race."
        )


def undecided(used: Rows, target: Outcome) -> Iterator[str]:
    """A note where several values count as no, since one such as "pending" may be no decision."""
    outcomes = used.profile(target.column)
    if target.positive and outcomes.holds == "text":
        level_of = dict(zip(target.cut.keys, target.cut.levels, strict=False))
        negative = [label for label in outcomes.commonest(30) if level_of.get(fold(label)) == 0]
        if len(negative) > 1:
            yield f"{listed(negative, 6)} all count as not positive. Filter out any that are no decision yet."


def absent_notes(rows: Rows, settings: Settings) -> Iterator[tuple[str, str]]:
    """Each column, with a note on the values that the settings name and it lacks."""
    if not settings.allow_absent:
        return
    for name in dict.fromkeys([*settings.filters, *settings.merge]):
        wanted = settings.filters.get(name, Filter())
        if named := [*wanted.keep, *wanted.drop, *settings.merge.get(name, ())]:
            profile = rows.profile(name)
            groups = group_cut(profile, settings.replace(merge={})).labels if name in settings.protected else ()
            if missing := absent(named, [*profile.labels, *groups, UNKNOWN]):
                yield name, f"The settings name {listed(missing)}, which {quoted(name)} does not hold in this table."
