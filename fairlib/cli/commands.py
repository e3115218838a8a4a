"""One function for each command."""

from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

import fairlib
from fairlib import topics as chapters
from fairlib.analysis.impact import compared, ratios_below
from fairlib.cli.launch import launch
from fairlib.cli.options import choices_from, overlaid
from fairlib.cli.output import print_csv, print_sections, progress_bar, tell
from fairlib.errors import InputError, listed
from fairlib.io.files import AsWritten, parse_table, read_bytes
from fairlib.render.notes import people_in
from fairlib.render.section import Section
from fairlib.study.dataset import Dataset
from fairlib.study.loading import open_source, stored_settings
from fairlib.study.settings import Settings
from fairlib.topics import training_words


def app(arguments: Namespace) -> None:
    settings = _settings(arguments)
    if arguments.file is not None:
        open_source(arguments.file, settings)  # a bad file is better reported here than in the browser
    launch(arguments.file, settings, arguments.port)


def rates(arguments: Namespace) -> None:
    data = _load(arguments)

    def sections() -> list[Section]:
        audited = chapters.model.applies(data)
        return [
            chapters.model.all_rates(data, attribute)
            if audited and rate == "selection_rate"
            else chapters.rates.rate_and_gaps(data, attribute, rate)[0]
            for attribute in data.attributes
            for rate in fairlib.group_rates(data)["rate"].unique()
            if rate in ("selection_rate", "base_rate", "mean")
        ]

    _print(
        arguments, lambda: fairlib.group_rates(data), sections, lambda: _people_by_rate(data, fairlib.group_rates(data))
    )


def gaps(arguments: Namespace) -> None:
    data = _load(arguments)
    table = fairlib.group_gaps(data, within=data.settings.within)

    def sections() -> Iterable[Section]:
        if table.empty:
            tell("There is only one known group, so there is nothing to compare.")
        for attribute, rate in table[["attribute", "rate"]].drop_duplicates().to_numpy():
            if data.settings.within:
                yield from chapters.strata.like_for_like(data.replace(rate=rate), attribute)
            else:
                yield chapters.rates.rate_and_gaps(data, attribute, rate)[1]

    _print(arguments, lambda: table, sections, None if data.settings.within else lambda: _people_by_rate(data, table))


def impact(arguments: Namespace) -> int:
    line = arguments.fail_under
    if line is not None and not 0 < line <= 1:
        raise InputError(f"--fail-under is {line}. Give a ratio above 0 and up to 1, such as 0.8.")
    data = _load(arguments)
    table = fairlib.impact_ratios(data)
    _print(arguments, lambda: table, lambda: fairlib.sections(data, "impact"))
    if not arguments.csv:
        tell(chapters.impact.CAVEAT)
    if line is None:
        return 0
    if compared(table).empty:
        raise InputError(chapters.impact.undefined(data))
    below = table[ratios_below(table, line)]
    for row in below.itertuples():
        tell(f"Below {line:g}: {row.attribute} = {row.group}, at {row.impact_ratio:.4f}")
    return int(len(below) > 0)


def dependence(arguments: Namespace) -> None:
    data = _load(arguments)

    def table() -> pd.DataFrame:
        return fairlib.dependence_matrix(data, data.settings.measure).reset_index(names="column", allow_duplicates=True)

    _print(arguments, table, lambda: fairlib.sections(data, "dependence"))


def proxies(arguments: Namespace) -> None:
    data = _load(arguments)

    def sections() -> Iterable[Section]:
        for name in data.groups:
            yield chapters.proxies.ranking(data, name)
            with progress_bar("Testing recovery") as progress:
                recovery = chapters.proxies.recovery(data, name, progress)
            yield recovery

    _print(
        arguments,
        lambda: fairlib.find_proxies(data),
        sections,
        lambda: _people_of(chapters.proxies.ranking(data, name) for name in data.groups),
    )


def subgroups(arguments: Namespace) -> None:
    data = _load(arguments)
    _print(arguments, lambda: chapters.subgroups.search(data), lambda: fairlib.sections(data, "subgroups"))


def train(arguments: Namespace) -> None:
    data, chapter = _load(arguments), chapters.training
    with progress_bar("Training") as progress:
        sweep = fairlib.train(data, lambdas=arguments.lambdas, progress=progress)
    if arguments.out:
        sweep.save(arguments.out)
        tell(f"Saved the model in {arguments.out}, with λ = {sweep.chosen:g} as its default.")
    curve = chapter.curve(data, sweep)
    beside_csv = [training_words.one_answer(sweep), curve.warning, str(curve.people), *curve.notes]

    def sections() -> list[Section]:
        return [curve, *chapter.group_rates(data, sweep), chapter.changes(data, sweep), chapter.other_gaps(data, sweep)]

    _print(arguments, lambda: sweep.table, sections, lambda: filter(None, beside_csv))


def predict(arguments: Namespace) -> None:
    choices = {name: value for name, value in choices_from(arguments).items() if name != "lam"}
    sweep = fairlib.load_sweep(arguments.model).at(arguments.lam)
    content, options = read_bytes(Path(arguments.file).expanduser()), sweep.about.reading.replace(**choices)
    table = parse_table(content, options)
    for note in table.notes:
        tell(f"Note: {note}")
    if unseen := sweep.unseen_features(table.frame):
        tell(
            f"Note: Most values of {listed(unseen)} are new to the model, so it cannot use them. Check their spelling."
        )
    print_csv(sweep.with_decisions(table.frame, written=parse_table(content, AsWritten.of(options)).frame))
    tell(f"Decided at λ = {sweep.chosen:g}. {training_words.one_answer(sweep)}".strip())


def report(arguments: Namespace) -> None:
    data = _load(arguments)
    with progress_bar("Writing the report") as progress:
        path = fairlib.write_report(data, arguments.out, progress)
    tell(f"Wrote {path}")


def _settings(arguments: Namespace) -> Settings:
    return overlaid(stored_settings(arguments.settings), choices_from(arguments))


def _load(arguments: Namespace) -> Dataset:
    data = fairlib.load(arguments.file, settings=_settings(arguments))
    for note in data.notes:
        tell(f"Note: {note}")
    if len(data.trail) > 2:
        tell("; ".join(f"{step.step}: {step.rows:,} rows" for step in data.trail))
    return data


def _print(
    arguments: Namespace,
    table: Callable[[], pd.DataFrame],
    sections: Callable[[], Iterable[Section]],
    covers: Callable[[], Iterable[str]] | None = None,
) -> None:
    """A CSV has no place to say whom it covers, so that is told beside it."""
    if not arguments.csv:
        print_sections(sections())
        return
    print_csv(table())
    for line in covers() if covers else _people_of(sections()):
        tell(line)


def _people_of(sections: Iterable[Section]) -> list[str]:
    """Each set of people once, with the title of the first Section about them."""
    titles: dict[str, str] = {}
    for section in sections:
        titles.setdefault(str(section.people), section.title)
    return [f"{title}. {people}" for people, title in titles.items()]


def _people_by_rate(data: Dataset, table: pd.DataFrame) -> list[str]:
    rates: dict[tuple[str, str], list[str]] = {}
    for attribute, rate in table[["attribute", "rate"]].drop_duplicates().to_numpy():
        rates.setdefault((attribute, str(people_in(data, attribute, rate))), []).append(rate)
    return [f"{', '.join(names)} by {attribute}. {people}" for (attribute, people), names in rates.items()]
