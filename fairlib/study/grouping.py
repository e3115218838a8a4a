"""Turn a protected column into groups, and settle which of them are compared."""

import re
from dataclasses import replace

import numpy as np

from fairlib.errors import InputError, listed, quoted
from fairlib.study.settings import Settings
from fairlib.study.typed import read_edges
from fairlib.table.columns import Profile
from fairlib.table.cuts import Cut, by_band, by_label, by_test, quantile_edges
from fairlib.table.labels import (
    NO_GROUP,
    UNKNOWN,
    absent,
    find_name,
    fold,
    is_non_answer,
    looks_like_unknown_code,
    name_words,
    to_label,
)
from fairlib.table.limits import MAX_GROUPS, check_limit
from fairlib.table.rows import Rows

MOST_NUMERIC_GROUPS = 12
HISPANIC = "Hispanic or Latino"
AGE_WORDS = {"age", "âge", "edad", "alter"}
RACE_WORDS = {"race", "ethnicity", "ethnic", "raza", "caste"}
_CATEGORY_WORDS = RACE_WORDS | {"code", "cd", "religion", "nationality", "country", "language", "region", "category"}
_AMOUNT_WORDS = AGE_WORDS | {"pct", "percent", "percentage", "share", "years", "count", "population", "income"}
_OLDEST, _YOUNGEST_ADULT = 120, 14
_ENDS_CHECKED = 6
_SAYS_HISPANIC = re.compile(r"(yes|y|true|1)|(yes\W+)?(hispanic|latin[oax]).*")


def group_cut(profile: Profile, settings: Settings) -> Cut:
    name = profile.name
    switches = {fold(group): compared for group, compared in settings.compare.get(name, {}).items()}
    codes = [code for code in unknown_codes(profile) if not switches.get(to_label(code))]
    if name in settings.bands or _is_an_amount(profile, settings, len(codes)):
        cut = replace(_bands(_without(profile, codes), settings), unknown_codes=tuple(codes))
    else:
        cut = _labels(profile)
    cut = cut.renamed(_new_names(cut, settings))
    if not settings.allow_absent and cut.edges is None:  # bands may have moved since the switch was set
        for group in settings.compare.get(name, {}):
            find_name(group, [*cut.labels, *profile.labels], "group", quoted(name))
    by_default = _named_groups(cut, profile, codes)
    return replace(cut, uncompared=tuple(g for g in cut.labels if not switches.get(fold(g), g in by_default)))


def unknown_codes(profile: Profile) -> list[float]:
    """The numbers at either end of a column that stand for no answer, such as −1 and 999."""
    if profile.holds != "number" or len(profile.values) < 3:
        return []
    values = np.asarray(profile.values, float)
    if AGE_WORDS & set(name_words(profile.name)) and _YOUNGEST_ADULT <= np.median(values) <= _OLDEST:
        return _impossible_ages(values)
    ends = {*values[:_ENDS_CHECKED].tolist(), *values[-_ENDS_CHECKED:].tolist()}
    suspects = sorted(value for value in ends if looks_like_unknown_code(to_label(value)))
    usual = values[~np.isin(values, suspects)]
    if len(usual) < 2 or (len(values) == 3 and set(values) == {-1, 0, 1}):
        return []
    return [code for code in suspects if code < 0 <= usual[0] or code > 2 * usual[-1] > 0 or code < 2 * usual[0] < 0]


def _impossible_ages(values: np.ndarray) -> list[float]:
    possible = values[(values >= 0) & (values <= _OLDEST)]
    codes = values[(values < 0) | (values > _OLDEST)].tolist()
    if len(possible) > 2 and possible[0] == 0 and possible[1] >= _YOUNGEST_ADULT:
        codes.append(0.0)
    if len(possible) > 2 and possible[-1] == 99 and possible[-2] < 85:
        codes.append(99.0)
    return sorted(codes)


