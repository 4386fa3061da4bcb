"""Nothing is lost, whatever the names, links, flags and interruptions."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import clean, codes, dark, malus, mosaic_of, outputs, save, scene_s0

from hazecli.batch import fingerprint, plan
from hazecli.batch.manifest import Entry, Manifest, parse_entry

PHOTO = dark(clean(64, 48))
MOSAIC = codes(mosaic_of(malus(scene_s0(), 0.3, 10)))


def statuses(run):
    return [row["status"] for row in run.rows]


@pytest.mark.parametrize(
    "way", ["same folder", "named file", "linked folder", "symbolic", "hard", "linked input", "format"]
)
def test_no_output_replaces_an_input(cli, way):
    original = save("in/a.png", PHOTO).read_bytes()
    Path("out").mkdir()
    arguments = {"same folder": ("in", "-o", "in/."), "named file": ("in/a.png", "-o", "in")}.get(
        way, ("in", "-o", "out")
    )
    if way == "linked folder":
        Path("link").symlink_to("in")
        arguments = ("in/a.png", "-o", "link")
    elif way in ("symbolic", "hard"):
        (os.symlink if way == "symbolic" else os.link)(Path("in/a.png").absolute(), "out/a.png")
    elif way == "linked input":
        Path("out/a.png").symlink_to("../in/a.png")
        arguments = ("out", "-o", "in")
    elif way == "format":
        save("a.jpg", PHOTO)
        Path("z.png").symlink_to("in/a.png")
        arguments = ("a.jpg", "z.png", "-o", "in", "--format", "png")
    assert "input" in cli("enhance", *arguments, "--overwrite", status=2).err
    assert Path("in/a.png").read_bytes() == original


def test_overwrite_never_writes_through_a_link(cli):
    save("a.png", PHOTO)
    Path("precious").write_text("mine")
    Path("enhanced").mkdir()
    Path("enhanced/a.png").symlink_to("../precious")
    cli("enhance", "a.png", "--overwrite")
    assert Path("precious").read_text() == "mine"


def test_collisions_are_found_before_work_starts(cli):
    save("in/a.png", PHOTO)
    save("in/a.jpg", PHOTO)
    assert "would both be written" in cli("enhance", "in", "--format", "webp", status=2).err
    save("in/a.tif", MOSAIC)
    assert "would both be written to a.png" in cli("enhance", "in", status=2).err
    assert not Path("enhanced").exists()
    save("in/a.tif", PHOTO)
    assert statuses(cli("enhance", "in", "--json")) == ["ok"] * 3


def test_case_collides_only_where_the_file_system_ignores_it(cli, monkeypatch):
    save("one/a.png", PHOTO)
    save("two/A.png", PHOTO)
    Path("Out").mkdir()
    if not Path("oUT").exists():
        cli("enhance", "one", "two", "-o", "Out", "--dry-run")
        Path("oUT").symlink_to("Out")
    assert plan.name_folding(Path("Out"))("É.PNG") == plan.name_folding(Path("Out"))("e\u0301.png")
    cli("enhance", "one", "two", "-o", "Out", status=2)


def test_the_tree_is_mirrored_with_odd_names_loops_and_sidecars(cli):
    names = [
        "-dash.png",
        "[bold]red[_] é 雾.png",
        "line\nbreak\x1b[31m.png",
        "sub dir/x[Q=1].png",
        os.fsdecode(b"caf\xe9.png"),
    ]
    for name in [*names, ".hidden.png", "movie.thm", ".git/b.png"]:
        save(Path("in", name), PHOTO)
    Path("in/a.xmp").write_text("<x/>")
    Path("in/sub dir/loop").symlink_to("..")
    Path("in/self").symlink_to("self")
    os.mkfifo("in/pipe")
    for status in ("ok", "skipped"):
        run = cli("enhance", "in", "-r", "-o", "in/out", "--json")
        assert statuses(run) == [status] * len(names)
    assert sorted(outputs("in/out")) == sorted(names)
    assert "2 hidden files" in run.err
    assert "4 sidecars" in run.err
    assert "1 subfolder (" in cli("enhance", "in/sub dir", "-o", "in/out", "--dry-run").err
    listing = cli("enhance", "in", "-r", "-o", "in/out", "--dry-run").err
    assert "[bold]red[_] é 雾.png" in listing
    assert "line\\nbreak\\x1b[31m.png" in listing
    assert "\x1b" not in listing


def test_only_the_same_work_is_skipped(cli):
    save("a.png", PHOTO)
    assert statuses(cli("enhance", "a.png", "--task", "llie", "--json")) == ["ok"]
    first = outputs()
    assert statuses(cli("enhance", "a.png", "--task", "lowlight", "--json")) == ["skipped"]
    for other in (("--task", "id"), ("--task", "llie", "--model", "fast"), ("--task", "llie", "--strip")):
        assert "--overwrite" in cli("enhance", "a.png", *other, status=1).err
    save("a.png", PHOTO[::-1])
    assert statuses(cli("enhance", "a.png", "--task", "llie", "--json", status=1)) == ["exists"]
    assert outputs() == first
    cli("enhance", "a.png", "--task", "llie", "--overwrite")
    assert outputs() != first
    Path("enhanced/a.png").write_bytes(b"edited by the user")
    cli("enhance", "a.png", "--task", "llie", status=1)
    assert outputs() == {"a.png": b"edited by the user"}


def test_a_new_revision_of_the_code_is_other_work(cli, monkeypatch):
    save("a.png", PHOTO)
    cli("enhance", "a.png")
    monkeypatch.setattr(fingerprint, "REVISION", fingerprint.REVISION + 1)
    assert statuses(cli("enhance", "a.png", "--json", status=1)) == ["exists"]


def test_a_half_written_frame_is_completed(cli):
    save("a.tif", MOSAIC)
    cli("polar", "a.tif")
    whole = outputs()
    Path("enhanced/a_aop.tif").unlink()
    assert statuses(cli("enhance", "a.tif", "--json")) == ["ok"]
    assert outputs() == whole


def test_outputs_keep_the_date_and_are_no_more_public(cli):
    path = save("a.png", PHOTO)
    path.chmod(0o600)
    os.utime(path, (1e9, 1e9))
    cli("enhance", "a.png")
    status = Path("enhanced/a.png").stat()
    assert (status.st_mtime, status.st_mode & 0o777) == (1e9, 0o600)


def test_a_full_disk_leaves_no_partial_file(cli, monkeypatch):
    save("a.png", PHOTO)

    def half(path, content, write=Path.write_bytes):
        write(path, content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(Path, "write_bytes", half)
        assert "No space left" in cli("enhance", "a.png", status=1).err
    assert not outputs()
    assert statuses(cli("enhance", "a.png", "--json")) == ["ok"]


def test_an_unwritable_folder_gets_one_line(cli):
    save("a.png", PHOTO)
    assert (
        cli("enhance", "a.png", "-o", "a.png/out", status=2).err
        == "Error: cannot write to a.png/out: Not a directory\n"
    )


def start(*arguments):
    command = [sys.executable, "-m", "hazecli", "enhance", "in", "--json", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def many(cli):
    for n in range(120):
        save(f"in/{n:03}.png", np.roll(PHOTO, n, 1))
    cli("enhance", "in", "--task", "llie", "-o", "expected")
    return outputs("expected")


def test_a_stopped_run_goes_on_to_the_same_bytes(cli, many):
    for stop, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGKILL, -9)):
        with start("--task", "llie") as process:
            next(line for line in process.stdout if '"ok"' in line)
            process.send_signal(stop)
            assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
        assert outputs().items() < many.items()
    cli("enhance", "in", "--task", "llie")
    assert outputs() == many
    assert not list(Path("enhanced/.hazecli").glob("run-*"))


def test_two_runs_into_one_folder(many):
    processes = [start("--task", "llie") for _ in range(2)]
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0]
    assert outputs() == many


def test_a_manifest_of_format_1_opens_among_fuzzed_lines(tmp_path):
    line = b'{"receipt": "r", "kind": "photo", "task": "id", "outputs": {"a.png": "d"}, "format": 1}'
    rng, entry = np.random.default_rng(0), Entry("r", "photo", "id", {"a.png": "d"})
    damaged = [line[:n] + rng.bytes(3) + line[n + 3 :] for n in rng.integers(len(line), size=500)]
    damaged += [b"[]", b"3", b"[" * 10**5, line.replace(b'{"a.png": "d"}', b"[]"), line.replace(b'"r"', b"[]")]
    assert parse_entry(line) == entry
    manifest = Manifest(tmp_path / "done.jsonl")
    manifest.path.write_bytes(b"\n".join([*damaged, line, line[:30]]))
    manifest.add(Entry("s", "photo", "id", {"b.png": "e"}))
    assert entry in manifest.entries("r")
    assert len(manifest.entries("s")) == 1
