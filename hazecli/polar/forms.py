"""Recognizing the form in which a polarization frame was saved, and reading it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hazecli.errors import HazeError
from hazecli.imaging.channels import colour_of
from hazecli.imaging.pixels import white_level
from hazecli.options import PolarOptions
from hazecli.options.polar import ANGLES, SONY, AngleOrder
from hazecli.polar.calibration import UNCALIBRATED, Calibration
from hazecli.polar.defects import saturated, spread_saturation
from hazecli.polar.detect import is_mosaic
from hazecli.polar.frame import Frame, from_mosaic, from_stack, spelled
from hazecli.polar.images import (
    COMPARED_SIDE,
    MOST_IMBALANCE,
    as_images,
    channels_as_pages,
    imbalances,
    quarters,
    show_one_scene,
)
from hazecli.polar.mosaic import interleave

Arrangement = Callable[[np.ndarray], np.ndarray]  # from a file's images to a mosaic (H, W) or a stack (4, H, W, C)


def looks_like_frame(pixels: np.ndarray) -> bool:
    """Whether an image that nobody vouches for is a mosaic or a stack, and not a photo."""
    images = as_images(pixels)
    if images.ndim == 3 and images.shape[2] != 4:
        return images.shape[2] == 1 and is_mosaic(images[..., 0])
    pages = images if images.ndim == 4 else channels_as_pages(images)
    least, *_, most = sorted(imbalances(pages))
    return show_one_scene(pages) and least < min(MOST_IMBALANCE, most / 3)


def in_angle_order(pages: np.ndarray, order: AngleOrder) -> np.ndarray:
    """(4, H, W, 1 or 3), without alpha."""
    return (pages if pages.shape[-1] in (1, 3) else pages[..., :-1])[[order.index(angle) for angle in ANGLES]]


def stack_form(
    images: np.ndarray, pages_of: Arrangement, order: AngleOrder | None, name: str
) -> tuple[Arrangement, str]:
    given, *others = imbalances(in_angle_order(pages_of(images), ANGLES))
    if order is None and given > max(4 * min(others), MOST_IMBALANCE / 2):
        raise HazeError(f"its four {name} do not seem to be in the order 0,45,90,135: give their angles with --order")
    angles = order or ANGLES
    return lambda x: in_angle_order(pages_of(x), angles), f"stack of four {name}, order {spelled(angles)}"


def tiled_form(image: np.ndarray, tiles: AngleOrder, layout: AngleOrder) -> tuple[Arrangement, str]:
    if image.shape[0] % 2 or image.shape[1] % 2:
        raise HazeError("four tiles make an image with even sides, and this one has an odd side: check --tiles")

    def arranged(x: np.ndarray) -> np.ndarray:
        angles = in_angle_order(quarters(colour_of(x)), tiles)
        return angles if angles.shape[-1] == 3 else interleave(angles[..., 0], layout)

    return arranged, f"tiles {spelled(tiles)}"


def find_form(images: np.ndarray, options: PolarOptions) -> tuple[Arrangement, str]:
    """How the images are to be arranged, and the name of their form."""
    if images.ndim == 4:
        return stack_form(images, np.asarray, options.order, "images")
    if options.tiles:
        return tiled_form(images, options.tiles, options.layout or SONY)
    channels = images.shape[2]
    if channels == 4 and (options.order or min(imbalances(channels_as_pages(images))) < MOST_IMBALANCE):
        return stack_form(images, channels_as_pages, options.order, "channels")
    if min(images.shape[:2]) >= 2 * COMPARED_SIDE and show_one_scene(quarters(images)) and not looks_like_frame(images):
        raise HazeError(
            "it shows one scene four times: give the angles of the tiles, row by row, as --tiles 0,45,90,135"
        )
    if channels >= 3:
        advice = ", or --order if its four channels are angles" if channels == 4 else ""
        raise HazeError(f"this is an ordinary colour photo and no polarization frame: use hazecli enhance{advice}")
    return lambda x: x[..., 0], "mosaic"


def read_frame(pixels: np.ndarray, options: PolarOptions, calibration: Calibration = UNCALIBRATED) -> Frame:
    """The frame in pixels that are said to be one. The files of `options.dark` and `flat` come as `calibration`."""
    images = as_images(pixels)
    values = calibration.linear(images, options.black_level)
    arranged, form = find_form(images, options)
    values, stored = arranged(values), arranged(images)
    if values.ndim == 4:
        frame = from_stack(values, form)
    else:
        frame = from_mosaic(values, options.layout or SONY, options.sensor, form, mend=options.method != "bilinear")
    corrected = options.black_level or calibration.dark is not None or calibration.gain is not None
    is_integer = stored.dtype.kind == "u"
    return replace(
        frame,
        codes=stored if is_integer and frame.mosaic is values and not corrected else None,
        code_step=1 / white_level(stored.dtype) if is_integer else 0.0,
        saturated=spread_saturation(saturated(stored), frame.colours is not None),
        method=options.method,
    )
