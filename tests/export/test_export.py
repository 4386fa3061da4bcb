import subprocess
import sys
from pathlib import Path

import cv2
import onnx
import onnxruntime
import pytest
from samples import clean, dark, hazy, load, psnr, save

import hazecli

EXAMPLE = Path(__file__).parents[2] / "examples/run_exported.py"


def in_both_runtimes(path, name, array):
    network = cv2.dnn.readNetFromONNX(path)
    network.setInput(array, name)
    result = onnxruntime.InferenceSession(path).run(None, {name: array})[0]
    return result, network.forward().astype(result.dtype)


@pytest.mark.parametrize(
    ("task", "photo", "options"),
    [
        ("id", hazy(clean(203, 131)), {}),
        ("llie", dark(clean(203, 131), 6), {}),
        ("llie", dark(clean(70, 1600), 6), {"denoise": 0.5}),
        ("nhie", dark(hazy(clean(16, 24)), 3), {"model": "fast"}),
        ("denoise", dark(clean(64, 64), 9), {}),
    ],
)
def test_a_photo_graph_equals_the_command(cli, task, photo, options):
    given = [part for name, value in options.items() for part in (f"--{name}", value)]
    cli("export", "graph.onnx", "--task", task, "--size", f"{photo.shape[1]}x{photo.shape[0]}", *given)
    onnx.checker.check_model("graph.onnx", full_check=True)
    expected = hazecli.enhance(photo, task, **options)
    assert psnr(photo, expected) < 45
    for result in in_both_runtimes("graph.onnx", "image", photo[None]):
        assert (result.dtype, result.shape) == (photo.dtype, (1, *photo.shape))
        assert psnr(result[0], expected) > (55 if min(photo.shape[:2]) > 128 else 40)  # OpenCV enlarges in fixed point


def test_the_example_runs_a_graph_that_was_made_without_torch(cli):
    program = "import sys; sys.modules['torch'] = None; from hazecli.cli.main import app; app()"
    export = ["export", "graph.onnx", "--task", "dehaze", "--size", "160x136"]
    subprocess.run([sys.executable, "-c", program, *export], check=True)
    save("hazy.png", photo := hazy(clean(160, 136)))
    subprocess.run([sys.executable, EXAMPLE, "graph.onnx", "hazy.png", "restored.png"], check=True)
    assert psnr(load("restored.png"), hazecli.enhance(photo, "id")) > 55


def test_wrong_calls(cli):
    Path("mine.onnx").write_text("kept")
    for arguments, message in {
        "mine.onnx --task id --size 64x64": "--overwrite",
        "photo.jpg --task id --size 64x64": ".onnx",
        "a.onnx --task auto --size 64x64": "choose from",
        "a.onnx --task id --size 64": "WIDTHxHEIGHT",
        "a.onnx --task id --size 64x99999": "sides are from",
    }.items():
        assert message in cli("export", *arguments.split(), status=2).err
    assert [path.read_text() for path in Path().iterdir()] == ["kept"]
