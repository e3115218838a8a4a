"""A weight or cluster that the table seems to have and the user has not chosen. None is applied unasked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fairlib.errors import listed, quoted
from fairlib.study import identifiers, vocabulary
from fairlib.study.kinds import could_be_people, detect_kind
from fairlib.study.notes import Note
from fairlib.study.settings import Settings
from fairlib.study.source import Source
from fairlib.study.weight_like import strata_like, units_like, weight_like
from fairlib.table.cache import cached
from fairlib.table.columns import Column, Profile
from fairlib.table.labels import name_words
from fairlib.table.rows import Rows

_ROLES = {"weight": "the weight", "survey_strata": "the survey strata", "cluster": "the cluster"}
_MOST_WEIGHTS = 3
_WHO = vocabulary.SUBJECTS | {
    "caseid",
    "household",
    "hh",
    "subject",
    "participant",
    "empid",
    "empno",
    "employeeid",
    "personid",
}
_BARE_IDS = (["id"], ["uuid"], ["name"], ["full", "name"])
_SAMPLE = 20_000
_FEWEST_OTHER_ROWS = 0.5  # with the same ID, for an average row; namesakes and a few re-applicants stay under it


@dataclass(frozen=True)
class Offer:
    reason: str
    choices: dict[str, str]  # setting -> column

    def action(self, write: Callable[[str], str] = quoted) -> str:
        *others, last = (f"{write(column)} as {_ROLES[setting]}" for setting, column in self.choices.items())
        return f"{', '.join(others)} and {last}" if others else last


def offers(source: Source, settings: Settings) -> list[Offer]:
    """Offers with one reason are alternatives."""
    if settings.count:
        return []
    taken = {settings.target, settings.prediction, settings.weight, settings.survey_strata, settings.cluster}
    free = [name for name in source.rows.names if name not in {*taken, *settings.protected, *source.unreadable}]
    weights = [] if settings.weight else [name for name in unused_weights(source, settings) if name in free]
    design = {}
    if weights or settings.weight:
        likely = {"survey_strata": strata_like(free), "cluster": units_like(free)}
        design = {setting: name for setting, name in likely.items() if name and not getattr(settings, setting)}
    found = []
    if weights:
        looks = "looks like a survey weight" if len(weights) == 1 else "look like survey weights"
        reason = f"{listed(weights, _MOST_WEIGHTS)} {looks}, but no figure is weighted."
        found = [Offer(reason, {"weight": name} | design) for name in weights[:_MOST_WEIGHTS]]
    elif design:
        found = [Offer("The table seems to say how the survey was drawn, which the intervals do not follow.", design)]
    if not settings.cluster and "cluster" not in design and (name := _repeated_id(source, free)):
        reason = f"{quoted(name)} repeats, but each row is taken for another person, so intervals may be too narrow."
        found.append(Offer(reason, {"cluster": name}))
    return found


def unused_weights(source: Source, settings: Settings) -> list[str]:
    return [name for name in weight_like(source) if name != settings.weight and name not in settings.not_weights]


def offer_notes(source: Source, settings: Settings) -> Iterator[Note]:
    """Whoever ignores a weight has seen it. An ID is often ignored only because it is one."""
    told = set()
    for offer in offers(source, settings):
        if offer.reason not in told and offer.choices.get("weight") not in settings.ignore:
            told.add(offer.reason)
            yield Note("offer", (), f"{offer.reason} To change that, choose {offer.action()}.")
    if settings.count in settings.not_weights and settings.count in weight_like(source):
        yield Note(
            "warning",
            (),
            f"{quoted(settings.count)} is taken as a count of people, as the settings say. If it is a survey weight, "
            "every interval is far too narrow: choose it as the weight instead.",
        )


def _repeated_id(source: Source, names: list[str]) -> str | None:
    named = (name for name in names if identifiers.subject_of(name) in _WHO or name_words(name) in _BARE_IDS)
    return next((name for name in named if _repeats(source.rows, source, name)), None)


@cached
def _repeats(rows: Rows, source: Source, name: str) -> bool:
    """Judged on a sample, since encoding millions of IDs takes longer than any analysis."""
    if source.frame is None:
        profile = rows.profile_at_hand(name)
    else:
        sample = source.frame[name].sample(min(rows.length, _SAMPLE), random_state=0)
        profile = Column.encode(name, sample).profile(None)
    if len(profile.values) < identifiers.SEVERAL:
        return False
    if detect_kind(profile, rows.length) != "id" and not could_be_people(profile):
        return False
    if _holds_part_of_a_name(profile):
        return False
    # Without the commonest value, which may be a stand-in such as 0.
    counts = profile.counts.astype(float)
    counts[counts.argmax()] = 1
    other_rows_seen = counts @ (counts - 1) / counts.sum()
    share_seen = (profile.counts.sum() + profile.blanks) / rows.length
    return bool(other_rows_seen / share_seen >= _FEWEST_OTHER_ROWS)


def _holds_part_of_a_name(profile: Profile) -> bool:
    """A first name or a surname alone, which many people share."""
    if profile.holds != "text":
        return False
    single_words = sum(label.isalpha() for label in profile.labels)
    is_name = "name" in name_words(profile.name) or identifiers.holds_names(profile)
    return is_name and single_words > len(profile.labels) / 2
