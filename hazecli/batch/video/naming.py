"""The names and formats of a video's outputs."""

import re
from pathlib import PurePath

from hazecli.errors import UsageError
from hazecli.files import formats
from hazecli.files.formats import Format
from hazecli.options import BatchOptions
from hazecli.options.polar import OUTPUT_ENDINGS

FORMATS = {  # by suffix; the first of each format is its usual one
    ".mp4": formats.MP4,
    ".m4v": formats.MP4,
    ".mov": formats.QUICKTIME,
    ".mkv": formats.MATROSKA,
    ".webm": formats.WEBM,
    ".avi": formats.AVI,
    ".ts": formats.TRANSPORT_STREAM,
    ".mts": formats.TRANSPORT_STREAM,
    ".m2ts": formats.TRANSPORT_STREAM,
    ".y4m": formats.Y4M,
}


def format_of_name(name: str) -> Format:
    if not (format := FORMATS.get(PurePath(name).suffix.lower())):
        raise UsageError(f"{name} is no name for a video: end it in one of {', '.join(FORMATS)}")
    return format


def suffix_of(format: Format) -> str:
    return next(suffix for suffix, each in FORMATS.items() if each is format)


def mosaic_endings(options: BatchOptions) -> list[str]:
    """The pictures become videos, whose endings have no suffix."""
    return [re.sub(r"\.(png|jpg)$", "", OUTPUT_ENDINGS[name]) for name in options.polar.outputs]


def output_names(name: str, endings: list[str]) -> list[str]:
    """An ending without a suffix is a video's: clip.mkv, clip_s0.tif and clip_preview.mkv for the `name` clip.mkv."""
    suffix = PurePath(name).suffix
    return [name.removesuffix(suffix) + ending + suffix * ("." not in ending) for ending in endings]
