"""Working through an image in tiles, on all cores."""

import math
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise, product

import cv2
import numpy as np

from hazecli.imaging.pixels import Window

THREADS_VARIABLE = "HAZECLI_THREADS"
SMALLEST_TILE = 64


def cores() -> int:
    """How many this process may use; OpenCV counts affinity and container limits."""
    asked = os.environ.get(THREADS_VARIABLE, "")
    return max(int(asked), 1) if asked.isdecimal() else cv2.getNumberOfCPUs()


@cache
def pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(cores(), "hazecli-tile")


def in_parallel[T](work: Callable[[T], None], items: Iterable[T]) -> None:
    """`work` must not call this function itself."""
    first, *rest = items
    if rest:
        list(pool(os.getpid()).map(work, (first, *rest)))
    else:
        work(first)


def spans(start: int, stop: int, most: int, multiple: int = 1) -> list[slice]:
    """Near-equal parts of about `most` or less, each starting a whole `multiple` from `start`."""
    step = math.ceil((stop - start) / math.ceil((stop - start) / most) / multiple) * multiple
    return [slice(at, min(at + step, stop)) for at in range(start, stop, step)]


@dataclass(frozen=True)
class Tiling:
    side: int  # of the part of the result that a tile gives; one at an edge of the image gives a margin more
    margin: int = 0  # pixels that the network needs around that part; a multiple of `multiple`
    multiple: int = 1  # of the sides that the network takes
    border: int = 0  # pixels that are mirrored past each edge of the image; a multiple of `multiple`

    def shared_out(self, shape: tuple[int, ...], least_side: int) -> Tiling:
        """With tiles down to `least_side`, where one would span the image and leave the other cores idle."""
        return replace(self, side=min(self.side, max(least_side, math.ceil(max(shape[:2]) / 2))))

    def across(self, length: int) -> list[slice]:
        """The tiles along one side of an image. With their margins, of which the outer two have one, they are alike."""
        if length <= self.side + 2 * self.margin:
            return [slice(0, length)]
        _, *later = spans(self.margin, length - self.margin, self.side, self.multiple)
        return [slice(*ends) for ends in pairwise([0, *(span.start for span in later), length])]

    def attempt(self, work: Callable[[Window], None], window: Window) -> None:
        """A tile that does not fit in the memory is done again in parts of half its side."""
        try:
            return work(window)
        except MemoryError:
            if (side := math.ceil(max(part.stop - part.start for part in window) / 2)) < SMALLEST_TILE:
                raise
        rows, columns = (spans(part.start, part.stop, side, self.multiple) for part in window)
        for smaller in product(rows, columns):  # outside the handler, whose traceback holds on to the memory
            self.attempt(work, smaller)

    def work_through(self, work: Callable[[Window], None], shape: tuple[int, ...]) -> None:
        in_parallel(partial(self.attempt, work), product(self.across(shape[0]), self.across(shape[1])))

    def cut(self, image: np.ndarray, window: Window) -> tuple[np.ndarray, Window]:
        """The window with its margins, and where in that piece the window lies.

        Past the image's edges it gets the border, and at the far ones what fills a whole multiple. It is mirrored about
        the last pixel, which keeps a mosaic's pattern.
        """
        outer = [slice(max(0, part.start - self.margin), part.stop + self.margin) for part in window]
        piece = image[outer[0], outer[1]]
        padding = [
            (self.border * (part.start == 0), self.border * (part.stop >= whole) + -size % self.multiple)
            for part, whole, size in zip(outer, image.shape, piece.shape, strict=False)
        ]
        if np.any(padding):
            piece = np.pad(piece, padding + [(0, 0)] * (piece.ndim - 2), mode="reflect")
        starts = (part.start - before for part, (before, _) in zip(outer, padding, strict=True))
        rows, columns = (slice(part.start - at, part.stop - at) for part, at in zip(window, starts, strict=True))
        return piece, (rows, columns)
