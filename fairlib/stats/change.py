"""Whether independent estimates of a gap differ by more than their errors allow."""

import numpy as np
import scipy


def p_of_change(gaps: np.ndarray, errors: np.ndarray, times: np.ndarray | None = None) -> float:
    """Cochran's Q (1954). With `times`, also the slope of a weighted line, and each test takes half the risk."""
    if len(gaps) < 2:
        return np.nan
    weights = 1 / errors**2
    deviations = gaps - np.average(gaps, weights=weights)
    p_any = scipy.special.chdtrc(len(gaps) - 1, weights @ deviations**2)
    if times is None or len(gaps) == 2:
        return float(p_any)
    centred = times - np.average(times, weights=weights)
    p_drift = scipy.special.chdtrc(1, (weights @ (centred * deviations)) ** 2 / (weights @ centred**2))
    return float(min(1, 2 * min(p_any, p_drift)))
