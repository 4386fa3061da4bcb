"""A video's times, and those of its sound, where clocks are not plain."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from films import read_video, rgb, sound_of, times_of, write_video

AS_IT_IS = ("--strength", 0, "--quality", 95, "--json")
FRAMES = [np.full((32, 32, 3), 3 * n, np.uint8) for n in range(75)]


def write_joined(*sound_seconds):
    """Recordings of 3 s, each with a clock of its own and so much sound. Gives their number of sound packets."""
    parts, counts = [], []
    for seconds in sound_seconds:
        write_video("a.ts", FRAMES, sound="mp2", sound_seconds=seconds)
        parts.append(Path("a.ts").read_bytes())
        counts.append(len(sound_of("a.ts")))
    Path("a.ts").write_bytes(b"".join(parts))
    return counts


@pytest.mark.parametrize("sound_seconds", [(2.6, 2.6, 2.6), (3, 3, 3), (3.5, 2, 3)])
def test_each_joined_recording_keeps_its_sound_in_step(cli, sound_seconds):
    counts = write_joined(*sound_seconds)
    cli("enhance", "a.ts", *AS_IT_IS)
    pictures, sound = times_of("enhanced/a.ts"), [float(time) for time, _ in sound_of("enhanced/a.ts")]
    assert (len(pictures), len(sound)) == (3 * len(FRAMES), sum(counts))
    lags = [sound[sum(counts[:n]) + 20] - pictures[n * len(FRAMES)] for n in range(3)]
    assert lags == pytest.approx([lags[0]] * 3, abs=0.002)


@pytest.mark.parametrize(("start", "end", "first"), [(0, 1, 0), (4, 5, 25), (6.4, 7.4, 10)])
def test_a_time_range_counts_through_joined_recordings(cli, start, end, first):
    write_joined(2.6, 2.6, 2.6)
    cli("enhance", "a.ts", "--start", start, "--end", end, *AS_IT_IS)
    assert [round(rgb(frame).mean() / 3) for frame in read_video("enhanced/a.ts")] == list(range(first, first + 25))
    sound = sound_of("enhanced/a.ts")
    assert 0.9 < sound[-1][0] - sound[0][0] < 1


@pytest.mark.parametrize("sound", ["mp2", "aac"])
def test_a_camera_s_transport_stream_with_a_late_clock_goes_into_avi(cli, sound):
    write_video("a.ts", FRAMES[:5], sound=sound, muxer={"output_ts_offset": "36000"})
    cli("enhance", "a.ts", "-o", "b.avi", *AS_IT_IS)
    assert max(times_of("b.avi")) < 0.5
    with av.open("b.avi") as video:
        assert sum(frame.samples for frame in video.decode(audio=0)) >= 48000 * 5 / 25


def test_a_muxer_s_refusal_is_not_blamed_on_the_input(cli, monkeypatch):
    monkeypatch.setattr("hazecli.files.video.containers.muxer_options", lambda *_: {})
    write_video("a.ts", FRAMES[:5], muxer={"output_ts_offset": "36000"})
    assert "the AVI video cannot be written" in cli("enhance", "a.ts", "-o", "b.avi", *AS_IT_IS, status=1).err


def test_an_avi_that_is_cut_off_between_frames_fails(cli):
    write_video("a.avi", FRAMES, "mjpeg", "yuvj420p")
    content = Path("a.avi").read_bytes()
    Path("a.avi").write_bytes(content[: content.index(b"00dc", len(content) * 2 // 3)])
    assert "it states 3.0 s" in cli("enhance", "a.avi", *AS_IT_IS, status=1).err


def test_high_speed_footage_keeps_its_length(cli):
    with av.open("a.mp4", "w") as container:
        stream = container.add_stream("libx264", 2000, width=32, height=32)
        for n, pixels in enumerate(FRAMES[:10]):
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts, frame.time_base = n, Fraction(1, 2000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    cli("enhance", "a.mp4", *AS_IT_IS)
    assert np.diff(times_of("enhanced/a.mp4")) == pytest.approx([1 / 2000] * 9)


@pytest.mark.parametrize("codec", ["pcm_alaw", "pcm_mulaw"])
@pytest.mark.parametrize("container", ["mkv", "mp4"])
def test_a_network_camera_s_sound_is_kept_sample_for_sample(cli, codec, container):
    def samples(name):
        with av.open(name) as video:
            return np.hstack([frame.to_ndarray() for frame in video.decode(audio=0)])

    write_video("a.mov", FRAMES[:10], sound=codec)
    (row,) = cli("enhance", "a.mov", "--container", container, *AS_IT_IS).rows
    assert (row["output"], row.get("notes")) == (f"enhanced/a.{container}", None)
    assert np.array_equal(samples(row["output"]), samples("a.mov"))
