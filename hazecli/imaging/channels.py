"""Grey, alpha and depth: between a user's array and the three colour planes that the networks take."""

from collections.abc import Callable

import numpy as np

from hazecli.errors import HazeError
from hazecli.imaging.pixels import Planes, check_pixels, resized, to_planes

BRIGHTEST_FLOAT = 1.5  # white is 1; a little more is resampling's overshoot
DARKEST_FLOAT = -0.5  # and black is 0
NEGATIVE, MOST_NEGATIVE_SHARE = -0.1, 0.05  # overshoot and noise put few values below this
THUMBNAIL_SAMPLES = 6  # the fewest rows averaged into one of a thumbnail; a large photo's others are skipped


def checked_photo(image: np.ndarray) -> np.ndarray:
    """The photo as (H, W, C) with 1 to 4 channels, or a HazeError that says what is wrong with it."""
    if image.ndim not in (2, 3) or (image.ndim == 3 and image.shape[2] > 4):
        raise HazeError(f"a photo is (height, width) or (height, width, 1 to 4 channels), not {image.shape}")
    check_pixels(image)
    if image.dtype.kind == "f":
        check_float_range(colour_of(photo := np.atleast_3d(image)))
        if has_alpha(photo) and (most := photo[..., -1].max()) > BRIGHTEST_FLOAT:
            raise HazeError(f"float alpha is opaque at 1, and this reaches {most:g}: scale it to 0..1 first")
    return np.atleast_3d(image)


def check_float_range(colour: np.ndarray) -> None:
    least, most = float(colour.min()), float(colour.max())
    if most > BRIGHTEST_FLOAT:
        raise HazeError(f"float pixels have white at 1, and these reach {most:g}: scale or tone-map them first")
    if least < DARKEST_FLOAT or (least < NEGATIVE and (colour < NEGATIVE).mean() > MOST_NEGATIVE_SHARE):
        raise HazeError(f"float pixels have black at 0, and these go down to {least:g}: scale them to 0..1 first")


def has_alpha(photo: np.ndarray) -> bool:
    return photo.shape[2] in (2, 4)


def colour_of(photo: np.ndarray) -> np.ndarray:
    """The grey or RGB channels, without alpha."""
    return photo[..., : 3 if photo.shape[2] >= 3 else 1]


def is_grey(photo: np.ndarray) -> bool:
    """Whether an (H, W, C) photo has three colour channels that are all the same."""
    return photo.shape[2] >= 3 and all(
        np.array_equal(part[..., 0], part[..., 1]) and np.array_equal(part[..., 0], part[..., 2])
        for part in (photo[::16, ::16], photo)  # the few pixels settle it for nearly every colour photo
    )


def rgb_planes(photo: np.ndarray, upload: Callable[[np.ndarray], Planes] = to_planes) -> Planes:
    planes = upload(photo)[: colour_of(photo).shape[2]]  # whole pixels are read faster than all but their alpha
    planes = planes.clip(0, 1) if photo.dtype.kind == "f" else planes
    return planes if len(planes) == 3 else planes[[0, 0, 0]]


def thumbnail_of(photo: np.ndarray, side: int) -> np.ndarray:
    """Planes (3, side, side). What is transparent takes the mean colour of the rest, so that it sways nothing."""
    sampled = photo[:: max(1, len(photo) // (THUMBNAIL_SAMPLES * side))]
    sampled = sampled.astype(np.float32) if photo.dtype == np.float16 else sampled
    if sampled.shape[1] >= THUMBNAIL_SAMPLES * side and len(sampled) >= 4 * side:  # halving is several times as fast
        height, width = len(sampled) // 2, sampled.shape[1] // 2
        sampled = resized(sampled[: 2 * height, : 2 * width], width, height)
    small = np.atleast_3d(resized(sampled, side, side))
    if has_alpha(photo) and (alpha := to_planes(small[..., -1])).any():
        return filled(rgb_planes(small), alpha)
    return rgb_planes(small)


def filled(planes: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    """Planes (3, H, W) laid with `opacity` (H, W), from 0 to 1, over the mean colour of what shows of them."""
    visible = (planes * opacity).sum((1, 2), keepdims=True) / opacity.sum()
    return visible + opacity * (planes - visible)


def put_planes(result: np.ndarray, planes: Planes, download: Callable[[Planes, np.dtype], np.ndarray]) -> None:
    """Write RGB planes into the colour channels of `result`, a view of a photo."""
    colour = colour_of(result)
    pixels = download(planes if colour.shape[2] == 3 else planes.mean(0)[None], result.dtype)
    for part in range(colour.shape[2]) if has_alpha(result) else [slice(None)]:  # NumPy is slow over a short last axis
        colour[..., part] = pixels[..., part]
