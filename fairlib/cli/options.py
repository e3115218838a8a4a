"""The commands and their options. An option is a field of Settings, under the same name."""

import argparse
import re
import shlex
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from fairlib import __version__
from fairlib.cli.parser import Parser, Switch
from fairlib.errors import InputError, quoted
from fairlib.io.declared import DECISION, READING, SECTIONS, TABLE
from fairlib.study.settings import Settings
from fairlib.table.labels import fold
from fairlib.topics import QUESTIONS

_DECLARED = Settings.declarations()
_EVERY_OWNER = (*QUESTIONS, "report")
COMMANDS = {  # each with its line of help, and the owners of its options
    "app": ("Open the app, on a file if one is given", _EVERY_OWNER),
    **{
        name: (line, (key, *question.builds_on))
        for key, question in QUESTIONS.items()
        for name, line in question.commands.items()
    },
    "report": ("Write report.html, with a CSV for each table and a PNG for each chart", _EVERY_OWNER),
}
_FORMS = {name: declared.form for name, declared in _DECLARED.items() if "=" in declared.form}
_OTHER_SPELLINGS = {"impact": {"reference": "impact_reference"}}  # by command
_LIMIT = "RATE=GAP"
_FILTERS = {
    "keep": ("COLUMN=VALUE", "Use only the rows with this value"),
    "drop": ("COLUMN=VALUE", "Leave out the rows with this value"),
    "min": ("COLUMN=NUMBER", "Use only the rows with at least this number or date"),
    "max": ("COLUMN=NUMBER", "Use only the rows with at most this number or date"),
}
_EXAMPLE = "example:\n  fairlib rates hiring.csv --target hired --positive yes --protected sex --protected race"


