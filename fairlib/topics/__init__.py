"""The questions that the product answers. The pages, the commands and the report's chapters come from this list.

A topic's own module is imported when it is first asked, so that help and the first page load nothing heavy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Question:
    key: str  # of its module here, of its chapter, and of the settings that it owns
    title: str
    asks: str
    commands: Mapping[str, str] = field(default_factory=dict)  # each with its line of help
    shares_page_of: str | None = None  # the key of another question; otherwise it has a page of its own
    builds_on: tuple[str, ...] = ()  # the keys of other questions, whose options its commands take too


_QUESTIONS = [
    Question("rates", "Group rates", "How do outcomes differ between groups, and is the difference more than chance?",
             {"rates": "Each group's rates, with counts and intervals"}),
    Question("splits", "By job, site or period", "Is the gap the same everywhere, and is it changing?", {}, "rates"),
    Question("model", "Model audit", "Does a prediction or score make different mistakes for different groups?"),
    Question("compare", "Other models", "Is another model more accurate, or its gap narrower, on the same people?",
             {"compare": "Other models beside the current one, with each change in a gap tested"}, "model"),
    Question("thresholds", "Every threshold", "Would another threshold do?",
             {"thresholds": "Each group's rates and the impact ratio along a score"}, "model"),
    Question("strata", "Like for like", "What accounts for the gap, and does it remain among people who are alike?",
             {"gaps": "Each group against a reference group, overall or like for like"}),
    Question("adjusted", "Explaining the gap", "What accounts for the gap, and how much of it is left?",
             {"adjusted": "The gap with any number of controls held fixed, and each one's part"}, "strata"),
    Question("pay", "Pay", "What are the pay gaps to report, and what would closing the unexplained gap cost?",
             {"pay": "Mean and median pay gaps, variable pay, quartiles and categories"}),
    Question("impact", "Adverse impact", "Is any group selected at less than four fifths of the highest group's rate?",
             {"impact": "Impact ratios and the four-fifths line"}),
    Question("dependence", "Dependence", "Which columns go together, and which go with the target or a protected one?",
             {"dependence": "How strongly each pair of columns depends on one another"}),
    Question("proxies", "Proxies", "Which columns give away a protected one, and is dropping that column enough?",
             {"proxies": "Columns that reveal a protected one"}),
    Question("subgroups", "Subgroups", "Who is treated worst? A search of combinations of up to three conditions.",
             {"subgroups": "Search for the subgroups that are treated worst"}),
    Question("training", "Fair training", "What would it cost to close the gap? λ weighs it against accuracy.",
             {"train": "Train a model at many strengths λ of FairLoss"}),
    Question("fixes", "Other fixes", "Would another fix close the same gap at less cost?",
             {"fixes": "FairLoss beside dropping proxies, reweighing and a threshold for each group"},
             shares_page_of="training", builds_on=("training",)),
]  # fmt: skip
QUESTIONS = {question.key: question for question in _QUESTIONS}
