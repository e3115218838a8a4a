"""The running app, in Chromium."""

import io
import os
import sys
import zipfile
from urllib.parse import urlsplit

import pandas as pd
import pytest
from browser import CHROMIUM, chromium, serving
from PIL import Image
from playwright.sync_api import expect
from tables import HOSTILE, applicants, hostile, row

from fairlib.study.synthetic import synthetic_hiring

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="no Chromium or Chrome on PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def server_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def address(server_folder):
    command = os.environ.get("FAIRLIB_COMMAND")  # `make test-wheel` points this at an installed wheel
    command = [command] if command else [sys.executable, "-c", "from fairlib.cli import main; main()"]
    with serving(command, server_folder, TMPDIR=str(server_folder)) as found:
        yield found


@pytest.fixture
def visit(address):
    """Open the app as a new visitor. The test fails if any request leaves the app's own address."""
    requests = []
    with chromium() as browser:

        def open_page(path=""):
            page = browser.new_context(viewport={"width": 1366, "height": 1200}).new_page()
            page.on("request", lambda request: requests.append(request.url))
            page.on("websocket", lambda socket: requests.append(socket.url))
            page.goto(f"{address}/{path}")
            return page

        yield open_page
    hosts = {urlsplit(url).netloc for url in requests if not url.startswith(("data:", "blob:"))}
    assert hosts == {urlsplit(address).netloc}


def upload(page, frame):
    file = {"name": "people.csv", "mimeType": "text/csv", "buffer": frame.to_csv(index=False).encode()}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_text("See group rates").first).to_be_visible()
    settle(page)


def settle(page):
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.locator("[data-stale=true]")).to_have_count(0)
    expect(page.get_by_test_id("stException")).to_have_count(0)


def go(page, title, landmark):
    page.get_by_test_id("stSidebar").get_by_role("link", name=title).click()
    expect(page.get_by_test_id("stMain").get_by_text(landmark).first).to_be_visible()
    settle(page)


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).first.click()
    return io.BytesIO(started.value.path().read_bytes())


def test_the_whole_path(visit, server_folder):
    page, frame = visit(), applicants(16_000).drop(columns=["race", "age", "score", "pay"])
    upload(page, frame)
    page.get_by_role("combobox", name="Protected columns").click()
    page.get_by_role("option", name="job").click()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("sex and job")
    page.keyboard.press("Tab")

    go(page, "Dependence", "sex against club")
    expect(page.locator(".textpoint text").first).to_have_css("fill", "rgb(0, 0, 0)")
    cell = page.locator(".scatterlayer .point").nth(2).bounding_box()
    page.mouse.click(cell["x"] + cell["width"] / 2, cell["y"] + cell["height"] / 2, delay=100)
    expect(page.get_by_text("hired against job")).to_be_visible()
    page.get_by_role("combobox", name="Against").click()
    page.get_by_role("option", name="club").click()
    expect(page.get_by_text("hired against club")).to_be_visible()
    page.locator(".scatterlayer .point").nth(2).click(force=True, delay=100)
    expect(page.get_by_text("hired against job")).to_be_visible()

    go(page, "Group rates", "Outcome rate by sex")
    assert Image.open(download(page, "Download PNG")).size == (1600, 900)
    women = row(pd.read_csv(download(page, "Download CSV")), Group="Female")
    assert women["People"] == len(frame.query("sex == 'Female' and hired == 'yes'"))

    go(page, "Fair training", "narrows the selection rate gap")
    page.get_by_role("slider").press("Home")
    expect(page.get_by_text("With no fairness penalty")).to_be_visible()
    settle(page)
    start = row(pd.read_csv(download(page, "Download CSV")), Chosen="Yes")
    page.get_by_role("slider").press("End")
    expect(page.get_by_text("narrows the selection rate gap").first).to_be_visible()
    settle(page)
    end = row(pd.read_csv(download(page, "Download CSV")), Chosen="Yes")
    assert start["λ"] == 0 and end["Gap in points"] < start["Gap in points"]
    expect(page.get_by_text(f"to {end['Gap in points']:.1f} points").first).to_be_visible()

    go(page, "Report", "Download the report")
    page.get_by_role("textbox", name="Title").fill("Typed just now")
    report = zipfile.ZipFile(download(page, "Download everything"))
    assert "Typed just now" in report.read("report.html").decode()
    assert f"λ = {end['λ']:g} narrows" in report.read("report.html").decode()
    assert not [path for path in server_folder.rglob("*") if path.is_file()]


def test_users_text_stays_text_and_other_visitors_see_none_of_it(visit):
    page = visit()
    upload(page, hostile())
    go(page, "Adverse impact", "Impact ratios by <b>sex</b>")
    for text in HOSTILE:
        expect(page.get_by_role("cell", name=text, exact=True)).to_be_visible()
        expect(page.locator(".ytick").get_by_text(text[:20])).to_be_visible()
    for title, landmark in (
        ("Dependence", "By chance alone"),
        ("Proxies", "Is dropping"),
        ("Fair training", "Accuracy against"),
    ):
        go(page, title, landmark)
        expect(page.get_by_test_id("stMain").locator("img, b, a[href*=':9']")).to_have_count(0)
    expect(visit("Adverse_impact").get_by_text("No table is open yet")).to_be_visible()


def test_the_threshold_slider_changes_the_figures_and_the_choices_in_view(visit):
    page = visit()
    page.get_by_role("button", name="Hiring (synthetic)").click()
    expect(page.get_by_text("Main findings")).to_be_visible()
    go(page, "Model audit", "778 of 2,796")
    page.get_by_role("slider").press("ArrowRight")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("is at least 56")
    selected = len(synthetic_hiring().query("sex == 'Female' and screening_score >= 56"))
    expect(page.get_by_text(f"{selected} of 2,796")).to_be_visible()


def test_an_emptied_cutoff_goes_back_to_means(visit):
    page = visit()
    upload(page, applicants()[["sex", "pay"]])
    for typed, outcome in (("52000", "is at least 52000"), ("", "the mean of pay")):
        page.get_by_role("spinbutton", name="Positive from").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_test_id("stSidebar")).to_contain_text(outcome)
        settle(page)
