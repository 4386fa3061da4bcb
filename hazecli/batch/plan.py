"""Naming the outputs, and finding before any work starts that none would replace an input or another output."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from hazecli.batch.handlers.frame import frame_names
from hazecli.batch.handlers.photo import photo_name
from hazecli.batch.handlers.video import video_name
from hazecli.batch.sequence import frame_order
from hazecli.errors import HazeError, UsageError
from hazecli.files.formats import HEADERLESS
from hazecli.files.limits import check_size
from hazecli.inputs.angle_files import group_angle_files
from hazecli.inputs.loading import NEVER_FRAMES, load
from hazecli.inputs.scan import Input, Scan, identity, scan
from hazecli.options import BatchOptions
from hazecli.polar.frame import Frame

MOST_LISTED = 5


def possible_names(item: Input, kind: str, options: BatchOptions) -> set[str]:
    if item.problem or (kind != "dofp" and item.format in (None, HEADERLESS)):
        return set()
    if item.is_video:
        return {video_name(item, options)} if kind != "dofp" else set()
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


def conflicts(inputs: list[Input], kinds: dict[Input, str], options: BatchOptions) -> Iterator[tuple[str, list[Input]]]:
    """What could go wrong, and the inputs whose outputs are involved."""
    protected = {identity(path) for item in inputs for path in item.paths} - {None}
    fold, writers = name_folding(options.output), defaultdict(list)
    for item in inputs:
        for name in possible_names(item, kinds.get(item, options.kind), options):
            writers[fold(name)].append(item)
            if identity(options.output / name) in protected:
                yield f"{options.output / name} would replace an input", [item]
    for name, items in writers.items():
        if len(items) > 1:
            yield f"{' and '.join(str(item.path) for item in items[:2])} would both be written to {name}", items
    if options.report and (
        identity(options.report) in protected or options.report.suffix.lower() not in (".html", ".htm")
    ):
        yield f"the report {options.report} must be an .html file, and no input", []


def true_kind(item: Input, options: BatchOptions) -> str:
    try:
        loaded = load(item, "auto", options.polar, partial(check_size, max_megapixels=options.max_megapixels))
    except (HazeError, OSError):
        return "photo"
    return "dofp" if isinstance(loaded, Frame) else "photo"


def plan(paths: Sequence[Path], options: BatchOptions) -> Scan:
    """The inputs of a run; a UsageError if its outputs would collide."""
    if identity(options.output) in {identity(path) for path in paths if os.path.isdir(path)}:
        raise UsageError(f"the output folder {options.output} is also an input: choose another with -o")
    found = scan(paths, options.recursive, options.output, videos=options.kind != "dofp" and bool(find_spec("av")))
    if options.kind == "dofp":
        found.inputs = group_angle_files(found.inputs)
    if options.sequence:
        found.inputs.sort(key=frame_order)
    problems = list(conflicts(found.inputs, {}, options))
    if problems and options.kind == "auto":  # a frame's outputs have other names, so these few must be opened
        involved = {item for _, items in problems for item in items}
        problems = list(conflicts(found.inputs, {item: true_kind(item, options) for item in involved}, options))
    if problems:
        lines = [text for text, _ in problems[:MOST_LISTED]]
        more = [f"and {len(problems) - MOST_LISTED} more"] * (len(problems) > MOST_LISTED)
        raise UsageError(
            "; ".join(lines + more) + ". Nothing was written: rename the files, or use another -o or --format"
        )
    return found
