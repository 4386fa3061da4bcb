"""From an input's files to a photo or a polarization frame."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.image.decode import decode
from hazecli.files.image.headerless import decode_headerless, spare_bits
from hazecli.files.limits import Admit, check_size
from hazecli.files.picture import Picture
from hazecli.inputs.scan import Input
from hazecli.options import PolarOptions
from hazecli.options.polar import ANGLES
from hazecli.polar.forms import looks_like_frame, read_frame
from hazecli.polar.frame import Frame

NEVER_FRAMES = (formats.CAMERA_RAW, formats.HEIC, formats.GIF)


def load(item: Input, kind: str, options: PolarOptions, admit: Admit = check_size) -> Picture | Frame:
    """`kind` is auto, photo or dofp. A frame is never turned by its EXIF orientation, which would mix up its cell."""
    if item.problem:
        raise HazeError(item.problem)
    headerless = item.format is formats.HEADERLESS or (item.format is None and options.raw_size is not None)

    def read(path: Path) -> Picture:
        return (
            decode_headerless(path, options.raw_size, options.pixel_format, admit)
            if headerless
            else decode(path, admit)
        )

    picture, *others = map(read, item.paths)
    if headerless and options.pixel_format:
        options = replace(options, black_level=options.black_level * 2 ** spare_bits(options.pixel_format))
    if others:
        if any(
            (other.pixels.shape, other.pixels.dtype) != (picture.pixels.shape, picture.pixels.dtype) for other in others
        ):
            raise HazeError("the files of its four angles differ in size or depth")
        return read_frame(np.stack([each.pixels for each in (picture, *others)]), replace(options, order=ANGLES))
    may_be_frame = item.format not in NEVER_FRAMES and not picture.metadata.georeferencing  # bands are no angles
    if kind == "dofp" or (kind == "auto" and may_be_frame and looks_like_frame(picture.pixels)):
        return read_frame(picture.pixels, options)
    return picture


def load_frame(item: Input, options: PolarOptions) -> Frame:
    frame = load(item, "dofp", options)
    assert isinstance(frame, Frame)
    return frame
