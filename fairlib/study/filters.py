"""Row filters: values and ranges, never evaluated text."""

from collections.abc import Iterator

from fairlib.errors import InputError, listed, quoted
from fairlib.study.settings import Filter
from fairlib.study.typed import read_limit
from fairlib.table.columns import Profile, write_number
from fairlib.table.cuts import Cut, between
from fairlib.table.labels import NO_GROUP, UNKNOWN, absent, find_name, fold

_NO, _YES, _BLANK = range(3)


def filter_steps(profile: Profile, wanted: Filter, allow_absent: bool) -> Iterator[tuple[str, Cut, tuple[int, ...]]]:
    """For each part of a filter: which rows it leaves out, in words; a Cut; and the levels that stay."""
    name = quoted(profile.name)
    for values, verb, level in ((wanted.keep, "is not", _YES), (wanted.drop, "is", _NO)):
        if values:
            present = [*profile.labels, UNKNOWN]
            excused = absent(values, present) if allow_absent else []
            labels = [value if value in excused else find_name(value, present, "value", name) for value in values]
            keys = tuple(dict.fromkeys([*map(fold, labels), *sorted(NO_GROUP) * (UNKNOWN in labels)]))
            cut = Cut(profile.name, ("no", "yes"), (_YES,) * len(keys) + (_NO,), keys=keys)
            blanks_stay = (UNKNOWN in labels) == (level == _YES)
            yield f"{name} {verb} {' or '.join(map(quoted, labels))}", cut, (level, _BLANK) if blanks_stay else (level,)
    if wanted.min is not None or wanted.max is not None:
        low, high = _bound(profile, wanted.min), _bound(profile, wanted.max)
        if low is not None and high is not None and low > high:
            raise InputError(f"The range for {name} starts above its end. Swap the two.")
        sides = (("before", low), ("after", high)) if profile.holds == "date" else (("under", low), ("over", high))
        outside = [f"{side} {write_number(bound, profile.holds)}" for side, bound in sides if bound is not None]
        yield f"{name} is {', '.join(outside)} or blank", between(profile.name, low, high, profile.holds), (_YES,)


def _bound(profile: Profile, bound: float | str | None) -> float | None:
    if profile.holds == "text":
        raise InputError(
            f"A range needs numbers or dates, but {quoted(profile.name)} holds {listed(profile.commonest(3))}. "
            "Filter it by values."
        )
    return None if bound is None else read_limit(profile, bound)
