"""Judging a photo by one region of it."""

import cv2
import numpy as np

from hazecli.errors import HazeError
from hazecli.imaging.pixels import Window

MOST_CELLS = 96  # a side, of maps that are extended
FADE = 0.25  # of the region's side: the distance at which its edge no longer tells


def region_window(region: tuple[int, ...], shape: tuple[int, ...], turns: int, picture: Window) -> Window:
    """The part of `picture` in a region (x, y, width, height) of the upright photo.

    `shape` and the windows are of the photo as it is stored, which `turns` quarter turns to the left make upright.
    """
    x, y, width, height = region
    rows, columns, size = (y, y + height), (x, x + width), shape[:2] if turns % 2 == 0 else shape[1::-1]
    where = f"the region {x},{y},{width},{height}"
    if y + height > size[0] or x + width > size[1]:
        raise HazeError(f"{where} reaches outside this picture of {size[1]}x{size[0]} pixels")
    for _ in range(turns % 4):
        rows, columns, size = columns, (size[0] - rows[1], size[0] - rows[0]), size[::-1]
    down, across = (slice(max(a, s.start), min(b, s.stop)) for (a, b), s in zip((rows, columns), picture, strict=True))
    if down.start >= down.stop or across.start >= across.stop:
        raise HazeError(f"{where} shows only a bar or a border")
    return down, across


def extended(maps: np.ndarray, judged: Window, picture: Window) -> np.ndarray:
    """Maps (C, h, w) of the window `judged` as maps of the whole `picture`. Outside it they fade to their mean."""
    if judged == picture:
        return maps
    places = []  # of the new cells, as shares of the judged window's side
    for inner, outer, cells in zip(judged, picture, maps.shape[1:], strict=True):
        side, whole = inner.stop - inner.start, outer.stop - outer.start
        count = min(MOST_CELLS, round(cells * whole / side))
        places.append((outer.start + (np.arange(count, dtype=np.float32) + 0.5) * whole / count - inner.start) / side)
    y, x = np.meshgrid(*places, indexing="ij")
    cells = x * maps.shape[2] - 0.5, y * maps.shape[1] - 0.5
    spread = np.stack([cv2.remap(plane, *cells, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for plane in maps])
    distance, mean = np.hypot(y - y.clip(0, 1), x - x.clip(0, 1)), maps.mean((1, 2), keepdims=True)
    return mean + (spread - mean) * np.exp(-np.square(2 * distance / FADE))
