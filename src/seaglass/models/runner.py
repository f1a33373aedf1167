"""Runs a model file through ONNX Runtime, with no torch."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError
from seaglass.core.limits import MAX_MODEL_BYTES, read_limited
from seaglass.models.card import Card

SHIPPED = Path(__file__).with_name("weights")


class Model:
    """A loaded network, from `content` if given, else from the file. Threads may share it."""

    def __init__(self, method: str, path: Path, threads: int, content: bytes | None = None) -> None:
        # ONNX Runtime reads this as it is imported, and otherwise sends usage reports.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        content = content or read_limited(path, MAX_MODEL_BYTES)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no narrower base
            raise FileError(path, "is not an ONNX model, or is damaged.") from error
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.path = path
        self.card = Card.from_metadata(metadata, path, method)
        self.sha256 = hashlib.sha256(content).hexdigest()
        self.label = f"{path.name} sha256:{self.sha256[:16]}"

    def run(self, **inputs: Array) -> list[Array]:
        outputs: list[Array] = self._session.run(None, inputs)
        if not all(np.isfinite(output).all() for output in outputs):
            raise FileError(self.path, "gives values that are not numbers. Train it again.")
        return outputs


def shipped_path(method: str) -> Path:
    return SHIPPED / f"{method}.onnx"


def load_model(method: str, path: Path | None = None, *, threads: int = 1) -> Model:
    """The user's model for `method`, or the shipped one. It is read again only if it changes."""
    path = path or shipped_path(method)
    try:
        status = path.stat()
    except OSError as error:
        raise FileError(path, f"cannot be read: {error.strerror}.") from error
    return _cached(method, path, threads, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=8)
def _cached(method: str, path: Path, threads: int, stamp: tuple[int, ...]) -> Model:
    return Model(method, path, threads)
