"""A group has one colour in every chart."""

import math
from collections.abc import Sequence
from itertools import product

from fairlib.analysis.groups import count_groups
from fairlib.render.charts import MUTED, NEUTRAL, PALETTE
from fairlib.study.dataset import Dataset
from fairlib.table.labels import JOINER


def group_colours(data: Dataset, attribute: str, groups: Sequence[str], distinct: bool = False) -> list[str]:
    """A group's colour depends only on its place in the whole table. Too many groups share one, unless `distinct`."""
    cuts = data.attributes[attribute]
    if math.prod(len(cut.labels) for cut in cuts) <= len(PALETTE):
        own = dict(zip(map(JOINER.join, product(*(cut.labels for cut in cuts))), PALETTE, strict=False))
    else:
        own = dict(zip(groups, PALETTE, strict=False)) if distinct else {}
    counts = count_groups(data)[list(data.attributes).index(attribute)]
    compared = set(counts.groups[counts.known])
    return [own.get(group, NEUTRAL) if group in compared else MUTED for group in groups]
