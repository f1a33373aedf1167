"""Holds the logs and their mosaic, and the ties that the user has rejected."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, cast

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response

from seaglass.core.errors import FileError, UsageError
from seaglass.jobs.demo_mosaic import PLAN
from seaglass.mapping.options import MosaicOptions
from seaglass.mapping.projection import to_lonlat
from seaglass.simulation.survey import simulate_survey
from seaglass.sonar.readers import KINDS, READERS, is_log
from seaglass.web import incoming
from seaglass.web.messages import plain
from seaglass.web.mosaic import settings
from seaglass.web.mosaic.logs import LogShelf, refuse_copy
from seaglass.web.mosaic.tasks import Layer, MapLogs, Mapped, Solve
from seaglass.web.mosaic.tiles import TILE_PX, tile_png
from seaglass.web.outgoing import as_clear_png
from seaglass.web.queues import Job, Queues, is_active
from seaglass.web.view import View
from seaglass.web.workspace import Workspace

_FIGURES = "crs", "resolution_m", "covered_m2", "ties_found", "ties_used", "residuals_m"


class MosaicView(View):
    name = "mosaic"

    def __init__(self, workspace: Workspace, queues: Queues) -> None:
        super().__init__(workspace, queues)
        self._shelf = LogShelf(workspace.new_folder())
        self._options = MosaicOptions()
        self._rejected: set[str] = set()
        self._job: Job | None = None  # the latest, until it ends well
        self._mapping: Job | None = None  # the mosaic on show stays until another is ready
        self._solving: Job | None = None
        self._logs_changed = False

    def setup(self) -> dict[str, Any]:
        return {"suffixes": list(READERS), "tile_px": TILE_PX}

    def state(self) -> dict[str, Any]:
        job = self._job.describe() if self._job else None
        if job and job["state"] == "done":
            self._adopt(cast(Job, self._job))
            job = None
        errors, notes = self._remarks()
        if self._job and isinstance(error := self._job.error, FileError):
            errors[self._shelf.log_of(Path(error.path))] = plain(error)
        logs = [
            {"name": name, "bytes": self._shelf.size_of(log)}
            | {"error": errors.get(log), "notes": notes.get(log, [])}
            for name, log in self._shelf.logs().items()
        ]
        if job and any(log["error"] == job["error"] for log in logs if log["error"]):
            job["error"] = "No mosaic could be made. The reason stands beside the log."
        return {
            "busy": is_active(job),
            "job": job,
            "logs": logs,
            "settings": settings.changed_settings(self._options),
            "rejected": sorted(self._rejected),
            "result": self._mapping and self._describe(),
        }

    def endpoints(self) -> dict[str, Callable[[Request], Any]]:
        return {
            "PUT /logs": self.add,
            "DELETE /logs": self.clear,
            "DELETE /log": self.remove,
            "POST /sample": self.sample,
            "POST /start": self.start,
            "POST /solve": self.solve,
            "POST /cancel": self.cancel,
            "GET /layers/{id}/chart": self.chart,
            "GET /layers/{id}/tiles/{level:int}/{column:int}/{row:int}": self.tile,
            "GET /layers/{id}/files/{kind}": self.file,
            "GET /position": self.position,
            "GET /ties/{id}/{end:int}": self.patch,
            "PUT /rejected/{id}": self.reject,
            "DELETE /rejected/{id}": self.keep,
            "GET /rejected": self.rejected,
        }

    async def add(self, request: Request) -> None:
        incoming.check_count(len(self._shelf), self.workspace)
        if not is_log(name := incoming.upload_name(request)):
            raise FileError(name, f"is not a sonar log. Seaglass reads {KINDS}.")
        async with incoming.received(request, self.workspace) as upload:
            await run_in_threadpool(refuse_copy, upload.path, self._shelf.copies_of(upload.path))
            self._change_logs()
            self._shelf.add(upload.name, upload.path)
            self.workspace.discard(upload.path.parent)

    async def sample(self, request: Request) -> None:
        folder = self.workspace.new_folder()
        survey = await run_in_threadpool(simulate_survey, folder, PLAN)
        await self.clear(request)
        for log in survey.logs:
            self._shelf.add(PurePosixPath(log.name), log)
        self.workspace.discard(folder)
        self._start()

    async def remove(self, request: Request) -> None:
        log = incoming.known(self._shelf.logs(), request.query_params.get("name", ""))
        self._change_logs()
        self._shelf.remove([log])
        if not self._shelf:
            await self.clear(request)

    async def clear(self, request: Request) -> None:
        for job in (self._job, self._mapping, self._solving):
            self.queues.discard(job)
        self._job = self._mapping = self._solving = None
        self._options, self._rejected = MosaicOptions(), set()
        self.workspace.discard(self._shelf.folder)
        self._shelf = LogShelf(self.workspace.new_folder())

    async def start(self, request: Request) -> None:
        async with incoming.json_body(request) as typed:
            self._options = settings.read_settings(typed)
        self._start()

    async def solve(self, request: Request) -> None:
        self._submit(Solve(self._mapped().survey, sorted(self._rejected)))

    async def cancel(self, request: Request) -> None:
        self.queues.cancel(self._job)

    async def chart(self, request: Request) -> Response:
        return FileResponse(self._layer(request).chart, media_type="application/json")

    async def tile(self, request: Request) -> Response:
        place = [request.path_params[key] for key in ("level", "column", "row")]
        png = await run_in_threadpool(tile_png, self._layer(request).made.outputs["mosaic"], *place)
        return Response(incoming.present(png), media_type="image/png")

    async def file(self, request: Request) -> Response:
        path = incoming.known(self._layer(request).made.outputs, request.path_params["kind"])
        return FileResponse(path, filename=path.name)

    async def position(self, request: Request) -> Response:
        crs = self._mapped().survey.survey.crs
        with incoming.well_formed():
            xy = np.array([[float(request.query_params[key]) for key in ("east", "north")]])
        longitude, latitude = to_lonlat(xy, crs)[0].tolist()
        if not math.isfinite(longitude + latitude):
            raise UsageError("That place is outside the map's grid.")
        return JSONResponse({"longitude": longitude, "latitude": latitude})

    async def patch(self, request: Request) -> Response:
        patches = await run_in_threadpool(self._mapped().survey.patches, self._tie(request))
        grey = patches[min(request.path_params["end"], 1)]
        return Response(as_clear_png(grey), media_type="image/png")

    async def reject(self, request: Request) -> None:
        self._rejected.add(self._tie(request))

    async def keep(self, request: Request) -> None:
        self._rejected.discard(request.path_params["id"])

    async def rejected(self, request: Request) -> Response:
        return Response(
            "".join(f"{tie}\n" for tie in sorted(self._rejected)),
            headers={"Content-Disposition": f'attachment; filename="{settings.REJECTED_TIES}"'},
            media_type="text/plain",
        )

    def _change_logs(self) -> None:
        if self._job and self._job.state == "done":
            self._adopt(self._job)
        self.queues.discard(self._job)
        self._job, self._logs_changed = None, True

    def _start(self) -> None:
        if not self._shelf:
            raise UsageError("Add some logs first.")
        options = replace(self._options, reject_ties=self._rejected)
        self._submit(MapLogs(list(self._shelf.logs().values()), options))

    def _submit(self, task: MapLogs | Solve) -> None:
        self.queues.discard(self._job)
        self._job = self.queues.submit("mosaic", task)

    def _adopt(self, job: Job) -> None:
        self.queues.discard(self._solving)
        self._job, self._solving = None, job
        if isinstance(job.result, Mapped):
            self.queues.discard(self._mapping)
            self._mapping, self._solving, self._logs_changed = job, None, False
            self._rejected &= job.result.survey.ties.keys()

    def _mapped(self) -> Mapped:
        return cast(Mapped, incoming.present(self._mapping).result)

    def _aligned(self) -> Layer:
        return cast(Layer, self._solving.result) if self._solving else self._mapped().aligned

    def _layer(self, request: Request) -> Layer:
        layers = {layer.id: layer for layer in (self._mapped().navigation, self._aligned())}
        return incoming.known(layers, request.path_params["id"])

    def _tie(self, request: Request) -> str:
        incoming.known(self._mapped().survey.ties, tie := request.path_params["id"])
        return str(tie)

    def _remarks(self) -> tuple[dict[Path, str | None], dict[Path, list[str | None]]]:
        """By log: why it was left out, and what was noticed in it."""
        if not self._mapping:
            return {}, {}
        survey = self._mapped().survey.survey
        errors = {self._shelf.log_of(Path(own.path)): plain(own) for own in survey.failures}
        notes = {
            log.task.path: [plain(FileError(log.task.path, f"{note}.")) for note in log.notes]
            for log in survey.logs
        }
        return errors, notes

    def _describe(self) -> dict[str, Any]:
        mapped, aligned = self._mapped(), self._aligned()
        report = aligned.made.report
        solved_without = set(report["options"]["reject_ties"]) & mapped.survey.ties.keys()
        options = cast(MapLogs, incoming.present(self._mapping).task).options
        about_a_log = str(self._shelf.folder)
        return {key: report[key] for key in _FIGURES} | {
            "id": incoming.present(self._mapping).id,
            "layers": {"navigation": mapped.navigation.id, "aligned": aligned.id},
            "files": list(aligned.made.outputs),
            "lines": len(report["lines"]),
            "warnings": [plain(w) for w in aligned.made.warnings if not w.startswith(about_a_log)],
            "logs_changed": self._logs_changed,
            "ties_changed": solved_without != self._rejected,
            "command": settings.command_for(options, bool(self._rejected)),
        }
