"""How a column divides people, for a comparison within its values or in each of them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairlib.errors import InputError, choose, quoted
from fairlib.study.dataset import Dataset
from fairlib.study.kinds import MOST_LABELS, has_repeating_values
from fairlib.study.typed import read_edges
from fairlib.table.columns import Profile
from fairlib.table.cuts import Cut, by_band, by_label, quantile_edges
from fairlib.table.labels import FEW_NUMBERS, UNKNOWN, find_name, is_known, to_label
from fairlib.table.limits import MAX_GROUPS, check_limit

PERIODS = {"month": "M", "quarter": "Q", "year": "Y"}  # with pandas' names for them
_MOST_NUMBERS = 30  # that a split shows one by one
_MOST_PERIODS = 18  # by default, the finest period that gives no more than these


def strata_cut(data: Dataset, within: str) -> Cut:
    name = find_name(to_label(within), data.rows.names)
    if name in (data.target.column, data.settings.prediction) or name not in data.columns:
        raise InputError(
            f"{quoted(name)} cannot define like-for-like strata: it is an outcome, an ID, free text or left out. "
            "Choose a column such as job or department, or make its kind a category."
        )
    profile = data.rows.profile(name)
    if name in data.settings.bands and name not in data.groups and profile.holds != "text":
        return by_band(profile, read_edges(profile, data.settings.bands[name]))
    if data.kinds[name] == "category":
        check_limit(len(profile.values), MAX_GROUPS, "strata", f"Choose a coarser column than {quoted(name)}.")
    elif name not in data.groups and len(profile.values) > FEW_NUMBERS:
        # A gap inside a wide band may only be the column's own effect, so strata are as narrow as the people allow.
        if has_repeating_values(profile) and len(profile.values) <= MOST_LABELS:
            return by_label(profile)
        return by_band(profile, quantile_edges(profile, int(np.clip(data.people // 40, 10, 100)), readable=True))
    cut = data.cut(name, MAX_GROUPS, readable=True)
    if name in data.groups:
        cut = cut.known_only()
    else:  # "Unknown" is no more one job than a blank is
        cut = cut.renamed({label: UNKNOWN for label in cut.labels if not is_known(label)})
    if not cut.labels:
        raise InputError(f"{quoted(name)} is blank or unknown in every row. Choose another column to compare within.")
    return cut


def split_cut(data: Dataset, by: str, every: str | None = None) -> Cut:
    """Dates go by calendar periods, many numbers by tenths, and anything else by its values."""
    name = find_name(to_label(by), data.rows.names)
    profile = data.rows.profile(name)
    if profile.holds == "date" and len(profile.values):
        return _periods(profile, every)
    if every is not None:
        raise InputError(f"{quoted(name)} holds no dates, so it cannot go by {every}. Leave that out, or choose dates.")
    cut = strata_cut(data, name)
    few_values = cut.edges is None and (data.kinds[name] == "category" or len(cut.labels) <= _MOST_NUMBERS)
    return cut if few_values or name in data.settings.bands else data.cut(name, readable=True)


def _periods(profile: Profile, every: str | None) -> Cut:
    days = pd.DatetimeIndex(np.asarray(profile.values, np.int64).astype("datetime64[D]"))
    if every is None:
        every = next((name for name in PERIODS if days.to_period(PERIODS[name]).nunique() <= _MOST_PERIODS), "year")
    periods = days.to_period(choose("period", every, PERIODS))
    starts_one = ~periods.duplicated()
    check_limit(starts_one.sum(), MAX_GROUPS, "periods", "Choose a longer period.")
    labels = tuple(str(period).replace("Q", " Q") for period in periods[starts_one])
    return replace(by_band(profile, profile.values[starts_one][1:].tolist()), labels=labels)
