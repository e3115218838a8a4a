"""The `fairlib` command. Help needs nothing heavy, so commands are imported only once one is chosen."""

import os
import sys
from collections.abc import Sequence

from fairlib.cli.options import as_options, build_parser
from fairlib.errors import InputError


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0; 1 where a gate fails; 2 for bad input."""
    try:
        chosen = build_parser().parse_args((sys.argv[1:] if arguments is None else arguments) or ["app"])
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
