"""Everything a user can choose. Keywords, command-line options, widgets and settings.toml are views of this."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar

import tomli_w
from pydantic import BeforeValidator, Field

from fairlib.errors import InputError, quoted
from fairlib.io.declared import DECISION, SECTIONS, TABLE, Choices, Label, Labels, OneOrMany, choice
from fairlib.io.options import ReadOptions
from fairlib.stats.rates import SCORES

SETTINGS_VERSION = 2
MIN_CELL = 5
LIKELY = "likely"  # in place of a share to select: whoever is more likely than not
LABELS = "labels"  # in place of a model's threshold, since TOML has no None
START_FILE, START_SETTINGS = "FAIRLIB_FILE", "FAIRLIB_SETTINGS"  # how `fairlib app FILE` tells the app what to open

S = TypeVar("S", bound="Settings")
MaybeThousands = Annotated[str, Field(pattern=r"^-?[1-9]\d{0,2}\.\d{3}$")]  # only its column can tell what 50.000 is
Edge = Annotated[MaybeThousands | float | Label, Field(union_mode="left_to_right")]
Edges = Annotated[tuple[Edge, ...], OneOrMany]
Kind = Literal["category", "number", "date", "id", "text"]
Measure = Literal["ami", "nmi", "mi", "cramers_v", "theils_u", "pearsonr", "pearsonr_abs", "rdc"]
if TYPE_CHECKING:
    Score = str
else:
    Score = Literal[*SCORES]


def _share_or_likely(value: Any) -> float | str | None:
    if value is None or (isinstance(value, str) and value == LIKELY):
        return value
    with suppress(TypeError, ValueError):
        if 0 < float(value) < 1:
            return float(value)
    raise InputError(f"The setting “select” cannot be {quoted(value)}. Give a share between 0 and 1, or “{LIKELY}”.")


Select = Annotated[float | str | None, BeforeValidator(_share_or_likely)]


def _threshold_or_labels(value: Any) -> float | str:
    if value is None or (isinstance(value, str) and value == LABELS):
        return LABELS
    with suppress(TypeError, ValueError):
        return float(value)
    raise InputError(f"Another model's threshold cannot be {quoted(value)}. Give a number, or “{LABELS}”.")


ThresholdOrLabels = Annotated[float | Literal["labels"], BeforeValidator(_threshold_or_labels)]


class Filter(Choices):
    """Which rows of a column stay. Both ends of a range are included; dates are written 2024-01-31."""

    keep: Labels = ()
    drop: Labels = ()
    min: float | Label | None = None
    max: float | Label | None = None


FilterOrValues = Annotated[Filter, BeforeValidator(lambda v: v if isinstance(v, Mapping | Filter) else {"keep": v})]


class Settings(ReadOptions):
    """All that the user chose."""

    target: Label | None = choice(None, "The outcome, or the decision under audit", TABLE, names="column")
    positive: Labels = choice((), "A value of the target that counts as positive", TABLE)
    cutoff: float | None = choice(None, "For a numeric target: positive means at least this", TABLE)
    blank_is_no: bool | None = choice(None, "A blank target counts as no (default: if all else is positive)", TABLE)
    adverse: bool | None = choice(None, "A positive harms the person (default: if it says so, as Denied does)", TABLE)
    protected: Labels = choice((), "A column that defines groups", TABLE, names="columns")
    prediction: Label | None = choice(None, "A model's labels or score", TABLE, names="column")
    threshold: float | None = choice(None, "For a score: positive means at least this", DECISION)
    low_is_positive: bool = choice(False, "For a score: positive means under the threshold instead", DECISION)
    prediction_positive: Labels = choice((), "A positive value of the prediction, if not the target's", DECISION)
    other_models: dict[Label, ThresholdOrLabels] = choice(
        {}, "Another model's score or labels, which is no feature", TABLE, names="keys", form="COLUMN=THRESHOLD|labels"
    )
    count: Label | None = choice(None, "The column that says how many people a row stands for", TABLE, names="column")
    same_amount: bool = choice(False, "With a count: all in a row have that amount, which is no average", TABLE)
    weight: Label | None = choice(None, "The column of survey weights", TABLE, names="column")
    survey_strata: Label | None = choice(None, "The column of a survey's strata", TABLE, names="column")
    cluster: Label | None = choice(None, "The column of sampling units, or of IDs that repeat", TABLE, names="column")
    not_weights: Labels = choice(
        (), "A column that only looks like a survey weight, and may be a feature or the count", TABLE, names="columns"
    )
    ignore: Labels = choice((), "A column to leave out of every analysis", TABLE, names="columns")
    bands: dict[Label, Edges] = choice(
        {}, "Where the bands of a number or date start", TABLE, names="keys", form="COLUMN=40,65"
    )
    merge: dict[Label, dict[Label, Label]] = choice(
        {}, "Rename a group; groups of one name are merged", TABLE, names="keys", form="COLUMN=OLD=NEW"
    )
    compare: dict[Label, dict[Label, bool]] = choice(
        {}, "Switch a group into the comparisons or out of them", TABLE, names="keys", form="COLUMN=GROUP=yes|no"
    )
    hispanic: Label | None = choice(
        None, "A column that says who is Hispanic or Latino; they become one of the races", TABLE, names="column"
    )
    hispanic_values: Labels = choice((), "A value of that column that means Hispanic or Latino", TABLE)
    hispanic_into: Label | None = choice(None, "The protected column that holds race", TABLE, names="column")
    kinds: dict[Label, Kind] = choice(
        {}, "A column's kind: category, number, date, id or text", TABLE, names="keys", form="COLUMN=KIND"
    )
    filters: dict[Label, FilterOrValues] = choice({}, "Which rows to use", TABLE, names="keys")
    # A typed value that never occurs is a slip, but a stored one may just be missing from this quarter's file.
    allow_absent: bool = choice(False, "Let filters and merges name values that this table lacks", TABLE, exclude=True)

    outcome_name: Label = choice("", "The outcome in words: people … passed the bar. For an amount, a noun", SECTIONS)
    prediction_name: Label = choice("", "A positive prediction in words: people … were shortlisted", SECTIONS)
    min_cell: int = choice(MIN_CELL, "Hide the outcomes of fewer people than this; 1 shows all", SECTIONS, ge=1)

    reference: dict[Label, Label] = choice(
        {},
        "The group to compare with (default: the largest)",
        "rates",
        "splits",
        "model",
        "compare",
        "strata",
        "adjusted",
        "pay",
        form="COLUMN=GROUP",
    )
    usual_reference: dict[Label, Label] = choice(
        {}, "The largest group when the settings were saved, which stays the default", TABLE, form="COLUMN=GROUP"
    )
    rate: str | None = choice(
        None, "The rate in view, such as base_rate or fpr", "rates", "splits", "strata", "subgroups"
    )
    by: Label | None = choice(
        None, "Give the figures for each value of this column", "splits", "strata", "impact", names="column"
    )
    every: Literal["month", "quarter", "year"] | None = choice(
        None, "The period, where that column holds dates", "splits", "strata", "impact"
    )
    within: Label | None = choice(None, "Compare like with like in each value of this column", "strata", names="column")

    equal_share: bool = choice(False, "Cut each other score where it selects the current model's share", "compare")
    ratio_to_meet: float = choice(0.8, "Name the nearest threshold with this impact ratio", "thresholds", gt=0, le=1)
    every_threshold: bool = choice(False, "Show every threshold in the report", "thresholds")

    controls: Labels = choice((), "A column to hold fixed, such as grade or tenure", "adjusted", "pay", names="columns")
    log: bool = choice(False, "Compare an amount's logarithm, which gives gaps in percent", "adjusted")
    linear: bool = choice(False, "Let numbers among the controls enter as straight lines, not curves", "adjusted")

    variable: Label | None = choice(None, "The column of bonuses or other variable pay", "pay", names="column")
    category: Label | None = choice(None, "The column of categories of workers", "pay", names="column")
    hours: Label | None = choice(None, "The column of hours, which turns pay into pay per hour", "pay", names="column")
    reduced_pay: Label | None = choice(
        None, "A column that says yes for those on reduced pay, who count only in variable pay", "pay", names="column"
    )
    budget: float | None = choice(None, "The most that raises may cost in all", "pay", ge=0)

    exclude_under: float | None = choice(None, "Leave groups under this share out of ratios", "impact", ge=0, lt=1)
    impact_of: Literal["target", "prediction", "scoring_rate"] | None = choice(
        None, "What ratios count (default: any prediction)", "impact"
    )
    impact_reference: dict[Label, Label] = choice(
        {}, "The group that ratios are to (default: the highest)", "impact", form="COLUMN=GROUP"
    )
    data_source: str = choice("", "For the audit summary: where the data comes from, and why it is used", "impact")
    audit_date: Label = choice("", "For the audit summary: the date of the audit", "impact")
    first_used: Label = choice("", "For the audit summary: the date the tool was first used", "impact")
    exclusion_reason: str = choice("", "For the audit summary: why small groups have no ratio", "impact")

    measure: Measure = choice("ami", "The measure of dependence", "dependence")

    all_columns: bool = choice(False, "Search all columns, not only subgroups of protected ones", "subgroups")
    min_size: int = choice(30, "The smallest subgroup to report", "subgroups", ge=1)

    score: Score = choice("selection_rate", "The prediction rate to equalise", "training")
    across: Label | None = choice(
        None, "The protected column to equalise (default: all combined)", "training", names="column"
    )
    penalty: Literal["ratio", "gap"] | None = choice(None, "The penalty (default: what suits the case)", "training")
    features: Labels = choice(
        (), "A column to train on (default: all but protected and IDs)", "training", names="columns"
    )
    leave_out: Labels = choice((), "A column not to train on", "training", names="columns")
    select: Select = choice(
        None, "The share that every λ selects, such as 0.2, or likely (default: a rare outcome's share)", "training"
    )
    start_from: Literal["prediction"] | None = choice(None, "Keep your own score, and learn a correction", "training")
    hidden: int = choice(32, "Units in the model's hidden layer", "training", ge=1, le=512)
    seed: int = choice(0, "The seed of the split and of training", "training", ge=0, lt=2**32)
    lam: float | None = choice(None, "The chosen λ; a report then includes training", "training", ge=0, le=1e6)

    compare_fixes: bool = choice(False, "Compare FairLoss with other fixes in the report", "fixes")

    title: str = choice("Fairness report", "The report's title", "report")
    notes: str = choice("", "Your notes, printed under the title", "report")
    chapters: Labels = choice((), "A chapter of the report (default: all that apply)", "report")

    def replace(self, /, **changes: Any) -> Self:
        """A copy with these changes, checked. An outcome that changes loses its name, which would now be false."""
        changed = super().replace(**changes)
        before, after = self._named_outcomes(), changed._named_outcomes()
        stale = {name: "" for name in before if name not in changes and before[name] != after[name]}
        return changed.model_copy(update=stale)

    def _named_outcomes(self) -> dict[str, tuple[object, ...]]:
        """What each name describes. A score selects people for the same thing wherever its threshold is."""
        labels = self.prediction_positive or self.positive if self.threshold is None else None
        return {
            "outcome_name": (self.target, self.positive, self.cutoff),
            "prediction_name": (self.prediction, labels, self.low_is_positive),
        }

    def columns_named(self) -> dict[str, list[str]]:
        """The columns that each setting names."""
        one = {name: [getattr(self, name)] for name in self.naming("column") if getattr(self, name) is not None}
        return one | {name: list(getattr(self, name)) for name in (*self.naming("columns"), *self.naming("keys"))}

    def with_columns(self, renamed: Mapping[str, str | None]) -> Self:
        """Each column under its new name, wherever it is named. None drops the choices about that column."""
        changes: dict[str, Any] = {}
        for setting, columns in self.columns_named().items():
            names, value = self.declarations()[setting].names, getattr(self, setting)
            kept = {old: new for old in columns if (new := renamed.get(old, old)) is not None}
            if names == "keys":
                changes[setting] = {new: value[old] for old, new in kept.items()}
            else:
                changes[setting] = kept.get(value) if names == "column" else tuple(dict.fromkeys(kept.values()))
        return self.model_copy(update=changes)

    @property
    def audited(self) -> str | None:
        """The column that an audit cannot do without: the target, else the prediction."""
        return self.target or self.prediction

    def to_toml(self) -> str:
        return tomli_w.dumps({"version": SETTINGS_VERSION} | self.model_dump(exclude_none=True))

    @classmethod
    def from_toml(cls, content: bytes) -> Self:
        try:
            stored = tomllib.loads(content.decode("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"This is not a settings file ({error}). Use a report's settings.toml.") from None
        version = stored.pop("version", None)
        if version not in range(1, SETTINGS_VERSION + 1):
            raise InputError(
                f"The settings file has version {version}, and this release reads up to version {SETTINGS_VERSION}. "
                "Use a report's settings.toml, or upgrade Fairness Explorer."
            )
        settings = cls().replace(**{"allow_absent": True} | stored)
        return _from_version_1(settings) if version == 1 else settings


def _from_version_1(settings: S) -> S:
    """Version 1 read a workbook's 45% as 0.45, and with no sheet named it read the first. It fixed no share.

    It took any column of whole numbers for a count.
    """
    roles = [name for name in (settings.target, *settings.protected) if name]
    counts = [settings.count] if settings.count else []
    return settings.replace(
        percent_as_fraction=True, select=LIKELY, not_weights=counts, sheet_columns=() if settings.sheet else roles
    )


NO_PREDICTION: Mapping[str, Any] = {
    name: Settings.model_fields[name].default
    for name in ("prediction", "prediction_name", "impact_of", "start_from", *Settings.owned_by(DECISION))
}
