"""The formats that need an extra: HEIC and camera RAW."""

import io
from pathlib import Path

import numpy as np

from hazecli.errors import HazeError
from hazecli.extras import require
from hazecli.files import formats
from hazecli.files.limits import Admit
from hazecli.files.metadata.containers import EXIF_PREFIX
from hazecli.files.picture import Metadata, Picture

HEIC_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
SRGB_CURVE = (2.4, 12.92)


def decode_heic(path: Path, admit: Admit) -> Picture:
    heif = require("pillow_heif", "heic", "HEIC").open_heif(path.read_bytes(), convert_hdr_to_8bit=False)
    admit(*heif.size)
    if len(heif) > 1:
        raise HazeError(f"it has {len(heif)} frames, and only single pictures are restored: export them one by one")
    exif, notes = heif.info.get("exif"), []
    if heif.info.get("depth_images") or heif.info.get("aux"):
        notes.append("its attached pictures (gain or depth maps) were left out")
    metadata = Metadata(exif and exif.removeprefix(EXIF_PREFIX), heif.info.get("icc_profile"), heif.info.get("xmp"))
    return Picture(np.atleast_3d(np.array(heif)), formats.HEIC, metadata, lossless=False, notes=notes)


def encode_heic(pixels: np.ndarray, metadata: Metadata, quality: int) -> bytes:
    height, width, channels = pixels.shape
    mode = HEIC_MODES[channels] + (";16" if pixels.dtype == np.uint16 else "")
    blobs = {"exif": metadata.exif and EXIF_PREFIX + metadata.exif, "icc_profile": metadata.icc, "xmp": metadata.xmp}
    buffer, present = io.BytesIO(), {name: blob for name, blob in blobs.items() if blob}
    library = require("pillow_heif", "heic", "HEIC")
    library.encode(mode, (width, height), pixels.tobytes(), buffer, quality=quality, **present)
    return buffer.getvalue()


def decode_camera_raw(path: Path, admit: Admit) -> Picture:
    """Developed upright to 16-bit sRGB, with the camera's white balance and the exposure as shot."""
    from hazecli.files.image.tiff import read_exif

    with path.open("rb") as file, require("rawpy", "raw", "camera RAW").RawPy() as raw:
        raw.open_buffer(file)
        admit(raw.sizes.width, raw.sizes.height)
        pixels = raw.postprocess(use_camera_wb=True, no_auto_bright=True, output_bps=16, gamma=SRGB_CURVE)
    notes: list[str] = []
    return Picture(np.atleast_3d(pixels), formats.CAMERA_RAW, Metadata(exif=read_exif(path, notes)), notes=notes)
