"""The commands. A topic's own needs no function here, unless it does more than print."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import fairlib
from fairlib.cli.launch import launch
from fairlib.cli.options import choices_from, limits_from, overlaid
from fairlib.cli.output import print_csv, print_json, print_sections, progress_bar, tell
from fairlib.errors import InputError, listed
from fairlib.io.files import AsWritten, parse_table, read_bytes
from fairlib.render.section import Section
from fairlib.stats.rates import RATES
from fairlib.study.dataset import Dataset
from fairlib.study.few import as_shown
from fairlib.study.loading import open_source, stored_settings
from fairlib.study.settings import Settings
from fairlib.topics import QUESTIONS, training, training_words
from fairlib.topics.impact import CAVEAT, below_the_line
from fairlib.topics.strata import over_the_line
from fairlib.topics.topic import Command, people_of, topic


def app(arguments: Namespace) -> None:
    settings = _settings(arguments)
    if arguments.file is not None:
        open_source(arguments.file, settings)  # a bad file is better reported here than in the browser
    launch(arguments.file, settings, arguments.port)


def answer(arguments: Namespace) -> Dataset:
    """Any topic's command."""
    key = next(key for key, question in QUESTIONS.items() if arguments.command in question.commands)
    data = _load(arguments)
    _print(arguments, data, topic(key).commands[arguments.command])
    return data


def impact(arguments: Namespace) -> int:
    line = arguments.fail_under
    if line is not None and not 0 < line <= 1:
        raise InputError(f"--fail-under is {line}. Give a ratio above 0 and up to 1, such as 0.8.")
    data = answer(arguments)
    if not (arguments.csv or arguments.json):
        tell(CAVEAT)
    return _gate([] if line is None else below_the_line(data, line))


def gaps(arguments: Namespace) -> int:
    limits = limits_from(arguments)
    for rate, limit in limits.items():
        if rate in RATES and limit >= 1:  # no gap in a share could fail it
            raise InputError(f"--fail-over is {limit:g} for {rate}. Write a share: 5 points is 0.05.")
    return _gate(over_the_line(answer(arguments), limits))


def _gate(reasons: list[str]) -> int:
    for reason in reasons:
        tell(reason)
    return 1 if reasons else 0


def train(arguments: Namespace) -> None:
    data, chapter = _load(arguments), training
    with progress_bar("Training") as progress:
        sweep = fairlib.train(data, lambdas=arguments.lambdas, progress=progress)
    if arguments.out:
        sweep.save(arguments.out)
        tell(f"Saved the model in {arguments.out}, with λ = {sweep.chosen:g} as its default.")
    curve = chapter.curve(data, sweep)
    beside_csv = [training_words.one_answer(sweep), curve.warning, str(curve.people), *curve.notes]

    def sections(_: Dataset) -> list[Section]:
        told = replace(curve, sentence=" ".join([curve.sentence, *training_words.moves(data, sweep)]))
        return [told, *chapter.group_rates(data, sweep), chapter.changes(data, sweep), chapter.other_gaps(data, sweep)]

    _print(arguments, data, Command(lambda _: sweep.table, sections, lambda _: filter(None, beside_csv)))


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


def _print(arguments: Namespace, data: Dataset, command: Command) -> None:
    """A CSV has no place to say whom it covers, so that is told beside it."""
    if not (arguments.csv or arguments.json):
        print_sections(command.sections(as_shown(data)))
        return
    (print_json if arguments.json else print_csv)(command.table(data))
    unhidden = data.replace(min_cell=1)  # the table is exact, so nobody is set aside
    for line in command.covers(data) if command.covers else people_of(command.sections(unhidden)):
        tell(line)
