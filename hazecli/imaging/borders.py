"""Finding what is in a photo's frame but is no picture: bars, borders, and transparent or no-data areas."""

from functools import reduce

import cv2
import numpy as np

from hazecli.imaging.channels import colour_of, has_alpha
from hazecli.imaging.pixels import Window, white_level

SAMPLES = 64  # pixels that are looked at in each row or column
WIDEST_BAR = 0.45  # of the side
FLAT = 1.5  # 8-bit levels by which a bar's pixels may differ
RINGING = 8  # lines of a bar that compression may have disturbed, next to the picture
LEAST_STEP = 8  # 8-bit levels from a bar to the picture; the blocks of a dark JPEG make smaller steps
LEAST_STEP_FROM_BLACK = 2
LEAST_VOID = 0.01  # of the picture's area
VOID_CONTRAST = 0.1  # the least brightness, 0 to 1, around black that is no part of the scene


def levels_of(pixels: np.ndarray) -> np.ndarray:
    return pixels * np.float32(255 / white_level(pixels.dtype))


def bar_width(lines: np.ndarray) -> int:
    """How many of the first `lines` (N, length, C) are of one colour, and end at a straight, sharp edge.

    Lettering in a bar does not end it. A sky, however even, is no bar, since it fades or has a skyline.
    """
    lines = lines[: int(WIDEST_BAR * len(lines)), :: max(1, lines.shape[1] // SAMPLES)]
    if len(lines) < RINGING:
        return 0
    colour = np.median(outermost := levels_of(lines[0]), 0)
    if np.mean(np.abs(outermost - colour).max(-1) > 2 * FLAT) > 0.1:
        return 0
    differences = np.abs(levels_of(lines) - colour).max(-1)
    typical = np.median(differences, 1)
    if not (first := int(np.argmax(typical > max(FLAT, 0.05 * typical.max())))):
        return 0
    near = typical[first - 1 : first + RINGING]
    edge, step = first + int(np.diff(near).argmax()), np.diff(near).max()
    sharp = step >= max(LEAST_STEP_FROM_BLACK if colour.max() < FLAT else LEAST_STEP, 0.4 * near.max())
    straight = np.mean(differences[max(edge - 2, 0)] > max(step / 2, FLAT)) < 0.08
    return edge if sharp and straight and np.mean(differences[:first] > 4 * FLAT) < 0.15 else 0


def picture_window(photo: np.ndarray) -> Window:
    """The part of an (H, W, C) photo within its bars and its transparent borders."""
    top, left, (bottom, right) = 0, 0, photo.shape[:2]
    if has_alpha(photo) and (visible := photo[..., -1] > 0).any():
        left, top, width, height = cv2.boundingRect(visible.view(np.uint8))
        bottom, right = top + height, left + width
    for _ in range(2):  # bars on all four sides hide the edges of those that are tried first
        lines = colour_of(photo)[top:bottom, left:right]
        top, bottom = top + bar_width(lines), bottom - bar_width(lines[::-1])
        lines = colour_of(photo)[top:bottom, left:right].swapaxes(0, 1)
        before, after = bar_width(lines), bar_width(lines[::-1])
        left, right = left + before, right - after
        if not before + after:
            break
    return slice(top, bottom), slice(left, right)


def void_in(thumbnail: np.ndarray) -> np.ndarray | None:
    """The mask (S, S) of pure black that reaches in from a corner of bright planes (3, S, S), if there is any.

    A turned or stitched photo, or a fisheye lens, leaves such areas.
    """
    brightest = thumbnail.max(0)
    black, corners = brightest < FLAT / 255, np.ix_((0, -1), (0, -1))
    if not black[corners].any():
        return None
    labels = cv2.connectedComponents(black.view(np.uint8))[1]
    core = (black & np.isin(labels, labels[corners])).view(np.uint8)
    void, around = (cv2.dilate(core, np.ones((side, side), np.uint8)).view(bool) for side in (3, 5))
    rim = brightest[around & ~void]
    return void if core.mean() > LEAST_VOID and rim.size and np.quantile(rim, 0.2) > VOID_CONTRAST else None


def without_data(piece: np.ndarray, void: bool) -> np.ndarray | None:
    """The mask (H, W) of transparent pixels, and with `void` of black ones. None if there can be none."""
    transparent = piece[..., -1] == 0 if has_alpha(piece) else None
    if not void:
        return transparent
    black = levels_of(reduce(np.maximum, colour_of(piece).transpose(2, 0, 1))) < FLAT
    return black if transparent is None else black | transparent
