import gc
import io
import json
import os
import signal
import subprocess
import sys
import threading
import time
from itertools import cycle
from pathlib import Path

import av
import numpy as np
import pytest
from cameras import PASSWORD, camera, numbered, serving
from films import dark_pan, read_video, rgb, sound_of, times_of, write_video
from typer.testing import CliRunner

import hazecli
from hazecli.batch.video.prefetch import Prefetcher
from hazecli.batch.video.stream import StreamRun
from hazecli.cli.main import app
from hazecli.files.video.decode import Decoded
from hazecli.inputs.addresses import shown_address
from hazecli.options import BatchOptions, PhotoOptions, VideoOptions

QUICK = ("--task", "llie", "--model", "fast", "--json")
AS_IT_IS = ("--strength", 0, "--model", "fast", "--json")
PROGRAM = (sys.executable, "-m", "hazecli", "enhance")


def piped(content, *arguments, status=0):
    result = CliRunner().invoke(app, ["enhance", *map(str, arguments)], content, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def numbers_in(path):
    return [round(rgb(frame).mean() / 8) for frame in read_video(path)]


@pytest.mark.parametrize(
    ("name", "codec", "sound"),
    [
        ("a.y4m", "wrapped_avframe", None),
        ("a.mp4", "libx264", "aac"),
        ("a.mkv", "ffv1", "flac"),
        ("a.ts", "libx264", "aac"),
        ("a.nut", "rawvideo", "pcm_s16le"),
    ],
)
def test_a_piped_video_comes_back_whole_in_its_own_container(cli, name, codec, sound):
    write_video(name, dark_pan(12), codec, sound=sound)
    result = piped(Path(name).read_bytes(), "-", "-o", "-", *QUICK)
    assert json.loads(result.stderr.splitlines()[-1])["frames"] == 12
    Path("out").write_bytes(result.stdout_bytes)
    with av.open(name) as before, av.open("out") as after:
        assert after.format.name == before.format.name
    assert np.diff(times_of("out")) == pytest.approx([0.04] * 11, abs=1e-3)
    assert rgb(read_video("out")[-1]).mean() > 2 * rgb(read_video(name)[-1]).mean()
    if sound:
        assert [data for _, data in sound_of("out")] == [data for _, data in sound_of(name)]


def test_a_pipe_gives_the_bytes_of_a_file_and_replaces_none_unasked(cli):
    write_video("a.y4m", dark_pan(), "wrapped_avframe")
    cli("enhance", "a.y4m", *QUICK)
    assert piped(None, "a.y4m", "-o", "-", *QUICK).stdout_bytes == Path("enhanced/a.y4m").read_bytes()
    content = Path("a.y4m").read_bytes()
    piped(content, "-", "-o", "b.mp4", *QUICK)
    with av.open("b.mp4") as container:
        assert container.streams.video[0].codec_context.name == "h264"
    assert json.loads(piped(content, "-", "-o", "b.mp4", *QUICK, status=1).stdout)["status"] == "exists"
    with Path("a.y4m").open("rb") as file:
        run = subprocess.run([*PROGRAM, "-", "-o", "a.y4m", "--overwrite"], stdin=file, capture_output=True)
    assert (run.returncode, Path("a.y4m").read_bytes()) == (2, content)


def test_each_frame_leaves_before_the_next_comes_and_ctrl_c_ends_a_waiting_pipe(cli):
    frame = b"FRAME\n" + bytes([40]) * (64 * 48) + bytes([128]) * (64 * 24)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*PROGRAM, "-", "-o", "-", *QUICK], **pipes) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        process.stdin.write(b"YUV4MPEG2 W64 H48 F25:1 Ip C420jpeg\n")
        for n in range(5):
            process.stdin.write(frame)
            process.stdin.flush()
            assert n or process.stdout.readline().startswith(b"YUV4MPEG2 W64 H48 F25:1")
            assert len(process.stdout.read(len(frame))) == len(frame)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        watchdog.cancel()
        assert json.loads(process.stderr.read().splitlines()[-1])["frames"] == 5


def test_a_reader_that_leaves_is_named_as_the_cause(cli):
    write_video("a.y4m", dark_pan(), "wrapped_avframe")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb", buffering=0) as pipe:
        run = StreamRun(Path("a.y4m"), BatchOptions(photo=PhotoOptions(model="fast")), pipe)
        assert run.run(lambda: None, print).error == "standard output was closed"


def test_sound_that_comes_back_in_another_format_is_named_and_left_out(cli):
    for name, sound in {"a.ts": "aac", "b.ts": "mp2"}.items():
        write_video(name, dark_pan(40), sound=sound)
    sent, damaged = sound_of("a.ts"), Path("a.ts").read_bytes()
    at = damaged.rindex(sent[-9][1][:12])
    contents = [damaged[:at] + bytes(2) + damaged[at + 2 :], Path("b.ts").read_bytes()]

    def answer(request):
        if not contents:
            return request.send_error(503)
        request.send_response(200)
        request.end_headers()
        request.wfile.write(contents.pop(0))

    with serving(answer) as address:
        run = cli("enhance", address, "--reconnect", 0.5, "-o", "c.mp4", *AS_IT_IS, status=1)
    assert "only the picture is kept" in run.err and "did not come back" in run.err
    assert len(sent) / 2 < len(sound_of("c.mp4")) < len(sent)


