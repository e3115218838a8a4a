"""Fixes side by side on the same people: what each does, and whether one is cheapest beyond chance."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from fairlib.training.counting import Design, count_decisions
from fairlib.training.scorecard import Scorecard

FAIRLOSS, DROP_PROXIES, REWEIGH, GROUP_THRESHOLDS = FIXES = ("fairloss", "drop_proxies", "reweigh", "group_thresholds")
_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Trial:
    """One fix at one setting: λ, the number of proxies dropped, or the strength from 0 to 1."""

    fix: str
    setting: float
    decided: np.ndarray  # for each held-out person
    reads_group: bool = False
    dropped: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Comparison:
    """The plain model is first, and each fix's settings go from mild to strong. `chosen` is the chosen λ's place."""

    trials: list[Trial]
    chosen: int
    positive: np.ndarray
    group: np.ndarray
    compared: np.ndarray
    score: str
    adverse: bool = False
    design: Design | None = None

    def scorecard(self, *places: int) -> Scorecard:
        """Of these trials, each against the first of them."""
        decisions = [self.trials[at].decided for at in places]
        counts = count_decisions(decisions[0], decisions, self.positive, self.group, len(self.compared), self.design)
        return Scorecard(counts.people, self.compared, counts.design)

    @cached_property
    def everything(self) -> Scorecard:
        return self.scorecard(*range(len(self.trials)))

    @cached_property
    def table(self) -> pd.DataFrame:
        names = ("fix", "setting", "reads_group", "dropped")
        trials = pd.DataFrame({name: [getattr(trial, name) for trial in self.trials] for name in names})
        trials["dropped"] = trials["dropped"].map(", ".join)
        table = pd.concat([trials, self.everything.table(self.score, self.adverse)], axis=1)
        return table.assign(chosen=table.index == self.chosen)

    @property
    def narrows(self) -> bool:
        """Whether the chosen λ narrows the plain model's gap beyond chance."""
        return self.scorecard(0, self.chosen).gap_direction(1, self.score) < 0

    @cached_property
    def nearest(self) -> dict[str, int]:
        """Each fix's mildest setting that reaches the chosen gap, or else its narrowest. Accuracy has no say."""
        found = {FAIRLOSS: self.chosen}
        for fix, gaps in self.table.dropna(subset="gap").groupby("fix", sort=False)["gap"]:
            reaching = [place for place in gaps.index if self.reaches(place)]
            found.setdefault(str(fix), reaching[0] if reaching else int(gaps.idxmin()))
        return found

    def reaches(self, place: int) -> bool:
        return bool(self.table["gap"][place] <= self.table["gap"][self.chosen])

    @cached_property
    def falling_short(self) -> list[str]:
        """The fixes whose narrowest gap is wider than the chosen one, beyond chance."""
        rivals = len(self.nearest) - 1
        return [
            fix
            for fix, place in self.nearest.items()
            if not self.reaches(place) and self.scorecard(self.chosen, place).gap_direction(1, self.score, rivals) > 0
        ]

    @property
    def contenders(self) -> dict[str, int]:
        return {fix: place for fix, place in self.nearest.items() if fix not in self.falling_short}

    @property
    def cheapest(self) -> str | None:
        """The fix that reaches the gap and is more accurate than every other contender, beyond chance."""
        contenders = self.contenders
        pairs = len(list(combinations(contenders, 2)))
        if not pairs or not self.narrows:
            return None
        for fix, place in contenders.items():
            others = [other for other in contenders.values() if other != place]
            if self.reaches(place) and all(self._more_accurate(place, other, pairs) for other in others):
                return fix
        return None

    def _more_accurate(self, one: int, other: int, pairs: int) -> bool:
        """McNemar's exact test, on the people about whom the two disagree. With a design, the bootstrap."""
        if self.design:
            return self.scorecard(other, one).accuracy_direction(1, pairs) > 0
        decided = self.trials[one].decided
        right = (decided == self.positive)[decided != self.trials[other].decided]
        return bool(
            2 * right.sum() > len(right) and scipy.stats.binomtest(int(right.sum()), len(right)).pvalue < _LEVEL / pairs
        )
