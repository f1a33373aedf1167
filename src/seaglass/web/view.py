"""What the three views have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from seaglass.web.queues import Queues
from seaglass.web.workspace import Workspace


class View(ABC):
    """The server keeps a view's state, so a reload loses nothing.

    Only the event loop changes that state. Threads and workers compute, and return.
    """

    name: ClassVar[str]

    def __init__(self, workspace: Workspace, queues: Queues) -> None:
        self.workspace, self.queues = workspace, queues

    @abstractmethod
    def setup(self) -> dict[str, Any]:
        """What never changes: methods and file types."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """All that the page shows. It asks again while "busy" is true."""

    @abstractmethod
    def endpoints(self) -> dict[str, Callable[[Request], Any]]:
        """By method and path, as in "GET /files/{id}". One that returns nothing answers 204."""

    def routes(self) -> list[Route]:
        async def state(request: Request) -> Response:
            return JSONResponse(self.state())

        return [_route(*entry) for entry in ({"GET /state": state} | self.endpoints()).items()]


def _route(line: str, endpoint: Callable[[Request], Any]) -> Route:
    async def answer(request: Request) -> Response:
        response: Response | None = await endpoint(request)
        return response or Response(status_code=204)

    method, path = line.split()
    return Route(path, answer, methods=[method])


def listed_methods(table: Mapping[str, Any]) -> list[dict[str, str]]:
    return [{"name": name, "summary": method.summary} for name, method in table.items()]
