"""The array convention, and conversions at its edges.

Users' arrays are (H, W) or (H, W, C) in RGB order: uint8, uint16, or float with white at 1. The type alone gives the
scale. Networks and simulators take float32 planes, (C, H, W), with white at 1.
"""

from functools import singledispatch
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from hazecli.errors import HazeError

STRIP = 64  # rows
LEAST_SAMPLES = 6  # pixels a side that `reduced` leaves for each of its result
OPENCV_TYPES = (np.uint8, np.uint16, np.float32)  # that all of its functions take
BOTH_AXES, LEFT_AND_RIGHT = -1, 1  # for cv2.flip
Window = tuple[slice, slice]  # the rows and the columns of a part of an image
Planes = Any  # float32 (C, H, W) on an engine's device: an array or a tensor, which slice, add and clip alike


def white_level(dtype: DTypeLike) -> float:
    return float(np.iinfo(dtype).max) if np.dtype(dtype).kind in "ui" else 1.0  # type: ignore[arg-type]


def native_array(image: ArrayLike) -> np.ndarray:
    """A user's image as an array in this machine's byte order. Pillow and FITS readers keep the file's."""
    array = np.asarray(image)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def contiguous(image: np.ndarray) -> np.ndarray:
    """`np.ascontiguousarray` for (H, W, 1 to 4) pixels. OpenCV copies a turned or mirrored view many times as fast."""
    down, across, _ = image.strides
    if image.dtype in OPENCV_TYPES and min(image.shape[:2]) > 1:
        if abs(down) < abs(across):
            return cv2.transpose(contiguous(image.swapaxes(0, 1))).reshape(image.shape)
        if across < 0:
            rows, axes = (-1, BOTH_AXES) if down < 0 else (1, LEFT_AND_RIGHT)
            return cv2.flip(image[::rows, ::-1], axes).reshape(image.shape)
    return np.ascontiguousarray(image)


def to_planes(image: np.ndarray) -> np.ndarray:
    """(H, W[, C]) of any depth as float32 (C, H, W)."""
    channels = np.atleast_3d(image).transpose(2, 0, 1)
    if isinstance(image, np.ndarray) and image.dtype in OPENCV_TYPES and len(channels) in (3, 4) and image.size:
        cv2.split(image, list(channels := np.empty(channels.shape, image.dtype)))  # twice as fast as NumPy
    planes = channels.astype(np.float32, order="C")
    planes *= 1 / white_level(image.dtype)
    return planes


def from_planes(planes: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """Float (C, H, W) as (H, W, C) of `dtype`, clipped to black and white, and rounded."""
    levels = planes.clip(0, 1)
    if dtype == np.uint8 and levels.dtype == np.float32:
        return np.atleast_3d(cv2.merge([cv2.convertScaleAbs(plane, alpha=255) for plane in levels]))
    if np.issubdtype(dtype, np.integer):
        levels *= white_level(dtype)
        levels += 0.5
    return np.atleast_3d(cv2.merge(list(levels.astype(dtype))))


@singledispatch
def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """An (H, W[, C]) image at another size, averaged over areas where it shrinks."""
    grows = width > image.shape[1] and height > image.shape[0]
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR if grows else cv2.INTER_AREA)


def reduced(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Nearly `resized`. An image that is much larger is first halved, which is several times as fast."""
    size = height, width
    while all(side % 2 == 0 and side >= 2 * LEAST_SAMPLES * to for side, to in zip(image.shape[:2], size, strict=True)):
        image = resized(image, image.shape[1] // 2, len(image) // 2)
    return resized(image, width, height)


def limited(image: np.ndarray, longest: int) -> np.ndarray:
    """The image, reduced if a side is longer than `longest`."""
    height, width = image.shape[:2]
    scale = longest / max(height, width)
    return image if scale >= 1 else resized(image, max(1, round(width * scale)), max(1, round(height * scale)))


def converted(image: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """The same picture at another depth."""
    if image.dtype == dtype:
        return image
    result = np.empty(image.shape, dtype)
    for top in range(0, len(image), STRIP):  # a whole float copy would be four times the picture
        strip = result[top : top + STRIP]
        plane = image[top : top + STRIP].reshape(len(strip), -1)  # all channels are treated alike
        strip[:] = from_planes(to_planes(plane), dtype).reshape(strip.shape)
    return result


def check_pixels(image: np.ndarray) -> None:
    if image.dtype not in (np.uint8, np.uint16) and image.dtype.kind != "f":
        raise HazeError(f"pixels of type {image.dtype} have no known white level: use uint8, uint16 or float")
    if image.size == 0:
        raise HazeError("the image has no pixels")
    if image.dtype.kind == "f" and not np.isfinite([image.min(), image.max()]).all():
        raise HazeError("the image has NaN or infinite pixels")
