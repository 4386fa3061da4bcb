import json
import shutil

import numpy as np
import pytest
import torch
from samples import clean, codes, dark, hazy, malus, mosaic_of, scene_s0, with_shot_noise

import hazecli
from hazecli.options import Hardware
from hazecli.runtime import devices
from hazecli.runtime.devices import open_engine
from hazecli.runtime.records import find_model, parse_record

no_gpu = pytest.mark.skipif(torch.cuda.is_available() or torch.backends.mps.is_available(), reason="a GPU is present")


@pytest.mark.parametrize("task", ["id", "llie", "nhie"])
@pytest.mark.parametrize("photo", [dark(clean(131, 77), 6), hazy(clean(64, 90)), np.zeros((9, 9, 3), np.uint8)])
def test_onnx_equals_torch_on_photos(photo, task):
    onnx, eager = (hazecli.enhance(photo / np.float32(255), task, device="cpu", backend=b) for b in ("onnx", "torch"))
    np.testing.assert_allclose(onnx, eager, atol=5e-4)


def test_onnx_equals_torch_on_frames_with_clipped_and_black_parts():
    mosaic = with_shot_noise(mosaic_of(malus(0.3 * scene_s0(), 0.3, 50)) + 0.2, 50)
    mosaic[:40, :40], mosaic[-24:, -24:] = 1, 0
    onnx, eager = (hazecli.restore_polar(codes(mosaic), device="cpu", backend=b) for b in ("onnx", "torch"))
    np.testing.assert_allclose(onnx.s0, eager.s0, atol=1e-3)
    np.testing.assert_allclose(onnx.dolp[:-32], eager.dolp[:-32], atol=2e-3)


@pytest.mark.parametrize("level", [0.0, 1.0])
def test_fog_graph_is_finite_on_unpolarized_frames(level):
    copy = np.zeros((3, 96, 96), np.float32)
    copy[0] = level
    assert all(
        np.isfinite(x).all() for x in open_engine(find_model("default", "polar"), Hardware("cpu")).run("fog", copy)
    )


@no_gpu
@pytest.mark.parametrize(
    ("device", "backend", "advice"),
    [("cuda", None, "CUDA build of torch"), ("cuda:1", "onnx", "onnxruntime-gpu"), ("mps", None, "Apple silicon")],
)
def test_a_missing_device_says_what_to_install(device, backend, advice):
    with pytest.raises(hazecli.UsageError, match=advice):
        open_engine(find_model("default", "photo"), Hardware(device, backend))


@no_gpu
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_auto_names_the_cpu_when_a_listed_gpu_is_not_usable(monkeypatch):
    monkeypatch.setattr(devices, "may_have_gpu", lambda: True)
    monkeypatch.setattr(devices.onnxruntime, "get_available_providers", lambda: [devices.CUDA, "CPUExecutionProvider"])
    engine = open_engine(find_model("default", "photo"), Hardware())
    assert (engine.device, engine.provider.split()[-1]) == ("cpu", "CPUExecutionProvider")


@pytest.mark.parametrize("pipeline", ["photo", "polar"])
def test_bundled_records_are_whole(pipeline):
    model = find_model("default", pipeline)
    assert {path.name for path in model.folder.iterdir()} == {"record.json", *model.record.checksums}
    assert not any(b"site-packages" in model.read(name) for name in model.record.checksums)
    assert model.record.training["minutes"] > 0
    assert model.record.scores["validation"]
    assert any("no licence" in source["licence"] for source in model.record.training["data"])


def test_wrong_models_are_named(tmp_path):
    copy = shutil.copytree(find_model("default", "photo").folder, tmp_path / "model")
    (copy / "other.onnx").write_bytes(b"")
    (copy / "develop.onnx").write_bytes(b"damaged")
    wrong = {
        tmp_path / "none": "no model at",
        tmp_path: "no record.json",
        copy / "other.onnx": "not one of the files",
        copy: "damaged",
        find_model("default", "polar").folder: "is a polar model",
    }
    for path, message in wrong.items():
        with pytest.raises(hazecli.UsageError, match=message):
            hazecli.enhance(clean(), "id", model=path)


def test_fuzzed_records_are_read_or_refused():
    content, rng = find_model("default", "photo").record.to_json().encode(), np.random.default_rng(0)
    table, refused = json.loads(content), 0
    swapped = [json.dumps(table | {key: value}).encode() for key in table for value in (None, [], {}, "x", 9, -1.5)]
    for damaged in [
        *swapped,
        *(content[:n] + rng.bytes(2) + content[n + 2 :] for n in rng.integers(len(content), size=300)),
    ]:
        try:
            assert parse_record(damaged).graphs
        except ValueError:
            refused += 1
    assert refused > 200
