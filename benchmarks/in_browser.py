"""The app beside a bare Streamlit page in Chromium, then each page on a million-row upload."""

import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.common import ROOT, adult, print_row, seconds
from fairlib.ui.frame import PAGES
from tests.app.browser import chromium, serving

APP, BARE = ([sys.executable, "-m", "streamlit", "run", script] for script in ("app.py", "benchmarks/bare_page.py"))
READING_SECONDS = 10  # on the findings, before the first visit to another page
# Milliseconds from an action in the page until the script has run, the text has changed and a frame is drawn.
_WATCH = """event => { window.answered = new Promise(resolve => addEventListener(event, () => {
    const start = performance.now(), app = document.querySelector('[data-testid=stApp]');
    const text = () => [...document.querySelectorAll('.fx, [data-testid=stMarkdown]')].map(e => e.textContent).join();
    const before = text();
    const idle = () => app.dataset.testScriptState === 'notRunning' && !document.querySelector('[data-stale=true]');
    const done = () => resolve(performance.now() - start);
    const look = () => requestAnimationFrame(text() !== before && idle() ? done : look);
    look();
}, {once: true, capture: true})) }"""


def answered(page: Page, event: str, action: partial[None]) -> float:
    page.wait_for_timeout(400)
    page.evaluate(_WATCH, event)
    action()
    return page.evaluate("window.answered") / 1000


def click(page: Page, role: str, name: str) -> float:
    return answered(page, "click", partial(page.get_by_role(role, name=name, exact=True).first.click))


def slider(page: Page) -> float:
    keys = ["ArrowRight"] * 8 + ["ArrowLeft"] * 7
    return statistics.median(answered(page, "keydown", partial(page.get_by_role("slider").press, key)) for key in keys)


def first_page(browser: Browser, address: str, landmark: str) -> tuple[float, Page]:
    page = browser.new_context(viewport={"width": 1366, "height": 900}).new_page()
    page.set_default_timeout(120_000)
    return seconds(lambda: (page.goto(address), page.locator(landmark).first.wait_for())), page


def beside_a_bare_page(browser: Browser) -> None:
    times: dict[str, list[float]] = {"app": [], "bare": []}
    for _ in range(3):
        for name, command, landmark in (("app", APP, "text=Berkeley admissions"), ("bare", BARE, ".barlayer")):
            with serving(command, ROOT) as address:
                taken, page = first_page(browser, address, landmark)
                times[name].append(taken)
                page.close()
    with serving(APP, ROOT) as app, serving(BARE, ROOT) as bare:
        bare_move = slider(first_page(browser, bare, ".barlayer")[1])
        page = first_page(browser, app, "text=Berkeley admissions")[1]
        click(page, "button", "Hiring (synthetic)")
        rows = {"First page of a new server": [statistics.median(times[name]) for name in ("app", "bare")]}
        for job, title in (("Threshold slider", "Model audit"), ("λ slider", "Fair training")):
            click(page, "link", title)
            rows[job] = [slider(page), bare_move]
    print_row("Job", "Ours", "Bare page", "Ratio", "Goal", header=True)
    for job, (ours, least) in rows.items():
        print_row(
            job,
            f"{ours:.2f} s",
            f"{least:.2f} s",
            f"{ours / least:.2f}",
            f"1.5, {'met' if ours <= 1.5 * least else 'missed'}",
        )


def a_million_rows(browser: Browser) -> None:
    with tempfile.TemporaryDirectory() as folder, serving(APP, ROOT) as address:
        path = Path(folder) / "adult.csv"
        adult(1_000_000).to_csv(path, index=False)
        server = next(child for child in psutil.Process().children() if child.cmdline() == APP)
        page = first_page(browser, address, "text=Berkeley admissions")[1]
        click(page, "button", "Berkeley admissions")  # so that the libraries' own memory is not counted
        before = server.memory_info().rss
        upload = seconds(
            lambda: (
                page.locator("input[type=file]").first.set_input_files(path),
                page.get_by_text("The strongest proxy: relationship").wait_for(),
            )
        )
        peak = int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
        size = path.stat().st_size
        print(
            f"\nA {size / 1e6:.0f} MB upload gives findings in {upload:.1f} s, "
            f"and adds at most {(peak - before) / size:.1f} times its size.\n"
        )
        page.wait_for_timeout(READING_SECONDS * 1000)
        titles = [title for _, title in PAGES.values()]
        visits = [[click(page, "link", title) for title in (*titles[1:], titles[0])] for _ in range(2)]
    print_row(f"Page, 1M rows, after {READING_SECONDS} s of reading", "First visit", "Again", header=True)
    for title, first, again in zip((*titles[1:], titles[0]), *visits, strict=True):
        print_row(title, f"{first:.2f} s", f"{again:.2f} s")


if __name__ == "__main__":
    with chromium() as opened:
        beside_a_bare_page(opened)
        a_million_rows(opened)
