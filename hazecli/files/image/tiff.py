"""TIFF. libvips decodes the pixels, since it has every compression; tifffile writes them, since it has every layout."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC, RESUNIT, TiffFile, TiffPage
from tifftools import Datatype

from hazecli.files import formats
from hazecli.files.image.packed_tiff import PACKED_BITS, decode_packed
from hazecli.files.image.reading import decode_with_vips
from hazecli.files.image.tiff_pages import XMP, alpha_band, no_data_value, separate_planes, tag_bytes
from hazecli.files.limits import STACK_PAGES, Admit, several_frames
from hazecli.files.metadata import tiff_tags
from hazecli.files.metadata.iptc import iptc_records
from hazecli.files.metadata.tiff_tags import GDAL_NODATA, IPTC, ORIENTATION
from hazecli.files.picture import Bands, EncoderSettings, Metadata, Picture, TiffTags

ROWS_PER_STRIP, BIGTIFF_BYTES = 64, 3 * 2**30


def bands_of(page: TiffPage, masks: list[TiffPage], picture: Picture) -> Bands | None:
    """None for plain grey or RGB, with or without alpha."""
    count, no_data = picture.pixels.shape[-1], no_data_value(page)
    as_stored = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    if not (as_stored and page.bitspersample == 8 * picture.pixels.itemsize):
        picture.notes.extend(["its no-data pixels could not be kept"] * bool(no_data is not None or masks))
        return None
    alpha, rgb = alpha_band(page), page.photometric != PHOTOMETRIC.MINISBLACK
    colour = 3 if (count if alpha is None else alpha) >= 3 else 1
    if count == colour + (alpha is not None) and rgb == (colour == 3) and no_data is None and not masks:
        return None
    mask = masks[0].asarray().astype(bool) if masks else None
    return Bands(colour, alpha, rgb, no_data, mask)


def with_tags(metadata: Metadata, path: Path, page: TiffPage, notes: list[str]) -> Metadata:
    iptc = tag_bytes(page, IPTC)  # libvips miscounts them
    if page.resolutionunit == RESUNIT.NONE:  # libvips takes it for millimetres
        metadata = replace(metadata, resolution=None)
    if page.is_ome or (page.is_imagej and "\nunit=" in page.description):
        notes.append(f"its {'OME' if page.is_ome else 'ImageJ'} description, with the pixel size, was left out")
    tags, exif = tiff_tags.read_tags(path, notes)
    if names := tiff_tags.unkept_names(tags):
        notes.append(f"its tags {', '.join(names)} were left out")
    return replace(metadata, exif=exif, iptc=iptc, georeferencing=tiff_tags.georeferencing_of(tags) or None)


def decode_page(path: Path, number: int, page: TiffPage, admit: Admit) -> Picture:
    if page.bitspersample in PACKED_BITS:
        return decode_packed(path, number, page, admit)
    return decode_with_vips(path, formats.TIFF, admit, partial(separate_planes, page), page=number)


def decode_tiff(path: Path, admit: Admit) -> Picture:
    """One page, or a stack of four equal ones. Thumbnails, overviews and masks do not count as pages."""
    with TiffFile(path) as tiff:
        pages = [page.aspage() for page in tiff.pages]
        full = [number for number, page in enumerate(pages) if not (page.is_reduced or page.is_mask)] or [0]
        if len(full) not in (1, STACK_PAGES):
            raise several_frames(len(full))
        first, *others = (decode_page(path, number, pages[number], admit) for number in full)
        if any(
            (other.pixels.shape, other.pixels.dtype) != (first.pixels.shape, first.pixels.dtype) for other in others
        ):
            raise several_frames(len(full))
        if others:
            return replace(first, pixels=np.stack([page.pixels for page in (first, *others)]))
        if any(page.is_reduced and page.is_tiled for page in pages):
            first.notes.append("its overviews were left out")
        masks = [page for page in pages if page.is_mask and page.shape == first.pixels.shape[:2]]
        metadata = with_tags(first.metadata, path, pages[0], first.notes)
        return replace(first, metadata=metadata, bands=bands_of(pages[full[0]], masks, first))


def further_tags(settings: EncoderSettings) -> TiffTags:
    metadata, bands = settings.metadata, settings.bands
    tags = dict(metadata.georeferencing or {})
    if iptc := metadata.iptc and iptc_records(metadata.iptc):
        tags[IPTC] = {"datatype": Datatype.UNDEFINED, "data": iptc}
    if bands and bands.no_data is not None:
        tags[GDAL_NODATA] = tiff_tags.text_tag(f"{bands.no_data:.17g}")
    if settings.orientation != 1:
        tags[ORIENTATION] = {"datatype": Datatype.SHORT, "data": [settings.orientation]}
    return tags


def encode_tiff(pixels: np.ndarray, settings: EncoderSettings) -> bytes:
    """Only 8 bits are compressed, since the noise in deeper pixels will not shrink."""
    metadata, count = settings.metadata, pixels.shape[2]
    bands = settings.bands or Bands(3 if count >= 3 else 1, count - 1 if count in (2, 4) else None, count >= 3)
    extra = ["unassalpha" if index == bands.alpha else "unspecified" for index in range(3 if bands.rgb else 1, count)]
    per_inch = metadata.resolution and (25.4 * metadata.resolution[0], 25.4 * metadata.resolution[1])
    packing = {"compression": "zlib", "compressionargs": {"level": 1}, "predictor": True, "maxworkers": 1}
    with TemporaryFile() as draft:  # in memory, this draft would be one more copy of the pixels
        with tifffile.TiffWriter(
            tifffile.FileHandle(draft, "wb", name="draft.tif"), bigtiff=pixels.nbytes > BIGTIFF_BYTES
        ) as tiff:
            tiff.write(
                pixels if count > 1 else pixels[..., 0],
                photometric="rgb" if bands.rgb else "minisblack",
                planarconfig="contig" if count > 1 else None,
                extrasamples=extra or None,
                rowsperstrip=ROWS_PER_STRIP,
                resolution=per_inch,
                resolutionunit="inch" if per_inch else None,
                iccprofile=metadata.colour.icc,
                extratags=[(XMP, "B", len(metadata.xmp), metadata.xmp, False)] if metadata.xmp else [],
                software=False,
                metadata=None,
                **packing if pixels.dtype == np.uint8 else {},  # type: ignore[arg-type]
            )
            if bands.mask is not None:
                tiff.write(bands.mask, photometric="mask", subfiletype=4, software=False, metadata=None)
        return tiff_tags.with_tags(draft, further_tags(settings), metadata.exif, settings.notes)
