"""Read and write photos of any supported format."""

import logging
import re
import warnings
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, MissingExtraError, UsageError
from seaglass.core.files import StrPath, whole_file
from seaglass.core.limits import MAX_PHOTO_BYTES, read_limited
from seaglass.media.stills.metadata import Metadata
from seaglass.media.stills.model import Photo as Photo
from seaglass.media.stills.model import Unsupported

# A fault is reported once, as a FileError, and a harmless oddity in a camera's tags not at all.
for _library in ("tifffile", "imagecodecs"):
    logging.getLogger(_library).addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")


@dataclass(frozen=True)
class PhotoFormat:
    name: str  # also its module in media/stills
    suffixes: tuple[str, ...]
    signature: bytes | None  # a pattern; RAW has none, since most of its kinds look like TIFF

    @property
    def codec(self) -> ModuleType:
        return import_module(f"seaglass.media.stills.{self.name}")


RAW = PhotoFormat(
    "raw",
    (".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".orf", ".rw2", ".raf", ".pef", ".srw"),
    None,
)
FORMATS = (
    PhotoFormat("jpeg", (".jpg", ".jpeg", ".jpe", ".jfif"), rb"\xff\xd8\xff"),
    PhotoFormat("png", (".png",), rb"\x89PNG\r\n\x1a\n"),
    PhotoFormat("tiff", (".tif", ".tiff"), rb"II[*+]\0|MM\0[*+]"),
    PhotoFormat("webp", (".webp",), rb"RIFF....WEBP"),
    PhotoFormat("heic", (".heic", ".heif", ".hif"), rb"....ftyp(hei[cxms]|hev[cx]|mif1|msf1)"),
    RAW,
)


def format_of(path: Path) -> PhotoFormat | None:
    """The format that a file's name promises, in any letter case."""
    return next((kind for kind in FORMATS if path.suffix.lower() in kind.suffixes), None)


def read_photo(path: StrPath, *, raw_alike: bool = False) -> Photo:
    """Read by content, whatever the suffix says. Pixels come as stored, not turned.

    With `raw_alike`, camera RAW gets no white balance or brightness of its own.
    """
    path = Path(path)
    content = read_limited(path, MAX_PHOTO_BYTES)
    signed = (k for k in FORMATS if k.signature and re.match(k.signature, content, re.DOTALL))
    kind = RAW if format_of(path) is RAW else next(signed, None)
    if kind is None:
        raise FileError(path, "is not a JPEG, PNG, TIFF, WebP, HEIC or camera RAW picture.")
    codec = kind.codec
    try:
        photo: Photo = codec.decode(content, raw_alike) if kind is RAW else codec.decode(content)
    except (Unsupported, MissingExtraError) as error:
        raise FileError(path, _sentence(error)) from error
    except MemoryError as error:
        raise FileError(path, "needs more memory than is free.") from error
    except Exception as error:  # on damaged bytes the decoders raise nearly every built-in type
        raise FileError(path, f"is a damaged {kind.name.upper()}: {_sentence(error)}") from error
    if photo.pixels.size == 0:
        raise FileError(path, "has no pixels.")
    return photo


def writable_format(path: Path) -> PhotoFormat:
    """The format in which `path` would be written. Call it before the work, to fail early."""
    kind = format_of(path)
    if kind is None or kind is RAW:
        choices = ", ".join(kind.suffixes[0] for kind in FORMATS if kind is not RAW)
        raise UsageError(f"{path}: a picture's name must end in one of {choices}.")
    return kind


def write_photo(path: StrPath, photo: Photo, *, overwrite: bool = False) -> None:
    """Write in the format that the suffix names, whole or not at all."""
    path = Path(path)
    codec = writable_format(path).codec
    try:
        parts = codec.encode(photo)
    except Exception as error:  # as above: another file's damaged tags can reach an encoder
        raise FileError(path, f"cannot be written: {_sentence(error)}") from error
    with whole_file(path, overwrite=overwrite) as partial, partial.open("wb") as file:
        file.writelines(parts)


def write_picture(path: StrPath, pixels: Array, *, overwrite: bool = False) -> None:
    """Write grey, RGB or RGBA pixels (uint8, uint16 or float32) with no metadata."""
    write_photo(path, Photo.from_channels(pixels, Metadata()), overwrite=overwrite)


def _sentence(error: Exception) -> str:
    text = " ".join(str(error).split()).rstrip(".") or type(error).__name__
    return text if text.endswith('"') else text + "."
