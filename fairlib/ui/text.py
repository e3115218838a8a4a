"""Text that may hold users' words. It goes in as escaped HTML, since Markdown would change it and fetch its images."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape

import streamlit as st

from fairlib.errors import InputError


def html(markup: str) -> None:
    st.html(f'<div class="fx">{markup}</div>')


def paragraphs(style: str, texts: Iterable[str]) -> str:
    role = ' role="alert"' if style == "error" else ""
    return "".join(f'<p class="{style}"{role}>{escape(text)}</p>' for text in texts if text)


def say(style: str, *texts: str) -> None:
    """`style` is lead, note, done, warning or error."""
    if any(texts):
        html(paragraphs(style, texts))


def in_label(text: str) -> str:
    """Users' text inside a widget's label, as a code span, which Markdown leaves alone."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"


def heading(text: str) -> str:
    return f'<h2 class="title">{escape(text)}</h2>'


@contextmanager
def explained() -> Iterator[None]:
    """Show bad input as its message, and go on with the rest of the page."""
    try:
        yield
    except InputError as error:
        say("error", error.problem)
