"""Pairing files by name."""

from collections import defaultdict
from pathlib import Path

from hazecli.errors import HazeError
from hazecli.inputs.scan import Input, scan, stem_of


class Partners:
    """The files of a folder, found by an input's name: with its suffix if there is such a file, or else with any."""

    def __init__(self, role: str, path: Path, recursive: bool) -> None:
        self.role, self.items = role, scan([path], recursive).inputs
        self.single, self.by_stem = not path.is_dir(), defaultdict(list)
        for item in self.items:
            self.by_stem[stem_of(item)].append(item)

    def matches(self, item: Input) -> list[Input]:
        alike = self.items if self.single else self.by_stem.get(stem_of(item), [])
        return [other for other in alike if other.name == item.name] or alike

    def of(self, item: Input) -> Path | None:
        """The input's one partner, if it has any."""
        if len(found := self.matches(item)) > 1:
            raise HazeError(f"both {found[0].path} and {found[1].path} could be its {self.role}")
        return found[0].path if found else None
