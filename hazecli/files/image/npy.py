"""NumPy's .npy files, which are only read."""

from pathlib import Path

import numpy as np

from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.limits import STACK_PAGES, Admit
from hazecli.files.picture import Picture


def decode_npy(path: Path, admit: Admit) -> Picture:
    stored = np.load(path, mmap_mode="r", allow_pickle=False)
    if not 2 <= stored.ndim <= 4 or stored.dtype.kind not in "uif":
        raise HazeError(f"an array of shape {stored.shape} and type {stored.dtype} is no image")
    longest = max(stored.shape)
    admit(longest, stored.size // max(longest, 1))
    pixels = np.array(stored, stored.dtype.newbyteorder("="))
    pages_first = pixels.ndim == 3 and len(pixels) == STACK_PAGES < pixels.shape[2]
    return Picture(pixels[..., None] if pages_first or pixels.ndim == 2 else pixels, formats.NPY)
