"""What a result says of survey weights and clusters where it rests on the effective sample size."""

from dataclasses import replace

from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.study.sampling import EFFECTIVE


def at_effective_size(data: Dataset, people: People) -> People:
    if data.sampling is None:
        return people
    rules = [*people.rules, data.sampling.rule, EFFECTIVE]
    if data.sampling.strata:
        rules.append("The survey's strata do not change that size.")
    return replace(people, rules=tuple(dict.fromkeys(rules)))
