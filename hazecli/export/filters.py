"""ONNX for the functions of `imaging` that call OpenCV."""

from typing import Any

import numpy as np

from hazecli.export.shapes import padded, with_three_axes
from hazecli.export.traced import Traced
from hazecli.imaging.filters import blurred, dilated
from hazecli.imaging.pixels import resized


def planes_of(image: Traced) -> Traced:
    """(H, W[, C]) as (1, C, H, W)."""
    return with_three_axes(image).transpose(2, 0, 1)[None]


def like(image: Traced, planes: Traced) -> Traced:
    """(1, C, h, w) with the axes and the type of `image`, rounded as OpenCV rounds."""
    result = planes[0].transpose(1, 2, 0).reshape(*planes.shape[2:], *image.shape[2:])
    return result if image.dtype.kind == "f" else (result + 0.5).astype(image.dtype)


def resizing_matrix(old: int, new: int, other_grows: bool) -> np.ndarray:
    """(new, old): what `resized` does along one axis, which depends on whether the other axis grows."""
    stretch = 2 if other_grows else 1  # doubling only repeats the columns
    return resized(np.eye(old, dtype=np.float32), stretch * old, new)[:, ::stretch]


@resized.register(Traced)
def traced_resized(image: Any, width: int, height: int) -> Any:  # type: ignore[misc]
    planes = planes_of(image)
    shape = (*planes.shape[:2], height, width)
    if width > image.shape[1] and height > image.shape[0]:
        return like(image, planes.then(shape, "Resize", "", "", image.builder.integers(shape), mode="linear"))
    factors = image.shape[0] // height, image.shape[1] // width
    if (height * factors[0], width * factors[1]) == image.shape[:2]:
        return like(image, planes.then(shape, "AveragePool", kernel_shape=factors, strides=factors))
    down = resizing_matrix(image.shape[0], height, other_grows=width > image.shape[1])
    across = resizing_matrix(image.shape[1], width, other_grows=height > image.shape[0])
    return like(image, down @ planes @ across.T)


@blurred.register(Traced)
def traced_blurred(plane: Any, taps: np.ndarray) -> Any:  # type: ignore[misc]
    kernel = plane.builder.constant(np.outer(taps, taps).astype(np.float32)[None, None])
    mirrored = planes_of(padded(plane, len(taps) // 2, "reflect"))
    return like(plane, mirrored.then((1, 1, *plane.shape), "Conv", kernel, kernel_shape=[len(taps)] * 2))


@dilated.register(Traced)
def traced_dilated(mask: Any, side: int) -> Any:  # type: ignore[misc]
    planes = mask[None, None]
    return planes.then(planes.shape, "MaxPool", kernel_shape=[side] * 2, pads=[side // 2] * 4)[0, 0]
