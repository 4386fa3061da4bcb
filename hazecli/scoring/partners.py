"""Pairing files by name."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from hazecli.batch.flow import cause
from hazecli.errors import HazeError
from hazecli.files.formats import CAMERA_RAW, HEADERLESS
from hazecli.files.image.decode import single_page
from hazecli.files.limits import Admit
from hazecli.files.picture import Picture
from hazecli.inputs.loading import load
from hazecli.inputs.scan import Input, identity, scan, stem_of, with_suffix_in_stem
from hazecli.options import PolarOptions


class Partners:
    """The files of a folder, found by an input's name: with its suffix if there is such a file, or else with any.

    A file that is one of the `named` paths is looked for first in subfolders that are called as its own folders.
    Of a camera's RAW and JPEG, the one that is not named as one of the `inputs` is the partner of the other input.
    """

    def __init__(self, role: str, path: Path, recursive: bool, inputs: Sequence[Input], named: Sequence[Path]) -> None:
        self.role, self.items = role, scan([path], recursive).inputs
        self.single, self.by_stem = not path.is_dir(), defaultdict(list)
        for item in self.items:
            self.by_stem[stem_of(item)].append(item)
            if item.format is CAMERA_RAW:
                self.by_stem[stem_of(with_suffix_in_stem(item))].append(item)
        self.taken, self.named = {item.name for item in inputs}, set(named)

    def matches(self, item: Input) -> list[Input]:
        parts = Path(os.path.abspath(item.path)).parts if item.path in self.named else ()
        for start in range(1, len(parts) - 1):
            found = self.by_name(replace(item, name=str(Path(*parts[start:]))))
            if others := [other for other in found if identity(other.path) != identity(item.path)]:
                return others
        return self.by_name(item)

    def by_name(self, item: Input) -> list[Input]:
        alike = self.items if self.single else self.by_stem.get(stem_of(item), [])
        same = [other for other in alike if other.name == item.name]
        return same or [other for other in alike if other.name not in self.taken] or alike

    def of(self, item: Input) -> Input | None:
        """The input's one partner, if it has any."""
        if len(found := self.matches(item)) > 1:
            raise HazeError(f"both {found[0].path} and {found[1].path} could be its {self.role}")
        return found[0] if found else None


@contextmanager
def blaming(role: str, partner: Input | None) -> Iterator[None]:
    """Names `partner` in the error of a block that reads it, so that the fault is not taken for the input's."""
    try:
        yield
    except (HazeError, OSError) as error:
        raise HazeError(f"its {role} {partner and partner.path}: {cause(error)}") from error


def earlier_photo(item: Input, admit: Admit) -> np.ndarray | None:
    """As `read_photo`; None for a polarization frame, whose raw values do not compare with a picture."""
    loaded = None if item.format is HEADERLESS else load(item, "auto", PolarOptions(), admit)
    return single_page(loaded) if isinstance(loaded, Picture) else None
