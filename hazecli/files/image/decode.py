"""Reading image files whole, at their own depth, with their metadata; and the photo in one as the models take it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyvips

from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.image import bmp, camera_raw, heif, jpeg, npy, png, vips, webp
from hazecli.files.image.bands import photo_in
from hazecli.files.image.reading import decode_with_vips
from hazecli.files.limits import Admit, check_size, several_frames
from hazecli.files.metadata.colour import profile_fits, space_of
from hazecli.files.picture import ColourTags, Picture, upright
from hazecli.imaging.colour_space import SRGB
from hazecli.imaging.pixels import check_pixels, contiguous, converted


def decode_tiff(path: Path, admit: Admit) -> Picture:
    from hazecli.files.image import tiff  # its libraries are slow to import

    return tiff.decode_tiff(path, admit)


DECODERS: dict[formats.Format, Callable[[Path, Admit], Picture]] = {
    formats.JPEG: jpeg.decode_jpeg,
    formats.PNG: png.decode_png,
    formats.TIFF: decode_tiff,
    formats.WEBP: webp.decode_webp,
    formats.AVIF: heif.decode_avif,
    formats.HEIC: heif.decode_heic,
    formats.BMP: bmp.decode_bmp,
    formats.NPY: npy.decode_npy,
    formats.GIF: lambda path, admit: decode_with_vips(path, formats.GIF, admit),
    formats.CAMERA_RAW: camera_raw.decode_camera_raw,
}


def with_colour_space(picture: Picture) -> Picture:
    """Sets `space` from the tags. Under a profile that is a look-up table, the pixels become sRGB at once."""
    tags, pixels = picture.metadata.colour, picture.pixels
    if tags.icc and not profile_fits(tags.icc, picture.bands.colour if picture.bands else pixels.shape[-1]):
        tags = replace(tags, icc=None)
    if (space := space_of(tags)) is None and pixels.ndim == 3:
        image = vips.tagged(converted(pixels[..., :3], np.uint16), picture.metadata)
        srgb = image.icc_transform("srgb", embedded=True, depth=16, black_point_compensation=True)
        pixels = np.dstack([converted(vips.to_array(srgb), pixels.dtype), pixels[..., 3:]])
        tags = ColourTags(icc=vips.srgb_profile())
        picture.notes.append("converted to sRGB, since its ICC profile is a look-up table")
    return replace(picture, pixels=pixels, metadata=replace(picture.metadata, colour=tags), space=space or SRGB)


def decode(path: Path, admit: Admit = check_size) -> Picture:
    """Raises HazeError, with the cause, for a file that cannot be read whole."""
    format = formats.identify(path)
    if format is formats.HEADERLESS:
        raise HazeError("a headerless frame needs hazecli polar with --raw-size and --pixel-format")
    if format is None:
        raise HazeError(
            "its content is no image format that hazecli reads" if path.stat().st_size else "the file is empty"
        )
    if format.container:
        raise HazeError("it is a video, which only hazecli enhance reads")
    try:
        return with_colour_space(DECODERS[format](path, admit))
    except HazeError, MemoryError:
        raise
    except Exception as error:  # codecs raise all kinds
        detail = error.detail if isinstance(error, pyvips.Error) else str(error)
        cause = "".join(f" ({line.strip()})" for line in detail.strip().splitlines()[:1])
        raise HazeError(f"the {format.name} file is corrupt, cut short or of an unsupported kind{cause}") from error


def own_photo(picture: Picture) -> np.ndarray:
    """An upright view (H, W, C) of the photo, in the file's own colour space. No-data pixels have alpha 0."""
    if picture.pixels.ndim == 4:
        raise several_frames(len(picture.pixels))
    return upright(photo_in(picture.pixels, picture.bands) if picture.bands else picture.pixels, picture.orientation)


def single_page(picture: Picture) -> np.ndarray:
    """The photo (H, W, C), upright and in sRGB: uint16 if its colours were converted, and else of the file's type."""
    photo = own_photo(picture)
    if picture.space is not SRGB:
        check_pixels(photo)
    return contiguous(picture.space.to_srgb(photo))


def read_photo(path: Path, admit: Admit = check_size) -> np.ndarray:
    """`single_page` of the file."""
    return single_page(decode(path, admit))
