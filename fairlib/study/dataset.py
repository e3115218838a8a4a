"""A table together with the user's choices about it. Cheap to rebuild: all counting is cached on its Rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from fairlib.errors import InputError, listed, quoted
from fairlib.study.direction import reads_as_harm, suggest_adverse
from fairlib.study.features import withheld
from fairlib.study.filters import filter_steps
from fairlib.study.grouping import group_cut, with_hispanic
from fairlib.study.kinds import MOST_LABELS, UNANALYSED, analysis_cut, check_kind
from fairlib.study.notes import Note
from fairlib.study.offers import offer_notes, unused_weights
from fairlib.study.people import People
from fairlib.study.role_notes import absent_notes, backwards, role_notes
from fairlib.study.roles import Outcome, lone_prediction, predicted_outcome, target_outcome
from fairlib.study.sampling import Sampling, design_columns, design_steps
from fairlib.study.set_aside import SetAside
from fairlib.study.settings import NO_PREDICTION, Kind, Settings
from fairlib.study.source import Source
from fairlib.study.weight_like import check_count, strata_like, units_like
from fairlib.table.cache import cached
from fairlib.table.columns import write_number
from fairlib.table.cuts import Cut
from fairlib.table.labels import JOINER, find_name, fold, merge_note
from fairlib.table.rows import Axis, Rows


@dataclass(frozen=True)
class Step:
    """One line of the trail from rows read to rows used."""

    step: str
    rows: int
    people: int


class Dataset:
    """What `fairlib.load` returns, and every analysis takes.

    `trail` accounts for every row, `notes` says what was merged or assumed, and `kinds` gives each column's kind.
    `rows` are all that pass the filters. A figure that needs an outcome uses the rows `having` it.
    Where no target is chosen, `target` is the prediction itself.
    """

    def __init__(self, source: Source, settings: Settings, set_aside: tuple[SetAside, ...] = ()) -> None:
        self.source = source
        self.settings = settings = _with_real_names(settings, source.rows.names)
        _check_roles(settings)
        check_count(settings)
        whole = source.rows if settings.count is None else source.rows.counted_by(settings.count)
        if not whole.people:
            raise InputError("The table has no rows of data. Check the file, its header row and any count column.")
        self.rows = self.whole = whole = with_hispanic(whole, settings)
        self._filtered: list[Step] = []

        self.target, self.prediction = _outcomes(whole, settings)
        # From the whole table, so that a filter neither moves a band nor hides a merged group.
        self.groups = {name: group_cut(whole.profile(name), settings) for name in settings.protected}
        self.sampling: Sampling | None = None
        if design_columns(settings):
            for reason, cut, levels in design_steps(whole, settings):
                self._keep(reason, cut, levels)
            design = settings.weight, settings.survey_strata, settings.cluster
            self.sampling = Sampling(self.rows, *design, tuple(self.groups.values()))
            self.sampling.check()
        for name, wanted in settings.filters.items():
            for reason, cut, levels in filter_steps(whole.profile(name), wanted, settings.allow_absent):
                self._keep(reason, cut, levels)
        self.set_aside = tuple(few for few in set_aside if few.levels(self.groups))
        for few in self.set_aside:
            self._narrow(self.rows.without(few.levels(self.groups)), f"{few} (too few to keep private in a total)")
        if not self.people:
            raise InputError(f"No rows are left once those with no {quoted(self.decision.column)} are left out.")

    def __repr__(self) -> str:
        role = "target" if self.has_target else "prediction"
        return f"<Dataset: {self.people:,} people; {role} {self.target.rule}; protected {listed(self.groups)}>"

    def replace(self, **changes: object) -> "Dataset":
        """The same table under other choices. Nothing already counted is counted again."""
        return Dataset(self.source, self.settings.replace(**changes), self.set_aside)

    def with_everyone(self) -> "Dataset":
        return Dataset(self.source, self.settings) if self.set_aside else self

    def settings_toml(self) -> str:
        return self.lasting_settings().to_toml()

    def lasting_settings(self) -> Settings:
        """With automatic bands and references written out, so that a later file gets the same comparisons."""
        bands = {
            name: [edge if cut.holds == "number" else write_number(edge, cut.holds) for edge in cut.edges]
            for name, cut in self.groups.items()
            if cut.edges
        }
        references = {name: group for name in self.attributes if (group := self.usual_reference(name))}
        reading = self.source.lasting_options(self.settings)
        return self.settings.replace(bands=self.settings.bands | bands, usual_reference=references, **reading)

    def headcounts(self, attribute: str) -> dict[str, float]:
        """The people in each of an attribute's groups that are compared."""
        cuts = self.attributes[attribute]
        tally = self.rows.tally(cuts)
        compared = np.all([cut.compared[levels] for cut, levels in zip(cuts, tally.levels.T, strict=True)], axis=0)
        return {
            JOINER.join(cut.labels[level] for cut, level in zip(cuts, levels, strict=True)): people
            for levels, people in zip(tally.levels[compared], tally.people[compared], strict=True)
        }

    def usual_reference(self, attribute: str) -> str | None:
        """The group that others are compared with, unless the user names one: the saved one, else the largest."""
        people, saved = self.headcounts(attribute), fold(self.settings.usual_reference.get(attribute, ""))
        return max(people, key=lambda group: (fold(group) == saved, people[group]), default=None)

    @property
    def people(self) -> int:
        """How many people have the decision under audit."""
        return self.having(self.decision).people

    @cached_property
    def trail(self) -> list[Step]:
        """From the rows read to those that have the decision under audit."""
        used, steps = self.having(self.decision), list(self._filtered)
        if used.length < self.rows.length:
            reason = f"{quoted(self.decision.column)} is blank"
            steps.append(Step(reason, self.rows.length - used.length, self.rows.people - used.people))
        return [
            Step("Read", self.whole.length, self.whole.people),
            *(Step(f"Left out: {step.step}", step.rows, step.people) for step in steps),
            Step("Used", used.length, used.people),
        ]

    def having(self, *outcomes: Outcome) -> Rows:
        """The rows in which none of these outcomes is blank."""
        rows = self.rows
        for outcome in outcomes:
            if _can_be_blank(outcome.cut, self.whole) and outcome.cut.blank in rows.tally((outcome.cut,)).levels:
                rows = rows.where(outcome.cut, (0, 1))
        return rows

    def people_with(self, *outcomes: Outcome) -> People:
        """Who is behind a figure that needs these outcomes."""
        people = People(self.whole.people)
        for step in self._filtered:
            people = people.without(step.people, f"where {step.step}")
        for needed, outcome in enumerate(outcomes, 1):
            lacking = people.counted - self.having(*outcomes[:needed]).people
            people = people.without(lacking, f"with no {quoted(outcome.column)}")
        if self.prediction in outcomes and not self.predicts_amount:
            people = people.under(f"A prediction is positive when {self.decision.rule}.", self.decision.rule)
        if self.sampling:
            people = replace(people, design=self.sampling.rule).named("weighted" if self.sampling.weight else "")
        return people.named(self._filter_name)

    @property
    def _filter_name(self) -> str:
        parts = []
        for name, wanted in self.settings.filters.items():
            limits = [
                f"{side} {limit}" for side, limit in (("from", wanted.min), ("to", wanted.max)) if limit is not None
            ]
            chosen = [*wanted.keep, *(f"not {value}" for value in wanted.drop), *limits]
            if chosen:
                parts.append(" ".join([name, *chosen]))
        return " ".join(parts)

    @property
    def averaged(self) -> bool:
        """Whether each row's amount may be the average of several people, whose spread is then unknown."""
        counted = self.settings.count is not None and self.source.rows.profile(self.settings.count).values[-1] > 1
        return self.target.is_amount and counted and not self.settings.same_amount

    @cached_property
    def min_cell(self) -> int:
        """The fewest rows whose figures are shown. It is the setting, unless people have several rows."""
        return self.sampling.rows_holding(self.settings.min_cell) if self.sampling else self.settings.min_cell

    @property
    def has_target(self) -> bool:
        return self.settings.target is not None

    @property
    def predicts_amount(self) -> bool:
        return self.prediction is not None and self.prediction.is_amount

    def without_prediction(self) -> "Dataset":
        """For figures that are of the target, whatever a model predicts."""
        return self.replace(**NO_PREDICTION) if self.prediction else self

    def require_target(self, purpose: str) -> None:
        if not self.has_target:
            raise InputError(f"{purpose} needs a target. Choose the column that says what really happened.")

    @property
    def decision(self) -> Outcome:
        """What is under audit: the prediction where there is one, else the target."""
        return self.prediction or self.target

    @property
    def statistics(self) -> list[str]:
        """What these choices let groups be compared by, the one under audit first."""
        names = self.target.statistics(self.prediction)
        if self.averaged:  # people's errors either way have cancelled out in their row
            return [name for name in names if name != "mean_absolute_error"]
        return names

    @property
    def adverse(self) -> bool:
        """Whether a positive harms the person."""
        if self.settings.adverse is not None:
            return self.settings.adverse
        return bool(self.target.positive) and all(map(reads_as_harm, self.target.positive))

    @property
    def direction_assumed(self) -> bool:
        """Whether `adverse` is a mere default. Nobody is then called better or worse off."""
        if self.settings.adverse is not None:
            return False
        turned = self.settings.low_is_positive and not self.has_target
        return turned or suggest_adverse(self.target.column, self.target.positive) != self.adverse

    @cached_property
    def backwards(self) -> str:
        """A warning, if the prediction is positive mostly where the target is not."""
        if self.prediction is None or self.target.is_amount or not self.has_target:
            return ""
        return backwards(self.rows, self.target, self.prediction)

    @cached_property
    def remarks(self) -> list[Note]:
        about_roles = role_notes(self.whole, self.having(self.target), self.settings, self.target, self.groups)
        merged = (profile for profile in self.whole.profiles(self.roles) if profile.merged)
        return [
            *([Note("warning", (), self.backwards)] if self.backwards else []),
            *offer_notes(self.source, self.settings),
            *(Note("choice", (), text) for text in about_roles),
            *(Note("choice", (name,), text) for name, text in absent_notes(self.whole, self.settings)),
            *self._lost_references(),
            *([Note("choice", (), self.sampling.lonely_note)] if self.sampling and self.sampling.lonely_note else []),
            *(Note("reading", self.source.quoted_in.get(text, ()), text) for text in self.source.notes),
            *(Note("reading", (profile.name,), merge_note(profile.name, profile.merged)) for profile in merged),
        ]

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note.text for note in self.remarks))

    @cached_property
    def attributes(self) -> dict[str, Axis]:
        """Each protected column, each pair of them, and then all together."""
        sizes = sorted({1, 2, len(self.groups)})
        axes = (cuts for size in sizes for cuts in combinations(self.groups.values(), size))
        return {JOINER.join(cut.column for cut in cuts): cuts for cuts in axes}

    @cached_property
    def roles(self) -> list[str]:
        """The target, prediction and protected columns."""
        return [name for name in (self.settings.target, self.settings.prediction, *self.groups) if name]

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """The kind of each column that is not ignored, the target and protected columns first."""
        skipped = {*self.settings.ignore, self.settings.count, *design_columns(self.settings), *self.roles}
        names = [*self.roles, *(name for name in self.rows.names if name not in skipped)]
        kinds = self.source.detected_kinds(names, self.whole)
        for name in names:
            if name in self.settings.kinds:
                kinds[name] = self.settings.kinds[name]
                check_kind(self.whole.at_hand().profile(name), kinds[name])
            if kinds[name] in UNANALYSED and name in self.roles:
                kinds[name] = "category" if self.whole.profile(name).holds == "text" else "number"
        return kinds

    @cached_property
    def columns(self) -> list[str]:
        """The columns that analyses use: all but ID and free-text ones."""
        return [name for name, kind in self.kinds.items() if kind not in UNANALYSED]

    @cached_property
    def features(self) -> list[str]:
        others = {*self.roles, *self.settings.other_models, *self.unused_weights, *self._unused_design}
        return [name for name in self.columns if name not in others]

    @cached_property
    def unused_weights(self) -> list[str]:
        """The columns that look like survey weights, and are neither ignored nor in a role."""
        taken = {*self.settings.ignore, *design_columns(self.settings), *self.roles}
        return [name for name in unused_weights(self.source, self.settings) if name not in taken]

    @cached_property
    def _unused_design(self) -> list[str]:
        """The likely strata and sampling units of a table that has survey weights, where none are chosen."""
        settings = self.settings
        if not (settings.weight or self.unused_weights):
            return []
        free = [name for name in self.kinds if name not in {*self.roles, *settings.not_weights}]
        strata = None if settings.survey_strata else strata_like(free)
        units = None if settings.cluster else units_like(free)
        return [name for name in (strata, units) if name]

    @cached_property
    def withheld(self) -> dict[str, str]:
        """The columns that are no features of a model unless the user adds them, each with the reason."""
        weights = dict.fromkeys(self.unused_weights, "looks like a survey weight")
        design = dict.fromkeys(self._unused_design, "seems to say how the survey was drawn")
        return weights | design | withheld(self.rows, self.kinds, self.groups, self.features, self.settings)

    @property
    def training_features(self) -> list[str]:
        chosen = self.settings.features or [name for name in self.features if name not in self.withheld]
        return [name for name in chosen if name not in self.settings.leave_out]

    def cut(self, name: str, most_labels: int = MOST_LABELS, readable: bool = False) -> Cut:
        """How a column is cut for analysis; a protected column is cut into its groups."""
        if name in self.groups:
            return self.groups[name]
        return _analysis_cut(self.rows, name, self.kinds[name], most_labels, readable)

    def _lost_references(self) -> Iterator[Note]:
        for name, saved in self.settings.usual_reference.items():
            now = self.usual_reference(name) if name in self.groups else None
            if now and fold(now) != fold(saved):
                text = (
                    f"The saved reference {quoted(saved)} is no group of {quoted(name)} here, so it is {quoted(now)}."
                )
                yield Note("choice", (name,), text)

    def _keep(self, reason: str, cut: Cut, levels: tuple[int, ...]) -> None:
        if not set(self.rows.tally((cut,)).levels[:, 0]) <= set(levels):
            self._narrow(self.rows.where(cut, levels), reason)

    def _narrow(self, rows: Rows, reason: str) -> None:
        if not rows.people:
            raise InputError(f"No rows are left once those where {reason} are left out. Change that choice.")
        self._filtered.append(Step(reason, self.rows.length - rows.length, self.rows.people - rows.people))
        self.rows = rows


