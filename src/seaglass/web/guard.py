"""Keeps other web sites, and other people on the network, away from the page."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Users' pictures must not outlive the work folder in the browser's cache.
    "Cache-Control": "no-store",
}


class Guard:
    """Answers only under `hosts`, only to its own page and, given a `key`, only to its holder."""

    def __init__(self, app: ASGIApp, hosts: set[str], key: str | None) -> None:
        self._app, self._hosts, self._key = app, hosts, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._intercept(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _intercept(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        # Any port will do, since an SSH tunnel changes it.
        name, _, port = host.partition(":")
        if name not in self._hosts or (port and not port.isdigit()):
            return _refusal("Seaglass answers only at the address that it gave when it started.")
        is_link = request.method == "GET" and request.scope["path"] == "/"
        if request.headers.get("origin", f"http://{host}") != f"http://{host}" or not (
            is_link or request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        ):
            return _refusal("Seaglass takes requests only from its own page.")
        if self._key is None:
            return None
        cookie = f"seaglass-{port}"
        if is_link and self._is_key(request.query_params.get("key", "")):
            welcome = RedirectResponse("/", 303)
            welcome.set_cookie(cookie, self._key, httponly=True)
            return welcome
        if self._is_key(request.cookies.get(cookie, "")):
            return None
        return _refusal("Open the whole address that Seaglass gave, with its key.")

    def _is_key(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), str(self._key).encode())


def _refusal(reason: str) -> Response:
    return JSONResponse({"error": reason}, 403)
