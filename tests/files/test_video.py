import threading
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from films import dark_pan, read_video, rgb, sound_of, times_of, write_video
from samples import clean, dark, outputs, psnr, save

import hazecli
from hazecli.batch import plan
from hazecli.options import BatchOptions

UNEVEN = [0, 33, 100, 117, 400, 433]


@pytest.mark.parametrize(
    ("name", "codec", "sound", "written"),
    [
        ("a [1].mp4", "libx264", "aac", "h264"),
        ("a.mov", "libx265", "pcm_s16le", "hevc"),
        ("a.mkv", "ffv1", "flac", "ffv1"),
        ("a.webm", "libvpx-vp9", "libopus", "vp9"),
        ("a.ts", "libx264", "aac", "h264"),
        ("a.avi", "mpeg4", "pcm_s16le", "h264"),
    ],
)
def test_a_video_is_restored_and_keeps_its_sound_and_times(cli, name, codec, sound, written):
    write_video(name, dark_pan(), codec, times=None if name.endswith("avi") else UNEVEN, sound=sound)
    (row,) = cli("enhance", name, "--json", "--task", "llie").rows
    assert (row["kind"], row["task"], row["frames"]) == ("video", "llie", 6)
    assert row["after"]["brightness"] > 2 * row["before"]["brightness"]
    assert times_of(row["output"]) == pytest.approx(times_of(name), abs=1e-3)
    assert sound_of(row["output"]) == sound_of(name)
    with av.open(row["output"]) as container:
        assert container.streams.video[0].codec_context.codec.canonical_name == written
    first = outputs()
    assert cli("enhance", name, "--json", "--task", "llie").rows[0]["status"] == "skipped"
    cli("enhance", name, "--task", "llie", "--overwrite")
    assert outputs() == first


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_a_turned_video_is_judged_upright_and_keeps_its_rotation(cli, rotation):
    upright = dark(clean(96, 64))
    write_video("up.mkv", [upright], "ffv1", pix_fmt="yuv444p")
    write_video("turned.mkv", [np.rot90(upright, -rotation // 90).copy()], "ffv1", pix_fmt="yuv444p", rotation=rotation)
    cli("enhance", "up.mkv", "turned.mkv", "--task", "llie", "--model", "fast", "--quality", 100)
    (up,), (turned,) = read_video("enhanced/up.mkv"), read_video("enhanced/turned.mkv")
    assert turned.rotation % 360 == rotation % 360
    assert psnr(np.rot90(rgb(turned), rotation // 90), rgb(up)) > 45


def test_a_good_video_is_copied_byte_for_byte(cli):
    write_video("a.mp4", [clean(name="astronaut")] * 3)
    assert cli("enhance", "a.mp4", "--json").rows[0]["task"] == "none"
    assert outputs() == {"a.mp4": Path("a.mp4").read_bytes()}


def test_odd_sides_are_kept(cli):
    write_video("a.mp4", dark_pan(2, 65, 47), "mpeg4")
    cli("enhance", "a.mp4")
    assert [(frame.width, frame.height) for frame in read_video("enhanced/a.mp4")] == [(65, 47)] * 2


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", "libx264"), ("a.mkv", "ffv1")])
def test_pixels_that_are_not_square_stay_so(cli, name, codec):
    write_video(name, dark_pan(2), codec, sample_aspect_ratio=Fraction(4, 3))
    cli("enhance", name)
    with av.open(name) as before, av.open(f"enhanced/{name}") as after:
        assert after.streams.video[0].display_aspect_ratio == before.streams.video[0].display_aspect_ratio == 2


def test_tags_are_kept_unless_stripped(cli):
    tags = {
        "title": "Nebel über dem Tal",
        "location": "+48.1000+011.5000/",
        "creation_time": "2021-03-04T05:06:07.000000Z",
    }
    write_video("a.mp4", dark_pan(2), tags=tags)
    cli("enhance", "a.mp4")
    cli("enhance", "a.mp4", "--strip", "-o", "stripped")
    with av.open("enhanced/a.mp4") as kept, av.open("stripped/a.mp4") as stripped:
        assert tags.items() <= kept.metadata.items()
        assert not tags.keys() & stripped.metadata.keys()


def test_bad_videos_are_named_and_leave_nothing(cli):
    write_video("ictcp.mp4", dark_pan(2), pix_fmt="yuv420p10le", colorspace=14)
    for name in ("short.mp4", "short.mkv"):
        write_video(name, dark_pan(50))
        Path(name).write_bytes(Path(name).read_bytes()[: Path(name).stat().st_size // 2])
    errors = [row["error"] for row in cli("enhance", ".", "--json", "--model", "fast", status=1).rows]
    assert ["colour matrix" in errors[0], "cut short" in errors[1], "cut short" in errors[2]] == [True] * 3
    assert not outputs()
    assert "ordinary colour" in cli("polar", "short.mkv", status=1).err


def test_videos_in_a_folder_are_counted_where_they_cannot_be_read(cli, monkeypatch):
    save("a.png", dark(clean()))
    write_video("b.mp4", dark_pan(2))
    assert [row["output"] for row in cli("enhance", ".", "--json", "--dry-run", "--format", "jpg").rows] == [
        "enhanced/a.jpg",
        "enhanced/b.mp4",
    ]
    assert "1 video (" in cli("score", ".").err
    monkeypatch.setattr(plan, "find_spec", lambda _: None)
    assert "extra 'video'" in cli("enhance", ".").err


def test_closing_a_batch_stops_a_video_midway(cli):
    save("a.png", dark(clean()))
    write_video("b.mp4", dark_pan(60))
    begun, seen = threading.Event(), []

    def watch(path, done, count):
        seen.append((done, count))
        begun.set()

    outcomes = iter(hazecli.Batch(["."], BatchOptions(), watch))
    next(outcomes)
    assert begun.wait(60)
    outcomes.close()
    assert seen[0] == (1, 60)
    assert seen[-1] < (60, 60)
    assert list(outputs()) == ["a.png"]
