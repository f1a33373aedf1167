"""Reads what the browser sends, within the limits."""

import json
import shutil
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from seaglass.core.errors import SeaglassError, UsageError
from seaglass.web.names import safe_path
from seaglass.web.workspace import Workspace

_MAX_JSON_BYTES = 4 * 2**20
_CHUNKS_PER_WRITE = 8
Found = TypeVar("Found")


@dataclass(frozen=True)
class Upload:
    name: PurePosixPath  # with the folders that it was dropped in
    path: Path  # alone in a folder of the workspace

    @property
    def id(self) -> str:
        return self.path.parent.name


@asynccontextmanager
async def received(request: Request, workspace: Workspace) -> AsyncIterator[Upload]:
    """The body as a file, which is removed again if it arrives in part or the block fails."""
    name, size, limits = upload_name(request), _length(request), workspace.limits
    if size > limits.file_bytes:
        refusal = f"This file has {size:,} bytes; the limit is {limits.file_bytes:,}."
        raise HTTPException(413, refusal)
    if size > shutil.disk_usage(workspace.root).free - limits.spare_bytes:
        refusal = "There is no room for this file. Remove some, or start Seaglass with --work-in."
        raise HTTPException(507, refusal)
    folder = workspace.new_folder()
    try:
        with (folder / name.name).open("wb") as file:
            held = []
            async for chunk in request.stream():
                held.append(chunk)
                if len(held) == _CHUNKS_PER_WRITE:
                    await run_in_threadpool(file.writelines, held)
                    held = []
            file.writelines(held)
        yield Upload(name, folder / name.name)
    except BaseException:
        workspace.discard(folder)
        raise


def upload_name(request: Request) -> PurePosixPath:
    return safe_path(request.query_params.get("name", ""))


def check_count(held: int, workspace: Workspace) -> None:
    if held >= (most := workspace.limits.files):
        raise HTTPException(429, f"This view holds at most {most:,} files. Remove some first.")


@asynccontextmanager
async def json_body(request: Request) -> AsyncIterator[Any]:
    """The parsed body. Whatever it lacks for the block is the sender's mistake."""
    if _length(request) > _MAX_JSON_BYTES:
        raise HTTPException(413, f"A request may have at most {_MAX_JSON_BYTES:,} bytes.")
    body = await request.body()
    with well_formed():
        yield json.loads(body)


@contextmanager
def well_formed() -> Iterator[None]:
    try:
        yield
    except SeaglassError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
        raise UsageError("The request is not in the form that the page sends.") from None


def known(table: Mapping[str, Found], key: str) -> Found:
    """Addresses hold ids that are looked up, and never paths."""
    return present(table.get(key))


def present(found: Found | None) -> Found:
    if found is None:
        raise HTTPException(404, "That is no longer here.")
    return found


def _length(request: Request) -> int:
    # The HTTP parser holds a body to its stated length, unless it comes in chunks.
    if "content-length" not in request.headers or "transfer-encoding" in request.headers:
        raise HTTPException(411, "The request must state its length.")
    return int(request.headers["content-length"])
