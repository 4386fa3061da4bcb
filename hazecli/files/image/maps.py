"""Writing measurements as TIFF."""

import io

import numpy as np
import tifffile


def encode_map(values: np.ndarray, pages: bool = False, description: str | None = None) -> bytes:
    """A plane (H, W) or RGB (H, W, 3), or `pages` of them. Uncompressed, since the low bits of floats do not shrink."""
    buffer, photometric = io.BytesIO(), "rgb" if values.ndim - pages == 3 else "minisblack"
    tifffile.imwrite(buffer, values, photometric=photometric, description=description, metadata=None)
    return buffer.getvalue()
