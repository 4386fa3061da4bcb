"""How noisy a photo is, measured on a grid of patches so that the cost does not grow with its size."""

import numpy as np

from hazecli.imaging.channels import rgb_planes

PATCH = 32  # pixels a side
PATCHES_A_SIDE = 6
SCALES = 3
FLAT_SHARE = 0.25  # the smoothest quarter of the patches is taken to show noise and no texture
CLIPPED = 0.97  # the brightness from which a patch has lost its noise


def noise_levels(image: np.ndarray) -> np.ndarray:
    """Six deviations of the noise in an (H, W, C) photo, with white at 1, from diagonal Haar coefficients.

    The first three are of R, G and B at 1, 2 and 4 pixels, and the others of the chroma alone at 2, 4 and 8. White
    noise of deviation s gives s for each of the first. Noise that a camera has demosaiced, smoothed or compressed gives
    more at the coarser scales. A photo smaller than a patch gives zeros.
    """
    if min(image.shape[:2]) < PATCH:
        return np.zeros(2 * SCALES, np.float32)
    rows, columns = (
        np.linspace(0, size - PATCH, min(PATCHES_A_SIDE, size // PATCH + 1)).astype(int) for size in image.shape[:2]
    )
    strip = np.concatenate([image[y : y + PATCH, x : x + PATCH] for y in rows for x in columns])
    patches = rgb_planes(strip).reshape(3, -1, PATCH, PATCH)
    unclipped, details = patches.mean((0, 2, 3)) < CLIPPED, []
    for _ in range(SCALES + 1):
        sums, differences = patches[:, :, ::2] + patches[:, :, 1::2], patches[:, :, ::2] - patches[:, :, 1::2]
        details.append(differences[..., ::2] - differences[..., 1::2])
        patches = (sums[..., ::2] + sums[..., 1::2]) / 2
    chroma = [detail - detail.mean(0) for detail in details[1:]]
    energies = np.stack([np.square(detail).mean((0, 2, 3)) for detail in (*details[:SCALES], *chroma)])
    energies = np.where(unclipped, energies, energies.mean(1, keepdims=True))
    return np.sqrt(np.sort(energies)[:, int(FLAT_SHARE * energies.shape[1])]) / 2
