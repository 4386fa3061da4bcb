"""Folders of polarization scenes, ordinary photos or real noisy pairs, each giving random views."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.errors import UsageError
from hazecli.imaging.pixels import limited, resized, to_planes
from hazecli.inputs.scan import Input
from hazecli.training.folders import (
    FEW_SCENES,
    ArrayCache,
    depth_maps,
    frames_in,
    inputs_in,
    pairs_in,
    read_frame_file,
    read_rgb,
    split,
)
from hazecli.training.polar.invent import invent_polarization
from hazecli.training.randoms import chance, log_uniform, random_window
from hazecli.training.recipe import Source

Framing = Literal["crop", "whole", "close"]  # a piece at about its own scale, most of the frame, or a small part of it
SCENE_SIDE, PHOTO_SIDE = 1024, 512  # longest sides kept in memory
WHOLE_SIDE, CLOSE_SIDE = (0.45, 1.0), (0.08, 0.6)  # of a view, as shares of the image's
OWN_SCALE, OTHER_SCALE = 0.7, (0.6, 1.8)  # share of crops that keep their scale, and the scale of the others
TRANSPOSED = 0.3  # share of views
POLARIZATION_GAIN = (0.7, 1.5)
TONE_MAPPED = 0.3  # a scene whose shadows pass this share of its median is not linear, and would pass for fog
LINEAR_GAMMA, TONE_MAPPED_GAMMA, PHOTO_GAMMA = (0.65, 1.2), (1.0, 2.6), (1.0, 2.3)  # exponents of the stored values
CLOSE_AS_STORED = 0.6  # share of close views of scenes that get no exponent
SOFTENED, SOFTENING = 0.6, (0.4, 1.2)  # share of crops of photos that are blurred, and by how many pixels
MOST_FLARE = 0.04  # of a lens, over the mean


@dataclass(frozen=True)
class View:
    stokes: np.ndarray  # (3, S, S), clean
    hue: np.ndarray | None = None  # (3, S, S): each colour's share of the light, with a mean of 1
    mosaic: np.ndarray | None = None  # (S, S): a real frame of it, where there is one
    nearness: np.ndarray | None = None  # (S, S) from a depth map: 0 is far and 1 is near


def square_view(rng: Generator, image: np.ndarray, side: int, framing: Framing, upright: bool = False) -> np.ndarray:
    """Planes of `side` pixels from (H, W, C), perhaps mirrored."""
    height, width = image.shape[:2]
    if framing == "whole":
        sizes = [max(1, round(size * rng.uniform(*WHOLE_SIDE))) for size in (height, width)]
    elif framing == "close":
        sizes = [max(1, round(min(height, width) * log_uniform(rng, *CLOSE_SIDE)))] * 2
    else:
        sizes = [min(height, width, side if chance(rng, OWN_SCALE) else round(side * rng.uniform(*OTHER_SCALE)))] * 2
    piece = image[random_window(rng, image.shape, *sizes)]
    if (step := min(sizes) // (2 * side)) > 1:
        piece = piece[::step, ::step]
    planes = to_planes(resized(piece, side, side))
    planes = planes[:, :, ::-1] if chance(rng, 0.5) else planes
    return np.ascontiguousarray(planes.swapaxes(1, 2) if not upright and chance(rng, TRANSPOSED) else planes)


def rolled(stokes: np.ndarray, rng: Generator) -> np.ndarray:
    """The same scene with its polarization turned, perhaps mirrored, and made weaker or stronger."""
    doubled = rng.uniform(0, 2 * np.pi)
    cos, sin, mirror = np.cos(doubled), np.sin(doubled), rng.choice([-1, 1])
    matrix = rng.uniform(*POLARIZATION_GAIN) * np.array([[cos, -sin * mirror], [sin, cos * mirror]])
    linear = np.tensordot(matrix.astype(np.float32), stokes[1:], 1)
    return np.concatenate([stokes[:1], linear * np.minimum(1, stokes[0] / (np.hypot(*linear) + 1e-9))])


def scene_stokes(item: Input) -> np.ndarray:
    """(H, W, 3). A mosaic is reduced more, until the blur of its interpolation is gone."""
    frame = read_frame_file(item)
    longest = SCENE_SIDE if frame.stack is not None else max(max(frame.size) // 3, min(*frame.size, 256))
    return limited(np.dstack(list(frame.measured())), longest)


def real_mosaic(item: Input) -> np.ndarray:
    return read_frame_file(item).mosaic


def real_stokes(item: Input) -> np.ndarray:
    return read_frame_file(item).measured()


def small_photo(path: Path, depth: Path | None) -> np.ndarray:
    """8-bit RGB, with the depth map as a fourth channel if there is one."""
    photo = limited(read_rgb(path), PHOTO_SIDE)
    return photo if depth is None else np.dstack([photo, cv2.resize(read_rgb(depth)[..., 0], photo.shape[1::-1])])


class Scenes:
    """Clean, well-lit polarization frames in any form that `hazecli polar` reads without options."""

    def __init__(self, source: Source, validation: bool) -> None:
        self.paths = split(frames_in(Path(source.folder)), validation, FEW_SCENES)
        self.read = ArrayCache(scene_stokes)

    def __len__(self) -> int:
        return len(self.paths)

    def draw(self, rng: Generator, side: int, framing: Framing) -> View:
        scene = self.read(self.paths[rng.integers(len(self))])
        darkest, typical = np.percentile(scene[::16, ::16, 0], (1, 50))
        gamma = rng.uniform(*(TONE_MAPPED_GAMMA if darkest > TONE_MAPPED * typical else LINEAR_GAMMA))
        gamma = 1 if framing == "close" and chance(rng, CLOSE_AS_STORED) else gamma
        stokes = square_view(rng, scene, side, framing)
        return View(rolled(stokes * (stokes[0].clip(0) + 1e-4) ** (gamma - 1), rng))


class Photos:
    """Ordinary photos, made roughly linear and given made-up polarization."""

    def __init__(self, source: Source, validation: bool) -> None:
        photos = inputs_in(Path(source.folder))
        self.paths, self.depths = split([photo.path for photo in photos], validation), depth_maps(photos, source.depth)
        self.read = ArrayCache(small_photo)

    def __len__(self) -> int:
        return len(self.paths)

    def draw(self, rng: Generator, side: int, framing: Framing) -> View:
        path = self.paths[rng.integers(len(self))]
        planes = square_view(rng, self.read(path, self.depths.get(path)), side, framing, framing == "whole")
        photo, nearness = planes[:3], planes[3] if len(planes) > 3 and framing == "whole" else None
        if framing == "crop" and chance(rng, SOFTENED):  # a sensor's own pixels are softer than a reduced photo's
            blur = rng.uniform(*SOFTENING)
            photo = np.stack([cv2.GaussianBlur(plane, (0, 0), blur) for plane in photo])
        linear = np.exp(rng.uniform(*PHOTO_GAMMA) * np.log(photo + 0.01))
        s0 = linear.mean(0, keepdims=True) + MOST_FLARE * rng.random() ** 3 * float(linear.mean())
        ratios = invent_polarization(photo, rng, 1 if framing == "whole" else log_uniform(rng, 0.1, 1))
        return View(np.concatenate([s0, s0 * ratios]), linear / linear.mean(0), nearness=nearness)


class RealPairs:
    """Noisy mosaics with their clean frames, as `hazecli simulate --task bursts` writes them."""

    def __init__(self, source: Source, validation: bool) -> None:
        pairs = pairs_in(Path(source.folder))
        targets = split(list(dict.fromkeys(target for _, target in pairs)), validation, FEW_SCENES)
        self.pairs = [pair for pair in pairs if pair[1] in targets]
        self.scene, self.mosaic, self.stokes = (
            ArrayCache(scene_stokes),
            ArrayCache(real_mosaic),
            ArrayCache(real_stokes),
        )

    def __len__(self) -> int:
        return len(self.pairs)

    def draw(self, rng: Generator, side: int, framing: Framing) -> View:
        noisy, target = self.pairs[rng.integers(len(self))]
        if framing != "crop":
            return View(rolled(square_view(rng, self.scene(target), side, framing), rng))
        mosaic, stokes = self.mosaic(noisy), self.stokes(target)
        if mosaic.shape != stokes.shape[1:] or min(mosaic.shape) < side:
            raise UsageError(
                f"{noisy.path} must be a mosaic of its target's size, even and at least {side} pixels a side"
            )
        cells = random_window(rng, (len(mosaic) // 2, mosaic.shape[1] // 2), side // 2, side // 2)
        rows, columns = (slice(2 * part.start, 2 * part.stop) for part in cells)
        return View(stokes[:, rows, columns], mosaic=mosaic[rows, columns])


SOURCES: dict[str, type[Scenes | Photos | RealPairs]] = {"polar": Scenes, "clean": Photos, "pairs": RealPairs}
