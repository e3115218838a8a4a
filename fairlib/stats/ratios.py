"""An interval for the ratio of two independent estimates, from their own intervals."""

import numpy as np

from fairlib.stats.intervals import divide

Bounded = tuple[np.ndarray, np.ndarray, np.ndarray]  # a value, and its low and high limits


def ratio_interval(top: Bounded, bottom: Bounded) -> tuple[np.ndarray, np.ndarray]:
    """Donner and Zou's method (2012). NaN where the top may be negative, or the bottom zero."""
    (value, low, high), (other, other_low, other_high) = top, bottom
    product = value * other
    lowest, highest = low * (2 * value - low), high * (2 * value - high)
    other_lowest, other_highest = other_low * (2 * other - other_low), other_high * (2 * other - other_high)
    lower = divide(lowest, product + np.sqrt((product**2 - lowest * other_highest).clip(min=0)))
    upper = divide(product + np.sqrt((product**2 - highest * other_lowest).clip(min=0)), other_lowest)
    defined = (low >= 0) & (other_low > 0)
    return np.where(defined, np.where(low == 0, 0, lower), np.nan), np.where(defined, upper, np.nan)
