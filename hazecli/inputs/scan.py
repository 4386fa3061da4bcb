"""Finding the image files among the paths that a user gives."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from hazecli.errors import UsageError
from hazecli.files.formats import Format, format_by_suffix, identify
from hazecli.inputs.addresses import is_address
from hazecli.text import counted

SIDECAR_SUFFIXES = (".thm", ".lrv")  # these have a picture's content, but belong to a video
SYSTEM_FOLDERS = ("@eaDir", "__MACOSX", "$RECYCLE.BIN")
Listing = Callable[[Path], Iterable[Path]]  # gives the entries of a folder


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
    excluded: list[Path] = field(default_factory=list)  # files that a glob left out; no output may replace them


def stem_of(item: Input) -> str:
    """The name without an image suffix; a dot in a name with no such suffix is part of the name."""
    name = Path(item.name)
    return str(name.with_suffix("")) if format_by_suffix(name) or item.format is None else item.name


def with_suffix_in_stem(item: Input) -> Input:
    """a.CR2 as a_cr2.CR2, so that its output does not get the name of the camera's a.jpg."""
    name = Path(item.name)
    return replace(item, name=str(name.with_stem(f"{name.stem}_{name.suffix[1:].lower()}")))


def identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of a file, through any link; None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def check_exists(path: Path) -> None:
    """A stream address is not repeated in the error, since it may hold a password."""
    if not os.path.lexists(path):
        if is_address(path.as_posix().replace(":/", "://", 1)):  # a Path folds its two slashes
            raise UsageError("a stream address is no file: only hazecli enhance and hazecli polar read one")
        raise UsageError(f"no such file or folder: {path}")


def check_output(paths: Sequence[Path], output: Path) -> None:
    if identity(output) in {identity(path) for path in paths if os.path.isdir(path)}:
        raise UsageError(f"the output folder {output} is also an input: choose another with -o")


def examined(path: Path, name: Path) -> Input:
    try:
        if path.is_fifo():
            return Input(path, str(name), problem="it is a pipe, and those are read only as standard input (-)")
        if not path.is_file():
            return Input(path, str(name), problem="it is a broken link, or no regular file")
        return Input(path, str(name), identify(path))
    except OSError as error:
        return Input(path, str(name), problem=error.strerror)


@dataclass
class Scanner:
    """A file that is named is an input. In a folder, those with an image's content or suffix are, and videos."""

    recursive: bool
    output: Path | None = None  # a folder that is not read
    videos: bool = False  # whether videos in folders are inputs
    exclude: Sequence[str] = ()  # globs
    listing: Listing = Path.iterdir
    result: Scan = field(default_factory=Scan)

    def is_excluded(self, path: Path, name: Path) -> bool:
        """A glob matches the last part of `name`, or all of it, in either case. Counts what it leaves out."""
        texts = name.name.lower(), name.as_posix().lower()
        if not any(fnmatchcase(text, Path(glob).as_posix().lower()) for glob in self.exclude for text in texts):
            return False
        self.result.passed_over["excluded"] += 1
        self.result.excluded.append(path)
        return True

    def walk(self, root: Path) -> Iterator[Input]:
        """Links to folders are followed, but no folder is read twice."""
        visited, folders, links, passed_over = {identity(root)}, [root], list[Path](), self.result.passed_over
        outside = self.output and Path(os.path.realpath(self.output))
        outside = None if outside and root.resolve().is_relative_to(outside) else outside
        while folders or links:
            folder = folders.pop() if folders else links.pop(0)  # a folder goes by its real name, if it has one here
            if folder != root:
                if identity(folder) in visited or (outside and folder.resolve().is_relative_to(outside)):
                    passed_over["output or repeated folder{s}"] += 1
                    continue
                visited.add(identity(folder))
            try:
                entries = sorted(self.listing(folder))
            except OSError as error:
                problem = f"the folder cannot be read: {error.strerror}"
                yield Input(folder, str(folder.relative_to(root)), problem=problem)
                continue
            below: list[Path] = []
            for path in entries:
                if path.name.startswith(".") or path.name in SYSTEM_FOLDERS:
                    passed_over["hidden file{s}"] += path.name != ".hazecli"
                elif self.is_excluded(path, name := path.relative_to(root)):
                    continue
                elif os.path.isdir(path):
                    passed_over["subfolder{s} (-r reads subfolders)"] += not self.recursive
                    (links if path.is_symlink() else below).extend([path] * self.recursive)
                elif path.suffix.lower() in SIDECAR_SUFFIXES or not (
                    (found := examined(path, name)).format or format_by_suffix(path)
                ):
                    passed_over["sidecar{s} or other file{s}"] += 1
                elif found.is_video and not self.videos:
                    passed_over["video{s} (enhance reads videos with the extra 'video')"] += 1
                else:
                    yield found
            folders += reversed(below)

    def scan(self, paths: Sequence[Path]) -> Scan:
        unique = dict[tuple[str, str], Input]()
        for path in paths:
            check_exists(path)
            if os.path.isdir(path):
                unique |= {(os.path.abspath(item.path), item.name): item for item in self.walk(path)}
            elif not self.is_excluded(path, path):
                unique[os.path.abspath(path), path.name] = examined(path, Path(path.name))
        self.result.inputs, self.result.passed_over = list(unique.values()), +self.result.passed_over
        return self.result


def check_not_empty(found: Scan, paths: Sequence[Path]) -> Scan:
    if not found.inputs:
        others = counted(found.passed_over)
        raise UsageError(f"no images in {', '.join(map(str, paths))}" + (f"; passed over {others}" if others else ""))
    return found


def scan(paths: Sequence[Path], recursive: bool, excluded: Path | None = None) -> Scan:
    """The images among files and folders, but for those in the folder `excluded`; a UsageError if there are none."""
    return check_not_empty(Scanner(recursive, excluded).scan(paths), paths)
