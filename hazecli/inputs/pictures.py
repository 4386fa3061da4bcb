"""Decoding an input's files: one with a header, a headerless one, or the four angles of a frame."""

from dataclasses import replace

import numpy as np

from hazecli.errors import HazeError
from hazecli.files import formats
from hazecli.files.image.decode import decode
from hazecli.files.image.headerless import decode_headerless
from hazecli.files.limits import Admit, check_size
from hazecli.files.picture import Picture
from hazecli.inputs.scan import Input
from hazecli.options import PolarOptions
from hazecli.options.polar import ANGLES


def read_picture(item: Input, options: PolarOptions, admit: Admit = check_size) -> tuple[Picture, PolarOptions]:
    """The picture, with four files as four pages, and the options as they apply to its pixels."""
    if item.problem:
        raise HazeError(item.problem)
    if item.format is formats.HEADERLESS or (item.format is None and options.raw_size is not None):
        pictures = [decode_headerless(path, options.raw_size, options.pixel_format, admit) for path in item.paths]
    else:
        pictures = [decode(path, admit) for path in item.paths]
    if bits := pictures[0].bits:  # its values were shifted up
        options = replace(options, black_level=options.black_level * 2 ** (-bits % 8))
    if len(pictures) == 1:
        return pictures[0], options
    if len({(each.pixels.shape, each.pixels.dtype) for each in pictures}) > 1:
        raise HazeError("the files of its four angles differ in size or depth")
    return replace(pictures[0], pixels=np.stack([each.pixels for each in pictures])), replace(options, order=ANGLES)
