"""Each protected column's groups and counts, with a switch to compare a group or not."""

from functools import partial

import streamlit as st

from fairlib.render import words
from fairlib.study.dataset import Dataset
from fairlib.study.grouping import unknown_codes
from fairlib.table.cuts import Cut
from fairlib.table.labels import to_label
from fairlib.ui.state import bound, workspace
from fairlib.ui.text import in_label, say

_MOST_LISTED = 12


def switches(data: Dataset) -> None:
    for name, cut in data.groups.items():
        listing, switch = st.columns([4, 1], vertical_alignment="center")
        with listing:
            say("", f"{name}: {_headcounts(data, cut)}")
        codes = [] if cut.edges is None else unknown_codes(data.source.rows.profile(name))
        apart = [*cut.uncompared, *map(to_label, cut.unknown_codes)]
        with switch.popover("Whom to compare", type="tertiary", key=f"compared {name}"):
            bound(
                st.multiselect,
                f"Groups of {in_label(name)} that are not compared",
                apart,
                partial(_switch, name, apart),
                f"compare:{name}",
                options=list(dict.fromkeys([*cut.labels, *map(to_label, codes), *apart])),
                select_all=False,
                placeholder="None",
                help="These are shown, but set no gap or ratio. Answers such as “Prefer not to say” start here.",
            )


def _headcounts(data: Dataset, cut: Cut) -> str:
    tally = data.rows.tally((cut,))
    people = dict(zip(tally.levels[:, 0], tally.people, strict=True))
    largest = sorted(people, key=lambda level: -people[level])[:_MOST_LISTED]
    listed = [f"{cut.level_names[level]} ({words.count(people[level])})" for level in sorted(largest)]
    if len(people) > len(largest):
        listed.append(f"and {len(people) - len(largest):,} smaller groups")
    apart = [*cut.uncompared, *map(to_label, cut.unknown_codes)]
    return " · ".join(listed) + (f". Not compared: {', '.join(apart)}" if apart else "")


def _switch(name: str, before: list[str], after: list[str]) -> None:
    space = workspace()
    moved = {group: group in before for group in set(before) ^ set(after)}
    space.choose(compare=space.settings.compare | {name: space.settings.compare.get(name, {}) | moved})
