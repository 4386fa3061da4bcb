"""The images in a file's pixels, and whether four of them are the angles of one scene."""

import cv2
import numpy as np

from hazecli.errors import HazeError
from hazecli.imaging.pixels import white_level

COMPARED_SIDE = 48
PAIRINGS = ((0, 2, 1, 3), (0, 1, 2, 3), (0, 3, 1, 2))  # the ways to make two orthogonal pairs; the first is right
MOST_IMBALANCE = 0.08  # of I0 + I90 against I45 + I135, over the mean
SAME_SCENE = 0.8  # correlation of detail


def without_redundancy(image: np.ndarray) -> np.ndarray:
    """(..., H, W, C) with an opaque alpha dropped, and three equal channels made one."""
    if image.shape[-1] in (2, 4) and image[..., -1].min() == white_level(image.dtype) > image[..., 0].min():
        image = image[..., :-1]
    if image.shape[-1] == 3:
        for part in (image[..., ::16, ::16, :], image):  # the sample settles it for nearly every colour photo
            if (part[..., 0] != part[..., 1]).any() or (part[..., 0] != part[..., 2]).any():
                return image
        return image[..., :1]
    return image


def as_images(pixels: np.ndarray) -> np.ndarray:
    """(H, W, C), or (4, H, W, C) for a stack of pages."""
    if pixels.ndim == 2 or (pixels.ndim == 3 and len(pixels) == 4 < pixels.shape[2]):
        pixels = pixels[..., None]
    if pixels.ndim not in (3, 4) or pixels.shape[-1] > 4 or pixels.size == 0 or (pixels.ndim == 4 and len(pixels) != 4):
        raise HazeError(
            f"a polarization frame is a mosaic (H, W) or a stack (4, H, W) or (H, W, 4); not {pixels.shape}"
        )
    return without_redundancy(pixels)


def channels_as_pages(image: np.ndarray) -> np.ndarray:
    return image.transpose(2, 0, 1)[..., None]


def quarters(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return np.stack([image[y : y + height, x : x + width] for y in (0, height) for x in (0, width)])


def reduced(images: np.ndarray, side: int = COMPARED_SIDE) -> np.ndarray:
    """(4, H, W, C) as small grey planes."""
    step = max(1, min(images.shape[1:3]) // (4 * side)) | 1  # odd, so that it keeps to no one site of a mosaic
    greys = images[:, ::step, ::step].mean(-1, dtype=np.float32)
    return np.stack([cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA) for grey in greys])


def imbalances(images: np.ndarray) -> list[float]:
    """For each of PAIRINGS, how far the two pairs are from having equal sums."""
    small = reduced(images, 16)
    scale = 2 * np.abs(small).mean() + 1e-12
    return [float(np.abs(small[a] + small[b] - small[c] - small[d]).mean() / scale) for a, b, c, d in PAIRINGS]


def show_one_scene(images: np.ndarray) -> bool:
    """Whether four images have the same detail, and are not mere copies."""
    small = reduced(images)
    detail = np.stack([(cv2.blur(plane, (3, 3)) - cv2.blur(plane, (7, 7))).ravel() for plane in small])
    if detail.std(1).min() <= 1e-4 * abs(small.mean()) or (small == small[0]).all():
        return False
    return bool(np.corrcoef(detail).min() > SAME_SCENE)