def build_parser() -> argparse.ArgumentParser:
    style: dict[str, Any] = {"epilog": _EXAMPLE, "formatter_class": argparse.RawDescriptionHelpFormatter}
    about = "Does this data, or this model, treat groups of people differently?\nWith no command, the app opens."
    parser = Parser("fairlib", description=about, **style)
    parser.add_argument("--version", action="version", version=f"Fairness Explorer {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, title="commands", metavar="COMMAND")
    commands, meanings = {}, [name for name in Settings.owned_by(TABLE, DECISION) if name != "filters"]
    for name, (summary, owners) in COMMANDS.items():
        usage = f"fairlib {name} {'[FILE]' if name == 'app' else 'FILE --target COLUMN --protected COLUMN'} [options]"
        command = commands[name] = subparsers.add_parser(name, help=summary, description=summary, usage=usage, **style)
        command.add_argument(
            "file",
            metavar="FILE",
            nargs="?" if name == "app" else None,
            help="CSV, Excel or Parquet; or a pattern such as 'loans/*.parquet'",
        )
        command.add_argument("--settings", metavar="TOML", help="A report's settings.toml; other options override it")
        if name not in ("app", "report"):
            forms = command.add_mutually_exclusive_group()
            forms.add_argument("--csv", action="store_true", help="Print the full table as CSV, small cells included")
            forms.add_argument("--json", action="store_true", help="Print the same rows as JSON, null where undefined")
        _add_fields(command, Settings.owned_by(*owners, SECTIONS), _OTHER_SPELLINGS.get(name))
        _add_fields(command.add_argument_group("what the columns mean (* may be repeated)"), meanings)
        filters = command.add_argument_group("which rows to use")
        for option, (form, meaning) in _FILTERS.items():
            filters.add_argument(f"--{option}", action="append", metavar=form, help=f"{meaning} *", default=[])
        _add_fields(
            command.add_argument_group("how to read the file (detected if left out)"), Settings.owned_by(READING)
        )

    commands["app"].add_argument("--port", type=int, help="The port on 127.0.0.1")
    commands["impact"].add_argument(
        "--fail-under", type=float, metavar="RATIO", help="Exit with 1 if any ratio is lower"
    )
    commands["gaps"].add_argument(
        "--fail-over",
        action="append",
        metavar=_LIMIT,
        help="Exit with 1 if a gap in that rate is wider, such as fpr=0.05 *",
    )
    commands["train"].add_argument(
        "--lambdas", type=float, nargs="+", metavar="λ", help="Train these instead of finding stops"
    )
    commands["train"].add_argument("--out", metavar="FOLDER", help="Save the model there")
    commands["report"].add_argument("--out", metavar="FOLDER", required=True, help="Write the report there")
    summary = "Apply a saved model to new rows, and print them as CSV with a decision"
    predict = subparsers.add_parser("predict", help=summary, description=summary)
    predict.add_argument("model", metavar="MODEL", help="The folder from `train --out`, or the app's zip")
    predict.add_argument("file", metavar="FILE")
    predict.add_argument("--lam", type=float, help="One of the model's values of λ; by default the chosen one")
    _add_fields(predict.add_argument_group("how to read the file"), Settings.owned_by(READING))
    return parser


def _add_fields(group: Any, names: list[str], other_spellings: Mapping[str, str] | None = None) -> None:
    for name in names:
        field = Settings.model_fields[name]
        how: dict[str, Any] = {"help": field.description, "metavar": _FORMS.get(name, "VALUE")}
        if allowed := _allowed_words(field.annotation):
            how["help"] += f". One of {' '.join(allowed)}"
        if bool in (field.annotation, *get_args(field.annotation)):
            how = {"help": field.description, "action": Switch}
        elif get_origin(field.annotation) in (tuple, dict):
            how |= {"help": f"{field.description} *", "action": "append"}
        spellings = [name, *(other for other, meant in (other_spellings or {}).items() if meant == name)]
        group.add_argument(*map(_option, spellings), **how)


def _allowed_words(annotation: Any) -> list[str]:
    parts = (annotation,) if get_origin(annotation) is Literal else get_args(annotation)
    return [word for part in parts if get_origin(part) is Literal for word in get_args(part)]


def choices_from(arguments: argparse.Namespace) -> dict[str, Any]:
    """The fields of Settings that were given. Settings checks their types."""
    given = vars(arguments)
    choices = {name: given[name] for name in Settings.model_fields if given.get(name) is not None}
    for name in _FORMS.keys() & choices.keys():
        entries, choices[name] = choices[name], {}
        for column, value in (_split(name, entry, _FORMS[name]) for entry in entries):
            if _FORMS[name].count("=") == 2:
                groups = choices[name].setdefault(_as_first_spelled(column, choices[name]), {})
                _set_once(name, groups, *_split(name, value, _FORMS[name]))
            else:
                _set_once(name, choices[name], column, value)
    for option, (form, _) in _FILTERS.items():
        for column, value in (_split(option, entry, form) for entry in given.get(option, ())):
            filters = choices.setdefault("filters", {})
            wanted = filters.setdefault(_as_first_spelled(column, filters), {})
            if option in ("keep", "drop"):
                wanted.setdefault(option, []).append(value)
            elif option in wanted:
                raise _repeated(option, column)
            else:
                wanted[option] = value
    return choices


def limits_from(arguments: argparse.Namespace) -> dict[str, float]:
    """The widest gap that each rate may have."""
    limits: dict[str, float] = {}
    for rate, written in (_split("fail_over", entry, _LIMIT) for entry in arguments.fail_over or ()):
        if not re.fullmatch(r"\d+\.?\d*|\.\d+", written):
            raise InputError(f"--fail-over cannot be {quoted(written)} for {quoted(rate)}. Give a gap such as 0.05.")
        _set_once("fail_over", limits, rate, float(written))
    return limits


def _as_first_spelled(name: str, entries: Mapping[str, Any]) -> str:
    return next((earlier for earlier in entries if fold(earlier) == fold(name)), name)


def _set_once(option: str, entries: dict[str, Any], name: str, value: Any) -> None:
    if _as_first_spelled(name, entries) in entries:
        raise _repeated(option, name)
    entries[name] = value


def _repeated(option: str, name: str) -> InputError:
    return InputError(f"{_option(option)} is given twice for {quoted(name)}. Give it once.")


def overlaid(stored: Settings, choices: Mapping[str, Any]) -> Settings:
    """An option about one column leaves the stored choices about other columns as they are."""
    merged = dict(choices)
    for name, entries in choices.items():
        if isinstance(entries, dict):
            replaced = set(map(fold, entries))
            merged[name] = {c: entry for c, entry in getattr(stored, name).items() if fold(c) not in replaced} | entries
    return stored.replace(**merged)


def as_options(change: Mapping[str, Any]) -> str:
    """Settings as they would be typed."""
    parts = []
    for name, value in change.items():
        if isinstance(value, bool):
            parts.append(_option(name if value else f"no_{name}"))
        else:
            parts += [f"{_option(name)}={shlex.quote(one)}" for one in _typed(value)]
    return " ".join(parts)


def _typed(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={one}" for name, entry in value.items() for one in _typed(entry)]
    return list(map(str, value)) if isinstance(value, list | tuple) else [str(value)]


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def _split(option: str, entry: str, form: str) -> tuple[str, str]:
    name, equals, value = entry.partition("=")
    if not equals:
        raise InputError(f"{_option(option)} cannot be {quoted(entry)}. Write it as {form}.")
    return name, value
