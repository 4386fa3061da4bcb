"""Made-up inputs for the benchmark: textured and noisy, so that the codecs and the denoiser have their usual work."""

from pathlib import Path

import cv2
import numpy as np

from hazecli.files import formats
from hazecli.files.image.encode import encode_plain
from hazecli.polar.mosaic import sample
from hazecli.polar.stokes import to_angles

LIGHT_AND_TRANSMISSION = {"id": (1.0, 0.5), "llie": (0.15, 1.0), "nhie": (0.4, 0.6), "polar": (0.05, 0.5)}
PATTERN = (480, 640)


def made_up_input(task: str, width: int, height: int, folder: Path) -> Path:
    """A JPEG, or for polar a 16-bit TIFF mosaic. A pattern is repeated, so that making it takes little memory."""
    rng, (light, t) = np.random.default_rng(0), LIGHT_AND_TRANSMISSION[task]
    octaves = [cv2.resize(rng.random((n, n, 3), np.float32), PATTERN[::-1]) for n in (3, 9, 27, 81)]
    scene = (np.mean(octaves, 0) * 3 - 1).clip(0, 1)
    seen = light * (scene * t + 0.8 * (1 - t))
    if task == "polar":
        s0 = seen.mean(-1)
        electrons = rng.poisson(sample(to_angles(np.stack([s0, 0.2 * s0, 0.1 * s0 * scene[..., 0]]))) * 2000)
        pattern, format = (electrons * 64).astype(np.uint16)[..., None], formats.TIFF
    else:
        pattern, format = (rng.normal(seen, 0.012).clip(0, 1) * 255).astype(np.uint8), formats.JPEG
    path = folder / f"input.{format.suffixes[0]}"
    repeats = (height // PATTERN[0] + 1, width // PATTERN[1] + 1, 1)
    path.write_bytes(encode_plain(np.tile(pattern, repeats)[:height, :width], format, 92))
    return path