def test_a_broken_connection_is_retried_and_the_password_goes_nowhere(cli):
    with camera(map(numbered, range(8)), map(numbered, range(8, 16)), interval=0.05) as address:
        run = cli("enhance", address, "--reconnect", 1, *AS_IT_IS, status=1)
        refused = cli("enhance", address.replace(PASSWORD, PASSWORD + "x"), status=1)
        crowded = cli("enhance", address, "a.png", status=2)
    (row,) = run.rows
    assert "connected again" in run.err
    assert "did not come back within 1 s" in row["error"]
    numbers = numbers_in(row["output"])
    assert numbers == sorted(set(numbers))
    assert (numbers[0], numbers[-1], len(numbers) + row.get("dropped", 0)) == (0, 15, 16)
    assert "401" in refused.err
    stored = b"".join(bytes(path) + path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert PASSWORD not in run.out + run.err + refused.err + crowded.err + stored.decode("latin-1")


def test_frames_of_a_live_source_are_dropped_and_counted_when_we_fall_behind(cli):
    options = BatchOptions(photo=PhotoOptions(model="fast", strength=0), video=VideoOptions(reconnect=0))
    with camera(map(numbered, range(30))) as address:
        outcome = StreamRun(address, options).run(lambda: time.sleep(0.3), print)
    numbers = numbers_in(outcome.outputs[0])
    assert numbers[-2:] == [28, 29]
    assert len(numbers) == outcome.frames == 30 - outcome.dropped < 10


def test_an_address_of_a_file_loses_no_frame(cli):
    write_video("a.mkv", [numbered(n) for n in range(30)], sound="flac")

    def answer(request):
        request.send_response(200)
        request.send_header("Content-Length", str(Path("a.mkv").stat().st_size))
        request.end_headers()
        request.wfile.write(Path("a.mkv").read_bytes())

    with serving(answer) as address:
        cli("enhance", address, "-o", "b.mkv", *AS_IT_IS)
    assert numbers_in("b.mkv") == list(range(30))
    assert sound_of("b.mkv") == sound_of("a.mkv")


@pytest.mark.parametrize(("name", "number"), [("a.mp4", signal.SIGINT), ("a.mkv", signal.SIGKILL)])
def test_an_interrupted_recording_can_be_played(cli, name, number):
    noise = np.random.default_rng(0).integers(0, 60, (4, 48, 64, 3), np.uint8)
    with (
        camera(cycle(noise), interval=0.04) as address,
        subprocess.Popen([*PROGRAM, address, "-o", name, *QUICK]) as process,
    ):
        while process.poll() is None and not (Path(name).exists() and Path(name).stat().st_size > 8000):
            time.sleep(0.05)
        process.send_signal(number)
    assert process.returncode == (130 if number == signal.SIGINT else -number)
    assert len(read_video(name)) > 1


def test_end_limits_a_live_recording(cli):
    with camera(cycle([numbered(3)]), interval=0.02) as address:
        cli("enhance", address, "-o", "a.ts", "--end", 0.5, *AS_IT_IS)
    assert times_of("a.ts")[-1] - times_of("a.ts")[0] < 0.5


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://admin:p@ss@camera.local:554/main", "rtsp://camera.local:554"),
        ("rtsp://admin:123/ss@camera/main", "rtsp://..."),
        ("rtsp://camera/user=admin_password=pass_channel=1", "rtsp://camera"),
        ("srt://[::1]:9000?passphrase=pass", "srt://[::1]:9000"),
        ("http://camera?password=p@ss", "http://..."),
    ],
)
def test_an_address_is_shown_without_its_secrets(address, shown):
    assert shown_address(address) == shown


def test_a_prefetcher_holds_little_and_gives_all_that_came_before_an_error():
    made = []

    def items():
        for n in range(50):
            made.append(n)
            yield n
        raise ValueError

    with pytest.raises(ValueError):
        for n in Prefetcher(items(), 2):
            assert len(made) <= n + 4
    assert n == 49


def test_the_stream_object_gives_each_frame_as_a_video_has_it(cli):
    frames, restore = dark_pan(), hazecli.PhotoStream(model="fast")
    write_video("a.mkv", frames, "ffv1", "bgr0")
    cli("enhance", "a.mkv", "--model", "fast")
    buffer = np.empty_like(frames[0])
    for n, (frame, written) in enumerate(zip(frames, read_video("enhanced/a.mkv"), strict=True)):
        buffer[:] = frame
        np.testing.assert_array_equal(restore(buffer), rgb(written))
        assert (restore.task, restore.new_shot) == ("llie", n == 0)


def test_a_long_stream_keeps_no_frames(cli):
    def alive():
        counts.append(sum(type(thing) is Decoded for thing in gc.get_objects()))

    write_video("a.y4m", dark_pan(2) * 20, "wrapped_avframe")
    gc.collect()
    counts, run = [], StreamRun(Path("a.y4m"), BatchOptions(photo=PhotoOptions(model="fast")), io.BytesIO())
    assert run.run(lambda: run.outcome.frames == 39 and alive(), print).frames == 40
    assert 0 < counts[0] < 12
