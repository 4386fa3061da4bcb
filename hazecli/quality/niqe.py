"""NIQE (Mittal, Soundararajan and Bovik, 2013), as LIVE's MATLAB release computes it. Lower is more natural."""

import json
import math
from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from hazecli.imaging.channels import colour_of
from hazecli.imaging.pixels import white_level
from hazecli.quality.undefined import UndefinedScoreError
from hazecli.runtime.tiles import in_parallel

BLOCK = 96
GREY = np.array([[0.298936021293775, 0.587043074451121, 0.114020904255103]])  # MATLAB's rgb2gray
GAUSSIAN = cv2.getGaussianKernel(7, 7 / 6)
HALVING = np.array([-3, -9, 29, 111, 111, 29, -9, -3]) / 256  # MATLAB's antialiased bicubic imresize by 0.5
NEIGHBOURS = ((0, 1), (1, 0), (1, 1), (1, -1))
FLAT = 1e-11  # on flat ground MATLAB's filter leaves a tiny positive difference, which counts among the positive ones
MARGIN = 10  # rows that the two filters reach, at full size


@cache
def pristine() -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of the 36 features of natural images; see NIQE-NOTICE.txt."""
    model = json.loads((files("hazecli.quality") / "niqe_model.json").read_bytes())
    return np.array(model["mean"]), np.array(model["covariance"])


@cache
def shape_table() -> np.ndarray:
    """Rows of: the shapes of a generalized Gaussian, their moment ratios, and two factors of their scale."""
    shapes = np.arange(200, 10_001) / 1000
    first, second, third = (np.array([math.gamma(n / shape) for shape in shapes.tolist()]) for n in (1, 2, 3))
    return np.stack([shapes, second**2 / (first * third), np.sqrt(first / third), second / first])


def fit_aggd(values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Shape, mean, left scale and right scale of an asymmetric generalized Gaussian for each row."""
    negative, positive = np.minimum(values, 0), np.maximum(values, 0)
    energies = [np.vecdot(side, side) for side in (negative, positive)]
    counts = [np.bitwise_count(np.packbits(side, 1)).sum(1) for side in (values < 0, values > 0)]
    ones = np.ones(values.shape[1], values.dtype)
    with np.errstate(all="ignore"):  # a flat block has no fit, and becomes NaN
        left, right = (np.sqrt(energy / count) for energy, count in zip(energies, counts, strict=True))
        skew = left / right
        ratio = np.square(np.vecdot(positive, ones) - np.vecdot(negative, ones)) / (len(ones) * sum(energies))
        ratio = ratio * (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    shapes, ratios, scale, shift = shape_table()
    nearest = np.where(np.isnan(ratio), 0, np.searchsorted((ratios[1:] + ratios[:-1]) / 2, ratio))
    left, right = left * scale[nearest], right * scale[nearest]
    return shapes[nearest], (right - left) * shift[nearest], left, right


def block_features(grey: np.ndarray, top: int, side: int) -> list[np.ndarray]:
    """18 features of each block in the row of blocks that starts at `top`."""

    def blurred(plane: np.ndarray) -> np.ndarray:
        return cv2.sepFilter2D(plane, -1, GAUSSIAN, GAUSSIAN, borderType=cv2.BORDER_REPLICATE)[top : top + side]

    mean = blurred(grey)  # in float64: the variance is a small difference of large numbers
    deviation = cv2.sqrt(np.abs(blurred(grey * grey) - mean * mean).astype(np.float32))
    normalized = (grey[top : top + side] - mean + FLAT).astype(np.float32) / (deviation + 1)
    blocks = np.ascontiguousarray(normalized.reshape(side, -1, side).swapaxes(0, 1))
    shape, _, left, right = fit_aggd(blocks.reshape(len(blocks), -1))
    features = [shape, (left + right) / 2]
    for shift in NEIGHBOURS:
        features += fit_aggd((blocks * np.roll(blocks, shift, (1, 2))).reshape(len(blocks), -1))
    return features


def grey_levels(image: np.ndarray) -> np.ndarray:
    """0 to 255, rounded to whole levels as the model's 8-bit training images were."""
    colour = colour_of(image).astype(np.float64)
    grey = cv2.transform(colour, GREY) if colour.shape[2] == 3 else colour[..., 0]
    return np.rint(grey * (255 / white_level(image.dtype)))


def niqe(image: np.ndarray) -> float:
    """Of an (H, W, C) image of any depth. Memory does not grow with its height."""
    rows, columns = (size // BLOCK for size in image.shape[:2])
    if rows * columns < 2:
        raise UndefinedScoreError(f"too small: NIQE needs two blocks of {BLOCK}x{BLOCK} pixels")
    image, features = image[: rows * BLOCK, : columns * BLOCK], np.empty((rows, columns, 36))

    def work(row: int) -> None:
        top = min(row * BLOCK, MARGIN)
        grey = grey_levels(image[row * BLOCK - top : (row + 1) * BLOCK + MARGIN])
        half = cv2.sepFilter2D(grey, -1, HALVING, HALVING, anchor=(3, 3), borderType=cv2.BORDER_REFLECT)[::2, ::2]
        both = block_features(grey, top, BLOCK) + block_features(np.ascontiguousarray(half), top // 2, BLOCK // 2)
        features[row] = np.stack(both, 1)

    in_parallel(work, range(rows))
    blocks = features.reshape(-1, 36)
    whole = blocks[~np.isnan(blocks).any(1)]
    if len(whole) < 2:
        raise UndefinedScoreError("flat: NIQE needs two blocks with texture")
    mean, covariance = pristine()
    difference = mean - np.nanmean(blocks, 0)
    return float(np.sqrt(difference @ np.linalg.pinv((covariance + np.cov(whole.T)) / 2, hermitian=True) @ difference))
