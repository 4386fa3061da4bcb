"""The errors of a polarization map against a reference. Maps are float (H, W, C), in the units that `polar` writes."""

import numpy as np

from hazecli.imaging.pixels import check_pixels
from hazecli.quality import fidelity
from hazecli.quality.scores import Scores, check_same_size
from hazecli.quality.undefined import UndefinedScoreError

RANGES = {"s0": 2.0, "s1": 2.0, "s2": 2.0, "angles": 1.0, "dolp": 1.0, "aop": np.pi / 2}  # the largest possible error
MAP_SCORES = {kind: ["psnr", "ssim", "mae"] for kind in RANGES}
MAP_SCORES["aop"] = ["psnr", "ssim", "aop_error", "aop_error_weighted"]


def angle_between(aop: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Radians from 0 to pi/2. An angle of polarization repeats after pi."""
    return np.abs((aop - reference + np.pi / 2) % np.pi - np.pi / 2)


def on_circle(aop: np.ndarray) -> np.ndarray:
    """The cosine and sine of twice the angle, from 0 to 1, as channels."""
    return np.dstack([np.cos(2 * aop), np.sin(2 * aop)]) / 2 + 0.5


def as_plane(values: np.ndarray) -> np.ndarray:
    return values.reshape(len(values), -1, 1)


def mean_ssim(values: np.ndarray, reference: np.ndarray) -> float:
    """Over any number of channels, none of which is alpha."""
    return float(np.mean([fidelity.ssim(values[..., [c]], reference[..., [c]]) for c in range(values.shape[2])]))


def weighted_degrees(error: np.ndarray, dolp: np.ndarray | None) -> float:
    if dolp is None or dolp.shape != error.shape or not dolp.sum() > 0:
        raise UndefinedScoreError("it needs the reference's DoLP map, with some polarization, beside its AoP map")
    return float(np.degrees(np.average(error, weights=dolp)))


def score_map(kind: str, values: np.ndarray, reference: np.ndarray, true_dolp: np.ndarray | None = None) -> Scores:
    """PSNR and SSIM on the scale of RANGES[kind], and the mean absolute error.

    For AoP that is in degrees on the circle: once over all pixels, and once weighted by `true_dolp`, since unpolarized
    light has no angle.
    """
    for each in (values, reference):
        check_pixels(each)
    check_same_size(values, reference, axes=3)
    scores, scale = Scores(), RANGES[kind]
    error = angle_between(values, reference) if kind == "aop" else np.abs(values - reference)
    scores.add("psnr", fidelity.psnr, as_plane(error / scale), as_plane(np.zeros_like(error)))
    scores.add("ssim", mean_ssim, *(on_circle(x) if kind == "aop" else x / scale for x in (values, reference)))
    if kind == "aop":
        scores.values["aop_error"] = float(np.degrees(error.mean(dtype=np.float64)))
        scores.add("aop_error_weighted", lambda error: weighted_degrees(error, true_dolp), error)
    else:
        scores.values["mae"] = float(error.mean(dtype=np.float64))
    return scores
