"""Coarse depth maps of photos: a linear probe on the patch features of DINOv2 (Oquab et al., 2023).

The probe is a ridge regression (weight 30) to model-labelled relative depth of every fourth photo of the training
folder `clean`. It explains 88% of the variance of those labels.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from hazecli.imaging.pixels import from_planes, to_planes
from hazecli.training.photo.pretrained import hub_weights

DINOV2 = "facebook/dinov2-small"
PROBE = Path(__file__).with_name("depth_probe.safetensors")
PATCH, HEADS, NORM_EPSILON = 14, 6, 1e-6  # of DINOv2's ViT-S/14
GRID = 12  # patches along each side of the photo, whatever its shape
CELL = 4  # pixels of the map along each side of a patch
PROBED_LAYERS = (7, 11)
MEAN, DEVIATION = 0.45, 0.225  # of the input, as the probe was fitted
BLUR = 0.8  # pixels of the map; hides the borders of the patches


class DepthEstimator:
    """Downloads DINOv2 once, and runs on the CPU."""

    def __init__(self) -> None:
        self.weights, self.probe = hub_weights(DINOV2, "--task depth"), load_file(PROBE)
        positions = self.weights["embeddings.position_embeddings"]
        grid = positions[:, 1:].mT.unflatten(2, (round((positions.shape[1] - 1) ** 0.5), -1))
        self.positions = torch.cat([positions[:, :1], F.interpolate(grid, GRID, mode="bicubic").flatten(2).mT], 1)

    def affine(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def block(self, tokens: Tensor, layer: str) -> Tensor:
        """One transformer layer with LayerScale, on (1, tokens, channels)."""

        def linear(x: Tensor, name: str) -> Tensor:
            return F.linear(x, *self.affine(f"{layer}.{name}"))

        def norm(x: Tensor, name: str) -> Tensor:
            return F.layer_norm(x, x.shape[-1:], *self.affine(f"{layer}.{name}"), NORM_EPSILON)

        normed = norm(tokens, "norm1")
        query, key, value = (
            linear(normed, f"attention.attention.{name}").unflatten(2, (HEADS, -1)).transpose(1, 2)
            for name in ("query", "key", "value")
        )
        attended = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        tokens = tokens + linear(attended, "attention.output.dense") * self.weights[f"{layer}.layer_scale1.lambda1"]
        hidden = F.gelu(linear(norm(tokens, "norm2"), "mlp.fc1"))
        return tokens + linear(hidden, "mlp.fc2") * self.weights[f"{layer}.layer_scale2.lambda1"]

    def features(self, planes: Tensor) -> Tensor:
        """The normalized patch tokens of the probed layers side by side, (1, GRID * GRID, 768)."""
        patches = F.conv2d(planes, *self.affine("embeddings.patch_embeddings.projection"), PATCH).flatten(2).mT
        tokens, probed = torch.cat([self.weights["embeddings.cls_token"], patches], 1) + self.positions, []
        for n in range(max(PROBED_LAYERS) + 1):
            tokens = self.block(tokens, f"encoder.layer.{n}")
            if n in PROBED_LAYERS:
                probed.append(F.layer_norm(tokens[:, 1:], tokens.shape[-1:]))
        return torch.cat(probed, 2)

    @torch.inference_mode()
    def __call__(self, photo: np.ndarray) -> np.ndarray:
        """From 8-bit RGB (H, W, 3) to an 8-bit map (48, 48, 1) of the whole photo. Bright is near; it has no unit."""
        small = cv2.resize(photo, (GRID * PATCH, GRID * PATCH), interpolation=cv2.INTER_AREA)
        features = self.features(torch.from_numpy((to_planes(small) - MEAN) / DEVIATION)[None])
        cells = F.linear(features, self.probe["weight"], self.probe["bias"]).mT.unflatten(2, (GRID, GRID))
        return from_planes(cv2.GaussianBlur(F.pixel_shuffle(cells, CELL)[0, 0].numpy(), (0, 0), BLUR)[None], np.uint8)
