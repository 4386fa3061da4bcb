"""What a caller can choose. No numerical library is imported here, so the command line can use the defaults."""

from hazecli.options.checks import one_of, parse_size
from hazecli.options.photo import PhotoOptions, SaveOptions
from hazecli.options.polar import PolarOptions
from hazecli.options.run import MAX_MEGAPIXELS, BatchOptions, Hardware
from hazecli.options.video import VideoOptions

__all__ = [
    "MAX_MEGAPIXELS",
    "BatchOptions",
    "Hardware",
    "PhotoOptions",
    "PolarOptions",
    "SaveOptions",
    "VideoOptions",
    "one_of",
    "parse_size",
]
