"""Every statistic that groups are compared by. Tables, intervals, sentences and charts all take it from here."""

from dataclasses import dataclass, field

from fairlib.stats.means import Means
from fairlib.stats.moments import Moments
from fairlib.stats.rates import RATES, Rate
from fairlib.stats.shares import Shares
from fairlib.stats.sums import Sums
from fairlib.stats.trend import Trend

Estimate = Shares | Means  # each describes itself, and compares itself with another


@dataclass(frozen=True)
class Cells:
    """Sums whose last dimension is the four confusion cells, and what is known of the amount in them."""

    sums: Sums
    centre: float = 0  # the amounts are summed less this
    capped: Sums | None = None  # the same sums, with the few highest amounts lowered to the next
    averaged: bool = False
    is_log: bool = False
    is_signed: bool = False


@dataclass(frozen=True)
class Statistic:
    label: str
    phrase: str  # in a sentence, with the rules of {target} and {prediction} filled in
    needs: tuple[str, ...]  # the roles that a person must have a value in, to count
    amount: str | None = field(default=None, kw_only=True)  # what is summed for it, if not the table's main amount
    meaning: str = field(default="", kw_only=True)

    is_amount = False

    @property
    def among_everyone(self) -> bool:
        """Whether its people are all who have those roles, so that their number is a headcount and no outcome."""
        return True

    def estimate(self, cells: Cells) -> Estimate:
        raise NotImplementedError


@dataclass(frozen=True)
class Share(Statistic):
    rate: Rate

    @property
    def among_everyone(self) -> bool:
        return self.rate.among_everyone

    def estimate(self, cells: Cells) -> Shares:
        events, total = self.rate.count(cells.sums.people)
        if "x" not in cells.sums:
            return Shares(events, total)
        x_of_events, x = self.rate.count(cells.sums["x"])
        _, xx = self.rate.count(cells.sums["xx"])
        return Shares(events, total, Trend.from_sums(total, events, x, xx, x_of_events))


@dataclass(frozen=True)
class Mean(Statistic):
    is_amount = True

    def estimate(self, cells: Cells) -> Means:
        means = _means(cells.sums, cells)
        return means if cells.capped is None else means.with_capped(_means(cells.capped, cells))


def _means(by_cell: Sums, about: Cells) -> Means:
    sums = by_cell.map(lambda values: values.sum(axis=-1))
    moments = Moments.from_sums(sums.people, sums["y"], sums["yy"], sums["yyy"])
    trend = Trend.from_sums(sums.people, sums["y"], sums["x"], sums["xx"], sums["xy"]) if "x" in sums else None
    return Means(
        moments, about.centre, trend=trend, averaged=about.averaged, is_log=about.is_log, is_signed=about.is_signed
    )


def _share(rate: Rate) -> Share:
    return Share(rate.label, f"the {rate.label.lower()}", rate.needs, rate)


STATISTICS: dict[str, Statistic] = {
    **{name: _share(rate) for name, rate in RATES.items()},
    "mean": Mean("Mean", "the mean of {target}", ("target",)),
    "mean_prediction": Mean("Mean prediction", "the mean of {prediction}", ("prediction",), amount="prediction"),
    "mean_error": Mean(
        "Mean error",
        "the mean error ({prediction} minus {target})",
        ("target", "prediction"),
        amount="error",
        meaning="Above zero, the predictions are too high on average; below zero, too low.",
    ),
    "mean_absolute_error": Mean(
        "Mean absolute error",
        "the mean absolute error of {prediction}",
        ("target", "prediction"),
        amount="absolute_error",
        meaning="How far a prediction is from the outcome on average, whether too high or too low.",
    ),
}
