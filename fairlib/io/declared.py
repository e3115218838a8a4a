"""How a choice is declared: once, with its type, its meaning, who owns it and whether it names columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from fairlib.errors import InputError, quoted
from fairlib.table.labels import to_label

# The owners that are no topic. A topic owns a choice under its own key, such as "impact".
READING = "reading"  # how a file becomes a table
TABLE = "table"  # which rows count, and what the columns mean
DECISION = "decision"  # how a prediction becomes yes or no, which results on columns alone can ignore
SECTIONS = "sections"  # how every topic's results are shown

Names = Literal["column", "columns", "keys"]  # the value is a column, a list of them, or a table keyed by them


@dataclass(frozen=True)
class Declaration:
    meaning: str
    owners: tuple[str, ...]
    names: Names | None
    form: str  # how a value is typed on the command line


def choice(
    default: Any, meaning: str, *owners: str, names: Names | None = None, form: str = "VALUE", **limits: Any
) -> Any:
    """A field of Choices. `limits` are pydantic's, such as `ge`."""
    field = Field(default=default, description=meaning, **limits)
    field.metadata.append(Declaration(meaning, owners, names, form))
    return field


def _as_tuple(value: Any) -> tuple[Any, ...]:
    if value is None:
        return ()
    if isinstance(value, set | frozenset):
        return tuple(sorted(value, key=str))
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else (value,)


OneOrMany = BeforeValidator(_as_tuple)
Label = Annotated[str, BeforeValidator(to_label)]
Labels = Annotated[tuple[Label, ...], OneOrMany]


class Choices(BaseModel):
    """Frozen, and checked when made."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def __init__(self, /, **choices: Any) -> None:
        try:
            super().__init__(**choices)
        except ValidationError as error:
            raise _in_words(error) from None

    def replace(self, /, **changes: Any) -> Self:
        """A copy with these changes, checked."""
        return type(self)(**dict(self) | changes)

    @classmethod
    @cache
    def declarations(cls) -> dict[str, Declaration]:
        fields = cls.model_fields.items()
        return {name: item for name, field in fields for item in field.metadata if isinstance(item, Declaration)}

    @classmethod
    def owned_by(cls, *owners: str) -> list[str]:
        return [name for name, declared in cls.declarations().items() if set(owners) & set(declared.owners)]

    @classmethod
    def naming(cls, names: Names) -> list[str]:
        return [name for name, declared in cls.declarations().items() if declared.names == names]


def _in_words(error: ValidationError) -> InputError:
    first = error.errors()[0]
    if isinstance(nested := first.get("ctx", {}).get("error"), InputError):
        return nested
    name = quoted(".".join(map(str, first["loc"])))
    if first["type"] == "extra_forbidden":
        return InputError(f"There is no setting {name}. Check its spelling.")
    return InputError(f"The setting {name} cannot be {quoted(first['input'])}. {first['msg']}.")
