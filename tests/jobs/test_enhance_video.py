import json
import re
import signal
import subprocess
import sys
import time
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import video as clips
from support.video import frame_times, planes, read_frames, read_packets, write_clip, yuv_frame
from support.water import murky_reef

import seaglass
from seaglass.core.errors import FileError
from seaglass.media.photo import write_picture
from seaglass.metrics.fidelity import psnr

pytestmark = pytest.mark.filterwarnings("error:.*did not use these options")
UNCHANGED = ("--strength", 0, "--quality", "lossless")
LOSSLESS = {"qp": "0"}
CREATED, PLACE = "2024-05-06T07:08:09.000000Z", "-16.5000+145.7500/"


@pytest.fixture
def restore(command, tmp_path):
    """Gives (output, messages)."""

    def run(source, *options, name="clear.mp4"):
        status, _, err = command("enhance", source, "-o", tmp_path / name, *options)
        assert status == 0, err
        return tmp_path / name, err.rpartition("Wrote")[0]

    return run


@pytest.mark.parametrize("codec", ["h264", "hevc"])
@pytest.mark.parametrize("start", [0, 7007])
def test_variable_frame_times_and_sound_are_kept_exactly(restore, tmp_path, codec, start):
    times = np.cumsum([start, 1001, 1001, 500, 4000, 333, 1001, 9000, 1001, 700, 1001, 20]).tolist()
    source = write_clip(tmp_path / "a.mp4", times=times, sound="aac", options={"bf": "0"})
    target, notes = restore(source, "--codec", codec)
    assert frame_times(target) == frame_times(source)
    assert len(frame_times(target)) == 12
    assert read_packets(target, "audio") == read_packets(source, "audio")
    assert not notes
    with av.open(target) as result:
        video = result.streams.video[0].cctx
        phones_play = {"h264": ("avc1", "High"), "hevc": ("hvc1", "Main")}[codec]
        assert (video.codec_tag, video.profile, video.pix_fmt) == (*phones_play, "yuv420p")


@pytest.mark.parametrize(
    "stored",
    [
        (1, 8, False),
        (6, 8, False),
        (1, 8, True),
        (1, 10, True),
        (9, 10, False, 18, 9),
        (9, 10, False, 16, 9),
    ],
)
def test_strength_0_keeps_every_number_and_tag(restore, tmp_path, stored):
    frame = yuv_frame(murky_reef() / 255, *stored)
    source = write_clip(tmp_path / "a.mp4", [frame], options=LOSSLESS)
    (result,) = read_frames(restore(source, *UNCHANGED)[0])
    assert all(map(np.array_equal, planes(result), planes(frame)))
    assert [getattr(result, tag) for tag in clips.TAGS] == [getattr(frame, t) for t in clips.TAGS]


@pytest.mark.parametrize("stored", [(1, 8, False), (6, 8, False), (1, 8, True), (6, 10, False)])
def test_a_frame_is_restored_as_a_photo_whatever_its_matrix_and_range(restore, tmp_path, stored):
    frame = yuv_frame(murky_reef() / 255, *stored)
    source = write_clip(tmp_path / "a.mp4", [frame], options=LOSSLESS)
    (result,) = read_frames(restore(source, "--quality", "lossless")[0])
    wanted = seaglass.enhance(clips.to_rgb(planes(frame), *stored))
    assert psnr(clips.to_rgb(planes(result), *stored), wanted) > 36


@pytest.mark.parametrize(("transfer", "curve"), [(18, clips.hlg), (16, clips.pq)])
def test_hdr_looks_like_its_sdr_twin(restore, tmp_path, transfer, curve):
    light = (murky_reef() / 255) ** 2.2 @ clips.SRGB_TO_BT2020.T
    frame = yuv_frame(curve(light), 9, 10, False, transfer, 9)
    source = write_clip(tmp_path / "a.mp4", [frame], options=LOSSLESS)
    (result,) = read_frames(restore(source, "--quality", "lossless")[0])
    steps = np.linspace(0, 1, 2000) ** 2.2 * 2
    light = np.interp(clips.to_rgb(planes(result), 9, 10), curve(steps), steps)
    seen = (light @ np.linalg.inv(clips.SRGB_TO_BT2020).T).clip(0, 1) ** (1 / 2.2)
    wanted = seaglass.enhance(clips.to_rgb(clips.to_planes(murky_reef() / 255, 1, 10), 1, 10))
    assert psnr(seen.astype(np.float32), wanted) > 24


