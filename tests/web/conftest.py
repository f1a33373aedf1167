import os
import shutil

import pytest
from support.page import BROWSER_FLAGS, Client

from seaglass.web.server import open_page


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for most tests, so that its workers start only once."""
    folder = tmp_path_factory.mktemp("page")
    with open_page(0, work_in=folder) as address:
        yield Client(address, folder)


@pytest.fixture
def client(server):
    yield server
    for held in ("photos/files", "match/images", "mosaic/logs"):
        server.call("DELETE", held)


@pytest.fixture(scope="module")
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    program = os.environ.get("SEAGLASS_BROWSER") or next(filter(None, map(shutil.which, names)), "")
    if not program:
        refuse = pytest.fail if os.environ.get("SEAGLASS_NEED_BROWSER") else pytest.skip
        refuse("needs Chromium; install it, or set SEAGLASS_BROWSER to its path")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=BROWSER_FLAGS)


@pytest.fixture
def page(browser, client):
    """The open page. A script error, or a request to anywhere else, fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: client.address in sent.url or faults.append(sent.url))
        page.on("response", lambda reply: reply.status == 500 and faults.append(reply.url))
        page.goto(client.address)
        yield page
    assert not faults
