"""Folders of clean photos, real pairs or unpaired photos, each giving random pairs."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from hazecli.errors import UsageError
from hazecli.imaging.pixels import from_planes, limited, resized, to_planes
from hazecli.training.folders import ArrayCache, depth_maps, images_in, inputs_in, pairs_in, read_grey, read_rgb, split
from hazecli.training.photo.degrade import good_pair, training_pair
from hazecli.training.photo.noisy import NoisyCrop, real_crop, simulated_crop
from hazecli.training.photo.pair import Pair
from hazecli.training.photo.scenes import (
    Scene,
    follow_edges,
    has_deep_shadows,
    in_front_of,
    shadow_level,
    stand_in_distance,
    with_saturation,
)
from hazecli.training.randoms import Range, chance, colour_cast, random_window
from hazecli.training.recipe import Source

CLEAN_SIDE, REAL_SIDE, UNPAIRED_SIDE = 512, 1024, 384  # longest sides kept in memory
FOREGROUND_SHARE = 0.1  # of hazy scenes get a cut-out of another in front


class AsItIs:
    """When a clean photo is dark enough to serve as an unpaired one."""

    share = 0.55  # of those with deep shadows
    surely_dark = 0.09  # the `shadow_level` below which `auto` should pick llie
    night_gamma, surely_dark_night = Range(1, 1.4), 0.16  # the second is a mean brightness


class PairVariation:
    thickness = Range(0.7, 1.25)  # factor on the haze
    dark_exposure, hazy_exposure = Range(0.7, 1.5, log=True), Range(0.85, 1.15)  # factors on the input alone


class UnpairedVariation:
    saturation, gamma, exposure = Range(0.6, 1.4, log=True), Range(0.85, 1.25, log=True), Range(0.6, 1)


def distance_map(photo: np.ndarray, depth: Path | None) -> np.ndarray:
    """Distances (H, W) from 0 to 1, from a depth map in which bright is near, or else from the stand-in."""
    grey = to_planes(photo).mean(0)
    coarse = stand_in_distance(grey) if depth is None else 1 - read_grey(depth)
    return follow_edges((coarse - coarse.min()) / (np.ptp(coarse) + 1e-6), grey)


def photo_with_distance(path: Path, depth: Path | None) -> np.ndarray:
    photo = limited(read_rgb(path), CLEAN_SIDE)
    return np.dstack([photo, (distance_map(photo, depth) * 255).astype(np.uint8)])


def real_photo(path: Path) -> np.ndarray:
    return limited(read_rgb(path), REAL_SIDE)


def unpaired_photo(path: Path) -> np.ndarray:
    return limited(read_rgb(path), UNPAIRED_SIDE)


def random_view(rng: Generator, least: float, *photos: np.ndarray) -> list[np.ndarray]:
    """The same window of each photo: at least the share `least` of each side, and mirrored half of the time."""
    shape = photos[0].shape[:2]
    window = random_window(rng, shape, *(max(1, round(side * rng.uniform(least, 1))) for side in shape))
    mirrored = chance(rng, 0.5)
    return [cv2.flip(photo[window], 1) if mirrored else photo[window] for photo in photos]


class CleanPhotos:
    """Degrades its photos on the fly, or takes one that is dark as it is. Those taken by day serve every task."""

    def __init__(self, source: Source, validation: bool, side: int) -> None:
        photos = inputs_in(Path(source.folder))
        self.paths, self.side = split([photo.path for photo in photos], validation), side
        self.at_night = source.kind == "night"
        if self.at_night and source.task == "id":
            raise UsageError(f"the night photos of {source.folder} are for llie or nhie")
        self.depths, self.read = depth_maps(photos, source.depth), ArrayCache(photo_with_distance)
        if source.depth and not self.depths:
            raise UsageError(f"no depth map in {source.depth} has the name of a photo in {source.folder}")

    def __len__(self) -> int:
        return len(self.paths)

    def stored(self, rng: Generator) -> np.ndarray:
        path = self.paths[rng.integers(len(self))]
        return self.read(path, self.depths.get(path))

    def scene(self, rng: Generator) -> Scene:
        stored = self.stored(rng)
        least = float(np.clip(self.side / min(stored.shape[:2]), 0.6, 0.85))  # a small photo is enlarged but little
        planes = to_planes(resized(random_view(rng, least, stored)[0], self.side, self.side))
        return Scene(planes[:3], planes[3], may_add_sky=True, at_night=self.at_night)

    def draw(self, task: str, rng: Generator) -> Pair:
        scene = self.scene(rng)
        if task == "llie" and not self.at_night and has_deep_shadows(scene.radiance) and chance(rng, AsItIs.share):
            choice = "llie" if shadow_level(scene.radiance) < AsItIs.surely_dark else None
            return Pair(from_planes(scene.radiance, np.uint8), None, choice)
        if self.at_night and chance(rng, 0.8 if task == "llie" else 0.4):
            dimmed = scene.radiance ** AsItIs.night_gamma(rng)
            return Pair(
                from_planes(dimmed, np.uint8), None, "llie" if dimmed.mean() < AsItIs.surely_dark_night else None
            )
        if task == "id" and chance(rng, FOREGROUND_SHARE):
            scene = in_front_of(self.scene(rng), scene, rng)
        return training_pair(scene, task, rng)

    def noisy_crop(self, side: int, rng: Generator) -> NoisyCrop:
        return simulated_crop(rng, self.stored(rng)[..., :3], side)


class RealPairs:
    """`input/` and `target/` with files of the same names."""

    def __init__(self, source: Source, validation: bool, side: int) -> None:
        self.varied, self.read = not validation, ArrayCache(real_photo)
        self.pairs = split([(a.path, b.path) for a, b in pairs_in(Path(source.folder))], validation)

    def __len__(self) -> int:
        return len(self.pairs)

    def stored(self, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        paths = self.pairs[rng.integers(len(self))]
        degraded, target = map(self.read, paths)
        if degraded.shape != target.shape:
            raise UsageError(f"{paths[0]} and its target differ in size")
        return degraded, target

    def draw(self, task: str, rng: Generator) -> Pair:
        degraded, target = random_view(rng, 0.6 if self.varied else 0.9, *self.stored(rng))
        if not self.varied:
            return Pair(degraded, target, task)
        if chance(rng, 0.4):
            degraded, target = (cv2.transpose(photo) for photo in (degraded, target))
        if task != "llie" and chance(rng, 0.6):  # a thinner or thicker haze
            thickness = PairVariation.thickness(rng)
            degraded = cv2.addWeighted(degraded, thickness, target, 1 - thickness, 0)
        if chance(rng, 0.5):
            gains = colour_cast(rng, 0.04).ravel()
            exposure = PairVariation.dark_exposure(rng) if task == "llie" else PairVariation.hazy_exposure(rng)
            degraded, target = scaled(degraded, gains * exposure), scaled(target, gains)
        return Pair(degraded, target, task)

    def noisy_crop(self, side: int, rng: Generator) -> NoisyCrop:
        return real_crop(rng, *self.stored(rng), side)


def scaled(photo: np.ndarray, gains: np.ndarray) -> np.ndarray:
    return cv2.transform(photo, np.diag(gains))


class UnpairedPhotos:
    """Real photos with no truth, in varied light. Those of the task none are good as they are."""

    def __init__(self, source: Source, validation: bool, side: int) -> None:
        self.paths, self.choice = split(images_in(Path(source.folder)), validation), source.task
        self.read, self.side = ArrayCache(unpaired_photo), side

    def __len__(self) -> int:
        return len(self.paths)

    def draw(self, task: str, rng: Generator) -> Pair:
        photo = self.read(self.paths[rng.integers(len(self))])
        planes = to_planes(resized(random_view(rng, 0.5, photo)[0], self.side, self.side))
        if self.choice == "none":
            return good_pair(planes, task)
        if task == "nhie" and chance(rng, 0.3):  # lamps come in all colours
            planes = planes[rng.permutation(3)]
        planes = with_saturation(planes, UnpairedVariation.saturation(rng)).clip(0, 1) ** UnpairedVariation.gamma(rng)
        cast = colour_cast(rng, 0.07 * chance(rng, 0.6))
        planes *= cast / cast.max() * (UnpairedVariation.exposure(rng) if chance(rng, 0.4) else 1)
        doubtful = task == "llie" and not has_deep_shadows(planes)  # a view may miss the dark part
        return Pair(from_planes(planes, np.uint8), None, None if doubtful else self.choice)


SOURCES: dict[str, type[CleanPhotos | RealPairs | UnpairedPhotos]] = {
    "clean": CleanPhotos,
    "night": CleanPhotos,
    "pairs": RealPairs,
    "unpaired": UnpairedPhotos,
}
