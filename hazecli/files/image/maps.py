"""Writing measurements as TIFF."""

import io

import numpy as np
import tifffile


def encode_map(values: np.ndarray, pages: bool = False) -> bytes:
    """A plane (H, W), RGB (H, W, 3), or `pages` (N, H, W). Uncompressed, since the low bits of floats do not shrink."""
    buffer = io.BytesIO()
    tifffile.imwrite(
        buffer, values, photometric="rgb" if values.ndim == 3 and not pages else "minisblack", metadata=None
    )
    return buffer.getvalue()
