"""libvips, set up for a stream of files, and conversions between its images and arrays."""

import logging

import numpy as np
import pyvips
from pyvips import Image
from pyvips.vimage import FORMAT_TO_TYPESTR

from hazecli.files.picture import Metadata

pyvips.cache_set_max(0)
pyvips.concurrency_set(1)  # files run in parallel already
logging.getLogger("pyvips").setLevel(logging.ERROR)

BAND_FORMATS = {"uint8": "uchar", "uint16": "ushort", "float32": "float"}
USUAL_RESOLUTION = (72 / 25.4, 72 / 25.4)  # pixels a millimetre


def to_array(image: Image) -> np.ndarray:
    """(H, W, C). NumPy allocates it, since it asks Linux for huge pages, which are much faster to fill."""
    pixels = np.empty((image.height, image.width, image.bands), FORMAT_TO_TYPESTR[image.format])
    image.write(Image.new_from_memory(pixels.data, image.width, image.height, image.bands, image.format))
    return pixels


def from_array(pixels: np.ndarray) -> Image:
    """Shares the memory of (H, W, C) pixels."""
    height, width, bands = pixels.shape
    image = Image.new_from_memory(
        np.ascontiguousarray(pixels).data, width, height, bands, BAND_FORMATS[pixels.dtype.name]
    )
    grey, colour = ("grey16", "rgb16") if pixels.dtype == np.uint16 else ("b-w", "srgb")
    return image.copy(interpretation=colour if bands >= 3 else grey)


def field(image: Image, name: str) -> object:
    return image.get(name) if image.get_typeof(name) else None


def blob(image: Image, name: str) -> bytes | None:
    return bytes(image.get(name)) if image.get_typeof(name) else None


def set_blob(image: Image, name: str, content: bytes | None) -> None:
    if content:
        image.set_type(pyvips.GValue.blob_type, name, content)


def tagged(pixels: np.ndarray, metadata: Metadata) -> Image:
    """The pixels with their resolution and ICC profile."""
    across, down = metadata.resolution or USUAL_RESOLUTION
    image = from_array(pixels).copy(xres=across, yres=down)
    set_blob(image, "icc-profile-data", metadata.colour.icc)
    return image


def srgb_profile() -> bytes:
    return bytes(Image.profile_load("srgb"))
