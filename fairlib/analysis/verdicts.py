"""What the evidence on a gap amounts to. There is no verdict of "fair"."""

import numpy as np
import pandas as pd

from fairlib.stats.significance import ALPHA
from fairlib.table.limits import SMALL_GROUP

CLEAR, UNCLEAR, TOO_FEW = "Clear difference", "No clear difference", "Too few to tell"
UNTESTED = "Could not be tested"
AVERAGED = "Not tested: the rows are averages"


def both_large(gaps: pd.DataFrame) -> pd.Series:
    large = (gaps["total"] >= SMALL_GROUP) & (gaps["reference_total"] >= SMALL_GROUP)
    return large & (gaps["fewest_people"] >= SMALL_GROUP) if "fewest_people" in gaps else large


def verdicts(gaps: pd.DataFrame) -> np.ndarray:
    untested = gaps["p_adjusted"].isna() & (gaps["difference"].abs() > 1e-9)
    return np.select([gaps["p_adjusted"] < ALPHA, ~both_large(gaps), untested], [CLEAR, TOO_FEW, UNTESTED], UNCLEAR)


def best_supported(gaps: pd.DataFrame) -> pd.Series | None:
    """The clear gap whose interval is farthest from zero. Small groups count only if no other gap is clear."""
    clear = gaps[gaps["verdict"] == CLEAR]
    if both_large(clear).any():
        clear = clear[both_large(clear)]
    if clear.empty:
        return None
    distance = np.maximum(clear["low"], -clear["high"])
    if distance.isna().all():  # every interval was withheld
        distance = clear["difference"].abs()
    return clear.loc[distance.idxmax()]
