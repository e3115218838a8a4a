"""How a sweep was fitted."""

from dataclasses import dataclass, field

from fairlib.io.options import ReadOptions


@dataclass(frozen=True)
class About:
    target: str
    attribute: str
    groups: tuple[str, ...]
    compared: tuple[bool, ...]  # for each group; the others are unknown, or the user switched them out
    unconstrained: tuple[str, ...]  # groups that are compared, but too small to learn from
    adverse: bool
    score: str
    penalty: str
    seed: int
    people: int
    trained_on: int
    commonest_is_positive: bool
    giveaways: tuple[str, ...]
    reading: ReadOptions = field(default_factory=ReadOptions)  # the choices that gave the training cells their meaning
    select: float | None = None  # the share that every λ selects; None for whoever is more likely than not
    start_from: str | None = None  # the column of the user's own score
    folds: int = 1  # with more, everyone is held out once, and the final model is trained on everyone
