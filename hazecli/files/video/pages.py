"""Measurements of a video's frames as one TIFF, with a page for each frame."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import tifffile

from hazecli.files.video.decode import Decoded

Pages = tuple[list[np.ndarray], str]  # a frame's planes (H, W[, 3]), and their description


class PageWriter:
    """Has the methods of VideoWriter. The file is a BigTIFF, since it soon passes 4 GB."""

    def __init__(self, path: Path | BinaryIO) -> None:
        self.tiff, self.notes = tifffile.TiffWriter(path, bigtiff=True), list[str]()

    def __enter__(self) -> PageWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self.tiff.close()

    def prepare(self, item: Decoded, pages: Pages) -> Pages:
        return pages

    def write(self, item: Decoded, pages: Pages) -> None:
        planes, description = pages
        for values in planes:
            photometric = "rgb" if values.ndim == 3 else "minisblack"
            self.tiff.write(values, photometric=photometric, description=description, metadata=None)
