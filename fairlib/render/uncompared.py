"""Who is not compared, where a result counts only some of the people."""

from dataclasses import replace

import numpy as np

from fairlib.analysis.groups import Groups
from fairlib.errors import listed
from fairlib.study.people import People
from fairlib.table.labels import UNKNOWN


def with_uncompared(people: People, attribute: str, groups: Groups, counted: np.ndarray) -> People:
    """`counted` has each group's people in the result, so that nobody is both left out and not compared."""
    blank = groups.labels == UNKNOWN
    switched_out = ~groups.known & ~blank & (counted > 0)
    people = replace(people, not_compared=()).apart(counted[blank].sum(), f"of unknown {attribute}")
    return people.apart(counted[switched_out].sum(), f"in {listed(groups.labels[switched_out], 4)}")
