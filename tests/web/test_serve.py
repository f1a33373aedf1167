import signal
import socket
import subprocess
import sys

import psutil
import pytest
from support.page import Client, eventually


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_it_listens_on_loopback_only_and_leaves_nothing(tmp_path, stop):
    line = [sys.executable, "-m", "seaglass", "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen([*line, "--work-in", tmp_path], stderr=subprocess.PIPE, text=True) as run:
        try:
            client = Client(run.stderr.readline().split()[-1], tmp_path)
            listening = psutil.Process(run.pid).net_connections()
            assert [socket.laddr.ip for socket in listening] == ["127.0.0.1"]
            assert client.call("PUT", "mosaic/logs", b"pings", name="a.xtf").status == 204
            assert client.call("POST", "mosaic/start", {}).status == 204
            client.state("mosaic", lambda state: state["job"]["state"] != "waiting")
            assert client.files()
        finally:
            run.send_signal(getattr(signal, stop))
        # The pipe closes only once the workers have ended too.
        assert "Traceback" not in run.stderr.read()
    assert run.returncode == (0 if stop == "SIGTERM" else -signal.SIGKILL)
    eventually(lambda: not list(tmp_path.iterdir()), 10)


def test_a_port_in_use_gives_one_line(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = command("serve", "--no-browser", "--port", taken.getsockname()[1])
    assert (status, err.count("\n"), "cannot listen on 127.0.0.1" in err) == (1, 1, True)


@pytest.mark.parametrize("option", [("--port", "70000"), ("--host", "0.0.0.0"), ("--host", "")])
def test_wrong_usage(command, option):
    assert command("serve", "--no-browser", *option)[0] == 2


def test_a_missing_extra_gives_its_install_command(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    status, _, err = command("serve", "--no-browser")
    assert (status, 'pip install ".[serve]"' in err) == (1, True)
