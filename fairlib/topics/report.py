"""The whole report: one HTML file, a CSV for each table, a PNG for each chart, and the settings."""

import base64
import os
from collections.abc import Callable
from dataclasses import asdict
from datetime import date
from pathlib import Path

import jinja2
import pandas as pd

from fairlib import __version__
from fairlib.errors import InputError
from fairlib.io.writing import csv_bytes, write_files
from fairlib.render.notes import choice_lines, reading_notes, trail_table
from fairlib.render.section import table_html
from fairlib.study.dataset import Dataset
from fairlib.topics import QUESTIONS
from fairlib.topics.findings import main_findings
from fairlib.topics.topic import Topic, topic

REPORT, SETTINGS = "report.html", "settings.toml"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("fairlib.render", "."), autoescape=True, undefined=jinja2.StrictUndefined
)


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
    chapters, files, body = chosen_chapters(data), {}, []
    if not chapters:
        raise InputError("None of the chosen chapters applies to these choices. Choose another, or set one up first.")
    for done, (name, chapter) in enumerate(chapters.items()):
        entries, sections = [], chapter.sections(data)
        for position, section in enumerate(sections, 1):
            stem = f"{name}-{position:02}-{section.stem}"
            files[f"{stem}.csv"], picture = section.csv(), None
            if section.chart is not None:
                files[f"{stem}.png"], untitled = section.pictures()
                picture = base64.b64encode(untitled).decode()
            entries.append({"section": section, "picture": picture})
            if progress:
                progress((done + position / len(sections)) / len(chapters))
        body.append({"name": name, "title": QUESTIONS[name].title, "method": chapter.method, "entries": entries})
    settings = data.settings_toml()
    page = _TEMPLATES.get_template("report.html.jinja").render(
        data=data,
        findings=main_findings(data),
        choices=choice_lines(data),
        chapters=body,
        trail=trail_table(data),
        notes=reading_notes(data),
        settings=settings,
        table_html=table_html,
        version=__version__,
        today=date.today(),
    )
    trail = csv_bytes(pd.DataFrame(map(asdict, data.trail)))
    return {REPORT: page.encode(), **files, "row-trail.csv": trail, SETTINGS: settings.encode()}
