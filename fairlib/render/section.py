"""One result. The app, the command line and the report all render the same Section."""

from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from fairlib.io.writing import csv_bytes, file_stem
from fairlib.render.charts import Chart
from fairlib.render.glance import Glance
from fairlib.render.tables import Columns, plain, readable
from fairlib.study.people import People

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_SHOWN_ROWS = 200


@dataclass(frozen=True)
class Finding:
    heading: str
    sentence: str
    chapter: str  # where to read more
    people: People | None = None
    p_adjusted: float | None = None  # of the difference that the heading claims, within its own table
    glance: Glance | None = None


@dataclass(frozen=True, eq=False)
class Section:
    """`table` is the tidy result, with small cells hidden; `shown` is the same for reading. All text is plain."""

    title: str
    sentence: str
    table: pd.DataFrame
    columns: Columns
    people: People
    chart: Chart | None = None
    notes: list[str] = field(default_factory=list)
    warning: str = ""
    table_first: bool = False  # the table is the result, so a page never folds it away
    layout: pd.DataFrame | None = None  # the rows that `columns` read, where they are not those of `table`

    @cached_property
    def shown(self) -> pd.DataFrame:
        return readable(self._rows, self.columns)

    @cached_property
    def figure(self) -> "Figure | None":
        """The chart as a plotly figure."""
        from fairlib.render.plotly_figure import figure  # plotly loads only for a page or a notebook

        return None if self.chart is None else figure(self.chart)

    @property
    def stem(self) -> str:
        """The start of its files' names, which says whom they cover."""
        return file_stem(f"{self.title} {self.people.name}")

    @property
    def _rows(self) -> pd.DataFrame:
        return self.table if self.layout is None else self.layout

    def csv(self) -> bytes:
        return csv_bytes(plain(self._rows, self.columns).assign(Covers=str(self.people)))

    def png(self) -> bytes:
        return self.pictures()[0]

    def pictures(self) -> tuple[bytes, bytes]:
        """The chart as PNG, with and without its title, sentence and notes."""
        from fairlib.render.png import draw  # matplotlib loads only for an export

        if self.chart is None:
            raise ValueError(f"{self.title} has no chart")
        return draw(
            self.chart,
            self.title,
            " ".join(filter(None, [self.sentence, self.warning, str(self.people), *self.notes])),
        )

    def _repr_html_(self) -> str:
        texts = (self.sentence, self.warning, str(self.people), *self.notes)
        words = "".join(f"<p>{escape(text)}</p>" for text in texts if text)
        return f"<h3>{escape(self.title)}</h3>{words}{table_html(self.shown)}"


def table_html(shown: pd.DataFrame) -> str:
    if shown.empty:
        return ""
    head = "".join(f'<th scope="col">{escape(str(name))}</th>' for name in shown.columns)
    rows = shown.head(MOST_SHOWN_ROWS).to_numpy(object)
    body = "".join(f"<tr>{''.join(_cell(str(cell)) for cell in row)}</tr>" for row in rows)
    more = len(shown) - len(rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>" + (
        f"<p>{more:,} more rows are in the CSV.</p>" if more else ""
    )


def _cell(text: str) -> str:
    short = max(map(len, text.split("\n"))) <= 18  # such as an interval, which reads badly when wrapped
    return f'<td class="tight">{escape(text)}</td>' if short else f"<td>{escape(text)}</td>"
