"""BMP, through OpenCV."""

import struct
from pathlib import Path

import cv2
import numpy as np

from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.limits import Admit
from hazecli.files.picture import EncoderSettings, Picture

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def decode_bmp(path: Path, admit: Admit) -> Picture:
    with path.open("rb") as file:
        head = file.read(26)
    admit(*map(abs, struct.unpack_from("<HH" if head[14] == 12 else "<ii", head, 18)))
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise HazeError("the BMP file is corrupt or cut short")
    if pixels.ndim == 3:
        has_alpha = pixels.shape[2] == 4 and pixels[..., 3].any()  # the fourth byte is often mere padding
        pixels = np.ascontiguousarray(pixels[..., [2, 1, 0, 3] if has_alpha else [2, 1, 0]])
    return Picture(np.atleast_3d(pixels), formats.BMP)


def encode_bmp(pixels: np.ndarray, settings: EncoderSettings) -> bytes:
    order = {1: [0], 2: [0, 0, 0, 1], 3: [2, 1, 0], 4: [2, 1, 0, 3]}[pixels.shape[2]]
    return cv2.imencode(".bmp", np.ascontiguousarray(pixels[..., order]))[1].tobytes()
