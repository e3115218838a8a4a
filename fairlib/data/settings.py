"""Everything a user can choose. Keywords, command-line options, widgets and settings.toml are views of this."""

import tomllib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from fairlib.data.labels import to_label
from fairlib.errors import InputError, quoted

SETTINGS_VERSION = 2
MIN_CELL = 5
START_FILE, START_SETTINGS = "FAIRLIB_FILE", "FAIRLIB_SETTINGS"  # how `fairlib app FILE` tells the app what to open
# What spreadsheets write. Short Western files are mistaken for cp1250, so that one must be chosen by name.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251", "cp1253", "cp1255", "cp1256",
             "cp932", "gb18030", "cp949")  # fmt: skip
SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    if isinstance(value, set | frozenset):
        return tuple(sorted(value, key=str))
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else (value,)


Label = Annotated[str, BeforeValidator(to_label)]
Labels = Annotated[tuple[Label, ...], BeforeValidator(_as_tuple)]
NumberOrDate = Annotated[float | Label, Field(union_mode="left_to_right")]
Edges = Annotated[tuple[NumberOrDate, ...], BeforeValidator(_as_tuple)]
Kind = Literal["category", "number", "date", "id", "text"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def replace(self, **changes: Any) -> Self:
        """A copy with these changes, checked."""
        try:
            return self.model_validate(dict(self) | changes)
        except ValidationError as error:
            first = error.errors()[0]
            name = quoted(".".join(map(str, first["loc"])))
            if first["type"] == "extra_forbidden":
                raise InputError(f"There is no setting {name}. Check its spelling.") from None
            raise InputError(f"The setting {name} cannot be {quoted(first['input'])}. {first['msg']}.") from None


class Filter(_Frozen):
    """Which rows of a column stay. Both ends of a range are included; dates are written 2024-01-31."""

    keep: Labels = ()
    drop: Labels = ()
    min: float | Label | None = None
    max: float | Label | None = None


FilterOrValues = Annotated[Filter, BeforeValidator(lambda v: v if isinstance(v, Mapping | Filter) else {"keep": v})]


class ReadOptions(_Frozen):
    """How to read a file. What is left out is detected."""

    sheet: Label | None = Field(default=None, description="The workbook's sheet")
    encoding: str | None = Field(default=None, description="The text encoding, such as utf-8 or cp1252")
    separator: str | None = Field(default=None, min_length=1, description="The character between fields, or tab")
    header_row: int | None = Field(
        default=None, ge=0, description="The row of column names, from 1; 0 if there is none"
    )
    footer_rows: int | None = Field(default=None, ge=0, description="How many rows at the bottom are not data")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark")
    day_first: bool | None = Field(default=None, description="Whether 01/02/2024 is the first of February")
    missing: Labels = Field(default=(), description="A word that stands for a blank, in every column")
    text_columns: Labels = Field(default=(), description="A column to read as text, whatever it holds")


class Settings(ReadOptions):
    """All that the user chose."""

    target: Label | None = Field(default=None, description="The outcome, or the decision under audit")
    positive: Labels = Field(default=(), description="A value of the target that counts as positive")
    cutoff: float | None = Field(default=None, description="For a numeric target: positive means at least this")
    blank_is_no: bool | None = Field(
        default=None, description="A blank target counts as no (default: where its only value is the positive one)"
    )
    same_amount: bool = Field(
        default=False, description="With a count column: everyone in a row has that amount, which is no average"
    )
    adverse: bool | None = Field(
        default=None, description="A positive harms the person (default: if its value says so, as Denied does)"
    )
    protected: Labels = Field(default=(), description="A column that defines groups")
    bands: dict[Label, Edges] = Field(default={}, description="Where the bands of a number or date start")
    merge: dict[Label, dict[Label, Label]] = Field(
        default={}, description="Rename a group; groups of one name are merged"
    )
    compare: dict[Label, dict[Label, bool]] = Field(
        default={}, description="Switch a group into the comparisons (yes) or out of them (no)"
    )
    hispanic: Label | None = Field(
        default=None, description="A column that says who is Hispanic or Latino; they become a group of the race column"
    )
    hispanic_values: Labels = Field(default=(), description="A value of that column that means Hispanic or Latino")
    hispanic_into: Label | None = Field(default=None, description="The protected column that holds race")
    prediction: Label | None = Field(default=None, description="A model's labels or score")
    threshold: float | None = Field(default=None, description="For a score: positive means at least this")
    low_is_positive: bool = Field(default=False, description="For a score: positive means under the threshold instead")
    prediction_positive: Labels = Field(
        default=(), description="A positive value of the prediction, if not the target's"
    )
    count: Label | None = Field(default=None, description="The column that says how many people a row stands for")
    ignore: Labels = Field(default=(), description="A column to leave out of every analysis")
    kinds: dict[Label, Kind] = Field(default={}, description="A column's kind: category, number, date, id or text")
    filters: dict[Label, FilterOrValues] = Field(default={}, description="Which rows to use")
    # A typed value that never occurs is a slip, but a stored one may just be missing from this quarter's file.
    allow_absent: bool = Field(
        default=False, exclude=True, description="Let filters and merges name values that this table lacks"
    )

    min_cell: int = Field(
        default=MIN_CELL, ge=1, description="Hide the outcomes of fewer people than this; 1 shows all"
    )
    reference: dict[Label, Label] = Field(default={}, description="The group to compare with (default: the largest)")
    within: Label | None = Field(default=None, description="Compare like with like inside each value of this column")
    exclude_under: float | None = Field(
        default=None, ge=0, lt=1, description="Leave groups under this share out of ratios"
    )
    impact_of: Literal["target", "prediction", "scoring_rate"] | None = Field(
        default=None, description="What ratios count: target, prediction or scoring_rate (default: any prediction)"
    )
    impact_reference: dict[Label, Label] = Field(
        default={}, description="The group that ratios are to (default: the one with the highest rate)"
    )
    data_source: str = Field(
        default="", description="For the audit summary: where the data comes from, and why it is used"
    )
    audit_date: Label = Field(default="", description="For the audit summary: the date of the audit")
    first_used: Label = Field(default="", description="For the audit summary: the date the tool was first used")
    exclusion_reason: str = Field(default="", description="For the audit summary: why small groups have no ratio")
    measure: str = Field(default="ami", description="ami, nmi, mi, cramers_v, theils_u, pearsonr, pearsonr_abs or rdc")
    rate: str | None = Field(default=None, description="The rate to search for subgroups, such as base_rate or fpr")
    all_columns: bool = Field(default=False, description="Search all columns, not only subgroups of protected ones")
    min_size: int = Field(default=30, ge=1, description="The smallest subgroup to report")

    score: str = Field(default="selection_rate", description="The prediction rate to equalise, or equalized_odds")
    across: Label | None = Field(default=None, description="The protected column to equalise (default: all combined)")
    penalty: Literal["ratio", "gap"] | None = Field(
        default=None, description="ratio or gap (default: what suits the case)"
    )
    features: Labels = Field(default=(), description="A column to train on (default: all but protected and IDs)")
    leave_out: Labels = Field(default=(), description="A column not to train on")
    hidden: int = Field(default=32, ge=1, le=512, description="Units in the model's hidden layer")
    seed: int = Field(default=0, ge=0, lt=2**32, description="The seed of the split and of training")
    lam: float | None = Field(default=None, ge=0, le=1e6, description="The chosen λ; a report then includes training")

    title: str = Field(default="Fairness report", description="The report's title")
    notes: str = Field(default="", description="Your notes, printed under the title")
    chapters: Labels = Field(default=(), description="A chapter of the report (default: all that apply)")

    def to_toml(self) -> str:
        return tomli_w.dumps({"version": SETTINGS_VERSION} | self.model_dump(exclude_none=True))

    @classmethod
    def from_toml(cls, content: bytes) -> Self:
        try:
            stored = tomllib.loads(content.decode("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"This is not a settings file ({error}). Use a report's settings.toml.") from None
        version = stored.pop("version", None)
        if version not in range(1, SETTINGS_VERSION + 1):  # version 2 only adds fields
            raise InputError(
                f"The settings file has version {version}, and this release reads up to version {SETTINGS_VERSION}. "
                "Use a report's settings.toml, or upgrade Fairness Explorer."
            )
        return cls().replace(**{"allow_absent": True} | stored)


# The choices that change what is shown, but neither the Dataset's rows and groups nor a trained model.
VIEW_SETTINGS = frozenset(
    {"reference", "within", "exclude_under", "measure", "rate", "all_columns", "min_size", "lam",
     "title", "notes", "chapters", "min_cell", "impact_of", "impact_reference", "data_source", "audit_date",
     "first_used", "exclusion_reason"}
)  # fmt: skip
NO_PREDICTION: Mapping[str, Any] = {
    "prediction": None,
    "threshold": None,
    "prediction_positive": (),
    "low_is_positive": False,
    "impact_of": None,
}
