"""Finding the image files among the paths that a user gives."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hazecli.errors import UsageError
from hazecli.files.formats import Format, format_by_suffix, identify

SIDECAR_SUFFIXES = (".thm", ".lrv")  # these have a picture's content, but belong to a video
SYSTEM_FOLDERS = ("@eaDir", "__MACOSX", "$RECYCLE.BIN")


@dataclass(frozen=True, slots=True)
class Input:
    """One piece of work: a file, or four files that are the angles of one frame."""

    path: Path
    name: str  # relative to the folder that it was found in; outputs are named after it
    format: Format | None = None
    angles: tuple[Path, ...] = ()  # the files of 0, 45, 90 and 135 degrees
    problem: str | None = None  # why it cannot be processed, if that is known already

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.angles or (self.path,)

    @property
    def is_video(self) -> bool:
        return bool(self.format and self.format.container)


@dataclass
class Scan:
    inputs: list[Input] = field(default_factory=list)
    passed_over: Counter[str] = field(default_factory=Counter)  # what kind of thing: how many


def stem_of(item: Input) -> str:
    """The name without an image suffix; a dot in a name with no such suffix is part of the name."""
    name = Path(item.name)
    return str(name.with_suffix("")) if format_by_suffix(name) or item.format is None else item.name


def identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of a file, through any link; None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def examined(path: Path, name: Path) -> Input:
    try:
        if not path.is_file():
            return Input(path, str(name), problem="it is a broken link, or no regular file")
        return Input(path, str(name), identify(path))
    except OSError as error:
        return Input(path, str(name), problem=error.strerror)


def walk(root: Path, recursive: bool, excluded: Path | None, passed_over: Counter[str]) -> Iterator[Input]:
    """Links to folders are followed, but no folder is read twice, and none that lies in `excluded`."""
    visited, folders, links = {identity(root)}, [root], list[Path]()
    outside = excluded and Path(os.path.realpath(excluded))
    outside = None if outside and root.resolve().is_relative_to(outside) else outside
    while folders or links:
        folder = folders.pop() if folders else links.pop(0)  # a folder goes by its real name, if it has one here
        if folder != root:
            if identity(folder) in visited or (outside and folder.resolve().is_relative_to(outside)):
                passed_over["output or repeated folders"] += 1
                continue
            visited.add(identity(folder))
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            yield Input(folder, str(folder.relative_to(root)), problem=f"the folder cannot be read: {error.strerror}")
            continue
        below: list[Path] = []
        for path in entries:
            if path.name.startswith(".") or path.name in SYSTEM_FOLDERS:
                passed_over["hidden files"] += path.name != ".hazecli"
            elif os.path.isdir(path):
                passed_over["subfolders (-r reads them)"] += not recursive
                (links if path.is_symlink() else below).extend([path] * recursive)
            elif path.suffix.lower() not in SIDECAR_SUFFIXES and (
                (found := examined(path, path.relative_to(root))).format or format_by_suffix(path)
            ):
                yield found
            else:
                passed_over["sidecars and other files"] += 1
        folders += reversed(below)


def scan(paths: Sequence[Path], recursive: bool, excluded: Path | None = None, videos: bool = False) -> Scan:
    """A file that is named is always an input. In a folder, those with an image's content or suffix are.

    With `videos`, so are those with a video's content.
    """
    result, unique = Scan(), dict[tuple[str, str], Input]()
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"no such file or folder: {path}")
        is_folder = os.path.isdir(path)
        found = walk(path, recursive, excluded, result.passed_over) if is_folder else [examined(path, Path(path.name))]
        for item in found:
            if is_folder and item.is_video and not videos:
                result.passed_over["videos (enhance reads them with the extra 'video')"] += 1
            else:
                unique[os.path.abspath(item.path), item.name] = item
    result.inputs = list(unique.values())
    result.passed_over = +result.passed_over
    if not result.inputs:
        others = ", ".join(f"{count} {kind}" for kind, count in result.passed_over.items())
        raise UsageError(f"no images in {', '.join(map(str, paths))}" + (f"; passed over {others}" if others else ""))
    return result
