"""The image and the description of each output that `--outputs` can name."""

import numpy as np

from hazecli.polar.frame import Frame
from hazecli.polar.preview import preview
from hazecli.polar.result import PolarResult

LINEAR = "linear, with I a fraction of the input's full scale"
MEANINGS = {
    "s0": f"S0 = (I0+I45+I90+I135)/2, {LINEAR}",
    "s1": f"S1 = I0-I90, {LINEAR}",
    "s2": f"S2 = I45-I135, {LINEAR}",
    "angles": f"Pages I0, I45, I90, I135, {LINEAR}",
    "dolp": "DoLP, from 0 to 1",
    "aop": "AoP = atan2(I45-I135, I0-I90)/2, in radians from 0 to pi",
    "valid": "Valid: 0 where a pixel was saturated or too dark, and 255 elsewhere",
}


def output_image(name: str, frame: Frame, result: PolarResult) -> np.ndarray:
    if name == "preview":
        return preview(frame, result)
    return result.valid * np.uint8(255) if name == "valid" else getattr(result, name)


def output_description(name: str, result: PolarResult) -> str:
    """ASCII, for a TIFF's ImageDescription."""
    return f"{MEANINGS[name]}. Input: {result.description}. Fog removed: {'yes' if result.dehazed else 'no'}."
