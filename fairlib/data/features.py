"""Which columns a model leaves alone unless the user adds them."""

from collections.abc import Mapping, Sequence

from fairlib.data.copies import is_copy
from fairlib.data.cuts import Cut
from fairlib.data.kinds import MOST_LABELS, analysis_cut
from fairlib.data.rows import Rows
from fairlib.data.settings import Kind, Settings
from fairlib.errors import quoted

_PEOPLE = 20_000


def withheld(
    rows: Rows, kinds: Mapping[str, Kind], groups: Mapping[str, Cut], features: Sequence[str], settings: Settings
) -> dict[str, str]:
    """Each such column, with a reason that completes "left out, since it …"."""
    reasons = {name: "identifies people" for name, kind in kinds.items() if kind == "id"}
    for name, copied in copies(rows, kinds, groups, features).items():
        reasons[name] = f"is a copy of {quoted(copied)}"
    if settings.hispanic in features:
        reasons[str(settings.hispanic)] = "is part of a protected column"
    return reasons


def copies(rows: Rows, kinds: Mapping[str, Kind], groups: Mapping[str, Cut], features: Sequence[str]) -> dict[str, str]:
    """Each feature that says a protected column again, with that column."""

    def copied_by(name: str) -> str | None:
        sample = rows.sample(_PEOPLE)
        feature = analysis_cut(sample.profile(name), kinds[name], MOST_LABELS)
        return next((cut.column for cut in groups.values() if is_copy(sample, feature, cut.known_only())), None)

    key = ("copies", *groups.values(), *((name, kinds[name]) for name in features))
    found = rows.remember(key, lambda: {name: copied_by(name) for name in features})
    return {name: copied for name, copied in found.items() if copied}
