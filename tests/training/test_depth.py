from pathlib import Path

import cv2
import numpy as np
import pytest
import torch

from hazecli.training.folders import depth_maps, inputs_in
from hazecli.training.photo import depth

WIDTH = 384


@pytest.fixture
def random_dinov2(monkeypatch):
    """Random weights under DINOv2's names, and in every layer the same. Attention is off, so patches do not mix."""
    generator = torch.Generator().manual_seed(0)

    def draw(*shape):
        return torch.randn(shape, generator=generator) / 20

    layer = {"layer_scale1.lambda1": torch.zeros(WIDTH), "layer_scale2.lambda1": draw(WIDTH)}
    attention = ("attention.query", "attention.key", "attention.value", "output.dense")
    for name in (*(f"attention.{part}" for part in attention), "mlp.fc1", "mlp.fc2", "norm1", "norm2"):
        layer |= {f"{name}.weight": draw(WIDTH) if "norm" in name else draw(WIDTH, WIDTH), f"{name}.bias": draw(WIDTH)}
    weights = {f"encoder.layer.{n}.{name}": value for n in range(12) for name, value in layer.items()} | {
        "embeddings.cls_token": draw(1, 1, WIDTH),
        "embeddings.position_embeddings": draw(1, 1 + 37 * 37, WIDTH),
        "embeddings.patch_embeddings.projection.weight": draw(WIDTH, 3, 14, 14),
        "embeddings.patch_embeddings.projection.bias": draw(WIDTH),
    }
    monkeypatch.setattr(depth, "hub_weights", lambda *_: weights)


def test_a_patch_of_the_photo_decides_its_own_place_in_the_map(random_dinov2):
    estimate, photo = depth.DepthEstimator(), np.full((168, 336, 3), 40, np.uint8)
    before = estimate(photo)
    photo[28:42, 252:280] = 250  # the patch in row 2 and column 9
    rows, columns, _ = np.nonzero(estimate(photo) != before)
    assert set(range(8, 12)) <= set(rows) <= set(range(5, 15))
    assert set(range(36, 40)) <= set(columns) <= set(range(33, 43))


def test_simulate_writes_maps_that_training_finds(cli, random_dinov2):
    Path("photos/trip").mkdir(parents=True)
    cv2.imwrite("photos/trip/a.b.jpg", np.random.default_rng(0).integers(256, size=(60, 90), dtype=np.uint8))
    Path("photos/broken.jpg").write_bytes(b"\xff\xd8\xff")
    assert "broken.jpg" in cli("simulate", "photos", "--task", "depth", "-o", "maps", status=1).err
    (found,) = depth_maps(inputs_in(Path("photos")), "maps").values()
    assert found.parent.name == "trip"
    assert cv2.imread(str(found), cv2.IMREAD_UNCHANGED).shape == (48, 48)
    Path("photos/broken.png").touch()
    assert "would collide" in cli("simulate", "photos", "--task", "depth", "-o", "maps", status=2).err
