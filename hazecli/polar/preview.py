"""Input, S0, DoLP and AoP side by side, with legends."""

import cv2
import numpy as np

from hazecli.imaging.filters import blurred
from hazecli.imaging.pixels import converted, resized
from hazecli.polar.frame import Frame
from hazecli.polar.result import PolarResult

PANEL_WIDTH, MOST_PANEL_HEIGHT = 480, 960
TITLE_HEIGHT, LEGEND_HEIGHT, BAR_HEIGHT, GAP = 28, 40, 12, 6
VISIBLE_DEGREE = 0.15  # the DoLP from which the AoP's hue is shown at full brightness
DEGREE_SCALES = (0.25, 0.5, 1.0)
INK = (235, 235, 235)


def intensity_of(frame: Frame) -> np.ndarray:
    """The input's, as a fraction of full scale, with nothing done to it; for each cell if it has colour."""
    return blurred(frame.mosaic, np.array([0.25, 0.5, 0.25], np.float32)) if frame.colours is None else frame.colours


def as_recorded(frame: Frame) -> np.ndarray:
    """That intensity at the size of the result."""
    return resized(intensity_of(frame), *frame.size[::-1])


def rgb(image: np.ndarray) -> np.ndarray:
    image = converted(image, np.uint8)
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def degree_colours(shares: np.ndarray) -> np.ndarray:
    return cv2.applyColorMap(converted(shares, np.uint8), cv2.COLORMAP_VIRIDIS)[..., ::-1]


def angle_colours(aop: np.ndarray, brightness: np.ndarray) -> np.ndarray:
    """A hue for each angle, which wraps as the angle does."""
    hsv = np.dstack([np.degrees(2 * aop) % 360, np.ones_like(aop), brightness.clip(0, 1)]).astype(np.float32)
    return rgb(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB))


def write(canvas: np.ndarray, text: str, share: float, baseline: int) -> None:
    """Text at a `share` of the way across."""
    width = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)[0][0]
    left = GAP + round(share * (canvas.shape[1] - 2 * GAP - width))
    cv2.putText(canvas, text, (left, baseline), cv2.FONT_HERSHEY_SIMPLEX, 0.5, INK, 1, cv2.LINE_AA)


def panel(image: np.ndarray, title: str, bar: np.ndarray, labels: tuple[str, ...]) -> np.ndarray:
    height, width = image.shape[:2]
    canvas = np.full((TITLE_HEIGHT + height + LEGEND_HEIGHT, PANEL_WIDTH + 2 * GAP, 3), 24, np.uint8)
    left = GAP + (PANEL_WIDTH - width) // 2
    canvas[TITLE_HEIGHT : TITLE_HEIGHT + height, left : left + width] = image
    top = TITLE_HEIGHT + height + GAP
    canvas[top : top + BAR_HEIGHT, GAP:-GAP] = bar
    write(canvas, title, 0, TITLE_HEIGHT - 9)
    for n, label in enumerate(labels):
        write(canvas, label, n / (len(labels) - 1), len(canvas) - GAP)
    return canvas


def preview(frame: Frame, result: PolarResult) -> np.ndarray:
    """An 8-bit RGB sheet. The input is only amplified, and shown by its nearest pixels so that its noise shows."""
    height, width = frame.size
    scale = min(PANEL_WIDTH / width, MOST_PANEL_HEIGHT / height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    step = max(1, round(0.5 / scale))
    by_cells = step > 1 and frame.colours is None  # enough for a large frame, and a quarter of the memory
    recorded = resized(frame.mosaic, *(n // 2 for n in frame.mosaic.shape[::-1])) if by_cells else intensity_of(frame)
    recorded = cv2.resize(recorded, size, interpolation=cv2.INTER_NEAREST)
    white = max(float(np.percentile(recorded, 99.5)), 1e-6)
    dolp, aop, picture = (np.ascontiguousarray(x[::step, ::step]) for x in (result.dolp, result.aop, result.picture))
    s1, s2 = (resized(dolp * wave(2 * aop), *size) for wave in (np.cos, np.sin))  # angles are averaged as vectors
    dolp = resized(dolp, *size)
    most = next((limit for limit in DEGREE_SCALES if np.percentile(dolp, 98) <= limit), 1.0)
    ramp = np.linspace(0, 1, PANEL_WIDTH, dtype=np.float32)[None]
    angles = angle_colours(np.arctan2(s2, s1) / 2, np.hypot(s1, s2) / VISIBLE_DEGREE)
    hues = angle_colours(ramp * np.pi, np.ones_like(ramp))
    s0_title = "S0, tone-mapped" + (", fog removed" if result.dehazed else "")
    return np.hstack(
        [
            panel(rgb(recorded / white), "Input, amplified", rgb(ramp), ("0", f"{white:.2g} of full scale")),
            panel(rgb(resized(picture, *size)), s0_title, rgb(ramp), ("dark", "bright")),
            panel(degree_colours(dolp / most), "DoLP", degree_colours(ramp), ("0", f"{most / 2:g}", f"{most:g}")),
            panel(angles, "AoP in degrees; dark where unpolarized", hues, ("0", "45", "90", "135", "180")),
        ]
    )
