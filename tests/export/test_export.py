import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from samples import clean, dark, hazy, load, malus, mosaic_of, psnr, save, scene_s0, with_shot_noise

import hazecli
from hazecli.polar import stokes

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
        ("nhie", hazy(clean(16, 24)), {"model": "fast"}),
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


def test_a_network_that_runs_twice_is_stored_once(cli):
    for model in ("default", "fast"):
        cli("export", f"{model}.onnx", "--task", "id", "--size", "32x32", "--model", model)
    assert Path("default.onnx").stat().st_size < 1.2 * Path("fast.onnx").stat().st_size


def foggy_mosaic():
    return cv2.imread(EXAMPLE.with_name("simulated-dofp.png"), cv2.IMREAD_ANYDEPTH)[100:301, 200:450] / 65535


def glaring_mosaic():
    mosaic = foggy_mosaic()
    mosaic[:90] = 1
    return mosaic


def colour_mosaic():
    s0 = 0.3 * scene_s0()[..., None] * [0.6, 1, 0.4]
    return with_shot_noise(mosaic_of(malus(s0, 0.3, 50), (0, 135, 45, 90)), 300)


@pytest.mark.parametrize(
    ("make", "options", "dehazed"),
    [
        (foggy_mosaic, {}, True),
        (glaring_mosaic, {}, False),
        (colour_mosaic, {"sensor": "colour", "layout": "0,135,45,90"}, False),
    ],
)
def test_a_polarization_graph_equals_the_command(cli, make, options, dehazed):
    mosaic = make().astype(np.float32)
    mosaic[120, 77], mosaic[131, 0] = 0.9, 0.8  # hot pixels
    given = [part for name, value in options.items() for part in (f"--{name}", value)]
    cli("export", "graph.onnx", "--task", "polar", "--size", f"{mosaic.shape[1]}x{mosaic.shape[0]}", *given)
    layout = tuple(map(int, options.get("layout", "90,45,135,0").split(",")))
    expected = hazecli.restore_polar(mosaic, sensor=options.get("sensor", "mono"), layout=layout)
    assert expected.dehazed == dehazed
    s0, linear = np.atleast_3d(expected.s0).mean(-1), expected.dolp * np.exp(2j * expected.aop)
    for (result,) in in_both_runtimes("graph.onnx", "mosaic", mosaic[None, None]):
        assert psnr(result[0], s0, s0.mean()) > 55
        assert psnr(np.abs(stokes.degree(result) * np.exp(2j * stokes.angle(result)) - linear), 0 * s0, 1) > 55


def test_the_example_runs_a_graph_that_was_made_without_torch(cli):
    program = "import sys; sys.modules['torch'] = None; from hazecli.cli.main import app; app()"
    export = ["export", "graph.onnx", "--task", "dehaze", "--size", "160x136"]
    subprocess.run([sys.executable, "-c", program, *export], check=True)
    save("hazy.png", photo := hazy(clean(160, 136)))
    subprocess.run([sys.executable, EXAMPLE, "graph.onnx", "hazy.png", "restored.png"], check=True)
    assert psnr(load("restored.png"), hazecli.enhance(photo, "id")) > 55


def test_wrong_calls(cli):
    Path("mine.onnx").write_text("kept")
    assert "--overwrite" in cli("export", "mine.onnx", "--task", "id", "--size", "64x64", status=1).err
    for arguments, message in {
        "a.onnx --task id --size 64x64 --no-dehaze": "for --task polar",
        "a.onnx --task polar --size 64x64 --denoise 1": "for photos",
        "a.onnx --task polar --size 64x64 --sensor auto": "mono or colour",
        "a.onnx --task polar --size 64x64 --layout 0,90,45,135": "diagonals",
        "photo.jpg --task id --size 64x64": ".onnx",
        "a.onnx --task auto --size 64x64": "choose from",
        "a.onnx --task id --size 64": "WIDTHxHEIGHT",
        "a.onnx --task id --size 64x99999": "sides are from",
    }.items():
        assert message in cli("export", *arguments.split(), status=2).err
    assert [path.read_text() for path in Path().iterdir()] == ["kept"]
