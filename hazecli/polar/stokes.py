"""Linear Stokes parameters. Planes are (3, H, W): S0, S1, S2. Angle planes are (4, H, W): 0, 45, 90, 135."""

import numpy as np


def from_angles(angles: np.ndarray) -> np.ndarray:
    i0, i45, i90, i135 = angles
    return np.stack([(i0 + i45 + i90 + i135) / 2, i0 - i90, i45 - i135])


def to_angles(stokes: np.ndarray) -> np.ndarray:
    """Malus's law: I = (S0 + S1 cos 2a + S2 sin 2a) / 2."""
    s0, s1, s2 = stokes
    return np.stack([s0 + s1, s0 + s2, s0 - s1, s0 - s2]) / 2


def degree(stokes: np.ndarray) -> np.ndarray:
    """DoLP, from 0 to 1; 0 where there is no light."""
    length = np.sqrt(np.square(stokes[1]) + np.square(stokes[2]))  # cv2.magnitude's last bit depends on the address
    return np.minimum(np.divide(length, stokes[0], out=np.zeros_like(length), where=stokes[0] > 0), 1)


def angle(stokes: np.ndarray) -> np.ndarray:
    """AoP in radians, in [0, pi)."""
    half = np.arctan2(stokes[2], stokes[1]) / 2
    half += (half < 0) * np.float32(np.pi)
    half[half >= np.float32(np.pi)] = 0  # a tiny negative angle rounds up to pi
    return half
