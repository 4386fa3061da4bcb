"""Writing measurements as TIFF."""

import io
from pathlib import Path

import numpy as np
import tifffile


def write_map(
    target: Path | io.BytesIO, values: np.ndarray, pages: bool = False, description: str | None = None
) -> None:
    """A plane (H, W) or RGB (H, W, 3), or `pages` of them. Uncompressed, since the low bits of floats do not shrink."""
    photometric = "rgb" if values.ndim - pages == 3 else "minisblack"
    tifffile.imwrite(target, values, photometric=photometric, description=description, metadata=None, ome=False)


def encode_map(values: np.ndarray, pages: bool = False) -> bytes:
    write_map(buffer := io.BytesIO(), values, pages)
    return buffer.getvalue()
