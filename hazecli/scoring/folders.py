"""Scoring files and folders: what `hazecli score` does, without the printing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hazecli.batch.flow import PixelBudget, cause, in_order
from hazecli.batch.handlers.frame import FRAME_ENDINGS
from hazecli.errors import HazeError
from hazecli.files.image.decode import read_photo
from hazecli.inputs.scan import Input, scan, stem_of
from hazecli.options import MAX_MEGAPIXELS
from hazecli.quality.scores import Scores, external, score, score_names


@dataclass
class Scored:
    input: Path
    scores: Scores = field(default_factory=Scores)
    before: Scores | None = None
    error: str | None = None

    def change(self, name: str) -> float | None:
        after, before = self.scores.values.get(name), (self.before or Scores()).values.get(name)
        return None if after is None or before is None else after - before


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
        if len(found := self.matches(item)) > 1:
            raise HazeError(f"both {found[0].path} and {found[1].path} could be its {self.role}")
        return found[0].path if found else None


def without_polarization_maps(inputs: list[Input]) -> list[Input]:
    """The maps and the preview that `polar` wrote beside a picture are no photos."""
    names = {item.name for item in inputs}
    stems = [name.removesuffix(FRAME_ENDINGS[1]) for name in names if name.endswith(FRAME_ENDINGS[1])]
    maps = {stem + ending for stem in stems if stem + FRAME_ENDINGS[0] in names for ending in FRAME_ENDINGS[1:]}
    return [item for item in inputs if item.name not in maps]


class Scoring:
    """Making one finds and pairs the files; iterating gives each one's scores in order."""

    def __init__(
        self,
        paths: Sequence[Path],
        reference: Path | None = None,
        before: Path | None = None,
        metrics: Sequence[str] = (),
        recursive: bool = False,
        max_megapixels: float = MAX_MEGAPIXELS,
    ) -> None:
        self.scan = scan(paths, recursive)
        self.inputs = without_polarization_maps(self.scan.inputs)
        self.reference = Partners("reference", reference, recursive) if reference else None
        self.before = Partners("earlier version", before, recursive) if before else None
        self.metrics, self.names = metrics, score_names(reference is not None, metrics)
        self.budget = PixelBudget(max_megapixels)

    def __len__(self) -> int:
        return len(self.inputs)

    def __iter__(self) -> Iterator[Scored]:
        return in_order(self.score_file, self.inputs, 1 if self.metrics else None)  # torch has threads of its own

    def unpaired(self) -> Iterator[tuple[Path, str]]:
        """Files on either side that have no partner, and what they lack."""
        for partners in filter(None, (self.reference, self.before)):
            yield from ((item.path, partners.role) for item in self.inputs if not partners.matches(item))
            used = {other for item in self.inputs for other in partners.matches(item)}
            yield from ((other.path, "input") for other in partners.items if other not in used)

    def score_file(self, item: Input) -> Scored:
        with self.budget.share() as admit:
            try:
                if item.problem:
                    raise HazeError(item.problem)
                paths = (
                    item.path,
                    *(partners.of(item) if partners else None for partners in (self.reference, self.before)),
                )
                image, reference, before = (None if path is None else read_photo(path, admit) for path in paths)
                assert image is not None
                metrics = [
                    name for name in self.metrics if reference is not None or not external(name)[1].needs_reference
                ]
                scores = score(image, reference, metrics)
                for name in (name for name in self.names if name not in scores.values):
                    scores.values[name], scores.reasons[name] = None, "it has no reference"
                return Scored(item.path, scores, None if before is None else score(before, reference, metrics))
            except Exception as error:
                return Scored(item.path, error=cause(error))

    def row(self, scored: Scored) -> dict[str, Any]:
        """The same keys for every file."""
        values = {name: scored.scores.values.get(name) for name in self.names}
        changes = {f"{name}_change": scored.change(name) for name in self.names if self.before}
        return {
            "input": str(scored.input),
            **values,
            **changes,
            "reasons": scored.scores.reasons,
            "error": scored.error,
        }
