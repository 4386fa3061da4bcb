"""Naming the outputs, and finding before any work starts that none would replace an input or another output."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from hazecli.batch.handlers.frame import frame_names
from hazecli.batch.handlers.photo import photo_name
from hazecli.batch.handlers.video import video_kind, video_names
from hazecli.batch.report import check_report
from hazecli.batch.sequence import frame_order
from hazecli.errors import HazeError, UsageError
from hazecli.files.formats import CAMERA_RAW, HEADERLESS
from hazecli.files.limits import check_size
from hazecli.inputs.angle_files import group_angle_files
from hazecli.inputs.loading import NEVER_FRAMES, load
from hazecli.inputs.scan import Input, Listing, Scan, Scanner, check_not_empty, check_output, identity
from hazecli.options import BatchOptions
from hazecli.options.video import VIDEO_SUFFIXES
from hazecli.polar.frame import Frame

MOST_LISTED = 5


def possible_names(item: Input, kind: str, options: BatchOptions) -> set[str]:
    if item.problem or (kind != "dofp" and item.format in (None, HEADERLESS)):
        return set()
    if item.is_video:
        return video_names(item, kind, options)
    as_photo = {photo_name(item, options)} if kind != "dofp" else set()
    may_be_frame = kind == "dofp" or (kind == "auto" and item.format not in NEVER_FRAMES)
    return as_photo | set(frame_names(item, options) if may_be_frame else ())


def name_folding(folder: Path) -> Callable[[str], str]:
    """How the file system of `folder` compares names. Where it ignores case, A.jpg and a.jpg are one file."""
    for place in (folder.absolute(), *folder.absolute().parents):
        if (found := identity(place)) and place.name != place.name.swapcase():
            if identity(place.with_name(place.name.swapcase())) == found:
                return lambda name: unicodedata.normalize("NFC", name).casefold()
            break
    return str


def conflicts(found: Scan, kinds: dict[Input, str], options: BatchOptions) -> Iterator[tuple[str, list[Input]]]:
    """What could go wrong, and the inputs whose outputs are involved."""
    inputs = found.inputs
    protected = {identity(path) for path in (*found.excluded, *(path for item in inputs for path in item.paths))}
    protected.discard(None)
    fold, writers = name_folding(options.output), defaultdict(list)
    for item in inputs:
        for name in {
            *possible_names(item, kinds.get(item, options.kind), options),
            *filter(None, [options.output_name]),
        }:
            writers[fold(name)].append(item)
            if identity(options.output / name) in protected:
                yield f"{options.output / name} would replace an input", [item]
    for name, items in writers.items():
        if len(items) > 1:
            yield f"{' and '.join(str(item.path) for item in items[:2])} would both be written to {name}", items


def true_kind(item: Input, options: BatchOptions) -> str:
    admit = partial(check_size, max_megapixels=options.max_megapixels)
    try:
        if item.is_video:
            return video_kind(item, options, admit)
        loaded = load(item, "auto", options.polar, admit)
    except HazeError, OSError:
        return "photo"
    return "dofp" if isinstance(loaded, Frame) else "photo"


def problems_of(found: Scan, options: BatchOptions) -> list[tuple[str, list[Input]]]:
    """The `conflicts` that are real. A frame's outputs have other names than a photo's, so a few inputs are opened."""
    problems = list(conflicts(found, {}, options))
    if problems and options.kind == "auto":
        involved = {item for _, items in problems for item in items}
        problems = list(conflicts(found, {item: true_kind(item, options) for item in involved}, options))
    return problems


def part_raw_twins(inputs: list[Input], options: BatchOptions) -> list[Input]:
    """Where a RAW file and the camera's JPEG would get one name, the RAW's has its suffix added: a.CR2 gives a_cr2."""
    fold = name_folding(options.output)
    taken = {fold(photo_name(item, options)) for item in inputs if item.format is not CAMERA_RAW}

    def parted(item: Input) -> Input:
        if item.format is not CAMERA_RAW or fold(photo_name(item, options)) not in taken:
            return item
        name = Path(item.name)
        return replace(item, name=str(name.with_stem(f"{name.stem}_{name.suffix[1:].lower()}")))

    return [parted(item) for item in inputs]


def named(inputs: list[Input], paths: Sequence[Path], name: str) -> Input:
    """The one input of a run whose output is to have this name."""
    if len(inputs) > 1 or any(map(os.path.isdir, paths)):
        raise UsageError(f"the output {name} is one file, for one input file; for a folder of that name, write {name}/")
    (item,) = inputs
    if item.format and item.is_video != name.lower().endswith(VIDEO_SUFFIXES):
        raise UsageError(f"{item.path} is {'a' if item.is_video else 'no'} video, and cannot be written as {name}")
    return replace(item, name=name)


def find_inputs(paths: Sequence[Path], options: BatchOptions, listing: Listing = Path.iterdir) -> Scan:
    """In the order of the work."""
    videos = bool(find_spec("av"))
    found = Scanner(options.recursive, options.output, videos, options.exclude, listing).scan(paths)
    if options.kind == "dofp":
        found.inputs = group_angle_files(found.inputs)
    if options.sequence:
        found.inputs.sort(key=frame_order)
    return found


def plan(paths: Sequence[Path], options: BatchOptions) -> Scan:
    """The inputs of a run; a UsageError if its outputs would collide."""
    if not options.output_name:
        check_output(paths, options.output)
    if options.report:
        check_report(options.report)
    found = check_not_empty(find_inputs(paths, options), paths)
    if options.output_name:
        found.inputs = [named(found.inputs, paths, options.output_name)]
    found.inputs = part_raw_twins(found.inputs, options)
    if problems := problems_of(found, options):
        lines = [text for text, _ in problems[:MOST_LISTED]]
        more = [f"and {len(problems) - MOST_LISTED} more"] * (len(problems) > MOST_LISTED)
        raise UsageError(
            "; ".join(lines + more) + ". Nothing was written: rename the files, or use another -o or output format"
        )
    return found
