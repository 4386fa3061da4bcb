import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from samples import clean, dark, save

from hazecli.runtime.records import find_model


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "hazecli", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


@pytest.mark.parametrize("command", [(), ("enhance",), ("train",)])
def test_help_imports_no_numerical_library(command):
    assert not imported_by(*command, "--help") & {"numpy", "cv2", "onnxruntime", "torch", "pyvips"}


def test_enhancing_needs_no_torch(cli):
    save("a.png", dark(clean()))
    modules = imported_by("enhance", "a.png", "--device", "cpu")
    assert "onnxruntime" in modules
    assert not modules & {"torch", "safetensors"}


def test_a_run_that_loaded_torch_s_compiler_ends_with_its_own_last_line(cli):
    save("a.png", dark(clean()))
    program = "import torch._dynamo; from hazecli.cli.main import app; app(['enhance', 'a.png'])"
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert ended.stderr.splitlines()[-1].startswith("1 written")


def test_json_has_the_promised_keys_and_dry_run_writes_nothing(cli):
    save("a.png", dark(clean()))
    (planned,) = cli("enhance", "a.png", "--json", "--dry-run").rows
    assert not Path("enhanced").exists()
    (row,) = cli("enhance", "a.png", "--json", "--device", "cpu", "--backend", "torch").rows
    expected = {"input": "a.png", "output": "enhanced/a.png", "kind": "photo", "task": "llie"}
    assert (expected | {"status": "planned"}).items() <= planned.items()
    assert (expected | {"status": "ok", "device": "cpu"}).items() <= row.items()
    assert row["seconds"] > 0


def test_a_good_photo_is_copied_byte_for_byte(cli):
    original = save("a.jpg", clean(name="astronaut")).read_bytes()
    assert cli("enhance", "a.jpg", "--json").rows[0]["task"] == "none"
    assert Path("enhanced/a.jpg").read_bytes() == original


@pytest.mark.parametrize(
    "options",
    [
        ("--task", "x"),
        ("--format", "exe"),
        ("--strength", "nan"),
        ("--device", "tpu"),
        ("--model", "a.png"),
        ("missing",),
        ("--layout", "1,2"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(cli, options):
    save("a.png", dark(clean()))
    assert len(cli("enhance", "a.png", *options, status=2).err.splitlines()) == 1
    assert not Path("enhanced").exists()


def test_bench_times_the_polarization_model_that_it_is_given(cli):
    shutil.copytree(find_model("default", "polar").folder, "mine")
    call = ("bench", "--model", "mine", "--seconds", 0, "--json")
    assert [(row["model"], row["task"]) for row in cli(*call, "--size", "64x48").rows] == [("mine", "polar")]
    assert "no file suits" in cli(*call, save("a.png", dark(clean())), status=2).err
    for graph in Path("mine").glob("*.onnx"):
        graph.write_text("broken")
    assert "damaged" in cli(*call, "--size", "64x48", status=2).err


def test_bench_covers_tasks_baselines_and_polar(cli):
    rows = cli("bench", "--size", "64x48", "--model", "fast", "--seconds", 0, "--json").rows
    baselines = [("dark channel prior", "id"), ("CLAHE", "llie")]
    expected = [("fast", "id"), ("fast", "llie"), ("fast", "nhie"), *baselines, ("default", "polar")]
    assert [(row["model"], row["task"]) for row in rows] == expected
    assert all(row["runs"] == 3 and row["median_ms"] <= row["p95_ms"] and row["peak_memory_mb"] > 10 for row in rows)
    assert all(row["provider"] and row["hardware"] for row in rows)
