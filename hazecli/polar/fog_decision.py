"""Whether a frame is dehazed. Most frames are clear, and dehazing would spoil their measurements."""

import numpy as np

from hazecli.imaging.pixels import resized

FOG_LOGITS = (4.8, 5.4)  # stage 2 fades in here, far above even odds
NO_FOG = np.array([0, 0, 0, 1, 1], np.float32)[:, None, None]
GRID = 16  # cells a side on which a scene is looked for
LEAST_DETAIL, LEAST_SIGNAL_TO_NOISE = 0.006, 1.5  # of the cells' S0: over the mean, and over their shot noise
MOST_SATURATED = 0.4  # share of a frame


def shows_a_scene(s0: np.ndarray, exposure: np.ndarray, pixels: int) -> np.ndarray:
    """Whether a thumbnail of S0 has more than even light, a gradient and the noise of a mosaic of so many `pixels`.

    Fog with nothing behind it cannot be told from a blank target or a clear sky, and holds nothing to bring out.
    """
    cells = resized(s0, GRID, GRID) / (s0.mean() + 1e-12)
    neighbours = (cells[:-2, 1:-1] + cells[2:, 1:-1] + cells[1:-1, :-2] + cells[1:-1, 2:]) / 4
    detail = cells[1:-1, 1:-1] - neighbours
    detail = detail - detail.mean()  # a lens's vignetting curves all cells alike
    noise_variance = exposure[1] / exposure[0] * (GRID**2 / pixels)
    return (detail * detail).mean() > LEAST_DETAIL**2 + LEAST_SIGNAL_TO_NOISE**2 * noise_variance


def mostly_saturated(saturated: np.ndarray | None) -> np.bool_:
    return np.False_ if saturated is None else np.greater(np.count_nonzero(saturated), MOST_SATURATED * saturated.size)


def faded(maps: np.ndarray, logit: np.ndarray) -> np.ndarray | None:
    """Stage 2's maps as far as it is sure of the fog; None for a clear frame."""
    weight = np.interp(logit[0], FOG_LOGITS, (0, 1)).astype(np.float32)
    return NO_FOG + weight * (maps - NO_FOG) if weight else None
