"""WebP."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hazecli.files import formats
from hazecli.files.image.jpeg import with_exif_and_xmp
from hazecli.files.image.reading import decode_with_vips
from hazecli.files.limits import Admit
from hazecli.files.picture import EncoderSettings, Picture


def decode_webp(path: Path, admit: Admit) -> Picture:
    picture, content, at = decode_with_vips(path, formats.WEBP, admit), path.read_bytes(), 12
    while at < len(content) and not content.startswith((b"VP8L", b"VP8 "), at):
        at += 8 + (int.from_bytes(content[at + 4 : at + 8], "little") + 1) // 2 * 2
    return replace(picture, lossless=content.startswith(b"VP8L", at))


def encode_webp(pixels: np.ndarray, settings: EncoderSettings) -> bytes:
    image, keep = with_exif_and_xmp(pixels, settings)
    if settings.quality is None:
        return image.webpsave_buffer(lossless=True, exact=True, Q=20, effort=1, keep=keep)
    return image.webpsave_buffer(Q=settings.quality, smart_subsample=True, effort=2, keep=keep)
