"""What a result says of survey weights and clusters where it rests on the effective sample size."""

from dataclasses import replace

from fairlib.study.dataset import Dataset
from fairlib.study.people import People
from fairlib.study.sampling import EFFECTIVE


def at_effective_size(data: Dataset, people: People) -> People:
    if data.sampling is None:
        return people
    rules = [*people.rules, EFFECTIVE]
    if data.sampling.strata:
        rules.append("The survey's strata do not change that size.")
    if data.sampling.cluster and data.rows.at_hand().people < data.rows.people:
        rules.append("How much the clusters lower that size is estimated from a seeded sample.")
    return replace(people, rules=tuple(dict.fromkeys(rules)))
