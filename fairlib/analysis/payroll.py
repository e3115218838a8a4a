"""The people behind the pay figures: their groups, category and amounts. An engine with very many gives a sample."""

from dataclasses import dataclass

import numpy as np

from fairlib.analysis.groups import Groups, number_groups
from fairlib.analysis.sampled import sampled_rows
from fairlib.analysis.split_cuts import strata_cut
from fairlib.errors import InputError, listed, quoted
from fairlib.stats.effective import Sampled
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.study.results import result
from fairlib.table.columns import Profile
from fairlib.table.cuts import Cut, by_test
from fairlib.table.labels import fold, is_blank_word
from fairlib.table.rows import FrameRows

of_pay = result("pay", ignoring=("budget", "controls", "log", "linear"))
AVERAGES = "Each row may be an average of several people. If all in a row have that pay, say so with same_amount."
_YES, _NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0"}


@dataclass(frozen=True)
class Payroll:
    """The arrays have an entry for each row."""

    rows: FrameRows
    people: np.ndarray
    groups: dict[str, tuple[np.ndarray, Groups]]  # by attribute
    strata: Cut | None  # of the categories
    category: np.ndarray
    pay: np.ndarray  # NaN for those who are left out of the pay figures
    has_target: np.ndarray
    variable: np.ndarray  # zero for those who received none
    in_pay: People
    in_variable: People
    sampled: Sampled | None

    @property
    def weights(self) -> np.ndarray:
        """What each row counts for in a figure."""
        return self.people if self.sampled is None else self.sampled.weights

    @property
    def categories(self) -> tuple[str, ...]:
        return self.strata.labels if self.strata else ()

    def among(self, figure: str) -> np.ndarray:
        """Which entries a figure counts."""
        if figure == "variable_share":
            return np.ones(len(self.people), bool)
        return self.variable > 0 if figure.startswith("variable") else ~np.isnan(self.pay)

    def uncompared(self, attribute: str, figure: str, fewest: int = 0) -> list[tuple[float, str]]:
        """How many of a figure's people are in no group that is compared, and why."""
        ids, groups = self.groups[attribute]
        people = np.bincount(ids[self.among(figure)], self.people[self.among(figure)], len(groups))
        unknown = np.array([not parts for parts in groups.parts])
        apart = ~groups.known & ~unknown
        return [
            (people[unknown].sum(), f"of unknown {attribute}"),
            (people[apart].sum(), f"in {listed(groups.labels[apart], 4)}"),
            (people[groups.known & (people < fewest)].sum(), f"in groups of under {fewest}"),
        ]


@of_pay
def payroll(data: Dataset) -> Payroll:
    settings, target = data.settings, data.target.column
    _check_roles(data)
    rows = data.rows.at_hand()
    if rows.weights is not None:
        rows = rows.take(np.flatnonzero(rows.weights), rows.count_column)
    people = np.ones(rows.length) if rows.weights is None else rows.weights
    amounts = {name: _amounts(rows, name) for name in (target, settings.hours, settings.variable) if name}
    strata = strata_cut(data, settings.category) if settings.category else None

    everyone = data.people_with().sampled(people.sum())
    pay = np.exp(amounts[target]) if data.target.is_log else amounts[target]
    reasons = {f"with no {quoted(target)}": np.isnan(pay)}
    if settings.reduced_pay:
        reasons["on reduced pay"] = rows.codes(_says_yes(rows.profile(settings.reduced_pay))) == 1
    if settings.hours:
        hours = amounts[settings.hours]
        reasons[f"with no {quoted(settings.hours)}"] = np.isnan(hours)
        reasons[f"with {quoted(settings.hours)} of zero or less"] = hours <= 0
        pay = _per_hour(pay, hours)
    in_pay, left_out = everyone, np.zeros(len(pay), bool)
    for reason, applies in reasons.items():
        in_pay = in_pay.without(people[applies & ~left_out].sum(), reason)
        left_out |= applies
    if data.target.is_log:
        in_pay = in_pay.under(f"{quoted(target)} is taken for a natural logarithm, and turned back into pay.")

    variable = amounts[settings.variable] if settings.variable else np.zeros(len(pay))
    if blank := people[np.isnan(variable)].sum():
        everyone = everyone.under(f"The {blank:,.0f} with a blank {quoted(settings.variable)} count as receiving none.")
    return Payroll(
        rows=rows,
        people=people,
        groups={name: number_groups(own, [rows.codes(cut) for cut in own]) for name, own in data.attributes.items()},
        strata=strata,
        category=rows.codes(strata) if strata else np.zeros(len(pay), np.intp),
        pay=np.where(left_out, np.nan, pay),
        has_target=~np.isnan(amounts[target]),
        variable=np.where(variable > 0, variable, 0),
        in_pay=in_pay,
        in_variable=everyone,
        sampled=sampled_rows(data.sampling, rows) if data.sampling else None,
    )


def _per_hour(pay: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """To thirteen digits, so that rounding in the division does not part people on one rate."""
    fraction, exponent = np.frexp(pay / np.where(hours > 0, hours, np.nan))
    return np.ldexp(np.round(fraction, 13), exponent)


def _check_roles(data: Dataset) -> None:
    settings = data.settings
    data.require_target("A pay report")
    if not data.target.is_amount:
        raise InputError(
            f"Pay figures need an amount, but the target {quoted(data.target.column)} is yes or no. "
            "Choose pay as the target, with no cutoff."
        )
    taken = {data.target.column, *data.groups}
    for name in filter(None, (settings.hours, settings.variable, settings.reduced_pay, settings.category)):
        if name in taken:
            raise InputError(f"{quoted(name)} has two roles in the pay figures. Give it one.")
        taken.add(name)
    if data.averaged and (personal := settings.hours or settings.variable):
        raise InputError(f"{quoted(personal)} cannot be used without each person's own amount. {AVERAGES}")


def _amounts(rows: FrameRows, name: str) -> np.ndarray:
    profile = rows.profile(name)
    if not len(profile.values):
        return np.full(rows.length, np.nan)
    if profile.holds != "number":
        raise InputError(f"{quoted(name)} must hold numbers for the pay figures. Correct it, or choose another column.")
    return rows.column(name).numbers().astype(float)


def _says_yes(profile: Profile) -> Cut:
    odd = [label for label in profile.labels if fold(label) not in _YES | _NO and not is_blank_word(label)]
    if odd:
        raise InputError(
            f"{quoted(profile.name)} must say yes or no to reduced pay: yes, true or 1, and no, false, 0 or a blank. "
            f"It has {len(odd):,} other values. Correct them, or choose another column."
        )
    return by_test(profile, _YES.__contains__)
