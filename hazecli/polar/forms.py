"""Recognizing the form in which a polarization frame was saved."""

import cv2
import numpy as np

from hazecli.errors import HazeError
from hazecli.imaging.channels import colour_of
from hazecli.imaging.pixels import check_pixels, white_level
from hazecli.options import PolarOptions
from hazecli.options.polar import ANGLES, SONY, AngleOrder
from hazecli.polar.detect import is_mosaic
from hazecli.polar.frame import Frame, from_mosaic, from_stack, spelled
from hazecli.polar.mosaic import interleave

COMPARED_SIDE = 48
PAIRINGS = ((0, 2, 1, 3), (0, 1, 2, 3), (0, 3, 1, 2))  # the ways to make two orthogonal pairs; the first is right
MOST_IMBALANCE = 0.08  # of I0 + I90 against I45 + I135, over the mean
SAME_SCENE = 0.8  # correlation of detail


def without_redundancy(image: np.ndarray) -> np.ndarray:
    """(..., H, W, C) with an opaque alpha dropped, and three equal channels made one."""
    if image.shape[-1] in (2, 4) and image[..., -1].min() == white_level(image.dtype) > image[..., 0].min():
        image = image[..., :-1]
    if image.shape[-1] == 3:
        for part in (image[..., ::16, ::16, :], image):  # the sample settles it for nearly every colour photo
            if (part[..., 0] != part[..., 1]).any() or (part[..., 0] != part[..., 2]).any():
                return image
        return image[..., :1]
    return image


def reduced(images: np.ndarray, side: int = COMPARED_SIDE) -> np.ndarray:
    """(4, H, W, C) as small grey planes."""
    step = max(1, min(images.shape[1:3]) // (4 * side)) | 1  # odd, so that it keeps to no one site of a mosaic
    greys = images[:, ::step, ::step].mean(-1, dtype=np.float32)
    return np.stack([cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA) for grey in greys])


def imbalances(images: np.ndarray) -> list[float]:
    """For each of PAIRINGS, how far the two pairs are from having equal sums."""
    small = reduced(images, 16)
    scale = 2 * np.abs(small).mean() + 1e-12
    return [float(np.abs(small[a] + small[b] - small[c] - small[d]).mean() / scale) for a, b, c, d in PAIRINGS]


def show_one_scene(images: np.ndarray) -> bool:
    """Whether four images have the same detail, and are not mere copies."""
    small = reduced(images)
    detail = np.stack([(cv2.blur(plane, (3, 3)) - cv2.blur(plane, (7, 7))).ravel() for plane in small])
    if detail.std(1).min() <= 1e-4 * abs(small.mean()) or (small == small[0]).all():
        return False
    return bool(np.corrcoef(detail).min() > SAME_SCENE)


def quarters(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return np.stack([image[y : y + height, x : x + width] for y in (0, height) for x in (0, width)])


def in_angle_order(images: np.ndarray, order: AngleOrder) -> np.ndarray:
    return images[[order.index(angle) for angle in ANGLES]]


def linear(image: np.ndarray, options: PolarOptions) -> np.ndarray:
    """Fractions of the type's full scale, above the black level. Noise below black stays, so that means are right."""
    check_pixels(image)
    values = np.subtract(image, options.black_level, dtype=np.float32)
    values *= 1 / white_level(image.dtype)
    return values


def stack_frame(images: np.ndarray, options: PolarOptions, form: str) -> Frame:
    order = options.order or ANGLES
    images = linear(in_angle_order(images if images.shape[-1] in (1, 3) else images[..., :-1], order), options)
    given, *others = imbalances(images)
    if options.order is None and given > max(4 * min(others), MOST_IMBALANCE / 2):
        raise HazeError(f"its four {form} do not seem to be in the order 0,45,90,135: give their angles with --order")
    return from_stack(images, f"stack of four {form}, order {spelled(order)}")


def tiled_frame(image: np.ndarray, tiles: AngleOrder, options: PolarOptions) -> Frame:
    if image.shape[0] % 2 or image.shape[1] % 2:
        raise HazeError("four tiles make an image with even sides, and this one has an odd side: check --tiles")
    angles, form = linear(in_angle_order(quarters(colour_of(image)), tiles), options), f"tiles {spelled(tiles)}"
    if angles.shape[-1] == 3:
        return from_stack(angles, form)
    layout = options.layout or SONY
    return from_mosaic(interleave(angles[..., 0], layout), layout, options.sensor, form)


def as_images(pixels: np.ndarray) -> np.ndarray:
    """(H, W, C), or (4, H, W, C) for a stack of pages."""
    if pixels.ndim == 2 or (pixels.ndim == 3 and len(pixels) == 4 < pixels.shape[2]):
        pixels = pixels[..., None]
    if pixels.ndim not in (3, 4) or pixels.shape[-1] > 4 or pixels.size == 0 or (pixels.ndim == 4 and len(pixels) != 4):
        raise HazeError(
            f"a polarization frame is a mosaic (H, W) or a stack (4, H, W) or (H, W, 4); not {pixels.shape}"
        )
    return without_redundancy(pixels)


def channels_as_pages(image: np.ndarray) -> np.ndarray:
    return image.transpose(2, 0, 1)[..., None]


def looks_like_frame(pixels: np.ndarray) -> bool:
    """Whether an image that nobody vouches for is a mosaic or a stack, and not a photo."""
    images = as_images(pixels)
    if images.ndim == 3 and images.shape[2] != 4:
        return images.shape[2] == 1 and is_mosaic(images[..., 0])
    pages = images if images.ndim == 4 else channels_as_pages(images)
    least, *_, most = sorted(imbalances(pages))
    return show_one_scene(pages) and least < min(MOST_IMBALANCE, most / 3)


def read_frame(pixels: np.ndarray, options: PolarOptions) -> Frame:
    """The frame in pixels that are said to be one."""
    images = as_images(pixels)
    if images.ndim == 4:
        return stack_frame(images, options, "images")
    if options.tiles:
        return tiled_frame(images, options.tiles, options)
    channels = images.shape[2]
    if channels == 4 and (options.order or min(imbalances(channels_as_pages(images))) < MOST_IMBALANCE):
        return stack_frame(channels_as_pages(images), options, "channels")
    if min(images.shape[:2]) >= 2 * COMPARED_SIDE and show_one_scene(quarters(images)) and not looks_like_frame(images):
        raise HazeError(
            "it shows one scene four times: give the angles of the tiles, row by row, as --tiles 0,45,90,135"
        )
    if channels >= 3:
        advice = ", or --order if its four channels are angles" if channels == 4 else ""
        raise HazeError(f"this is an ordinary colour photo and no polarization frame: use hazecli enhance{advice}")
    stored = images[..., 0]
    codes = stored if stored.dtype.kind == "u" and not options.black_level else None
    return from_mosaic(linear(stored, options), options.layout or SONY, options.sensor, codes=codes)
