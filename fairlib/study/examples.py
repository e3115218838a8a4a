"""The tables that open with one click. The first page lists them, so pandas loads only when one is opened."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from fairlib.errors import choose
from fairlib.study.settings import Settings

if TYPE_CHECKING:
    from fairlib.study.dataset import Dataset


def _synthetic(name: str) -> bytes:
    from fairlib.study import synthetic

    return getattr(synthetic, f"synthetic_{name}")().to_csv(index=False, lineterminator="\n").encode()


@dataclass(frozen=True)
class Example:
    title: str
    about: str
    content: Callable[[], bytes]
    choices: dict[str, Any]


_TABLES = files("fairlib.study") / "tables"
EXAMPLES = {
    "hiring": Example(
        "Hiring (synthetic)",
        "6,000 invented applicants with a screening score, job families and a planted proxy for sex.",
        partial(_synthetic, "hiring"),
        {"target": "hired", "positive": "yes", "protected": ["sex", "race"], "prediction": "screening_score",
         "threshold": 55, "across": "sex", "prediction_name": "passed the screening"},
    ),
    "payroll": Example(
        "Payroll (synthetic)",
        "2,400 invented employees. Women are paid a planted 4% less than men in the same grade, job and tenure.",
        partial(_synthetic, "payroll"),
        {"target": "annual_pay", "protected": ["sex"], "hours": "annual_hours", "variable": "bonus",
         "category": "grade", "reduced_pay": "reduced_pay", "log": True,
         "controls": ["grade", "job", "tenure", "annual_hours", "reduced_pay"]},
    ),
    "lending": Example(
        "Lending (synthetic)",
        "8,000 invented loan applications with credit factors, and a planted gap that opens in the second year.",
        partial(_synthetic, "lending"),
        {"target": "decision", "positive": "Denied", "protected": ["race"], "by": "applied", "every": "year",
         "controls": ["credit_score", "debt_to_income", "loan_to_value"]},
    ),
    "adult": Example(
        "Adult census income",
        "48,842 people. By Barry Becker and Ronny Kohavi, UCI Machine Learning Repository, CC BY 4.0.",
        (_TABLES / "adult.csv.gz").read_bytes,
        {"target": "income", "positive": ">50K", "protected": ["sex", "race"], "ignore": ["fnlwgt"], "across": "sex"},
    ),
    "berkeley": Example(
        "Berkeley admissions",
        "4,526 applications, and a gap that turns within departments. Bickel, Hammel and O'Connell, 1975.",
        (_TABLES / "berkeley_counts.csv").read_bytes,
        {"target": "Admit", "positive": "Admitted", "protected": ["Gender"], "count": "Freq", "within": "Dept"},
    ),
}  # fmt: skip


def load_example(name: str, **choices: Any) -> "Dataset":
    """Load "hiring", "payroll", "lending", "adult" or "berkeley"; `choices` override the example's own."""
    from fairlib.study.dataset import Dataset
    from fairlib.study.loading import bytes_source

    example = choose("example", name, EXAMPLES)
    settings = Settings().replace(**example.choices).replace(**choices)
    return Dataset(bytes_source(example.content(), example.title, settings), settings)
