"""Who enters the model of an adjusted gap, and how each control does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairlib.analysis.groups import number_groups
from fairlib.analysis.sampled import sampled_rows
from fairlib.errors import InputError, quoted
from fairlib.stats.design import Design, renumbered
from fairlib.stats.effective import Sampled
from fairlib.stats.splines import curve_knots, natural_spline
from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.study.roles import Outcome
from fairlib.table.cache import cached
from fairlib.table.cuts import Cut, by_label
from fairlib.table.labels import UNKNOWN, find_name, is_known, to_label
from fairlib.table.limits import check_limit
from fairlib.table.rows import FrameRows

_MOST_TERMS = 2500  # apart from the levels of the largest category
_MOST_CROSSED = 25_000_000  # those levels times the other terms


class CannotFitError(InputError):
    """This attribute has no model, though another may."""


@dataclass(frozen=True)
class Term:
    """A control's columns in the design."""

    control: str
    columns: slice
    labels: list[str]
    factor: int | None = None  # its place among the factors, if it is a category
    unit: float = 1.0  # what a number was divided by


@dataclass(frozen=True)
class Sample:
    """The people in one attribute's model. The groups are the design's last factor."""

    design: Design
    terms: list[Term]
    groups: list[str]
    outcome: np.ndarray
    heads: np.ndarray  # the real people in each row
    rows: FrameRows
    used: np.ndarray | slice  # of `rows`
    people: People
    sampled: Sampled | None

    @property
    def weights(self) -> np.ndarray:
        """What each row counts for in an estimate."""
        return self.heads if self.sampled is None else self.sampled.weights


def outcome_of(data: Dataset) -> Outcome:
    return data.target if data.target.is_amount and not data.predicts_amount else data.decision


def _usual_controls(data: Dataset) -> Sequence[str]:
    """With hours and leave, or else part-time pay would look like a shortfall."""
    settings = data.settings
    if not (settings.controls and data.target.is_amount):
        return settings.controls
    return [*settings.controls, *filter(None, (settings.hours, settings.reduced_pay))]


def control_names(data: Dataset, controls: Sequence[str] | str | None) -> tuple[str, ...]:
    """As the table spells them, each once."""
    wanted = _usual_controls(data) if controls is None else [controls] if isinstance(controls, str) else controls
    names = tuple(dict.fromkeys(find_name(to_label(name), data.rows.names) for name in wanted))
    for name in names:
        if name == outcome_of(data).column:
            raise InputError(f"{quoted(name)} is the outcome, so it cannot be a control. Choose another column.")
        if name not in data.columns:
            raise InputError(
                f"{quoted(name)} cannot be a control: it is an ID, free text, the count or left out. "
                "Choose a column such as job or tenure, or make its kind a category."
            )
    return names


def sample_for(data: Dataset, attribute: str, controls: Sequence[str], log: bool, linear: bool) -> Sample:
    outcome = outcome_of(data)
    rows = data.having(outcome).at_hand()
    weights = np.ones(rows.length) if rows.weights is None else rows.weights
    people, kept = data.people_with(outcome).sampled(rows.people), weights > 0

    def leave_out(lacking: np.ndarray, reason: str) -> None:
        nonlocal people, kept
        if lacking.any():
            people = people.without(weights[kept & lacking].sum(), reason)
            kept = kept & ~lacking
        if not kept.any():
            raise CannotFitError(f"Nobody is left once the people {reason} are left out. Change that choice.")

    values = rows.column(outcome.column).numbers() if outcome.is_amount else rows.codes(outcome.cut)
    if log:
        leave_out(values <= 0, f"whose {quoted(outcome.column)} is zero or less")
    cuts = data.attributes[attribute]
    for cut in cuts:
        leave_out(~cut.compared.take(rows.codes(cut)), f"of unknown {quoted(cut.column)}")
    categories, numbers = {}, {}
    for name in controls:
        if not len(rows.profile(name).values):
            raise CannotFitError(
                f"{quoted(name)} is blank for everyone counted, so it cannot be held fixed. "
                "Leave it out of the controls."
            )
        if data.kinds[name] == "category":
            categories[name] = cut = data.groups[name].known_only() if name in data.groups else _levels(rows, name)
            leave_out(rows.codes(cut) == cut.blank, f"with no {quoted(name)}")
        else:
            numbers[name] = _numbers(data, rows, name)
            leave_out(np.isnan(numbers[name]), f"with no {quoted(name)}")

    used = slice(None) if kept.all() else np.flatnonzero(kept)
    group, groups = _groups(cuts, [rows.codes(cut)[used] for cut in cuts])
    factors = {name: _present(cut, rows.codes(cut)[used]) for name, cut in categories.items()}
    curves = {name: _curve(rows, name, number[used], linear) for name, number in numbers.items()}
    design, terms = _design(factors, curves, group, len(groups))
    values = np.log(values[used]) if log else values[used].astype(float)
    sampled = sampled_rows(data.sampling, rows.take(np.flatnonzero(kept))) if data.sampling else None
    in_order = [terms[name] for name in controls]
    return Sample(design, in_order, groups, values, weights[used], rows, used, people, sampled)


