"""Camera RAW files, through the extra `raw`."""

import io
from pathlib import Path

import numpy as np

from hazecli.extras import require
from hazecli.files import formats
from hazecli.files.image import vips
from hazecli.files.limits import Admit
from hazecli.files.metadata import xmp
from hazecli.files.picture import ColourTags, Metadata, Picture, TiffTags
from hazecli.imaging.colorimetry import xyz_of

SRGB_CURVE = (2.4, 12.92)
ANALOG_BALANCE, AS_SHOT_NEUTRAL, AS_SHOT_WHITE_XY = 50727, 50728, 50729
CALIBRATIONS = ((50721, 50723, 50778), (50722, 50724, 50779))  # ColorMatrix, CameraCalibration, CalibrationIlluminant
# The kelvins of EXIF's light sources. The others are kinds of daylight.
TEMPERATURES = {2: 4150, 3: 2850, 10: 6500, 11: 7500, 12: 6400, 13: 5050, 14: 4150, 15: 3525, 16: 2925, 17: 2850}
TEMPERATURES |= {19: 6500, 21: 6500, 22: 7500, 23: 5000, 24: 3200}
DAYLIGHT = 5500
ENTRY_HEAD_BYTES = 8  # a TIFF entry's number, type and count


def rationals(tags: TiffTags, number: int, default: np.ndarray) -> np.ndarray:
    """A tag's values, in rows as long as those of `default`."""
    if number not in tags:
        return default
    numerators, denominators = np.reshape(tags[number]["data"], (-1, 2)).T
    return (numerators / denominators).reshape(-1, *default.shape[1:])


def white_balance(tags: TiffTags) -> list[float] | None:
    """The four channel gains for a DNG that gives its white as a chromaticity, and not as gains; else None.

    As in chapter 6 of the DNG specification, the calibrations are interpolated in inverse colour temperature.
    """
    if AS_SHOT_WHITE_XY not in tags or AS_SHOT_NEUTRAL in tags or CALIBRATIONS[0][0] not in tags:
        return None
    x, y = rationals(tags, AS_SHOT_WHITE_XY, np.zeros(2))
    temperature = np.polyval([449, 3525, 6823.3, 5520.33], (x - 0.3320) / (0.1858 - y))  # McCamy (1992)
    neutrals = {}
    for matrix, calibration, illuminant in (numbers for numbers in CALIBRATIONS if numbers[0] in tags):
        neutral = rationals(tags, matrix, np.eye(3)) @ xyz_of(x, y)
        kelvins = TEMPERATURES.get(tags[illuminant]["data"][0], DAYLIGHT) if illuminant in tags else DAYLIGHT
        neutrals[1 / kelvins] = rationals(tags, calibration, np.eye(len(neutral))) @ neutral
    places = sorted(neutrals)
    neutral = np.array([np.interp(1 / temperature, places, row) for row in np.transpose([neutrals[p] for p in places])])
    gains = (1 / (neutral * rationals(tags, ANALOG_BALANCE, np.ones(len(neutral))))).tolist()
    return gains if len(gains) == 4 else [*gains, gains[1]]


def xmp_and_iptc(path: Path, tags: TiffTags, notes: list[str]) -> tuple[bytes | None, bytes | None]:
    """Without the settings of a RAW converter, which it would apply to the developed picture again."""
    from tifffile import TiffFile

    from hazecli.files.image.tiff_pages import XMP, tag_bytes
    from hazecli.files.metadata.tiff_tags import IPTC

    if tags.keys().isdisjoint((XMP, IPTC)):
        return None, None
    with TiffFile(path) as tiff:
        packet, iptc = (tag_bytes(tiff.pages.first, number) for number in (XMP, IPTC))
    if (kept := packet and xmp.without(packet, xmp.RAW_SETTINGS)) != packet:
        notes.append("its Camera Raw settings were not applied, and were left out")
    return kept, iptc


def decode_camera_raw(path: Path, admit: Admit) -> Picture:
    """Upright 16-bit sRGB with the white balance as shot. White is the sensor's saturation, whatever the scene."""
    from hazecli.files.metadata import tiff_tags

    notes: list[str] = []
    tags, exif = tiff_tags.read_tags(path, notes)
    gains = white_balance(tags)
    with io.BytesIO(path.read_bytes()) as file, require("rawpy", "raw", "camera RAW").RawPy() as raw:
        if gains:  # LibRaw would fold the chromaticity into its colour matrix, so the tag's number is erased
            file.seek(tags[AS_SHOT_WHITE_XY]["datapos"] - ENTRY_HEAD_BYTES)
            file.write(b"\xff\xff")
            file.seek(0)
        raw.open_buffer(file)
        admit(raw.sizes.width, raw.sizes.height)
        exposure = {"no_auto_bright": True, "adjust_maximum_thr": 0}
        pixels = raw.postprocess(use_camera_wb=not gains, user_wb=gains, output_bps=16, gamma=SRGB_CURVE, **exposure)
    metadata = Metadata(ColourTags(icc=vips.srgb_profile()), exif, *xmp_and_iptc(path, tags, notes))
    return Picture(np.atleast_3d(pixels), formats.CAMERA_RAW, metadata, notes=notes)
