"""PNG. libvips codes the pixels; the other chunks are read and written here."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyvips

from hazecli.files import formats
from hazecli.files.image import vips
from hazecli.files.image.reading import decode_with_vips
from hazecli.files.limits import Admit, several_frames
from hazecli.files.metadata.containers import EXIF_PREFIX, PNG_HEADER_END, png_chunk, png_chunks
from hazecli.files.metadata.exif import orientation_in
from hazecli.files.metadata.png_text import XMP_KEYWORD, metadata_in
from hazecli.files.picture import ColourTags, EncoderSettings, Picture

COLOUR, TEXT = (b"gAMA", b"cHRM", b"sRGB", b"mDCV"), (b"tEXt", b"zTXt", b"iTXt")
READ_ELSEWHERE = (b"cICP", b"eXIf", b"iCCP", b"pHYs")
OF_THE_OLD_CODING = b"IHDR PLTE IEND tRNS sBIT bKGD hIST sPLT tIME iDOT acTL fcTL".split()


def decode_png(path: Path, admit: Admit) -> Picture:
    try:
        picture = decode_with_vips(path, formats.PNG, admit)
    except pyvips.Error:
        list(png_chunks(path))  # names the fault, where libpng does not
        raise
    chunks = list(png_chunks(path))
    by_kind = dict(chunks)
    if (frames := int.from_bytes(by_kind.get(b"acTL", b"")[:4])) > 1:
        raise several_frames(frames)
    if unknown := sorted(by_kind.keys() - {*COLOUR, *TEXT, *READ_ELSEWHERE, *OF_THE_OLD_CODING}):
        picture.notes.append(f"its chunks {b', '.join(unknown).decode('latin-1')} were left out")
    points = by_kind.get(b"cICP", b"")
    cicp = (points[0], points[1], bool(points[3])) if len(points) == 4 else None
    text = [(chunk, metadata_in(*chunk)) for chunk in chunks if chunk[0] in TEXT]
    in_text = dict(found for _, found in text if found)
    exif = by_kind.get(b"eXIf", b"").removeprefix(EXIF_PREFIX) or in_text.get("exif")
    metadata = replace(
        picture.metadata,
        colour=ColourTags(cicp, picture.metadata.colour.icc, tuple(chunk for chunk in chunks if chunk[0] in COLOUR)),
        exif=exif,
        xmp=in_text.get("xmp"),
        comments=tuple(png_chunk(*chunk) for chunk, found in text if not found),
    )
    return replace(picture, metadata=metadata, orientation=orientation_in(exif or b""))


def encode_png(pixels: np.ndarray, settings: EncoderSettings) -> bytes:
    metadata = settings.metadata
    level, predictor = (2, "up") if settings.compressed else (0, "none")
    encoded = vips.tagged(pixels, metadata).pngsave_buffer(compression=level, filter=predictor, keep="icc")
    chunks = list(metadata.colour.png_chunks)
    if cicp := metadata.colour.cicp:
        chunks.append((b"cICP", bytes([cicp[0], cicp[1], 0, cicp[2]])))
    if metadata.exif:
        chunks.append((b"eXIf", metadata.exif))
    if metadata.xmp:
        chunks.append((b"iTXt", XMP_KEYWORD + bytes(5) + metadata.xmp))
    added = [*(png_chunk(*chunk) for chunk in chunks), *metadata.comments]
    return b"".join([encoded[:PNG_HEADER_END], *added, memoryview(encoded)[PNG_HEADER_END:]])