def test_hdr10_keeps_its_mastering_display(restore, tmp_path):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    frame = yuv_frame(murky_reef() / 400, 9, 10, False, 16, 9)
    options = {"x265-params": f"log-level=none:master-display={display}"}
    source = write_clip(tmp_path / "a.mp4", [frame] * 3, codec="libx265", options=options)
    old, new = (
        bytes(read_frames(path)[0].side_data["MASTERING_DISPLAY_METADATA"])
        for path in (source, restore(source)[0])
    )
    assert new == old


def camera_clip(path):
    def prepare(output, video):
        video.set_display_rotation(-90)
        video.metadata["timecode"] = "01:02:03;04"
        output.metadata.update(creation_time=CREATED, location=PLACE, title="Récif")
        chapter = {"id": 0, "start": 0, "end": 4, "time_base": Fraction(1, 10)}
        output.set_chapters([chapter | {"metadata": {"title": "descent"}}])
        subtitles = output.add_mux_stream("mov_text", time_base=Fraction(1, 10))
        subtitles.metadata["language"] = "fra"
        telemetry = output.add_data_stream("bin_data")
        telemetry.time_base = Fraction(1, 10)
        telemetry.metadata["handler_name"] = "GoPro MET"
        yield from clips.timed_packets(subtitles, [b"\0\x0412 m", b"\0\x0413 m"])
        yield from clips.timed_packets(telemetry, [b"DEVC one", b"DEVC two"])

    return write_clip(path, sound="aac", prepare=prepare, sample_aspect_ratio=Fraction(4, 3))


@pytest.mark.parametrize("name", ["clear.mp4", "clear.MOV"])
def test_rotation_tags_chapters_subtitles_and_telemetry_are_carried(restore, tmp_path, name):
    source = camera_clip(tmp_path / "a.mp4")
    # What Seaglass writes must also come through a second time.
    target, notes = restore(restore(source, name="once.mp4")[0], name=name)
    assert not notes
    assert read_frames(target)[0].rotation == -90
    assert read_packets(target, "subtitle")[:2] == read_packets(source, "subtitle")[:2]
    assert (Fraction(1, 10), b"DEVC two") in read_packets(target, "data")
    assert b"gpmd" in target.read_bytes()
    with av.open(target) as result, av.open(source) as original:
        tags, video = result.metadata, result.streams.video[0]
        assert (video.metadata["creation_time"], tags["title"]) == (CREATED, "Récif")
        assert tags["com.apple.quicktime.location.ISO6709"] == tags["location"] == PLACE
        assert tags["seaglass_method"] == "fast"
        assert video.metadata["timecode"] == "01:02:03;04"
        assert video.sample_aspect_ratio == Fraction(4, 3)
        assert result.streams.subtitles[0].language == "fra"
        assert [chapter["metadata"]["title"] for chapter in result.chapters()] == ["descent"]
        assert len(result.streams) == len(original.streams)


@pytest.mark.parametrize(
    ("name", "lost"),
    [
        ("clear.mkv", ["mov_text", "GoPro MET"]),
        ("clear.ts", ["mov_text", "rotation", "GPS", "creation time", "chapters"]),
    ],
)
def test_what_a_container_cannot_hold_is_named(restore, tmp_path, name, lost):
    target, notes = restore(camera_clip(tmp_path / "a.mp4"), name=name)
    assert all(word in notes for word in lost)
    assert len(read_frames(target)) == 12


def test_matroska_keeps_subtitles_and_attachments(restore, tmp_path):
    def prepare(output, video):
        output.add_attachment("log.txt", "text/plain", b"30 m")
        return clips.timed_packets(output.add_mux_stream("subrip"), [b"12 m", b"13 m"])

    source = write_clip(tmp_path / "a.mkv", sound="flac", prepare=prepare)
    target, notes = restore(source, name="clear.mkv")
    assert not notes
    for kind in ("audio", "subtitle"):
        assert read_packets(target, kind) == read_packets(source, kind)
    with av.open(target) as result:
        assert result.streams.attachments[0].data == b"30 m"
    assert "log.txt" in restore(source)[1]


def test_uncompressed_sound_with_no_channel_layout_is_copied(restore, tmp_path):
    source = write_clip(tmp_path / "a.avi", codec="mpeg4", sound="pcm_s16le")
    target, notes = restore(source)
    assert "more players take it in .mov" in notes
    old, new = (b"".join(data for _, data in read_packets(p, "audio")) for p in (source, target))
    assert new == old


@pytest.mark.parametrize("name", ["b.mp4", "b.mkv", "b.ts"])
def test_a_finished_video_is_not_made_again(tmp_path, name):
    source = write_clip(tmp_path / "a.mp4")
    runs = [
        file.status for _ in range(2) for file in seaglass.enhance_files(source, tmp_path / name)
    ]
    assert runs == ["done", "kept"]


