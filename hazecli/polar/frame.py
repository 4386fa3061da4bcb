"""Every form of polarization input as the one that the networks take: a grey mosaic with the geometry of Sony's."""

from dataclasses import dataclass

import cv2
import numpy as np

from hazecli.errors import HazeError
from hazecli.options.polar import ANGLES, SONY, AngleOrder
from hazecli.polar import colour, mosaic
from hazecli.polar.defects import mended
from hazecli.polar.detect import is_colour
from hazecli.polar.stokes import from_angles

SMALLEST_SIDE = 4


@dataclass(frozen=True)
class Frame:
    mosaic: np.ndarray  # float32 fractions of full scale, with even sides
    size: tuple[int, int]  # height and width of the result
    description: str  # what was found and assumed, for the user
    colours: np.ndarray | None = None  # (H/2, W/2, 3): each cell's mean intensity in RGB
    layout: AngleOrder = SONY  # Sony's, or another whose diagonals are orthogonal pairs too
    stack: np.ndarray | None = None  # (4, H, W): the grey angles that the mosaic was made from, at twice their size
    codes: np.ndarray | None = None  # the stored integers, if `mosaic` is just those over their full scale
    code_step: float = 0.0  # one stored integer, as a fraction of full scale
    saturated: np.ndarray | None = None  # bool, of `size`: where a saturated pixel enters the result; None if nowhere
    method: str = "network"  # or bilinear: how it is to be interpolated

    @property
    def kind(self) -> str:
        return "dofp-mono" if self.colours is None else "dofp-colour"

    def measured(self) -> np.ndarray:
        """Stokes planes at the size of the result, by plain interpolation."""
        if self.stack is not None:
            return from_angles(self.stack)
        return from_angles(mosaic.interpolate(self.mosaic, self.layout))[:, : self.size[0], : self.size[1]]

    def white_balance(self) -> np.ndarray:
        """The picture's three gains. Only a colour mosaic gets any: a stack's images have been developed already."""
        if self.colours is None or self.stack is not None:
            return np.ones(3, np.float32)
        return colour.white_balance(self.colours, self.saturated)

    def true_polarization(self, linear: np.ndarray) -> np.ndarray:
        """(S1, S2) of the scene, from those that were computed as if the layout were Sony's."""
        if self.layout == SONY:
            return linear
        doubled = np.radians([2 * self.layout[SONY.index(angle)] for angle in (0, 45)])
        return np.tensordot(np.rint([np.cos(doubled), np.sin(doubled)]).astype(np.float32), linear, 1)


def spelled(angles: AngleOrder) -> str:
    return ",".join(map(str, angles))


def has_orthogonal_diagonals(layout: AngleOrder) -> bool:
    return (layout[0] - layout[3]) % 180 == 90


def from_mosaic(plane: np.ndarray, layout: AngleOrder, sensor: str, form: str = "mosaic", mend: bool = True) -> Frame:
    """`plane` is float32 (H, W), and `sensor` is auto, mono or colour."""
    height, width = plane.shape
    if min(height, width) < SMALLEST_SIDE:
        raise HazeError(f"a mosaic has at least {SMALLEST_SIDE} pixels a side, and this is {width}x{height}")
    coloured = is_colour(plane) if sensor == "auto" else sensor == "colour"
    if height % 2 or width % 2:
        plane = np.pad(plane, ((0, height % 2), (0, width % 2)), "reflect")
    plane = mended(plane, period=4 if coloured else 2) if mend else plane
    plane, colours = colour.separate(plane) if coloured else (plane, None)
    description = f"{'colour (RGGB)' if coloured else 'mono'} {form}, cell {spelled(layout)}"
    if not has_orthogonal_diagonals(layout):
        plane, layout = mosaic.sample(mosaic.interpolate(plane, layout)), SONY
    return Frame(plane, (height, width), description, colours, layout)


def from_stack(angles: np.ndarray, description: str) -> Frame:
    """Four registered images (4, H, W, 1 or 3) in the order 0, 45, 90, 135.

    Each is moved a quarter of a pixel, to its place in a mosaic of twice the size. So every measurement is used.
    """
    _, height, width, channels = angles.shape
    greys, moved = angles.mean(-1), []
    for angle, grey in zip(ANGLES, greys, strict=True):
        row, column = mosaic.site(SONY, angle)
        shift = np.array([[1, 0, 0.25 - column / 2], [0, 1, 0.25 - row / 2]])
        moved.append(
            cv2.warpAffine(grey, shift, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        )
    colours = angles.mean(0) if channels == 3 else None
    description = f"{'mono' if colours is None else 'colour'} {description}"
    return Frame(mosaic.interleave(np.stack(moved)), (height, width), description, colours, stack=greys)
