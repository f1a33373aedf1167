"""Starts and stops the page's server."""

import contextlib
import ipaddress
import secrets
import signal
import socket
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator

from seaglass.core.errors import SeaglassError, UsageError, import_extra
from seaglass.core.files import StrPath
from seaglass.web.workspace import PageLimits, Workspace

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8750
_STOP_SIGNALS = "SIGTERM", "SIGHUP", "SIGBREAK"


def serve(
    port: int | None = None,
    *,
    browser: bool = True,
    host: str = LOOPBACK,
    work_in: StrPath | None = None,
    on_ready: Callable[[str], object] = lambda address: None,
) -> None:
    """Run the page until Ctrl+C. `on_ready` is given its address."""
    with (
        _stopping_as_by_ctrl_c(),
        contextlib.suppress(KeyboardInterrupt),
        open_page(port, host, work_in) as address,
    ):
        on_ready(address)
        if browser:
            webbrowser.open(address)
        while True:
            time.sleep(3600)


@contextlib.contextmanager
def open_page(
    port: int | None = None,
    host: str = LOOPBACK,
    work_in: StrPath | None = None,
    limits: PageLimits | None = None,
) -> Iterator[str]:
    """Serve the page until the block ends, and give its address. Port 0 is any free one.

    On any `host` but 127.0.0.1, the address holds a key without which nothing is served.
    """
    uvicorn = import_extra("uvicorn", "serve", "The page")
    web = import_extra("seaglass.web.app", "serve", "The page")
    host = _checked_host(host)
    key = None if host == LOOPBACK else secrets.token_urlsafe(12)
    hosts = {host} if key else {host, "localhost"}
    with (
        _listen(host, port) as listener,
        Workspace(work_in, limits or PageLimits()) as workspace,
        web.open_app(workspace, hosts, key) as app,
    ):
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=1,
        )
        server = uvicorn.Server(config)
        address = f"http://{host}:{listener.getsockname()[1]}/" + (f"?key={key}" if key else "")
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()


@contextlib.contextmanager
def _stopping_as_by_ctrl_c() -> Iterator[None]:
    """So that closing the terminal also stops the jobs. A caller's own handlers stay."""
    numbers = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
    with contextlib.ExitStack() as undo:
        for number in numbers if threading.current_thread() is threading.main_thread() else []:
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                undo.callback(signal.signal, number, signal.SIG_DFL)
        yield


def _checked_host(host: str) -> str:
    with contextlib.suppress(ValueError):
        address = ipaddress.IPv4Address(LOOPBACK if host == "localhost" else host)
        if not address.is_unspecified:
            return str(address)
    raise UsageError(f'the host must be one address of this computer, not "{host}".')


def _listen(host: str, port: int | None) -> socket.socket:
    if port is None:
        with contextlib.suppress(SeaglassError):
            return _listen(host, USUAL_PORT)
        return _listen(host, 0)
    if not 0 <= port < 2**16:
        raise UsageError(f"the port must be from 0 to 65535, not {port}.")
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise SeaglassError(f"cannot listen on {host}:{port}: {cause}.") from error
    # Otherwise each small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
