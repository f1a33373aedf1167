"""What XTF headers cannot be trusted to say, read from the samples."""

from dataclasses import replace

import numpy as np

from seaglass.core.arrays import Array
from seaglass.sonar.log import Channel

_STEPS = 96


def with_floats(channel: Channel) -> Channel:
    """Without a sample format, four bytes may be a float. Its exponent then gives it away."""
    if channel.encoding != "<u4":
        return channel
    bits = channel.glimpse()
    bits = bits[bits > 0]
    # As integers, these would be echoes that are all strong, and none twice as strong as most.
    is_float = len(bits) and np.percentile(bits, 1) > 0x3000_0000 and bits.max() < 0x5000_0000
    return replace(channel, encoding="<f4") if is_float else channel


def with_sign(channel: Channel) -> Channel:
    """Many recorders mark unsigned samples as bipolar, so only the samples can confirm a sign."""
    if not channel.encoding.startswith("<u"):
        return channel
    signed = replace(channel, encoding=channel.encoding.replace("u", "i"))
    return signed if np.nansum(signed.glimpse()) < np.nansum(channel.glimpse()) / 4 else channel


def with_port_order(channels: list[Channel]) -> list[Channel]:
    """The format stores port samples far to near, but some recorders do not: look at them."""
    return [
        replace(channel, far_first=False) if _is_backwards(channel, channels) else channel
        for channel in channels
    ]


def _is_backwards(channel: Channel, channels: list[Channel]) -> bool:
    if channel.side != "port":
        return False
    port, bottom = _profiles(channel)
    # The best evidence is a first echo at the logged altitude, counted from one end only.
    if (usable := np.flatnonzero((bottom > 2) & (bottom < 0.4 * _STEPS))).size:
        step = bottom[usable].astype(int)
        near, far = (
            np.median(rows[usable, step * 5 // 4 + 1] - rows[usable, step * 2 // 3])
            for rows in (port, port[:, ::-1])
        )
        if max(near, far) > 0.5 and min(near, far) < max(near, far) / 2:
            return bool(far > near)
    profile = port.mean(axis=0)
    others = [other for other in channels if other.side == "starboard"]
    if others:
        twin = min(others, key=lambda other: abs(other.frequency_khz - channel.frequency_khz))
        starboard = _profiles(twin)[0].mean(axis=0)
        if np.ptp(starboard) > 0.1:
            # The two sides fade alike with range.
            return bool(np.var(profile[::-1] - starboard) < np.var(profile - starboard) / 3)
    near, far = (np.max(end[3:40] - end[:37]) for end in (profile, profile[::-1]))
    return bool(far > max(1.5 * near, 0.3))


def _profiles(channel: Channel) -> tuple[Array, Array]:
    """Log amplitude in even steps along a few pings, and their altitudes in those steps."""
    pings, samples = channel.pings[channel.glimpsed], channel.glimpse()
    shares = np.linspace(0, 1, _STEPS * 4, endpoint=False)
    picked = np.take_along_axis(samples, (shares * pings["count"][:, None]).astype(int), axis=1)
    means = np.nan_to_num(picked).reshape(-1, _STEPS, 4) @ np.full(4, 0.25)
    bottom = (pings["altitude_m"] - pings["start_m"]) / (pings["step_m"] * pings["count"])
    return np.log(means + 0.02 * means.mean() + 1e-30), bottom * _STEPS
