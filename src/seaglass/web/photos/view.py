"""Holds the photos and videos, previews them, and restores them at full size."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, cast

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response, StreamingResponse

from seaglass.core.errors import FileError
from seaglass.core.names import DistinctNames
from seaglass.enhancement.enhancer import MAX_STRENGTH, EnhanceOptions
from seaglass.enhancement.methods import METHODS
from seaglass.media.photo import FORMATS, read_photo
from seaglass.media.video.formats import VIDEO_SUFFIXES, is_video
from seaglass.web import incoming
from seaglass.web.incoming import Upload
from seaglass.web.messages import plain
from seaglass.web.outgoing import zipped
from seaglass.web.photos.frames import FramePreview
from seaglass.web.photos.previews import PhotoPreview, Preview
from seaglass.web.photos.tasks import SAMPLES, Restore, write_sample
from seaglass.web.queues import Job, Queues, is_active
from seaglass.web.view import View, listed_methods
from seaglass.web.workspace import Workspace

_PREVIEWS_KEPT = 12


@dataclass
class Entry:
    upload: Upload
    facts: dict[str, object]
    thumbnail: bytes
    job: Job | None = None
    # Two requests at once would each decode the file.
    previewing: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def options(self) -> EnhanceOptions | None:
        """Those of the result that is ready or on its way."""
        if self.job and (self.job.active or self.result):
            return cast(Restore, self.job.task).options
        return None

    @property
    def result(self) -> Path | None:
        return self.job.result[0] if self.job and self.job.state == "done" else None

    def describe(self) -> dict[str, Any]:
        job = self.job and self.job.describe()
        path, options = self.upload.path, self.options
        notes = self.job.result[1] if self.job and self.result else ()
        return self.facts | {
            "id": self.upload.id,
            "name": str(self.upload.name),
            "video": is_video(path),
            "job": job,
            "made_with": options and {"method": options.method, "strength": options.strength},
            "notes": [plain(FileError(path, note.removeprefix(f"{path}: "))) for note in notes],
        }


class PhotosView(View):
    name = "photos"

    def __init__(self, workspace: Workspace, queues: Queues) -> None:
        super().__init__(workspace, queues)
        self._entries: dict[str, Entry] = {}
        self._read = lru_cache(2)(read_photo)
        self._preview = lru_cache(_PREVIEWS_KEPT)(self._new_preview)

    def setup(self) -> dict[str, Any]:
        suffixes = [suffix for kind in FORMATS for suffix in kind.suffixes]
        return {
            "methods": listed_methods(METHODS),
            "defaults": {"method": EnhanceOptions.method, "strength": EnhanceOptions.strength},
            "max_strength": MAX_STRENGTH,
            "suffixes": [*suffixes, *sorted(VIDEO_SUFFIXES)],
        }

    def state(self) -> dict[str, Any]:
        files = [entry.describe() for entry in self._entries.values()]
        return {"busy": any(is_active(file["job"]) for file in files), "files": files}

    def endpoints(self) -> dict[str, Callable[[Request], Any]]:
        return {
            "PUT /files": self.add,
            "DELETE /files": self.clear,
            "DELETE /files/{id}": self.remove,
            "GET /files/{id}/thumbnail": self.thumbnail,
            "GET /files/{id}/preview": self.preview,
            "GET /files/{id}/result": self.result,
            "POST /sample": self.sample,
            "POST /restore": self.restore,
            "POST /cancel": self.cancel,
            "GET /all.zip": self.archive,
        }

    async def add(self, request: Request) -> Response:
        incoming.check_count(len(self._entries), self.workspace)
        async with incoming.received(request, self.workspace) as upload:
            await self._admit(upload)
        return JSONResponse({"id": upload.id})

    async def sample(self, request: Request) -> None:
        held = {str(entry.upload.name) for entry in self._entries.values()}
        for name in (name for name in SAMPLES if name not in held):
            upload = Upload(PurePosixPath(name), self.workspace.new_folder() / name)
            await run_in_threadpool(write_sample, upload.path)
            await self._admit(upload)

    async def remove(self, request: Request) -> None:
        self._forget(self._entry(request))

    async def clear(self, request: Request) -> None:
        for entry in list(self._entries.values()):
            self._forget(entry)
        self._read.cache_clear()
        self._preview.cache_clear()

    async def thumbnail(self, request: Request) -> Response:
        return Response(self._entry(request).thumbnail, media_type="image/jpeg")

    async def preview(self, request: Request) -> Response:
        entry, asked = self._entry(request), request.query_params
        with incoming.well_formed():
            method = asked.get("method", EnhanceOptions.method)
            options = EnhanceOptions(method, float(asked["strength"]))
            at_s = max(0.0, float(asked.get("at", 0)))
        async with entry.previewing:
            preview = await run_in_threadpool(self._preview, entry.upload.path, at_s)
            return Response(await run_in_threadpool(preview.jpeg, options), media_type="image/jpeg")

    async def restore(self, request: Request) -> None:
        async with incoming.json_body(request) as choices:
            wanted = [
                (
                    incoming.known(self._entries, key),
                    EnhanceOptions(choice["method"], float(choice["strength"])),
                )
                for key, choice in choices.items()
            ]
        wanted = [(entry, options) for entry, options in wanted if entry.options != options]
        self.queues.check_room(sum(not (entry.job and entry.job.active) for entry, _ in wanted))
        for entry, options in wanted:
            path = entry.upload.path
            self.queues.discard(entry.job)
            lane = "video" if is_video(path) else "photo"
            entry.job = self.queues.submit(lane, Restore(path, options))

    async def cancel(self, request: Request) -> None:
        for entry in reversed(self._entries.values()):  # or the next would start meanwhile
            self.queues.cancel(entry.job)

    async def result(self, request: Request) -> Response:
        path = incoming.present(self._entry(request).result)
        return FileResponse(path, filename=f"{path.stem}-restored{path.suffix}")

    async def archive(self, request: Request) -> Response:
        """Every finished result, in the folders that it was dropped in."""
        names = DistinctNames()
        files = [
            (names.take(str(entry.upload.name.with_name(result.name))), result)
            for entry in self._entries.values()
            if (result := entry.result)
        ]
        return StreamingResponse(
            zipped(incoming.present(files or None)),
            headers={"Content-Disposition": 'attachment; filename="restored.zip"'},
            media_type="application/zip",
        )

    def _entry(self, request: Request) -> Entry:
        return incoming.known(self._entries, request.path_params["id"])

    def _new_preview(self, path: Path, at_s: float) -> Preview:
        return FramePreview(path, at_s) if is_video(path) else PhotoPreview(path, self._read)

    async def _admit(self, upload: Upload) -> None:
        preview = await run_in_threadpool(self._preview, upload.path, 0.0)
        thumbnail = await run_in_threadpool(preview.thumbnail)
        incoming.check_count(len(self._entries), self.workspace)
        facts = preview.facts | {"bytes": upload.path.stat().st_size}
        self._entries[upload.id] = Entry(upload, facts, thumbnail)

    def _forget(self, entry: Entry) -> None:
        del self._entries[entry.upload.id]
        self.queues.discard(entry.job)
        self.workspace.discard(entry.upload.path.parent)
