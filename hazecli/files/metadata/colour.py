"""From a file's colour tags to a colour space, and which of those tags another format can hold."""

import struct
from functools import lru_cache

import numpy as np

from hazecli.files import formats
from hazecli.files.image import vips
from hazecli.files.picture import ColourTags
from hazecli.imaging.colorimetry import BT709, XYZ_TO_SRGB, power_law, rgb_to_xyz, srgb_to_linear
from hazecli.imaging.colour_space import SRGB, ColourSpace, colour_space, from_cicp

RAMP = np.linspace(0, 1, 772)  # whole 16-bit values, with every 8-bit one near a sample
MIXTURES = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1], [0.5, 0.2, 0.2], [0.2, 0.5, 0.2], [0.2, 0.2, 0.5]])
MOST_MATRIX_ERROR = 0.01  # of white, with which curves and a matrix still stand for a profile
SRGB_GAMMAS = range(45_000, 46_000)  # in gAMA's units; writers mean sRGB by 1/2.2


def profile_fits(icc: bytes, channels: int) -> bool:
    """Whether the profile is for pixels of this kind. Viewers ignore one that is not."""
    return icc[16:20] == (b"RGB " if channels >= 3 else b"GRAY") and icc[36:40] == b"acsp"


def cicp_in_profile(icc: bytes) -> bytes | None:
    """The four code points of the tag by which ICC 4.4 marks PQ and HLG."""
    for entry in range(132, min(132 + 12 * int.from_bytes(icc[128:132]), len(icc)), 12):
        if icc.startswith(b"cicp", entry):
            start = int.from_bytes(icc[entry + 4 : entry + 8]) + 8
            return icc[start : start + 4] if start + 4 <= len(icc) else None
    return None


def measured(icc: bytes, signals: np.ndarray, connection: str) -> np.ndarray:
    """XYZ (N, 3) that Little CMS gives for signals (N, C). Through Lab it is finer in shadows, but clips the gamut."""
    image = vips.from_array(np.rint(signals[None] * 65535).astype(np.uint16))
    vips.set_blob(image, "icc-profile-data", icc)
    imported = image.icc_import(embedded=True, pcs=connection, intent="relative", black_point_compensation=True)
    return vips.to_array(imported.colourspace("xyz"))[0].astype(float) / 100


@lru_cache(16)
def profile_space(icc: bytes) -> ColourSpace | None:
    """The curves and matrix that a profile amounts to; None for a look-up table that no matrix describes."""
    if code_points := cicp_in_profile(icc):
        return from_cicp(code_points[0], code_points[1], bool(code_points[3]))
    channels = 3 if profile_fits(icc, 3) else 1
    to_xyz = measured(icc, np.eye(3), "xyz").T if channels == 3 else rgb_to_xyz(BT709)
    if abs(np.linalg.det(to_xyz)) < 1e-3:
        return None
    curves = np.linalg.solve(to_xyz, measured(icc, RAMP[:, None].repeat(channels, 1), "lab").T)
    to_xyz = np.linalg.solve(XYZ_TO_SRGB, (matrix := XYZ_TO_SRGB @ to_xyz) / matrix.sum(1, keepdims=True))  # grey stays
    curves = np.maximum.accumulate((curves / curves[:, -1:]).clip(0), 1)
    if np.allclose(curves, curves[1], rtol=0.005, atol=1e-5):
        curves = curves[[1, 1, 1]]

    def transfer(signal: np.ndarray) -> np.ndarray:
        return np.stack([np.interp(signal, RAMP, curve) for curve in curves], -1)

    if channels == 3:
        light = np.array([np.diagonal(transfer(mixture)) for mixture in MIXTURES])
        if not np.allclose(light @ to_xyz.T, measured(icc, MIXTURES, "xyz"), atol=MOST_MATRIX_ERROR):
            return None
    return colour_space(transfer, to_xyz)


def png_space(chunks: dict[bytes, bytes]) -> ColourSpace:
    if b"sRGB" in chunks:
        return SRGB
    gamma, points = int.from_bytes(chunks.get(b"gAMA", b"")[:4]), chunks.get(b"cHRM", b"")
    transfer = power_law(100_000 / gamma) if gamma and gamma not in SRGB_GAMMAS else srgb_to_linear
    chromaticities = tuple(x / 100_000 for x in struct.unpack(">8I", points)) if len(points) == 32 else BT709
    red, green, blue = np.reshape(chromaticities[2:], (3, 2))
    is_triangle = chromaticities[1] > 0 and abs(np.linalg.det([green - red, blue - red])) > 1e-3
    return colour_space(transfer, rgb_to_xyz(chromaticities if is_triangle else BT709))


def space_of(tags: ColourTags) -> ColourSpace | None:
    """None if only the profile's own look-up table can convert the colours."""
    if tags.cicp:
        return from_cicp(*tags.cicp)
    if tags.icc:
        return profile_space(tags.icc)
    return png_space(dict(tags.png_chunks)) if tags.png_chunks else SRGB


def tags_in(format: formats.Format, tags: ColourTags, channels: int) -> ColourTags | None:
    """The tags as another format stores them; None if it cannot hold the one that decides."""
    if tags.cicp:
        return ColourTags(tags.cicp) if "CICP" in format.metadata and tags.cicp[2] else None
    if tags.icc and "ICC" in format.metadata and (channels >= 3 or format not in (formats.WEBP, formats.AVIF)):
        return ColourTags(icc=tags.icc)  # those two store grey as RGB
    return None
