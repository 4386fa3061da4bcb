"""The tone curve of the paper's Eq. 5."""

from dataclasses import dataclass

import numpy as np

WHITE_PERCENTILE = 99.9  # in place of the maximum, which one hot pixel or glint would set
DELTA_SHARE = 0.01  # Eq. 5's delta, as a share of the mean
SAMPLES = 250_000


@dataclass(frozen=True)
class ToneCurve:
    world: float  # L_w, the geometric mean
    white: float  # L_wmax

    @classmethod
    def fit(cls, s0: np.ndarray) -> ToneCurve:
        step = max(1, int((s0.size / SAMPLES) ** 0.5))
        sample = s0[::step, ::step].clip(0)
        world = float(np.exp(np.log(sample + max(DELTA_SHARE * sample.mean(), 1e-9)).mean()))
        return cls(world, max(float(np.percentile(sample, WHITE_PERCENTILE)), world))

    def __call__(self, intensity: np.ndarray) -> np.ndarray:
        """L_g: 0 at black and 1 at `white`. NumPy's `log` is four times as fast as its `log1p`."""
        return np.log(1 + intensity.clip(0, np.inf) / self.world) / float(np.log1p(self.white / self.world))

    def gain(self, s0: np.ndarray) -> np.ndarray:
        """The curve as one factor a pixel. Applied to all four angles or colours, it keeps DoLP, AoP and hue."""
        lit = np.maximum(s0, 1e-3 * self.world)
        return self(lit) / lit
