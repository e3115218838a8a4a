"""Keeping a user's choices in step with their table, as they open files and change their mind."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairlib.errors import InputError, listed, quoted
from fairlib.io.options import ReadOptions
from fairlib.study.dataset import Dataset
from fairlib.study.kinds import can_be
from fairlib.study.sampling import design_columns
from fairlib.study.settings import NO_PREDICTION, Settings
from fairlib.study.source import Source
from fairlib.study.suggest import suggest_roles
from fairlib.table.labels import absent

_ABOUT_ONE_TABLE = {
    "title": "the report's title",
    "notes": "its notes",
    "audit_date": "the audit's date",
    "data_source": "the data's source",
}


@dataclass(frozen=True)
class Start:
    settings: Settings
    guessed: bool = False
    notice: str = ""  # what became of the earlier choices


def best_fitting(source: Source, earlier: Sequence[Settings]) -> Settings | None:
    """Of the choices made for earlier tables, the latest of those that lose the fewest columns here."""
    same_target = [one for one in earlier if one.audited and not absent([one.audited], source.rows.names)]
    return min(reversed(same_target), key=lambda one: len(_lacking(source, one)), default=None)


def starting_settings(source: Source, options: ReadOptions, wanted: Settings | None, earlier: Settings | None) -> Start:
    """The wanted choices; else as many of the earlier ones as fit this table; else suggested ones."""
    reading, notice = {name: getattr(options, name) for name in ReadOptions.model_fields}, ""
    if wanted is not None and wanted.audited:
        return Start(wanted.replace(**reading))
    if earlier is not None:
        try:
            return _carried_over(source, earlier.replace(**reading, allow_absent=True))
        except InputError as error:
            notice = f"Your earlier choices do not fit this table, so these are a new guess. {error.problem}"
    given = {} if wanted is None else wanted.model_dump(exclude_defaults=True)
    return Start(Settings().replace(**suggest_roles(source) | given | reading), True, notice)


def carried_words(settings: Settings) -> str:
    """What the user wrote about one table may be false of the next, and only they can tell."""
    usual = Settings()
    written = [
        f"{label} {quoted(getattr(settings, name))}"
        for name, label in _ABOUT_ONE_TABLE.items()
        if getattr(settings, name) != getattr(usual, name)
    ]
    return f"Check that these still hold for this table: {'; '.join(written)}." if written else ""


def _lacking(source: Source, settings: Settings) -> list[str]:
    named = (name for columns in settings.columns_named().values() for name in columns)
    return list(dict.fromkeys(absent(named, source.rows.names)))


def _carried_over(source: Source, earlier: Settings) -> Start:
    gone = _lacking(source, earlier)
    kept = earlier.with_columns(dict.fromkeys(gone))
    settings = Dataset(source, kept.replace(**NO_PREDICTION) if earlier.prediction in gone else kept).settings
    kinds = {name: kind for name, kind in settings.kinds.items() if can_be(source.rows.profile(name), kind)}
    notice = f"This table has no {listed(gone)}, so your choices about that are dropped." if gone else ""
    return Start(without_stale(source, settings.replace(kinds=kinds)), notice=notice)


def without_stale(source: Source, settings: Settings) -> Settings:
    """Drop the view choices that other choices have left with nothing to point at."""
    try:
        data = Dataset(source, settings)
    except InputError:
        return settings
    referred = {*settings.reference, *settings.impact_reference} & data.attributes.keys()
    present = {attribute: data.headcounts(attribute) for attribute in referred}
    outcomes = (settings.target, settings.prediction)
    unanalysed = (settings.count, *design_columns(settings), *settings.ignore)
    has_rate = len(data.statistics) > 1 and settings.rate in data.statistics
    return settings.replace(
        reference={name: group for name, group in settings.reference.items() if group in present.get(name, ())},
        within=settings.within
        if settings.within and settings.within not in outcomes and settings.within in data.columns
        else None,
        controls=[name for name in settings.controls if name not in (*outcomes, *unanalysed)],
        by=settings.by if settings.by in data.columns and settings.by not in outcomes else None,
        across=settings.across if settings.across in data.groups else None,
        impact_reference={
            name: group for name, group in settings.impact_reference.items() if group in present.get(name, ())
        },
        compare={name: switches for name, switches in settings.compare.items() if name in data.groups},
        impact_of=settings.impact_of if settings.prediction or settings.cutoff is not None else None,
        rate=settings.rate if has_rate else None,
        features=[name for name in settings.features if name not in (settings.target, *unanalysed)],
    )
