"""A finding as HTML, the same on the first page and in the report. It needs no script and no picture."""

from functools import cache
from html import escape
from importlib.resources import files

from fairlib.render.glance import Bar, Glance
from fairlib.render.section import Finding


@cache
def card_style() -> str:
    return (files("fairlib.render") / "cards.css").read_text("utf-8")


def card_html(finding: Finding) -> str:
    heading = _tag("p", "claim", finding.heading)
    sentences = "".join(_tag("p", "told", line) for line in finding.sentence.split("\n"))
    people = _tag("p", "whom", str(finding.people)) if finding.people else ""
    glance = "" if finding.glance is None else _glance(finding.glance)
    return f'<div class="card">{heading}{glance}<div class="words">{sentences}{people}</div></div>'


def _glance(glance: Glance) -> str:
    figure = f"<div>{_tag('p', 'figure', glance.figure)}{_tag('p', 'caption', glance.caption)}</div>"
    rows = "".join(_row(glance, bar) for bar in glance.bars)
    whiskers = "; lines are 95% intervals" if any(bar.interval for bar in glance.bars) else ""
    chart = f'<div><div class="bars">{rows}</div>{_tag("p", "measure", glance.measure + whiskers)}</div>'
    return f'<div class="glance{" clear" if glance.clear else ""}">{figure}{chart}</div>'


def _row(glance: Glance, bar: Bar) -> str:
    marks = _mark(glance, "bar marked" if bar.marked else "bar", 0, bar.value)
    if bar.interval:
        marks += _mark(glance, "interval", *bar.interval)
    if glance.line is not None:
        marks += _mark(glance, "line", glance.line, glance.line)
    track = f'<span class="track" aria-hidden="true">{marks}</span>'
    return _tag("span", "label", bar.label) + track + _tag("span", "value", bar.written)


def _mark(glance: Glance, style: str, one_end: float, other_end: float) -> str:
    """Every scale holds zero, so that lengths compare as the values do."""
    reach = [0, glance.full, *(end for bar in glance.bars for end in (bar.value, *(bar.interval or ())))]
    extent = (max(reach) - min(reach)) or 1
    left = (min(one_end, other_end) - min(reach)) / extent
    width = abs(other_end - one_end) / extent
    return f'<span class="{style}" style="left:{left:.1%};width:{width:.1%}"></span>'


def _tag(name: str, style: str, text: str) -> str:
    return f'<{name} class="{style}">{escape(text)}</{name}>'
