"""Pipes, one named output and --exclude."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import tifffile
from films import dark_pan
from samples import clean, codes, dark, load, malus, mosaic_of, outputs, save, scene_s0

from hazecli.batch import worker

PHOTO = dark(clean(64, 48))
PROGRAM = [sys.executable, "-m", "hazecli"]


def test_a_piped_photo_comes_back_in_its_own_format_and_alone(cli):
    content = save("a.webp", PHOTO).read_bytes()
    cli("enhance", "a.webp")
    run = subprocess.run(
        [*PROGRAM, "enhance", "-", "-o", "-", "--json"], input=content, capture_output=True, check=True
    )
    assert run.stdout == outputs()["a.webp"]
    row = json.loads(run.stderr.splitlines()[0])
    assert (row["input"], row["output"], row["task"]) == ("-", "-", "llie")


def test_a_pipe_on_one_side(cli):
    content = save("a.png", PHOTO).read_bytes()
    cli("enhance", "-", "-o", "out", stdin=content)
    cli("enhance", "-", "-o", "named.png", stdin=content)
    assert outputs("out")["stdin.png"] == Path("named.png").read_bytes() == cli("enhance", "a.png", "-o", "-").bytes
    assert cli("enhance", "a.png", "-o", "-", "--format", "jpg").bytes.startswith(b"\xff\xd8")
    assert cli("enhance", "-", "-o", "-", stdin=b"no picture", status=1).bytes == b""
    assert "empty" in cli("enhance", "-", stdin=b"", status=2).err
    assert not Path("enhanced").exists()


def test_a_named_output_has_its_suffix_s_format_and_nothing_lies_beside_it(cli):
    save("a.png", PHOTO)
    assert cli("enhance", "a.png", "-o", "result.JPG", "--json").rows[0]["output"] == "result.JPG"
    assert Path("result.JPG").read_bytes().startswith(b"\xff\xd8")
    assert sorted(os.listdir()) == ["a.png", "result.JPG"]
    Path("result.JPG").write_text("mine")
    assert "--overwrite" in cli("enhance", "a.png", "-o", "result.JPG", status=1).err
    assert Path("result.JPG").read_text() == "mine"
    cli("enhance", "a.png", "-o", "result.JPG", "--overwrite")
    assert load("result.JPG").mean() > 1.5 * PHOTO.mean()
    cli("enhance", "a.png", "-o", "folder.jpg/")
    assert list(outputs("folder.jpg")) == ["a.png"]


def test_a_frame_s_maps_take_the_name_of_its_picture(cli):
    save("a.tif", codes(mosaic_of(malus(scene_s0(), 0.3, 10))))
    assert "name the output r.png" in cli("enhance", "a.tif", "-o", "out/r.jpg", status=1).err
    cli("enhance", "a.tif", "-o", "out/r.png")
    assert {"r.png", "r_s0.tif"} <= outputs("out").keys()


@pytest.mark.parametrize(
    "call",
    [
        "in/a.png in/b.png -o r.png",
        "in -o r.png",
        "in/a.png -o r.gif",
        "in/a.png -o r.mp4",
        "in/a.png -o r.jpg --format png",
        "in/a.png -o in/a.png --overwrite",
        "in/a.png in/b.png -o -",
        "in -o -",
        "- in/a.png",
        "in/a.png in/b.png --exclude b.* -o in/b.png --overwrite",
    ],
)
def test_a_wrong_call_writes_nothing(cli, call):
    save("in/a.png", PHOTO)
    save("in/b.png", PHOTO)
    before = outputs(".")
    assert cli("enhance", *call.split(), status=2).err.count("\n") == 1
    assert outputs(".") == before


@pytest.mark.parametrize("command", ["score", "bench", "score . --reference"])
def test_a_command_that_reads_no_streams_does_not_repeat_a_password(cli, command):
    save("a.png", PHOTO)
    message = cli(*command.split(), "rtsp://me:secret@127.0.0.1/live", status=2).err
    assert "stream address" in message and "secret" not in message


def test_exclude_takes_names_paths_and_folders_in_either_case(cli):
    for name in ("a.png", "b.JPG", "thumbs/c.png", "day/d.png", "day/e.png", "night/d.png"):
        save(f"in/{name}", PHOTO)
    run = cli("enhance", "in", "-r", "--exclude", "*.jpg", "--exclude", "thumbs/", "--exclude", "day/d*")
    assert sorted(outputs()) == ["a.png", "day/e.png", "night/d.png"]
    assert "3 excluded" in run.err


def test_a_raw_file_and_its_jpeg_twin_are_both_written(cli):
    Path("in").mkdir()
    tags = [
        (50706, "B", 4, (1, 4, 0, 0)),
        (33421, "H", 2, (2, 2)),
        (33422, "B", 4, (0, 1, 1, 2)),
        (271, "s", 0, "Maker"),
    ]
    for name in ("in/a.DNG", "in/b.DNG"):
        tifffile.imwrite(name, codes(clean(96, 64)[..., 1] / 255), photometric="cfa", extratags=tags, metadata=None)
    save("in/a.jpg", PHOTO)
    cli("enhance", "in", "--format", "jpg")
    assert {name: load(f"enhanced/{name}").shape[1] for name in outputs()} == {
        "a.jpg": 64,
        "a_dng.jpg": 96,
        "b.jpg": 96,
    }
    assert {row["status"] for row in cli("enhance", "in", "--format", "jpg", "--json").rows} == {"skipped"}
    cli("enhance", "in", "-o", "own-formats")
    for folder in ("enhanced", "own-formats"):
        run = cli("score", folder, "--before", "in", "--json")
        before = [row["brightness"] - row["brightness_change"] for row in run.rows]
        assert before[1] == pytest.approx(before[2]) != before[0]  # the two RAW files are alike
        assert "No partner" not in run.err


def test_the_frames_of_a_sequence_are_decoded_once_and_to_the_same_result(cli, monkeypatch):
    for n, frame in enumerate(dark_pan(3)):
        save(f"in/{n}.png", frame)
    loaded, real = [], worker.load
    monkeypatch.setattr(worker, "load", lambda item, *rest: loaded.append(item) or real(item, *rest))
    cli("enhance", "in", "--sequence")
    assert len(loaded) == 3
    monkeypatch.setattr(worker, "KEPT_BYTES", 0)
    cli("enhance", "in", "--sequence", "-o", "twice")
    assert len(loaded) == 3 + 6
    assert outputs() == outputs("twice")


@pytest.mark.skipif(os.name != "posix", reason="needs sh")
@pytest.mark.parametrize(("call", "status"), [("enhance a.png", 0), ("enhance a.png --json", 1), ("score a.png", 1)])
def test_a_closed_standard_output_matters_only_to_results(cli, call, status):
    save("a.png", PHOTO)
    run = subprocess.run(["sh", "-c", '"$@" >&-', "sh", *PROGRAM, *call.split()], capture_output=True, text=True)
    assert run.returncode == status
    assert run.stderr.endswith("Error: standard output was closed before all was written\n") == bool(status)
    assert "Traceback" not in run.stderr


def test_a_name_beyond_the_encoding_of_standard_output_is_spelled_out(cli):
    save("a.png", PHOTO).rename("雾.png")
    run = subprocess.run([*PROGRAM, "score", "."], capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (run.returncode, rb"\u96fe.png" in run.stdout) == (0, True)


def test_a_named_pipe_is_told_from_a_broken_file(cli):
    os.mkfifo("pipe")
    assert "standard input" in cli("enhance", "pipe", status=1).err


@pytest.mark.parametrize("name", ["a.jfif", "a.ppm", "a.mpg"])
def test_an_output_in_a_format_that_is_not_written_is_no_folder(cli, name):
    assert "format is one of" in cli("enhance", save("a.png", PHOTO), "-o", name, status=2).err


def test_an_excluded_path_may_be_written_as_a_shell_completes_it(cli):
    for name in ("a.png", "thumbs/a.png"):
        save(name, PHOTO)
    assert len(cli("enhance", ".", "-r", "--exclude", "./thumbs/", "--dry-run", "--json").rows) == 1
