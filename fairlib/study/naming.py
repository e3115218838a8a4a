"""Giving a group a name, without changing who is compared with whom."""

from typing import Any

from fairlib.study.dataset import Dataset
from fairlib.study.grouping import MOST_NUMERIC_GROUPS, group_cut
from fairlib.table.labels import JOINER, fold


def nameable_groups(data: Dataset, column: str) -> dict[str, str]:
    """Each label as the table has it, with its present name. Bands, and columns of many groups, give none."""
    if data.groups[column].edges is not None:
        return {}
    labels = group_cut(data.whole.profile(column), data.settings.replace(merge={}, compare={})).labels
    names = {fold(old): new for old, new in data.settings.merge.get(column, {}).items()}
    return {label: names.get(fold(label), label) for label in labels} if len(labels) <= MOST_NUMERIC_GROUPS else {}


def with_group_named(data: Dataset, column: str, label: str, name: str) -> dict[str, Any]:
    """The settings that change. An empty name gives the label back."""
    settings, names = data.settings, nameable_groups(data, column)
    before, after = names.pop(label), name.strip() or label
    merges = {old: new for old, new in settings.merge.get(column, {}).items() if fold(old) != fold(label)}
    if after != label:
        merges[label] = after
    changes: dict[str, Any] = {
        "merge": {key: kept for key, kept in (settings.merge | {column: merges}).items() if kept}
    }
    others = set(map(fold, names.values()))
    if fold(before) in others:  # the earlier name lives on, and so do the choices about it
        return changes
    switches = settings.compare.get(column, {})
    kept = {group: compared for group, compared in switches.items() if fold(group) != fold(before)}
    is_apart = before in data.groups[column].uncompared
    if (is_apart or kept != switches) and fold(after) not in others:
        kept[after] = not is_apart
    if kept != switches:
        changes["compare"] = settings.compare | {column: kept}
    for setting in ("reference", "usual_reference", "impact_reference"):
        chosen = getattr(settings, setting).items()
        changes[setting] = {key: _renamed(key, group, column, before, after) for key, group in chosen}
    return changes


def _renamed(attribute: str, group: str, column: str, before: str, after: str) -> str:
    columns, labels = attribute.split(JOINER), group.split(JOINER)
    if len(columns) != len(labels):
        return group
    pairs = zip(columns, labels, strict=True)
    return JOINER.join(after if (name, fold(label)) == (column, fold(before)) else label for name, label in pairs)
