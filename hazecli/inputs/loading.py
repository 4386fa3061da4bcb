"""From an input's files to a photo or a polarization frame."""

from hazecli.files import formats
from hazecli.files.limits import Admit, check_size
from hazecli.files.picture import Picture
from hazecli.inputs.calibration import load_calibration
from hazecli.inputs.pictures import read_picture
from hazecli.inputs.scan import Input
from hazecli.options import PolarOptions
from hazecli.polar.forms import looks_like_frame, read_frame
from hazecli.polar.frame import Frame

NEVER_FRAMES = (formats.CAMERA_RAW, formats.HEIC, formats.GIF)


def load(item: Input, kind: str, options: PolarOptions, admit: Admit = check_size) -> Picture | Frame:
    """`kind` is auto, photo or dofp. A frame is never turned by its EXIF orientation, which would mix up its cell."""
    picture, applied = read_picture(item, options, admit)
    may_be_frame = item.format not in NEVER_FRAMES and not picture.metadata.georeferencing  # bands are no angles
    if kind == "dofp" or len(item.paths) > 1 or (kind == "auto" and may_be_frame and looks_like_frame(picture.pixels)):
        (calibration := load_calibration(options)).check_scale(picture.pixels, picture.bits)
        return read_frame(picture.pixels, applied, calibration)
    return picture


def load_frame(item: Input, options: PolarOptions) -> Frame:
    frame = load(item, "dofp", options)
    assert isinstance(frame, Frame)
    return frame
