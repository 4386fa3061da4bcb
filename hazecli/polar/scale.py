"""Whether a dark frame has the scale of the frames that it is to be subtracted from."""

from typing import NamedTuple

import numpy as np

from hazecli.errors import HazeError
from hazecli.imaging.channels import BRIGHTEST_FLOAT
from hazecli.imaging.pixels import white_level

SAMPLES = 20_000
LEAST_LEVELS = 32  # different values, from which their spacing means something
LEAST_STEP = 3  # between the values of 14 bits or fewer that were scaled up to 16
LEAST_SHARE = 0.8  # of the dark level, that a frame reaches however little light there is


class Scale(NamedTuple):
    """What a sample of an image's values shows. Levels are fractions of full scale."""

    mean: float
    darkest: float  # the first percentile
    step: float  # the least difference between two stored integers; 0 for floats, and for a single value
    levels: int
    is_float: bool

    @classmethod
    def of(cls, images: np.ndarray) -> Scale:
        sample, white = images.flat[:: images.size // SAMPLES | 1].astype(np.float64), white_level(images.dtype)
        levels, is_float = np.unique(sample), images.dtype.kind == "f"
        step = 0 if is_float or len(levels) == 1 else np.diff(levels).min()
        return cls(sample.mean() / white, np.quantile(sample, 0.01) / white, step, len(levels), is_float)


def check_dark_scale(dark: Scale, frame: Scale) -> None:
    """A type gives no scale where floats hold counts, or where 12 bits lie at either end of 16."""
    scaled_up = frame.levels >= LEAST_LEVELS and frame.step >= LEAST_STEP and dark.step == 1
    if frame.levels > 1 and dark.mean > 0 and frame.mean < LEAST_SHARE * dark.mean:  # a lost frame may be all zeros
        cause = "is brighter than this frame"
    elif frame.is_float and frame.mean > BRIGHTEST_FLOAT and not dark.is_float:
        cause = "has integers, and this frame has floats above 1"
    elif scaled_up and frame.darkest > LEAST_SHARE * frame.step * dark.mean:
        cause = "has fewer bits than its type, and is not scaled up as this frame is"
    else:
        return
    raise HazeError(f"the dark frame {cause}: give it in the same form, or as floats with white at 1")
