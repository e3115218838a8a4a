"""A number as a smooth curve."""

import numpy as np
import pandas as pd
import scipy

CURVE_TERMS = 5
_PEOPLE_PER_TERM = 15


def curve_knots(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The ends and evenly spaced quantiles of some distinct, rising values. Few people or values get fewer."""
    terms = int(np.clip(counts.sum() // _PEOPLE_PER_TERM, 1, CURVE_TERMS))
    if len(values) <= terms + 1:
        return values.astype(float)
    # A value that many share, such as no overtime, would otherwise take most of the knots.
    below = np.minimum(counts, counts.sum() / terms).cumsum()
    inner = np.searchsorted(below, below[-1] * np.arange(1, terms) / terms)
    return np.unique(values[[0, *inner, -1]]).astype(float)


def natural_spline(numbers: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """(terms, rows). Each term's coefficient is the curve's height at a knot, above its height at the first."""
    heights = np.eye(len(knots))[:, 1:]
    places, distinct = pd.factorize(numbers)
    return scipy.interpolate.CubicSpline(knots, heights, bc_type="natural")(distinct).T.take(places, axis=1)
