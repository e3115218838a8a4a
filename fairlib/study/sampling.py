"""How the rows came to be in the table: their survey weights, strata and clusters."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fairlib.errors import InputError, quoted
from fairlib.stats.survey import Units
from fairlib.study.settings import Settings
from fairlib.table.cache import cached
from fairlib.table.cuts import Cut, between, by_label
from fairlib.table.limits import check_limit
from fairlib.table.rows import Axis, FrameRows, Rows, Weighing

EFFECTIVE = "Chance is judged at the effective sample size, not by the exact design."
_MOST_STRATA = 20_000
_GROUPS_FOR_A_PERSON = 1.5  # on average; some grow into the next age band, or are entered wrongly
_NEGATIVE, _ZERO, _POSITIVE = range(3)


def design_columns(settings: Settings) -> list[str]:
    return [name for name in (settings.weight, settings.survey_strata, settings.cluster) if name]


def design_steps(rows: Rows, settings: Settings) -> Iterator[tuple[str, Cut, tuple[int, ...]]]:
    """Filters that leave out the rows with no place in the design: the reason, the cut and the levels to keep."""
    if settings.weight:
        name = quoted(settings.weight)
        edges = (0.0, float(np.finfo(float).tiny))
        sign = Cut(settings.weight, ("negative", "zero", "positive"), tuple(range(3)), edges, holds="number")
        found = rows.tally((sign,)).levels[:, 0]
        if _NEGATIVE in found:
            raise InputError(
                f"The weight {name} has negative values. Correct them, or name them as codes for a blank (missing)."
            )
        if _POSITIVE not in found:
            raise InputError(f"The weight {name} is zero or blank in every row. Choose another column.")
        yield f"the weight {name} is blank or zero", sign, (_POSITIVE,)
    for column in filter(None, (settings.survey_strata, settings.cluster)):
        profile = rows.profile(column)
        if profile.blanks:
            filled = between(column) if profile.holds == "number" else Cut(column, ("no", "yes"), (1,))
            yield f"{quoted(column)} is blank", filled, (1,)


@dataclass(frozen=True)
class Sampling:
    """`whole` is the table before any filter, since rows that a figure leaves out stay in its design."""

    whole: Rows
    weight: str | None
    strata: str | None
    cluster: str | None
    protected: Axis

    @property
    def weighing(self) -> Weighing:
        return Weighing(self.weight, self.cluster)

    @cached_property
    def axis(self) -> Axis:
        """The strata, if there are any."""
        if self.strata is None:
            return ()
        profile = self.whole.profile(self.strata)
        check_limit(len(profile.values), _MOST_STRATA, "survey strata", f"Check that {quoted(self.strata)} holds them.")
        return (by_label(profile),)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The clusters in each stratum."""
        return _sizes(self.whole, self.axis, self.cluster)

    @cached_property
    def repeats_people(self) -> bool:
        """Whether clusters are taken for people. A person keeps to one group; a school or a county holds several."""
        if self.cluster is None or self.strata is not None:
            return False
        by_group = (self.whole.tally((cut,), by=Weighing(cluster=self.cluster)) for cut in self.protected)
        return any(len(tally.people) < _GROUPS_FOR_A_PERSON * self.sizes.sum() for tally in by_group)

    def rows_holding(self, people: int) -> int:
        """The fewest rows that are sure to be of this many different people."""
        if not self.repeats_people:
            return people
        rows_of_each = self.whole.tally((), by=Weighing(cluster=self.cluster)).people
        return int(np.sort(rows_of_each)[::-1][: people - 1].sum()) + 1

    def weights(self, rows: FrameRows) -> np.ndarray:
        """Each row's weight, on a scale where the table's average is 1."""
        if self.weight is None:
            return np.ones(rows.length)
        sums = self.whole.tally((), by=Weighing(self.weight)).sums
        return rows.column(self.weight).numbers().astype(float) * (sums.people.sum() / sums.weight.sum())

    def units(self, rows: FrameRows) -> Units:
        stratum = rows.codes(*self.axis).astype(np.intp)
        return self.placed(stratum, None if self.cluster is None else rows.distinct(self.cluster))

    def placed(self, stratum: np.ndarray, cluster: np.ndarray | None) -> Units:
        """Clusters are numbered within strata, so cluster 1 of two strata is two clusters."""
        if cluster is not None and self.strata is not None:
            cluster = pd.factorize(cluster * len(self.sizes) + stratum)[0]
        return Units(stratum, cluster, self.sizes, self.repeats_people)

    @property
    def rule(self) -> str:
        """What every result says of it."""
        sentences = [f"Weighted by {quoted(self.weight)}; counts are of people in the table."] if self.weight else []
        allowed = [f"the strata in {quoted(self.strata)}"] if self.strata else []
        if self.cluster:
            allowed.append(f"{int(self.sizes.sum()):,} clusters in {quoted(self.cluster)}")
        if allowed:
            sentences.append(f"The design has {' and '.join(allowed)}.")
        if self.repeats_people:
            sentences.append("Counts are of rows, so one person may be counted several times.")
        return " ".join(sentences)

    @property
    def lonely_note(self) -> str:
        lonely = int((self.sizes == 1).sum())
        if not lonely or self.strata is None:
            return ""
        return (
            f"{quoted(self.strata)} has strata with only one cluster ({lonely:,}). Each is measured from the mean of "
            "the whole table, which errs towards wider intervals."
        )

    def check(self) -> None:
        if (self.strata or self.cluster) and self.sizes.max() < 2:
            where = f"each stratum of {quoted(self.strata)}" if self.strata else "the table"
            raise InputError(
                f"There is only one cluster in {where}, so no interval can be had. "
                "Check the survey strata and the cluster, or remove them."
            )


@cached
def _sizes(rows: Rows, strata: Axis, cluster: str | None) -> np.ndarray:
    tally = rows.tally(strata, by=Weighing(cluster=cluster) if cluster else None)
    stratum = tally.levels[:, 0] if strata else np.zeros(len(tally.people), np.intp)
    return np.bincount(stratum, None if cluster else tally.people, strata[0].size if strata else 1)
