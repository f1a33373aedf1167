"""The card inside every model file: what it is for and how it was made."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from seaglass.core.errors import FileError

FORMAT_VERSION = 1
METADATA_KEY = "seaglass.card"


@dataclass(frozen=True)
class Card:
    method: str
    training: dict[str, Any]  # data, their terms, command, recipe with its seed, validation
    format_version: int = FORMAT_VERSION

    def to_json(self, **more: str) -> str:
        return json.dumps({**asdict(self), **more}, indent=2) + "\n"

    @classmethod
    def from_metadata(cls, metadata: dict[str, str], path: Path, method: str) -> "Card":
        """Read an ONNX file's card, and refuse a model that is not one for `method`."""
        try:
            stored = json.loads(metadata[METADATA_KEY])
            if stored["format_version"] > FORMAT_VERSION:
                raise FileError(path, "was made by a newer Seaglass. Upgrade to use it.")
            card = cls(**stored)
        except (KeyError, TypeError, ValueError) as error:
            raise FileError(path, 'is not a model made by "seaglass train".') from error
        if card.method != method:
            raise FileError(path, f"is a model for {card.method}, not for {method}.")
        return card
