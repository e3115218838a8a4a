"""Downloads that hold what was typed a moment before the click.

Streamlit's own button fetches its file while the typed text is still on its way. So a plain button asks for the
file, in the same message as that text, and the browser is told to save it once it is made.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from uuid import uuid4

import streamlit as st

from fairlib.ui.text import say

_WANTED = "wanted file"
_PRESS_WHEN_DRAWN = """<script>(function press(tries) {
  const button = document.querySelector(".st-key-KEY button:enabled");
  if (button) button.click(); else if (tries) setTimeout(press, 50, tries - 1);
})(200)</script>"""


@dataclass(frozen=True)
class File:
    name: str
    make: Callable[[], bytes]


def offer(files: Mapping[str, File]) -> None:
    """A button for each file, by its label. The first is the main one."""
    with st.container(horizontal=True):
        for position, label in enumerate(files):
            if st.button(label, type="secondary" if position else "primary"):
                st.session_state[_WANTED] = label  # outlasts an edit that interrupts the making
    if (label := st.session_state.get(_WANTED, "")) not in files:
        return
    file = files[label]
    try:
        content = file.make()
    except Exception:
        del st.session_state[_WANTED]
        raise
    key = f"save-{uuid4().hex}"
    say("done", f"{file.name} is ready, and goes to your browser's downloads.")
    st.download_button("Save it again", content, file.name, key=key, on_click="ignore", type="tertiary")
    st.html(_PRESS_WHEN_DRAWN.replace("KEY", key), unsafe_allow_javascript=True)
    del st.session_state[_WANTED]
