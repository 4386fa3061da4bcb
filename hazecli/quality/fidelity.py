"""PSNR and SSIM against a reference, over the RGB channels as in the papers. Images are (H, W, C) of any depth."""

import math

import cv2
import numpy as np

from hazecli.imaging.channels import colour_of
from hazecli.imaging.pixels import STRIP, to_planes
from hazecli.quality.undefined import UndefinedScoreError
from hazecli.runtime.tiles import spans

WINDOW, SIGMA = 11, 1.5
C1, C2 = 0.01**2, 0.03**2


def paired_planes(image: np.ndarray, reference: np.ndarray, rows: slice) -> tuple[np.ndarray, ...]:
    """A grey image is compared with each channel of a colour one."""
    return np.broadcast_arrays(to_planes(colour_of(image[rows])), to_planes(colour_of(reference[rows])))


def psnr(image: np.ndarray, reference: np.ndarray) -> float:
    total = 0.0
    for rows in spans(0, len(image), STRIP):
        ours, theirs = paired_planes(image, reference, rows)
        total += float(np.square(ours - theirs).mean(dtype=np.float64)) * (rows.stop - rows.start)
    if total / len(image) < 1e-14:  # float32's rounding
        raise UndefinedScoreError("infinite: the image equals its reference")
    return -10 * math.log10(total / len(image))


def similarity(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """SSIM at each place of two planes where the whole window fits."""

    def mean(plane: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(plane, (WINDOW, WINDOW), SIGMA)[
            WINDOW // 2 : -(WINDOW // 2), WINDOW // 2 : -(WINDOW // 2)
        ]

    mean_x, mean_y = mean(x), mean(y)
    product, squares = mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
    return (
        (2 * product + C1)
        * (2 * (mean(x * y) - product) + C2)
        / ((squares + C1) * (mean(x * x + y * y) - squares + C2))
    )


def ssim(image: np.ndarray, reference: np.ndarray) -> float:
    """Wang et al. (2004): an 11x11 Gaussian window, and the mean over the channels."""
    if min(image.shape[:2]) < WINDOW:
        raise UndefinedScoreError(f"too small: SSIM needs {WINDOW}x{WINDOW} pixels")
    height, total = len(image) - WINDOW + 1, 0.0
    for rows in spans(0, height, 2 * STRIP):
        planes = zip(*paired_planes(image, reference, slice(rows.start, rows.stop + WINDOW - 1)), strict=True)
        total += np.mean([similarity(x, y).mean(dtype=np.float64) for x, y in planes]) * (rows.stop - rows.start)
    return float(total / height)
