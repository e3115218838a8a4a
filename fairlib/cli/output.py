"""What the commands print. Results go to standard output, and everything else to standard error."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from fairlib.render.section import Section

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def printable(text: str) -> str:
    """With the control characters spelled out, since they would let a table's text drive the terminal."""
    return _CONTROL.sub(_spelled_out, text)


def _spelled_out(control: re.Match[str]) -> str:
    return control[0].encode("unicode_escape").decode()


def tell(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_csv(table: "pd.DataFrame") -> None:
    from fairlib.io.writing import csv_text

    sys.stdout.buffer.write(printable(csv_text(table)).encode())
    sys.stdout.flush()


def print_json(table: "pd.DataFrame") -> None:
    """As ASCII, so that no control character in a label reaches the terminal. What is not finite is null."""
    import pandas as pd

    from fairlib.table.labels import distinct_names

    def plain(value: object) -> object:
        return None if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)) else value

    rows = table.set_axis(distinct_names(map(str, table.columns)), axis=1).to_dict("records")
    print(json.dumps([{name: plain(value) for name, value in row.items()} for row in rows]))


def print_sections(sections: Iterable["Section"]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    console = Console(width=None if sys.stdout.isatty() else 160, highlight=False)
    for section in sections:
        console.print(Text(printable(section.title), "bold"))
        console.print(Text(printable(f"{section.sentence} {section.warning}".strip())))
        if not section.shown.empty:
            table = Table(
                *(Column(Text(printable(name)), overflow="fold") for name in section.shown.columns),
                box=box.SIMPLE_HEAD,
                collapse_padding=True,
            )
            for row in section.shown.to_numpy(object):
                table.add_row(*(Text(printable(str(cell))) for cell in row))
            console.print(table)
        for note in (str(section.people), *section.notes):
            if not note.startswith("The chart"):
                console.print(Text(printable(note), "dim"))
        console.print()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task(label, total=1)
        yield lambda done: bar.update(task, completed=done)
