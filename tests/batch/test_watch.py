import json
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from samples import clean, dark, outputs, save
from watchdog.events import EventsLostEvent

import hazecli
from hazecli.inputs import arrivals
from hazecli.options import BatchOptions, SaveOptions

PHOTO = dark(clean(64, 48))


@pytest.fixture
def watching(cli, monkeypatch):
    """Starts a watch of `in`, where one photo lies already."""
    monkeypatch.setattr(arrivals, "QUIET_SECONDS", 0.1)
    save("in/first.png", PHOTO)
    started = []

    def start(**options):
        started.append(outcomes := iter(hazecli.Watch(["in"], BatchOptions(**options))))
        assert next(outcomes).input == Path("in/first.png")
        return outcomes

    yield start
    for outcomes in started:
        outcomes.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells when a writer closes a file")
def test_a_file_waits_for_a_writer_that_stalls(watching):
    outcomes, content = watching(), Path("in/first.png").read_bytes()

    def write_slowly():
        with Path("in/slow.png").open("wb", buffering=0) as file:
            file.write(content[:1000])
            time.sleep(0.3)
            Path("in/slow.png").read_bytes()  # a reader's close is not the writer's
            Path("in/slow.png").chmod(0o644)
            time.sleep(0.5)
            file.write(content[1000:])

    threading.Thread(target=write_slowly).start()
    assert next(outcomes).status == "ok"
    assert outputs()["slow.png"] == outputs()["first.png"]


def test_moved_files_and_new_folders_arrive_by_the_rules_of_a_batch(watching):
    outcomes = watching(recursive=True, output=Path("in/out"), exclude=("skip*",))
    for name in ("in/.hidden.png", "in/skipped/a.png", "staging/day/a.png", "staging/b.png"):
        save(name, PHOTO)
    Path("staging/day").rename("in/day")
    assert next(outcomes).outputs == [Path("in/out/day/a.png")]
    Path("staging/b.png").rename("in/day/b.png")
    assert next(outcomes).outputs == [Path("in/out/day/b.png")]
    assert sorted(outputs("in/out")) == ["day/a.png", "day/b.png", "first.png"]


def test_a_later_file_replaces_no_other_s_output_and_the_watch_goes_on(watching):
    outcomes = watching(overwrite=True, save=SaveOptions("png"))
    before = outputs()
    save("in/first.jpg", PHOTO[::-1])
    assert "would both be written" in next(outcomes).error
    assert outputs() == before
    save("in/second.jpg", PHOTO)
    assert next(outcomes).status == "ok"


def test_the_folders_are_read_again_when_events_were_lost(watching, monkeypatch):
    real = arrivals.Arrivals.on_any_event
    lost = EventsLostEvent(str(Path("in").resolve()), is_directory=True)
    outcomes = watching()

    def only_a_loss(self, event):
        if event.event_type == "created":
            real(self, lost)

    monkeypatch.setattr(arrivals.Arrivals, "on_any_event", only_a_loss)
    save("in/a.png", PHOTO)
    assert next(outcomes).outputs == [Path("enhanced/a.png")]


def test_twins_and_angle_files_arrive_together(tmp_path):
    waiting = arrivals.Arrivals([], recursive=False)
    for name in ("a_000.png", "b.CR2", "a_045.png", "a_090.png", "c_1.png", "a_135.png", "b.JPG", "c_2.png"):
        waiting.add(tmp_path / name)
        time.sleep(0.02)
    due = waiting.due_times()
    groups = [[path.name[0] for path in due if due[path] == at] for at in sorted(set(due.values()))]
    assert groups == [["c"], ["a"] * 4, ["b"] * 2, ["c"]]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_the_command_resumes_is_idle_and_ends_well_on_ctrl_c(cli):
    save("in/a.png", PHOTO)
    cli("enhance", "in")
    command = [sys.executable, "-m", "hazecli", "enhance", "in", "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert json.loads(process.stdout.readline())["status"] == "skipped"
            save("in/b.png", PHOTO)
            assert json.loads(process.stdout.readline())["status"] == "ok"
            time.sleep(0.3)
            assert psutil.Process(process.pid).cpu_percent(1) < 3
        finally:
            process.send_signal(signal.SIGINT)
        assert "1 already done, 1 written" in process.communicate()[1]
    assert process.returncode == 0


@pytest.mark.parametrize(
    "call", [("in/a.png",), ("in", "-r", "-o", "."), ("in", "--report", "r.html"), ("-",), ("in", "-o", "r.png")]
)
def test_wrong_calls(cli, call):
    save("in/a.png", PHOTO)
    assert cli("enhance", *call, "--watch", status=2).err.count("\n") == 1


def test_a_name_is_free_again_once_its_input_and_its_output_are_gone(watching):
    outcomes = watching(overwrite=True, save=SaveOptions("png"))
    Path("in/first.png").unlink()
    save("in/first.bmp", PHOTO)
    assert "would both be written" in next(outcomes).error
    for name in ("in/first.bmp", "enhanced/first.png"):
        Path(name).unlink()
    save("in/first.jpg", PHOTO)
    assert next(outcomes).status == "ok"
