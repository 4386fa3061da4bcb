"""A sensor's dark level and the gain of each pixel, from dark and flat frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from hazecli.errors import HazeError, UsageError
from hazecli.imaging.pixels import check_pixels, native_array, white_level
from hazecli.options import PolarOptions
from hazecli.polar.colour import cell_channels
from hazecli.polar.defects import saturated
from hazecli.polar.detect import is_colour
from hazecli.polar.images import as_images
from hazecli.polar.scale import Scale, check_dark_scale

Frames = np.ndarray | Iterable[np.ndarray]
LEAST_RESPONSE = 0.05  # of a pixel in the flat frame, over the mean; a weaker one is dead, and is left to be mended
MOST_UNUSABLE = 0.05  # share of a flat frame that may be saturated, and that may be dead


def spelled_shape(images: np.ndarray) -> str:
    *pages, height, width, channels = images.shape
    return f"{width}x{height}" + f" in {channels} channels" * (channels > 1) + " on four pages" * len(pages)


def mean_frame(frames: Iterable[np.ndarray], name: str) -> np.ndarray:
    """float32 fractions of full scale, in the shape that `as_images` gives. One frame is in memory at a time."""
    total, count = np.zeros(()), 0
    for frame in map(as_images, map(native_array, frames)):
        check_pixels(frame)
        if count and frame.shape != total.shape:
            raise UsageError(f"the {name} frames differ in size: {spelled_shape(total)} and {spelled_shape(frame)}")
        total, count = total + frame / white_level(frame.dtype), count + 1
    if not count:
        raise UsageError(f"there is no {name} frame")
    return (total / count).astype(np.float32)


def colour_means(flat: np.ndarray, sensor: str) -> np.ndarray:
    """The mean of each pixel's own colour, so that a flat frame's light does not change the colours."""
    if flat.shape[-1] == 3:
        return flat.reshape(-1, 3).mean(0, dtype=np.float64)
    if flat.shape[2:] == (1,) and (is_colour(flat[..., 0]) if sensor == "auto" else sensor == "colour"):
        height, width = flat.shape[:2]
        channels = cell_channels(height // 2 + 1, width // 2 + 1).repeat(2, 0).repeat(2, 1)[:height, :width, None]
        return np.array([flat[channels == n].mean(dtype=np.float64) for n in range(3)])[channels]
    return np.asarray(flat.mean(dtype=np.float64))


@dataclass(frozen=True)
class Calibration:
    """Both are float32 in the shape that `as_images` gives for a frame."""

    dark: np.ndarray | None = None  # fractions of full scale
    gain: np.ndarray | None = None  # factors around 1
    dark_scale: Scale | None = None

    @classmethod
    def of(cls, darks: Frames | None, flats: Frames | None, options: PolarOptions) -> Calibration:
        """From frames taken with no light, and of even, unpolarized light. An array is one frame."""
        darks, flats = ([frames] if isinstance(frames, np.ndarray) else frames for frames in (darks, flats))
        if darks is not None and options.black_level:
            raise UsageError("a dark frame holds the black level already: give one or the other")
        calibration = cls() if darks is None else cls.of_darks(iter(darks))
        if flats is None:
            return calibration
        flat = mean_frame((calibration.flat_above_black(native_array(frame), options) for frame in flats), "flat")
        means = colour_means(flat, options.sensor)
        alive = flat > LEAST_RESPONSE * np.abs(means)
        if means.min() <= 0 or alive.mean() < 1 - MOST_UNUSABLE:
            raise UsageError("the flat frames are too dark: take them of even, unpolarized light at about half scale")
        return replace(calibration, gain=np.divide(means, flat, out=np.ones_like(flat), where=alive))

    @classmethod
    def of_darks(cls, darks: Iterator[np.ndarray]) -> Calibration:
        first = list(islice(darks, 1))
        return cls(mean_frame(chain(first, darks), "dark"), dark_scale=Scale.of(as_images(native_array(first[0]))))

    def flat_above_black(self, frame: np.ndarray, options: PolarOptions) -> np.ndarray:
        if saturated(images := as_images(frame)).mean() > MOST_UNUSABLE:
            raise UsageError("a flat frame is saturated: take it with less light")
        return self.linear(images, options.black_level)

    def check_scale(self, pixels: np.ndarray, bits: int | None = None) -> None:
        """As `check_dark_scale`."""
        if self.dark_scale:
            check_dark_scale(self.dark_scale, Scale.of(pixels), bits)

    def linear(self, images: np.ndarray, black_level: float) -> np.ndarray:
        """Stored pixels as corrected fractions of full scale. Noise below black stays, so that means are right."""
        check_pixels(images)
        for name, frame in (("dark", self.dark), ("flat", self.gain)):
            if frame is not None and frame.shape != images.shape:
                raise HazeError(f"the {name} frame is {spelled_shape(frame)}, and this is {spelled_shape(images)}")
        self.check_scale(images)
        values = np.subtract(images, black_level, dtype=np.float32)
        values *= 1 / white_level(images.dtype)
        if self.dark is not None:
            values -= self.dark
        if self.gain is not None:
            values *= self.gain
        return values


UNCALIBRATED = Calibration()
