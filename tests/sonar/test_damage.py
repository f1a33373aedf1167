"""Whatever the bytes, a log gives its good pings or one clear error."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.logs import FORMATS, Pings, write

from seaglass.core.errors import FileError
from seaglass.jobs.info import info
from seaglass.jobs.waterfall import waterfall
from seaglass.sonar.readers import READERS, read_log

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
PINGS = Pings()
each_format = pytest.mark.parametrize("name", FORMATS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damage")


def port_of(log):
    return log.channels[0].samples(slice(None))


@each_format
def test_a_log_cut_anywhere_keeps_its_whole_pings(folder, name):
    header, records = FORMATS[name](PINGS)
    for cut in range(0, len(records[5]) // 2, 3):
        log = read_log(write(folder / name, header, [*records[:5], records[5][:cut]]))
        np.testing.assert_array_equal(port_of(log), PINGS.port[:5])
        assert log.skipped.damaged_bytes == cut


@each_format
def test_a_zero_filled_tail_is_reported(folder, name):
    header, records = FORMATS[name](PINGS)
    log = read_log(write(folder / name, header, [*records, bytes(3_000_000)]))
    np.testing.assert_array_equal(port_of(log), PINGS.port)
    assert "3,000,000 damaged or cut bytes in 1 place" in log.skipped.warnings()[0]


@each_format
@given(seed=st.integers(0, 2**32), size=st.integers(1, 40_000), place=st.integers(0, 11))
def test_junk_between_pings_loses_none(folder, name, seed, size, place):
    header, records = FORMATS[name](PINGS)
    records.insert(place, np.random.default_rng(seed).bytes(size))
    log = read_log(write(folder / name, header, records))
    np.testing.assert_array_equal(port_of(log), PINGS.port)
    assert log.skipped.damaged_bytes == size


@each_format
def test_a_ping_cut_in_mid_file_costs_only_itself(folder, name):
    header, records = FORMATS[name](PINGS)
    records[4] = records[4][: len(records[4]) // 3]
    log = read_log(write(folder / name, header, records))
    np.testing.assert_array_equal(port_of(log), np.delete(PINGS.port, 4, axis=0))


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize(
    "content",
    [b"", b"{}\n" * 900, bytes(9000), b"\2\0" * 5000, np.random.default_rng(1).bytes(200_000)],
    ids=["empty", "text", "zeros", "pattern", "noise"],
)
def test_another_kind_of_file_is_refused_by_name(tmp_path, suffix, content):
    with pytest.raises(FileError, match="wrong"):
        read_log(write(tmp_path / f"wrong{suffix}", content, []))


@each_format
@settings(max_examples=30)
@given(seed=st.integers(0, 2**32), edits=st.sampled_from([1, 4, 30, 300]), every_ping=st.booleans())
def test_mangled_logs_never_crash(folder, name, seed, edits, every_ping):
    rng = np.random.default_rng(seed)
    header, records = FORMATS[name](PINGS)
    data = np.frombuffer(header + b"".join(records), np.uint8).copy()
    for at in rng.integers(0, len(data), min(edits, 8) if every_ping else edits):
        stride = len(records[0]) if every_ping else len(data)
        for byte in range(rng.integers(1, 5)):
            data[at + byte :: stride] = rng.choice([0, 0x7F, 0x80, 0xFF, rng.integers(256)])
    path = write(folder / name, data.tobytes(), [])
    with suppress(FileError):
        assert all(channel.pings <= 2 * PINGS.count for channel in info(path).channels)
        assert waterfall(path, ground_range=every_ping).pixels.size < 200_000
