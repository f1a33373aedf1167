"""ICC profiles: what the stored numbers mean in sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from seaglass.core.arrays import Array

_INTENT = ImageCms.Intent.RELATIVE_COLORIMETRIC


class ProfileSpace:
    """Converts H x W x 3 uint8 between an RGB profile and sRGB."""

    def __init__(self, icc: bytes) -> None:
        own, srgb = ImageCms.ImageCmsProfile(io.BytesIO(icc)), ImageCms.createProfile("sRGB")
        shared = ImageCms.Flags.NOCACHE  # the one-pixel cache is not safe across threads
        self._forward = ImageCms.buildTransform(own, srgb, "RGB", "RGB", _INTENT, shared)
        self._back = ImageCms.buildTransform(srgb, own, "RGB", "RGB", _INTENT, shared)

    def to_srgb(self, rgb: Array) -> Array:
        return np.asarray(self._forward.apply(Image.fromarray(rgb)))

    def from_srgb(self, rgb: Array) -> Array:
        return np.asarray(self._back.apply(Image.fromarray(rgb)))


@lru_cache(maxsize=16)
def colour_space(icc: bytes) -> ProfileSpace | None:
    """None for sRGB under any name, and for a profile that viewers cannot use either."""
    try:
        space = ProfileSpace(icc)
    except (OSError, ImageCms.PyCMSError):
        return None
    probe = (np.indices((6, 6, 6)).reshape(3, 36, 6).T * 40 + 30).astype(np.uint8)
    return space if np.abs(space.to_srgb(probe) - probe.astype(int)).max() > 3 else None


def cmyk_to_rgb(cmyk: Array, icc: bytes | None) -> Array:
    """Ink amounts, H x W x 4 uint8 or uint16, as sRGB of the same type."""
    if icc:
        import imagecodecs

        return imagecodecs.cms_transform(
            np.ascontiguousarray(cmyk),
            icc,
            imagecodecs.cms_profile("srgb"),
            colorspace="cmyk",
            outcolorspace="rgb",
            intent=int(_INTENT),
            flags=int(ImageCms.Flags.BLACKPOINTCOMPENSATION),
        )
    paper = np.iinfo(cmyk.dtype).max
    light = (paper - cmyk[..., 3:]) / np.float32(paper)
    return np.rint((paper - cmyk[..., :3]) * light).astype(cmyk.dtype)
