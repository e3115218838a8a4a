"""The `fairlib` command. Help needs nothing heavy, so commands are imported only once one is chosen."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from fairlib.cli.options import as_options, build_parser
from fairlib.errors import InputError

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0; 1 where a gate fails; 2 for bad input."""
    try:
        chosen = build_parser().parse_args((sys.argv[1:] if arguments is None else arguments) or ["app"])
        if chosen.command != "app":
            _collect_garbage_rarely()
        from fairlib.cli import commands

        status = getattr(commands, chosen.command, commands.answer)(chosen)
        return status if isinstance(status, int) else 0
    except InputError as error:
        from fairlib.cli.output import printable

        fixes = [f"\n  {action}: {as_options(change)}" for action, change in error.remedies.items()]
        print(printable("".join([error.problem, *fixes])), file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130


def _collect_garbage_rarely() -> None:
    """Python would search the many objects of each library for garbage, as they load and again at exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
