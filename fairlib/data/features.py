"""Which columns a model leaves alone unless the user adds them."""

from collections.abc import Mapping, Sequence

from fairlib.data.cuts import Cut
from fairlib.data.rows import Rows
from fairlib.data.settings import Kind, Settings


def withheld(
    rows: Rows, kinds: Mapping[str, Kind], groups: Mapping[str, Cut], features: Sequence[str], settings: Settings
) -> dict[str, str]:
    """Each such column, with a reason that completes "left out, since it …"."""
    reasons = {name: "identifies people" for name, kind in kinds.items() if kind == "id"}
    if settings.hispanic in features:
        reasons[str(settings.hispanic)] = "is part of a protected column"
    return reasons
