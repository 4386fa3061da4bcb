"""Whether a dark frame has the scale of the frames that it is to be subtracted from."""

from typing import NamedTuple

import numpy as np

from hazecli.errors import HazeError
from hazecli.imaging.channels import BRIGHTEST_FLOAT
from hazecli.imaging.pixels import white_level

SAMPLES = 20_000
LEAST_SHARE = 0.8  # of the dark level, that a frame reaches however little light there is


class Scale(NamedTuple):
    """What a sample of an image's values shows. Levels are fractions of full scale."""

    mean: float
    darkest: float  # the first percentile
    is_float: bool
    has_neighbours: bool  # two of its values are one apart, as they are not if they were scaled up

    @classmethod
    def of(cls, images: np.ndarray) -> Scale:
        sample, white = images.flat[:: images.size // SAMPLES | 1].astype(np.float64), white_level(images.dtype)
        has_neighbours = 1 in np.diff(np.unique(sample))
        return cls(sample.mean() / white, np.quantile(sample, 0.01) / white, images.dtype.kind == "f", has_neighbours)


def check_dark_scale(dark: Scale, frame: Scale, bits: int | None = None) -> None:
    """A type gives no scale where floats hold counts, or where 12 bits lie at either end of 16.

    `bits` are those of a frame that was scaled up to its type in decoding.
    """
    scaling = 2 ** (-(bits or 0) % 8)
    if 0 < frame.mean < LEAST_SHARE * dark.mean:  # a lost frame may be all zeros
        cause = "is brighter than this frame"
    elif frame.is_float and frame.mean > BRIGHTEST_FLOAT and not dark.is_float:
        cause = "has integers, and this frame has floats above 1"
    elif scaling > 1 and dark.has_neighbours and frame.darkest > LEAST_SHARE * scaling * dark.mean:
        cause = f"seems to have {bits} bits at the low end of 16, where this frame's fill the scale"
    else:
        return
    raise HazeError(f"the dark frame {cause}: give it in the same form, or as floats with white at 1")
