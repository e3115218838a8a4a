"""Fit the heatmap's colours to the target and protected columns, but never so closely that chance looks strong."""

import math

import numpy as np
import pandas as pd

from fairlib.analysis.dependence import MEASURES, RDC_PEOPLE
from fairlib.render import shades
from fairlib.stats.survey import kish
from fairlib.study.dataset import Dataset

_SQUARED = ("ami", "nmi", "mi", "theils_u")  # these grow as the square of a correlation
_LEAST_TOP = 0.3  # as a correlation
_TIMES_CHANCE = 4  # so that chance stays in the palest quarter of the scale
_RARE_CHI_SQUARED = 36  # chance seldom gives more between columns of a few values


def fitted(data: Dataset, cells: pd.DataFrame) -> shades.Shades:
    """`cells` has no diagonal. Two other columns that say the same thing do not stretch the scale."""
    name = data.settings.measure
    of_a_role = cells.index.isin(data.roles)[:, None] | cells.columns.isin(data.roles)
    strongest = np.nanmax(np.abs(cells.to_numpy(float)[of_a_role]), initial=0)
    least = min(1.0, max(_LEAST_TOP, _TIMES_CHANCE * _by_chance(data, [*cells.index.union(cells.columns)])))
    top = math.ceil(100 * max(strongest, least**2 if name in _SQUARED else least)) / 100
    if MEASURES[name].signed:
        return shades.around_zero(top)
    return shades.by_root(top) if name in _SQUARED and least < 1 else shades.between(0, top)


def _by_chance(data: Dataset, columns: list[str]) -> float:
    """Roughly the most that unrelated columns reach, as a correlation."""
    name, rows = data.settings.measure, data.having(data.target)
    people = float(rows.people)
    if data.sampling and rows.length:
        people = kish(data.sampling.weights(rows.at_hand()))
    if name == "rdc":
        people = min(people, RDC_PEOPLE)
    if name.startswith("pearson"):  # a cell uses only those who have both columns
        profiles = [rows.profile(column) for column in columns]
        people *= min((1 - one.blanks / rows.people for one in profiles if len(one.values) > 1), default=1)
    chi_squared = float(_RARE_CHI_SQUARED)
    if name in ("nmi", "mi", "theils_u", "cramers_v", "rdc"):  # chance gives these more where there are many values
        levels = sorted(data.cut(column).size for column in columns)[-2:]
        chi_squared += math.prod(levels) / 2 if name in _SQUARED else sum(levels)
    return math.sqrt(chi_squared / max(people, 1))
