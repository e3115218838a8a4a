"""Which columns a model leaves alone unless the user adds them."""

from collections.abc import Mapping, Sequence

from fairlib.errors import quoted
from fairlib.study.copies import is_copy
from fairlib.study.kinds import MOST_LABELS, analysis_cut
from fairlib.study.settings import Kind, Settings
from fairlib.table.cache import cached
from fairlib.table.cuts import Cut
from fairlib.table.rows import Rows

_PEOPLE = 20_000


def withheld(
    rows: Rows, kinds: Mapping[str, Kind], groups: Mapping[str, Cut], features: Sequence[str], settings: Settings
) -> dict[str, str]:
    """Each such column, with a reason that completes "left out, since it …"."""
    reasons = {name: "identifies people" for name, kind in kinds.items() if kind == "id"}
    for name, copied in copies(rows, kinds, groups, features).items():
        reasons[name] = f"all but gives away {quoted(copied)}, or one of its groups"
    if settings.hispanic in features:
        reasons[str(settings.hispanic)] = "is part of a protected column"
    return reasons


def copies(rows: Rows, kinds: Mapping[str, Kind], groups: Mapping[str, Cut], features: Sequence[str]) -> dict[str, str]:
    """Each feature that says a protected column again, with that column."""
    found = {name: _copied_by(rows, name, kinds[name], *groups.values()) for name in features}
    return {name: copied for name, copied in found.items() if copied}


@cached
def _copied_by(rows: Rows, name: str, kind: Kind, *groups: Cut) -> str | None:
    sample = rows.sample(_PEOPLE)
    feature = analysis_cut(sample.profile(name), kind, MOST_LABELS)
    return next((cut.column for cut in groups if is_copy(sample, feature, cut.known_only())), None)
