"""Writing training pairs and depth maps to disk. Only the maps need torch."""

import os
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from hazecli.errors import HazeError, UsageError
from hazecli.extras import require
from hazecli.files import formats
from hazecli.files.atomic import refuse_replacing, whole_file
from hazecli.files.image.encode import encode_plain
from hazecli.files.image.maps import encode_map
from hazecli.imaging.pixels import converted, to_planes
from hazecli.inputs.access import Access, access_of, create_file, create_folder
from hazecli.inputs.angle_files import group_angle_files
from hazecli.inputs.scan import Input, check_output, identity, scan, stem_of
from hazecli.options import PolarOptions
from hazecli.polar.stokes import to_angles
from hazecli.tasks import TASKS
from hazecli.training.folders import depth_maps, read_frame_file, read_rgb
from hazecli.training.photo.degrade import degrade
from hazecli.training.photo.scenes import Scene
from hazecli.training.photo.sources import distance_map
from hazecli.training.polar.fog import random_fog
from hazecli.training.polar.sensor import expose, integrate, random_electrons

SIMULATIONS = (*TASKS, "polar", "polar-fog", "bursts", "depth")
Files = Iterator[tuple[str, bytes]]


@dataclass(frozen=True)
class Simulation:
    task: str  # one of SIMULATIONS
    seed: int = 0
    count: int = 1  # pairs from each input
    depth: Path | None = None
    frames: PolarOptions = field(default_factory=PolarOptions)

    def generator(self, name: str) -> np.random.Generator:
        """A pair depends on the seed and its own name, and not on the other files."""
        return np.random.default_rng([self.seed, zlib.crc32(os.fsencode(f"{self.task} {name}"))])

    def names(self, stem: str) -> list[str]:
        return [stem] if self.count == 1 else [f"{stem}-{n + 1}" for n in range(self.count)]


def photo_pairs(item: Input, depth: Path | None, how: Simulation) -> Files:
    photo = read_rgb(item.path)
    scene = Scene(to_planes(photo), distance_map(photo, depth))
    for name in how.names(stem_of(item)):
        pair = degrade(scene, how.task, how.generator(name))
        assert pair.target is not None
        yield f"input/{name}.png", encode_plain(pair.degraded, formats.PNG)
        yield f"target/{name}.png", encode_plain(pair.target, formats.PNG)


def depth_file(item: Input, estimate: Callable[[np.ndarray], np.ndarray]) -> Files:
    yield f"{stem_of(item)}.png", encode_plain(estimate(read_rgb(item.path)), formats.PNG)


def polar_pairs(item: Input, how: Simulation) -> Files:
    """A 16-bit mosaic, and the clean scene as four float pages in the same units."""
    stokes = read_frame_file(item, how.frames).measured()
    stokes = stokes[:, : stokes.shape[1] // 2 * 2, : stokes.shape[2] // 2 * 2]
    for name in how.names(stem_of(item)):
        rng = how.generator(name)
        seen = random_fog(stokes, rng) if how.task == "polar-fog" else stokes
        mosaic, scale = expose(to_angles(seen), random_electrons(rng), rng)
        yield f"input/{name}.tif", encode_map(converted(mosaic, np.uint16))
        yield f"target/{name}.tif", encode_map(to_angles(stokes * scale), pages=True)


def burst_pairs(name: str, burst: list[Input], how: Simulation) -> Files:
    """The mean of all frames is the target of `count` of them. Both are grey float mosaics above the black level."""
    if len(burst) < 2:
        raise HazeError(f"{burst[0].path}: a burst is a folder of two or more frames of one still scene")
    try:
        target = integrate(read_frame_file(item, how.frames).mosaic for item in burst)
    except ValueError as error:
        raise HazeError(f"{burst[0].path.parent}: the frames of this burst differ in size") from error
    yield f"target/{name}.tif", encode_map(target)
    for n, item in enumerate(burst[:: max(1, len(burst) // how.count)][: how.count]):
        yield f"input/{name}/{n + 1}.tif", encode_map(read_frame_file(item, how.frames).mosaic)


def planned(inputs: list[Input], how: Simulation) -> list[tuple[str, list[Input], Files]]:
    """Each piece of work's name, inputs and files, which are made when they are asked for."""
    if how.task in TASKS:
        depths = depth_maps(inputs, how.depth)
        return [(stem_of(item), [item], photo_pairs(item, depths.get(item.path), how)) for item in inputs]
    if how.task == "depth":
        estimate = require("hazecli.training.photo.depth", "train", "--task depth").DepthEstimator()
        return [(stem_of(item), [item], depth_file(item, estimate)) for item in inputs]
    if how.task != "bursts":
        return [(stem_of(item), [item], polar_pairs(item, how)) for item in group_angle_files(inputs)]
    bursts = defaultdict(list)
    for item in inputs:
        bursts[str(Path(item.name).parent) if os.sep in item.name else item.path.resolve().parent.name].append(item)
    return [(name, burst, burst_pairs(name, burst, how)) for name, burst in bursts.items()]


def why_kept(path: Path, content: bytes) -> str | None:
    return "exists with other content" if path.read_bytes() != content else None


def write_private(output: Path, name: str, content: bytes, items: list[Input]) -> None:
    """The file, and the folders that are made for it in `output`, open to no more users than `items` and theirs."""
    paths = [path for item in items for path in item.paths]
    for folder in reversed(Path(name).parents[:-1]):
        create_folder(output / folder, Access().union(*(access_of(path.parent, output) for path in paths)))
    with whole_file(output / name) as draft:
        create_file(draft, Access().union(*(access_of(path, output) for path in paths)))
        draft.write_bytes(content)


def simulate(
    paths: Sequence[Path], output: Path, how: Simulation, overwrite: bool = False
) -> Iterator[HazeError | None]:
    """Writes pairs in output/input and output/target, or depth maps in `output`. Yields each input's error, or None."""
    check_output(paths, output)
    inputs = scan(paths, recursive=True, excluded=output).inputs
    work, protected = planned(inputs, how), {identity(item.path) for item in inputs} - {None}
    if twice := [name for name, count in Counter(name for name, *_ in work).items() if count > 1]:
        raise UsageError(f"two inputs have the name {twice[0]}, so their outputs would collide")
    for _, items, contents in work:
        try:
            for name, content in contents:
                path = output / name
                if identity(path) in protected:
                    raise HazeError(f"{path} would replace an input")
                if not overwrite:
                    refuse_replacing(path, partial(why_kept, path, content))
                write_private(output, name, content, items)
        except HazeError as error:
            yield error
        else:
            yield None
