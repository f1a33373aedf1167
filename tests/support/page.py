"""A client for the page's server, which the test has started on this computer."""

import http.client
import io
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
from PIL import Image

BROWSER_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    content: bytes

    @property
    def json(self):
        return json.loads(self.content)

    @property
    def pixels(self):
        return np.asarray(Image.open(io.BytesIO(self.content)))


@dataclass
class Client:
    address: str
    folder: Path  # that holds the server's work folder

    def send(self, method, path, body=None, headers=None):
        """The path goes exactly as given."""
        connection = http.client.HTTPConnection(urlsplit(self.address).netloc, timeout=60)
        try:
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def call(self, method, path, body=None, /, **query):
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        return self.send(method, f"/api/{path}?{urlencode(query)}", content)

    def get(self, path, **query):
        reply = self.call("GET", path, **query)
        assert reply.status == 200, reply.content
        return reply

    def add(self, place, path, name=None):
        return self.call("PUT", place, path.read_bytes(), name=name or path.name)

    def state(self, view, when=lambda state: not state["busy"]):
        return eventually(lambda: when(state := self.get(f"{view}/state").json) and state)

    def files(self):
        """Unlike rglob, os.walk allows folders to be removed meanwhile."""
        return [Path(at, name) for at, _, names in os.walk(self.folder) for name in names]


def eventually(look, within_s=120):
    deadline = time.monotonic() + within_s
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def choose(page, button, files):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(files)


def drop(page, *paths):
    """As from a file manager, so that folders come as folders."""
    browser = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    page.locator(".view:visible").wait_for()
    for kind in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": kind, "x": 150, "y": 300, "data": data})


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value
