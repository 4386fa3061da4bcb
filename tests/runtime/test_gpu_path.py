"""What a GPU would run, on the CPU where that is possible."""

import numpy as np
import pytest
import torch
from devices import META, on_one_device
from samples import clean, codes, dark, malus, mosaic_of, psnr, scene_s0, with_shot_noise

import hazecli
from hazecli.nets.graph import Graph
from hazecli.nets.registry import build
from hazecli.options import Hardware, PhotoOptions, PolarOptions
from hazecli.photo.models import open_restorer
from hazecli.photo.restorer import PhotoRestorer
from hazecli.polar.forms import read_frame
from hazecli.polar.restorer import PolarRestorer
from hazecli.runtime.half import halved_if_equal
from hazecli.training.recipe_files import load_recipe, presets

TORCH = Hardware("cpu", "torch")
PHOTO = (dark(clean(264, 200), 6) * np.uint16(257)).astype(np.uint16)
MOSAIC = codes(with_shot_noise(mosaic_of(malus(0.3 * scene_s0(640, 320), 0.3, 50)), 50))


def restored(restorer):
    if isinstance(restorer, PhotoRestorer):
        return restorer.render(PHOTO, restorer.analyse(PHOTO, PhotoOptions("llie")))
    result = restorer(read_frame(MOSAIC, PolarOptions()))
    return np.stack([result.picture, 65535 * result.dolp])


@pytest.mark.parametrize(("kind", "graph"), [(open_restorer, "denoise"), (PolarRestorer, "enhance")])
def test_half_precision_matches_to_50_decibels(kind, graph):
    restorer = kind("default", TORCH)
    full, graphs = restored(restorer), restorer.engine.graphs
    restorer.engine.graphs = {name: halved_if_equal(each, "cpu") for name, each in graphs.items()}
    assert [name for name in graphs if restorer.engine.graphs[name] is not graphs[name]] == [graph]
    assert 50 < psnr(restored(restorer), full, 65535) < 120


@pytest.mark.parametrize("preset", presets())
def test_every_graph_keeps_to_the_networks_device(preset):
    recipe = load_recipe(preset)
    for graph in build(recipe.architecture, recipe.config).eval().to(META).graphs().values():
        inputs = [x.to(META) for x in graph.example.values()]
        with on_one_device() as seen, torch.no_grad():
            graph.function(*inputs)
        assert seen.operators and not seen.mixing


def test_half_precision_is_refused_where_it_would_show():
    layer = torch.nn.Conv2d(3, 3, 1)
    torch.nn.init.constant_(layer.weight, 300.1)
    graph = Graph(layer, {"image": torch.zeros(1, 3, 8, 8)}, may_halve=True)
    assert halved_if_equal(graph, "cpu") is graph


@pytest.mark.parametrize("kind", [open_restorer, PolarRestorer])
def test_pixels_travel_as_integers_in_tiles_that_shrink_when_memory_runs_out(kind, monkeypatch):
    restorer, sent = kind("default", TORCH), []
    whole, upload, most = restored(restorer), restorer.engine.upload, 150_000 if kind is PolarRestorer else 52_000

    def scarce(pixels):
        sent.append(pixels.dtype)
        if pixels.shape[0] * pixels.shape[1] > most:
            raise torch.OutOfMemoryError
        return upload(pixels)

    monkeypatch.setattr(restorer.engine, "upload", scarce)
    assert psnr(restored(restorer), whole, 65535) > 75
    assert sent == [np.uint16] * (3 if kind is PolarRestorer else 5)
    most = 0
    with pytest.raises(MemoryError):
        restored(restorer)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float64])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_torch_converts_pixels_as_the_other_backend_does(dtype, channels):
    white = np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1
    photo = (np.random.default_rng(channels).random((40, 33, channels)) * 0.2 * white).astype(dtype)[::-1]
    onnx, eager = (hazecli.enhance(photo, "llie", strength=0.8, device="cpu", backend=b) for b in ("onnx", "torch"))
    assert eager.dtype == dtype
    np.testing.assert_allclose(eager / white, onnx / white, atol=1.01 / 255)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("kind", [open_restorer, PolarRestorer])
def test_cuda_matches_the_cpu_to_50_decibels(kind):
    assert psnr(*(restored(kind("default", Hardware(device))) for device in ("cuda", "cpu")), 65535) > 50