@cached
def _analysis_cut(rows: Rows, name: str, kind: Kind, most_labels: int, readable: bool) -> Cut:
    return analysis_cut(rows.profile(name), kind, most_labels, readable)


def _can_be_blank(cut: Cut, rows: Rows) -> bool:
    """Spares a count of the rows where the column's values already show that none is."""
    return bool(rows.profile(cut.column).blanks) or cut.edges is not None or cut.blank in cut.levels[:-1]


def _with_real_names(settings: Settings, names: list[str]) -> Settings:
    """Spell each chosen column as the table does, or say which is missing."""
    named = (name for columns in settings.columns_named().values() for name in columns)
    return settings.with_columns({name: find_name(name, names) for name in named})


def _outcomes(rows: Rows, settings: Settings) -> tuple[Outcome, Outcome | None]:
    """The target and the prediction."""
    profiles = rows.profiles([name for name in (settings.target, settings.prediction, *settings.protected) if name])
    if settings.target is None:
        prediction = lone_prediction(profiles[0], settings)
        return prediction, prediction
    target = target_outcome(profiles[0], settings)
    return target, predicted_outcome(profiles[1], settings, target, profiles[0]) if settings.prediction else None


def _check_roles(settings: Settings) -> None:
    """No role may be missing or doubled."""
    if not settings.audited:
        raise InputError("Choose a target column: the outcome, or the decision under audit. Or choose a prediction.")
    if not settings.protected:
        raise InputError("Choose at least one protected column, such as sex, race or age.")
    if settings.threshold is not None and settings.prediction is None:
        raise InputError("A threshold needs a prediction column. Choose one, or set a cutoff on the target instead.")
    if settings.count and design_columns(settings):
        raise InputError(
            "A count says that a row is several real people, so it cannot go with a weight, survey strata or a "
            "cluster. Remove the count, or those."
        )
    role_of: dict[str, str] = {}
    roles: dict[str, Sequence[str | None]] = {
        "the target": [settings.target],
        "the prediction": [settings.prediction],
        "the count": [settings.count],
        "the weight": [settings.weight],
        "the cluster": [settings.cluster],
        "protected": settings.protected,
        "ignored": settings.ignore,
    }
    for role, columns in roles.items():
        for name in filter(None, columns):
            if role_of.setdefault(name, role) != role:
                raise InputError(f"{quoted(name)} cannot be both {role_of[name]} and {role}. Give it one role.")
