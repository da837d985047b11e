"""One run for all tests, and one browser per module. Each test gets a copy of the run."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from chartlocal.generate.browser import FLAGS, find_browser

from review_charts import make_elements, write_run
from review_page import ReviewPage, serve_run

TIMEOUT_MS = 30_000
LOCAL_URL_PREFIXES = ("file:", "data:", "blob:", "http://127.0.0.1:")


@pytest.fixture(scope="session")
def template_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("review")
    write_run(directory)
    return directory


@pytest.fixture
def run_directory(template_directory):
    shutil.copytree(template_directory, ".", dirs_exist_ok=True)
    return Path("out").absolute()


@pytest.fixture
def set_detection(monkeypatch):
    """Replace the detector's result, for tests of what the page does with exact marks."""

    def set_elements(elements):
        monkeypatch.setattr("chartlocal.review.service.detect_elements", lambda _: elements)

    set_elements(make_elements())
    return set_elements


@pytest.fixture
def server(run_directory, set_detection):
    with serve_run(run_directory) as running_server:
        yield running_server


@pytest.fixture(scope="module")
def browser_page():
    """Playwright's event loop must not outlive the module, since other tests start their own."""
    expect.set_options(timeout=TIMEOUT_MS)
    flags = [flag for flag in FLAGS if "resolver" not in flag]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_browser(), args=flags)
        page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
        page.set_default_timeout(TIMEOUT_MS)
        page.on("dialog", lambda dialog: dialog.accept())
        yield page


@pytest.fixture
def page(browser_page):
    """A page that must raise no error, open no alert and request nothing from another host."""
    problems = []
    listeners = {
        "pageerror": lambda error: problems.append(error.stack),
        "dialog": lambda dialog: dialog.type == "beforeunload" or problems.append(dialog),
        "request": lambda sent: sent.url.startswith(LOCAL_URL_PREFIXES) or problems.append(sent),
    }
    for event, listener in listeners.items():
        browser_page.on(event, listener)
    browser_page.set_viewport_size({"width": 1400, "height": 860})
    yield ReviewPage(browser_page)
    browser_page.goto("about:blank")
    for event, listener in listeners.items():
        browser_page.remove_listener(event, listener)
    assert not problems


@pytest.fixture
def app(server, page):
    """The editable page of the run."""
    page.page.goto(server.url)
    page.expect_chart("model")
    return page