def _is_an_amount(profile: Profile, settings: Settings, codes: int) -> bool:
    if profile.holds == "text" or len(profile.values) - codes <= MOST_NUMERIC_GROUPS:
        return False
    if profile.name in settings.kinds:
        return settings.kinds[profile.name] != "category"
    words = set(name_words(profile.name))
    is_code = profile.holds == "number" and profile.whole and words & _CATEGORY_WORDS and not words & _AMOUNT_WORDS
    return not is_code


def _without(profile: Profile, codes: list[float]) -> Profile:
    kept = ~np.isin(profile.values, codes)
    return replace(profile, values=profile.values[kept], counts=profile.counts[kept]) if codes else profile


def _bands(profile: Profile, settings: Settings) -> Cut:
    if profile.holds == "text":
        raise InputError(
            f"Bands need numbers, but {quoted(profile.name)} holds {listed(profile.commonest(3))}. Remove them."
        )
    if profile.name in settings.bands:
        return by_band(profile, read_edges(profile, settings.bands[profile.name]))
    return by_band(profile, quantile_edges(profile, 4, readable=True))


def _labels(profile: Profile) -> Cut:
    name, distinct = quoted(profile.name), len(profile.values)
    if distinct > MOST_NUMERIC_GROUPS and distinct > 0.8 * profile.counts.sum():
        raise InputError(
            f"{name} has a different value in nearly every row, so it names people, not groups. Choose another column."
        )
    check_limit(distinct, MAX_GROUPS, "groups", f"{name} has {distinct:,}; choose a coarser column.")
    return by_label(profile)


def _new_names(cut: Cut, settings: Settings) -> dict[str, str]:
    names = {label: UNKNOWN for label in cut.labels if fold(label) in NO_GROUP}
    present = {fold(label): label for label in cut.labels}
    merges = settings.merge.get(cut.column, {})
    excused = absent(merges, cut.labels) if settings.allow_absent else []
    for old, new in merges.items():
        if old not in excused:
            names[find_name(old, cut.labels, "group", quoted(cut.column))] = present.get(fold(new), new)
    return names


def _named_groups(cut: Cut, profile: Profile, codes: list[float]) -> set[str]:
    """The labels that say who their people are."""
    unnamed = {label for label in cut.labels if is_non_answer(label)}
    if profile.holds == "text":  # such as 8888 beside "25-34"
        numbers = [label for label in cut.labels if label.lstrip("-").isdecimal()]
        if all(map(looks_like_unknown_code, numbers)):
            unnamed |= set(numbers)
    elif cut.edges is None:
        unnamed |= set(map(to_label, codes))
    return set(cut.labels) - unnamed


def with_hispanic(rows: Rows, settings: Settings) -> Rows:
    """Local Law 144 counts Hispanic or Latino as one of the races, and many files hold it in a column of its own."""
    if settings.hispanic is None:
        return rows
    others = [name for name in settings.protected if name != settings.hispanic]
    named = [name for name in others if RACE_WORDS & set(name_words(name))]
    race = settings.hispanic_into or (named[0] if len(named) == 1 else None)
    if race is None or race not in others:
        raise InputError(
            "Say which protected column holds race, so that Hispanic or Latino can join it.",
            {f"It is {quoted(name)}": {"hispanic_into": name} for name in others},
        )
    profile = rows.profile(settings.hispanic)
    values = [find_name(value, profile.labels, "value", quoted(profile.name)) for value in settings.hispanic_values]
    keys = set(map(fold, values or hispanic_labels(profile)))
    if not keys:
        raise InputError(
            f"Say which value of {quoted(profile.name)} means Hispanic or Latino. "
            f"It holds {listed(profile.commonest(6))}."
        )
    return rows.relabelled(race, HISPANIC, by_test(profile, keys.__contains__))


def hispanic_labels(profile: Profile) -> list[str]:
    """A 1 says yes only beside 0: surveys code yes as 1 or as 2."""
    if profile.holds == "number" and not set(profile.values) <= {0, 1}:
        return []
    return [label for label in profile.commonest(MAX_GROUPS) if _SAYS_HISPANIC.fullmatch(fold(label))]