def test_sound_that_cannot_be_copied_is_converted(restore, tmp_path):
    source = write_clip(tmp_path / "a.avi", codec="mpeg4", sound="adpcm_ima_wav")
    target, notes = restore(source)
    assert "becomes AAC" in notes
    with av.open(target) as result:
        heard = np.hstack([frame.to_ndarray()[0] for frame in result.decode(audio=0)])[2000:18000]
    assert np.abs(heard - np.sin(np.arange(2000, 18000) / 20) / 2).mean() < 0.02


@pytest.mark.parametrize("name", ["a.ts", "a.h264", "a.avi", "a.flv", "a.mkv"])
def test_containers_with_no_frame_count_or_no_times(restore, tmp_path, name):
    source = write_clip(tmp_path / name)
    target, notes = restore(source, *UNCHANGED)
    assert not notes
    np.testing.assert_allclose(np.diff(frame_times(target)).astype(float), [1 / 30] * 11, atol=1e-3)
    for old, new in zip(read_frames(source), read_frames(target), strict=True):
        np.testing.assert_array_equal(planes(old)[0], planes(new)[0])


def test_recordings_laid_end_to_end_are_joined(restore, tmp_path):
    part = write_clip(tmp_path / "part.ts", clips.panning(30), sound="aac")
    (tmp_path / "a.ts").write_bytes(part.read_bytes() * 2)
    target, _ = restore(tmp_path / "a.ts")
    steps = np.diff(frame_times(target)).astype(float)
    assert len(steps) == 59
    assert steps.min() > 0.03 and steps.max() < 0.2
    assert abs(read_packets(target, "audio")[-1][0] - frame_times(target)[-1]) < 0.1


@pytest.mark.parametrize(
    ("codec", "layout", "name"),
    [
        ("ffv1", "yuv444p", "a.mkv"),
        ("ffv1", "bgr0", "a.mkv"),
        ("ffv1", "gray", "a.mkv"),
        ("png", "rgb24", "a.mov"),
        ("mjpeg", "yuvj422p", "a.avi"),
        ("prores_ks", "yuv422p10le", "a.mov"),
    ],
)
def test_odd_sizes_and_other_layouts_keep_their_colours(restore, tmp_path, codec, layout, name):
    frame = av.VideoFrame.from_ndarray(murky_reef()[:101, :151].copy(), "rgb24")
    is_yuv = layout.startswith("yuv")
    span = "JPEG" if "j" in layout or not is_yuv else "MPEG"
    matrix = "ITU601" if is_yuv or layout == "gray" else None
    frame = frame.reformat(format=layout, dst_colorspace=matrix, dst_color_range=span)
    source = write_clip(tmp_path / name, [frame], codec=codec)
    target, notes = restore(source, *UNCHANGED)
    assert "152 x 102" in notes
    old, new = (read_frames(path)[0] for path in (source, target))
    assert new.format.components[0].bits == old.format.components[0].bits
    exact = {"format": "gbrpf32le", "channel_last": True}
    error = 255 * (new.to_ndarray(**exact)[:101, :151] - old.to_ndarray(**exact))
    assert np.abs(error.mean((0, 1))).max() < 0.7


@pytest.mark.parametrize("top_first", [True, False])
def test_interlaced_video_stays_so_in_h264_and_is_deinterlaced_for_hevc(
    restore, tmp_path, top_first
):
    woven = murky_reef()
    woven[1::2] = np.roll(woven[1::2], 6, axis=1)
    graph = av.filter.Graph()
    frames = [yuv_frame(woven / 255) for _ in range(6)]
    inlet = graph.add_buffer(width=192, height=128, format="yuv420p", time_base=Fraction(1, 30))
    order = graph.add("setfield", "tff" if top_first else "bff")
    graph.link_nodes(inlet, order, graph.add("buffersink")).configure()
    frames = [graph.push(frame) or graph.pull() for frame in frames]
    source = write_clip(tmp_path / "a.mp4", frames, options={"flags": "+ildct+ilme"})

    def field_order(path):
        with av.open(path) as video:
            return video.streams.video[0].cctx.field_order

    def combing(path):
        return np.abs(np.diff(planes(read_frames(path)[0])[0].astype(int), axis=0)).mean()

    kept, _ = restore(source)
    assert all(frame.interlaced_frame for frame in read_frames(kept))
    assert field_order(kept) == field_order(source)
    merged, notes = restore(source, "--codec", "hevc", name="merged.mp4")
    assert "deinterlaced" in notes
    assert combing(merged) < 0.7 * combing(kept)
    assert frame_times(kept) == frame_times(merged) == frame_times(source)


