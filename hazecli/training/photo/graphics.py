"""What is drawn and not photographed: screenshots and documents, and the lamps and lettering laid over footage."""

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.imaging.pixels import resized
from hazecli.training.randoms import chance, log_uniform

CANVAS = 384  # pixels a side on which things are drawn, before they are reduced
LETTERS = np.array(list("aeioustnrlhdcm AEST012345:- "))
LETTER_HEIGHT = 22  # pixels, of OpenCV's font at a scale of 1


def write(canvas: np.ndarray, text: str, corner: tuple[int, int], height: float, ink: list[int], pen: int = 1) -> None:
    """`corner` is the text's lower left, and `height` and `pen` are in pixels."""
    cv2.putText(canvas, text, corner, cv2.FONT_HERSHEY_SIMPLEX, height / LETTER_HEIGHT, ink, pen, cv2.LINE_AA)


def gibberish(rng: Generator, length: int) -> str:
    return "".join(rng.choice(LETTERS, length))


def screenshot_or_document(rng: Generator, photo: np.ndarray) -> np.ndarray:
    """Panels and lines of text in a light or a dark theme, in the shape of the 8-bit `photo`, which it may show."""
    dark = chance(rng, 0.55)

    def colour(background: bool, tint: float) -> list[int]:
        level = rng.uniform(0, 60) if dark == background else rng.uniform(190 if dark else 205, 270)
        return (level + rng.normal(0, tint, 3)).clip(0, 255).astype(int).tolist()

    canvas = np.full((CANVAS, CANVAS, 3), colour(True, 4), np.uint8)
    for _ in range(rng.integers(7) * chance(rng, 0.7)):
        start, end = rng.integers(-CANVAS // 2, CANVAS * 3 // 2, (2, 2)).tolist()
        cv2.rectangle(canvas, start, end, colour(True, 4 if chance(rng, 0.8) else 50), cv2.FILLED)
    height, ink = log_uniform(rng, 2.5, 12), colour(False, 5)
    for left in rng.integers(0, CANVAS * 2 // 3, rng.integers(1, 3)).tolist():
        longest, lines = int(rng.uniform(0.2, 1.2) * CANVAS / height), rng.uniform(0.3, 1)
        for bottom in range(rng.integers(10, 60), rng.integers(150, CANVAS), int(height * rng.uniform(1.7, 3)) + 1):
            if chance(rng, lines):
                text = gibberish(rng, int(rng.integers(longest // 3, longest + 1)))
                write(canvas, text, (left, bottom), height, ink if chance(rng, 0.8) else colour(False, 60))
    if chance(rng, 0.2):
        side, top, left = int(rng.integers(30, CANVAS // 3)), *rng.integers(0, CANVAS * 2 // 3, 2)
        canvas[top : top + side, left : left + side] = resized(photo, side, side)
    return resized(canvas, *photo.shape[1::-1])


def with_overlay(rng: Generator, thumbnail: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Planes (3, S, S) with a lamp, a time stamp or a subtitle on them, and its opacity (1, S, S)."""
    canvas = np.zeros((CANVAS, CANVAS, 3), np.uint8)  # brightness times opacity, and opacity
    if chance(rng, 0.4):
        cv2.circle(canvas, rng.integers(CANVAS, size=2).tolist(), int(log_uniform(rng, 3, 14)), (255, 255), cv2.FILLED)
    else:
        height, text = rng.uniform(7, 22), gibberish(rng, int(rng.integers(10, 28)))
        margin = int(rng.uniform(2, 35))
        corner = int(rng.integers(CANVAS // 2)), margin + int(height) if chance(rng, 0.5) else CANVAS - margin
        pen = int(rng.integers(1, 4))
        if chance(rng, 0.5):
            write(canvas, text, corner, height, [0, 255], pen + 2)
        write(canvas, text, corner, height, [255, 255], pen)
    light, opacity = resized(canvas, *thumbnail.shape[:0:-1]).transpose(2, 0, 1)[:2, None] / np.float32(255)
    colour = rng.uniform(0 if chance(rng, 0.3) else 0.95, 1, (3, 1, 1)).astype(np.float32)
    return thumbnail * (1 - opacity) + light * colour / colour.max(), opacity
