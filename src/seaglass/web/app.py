"""Joins the three views, the static files and the guard into one application."""

import mimetypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from seaglass.core.errors import SeaglassError, UsageError
from seaglass.core.version import __version__
from seaglass.web.guard import Guard
from seaglass.web.match.view import MatchView
from seaglass.web.messages import plain
from seaglass.web.mosaic.view import MosaicView
from seaglass.web.photos.view import PhotosView
from seaglass.web.queues import Queues
from seaglass.web.workspace import Workspace

STATIC = Path(__file__).with_name("static")


@contextmanager
def open_app(workspace: Workspace, hosts: set[str], key: str | None) -> Iterator[ASGIApp]:
    # Windows may have these registered as plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    with Queues(workspace) as queues:
        views = [kind(workspace, queues) for kind in (PhotosView, MatchView, MosaicView)]
        setup = {"version": __version__, "limits": asdict(workspace.limits)}
        setup |= {view.name: view.setup() for view in views}
        routes = [
            Route("/api/setup", lambda request: JSONResponse(setup)),
            *(Mount(f"/api/{view.name}", routes=view.routes()) for view in views),
            Mount("/", StaticFiles(directory=STATIC, html=True)),
        ]
        expected = HTTPException, SeaglassError, OSError, MemoryError, ClientDisconnect
        app = Starlette(routes=routes, exception_handlers=dict.fromkeys(expected, _explain))
        yield Guard(app, hosts, key)


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            status, text = error.status_code, error.detail
        case SeaglassError():
            status, text = 400 if isinstance(error, UsageError) else 422, str(plain(error))
        case OSError():
            status, text = 507, f"The work folder cannot be used: {error.strerror or error}."
        case MemoryError():
            status, text = 507, "This needs more memory than is free."
        case _:
            status, text = 400, "The upload was broken off."
    return JSONResponse({"error": text}, status)
