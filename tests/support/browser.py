"""Chromium, on pytest-django's live server."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.fixtures import signed_in

_WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


def chromium_path():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def accessibility_violations(page):
    found = Axe().run(page, options={"runOnly": {"type": "tag", "values": _WCAG_AA}}).response["violations"]
    return [(violation["id"], [node["html"][:120] for node in violation["nodes"]]) for violation in found]


@pytest.fixture(scope="module")
def browser():
    """For a module at a time, since Playwright's event loop would get in the way of async tests."""
    if not chromium_path():
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=15_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=CHROMIUM_FLAGS)


@pytest.fixture
def open_page(browser, live_server, transactional_db):
    """open_page(person, path, **context) gives a page. A script error or CSP refusal fails the test."""
    contexts, errors = [], []

    def open_page(person, path="/", **options):
        options = {"viewport": {"width": 1440, "height": 900}, "timezone_id": "UTC"} | options
        context = browser.new_context(base_url=live_server.url, **options)
        contexts.append(context)
        cookies = {"stopfirst_tz": options["timezone_id"].replace("/", "%2F")}
        if person:
            cookies["stopfirst_session"] = signed_in(person).cookies["stopfirst_session"].value
        context.add_cookies([{"name": k, "value": v, "url": live_server.url} for k, v in cookies.items()])
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
