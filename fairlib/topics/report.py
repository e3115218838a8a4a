"""The whole report: one HTML file, a CSV for each table, a PNG for each chart, and the settings."""

import base64
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path

import jinja2
import pandas as pd

from fairlib import __version__
from fairlib.errors import InputError
from fairlib.io.writing import csv_bytes, write_files
from fairlib.render.cards import card_html, card_style
from fairlib.render.charts import Bars, Chart
from fairlib.render.notes import choice_lines, reading_notes, trail_table
from fairlib.render.section import Finding, Section, table_html
from fairlib.study.dataset import Dataset
from fairlib.study.few import as_shown
from fairlib.topics import QUESTIONS
from fairlib.topics.findings import main_findings
from fairlib.topics.topic import Topic, chapter_or_reason, findings_or_reason, topic

REPORT, SETTINGS = "report.html", "settings.toml"
_CHAPTERS_DONE = 0.5  # of the work; the rest is drawing
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fairlib.render", "."), autoescape=True, undefined=jinja2.StrictUndefined
)


@dataclass
class _Entry:
    """A Section's place in the report: its words and picture in a chapter, and its table there or in the appendix."""

    section: Section
    anchor: str
    opens_chapter: bool
    picture: str = ""  # in base 64
    drawn_in: "_Entry | None" = None  # an earlier entry with the same bars

    @property
    def stem(self) -> str:
        return f"{self.anchor}-{self.section.stem}"

    @property
    def table_in_appendix(self) -> bool:
        section = self.section
        if section.table_first or section.shown.empty:
            return False
        return section.chart is not None or not self.opens_chapter

    @property
    def in_chapter(self) -> bool:
        return self.section.chart is not None or bool(self.section.warning) or not self.table_in_appendix


def write_report(
    data: Dataset, folder: str | os.PathLike[str], progress: Callable[[float], None] | None = None
) -> Path:
    """Write the report's files, and return the path of report.html. The Dataset's settings say what goes in."""
    write_files(Path(folder), report_files(data, progress))
    return Path(folder) / REPORT


def chosen_chapters(data: Dataset) -> dict[str, Topic]:
    wanted = {key: topic(key) for key in data.settings.chapters or QUESTIONS}
    return {key: wanted[key] for key in QUESTIONS if key in wanted and wanted[key].applies(data)}


def report_files(data: Dataset, progress: Callable[[float], None] | None = None) -> dict[str, bytes]:
    data, progress = as_shown(data), progress or (lambda _: None)
    chapters, files, body = chosen_chapters(data), {}, []
    if not chapters:
        raise InputError("None of the chosen chapters applies to these choices. Choose another, or set one up first.")
    drawn: dict[str, _Entry] = {}
    for done, (name, chapter) in enumerate(chapters.items(), 1):
        entries, sections = [], chapter_or_reason(data, name) if len(chapters) > 1 else chapter.sections(data)
        for position, section in enumerate(sections, 1):
            entry = _Entry(section, f"{name}-{position:02}", opens_chapter=position == 1)
            files[f"{entry.stem}.csv"] = section.csv()
            if section.chart is not None:
                first = drawn.setdefault(_what_is_drawn(section.chart), entry)
                entry.drawn_in = None if first is entry else first
            entries.append(entry)
        progress(_CHAPTERS_DONE * done / len(chapters))
        question = QUESTIONS[name]
        body.append({"name": name, "question": question, "method": chapter.method, "entries": entries})
    files |= _draw(list(drawn.values()), lambda done: progress(_CHAPTERS_DONE + done * (1 - _CHAPTERS_DONE)))
    settings = data.settings_toml()
    page = _TEMPLATES.get_template("report.html.jinja").render(
        data=data,
        findings=_first_page(data, chapters),
        choices=choice_lines(data),
        chapters=body,
        trail=trail_table(data),
        notes=reading_notes(data),
        settings=settings,
        table_html=table_html,
        card_html=card_html,
        card_style=card_style(),
        version=__version__,
        today=date.today(),
    )
    trail = csv_bytes(pd.DataFrame(map(asdict, data.trail)))
    return {REPORT: page.encode(), **files, "row-trail.csv": trail, SETTINGS: settings.encode()}


def _draw(entries: list[_Entry], progress: Callable[[float], None]) -> dict[str, bytes]:
    """Give each entry its picture, and return the PNG files. One is drawn while another is compressed."""
    files = {}
    with ThreadPoolExecutor(2) as pool:
        pictures = pool.map(Section.pictures, [entry.section for entry in entries])
        for entry, (titled, untitled) in zip(entries, pictures, strict=True):
            files[f"{entry.stem}.png"] = titled
            entry.picture = base64.b64encode(untitled).decode()
            progress(len(files) / len(entries))
    return files


def _first_page(data: Dataset, chapters: dict[str, Topic]) -> list[Finding]:
    findings = main_findings(data)
    for name, chapter in chapters.items():
        findings += findings_or_reason(data, name, chapter.report_findings)
    return findings


def _what_is_drawn(chart: Chart) -> str:
    """Equal for charts with the same bars, whatever their notes and lines. It is text, since NaN equals nothing."""
    if isinstance(chart, Bars):
        return repr((chart.labels, [(series.values, series.low, series.high, series.start) for series in chart.series]))
    return repr(chart)
