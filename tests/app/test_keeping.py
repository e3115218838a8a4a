"""Work is kept for its own tab, and really freed."""

import gc
import os
import sys
import time
import weakref

import pytest
from browser import CHROMIUM, chromium, serving
from playwright.sync_api import expect
from tables import applicants

from fairlib.study.loading import bytes_source
from fairlib.ui.keeper import Keeper
from fairlib.ui.state import Workspace

CONTENT = applicants().to_csv(index=False).encode()
# The app, with a file for each table and upload that goes when the object does.
WATCHED_APP = """
import pathlib, weakref
from fairlib.cli import main
from fairlib.study.source import Source
from streamlit.runtime.uploaded_file_manager import UploadedFile
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager as Uploads

def watch(kind):
    build = kind.__init__
    def watched(self, *args, **options):
        build(self, *args, **options)
        mark = pathlib.Path(f"{id(self)}.alive")
        mark.touch()
        weakref.finalize(self, mark.unlink)
    kind.__init__ = watched

def marking(change):
    def marked(self, *args, **options):
        change(self, *args, **options)
        mark = pathlib.Path("uploads.alive")
        mark.touch() if any(self.file_storage.values()) else mark.unlink(missing_ok=True)
    return marked

watch(Source), watch(UploadedFile)
Uploads.add_file, Uploads.remove_session_files = marking(Uploads.add_file), marking(Uploads.remove_session_files)
main()
"""
# Connects again with no session to resume, as after a long drop.
DROPPABLE_SOCKET = """
WebSocket = class extends WebSocket {
    heard = "";
    constructor(url, protocols) {
        super(url, protocols.slice(0, 2));
        window.socket = this;
        this.addEventListener("message", (message) => this.heard += new TextDecoder().decode(message.data));
    }
};
"""


def opened():
    space = Workspace()
    space.upload(lambda options: bytes_source(CONTENT, "people.csv", options), CONTENT)
    return space


def test_only_its_own_secret_finds_the_work():
    keeper, first, second = Keeper(60), Workspace(), Workspace()
    secrets = keeper.keep(first), keeper.keep(second)
    assert keeper.find(secrets[0]) is first
    assert keeper.find(secrets[1]) is second
    for made_up in ("", "closed", "a" * 43, secrets[0][:-1]):
        assert keeper.find(made_up) is None


def test_idle_work_is_freed_and_work_in_use_is_not():
    keeper, idle, busy = Keeper(60), opened(), opened()
    secrets = keeper.keep(idle), keeper.keep(busy)
    table = weakref.ref(idle.source)
    idle.used -= 61
    assert keeper.close_idle()
    gc.collect()
    assert table() is None
    assert keeper.find(secrets[0]) is None
    assert keeper.find(secrets[1]).data is not None


def test_closing_forgets_earlier_choices_too():
    keeper, space = Keeper(60), opened()
    secret = keeper.keep(space)
    space.choose(min_cell=1)
    space.visit(space.opener, space.settings)
    assert space.earlier
    assert space.left_file
    space.close()
    assert space == Workspace(closed=True, used=space.used)
    assert keeper.find(secret) is None


@pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no Chromium or Chrome on PATH")
def test_a_reload_keeps_the_table_for_this_tab_alone_until_it_is_closed(tmp_path):
    expect.set_options(timeout=60_000)
    with serving([sys.executable, "-c", WATCHED_APP], tmp_path) as address, chromium() as browser:
        page = browser.new_page()
        page.add_init_script(DROPPABLE_SOCKET)
        page.goto(address)
        file = {"name": "people.csv", "mimeType": "text/csv", "buffer": CONTENT}
        page.locator("input[type=file]").first.set_input_files(file)
        close = page.get_by_role("button", name="Close this table")
        expect(close).to_be_visible()
        page.goto(f"{address}/Group_rates")
        expect(page.get_by_test_id("stSidebar")).to_contain_text("people.csv")
        assert page.url == f"{address}/Group_rates"

        page.wait_for_selector("[data-test-script-state=notRunning]")
        page.evaluate("socket.close(); socket = null")
        page.wait_for_function("socket?.heard.includes('people.csv')")

        stranger = browser.new_page()
        stranger.goto(page.url)
        expect(stranger.get_by_text("No table is open yet")).to_be_visible()

        assert list(tmp_path.glob("*.alive"))
        close.click()
        expect(page.get_by_text("Your table was closed")).to_be_visible()
        for _ in range(600):
            if not list(tmp_path.glob("*.alive")):
                break
            time.sleep(0.05)
        assert not list(tmp_path.glob("*.alive"))
