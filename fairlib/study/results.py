"""A result is a pure function of the Dataset and its topic's options, and is worked out once."""

from collections.abc import Callable, Collection
from copy import copy
from functools import cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from fairlib.io.declared import DECISION, READING, TABLE
from fairlib.study.dataset import Dataset
from fairlib.study.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")
Result = Callable[Concatenate[Dataset, P], T]


def result(*topics: str, ignoring: Collection[str] = ()) -> Callable[[Result[P, T]], Result[P, T]]:
    """Cache a function of a Dataset and of arguments that compare by value. A keyword `progress` is only passed on.

    The function sees the options of these `topics` and the defaults of all others, so an option that it does not
    declare cannot leave it stale. `ignoring` names settings, or their owners, that it does not depend on.
    """
    unused = {*ignoring, *Settings.owned_by(*ignoring)}
    options = [name for name in Settings.owned_by(*topics) if name not in unused]
    of_the_table = Settings.owned_by(READING, TABLE, DECISION)
    in_key = {*options, *of_the_table} - unused

    def decorate(function: Result[P, T]) -> Result[P, T]:
        @wraps(function)
        def remembered(data: Dataset, /, *args: P.args, **kwargs: P.kwargs) -> T:
            keywords = tuple(item for item in kwargs.items() if item[0] != "progress")
            key = (function, data.settings.model_dump_json(include=in_key), data.set_aside, args, keywords)
            seen = [*options, *of_the_table]
            return data.source.rows.cache.get(key, lambda: function(_with_only(data, seen), *args, **kwargs))

        return remembered

    return decorate


def _with_only(data: Dataset, names: list[str]) -> Dataset:
    narrowed = copy(data)
    narrowed.settings = data.settings.model_copy(update={n: v for n, v in _defaults().items() if n not in names})
    return narrowed


@cache
def _defaults() -> dict[str, Any]:
    return dict(Settings())
