"""Holds two sonar images, and matches them whenever either of them or the method changes."""

from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from seaglass.core.errors import FileError
from seaglass.jobs.demo_match import demo_passes
from seaglass.matching.methods import METHODS, method_named
from seaglass.media.photo import FORMATS
from seaglass.sonar.readers import READERS
from seaglass.web import incoming
from seaglass.web.incoming import Upload
from seaglass.web.match.tasks import Matched, MatchPair, Shown
from seaglass.web.queues import Job, Queues, is_active
from seaglass.web.view import View, listed_methods
from seaglass.web.workspace import Workspace

_SIDES = {"a": "a", "b": "b"}
_ONE_FILE_LOGS = [suffix for suffix, reader in READERS.items() if reader != "humminbird"]


class MatchView(View):
    name = "match"

    def __init__(self, workspace: Workspace, queues: Queues) -> None:
        super().__init__(workspace, queues)
        self._images: dict[str, tuple[Upload, Shown]] = {}
        self._method = next(iter(METHODS))
        self._job: Job | None = None

    def setup(self) -> dict[str, Any]:
        suffixes = [suffix for kind in FORMATS for suffix in kind.suffixes]
        return {"methods": listed_methods(METHODS), "suffixes": suffixes + _ONE_FILE_LOGS}

    def state(self) -> dict[str, Any]:
        job = self._job.describe() if self._job else None
        images = {
            side: {"id": up.id, "name": up.name.name, "width": shown.width, "height": shown.height}
            for side, (up, shown) in self._images.items()
        }
        return {
            "busy": is_active(job),
            "images": images,
            "method": self._method,
            "job": job,
            "result": self._job.result.summary if self._job and self._job.result else None,
        }

    def endpoints(self) -> dict[str, Callable[[Request], Any]]:
        return {
            "PUT /images/{side}": self.add,
            "DELETE /images": self.clear,
            "DELETE /images/{side}": self.remove,
            "GET /images/{side}/{kind}": self.picture,
            "POST /sample": self.sample,
            "POST /swap": self.swap,
            "POST /start": self.start,
            "POST /cancel": self.cancel,
            "GET /results/{kind}": self.result,
        }

    async def add(self, request: Request) -> None:
        side, name = _side(request), incoming.upload_name(request)
        if READERS.get(name.suffix.lower()) == "humminbird":
            raise FileError(name, "is one part of a Humminbird recording. Use the Mosaic view.")
        async with incoming.received(request, self.workspace) as upload:
            await self._place(side, upload)

    async def sample(self, request: Request) -> None:
        paths = [self.workspace.new_folder() / f"Pass {side.upper()}.png" for side in _SIDES]
        await run_in_threadpool(demo_passes, *paths)
        await self.clear(request)
        for side, path in zip(_SIDES, paths, strict=True):
            await self._place(side, Upload(PurePosixPath(path.name), path))
        self._start()

    async def remove(self, request: Request) -> None:
        self._forget(_side(request))

    async def clear(self, request: Request) -> None:
        for side in _SIDES:
            self._forget(side)

    async def picture(self, request: Request) -> Response:
        shown = incoming.known(self._images, _side(request))[1]
        content = incoming.known(shown.pictures, request.path_params["kind"])
        return Response(content, media_type="image/jpeg")

    async def start(self, request: Request) -> None:
        async with incoming.json_body(request) as asked:
            method_named(method := asked["method"])
        self._method = method
        self._start()

    async def swap(self, request: Request) -> None:
        self._images = {"b" if side == "a" else "a": own for side, own in self._images.items()}
        self._start()

    async def cancel(self, request: Request) -> None:
        self.queues.cancel(self._job)

    async def result(self, request: Request) -> Response:
        matched: Matched = incoming.present(self._job.result if self._job else None)
        path = incoming.known(matched.files, request.path_params["kind"])
        return FileResponse(path, filename=path.name)

    async def _place(self, side: str, upload: Upload) -> None:
        shown = await run_in_threadpool(Shown.of, upload.path)
        self._forget(side)
        self._images[side] = upload, shown

    def _forget(self, side: str) -> None:
        self._drop_job()
        if side in self._images:
            self.workspace.discard(self._images.pop(side)[0].path.parent)

    def _start(self) -> None:
        self._drop_job()
        if len(self._images) == len(_SIDES):
            a, b = (self._images[side][0].path for side in _SIDES)
            self._job = self.queues.submit("match", MatchPair(a, b, self._method))

    def _drop_job(self) -> None:
        self.queues.discard(self._job)
        self._job = None


def _side(request: Request) -> str:
    return incoming.known(_SIDES, request.path_params["side"])
