"""The transfer functions and primaries of ITU-T H.273, which cICP, nclx and video tags name by number.

A transfer function here takes signal values from 0 to 1 to linear light, with diffuse white at 1.
"""

from collections.abc import Callable

import numpy as np

Transfer = Callable[[np.ndarray], np.ndarray]
Chromaticities = tuple[float, ...]  # x and y of white, red, green and blue

HDR_WHITE_NITS, HLG_WHITE_SIGNAL = 203, 0.75  # diffuse white, after ITU-R BT.2408
HLG_SYSTEM_GAMMA = 1.2  # of BT.2100's reference display of 1000 nits
PQ, HLG = 16, 18
D65, ILLUMINANT_C = (0.3127, 0.3290), (0.310, 0.316)
BT709: Chromaticities = (*D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
P3_PRIMARIES = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def srgb_to_linear(signal: np.ndarray) -> np.ndarray:
    """IEC 61966-2-1."""
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def pq_to_linear(signal: np.ndarray) -> np.ndarray:
    """The EOTF of BT.2100, table 4."""
    power = signal ** (32 / 2523)
    ratio = np.maximum(power - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * power)
    return ratio ** (16384 / 2610) * 10_000 / HDR_WHITE_NITS


def hlg_to_linear(signal: np.ndarray) -> np.ndarray:
    """The inverse OETF of BT.2100, table 5. It gives scene light, to which a display applies HLG_SYSTEM_GAMMA."""

    def scene(signal: np.ndarray) -> np.ndarray:
        return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)

    return scene(signal) / scene(np.array(HLG_WHITE_SIGNAL))


def power_law(gamma: float) -> Transfer:
    return lambda signal: signal**gamma


# The curves and primaries of ordinary video (BT.601, BT.709, BT.2020's SDR curve) are absent: they count as sRGB's.
TRANSFERS: dict[int, Transfer] = {
    4: power_law(2.2),
    5: power_law(2.8),
    8: power_law(1),
    PQ: pq_to_linear,
    17: lambda signal: signal**2.6 * 52.37 / 48,  # SMPTE ST 428-1
    HLG: hlg_to_linear,
}
PRIMARIES: dict[int, Chromaticities] = {
    4: (*ILLUMINANT_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),  # NTSC of 1953
    8: (*ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),  # film
    9: (*D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),  # BT.2020
    11: (0.314, 0.351, *P3_PRIMARIES),  # DCI-P3
    12: (*D65, *P3_PRIMARIES),  # Display P3
}


def xyz_of(x: float, y: float) -> np.ndarray:
    """The tristimulus values of a chromaticity, at a luminance of 1."""
    return np.array([x, y, 1 - x - y]) / y


def rgb_to_xyz(chromaticities: Chromaticities) -> np.ndarray:
    """The (3, 3) matrix from linear RGB to XYZ, with the white adapted to D65 by Bradford's transform."""
    x, y = np.reshape(chromaticities[2:], (3, 2)).T
    primaries, white = np.array([x, y, 1 - x - y]), xyz_of(*chromaticities[:2])
    adaptation = np.linalg.inv(BRADFORD) @ np.diag((BRADFORD @ xyz_of(*D65)) / (BRADFORD @ white)) @ BRADFORD
    return adaptation @ (primaries * np.linalg.solve(primaries, white))


XYZ_TO_SRGB = np.linalg.inv(rgb_to_xyz(BT709))
LUMINANCE = rgb_to_xyz(BT709)[1]  # the weights of linear sRGB's channels
