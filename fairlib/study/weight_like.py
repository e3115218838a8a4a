"""Columns that look like a survey's weights, strata or sampling units, by their names and values."""

import re
from collections.abc import Sequence

import numpy as np

from fairlib.errors import InputError, quoted
from fairlib.study.settings import Settings
from fairlib.study.source import Source
from fairlib.table.columns import Profile
from fairlib.table.labels import name_words

# Matched against a name's words run together, so that final_weight and FinalWeight are one.
_WEIGHT = r"(weights?|wgts?|wght|wt|gewicht|poids|peso)"
_PLAIN_WEIGHT = re.compile(rf"{_WEIGHT}\d*")
_PURPOSE = (
    r"(final|fnl|fin|survey|svy|sampling|sample|samp|design|person|pers|per|household|hh|respondent|population|pop|"
    r"raked|raking|poststrat|calibrated|analysis|replicate|rep|panel|asec|earn|llcp|marsup|psp|an|p|d)"
)
_SURVEY_WEIGHT = re.compile(
    rf"{_PURPOSE}+{_WEIGHT}p?\d*|{_WEIGHT}{_PURPOSE}+\d*"
    r"|wt(mec|int|saf|dr)\w*|wtfinl|wtfa\w?|wtss\w*|wgtp\d*|pw(ss|cmp|or)wgt|perwt\d+f|pweight\w*"
    r"|wgt(hh|per|vic)cy"
)
_STRATA = re.compile(r"(sdmv|survey|sampling|sample|design|var|v|p)?(strata|stratum|strat|stra)(id)?|ststr|varstr")
_UNITS = re.compile(
    r"(sdmv|survey|sampling|sample|design|var|v|p)?(psu|cluster)(id)?|(primarysampling|var|variance)unit|secu"
)
_GOODS = {"parcel", "package", "shipment", "shipping", "freight", "cargo", "carrier", "sku", "width", "horsepower"}
_BODY = (30, 350)  # a typical adult, in kilograms or pounds
_ALIKE = 2.5  # the heaviest tenth of bodies starts at less than this many times the lightest
_NEAR_ONE = 0.05
_WEIGHED_DECIMALS = 2


def weight_like(source: Source) -> list[str]:
    """The likeliest first: a survey's replicate weights add a number to the main one's name."""
    names = [name for name in source.rows.names if _named_like_weight(name) and name not in source.unreadable]
    of_goods = any(_GOODS.intersection(name_words(name)) for name in source.rows.names)
    found = [name for name in names if _holds_weights(source.rows.profile_at_hand(name), of_goods)]
    return sorted(found, key=lambda name: name[-1].isdecimal())


def strata_like(names: Sequence[str]) -> str | None:
    return next((name for name in names if _STRATA.fullmatch(_run_together(name))), None)


def units_like(names: Sequence[str]) -> str | None:
    return next((name for name in names if _UNITS.fullmatch(_run_together(name))), None)


def check_count(settings: Settings) -> None:
    """The name is enough here, since nobody takes kilograms for a number of people."""
    name = settings.count
    if name and name not in settings.not_weights and _named_like_weight(name):
        raise InputError(
            f"{quoted(name)} looks like a survey weight. As a count it would make every interval far too narrow. "
            "Choose it as the weight instead. If each row does stand for that many people who were all observed, "
            "name it under “Not survey weights” (not_weights)."
        )


def _run_together(name: str) -> str:
    return "".join(name_words(name))


def _named_like_weight(name: str) -> bool:
    return any(pattern.fullmatch(_run_together(name)) for pattern in (_PLAIN_WEIGHT, _SURVEY_WEIGHT))


def _holds_weights(profile: Profile, of_goods: bool) -> bool:
    if profile.holds != "number" or len(profile.values) < 2 or profile.values[0] < 0:
        return False
    values, people = np.asarray(profile.values, float), profile.counts.sum()
    light, typical, heavy = (profile.value_at(share * people) for share in (0.1, 0.5, 0.9))
    alike = heavy < _ALIKE * light
    if not _PLAIN_WEIGHT.fullmatch(_run_together(profile.name)):
        return not (alike and _BODY[0] <= typical <= _BODY[1])
    if of_goods:
        return False
    if abs(np.average(values, weights=profile.counts) - 1) < _NEAR_ONE:
        return True
    computed = not np.allclose(values, values.round(_WEIGHED_DECIMALS), rtol=1e-6, atol=0)
    return not alike and (computed or typical > _BODY[1])
