"""Measurements of a video's frames as one TIFF, with a page for each frame."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
import tifffile

from hazecli.files.video.decode import Decoded


class PageWriter:
    """Has the methods of VideoWriter. The file is a BigTIFF, since it soon passes 4 GB."""

    def __init__(self, path: Path | BinaryIO) -> None:
        self.tiff, self.notes = tifffile.TiffWriter(path, bigtiff=True), list[str]()

    def __enter__(self) -> "PageWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.tiff.close()

    def prepare(self, item: Decoded, image: np.ndarray | None) -> np.ndarray | None:
        return image

    def write(self, item: Decoded, values: np.ndarray) -> None:
        self.tiff.write(values, photometric="rgb" if values.ndim == 3 else "minisblack", metadata=None)
