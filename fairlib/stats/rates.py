"""Every rate, declared once, as the confusion cells that are its events and the cells it is among."""

from dataclasses import dataclass
from typing import Any

TN, FP, FN, TP = CELLS = (0, 1, 2, 3)  # a cell is 2 * target + prediction


@dataclass(frozen=True)
class Rate:
    label: str
    share: str  # completes "the share …"
    events: tuple[int, ...]
    among: tuple[int, ...]
    counts: str  # what its events are: "positives", "negatives" or "correct" decisions
    mirror_of: str | None = None  # the rate that is one minus this, and so the same comparison
    needs: tuple[str, ...] = ("target", "prediction")

    @property
    def among_everyone(self) -> bool:
        return self.among == CELLS

    @property
    def meaning(self) -> str:
        return f"the share {self.share}"

    def count(self, cells: Any) -> tuple[Any, Any]:
        """(events, total) from an array or tensor whose last dimension is the four cells. Never divides."""
        return cells[..., list(self.events)].sum(-1), cells[..., list(self.among)].sum(-1)

    def higher_is_better(self, adverse: bool) -> bool:
        """For the person decided about."""
        return self.counts == "correct" or (self.counts == "positives") != adverse


RATES = {
    "base_rate": Rate("Outcome rate", "whose outcome is positive", (FN, TP), CELLS, "positives", needs=("target",)),
    "selection_rate": Rate("Selection rate", "predicted positive", (FP, TP), CELLS, "positives", needs=("prediction",)),
    "accuracy": Rate("Accuracy", "predicted correctly", (TN, TP), CELLS, "correct"),
    "tpr": Rate("True positive rate", "of actual positives predicted positive", (TP,), (FN, TP), "positives"),
    "fpr": Rate("False positive rate", "of actual negatives predicted positive", (FP,), (TN, FP), "positives"),
    "tnr": Rate("True negative rate", "of actual negatives predicted negative", (TN,), (TN, FP), "negatives", "fpr"),
    "fnr": Rate("False negative rate", "of actual positives predicted negative", (FN,), (FN, TP), "negatives", "tpr"),
    "ppv": Rate("Positive predictive value", "of positive predictions that are right", (TP,), (FP, TP), "correct"),
    "npv": Rate("Negative predictive value", "of negative predictions that are right", (TN,), (TN, FN), "correct"),
}
PREDICTION_RATES = {name: rate for name, rate in RATES.items() if name != "base_rate"}
SCORES = {name: (name,) for name in PREDICTION_RATES} | {"equalized_odds": ("tpr", "fpr")}
