"""What restoring a polarization frame gives."""

from dataclasses import dataclass

import numpy as np

from hazecli.polar.stokes import to_angles


@dataclass(frozen=True)
class PolarResult:
    """All at the sensor's full size. S0, the angles and the picture have a last axis of RGB for a colour sensor."""

    s0: np.ndarray  # float32 (I0 + I45 + I90 + I135) / 2, with I a fraction of the input's full scale
    dolp: np.ndarray  # float32, 0 to 1
    aop: np.ndarray  # float32 radians, in [0, pi)
    picture: np.ndarray  # uint16: S0 under the tone curve of Eq. 5, white-balanced for a colour mosaic
    description: str  # the input's form, sensor and layout, as found or assumed
    dehazed: bool  # false with `dehaze` off, or when no fog was found
    valid: np.ndarray  # bool: false where a pixel was saturated or too dark to be trusted

    @property
    def grey_s0(self) -> np.ndarray:
        return self.s0 if self.s0.ndim == 2 else self.s0.mean(-1)

    @property
    def s1(self) -> np.ndarray:
        """float32 (H, W): I0 - I90 in S0's units; the mean of the three for a colour sensor."""
        return self.grey_s0 * self.dolp * np.cos(2 * self.aop)

    @property
    def s2(self) -> np.ndarray:
        """I45 - I135, as `s1`."""
        return self.grey_s0 * self.dolp * np.sin(2 * self.aop)

    @property
    def angles(self) -> np.ndarray:
        """float32 (4, H, W[, 3]): I0, I45, I90 and I135, by Malus's law."""
        ratios = [np.ones_like(self.dolp), self.dolp * np.cos(2 * self.aop), self.dolp * np.sin(2 * self.aop)]
        shares = to_angles(np.stack(ratios))
        return self.s0 * (shares if self.s0.ndim == 2 else shares[..., None])
