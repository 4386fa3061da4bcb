"""Fog on Stokes planes, by the paper's Algorithm 1."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hazecli.training.polar.depth import smooth_distance
from hazecli.training.randoms import chance, log_uniform, smooth_field

LAYERS = 4
BRIGHTNESS = (0.55, 1.4)  # of the airlight, over the scene's highlights
AIRLIGHT_DOLP = (0.02, 0.47)
EVEN_DEPTH, VARIED_DEPTH = (0.5, 2.0), (0.7, 3.0)  # optical depth of the farthest object: with nothing near, and else
SKY_DEPTH = (3.5, 6.0)
DEPOLARIZATION, ALPHA = (0.0, 0.5), (0.85, 1.1)  # as in Fog
MOST_GLOW = 0.5  # change of the airlight's brightness across a frame, over its mean
DRIFTING, DRIFT = 0.4, 0.25  # share of fogs whose polarization changes across the frame, and by how much of itself


@dataclass(frozen=True)
class Fog:
    airlight: np.ndarray  # S_A, the Stokes vector of the night sky's light: (3,)
    beta: float  # scattering coefficient, per unit of distance
    depolarization: float  # how fast M lowers S1 and S2, relative to beta
    alpha_airlight: float = 1.0  # the share of scattered sky light that heads for the camera
    alpha_transmitted: float = 1.0  # the share of the scene's light that takes part in scattering


def scattering(distance: np.ndarray, fog: Fog) -> tuple[np.ndarray, np.ndarray]:
    """The share of a scene's Stokes planes that passes the fog, and the airlight that is added to it.

    The light is carried through layers. Each has the Mueller matrix diag(1, d, d) of a partial depolarizer.
    A layer attenuates and depolarizes what enters it, scene and earlier airlight alike, and adds airlight of its own.
    """
    thickness = fog.beta * distance / LAYERS
    passing = np.exp(-fog.alpha_transmitted * thickness)
    kept = np.exp(-fog.depolarization * thickness)
    mueller = np.stack([passing, passing * kept, passing * kept])
    added = fog.alpha_airlight * (1 - np.exp(-thickness)) * fog.airlight[:, None, None]
    passed, airlight = mueller, added
    for _ in range(LAYERS - 1):
        passed, airlight = mueller * passed, mueller * airlight + added
    return passed, airlight


def highlights(stokes: np.ndarray) -> float:
    """About the 95th percentile of S0."""
    sample = np.sort(stokes[0, ::4, ::4], None)
    return max(float(sample[int(0.95 * len(sample))]), 1e-9)


def random_scattering(
    stokes: np.ndarray, distance: np.ndarray, rng: Generator, sky: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """The `scattering` of a random fog. `distance` is (H, W) up to 1, and `sky` is 1 where no object is."""
    degree, doubled = np.interp(rng.random() ** 1.2, (0, 1), AIRLIGHT_DOLP), rng.uniform(0, 2 * np.pi)
    vector = np.array([1, degree * np.cos(doubled), degree * np.sin(doubled)], np.float32)
    vector *= highlights(stokes) * log_uniform(rng, *BRIGHTNESS)
    beta = rng.uniform(*(EVEN_DEPTH if distance.min() > 0.5 else VARIED_DEPTH))
    fog = Fog(vector, beta, rng.uniform(*DEPOLARIZATION), rng.uniform(*ALPHA), rng.uniform(*ALPHA))
    passed, airlight = scattering(
        (distance + sky * (rng.uniform(*SKY_DEPTH) / beta - distance)).astype(np.float32), fog
    )
    airlight *= 1 + MOST_GLOW * rng.random() ** 2 * (smooth_field(rng, distance.shape, int(rng.integers(2, 4))) - 0.5)
    if chance(rng, DRIFTING):
        for plane in airlight[1:]:
            plane += airlight[0] * float(degree * DRIFT) * (smooth_field(rng, distance.shape, 2) - 0.5)
    return passed, airlight


def random_fog(stokes: np.ndarray, rng: Generator) -> np.ndarray:
    """Stokes planes in a random fog over uneven or receding ground."""
    passed, airlight = random_scattering(stokes, smooth_distance(rng, stokes.shape[1:]), rng)
    return stokes * passed + airlight