@pytest.mark.parametrize("turns", range(4))
def test_compare_shows_before_on_the_left_however_the_video_is_turned(restore, tmp_path, turns):
    source = write_clip(tmp_path / "a.mp4", prepare=lambda _, v: v.set_display_rotation(90 * turns))
    paths = [
        source,
        restore(source, "--quality", "lossless")[0],
        restore(source, "--quality", "lossless", "--compare", name="both.mp4")[0],
    ]
    before, after, both = (np.rot90(planes(read_frames(path)[-1])[0], turns) for path in paths)
    np.testing.assert_array_equal(both, np.hstack([before, after]))


def test_the_table_holds_the_global_correction(restore, tmp_path):
    source = write_clip(tmp_path / "a.mp4")
    target, _ = restore(source, "--lut", "--strength", 0.8)
    table = restore(source, "--strength", 0.8, name="only.cube")[0]
    assert table.read_text() == (tmp_path / "clear.mp4.cube").read_text()
    graph = av.filter.Graph()
    raw = av.VideoFrame.from_ndarray(murky_reef(), "rgb24")
    inlet = graph.add_buffer(width=192, height=128, format="rgb24", time_base=Fraction(1, 30))
    graph.link_nodes(inlet, graph.add("lut3d", file=str(table)), graph.add("buffersink"))
    graph.push(raw)
    graded = graph.pull().to_ndarray(format="rgb24").mean((0, 1))
    restored = 255 * clips.to_rgb(planes(read_frames(target)[0])).mean((0, 1))
    assert np.abs(graded - restored).max() < 3


def test_higher_quality_costs_more_bytes_and_runs_repeat(restore, tmp_path):
    source = write_clip(tmp_path / "a.mp4")
    low, high, again = (
        restore(source, "--quality", quality, name=f"{index}.mp4")[0].read_bytes()
        for index, quality in enumerate(["low", "high", "high"])
    )
    assert len(low) < len(high)
    assert high == again


@pytest.mark.parametrize("name", ["a.mp4", "a.ts", "a.mkv"])
@pytest.mark.parametrize("cut_short", [False, True])
def test_damage_is_skipped_and_reported(restore, tmp_path, name, cut_short):
    source = write_clip(
        tmp_path / name,
        clips.panning(60),
        options={"g": "10", "crf": "10"},
        container_options={
            "a.mp4": {"movflags": "faststart"},
            "a.mkv": {"cluster_time_limit": "200"},
        }.get(name, {}),
    )
    content, whole = bytearray(source.read_bytes()), frame_times(source)
    middle = len(content) // 2 + 1
    content[middle : None if cut_short else middle + 6000] = b"" if cut_short else bytes(6000)
    source.write_bytes(content)
    target, notes = restore(source, name=f"clear{source.suffix}")
    assert f"{name}: is damaged from 0:0" in notes
    kept = frame_times(target)
    assert (15 if cut_short else 35) <= len(kept) < 60
    assert cut_short or abs(kept[-1] - kept[0] - (whole[-1] - whole[0])) < 0.002


def test_one_damaged_time_does_not_move_the_other_frames(restore, tmp_path):
    source = write_clip(tmp_path / "a.ts")
    content = bytearray(source.read_bytes())
    header = [found.start() for found in re.finditer(b"\0\0\1\xe0...\xc0", content, re.DOTALL)][3]
    content[header + 10] ^= 0x40  # a high bit of the time to show the frame
    source.write_bytes(content)
    steps = np.diff(frame_times(restore(source)[0])).astype(float)
    np.testing.assert_allclose(steps, [1 / 30] * 11, atol=1e-3)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.sampled_from([".mp4", ".mkv", ".ts", ".avi"]), st.integers(0, 10**6))
def test_any_bytes_give_a_playable_video_or_one_error(tmp_path, suffix, seed):
    good, source, target = (tmp_path / name for name in (f"good{suffix}", f"a{suffix}", "b.mp4"))
    if not good.exists():
        write_clip(good, sound="aac")
    rng, content = np.random.default_rng(seed), np.fromfile(good, np.uint8)
    content[rng.integers(len(content), size=30)] = rng.integers(256, size=30)
    content.tofile(source)
    target.unlink(missing_ok=True)
    try:
        report = seaglass.enhance_video(source, target)
    except FileError as error:
        assert error.path in (source, str(source))
        assert not target.exists()
    else:
        assert len(read_frames(target)) == report.frames


