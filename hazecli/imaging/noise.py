"""How noisy a photo is, measured on a grid of patches so that the cost does not grow with its size."""

import numpy as np

from hazecli.imaging.channels import rgb_planes

PATCH = 32
PATCHES_A_SIDE = 6
SCALES = 3
FLAT_SHARE = 0.25  # the smoothest quarter of the patches is taken to show noise and no texture
CLIPPED = 0.97


def noise_levels(image: np.ndarray) -> np.ndarray:
    """Deviation of the noise in an (H, W, C) photo at 1, 2 and 4 pixels, from diagonal Haar coefficients.

    White noise of deviation s gives s at each scale. Noise that a camera has smoothed or compressed gives more at the
    coarser ones. A photo smaller than a patch gives zeros.
    """
    if min(image.shape[:2]) < PATCH:
        return np.zeros(SCALES, np.float32)
    rows, columns = (np.linspace(0, size - PATCH, PATCHES_A_SIDE).astype(int) for size in image.shape[:2])
    strip = np.concatenate([image[y : y + PATCH, x : x + PATCH] for y in rows for x in columns])
    patches = rgb_planes(strip).reshape(3, -1, PATCH, PATCH)
    unclipped = patches.mean((0, 2, 3)) < CLIPPED
    patches = patches[:, unclipped] if unclipped.any() else patches
    levels = []
    for _ in range(SCALES):
        sums, differences = patches[:, :, ::2] + patches[:, :, 1::2], patches[:, :, ::2] - patches[:, :, 1::2]
        energy = np.square(differences[..., ::2] - differences[..., 1::2]).mean((0, 2, 3))
        levels.append(np.sqrt(np.sort(energy)[int(FLAT_SHARE * len(energy))]) / 2)
        patches = (sums[..., ::2] + sums[..., 1::2]) / 2
    return np.array(levels, np.float32)
