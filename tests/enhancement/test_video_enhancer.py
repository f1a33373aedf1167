from threading import Event

import numpy as np
import pytest
from support.water import murky_reef

from seaglass.core.errors import UsageError
from seaglass.enhancement.enhancer import EnhanceOptions, Enhancer, enhance
from seaglass.enhancement.fusion import Fusion
from seaglass.enhancement.kernel import apply_correction
from seaglass.enhancement.video import VideoEnhancer


def noisy(rgb, seed):
    noise = np.random.default_rng(seed).normal(0, 3, rgb.shape)
    return np.rint(rgb + noise).clip(0, 255).astype(np.uint8)


def levels_apart(first, second):
    return np.abs(first.astype(float) - second).mean()


def alone(rgb, method="fast"):
    return VideoEnhancer(EnhanceOptions(method))(rgb)


def test_the_first_frame_is_restored_as_a_photo_is():
    assert levels_apart(alone(murky_reef()), enhance(murky_reef())) < 0.2


@pytest.mark.parametrize(("method", "fps"), [("fast", 30), ("fast", 10), ("fusion", 30)])
def test_noise_and_a_passing_bright_object_cause_no_flicker(method, fps):
    steady, means = VideoEnhancer(EnhanceOptions(method), fps=fps), []
    for index in range(90):
        frame = noisy(murky_reef(), index)
        if 15 <= index < 70:
            frame[20:40, 3 * index - 45 : 3 * index - 25] = 255
        steady(frame)
        # In so small a picture the noise itself would move the mean.
        background = apply_correction(murky_reef().astype(np.float32) / 255, steady.correction)
        means.append(255 * background[50:].mean((0, 1), dtype=float))
    assert np.abs(np.diff(means, axis=0)).max() < 0.3


@pytest.mark.parametrize("method", ["fast", "fusion"])
@pytest.mark.parametrize("after", [(1, "3C", 3.0), (1, "II", 5.0), (0, "II", 14.0)])
def test_a_cut_resets_the_correction_at_once(method, after):
    steady = VideoEnhancer(EnhanceOptions(method))
    for index in range(20):
        steady(noisy(murky_reef(), index))
    frame = noisy(murky_reef(*after), 0)
    assert levels_apart(steady(frame), alone(frame, method)) < 0.1


def test_a_moving_camera_is_not_taken_for_cuts():
    steady = VideoEnhancer()
    wide = np.hstack([murky_reef(seed) for seed in range(3)])
    matrices = []
    for left in range(0, 380, 5):
        steady(wide[:, left : left + 192])
        matrices.append(steady.correction.matrix @ [*wide.mean((0, 1)), 255])
    assert np.abs(np.diff(matrices, axis=0)).max() < 1


def test_a_descent_is_followed():
    shallow, deep = murky_reef(depth_m=2.0), murky_reef(depth_m=12.0)
    steady, first = VideoEnhancer(), VideoEnhancer()
    first(shallow)
    for index in range(150):
        frame = noisy(shallow + (deep.astype(float) - shallow) * min(index / 90, 1), index)
        result = steady(frame)
    frozen = frame @ first.correction.matrix[:, :3].T + 255 * first.correction.matrix[:, 3]
    assert levels_apart(result, alone(frame)) < min(2.5, levels_apart(frozen, alone(frame)) / 3)


class Counted(Fusion):
    calls = 0
    gate = None

    def restore(self, rgb):
        self.calls += 1
        if self.gate:
            self.gate.wait(10)
        return super().restore(rgb)


def test_a_slow_method_is_asked_once_a_second():
    method = Counted()
    steady = VideoEnhancer(Enhancer(EnhanceOptions(), method))
    for index in range(75):
        steady(murky_reef(), index / 25)
    assert method.calls == 3


def test_live_frames_do_not_wait_for_a_slow_method():
    method = Counted()
    steady = VideoEnhancer(Enhancer(EnhanceOptions(), method), live=True)
    steady(murky_reef())
    before, method.gate = steady.correction.matrix, Event()
    other = murky_reef(1, "3C", 3.0)
    for _ in range(5):
        steady(other)
    np.testing.assert_array_equal(steady.correction.matrix, before)
    method.gate.set()
    assert any(levels_apart(steady(other), alone(other, "fusion")) < 0.1 for _ in range(200))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_type_and_input_are_kept(dtype):
    frame = (murky_reef() * ({np.uint8: 1, np.uint16: 257.0}.get(dtype, 1 / 255))).astype(dtype)
    before = frame.copy()
    assert VideoEnhancer()(frame).dtype == dtype
    np.testing.assert_array_equal(VideoEnhancer(EnhanceOptions(strength=0))(frame), before)
    np.testing.assert_array_equal(frame, before)


def test_black_frames_odd_times_and_new_sizes_are_taken():
    steady = VideoEnhancer()
    for time_s in (5.0, 5.0, 1.0, float("nan"), 1e9):
        assert steady(np.zeros((1, 1, 3), np.uint8), time_s).shape == (1, 1, 3)
    assert levels_apart(steady(murky_reef()), alone(murky_reef())) < 0.1


@pytest.mark.parametrize("frame", [np.zeros((4, 4), np.uint8), np.zeros((4, 4, 3))])
def test_other_arrays_are_refused(frame):
    with pytest.raises(UsageError, match="must be"):
        VideoEnhancer()(frame)