def test_a_folder_of_photos_and_videos_with_bad_ones(command, tmp_path):
    dive = tmp_path / "dive"
    write_clip(dive / "día 1" / "GX01 100%.MP4")
    write_clip(dive / "old.avi", codec="mpeg4")
    write_picture(dive / "a.png", murky_reef())
    (dive / "empty.mov").touch()
    (dive / "unclosed.mp4").write_bytes((dive / "día 1" / "GX01 100%.MP4").read_bytes()[:3000])
    (dive / "list.mp4").write_text("ffconcat version 1.0\nfile old.avi\n")
    status, out, err = command("enhance", dive, "-o", tmp_path / "clear", "--json")
    assert status == 1
    made = {p.relative_to(tmp_path / "clear").as_posix() for p in tmp_path.glob("clear/**/*.*")}
    assert made == {"a.png", "old.mp4", "día 1/GX01 100%.MP4"}
    assert "empty.mov: is empty" in err
    assert "unclosed.mp4: is not a video" in err
    assert "list.mp4: is not a video" in err
    assert sum(file["status"] == "failed" for file in json.loads(out)["files"]) == 3


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["a.mp4", "-o", "b.jpg"], 2, "must end in .mp4"),
        (["a.png", "-o", "b.mp4"], 2, "not named as a video"),
        (["a.png", "-o", "b.png", "--compare"], 2, "there is none"),
        (["a.mp4", "-o", "b.mp4", "--duration", 3], 2, "for live feeds"),
        (["none.mp4", "-o", "b.mp4"], 1, "none.mp4: does not exist"),
        (["a.mp4", "-o", "a.mp4", "--overwrite"], 1, "is an input"),
        (["a.mp4", "-o", "a.png/b.mp4"], 1, "cannot be written"),
    ],
)
def test_wrong_use_gives_one_line(command, tmp_path, monkeypatch, arguments, status, words):
    monkeypatch.chdir(tmp_path)
    write_clip(tmp_path / "a.mp4")
    write_picture(tmp_path / "a.png", murky_reef())
    found, _, err = command("enhance", *arguments)
    assert (found, err.count("\n"), len(list(tmp_path.iterdir()))) == (status, 1, 2)
    assert words in err


def test_a_frame_past_the_size_limit_is_refused(tmp_path):
    source = tmp_path / "a.y4m"
    source.write_bytes(b"YUV4MPEG2 W10000 H10000 F30:1 C420\nFRAME\n" + bytes(100))
    with pytest.raises(FileError, match="the limit is 8192"):
        seaglass.enhance_video(source, tmp_path / "b.mp4")


def test_progress_counts_frames_and_can_cancel(tmp_path):
    source, calls = write_clip(tmp_path / "a.mp4"), []
    seaglass.enhance_video(source, tmp_path / "b.mp4", progress=lambda *call: calls.append(call))
    assert (calls[0], calls[-1]) == (("a.mp4, frames", 0, 12), ("a.mp4, frames", 12, 12))
    before = (tmp_path / "b.mp4").read_bytes()

    def cancel(stage, done, total):
        if done == 10:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        options = {"video": seaglass.VideoOptions(lut=True), "overwrite": True, "progress": cancel}
        seaglass.enhance_video(source, tmp_path / "b.mp4", **options)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.mp4", "b.mp4"]
    assert (tmp_path / "b.mp4").read_bytes() == before


def test_a_terminated_command_leaves_nothing(tmp_path):
    part = write_clip(tmp_path / "a.ts", clips.panning(30))
    part.write_bytes(part.read_bytes() * 300)
    arguments = ["-m", "seaglass", "enhance", part, "-o", tmp_path / "out" / "b.mp4"]
    with subprocess.Popen([sys.executable, *arguments]) as process:
        while process.poll() is None and not list(tmp_path.glob("out/.*")):
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, list(tmp_path.glob("out/*"))) == (130, [])


def test_a_photo_job_does_not_load_the_video_library(tmp_path):
    write_picture(tmp_path / "a.png", murky_reef())
    code = (
        "import sys; from seaglass.cli.main import main;"
        "sys.exit(main(['enhance', 'a.png', '-o', 'b.png']) or 'av' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


def test_a_real_hevc_clip(restore, real_data):
    source = real_data / "video" / "deep_sea_hevc.mp4"
    target, notes = restore(source, "--quality", "low")
    assert not notes
    assert frame_times(target) == frame_times(source)
    assert read_packets(target, "audio") == read_packets(source, "audio")
