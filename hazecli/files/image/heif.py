"""AVIF, and HEIC through the extra `heic`. libheif turns both upright as it decodes them."""

import io
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hazecli.extras import require
from hazecli.files import formats
from hazecli.files.image.jpeg import with_exif_and_xmp
from hazecli.files.image.reading import decode_with_vips
from hazecli.files.limits import Admit, several_frames
from hazecli.files.metadata import boxes
from hazecli.files.metadata.attachments import heif_attachments, with_heif_attachments
from hazecli.files.metadata.containers import EXIF_PREFIX
from hazecli.files.picture import ColourTags, EncoderSettings, Metadata, Picture
from hazecli.imaging.colorimetry import HLG, PQ

HEIC_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
HEIC_TILE = 1024  # the encoder's memory is that of one tile
BT601_MATRIX = 6  # by which libheif codes RGB as YCbCr


def with_boxes(picture: Picture, file: bytes, lost: list[str]) -> Picture:
    """Adds what the libraries do not give, and notes what is `lost`."""
    if picture.bits and picture.pixels.dtype == np.uint16:  # the libraries only shift, and white falls short
        for row in picture.pixels:
            row |= row >> picture.bits
    icc, cicp = picture.metadata.colour.icc, boxes.read_cicp(file)
    if icc and cicp and cicp[1] not in (PQ, HLG):  # beside a profile, nclx is there for its YCbCr matrix
        cicp = None
    lost = lost + ["gain map"] * (b"tmap" in formats.brands(file))
    lost += ["HDR light levels"] * any(box.kind in (b"clli", b"mdcv") for box in boxes.primary_properties(file))
    if lost:
        picture.notes.append(f"its {', '.join(dict.fromkeys(lost))} could not be kept")
    metadata = replace(picture.metadata, colour=ColourTags(cicp, icc), attachments=heif_attachments(file))
    return replace(picture, metadata=metadata, orientation=1, lossless=False)


def decode_avif(path: Path, admit: Admit) -> Picture:
    file = path.read_bytes()
    if b"avis" in formats.brands(file):
        raise several_frames("several")
    return with_boxes(decode_with_vips(path, formats.AVIF, admit), file, [])


def encode_avif(pixels: np.ndarray, settings: EncoderSettings) -> bytes:
    """libvips writes no nclx box, so a profile holds its place."""
    image, keep = with_exif_and_xmp(pixels, settings)
    bits, cicp = 8 if pixels.dtype == np.uint8 else 10 if settings.bits == 10 else 12, settings.metadata.colour.cicp
    options = {"Q": settings.quality, "bitdepth": bits, "keep": keep} | ({"profile": "srgb"} if cicp else {})
    file = image.heifsave_buffer(compression="av1", effort=1, **options)
    file = boxes.with_nclx_for_profile(file, cicp, BT601_MATRIX) if cicp else file
    return with_heif_attachments(file, settings.metadata.attachments)


def companions(heif: Any) -> tuple[set[int], list[str]]:
    """The numbers of the pictures that are only versions of the primary one, and names for all that is attached."""
    info, numbers, names = heif.info, {heif.primary_index}, []
    for group in info.get("entity_groups", ()):
        if group["type"] == "ster" or (group["type"] == "altr" and heif.primary_index in group["images"]):
            numbers |= set(group["images"]) - {None}
            names += ["stereo views"] * (group["type"] == "ster")
    names += ["gain map" if "gainmap" in kind else "mattes" for kind in info.get("aux") or ()]
    return numbers, names + ["depth map"] * bool(info.get("depth_images")) + ["IPTC"] * bool(info.get("metadata"))


def decode_heic(path: Path, admit: Admit) -> Picture:
    file = path.read_bytes()
    heif = require("pillow_heif", "heic", "HEIC").open_heif(file, convert_hdr_to_8bit=False)
    admit(*heif.size)
    versions, lost = companions(heif)
    if len(heif) > len(versions):
        raise several_frames(len(heif))
    exif, colour = heif.info.get("exif"), ColourTags(icc=heif.info.get("icc_profile") or None)
    metadata = Metadata(colour, exif and exif.removeprefix(EXIF_PREFIX), heif.info.get("xmp"))
    picture = Picture(np.atleast_3d(np.array(heif)), formats.HEIC, metadata, bits=heif.info["bit_depth"])
    return with_boxes(picture, file, lost)


def encode_heic(pixels: np.ndarray, settings: EncoderSettings) -> bytes:
    (height, width, channels), metadata, buffer = pixels.shape, settings.metadata, io.BytesIO()
    options = {
        "exif": metadata.exif and EXIF_PREFIX + metadata.exif,
        "icc_profile": metadata.colour.icc,
        "xmp": metadata.xmp,
        "quality": settings.quality or 100,
        "enc_params": {"preset": "veryfast"},  # x265's; half the time of libheif's "slow", for 3% more bytes
        "bit_depth": 12 if settings.bits == 12 else 10,
        "tile_size": HEIC_TILE if height * width > 4 * HEIC_TILE**2 and height % 2 == width % 2 == 0 else None,
    }
    options = {name: value for name, value in options.items() if value}
    if cicp := metadata.colour.cicp:
        options |= {"color_primaries": cicp[0], "transfer_characteristics": cicp[1]}
        options |= {"matrix_coefficients": BT601_MATRIX, "full_range_flag": 1}
    mode = HEIC_MODES[channels] + (";16" if pixels.dtype == np.uint16 else "")
    content = np.ascontiguousarray(pixels).data.cast("B")
    require("pillow_heif", "heic", "HEIC").encode(mode, (width, height), content, buffer, **options)
    return with_heif_attachments(buffer.getvalue(), metadata.attachments)
