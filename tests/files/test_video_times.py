"""A video's times, and those of its sound, where clocks are not plain."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from films import read_video, rgb, sound_of, times_of, write_video

AS_IT_IS = ("--strength", 0, "--quality", 95, "--json")
FRAMES = [np.full((32, 32, 3), 3 * n, np.uint8) for n in range(75)]


def samples(name):
    with av.open(name) as video:
        return np.hstack([frame.to_ndarray() for frame in video.decode(audio=0)])


def write_joined(*recordings, sound="mp2"):
    """Each is its clock's start, its frames and its seconds of sound. Gives the frames and packets before each."""
    parts, counts = [], [(0, 0)]
    for start, frames, seconds in recordings:
        options = {"sound_seconds": seconds, "muxer": {"output_ts_offset": str(start)}, "options": {"bf": "0"}}
        write_video("a.ts", FRAMES[:frames], sound=sound if seconds else None, **options)
        parts.append(Path("a.ts").read_bytes())
        counts.append((frames, len(sound_of("a.ts")) if seconds else 0))
    Path("a.ts").write_bytes(b"".join(parts))
    return np.cumsum(counts, 0)


@pytest.mark.parametrize(
    "recordings",
    [
        [(1, 75, 2.6)] * 3,
        [(1, 75, 3.5), (1, 75, 2), (1, 75, 3)],
        [(1, 25, 1)] * 4,
        [(1, 75, 3), (1, 75, 0), (1, 75, 3)],
        [(600, 50, 2), (1, 50, 2)],
        [(1, 50, 2), (600, 50, 2), (30, 50, 2)],
    ],
    ids=["short sound", "uneven", "brief", "one silent", "far back", "far ahead"],
)
def test_joined_recordings_follow_one_another_with_their_sound_in_step(cli, recordings):
    before = write_joined(*recordings)
    cli("enhance", "a.ts", *AS_IT_IS)
    pictures, sound = times_of("enhanced/a.ts"), [float(time) for time, _ in sound_of("enhanced/a.ts")]
    assert [len(pictures), len(sound)] == before[-1].tolist()
    assert 0.039 < min(np.diff(pictures)) <= max(np.diff(pictures)) < 0.5
    lags = [
        sound[packet + 20] - pictures[frame]
        for (frame, packet), each in zip(before[:-1], recordings, strict=True)
        if each[2]
    ]
    assert lags == pytest.approx([lags[0]] * len(lags), abs=0.002)


def test_joined_recordings_with_aac_go_into_avi(cli):
    frames, packets = write_joined(*[(1, 50, 2)] * 3, sound="aac")[-1]
    cli("enhance", "a.ts", "-o", "b.avi", *AS_IT_IS)
    assert (len(times_of("b.avi")), len(sound_of("b.avi"))) == (frames, packets)


@pytest.mark.parametrize(("start", "end", "first"), [(0, 1, 0), (4, 5, 25), (6.4, 7.4, 10)])
def test_a_time_range_counts_through_joined_recordings(cli, start, end, first):
    write_joined(*[(1, 75, 2.6)] * 3)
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


def test_an_avi_that_was_written_to_a_pipe_is_whole(cli):
    write_video("a.avi", FRAMES, "mjpeg", "yuvj420p")
    Path("piped.avi").write_bytes(cli("enhance", "a.avi", "-o", "-", *AS_IT_IS).bytes)
    assert cli("enhance", "piped.avi", *AS_IT_IS).rows[0]["frames"] == len(FRAMES)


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
    write_video("a.mov", FRAMES[:10], sound=codec)
    (row,) = cli("enhance", "a.mov", "--container", container, *AS_IT_IS).rows
    assert (row["output"], row.get("notes")) == (f"enhanced/a.{container}", None)
    assert np.array_equal(samples(row["output"]), samples("a.mov"))


@pytest.mark.parametrize("container", ["mp4", "mov", "mkv"])
def test_aac_from_a_transport_stream_goes_into_a_pipe(cli, container):
    write_video("a.ts", FRAMES[:10], sound="aac")
    Path("out").write_bytes(cli("enhance", "a.ts", "-o", "-", "--container", container, *AS_IT_IS).bytes)
    assert np.array_equal(samples("out"), samples("a.ts"))


@pytest.mark.parametrize("container", ["mp4", "mov", "avi"])
def test_a_gap_in_pcm_sound_becomes_silence_where_samples_are_only_counted(cli, container):
    with av.open("a.mkv", "w") as video:
        picture = video.add_stream("ffv1", 25, width=32, height=32)
        sound = video.add_stream("pcm_s16le", 8000, layout="mono")
        for n, pixels in enumerate(FRAMES):
            tone = av.AudioFrame.from_ndarray(np.full((1, 320), 1 + n, np.int16), "s16", "mono")
            tone.sample_rate, tone.pts = 8000, 320 * n
            video.mux(picture.encode(av.VideoFrame.from_ndarray(pixels)) + ([] if 25 <= n < 50 else sound.encode(tone)))
    cli("enhance", "a.mkv", "--container", container, *AS_IT_IS)
    assert samples(f"enhanced/a.{container}")[0, ::320].tolist() == [*range(1, 26), *[0] * 25, *range(51, 76)]
