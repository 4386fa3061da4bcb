"""Linear Stokes parameters. Planes are (3, H, W): S0, S1, S2. Angle planes are (4, H, W): 0, 45, 90, 135."""

import numpy as np

# The polynomial P, from its highest power, of a least-squares fit: arctan t = t (pi / 4 + (1 - t^2) P(t^2))
ARCTANGENT = (-0.00653542, 0.02620122, -0.05237624, 0.07935239, -0.11855605, 0.21459725)
TINY = 1e-37  # keeps a quotient of float32 zeros at 0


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
    return np.divide(length, stokes[0], out=np.zeros_like(length), where=stokes[0] > 0).clip(0, 1)


def arctangent(t: np.ndarray) -> np.ndarray:
    """For `t` from -1 to 1, within 4e-7, and exact at both ends. Most CPUs take NumPy's own one value at a time."""
    square = t * t
    result = np.full_like(t, ARCTANGENT[0])
    for coefficient in ARCTANGENT[1:]:
        result *= square
        result += coefficient
    result *= 1 - square
    result += np.pi / 4
    result *= t
    return result


def angle(stokes: np.ndarray) -> np.ndarray:
    """AoP in radians, in [0, pi): atan2(S2, S1) / 2, within 1e-6. It is 0 where there is no polarization."""
    s1, s2 = stokes[1:]
    height = np.abs(s2)
    share = height / (np.abs(s1) + height + TINY)
    from_axis = np.pi / 4 - arctangent(2 * share - 1)  # of (S1, S2), from the axis of S2
    half = np.pi / 2 - np.copysign(np.pi / 4 + np.copysign(from_axis / 2, s1), s2)
    half[half >= np.pi] = 0  # a tiny negative angle rounds up to pi
    return half
