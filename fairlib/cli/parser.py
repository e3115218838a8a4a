"""An argument parser that refuses an option given twice, where argparse would keep the last."""

import argparse
from typing import Any

from fairlib.errors import InputError


class Parser(argparse.ArgumentParser):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.register("action", None, _Value)


class _Value(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option: str | None = None) -> None:
        _refuse_repeat(self, namespace)
        setattr(namespace, self.dest, values)


class Switch(argparse.BooleanOptionalAction):
    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option: str | None = None) -> None:
        _refuse_repeat(self, namespace)
        super().__call__(parser, namespace, values, option)


def _refuse_repeat(action: argparse.Action, namespace: argparse.Namespace) -> None:
    if getattr(namespace, action.dest, None) is not None:
        raise InputError(f"{action.option_strings[0]} is given twice. Give it once.")
