"""The per-pixel curve of the bundled photo model, which inverts Eq. 1, for tensors and NumPy arrays alike.

`xp` is `torch`, `numpy` or another module with the functions in use, and images are (..., 3, H, W). The arithmetic is
in place wherever autograd allows it, so that a strip of a photo stays in a core's cache. This module imports no torch.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

Array = Any
# SLOPE is that of 1 / transmission over the brightness, and EXPONENT is stored less 1
AIRLIGHT, GAIN, INVERSE_TRANSMISSION, SLOPE, EXPONENT, SHOULDER, SATURATION = range(7)
MAP_SIZES = (3, 3, 1, 1, 1, 1, 1)  # planes of each
BLACK = 0.006  # keeps the power of a black pixel finite
KNEE, CEILING = 0.88, 0.985  # where highlights begin to bend, and what they then approach; white is 1
UNBOUNDED = 1e9  # NumPy clips between two bounds three times as fast as at one


def luma(image: Array) -> Array:
    """The mean (..., 1, H, W) of the three colours."""
    mean = image[..., 0:1, :, :] + image[..., 1:2, :, :]
    mean += image[..., 2:3, :, :]
    mean *= 1 / 3
    return mean


def restored_by(xp: ModuleType, image: Array, map_of: Callable[[int], Array]) -> Array:
    """Take the airlight out of `image`, then undo the illumination. The result is not clipped.

    `map_of` gives a map at the image's size, and is asked once for each. The transmission and the illumination both
    depend on the pixel's own brightness, so they follow edges that the maps were too coarse to hold.
    """
    clear = without_airlight(image, map_of)
    grey = luma(clear)
    lift = lift_of(xp, grey.clip(0, 1), map_of)
    of_colour = map_of(SATURATION) * lift
    clear *= of_colour
    clear += grey * (lift - of_colour)
    clear *= map_of(GAIN)
    return clear


def without_airlight(image: Array, map_of: Callable[[int], Array]) -> Array:
    inverse_transmission = luma(image)
    inverse_transmission *= map_of(SLOPE)
    inverse_transmission += map_of(INVERSE_TRANSMISSION)
    clear = image - (airlight := map_of(AIRLIGHT))
    clear *= inverse_transmission.clip(0.3, UNBOUNDED)
    clear += airlight
    return clear


def lift_of(xp: ModuleType, light: Array, map_of: Callable[[int], Array]) -> Array:
    """The factor by which a power curve with a shoulder raises the brightness `light`, which is from 0 to 1."""
    logarithm = xp.log(light + BLACK)
    logarithm *= map_of(EXPONENT)
    power = xp.exp(logarithm)
    damping = (power * light).clip(0, 1)
    damping *= (shoulder := map_of(SHOULDER))
    damping += 1
    lift = power * (1 + shoulder)
    lift /= damping
    return lift


def with_protected_highlights(xp: ModuleType, image: Array, restored: Array) -> Array:
    """Bend `restored` above KNEE towards CEILING, which a value passes only as far as it did in `image`.

    No value is raised, and one that the maps left as it was stays so.
    """
    room = CEILING - KNEE
    bent = restored.clip(KNEE, UNBOUNDED)
    bent += room - KNEE
    return xp.minimum(restored, xp.maximum(image, CEILING - xp.divide(room**2, bent)))
