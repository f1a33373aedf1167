"""Restores video one frame at a time."""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from seaglass.core.arrays import Array
from seaglass.core.errors import UsageError
from seaglass.core.pixels import convert_depth
from seaglass.enhancement.correction import Correction
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer, _check_pixels
from seaglass.enhancement.kernel import apply_correction
from seaglass.enhancement.restorer import PixelRestorer
from seaglass.enhancement.temporal import Smoother, separated
from seaglass.enhancement.temporal_scene import CutDetector, Glimpse, cells
from seaglass.enhancement.thumbnail import shrink
from seaglass.enhancement.video_hdr import VideoSpace, is_like_srgb
from seaglass.enhancement.yuv import Planes, YuvFormat
from seaglass.enhancement.yuv_kernel import correct_planes

# (Seconds of video between estimates, cells across the fields). A method that computes pixels is
# asked seldom, and its fields are then too old to be trusted with fine detail.
_QUICK_PACE = (0.26, 32)
_SLOW_PACE = (0.99, 12)
# A real change of this many levels of 255 brings the next estimate forward.
_STALE_LEVELS = 5.0

# Given a way to shrink pictures, it gives the frame at that size as float32 RGB.
View = Callable[[Callable[[Array], Array]], Array]


class VideoEnhancer:
    """Restores the frames of one video, in order. The correction is steady, and resets at a cut.

    `fps` is used for frames that come with no time. With `live`, a slow method works in the
    background and holds up only the first frame, so results depend on the machine's speed.
    """

    def __init__(
        self,
        options: EnhanceOptions | Enhancer | None = None,
        *,
        fps: float = 30.0,
        live: bool = False,
    ) -> None:
        if not 0 < fps < math.inf:
            raise UsageError(f"fps must be above 0, not {fps}.")
        self._enhancer = (
            options if isinstance(options, Enhancer) else Enhancer(options or EnhanceOptions())
        )
        slow = isinstance(self._enhancer.restorer, PixelRestorer)
        self._interval_s, self._cells = _SLOW_PACE if slow else _QUICK_PACE
        self._background = ThreadPoolExecutor(1) if live and slow else None
        self._frame_s = 1 / fps
        self.reset()

    def reset(self) -> None:
        """Forget the frames so far, as after seeking."""
        self._smoother: Smoother | None = None
        self._pending: tuple[Future[Correction], Glimpse, bool] | None = None
        self._cut_unanswered = False
        self._time_s = self._age_s = 0.0

    @property
    def correction(self) -> Correction | None:
        """That of the last frame, at full strength. Its matrix is the global part."""
        return self._smoother.correction if self._smoother else None

    def __call__(self, rgb: Array, time_s: float | None = None) -> Array:
        """Restore H x W x 3 sRGB: uint8, uint16, or float32 from 0 to 1. `rgb` is not changed."""
        if rgb.ndim != 3 or rgb.shape[2] != 3:
            raise UsageError(f"a frame must be height x width x 3, not {rgb.shape}.")
        _check_pixels(rgb)

        def view(resize: Callable[[Array], Array]) -> Array:
            return convert_depth(resize(rgb), np.float32)

        correction = self._follow(view, rgb.shape, YuvFormat(), time_s)
        strength = self._enhancer.options.strength
        return apply_correction(rgb, correction, strength) if strength else rgb.copy()

    def follow(self, planes: Planes, yuv: YuvFormat, time_s: float | None = None) -> Correction:
        """Take in a 4:2:0 frame, and give its correction at full strength."""
        return self._follow(
            lambda resize: yuv.rgb([*map(resize, planes)]), planes[0].shape, yuv, time_s
        )

    def correct(
        self, planes: Planes, yuv: YuvFormat, time_s: float | None = None, interlaced: bool = False
    ) -> Correction:
        """Restore a 4:2:0 frame in place. An interlaced frame's height is a multiple of 4."""
        correction = self.follow(planes, yuv, time_s)
        if strength := self._enhancer.options.strength:
            # An interlaced frame is two pictures, taken at different times.
            for rows in (np.s_[::2], np.s_[1::2]) if interlaced else (np.s_[:],):
                picture = (planes[0][rows], planes[1][rows], planes[2][rows])
                correct_planes(picture, yuv, correction, strength)
        return correction

    def _follow(
        self, view: View, shape: tuple[int, ...], yuv: YuvFormat, time_s: float | None
    ) -> Correction:
        elapsed_s = self._frame_s
        if time_s is not None and 0 < time_s - self._time_s < math.inf:
            elapsed_s = time_s - self._time_s
        self._time_s = self._time_s + elapsed_s if time_s is None else time_s
        self._age_s += elapsed_s
        glimpse = Glimpse.of(view(cells))

        def small() -> Array:
            size = self._enhancer.restorer.working_size(shape[1], shape[0])
            return view(lambda picture: shrink(picture, *size))

        if self._smoother is None:
            self._is_cut, self._age_s = CutDetector(glimpse), 0
            self._smoother = Smoother(self._estimate(small(), yuv), glimpse, self._interval_s)
            return self._smoother.correction

        self._cut_unanswered |= self._is_cut(glimpse)
        if self._pending is None and (
            self._cut_unanswered
            or self._age_s >= self._interval_s
            or glimpse.change_from(self._smoother.seen) > _STALE_LEVELS
        ):
            self._pending = self._ask(small(), yuv), glimpse, self._cut_unanswered
            self._cut_unanswered, self._age_s = False, 0
        if self._pending and self._pending[0].done():
            (answer, seen, after_cut), self._pending = self._pending, None
            if after_cut:
                self._smoother = Smoother(answer.result(), seen, self._interval_s)
            else:
                self._smoother.aim(answer.result(), seen)
        self._smoother.advance(elapsed_s)
        return self._smoother.correction

    def _ask(self, small: Array, yuv: YuvFormat) -> Future[Correction]:
        if self._background:
            return self._background.submit(self._estimate, small, yuv)
        answer: Future[Correction] = Future()
        answer.set_result(self._estimate(small, yuv))
        return answer

    def _estimate(self, small: Array, yuv: YuvFormat) -> Correction:
        space = None if is_like_srgb(yuv) else VideoSpace(yuv, small)
        return separated(self._enhancer.estimate(small, space=space), small, self._cells)
