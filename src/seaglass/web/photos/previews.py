"""Screen-sized previews. A method looks at a picture once; each strength then costs little."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import FileError, UsageError
from seaglass.core.pixels import convert_depth
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer
from seaglass.enhancement.kernel import apply_correction
from seaglass.enhancement.restorer import PixelRestorer
from seaglass.jobs.enhance_photo import space_of
from seaglass.media.photo import Photo
from seaglass.media.stills.model import as_rgb
from seaglass.web.outgoing import THUMBNAIL_PIXELS, as_jpeg, reduced

PREVIEW_PIXELS = 1920 * 1080
AtStrength = Callable[[float], Array]


class Preview(ABC):
    before: Array  # H x W x 3
    facts: dict[str, object]  # about the whole file: width and height as shown, and more

    def __init__(self) -> None:
        self._methods: dict[str, AtStrength] = {}

    def jpeg(self, options: EnhanceOptions) -> bytes:
        if not options.strength:
            return self._encode(self.before)
        if options.method not in self._methods:
            self._methods[options.method] = self._look(Enhancer(EnhanceOptions(options.method)))
        return self._encode(self._methods[options.method](options.strength))

    def thumbnail(self) -> bytes:
        return self._encode(self.before, THUMBNAIL_PIXELS)

    @abstractmethod
    def _look(self, enhancer: Enhancer) -> AtStrength: ...

    @abstractmethod
    def _encode(self, rgb: Array, most_pixels: float = np.inf) -> bytes: ...


class PhotoPreview(Preview):
    """Corrections come from the whole photo, as for the download. `read` may have to decode it."""

    def __init__(self, path: Path, read: Callable[[Path], Photo]) -> None:
        super().__init__()
        self._whole = partial(read, path)
        photo = self._whole()
        try:  # at no strength, this only checks the pixels
            Enhancer(EnhanceOptions(strength=0))(photo.pixels, in_place=True)
        except UsageError as error:
            raise FileError(path, str(error)) from error
        height, width = photo.upright(photo.pixels).shape[:2]
        self.facts = {"width": width, "height": height}
        alpha = photo.alpha
        if alpha is not None:
            alpha = convert_depth(reduced(alpha[..., None], PREVIEW_PIXELS), np.uint8)
        self._small = replace(photo, pixels=reduced(photo.pixels, PREVIEW_PIXELS), alpha=alpha)
        self.before = as_rgb(self._small.pixels)

    def _look(self, enhancer: Enhancer) -> AtStrength:
        photo, before = self._whole(), self.before
        rgb, space = as_rgb(photo.pixels), space_of(photo)
        size = rgb.shape[1], rgb.shape[0]
        if (
            isinstance(enhancer.restorer, PixelRestorer)
            and enhancer.restorer.working_size(*size) == size
        ):
            # A photo this small gets the method's own pixels, and no fitted correction.
            after = enhancer(convert_depth(rgb, np.float32), alpha=photo.alpha, space=space)
            before, after = convert_depth(before, np.float32), reduced(after, PREVIEW_PIXELS)
            return lambda strength: cv2.addWeighted(before, 1 - strength, after, strength, 0)
        correction = enhancer.estimate(rgb, alpha=photo.alpha, space=space)
        return partial(apply_correction, before, correction)

    def _encode(self, rgb: Array, most_pixels: float = np.inf) -> bytes:
        small, shown = self._small, convert_depth(rgb, np.uint8)
        if small.alpha is not None:
            shown = cv2.multiply(shown, as_rgb(small.alpha), scale=1 / 255)
        shown = reduced(shown, most_pixels)
        if small.pixels.shape[2] == 1:
            shown = cv2.cvtColor(shown, cv2.COLOR_RGB2GRAY)
        return as_jpeg(small.upright(shown), small.metadata.icc)
