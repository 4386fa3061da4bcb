"""Listing, splitting and reading the folders of a training source."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hazecli.errors import HazeError, UsageError
from hazecli.files.image.decode import decode, read_photo, single_page
from hazecli.imaging.channels import checked_photo, colour_of
from hazecli.imaging.colour_space import SRGB
from hazecli.imaging.pixels import converted, to_planes
from hazecli.inputs.angle_files import group_angle_files
from hazecli.inputs.loading import load_frame
from hazecli.inputs.scan import Input, scan, stem_of
from hazecli.options import PolarOptions
from hazecli.polar.frame import Frame

CACHED_BYTES = 2_000_000_000  # of each folder


@dataclass(frozen=True)
class HoldOut:
    """Of every `period` blocks of sorted files, one is for validation. Neighbours often show one scene."""

    block: int
    period: int
    which: int


MANY_PHOTOS, FEW_SCENES = HoldOut(5, 20, 10), HoldOut(1, 10, 3)


def split[T](items: Sequence[T], validation: bool, rule: HoldOut = MANY_PHOTOS) -> list[T]:
    """The training or the validation part. A short list gives its last item to validation; a single item is both."""
    held = {n for n in range(len(items)) if n // rule.block % rule.period == rule.which} or {len(items) - 1}
    return [item for n, item in enumerate(items) if (n in held) == validation] or list(items)


class ArrayCache:
    """Calls `load`, and keeps the first results that it gives, up to CACHED_BYTES."""

    def __init__(self, load: Callable[..., np.ndarray]) -> None:
        self.load, self.arrays, self.bytes = load, dict[Hashable, np.ndarray](), 0

    def __call__(self, *key: Hashable) -> np.ndarray:
        if (array := self.arrays.get(key)) is None:
            array = self.load(*key)
            if self.bytes + array.nbytes <= CACHED_BYTES:
                self.arrays[key], self.bytes = array, self.bytes + array.nbytes
        return array


def inputs_in(folder: Path) -> list[Input]:
    return scan([folder], recursive=True).inputs


def images_in(folder: Path) -> list[Path]:
    return [item.path for item in inputs_in(folder)]


def frames_in(folder: Path) -> list[Input]:
    return group_angle_files(inputs_in(folder))


def pairs_in(folder: Path) -> list[tuple[Input, Input]]:
    """Each file of input/ with the file of target/ that has its name, or the name of its subfolder."""
    targets, pairs = {stem_of(item): item for item in inputs_in(folder / "target")}, []
    for item in inputs_in(folder / "input"):
        if not (target := targets.get(stem_of(item)) or targets.get(str(Path(item.name).parent))):
            raise UsageError(f"{item.path} has no file of that name in {folder / 'target'}")
        pairs.append((item, target))
    return pairs


def depth_maps(photos: Sequence[Input], folder: Path | str | None) -> dict[Path, Path]:
    """Each photo's file in `folder`: the one with its subfolder and name, or else the only one with its name."""
    maps = inputs_in(Path(folder)) if folder else []
    counts = Counter(item.path.stem for item in photos), Counter(item.path.stem for item in maps)
    alone = {item.path.stem: item.path for item in maps if all(count[item.path.stem] == 1 for count in counts)}
    placed = {stem_of(item): item.path for item in maps}
    return {photo.path: path for photo in photos if (path := placed.get(stem_of(photo), alone.get(photo.path.stem)))}


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before the cause of its failure."""
    try:
        yield
    except HazeError as error:
        raise HazeError(f"{path}: {error}") from error


def read_rgb(path: Path) -> np.ndarray:
    """8-bit (H, W, 3)."""
    with naming(path):
        colour = converted(colour_of(checked_photo(read_photo(path))), np.uint8)
    return colour.repeat(3 // colour.shape[2], 2)


def read_grey(path: Path) -> np.ndarray:
    """A depth map or a mask as float32 (H, W), from its stored values and with no colour management."""
    with naming(path):
        return to_planes(colour_of(single_page(replace(decode(path), space=SRGB)))).mean(0)


def read_frame_file(item: Input, options: PolarOptions | None = None) -> Frame:
    with naming(item.path):
        return load_frame(item, options or PolarOptions())
