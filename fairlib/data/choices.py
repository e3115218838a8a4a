"""Keeping a user's choices in step with their table, as they open files and change their mind."""

from contextlib import suppress

from fairlib.data.dataset import Dataset
from fairlib.data.labels import JOINER
from fairlib.data.settings import ReadOptions, Settings
from fairlib.data.source import Source
from fairlib.data.suggest import suggest_roles
from fairlib.errors import InputError


def starting_settings(source: Source, options: ReadOptions, wanted: Settings | None, earlier: Settings) -> Settings:
    """The wanted choices; else the earlier ones, if they fit this table too; else suggested ones."""
    reading = {name: getattr(options, name) for name in ReadOptions.model_fields}
    if wanted is not None and wanted.target is not None:
        return wanted.replace(**reading)
    with suppress(InputError):
        return without_stale(source, Dataset(source, earlier.replace(**reading)).settings)
    given = {} if wanted is None else wanted.model_dump(exclude_defaults=True)
    return Settings(title=earlier.title, notes=earlier.notes).replace(**suggest_roles(source) | given | reading)


def without_stale(source: Source, settings: Settings) -> Settings:
    """Drop the view choices that other choices have left with nothing to point at."""
    try:
        data = Dataset(source, settings)
    except InputError:
        return settings
    present = {}
    for attribute in settings.reference.keys() & data.attributes.keys():
        cuts = data.attributes[attribute]
        combinations = data.rows.tally(cuts).levels
        present[attribute] = {
            JOINER.join(cut.level_names[i] for cut, i in zip(cuts, levels, strict=True)) for levels in combinations
        }
    outcomes = (settings.target, settings.prediction)
    audits_a_model = settings.prediction is not None and not data.target.is_mean
    return settings.replace(
        reference={name: group for name, group in settings.reference.items() if group in present.get(name, ())},
        within=settings.within
        if settings.within and settings.within not in outcomes and settings.within in data.columns
        else None,
        across=settings.across if settings.across in data.groups else None,
        rate=settings.rate if audits_a_model else None,
        features=[
            name for name in settings.features if name not in (settings.target, settings.count, *settings.ignore)
        ],
    )
