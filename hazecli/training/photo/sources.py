"""Folders of clean photos, real pairs or unpaired photos, each giving random pairs."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.errors import UsageError
from hazecli.imaging.pixels import limited, resized, to_planes
from hazecli.training.folders import Kept, images_in, pairs_in, read_grey, read_rgb, split
from hazecli.training.photo.degrade import Pair, training_pair
from hazecli.training.photo.scenes import Scene, follow_edges, stand_in_distance
from hazecli.training.photo.teacher import cleared
from hazecli.training.randoms import chance, colour_cast, log_uniform, random_window
from hazecli.training.recipe import Source

CLEAN_SIDE, REAL_SIDE = 512, 1024  # longest sides kept in memory


def distance_map(photo: np.ndarray, depth: Path | None) -> np.ndarray:
    """Distances (H, W) from 0 to 1, from a depth map in which bright is near, or else from the stand-in."""
    grey = to_planes(photo).mean(0)
    coarse = stand_in_distance(grey) if depth is None else 1 - read_grey(depth)
    return follow_edges((coarse - coarse.min()) / (np.ptp(coarse) + 1e-6), grey)


def depth_maps(folder: Path | str | None) -> dict[str, Path]:
    return {path.stem: path for path in images_in(Path(folder))} if folder else {}


def photo_with_distance(path: Path, depth: Path | None) -> np.ndarray:
    photo = limited(read_rgb(path), CLEAN_SIDE)
    return np.dstack([photo, (distance_map(photo, depth) * 255).astype(np.uint8)])


def real_photo(path: Path) -> np.ndarray:
    return limited(read_rgb(path), REAL_SIDE)


def photo_with_cleared(path: Path) -> np.ndarray:
    photo = limited(read_rgb(path), CLEAN_SIDE)
    return np.stack([photo, cleared(photo)])


def random_view(rng: Generator, least: float, *photos: np.ndarray) -> list[np.ndarray]:
    """The same window of each photo: at least the share `least` of each side, and mirrored half of the time."""
    shape = photos[0].shape[:2]
    window = random_window(rng, shape, *(max(1, round(side * rng.uniform(least, 1))) for side in shape))
    mirrored = chance(rng, 0.5)
    return [cv2.flip(photo[window], 1) if mirrored else photo[window] for photo in photos]


class CleanPhotos:
    """Degrades its photos on the fly. Those taken by day serve every task."""

    def __init__(self, source: Source, validation: bool, side: int) -> None:
        self.paths, self.side = split(images_in(Path(source.folder)), validation), side
        self.at_night = source.kind == "night"
        if self.at_night and source.task == "id":
            raise UsageError(f"the night photos of {source.folder} are for llie or nhie")
        self.depths, self.read = depth_maps(source.depth), Kept(photo_with_distance)
        if source.depth and not validation and self.depths.keys().isdisjoint(path.stem for path in self.paths):
            raise UsageError(f"no depth map in {source.depth} has the name of a photo in {source.folder}")

    def __len__(self) -> int:
        return len(self.paths)

    def draw(self, task: str, rng: Generator) -> Pair:
        path = self.paths[rng.integers(len(self))]
        stored = self.read(path, self.depths.get(path.stem))
        least = float(np.clip(self.side / min(stored.shape[:2]), 0.6, 0.85))  # a small photo is enlarged but little
        planes = to_planes(resized(random_view(rng, least, stored)[0], self.side, self.side))
        return training_pair(Scene(planes[:3], planes[3], may_add_sky=True, at_night=self.at_night), task, rng)


class RealPairs:
    """`input/` and `target/` with files of the same names."""

    def __init__(self, source: Source, validation: bool, side: int) -> None:
        self.varied, self.read = not validation, Kept(real_photo)
        self.pairs = split([(a.path, b.path) for a, b in pairs_in(Path(source.folder))], validation)

    def __len__(self) -> int:
        return len(self.pairs)

    def draw(self, task: str, rng: Generator) -> Pair:
        paths = self.pairs[rng.integers(len(self))]
        degraded, target = map(self.read, paths)
        if degraded.shape != target.shape:
            raise UsageError(f"{paths[0]} and its target differ in size")
        degraded, target = random_view(rng, 0.6 if self.varied else 0.9, degraded, target)
        if not self.varied:
            return Pair(degraded, target, task)
        if chance(rng, 0.4):
            degraded, target = (cv2.transpose(photo) for photo in (degraded, target))
        if task != "llie" and chance(rng, 0.6):  # a thinner or thicker haze
            thickness = rng.uniform(0.7, 1.25)
            degraded = cv2.addWeighted(degraded, thickness, target, 1 - thickness, 0)
        if chance(rng, 0.5):
            gains = colour_cast(rng, 0.04).ravel()
            exposure = log_uniform(rng, 0.7, 1.5) if task == "llie" else rng.uniform(0.85, 1.15)
            degraded, target = scaled(degraded, gains * exposure), scaled(target, gains)
        return Pair(degraded, target, task)


def scaled(photo: np.ndarray, gains: np.ndarray) -> np.ndarray:
    return cv2.transform(photo, np.diag(gains))


class UnpairedPhotos:
    """Real photos with no truth, which teach only the choice of task."""

    def __init__(self, source: Source, validation: bool, side: int) -> None:
        self.paths, self.choice = split(images_in(Path(source.folder)), validation), source.task
        self.read = Kept(real_photo)

    def __len__(self) -> int:
        return len(self.paths)

    def draw(self, task: str, rng: Generator) -> Pair:
        photo = self.read(self.paths[rng.integers(len(self))])
        photo = scaled(random_view(rng, 0.6, photo)[0], colour_cast(rng, 0.06).ravel())
        return Pair(photo, None, self.choice)


class HazyPhotos:
    """Real hazy photos by day with no truth, whose targets a classical dehazer makes."""

    def __init__(self, source: Source, validation: bool, side: int) -> None:
        if source.task != "id":
            raise UsageError(f"the hazy photos of {source.folder} are for id")
        self.paths, self.read = split(images_in(Path(source.folder)), validation), Kept(photo_with_cleared)

    def __len__(self) -> int:
        return len(self.paths)

    def draw(self, task: str, rng: Generator) -> Pair:
        views = random_view(rng, 0.6, *self.read(self.paths[rng.integers(len(self))]))
        gains = colour_cast(rng, 0.05).ravel() * rng.uniform(0.9, 1.05)
        return Pair(scaled(views[0], gains), scaled(views[1], gains), task)


SOURCES: dict[str, type[CleanPhotos | RealPairs | UnpairedPhotos | HazyPhotos]] = {
    "clean": CleanPhotos,
    "night": CleanPhotos,
    "pairs": RealPairs,
    "unpaired": UnpairedPhotos,
    "hazy": HazyPhotos,
}