@cached
def _levels(rows: FrameRows, name: str) -> Cut:
    cut = by_label(rows.profile(name))
    return cut.renamed({label: UNKNOWN for label in cut.labels if not is_known(label)})


def _numbers(data: Dataset, rows: FrameRows, name: str) -> np.ndarray:
    numbers = rows.column(name).numbers("date" if data.kinds[name] == "date" else "number")
    if name in data.groups:  # an age of 999 is no age
        return np.where(data.groups[name].compared.take(rows.codes(data.groups[name])), numbers, np.nan)
    return numbers


def _groups(cuts: Sequence[Cut], levels: list[np.ndarray]) -> tuple[np.ndarray, list[str]]:
    if len(cuts) == 1:
        return _present(cuts[0], levels[0])
    group, groups = number_groups(tuple(cuts), levels)
    return group, groups.labels.tolist()


def _present(cut: Cut, codes: np.ndarray) -> tuple[np.ndarray, list[str]]:
    codes, levels = renumbered(codes)
    return codes, [cut.labels[level] for level in levels]


def _curve(rows: FrameRows, name: str, numbers: np.ndarray, linear: bool) -> tuple[np.ndarray, float]:
    """A number's columns, and the unit that they are in."""
    low, high = float(numbers.min()), float(numbers.max())
    if low == high:
        return np.zeros((0, len(numbers))), 1.0
    if not linear:
        profile = rows.profile(name)
        inside = (profile.values >= low) & (profile.values <= high)
        knots = curve_knots(np.asarray(profile.values[inside]), profile.counts[inside])
        if len(knots) > 2:
            return natural_spline(numbers, knots), 1.0
    return ((numbers - numbers.mean()) / (high - low))[None], high - low


def _design(
    factors: dict[str, tuple[np.ndarray, list[str]]],
    curves: dict[str, tuple[np.ndarray, float]],
    group: np.ndarray,
    groups: int,
) -> tuple[Design, dict[str, Term]]:
    """The order of the columns owes nothing to the order in which the controls were named."""
    by_size = sorted(factors, key=lambda name: (-len(factors[name][1]), name))
    codes = [factors[name][0] for name in by_size] or [np.zeros(len(group), np.uint8)]
    sizes = [len(factors[name][1]) for name in by_size] or [1]
    others = sum(sizes[1:]) + groups + sum(len(columns) for columns, _ in curves.values())
    remedy = f"Leave out {quoted(by_size[1])}, or use a coarser column." if by_size[1:] else "Choose fewer groups."
    check_limit(others, min(_MOST_TERMS, _MOST_CROSSED // sizes[0]), "terms beside the largest category", remedy)

    numbers = np.empty((others - sum(sizes[1:]) - groups, len(group)))
    design = Design.of([*codes, group], [*sizes, groups], numbers)
    terms = {name: Term(name, design.columns_of(place), factors[name][1], place) for place, name in enumerate(by_size)}
    start = 0
    for name, (columns, unit) in sorted(curves.items()):
        stop = start + len(columns)
        numbers[start:stop] = columns
        labels = ["per unit"] if len(columns) == 1 else [f"curve {term + 1}" for term in range(len(columns))]
        terms[name] = Term(name, slice(design.indicators + start, design.indicators + stop), labels, unit=unit)
        start = stop
    return design, terms
