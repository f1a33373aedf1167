"""Every request here goes to a server that the test has started on the loopback interface."""

import socket
import sys
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.page import Client, eventually
from support.water import murky_reef

from seaglass.core.errors import UsageError
from seaglass.media.photo import write_picture
from seaglass.web.names import safe_path
from seaglass.web.server import open_page
from seaglass.web.workspace import PageLimits


@pytest.fixture
def photo(tmp_path):
    write_picture(tmp_path / "reef.png", murky_reef())
    return tmp_path / "reef.png"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example:80"},
        {"Host": "localhost:80@other.example"},
        {"Host": ""},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_can_neither_read_nor_write(client, photo, headers):
    assert client.send("GET", "/api/photos/state", headers=headers).status == 403
    upload = client.send("PUT", "/api/photos/files?name=a.png", photo.read_bytes(), headers)
    assert (upload.status, client.state("photos")["files"]) == (403, [])


def test_the_page_opens_from_a_link_and_through_a_tunnel(client):
    assert client.send("GET", "/", headers={"Sec-Fetch-Site": "cross-site"}).status == 200
    tunnel = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    reply = client.send("GET", "/api/setup", headers=tunnel)
    assert reply.status == 200
    assert "default-src 'self'" in reply.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    "path",
    [
        "/../app.py",
        "/%2e%2e/app.py",
        "/js/..%2f..%2fapp.py",
        "/js/..%5c..%5capp.py",
        "/%00",
        "/{photo}",
        "/api/photos/files/../result",
        "/api/match/results/..%2f..%2freef.png",
        "/api/mosaic/layers/../files/mosaic",
    ],
)
def test_no_address_leads_to_another_file(client, photo, path):
    assert client.send("GET", path.format(photo=photo)).status == 404


@pytest.mark.parametrize("name", ["../../{}", "..\\..\\{}", "{tmp}/{}", "a/../../../{}"])
def test_no_name_leads_out_of_the_work_folder(client, photo, tmp_path, name):
    for place, file in ("photos/files", "out.png"), ("mosaic/logs", "out.xtf"):
        assert client.add(place, photo, name.format(file, tmp=tmp_path)).status < 300
    (root,) = client.folder.iterdir()
    kept = {path.name for path in client.files() if root in path.parent.parents}
    assert kept >= {"out.png", "out.xtf"}
    assert not [*tmp_path.glob("out.*"), *client.folder.parent.glob("out.*"), *root.glob("out.*")]


@given(st.lists(st.sampled_from(["..", ".", "/", "\\", " ", "\0", "é" * 130]) | st.text()))
def test_any_name_is_safe_or_refused(pieces):
    try:
        path = safe_path("".join(pieces))
    except UsageError:
        return
    assert path.parts
    assert not path.is_absolute()
    assert all(p[0] != "." and "\0" not in p and len(p.encode()) < 255 for p in path.parts)


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(),
    lambda inner: (
        st.lists(inner)
        | st.dictionaries(st.sampled_from(["method", "crs", "heading", "layback_m", "x"]), inner)
    ),
    max_leaves=4,
)


@given(body=JSON | st.binary(min_size=1))
def test_any_request_gets_a_plain_answer(server, body):
    for path in ("photos/restore", "match/start", "mosaic/start"):
        reply = server.call("POST", path, body)
        assert reply.status == 204 or (reply.status < 500 and reply.json["error"])


def test_limits_are_refused_in_words(tmp_path, photo):
    limits = PageLimits(file_bytes=100_000, files=2, queue=1)
    with open_page(0, work_in=tmp_path, limits=limits) as address:
        client = Client(address, next(tmp_path.glob("seaglass-page-*")))
        # Only the claim is sent, so the refusal cannot have waited for the body.
        large = client.send("PUT", "/api/photos/files?name=a", None, {"Content-Length": "100001"})
        assert (large.status, "limit is 100,000" in large.json["error"]) == (413, True)
        endless = {"Transfer-Encoding": "chunked"}
        assert client.send("PUT", "/api/photos/files?name=a", None, endless).status == 411
        assert client.files() == []

        *added, third = (client.add("photos/files", photo) for _ in range(3))
        assert (third.status, "at most 2 files" in third.json["error"]) == (429, True)
        choices = {reply.json["id"]: {"method": "fast", "strength": 1} for reply in added}
        queued = client.call("POST", "photos/restore", choices)
        assert (queued.status, "at most 1 jobs" in queued.json["error"]) == (429, True)
        assert [file["job"] for file in client.state("photos")["files"]] == [None, None]


def test_an_upload_cannot_fill_the_disk(tmp_path, photo):
    with open_page(0, work_in=tmp_path, limits=PageLimits(spare_bytes=2**62)) as address:
        reply = Client(address, tmp_path).add("photos/files", photo)
    assert (reply.status, "no room" in reply.json["error"]) == (507, True)


def test_a_broken_upload_leaves_nothing(client):
    own = urlsplit(client.address)
    head = f"PUT /api/photos/files?name=half.jpg HTTP/1.1\r\nHost: {own.netloc}\r\n"
    with socket.create_connection((own.hostname, own.port)) as connection:
        connection.sendall(f"{head}Content-Length: 1000\r\n\r\nabc".encode())
        (half,) = eventually(lambda: [path for path in client.files() if path.name == "half.jpg"])
    eventually(lambda: not half.exists())
    assert client.state("photos")["files"] == []


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has only one loopback address")
def test_any_other_address_needs_the_key(tmp_path):
    with open_page(0, "127.0.0.2", tmp_path) as address:
        client = Client(address, tmp_path)
        for path in ("/", "/?key=wrong", "/?key=%C3%A9", "/api/photos/state"):
            assert client.send("GET", path).status == 403
        cookie = client.send("GET", f"/?{urlsplit(address).query}").headers["Set-Cookie"]
        assert client.send("GET", "/api/setup", None, {"Cookie": cookie}).status == 200
