"""The models and checkpoints that each release wrote still open."""

import io
import lzma
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from samples import clean, codes, dark, malus, mosaic_of, psnr, save, scene_s0, with_shot_noise

import hazecli
from hazecli.runtime.records import find_model
from hazecli.runtime.torch_engine import load_network
from hazecli.training import run
from hazecli.training.checkpoint import CHECKPOINT, stored_recipe

HERE = Path(__file__).parent
COMMITS = {
    "0.1.0": "eef47d7",
    "0.2.0": "2a72ba9",
    "0.3.0": "c9abbd9",
    "0.4.0": "57a0243",
    "0.5.0": "3bb44d7",
    "0.7.0": "3f811c4",
    "0.8.0": "5a31ca3",
    "0.9.0": "95f22cf",
}
# Each was written by its release after one step of a preset. The tensors are zeroed, to keep the files small.
CHECKPOINTS = sorted((HERE / "checkpoints").glob("*.xz"))


@pytest.fixture(scope="module", params=COMMITS)
def weights(request, tmp_path_factory):
    """The bundled models of a release."""
    command = ["git", "archive", "--format=zip", "-0", COMMITS[request.param], "weights"]
    archive = subprocess.run(command, cwd=HERE.parents[1], capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    folder = tmp_path_factory.mktemp("release")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    return folder / "weights"


def test_a_released_photo_model_restores_alike_from_its_graphs_and_its_weights(weights):
    photo = dark(clean(96, 64), 6)
    onnx, eager = (hazecli.enhance(photo, "llie", model=weights / "photo", backend=b) for b in ("onnx", "torch"))
    assert psnr(onnx, eager) > 50
    assert psnr(onnx, clean(96, 64)) > psnr(photo, clean(96, 64)) + 5


def test_a_released_polarization_model_restores_alike_from_its_graphs_and_its_weights(weights):
    mosaic = codes(with_shot_noise(mosaic_of(malus(0.3 * scene_s0(), 0.3, 50)), 200))
    onnx, eager = (hazecli.restore_polar(mosaic, model=weights / "polar", backend=b) for b in ("onnx", "torch"))
    np.testing.assert_allclose(onnx.s0, eager.s0, atol=1e-3)
    assert np.median(onnx.dolp) == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("pipeline", ["photo", "polar"])
def test_a_released_record_gains_the_shapes_that_its_network_takes(weights, pipeline):
    model = find_model(weights / pipeline, pipeline)
    declared = load_network(model).description()
    for name, spec in model.record.graphs.items():
        assert list(spec.inputs.values()) == list(declared[name]["inputs"].values())


@pytest.mark.parametrize("packed", CHECKPOINTS, ids=lambda path: path.name.removesuffix(".safetensors.xz"))
def test_a_released_checkpoint_resumes(packed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hazecli.training.export.to_onnx", lambda *_: b"")  # slow, and tested elsewhere
    save("clean/astronaut.png", clean())
    Path(CHECKPOINT).write_bytes(lzma.decompress(packed.read_bytes()))
    reached = []
    recipe = replace(stored_recipe(Path(CHECKPOINT)), steps=2)
    run.train(recipe, Path(), device="cpu", tell=lambda update: reached.append(update.progress.step))
    assert reached == [2]
