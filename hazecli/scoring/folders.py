"""Scoring files and folders: what `hazecli score` does, without the printing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hazecli.batch.flow import PixelBudget, cause, in_order
from hazecli.errors import HazeError, UsageError
from hazecli.files.image.decode import read_photo
from hazecli.files.limits import Admit
from hazecli.inputs.scan import Input, identity, scan
from hazecli.options import MAX_MEGAPIXELS
from hazecli.quality.maps import MAP_SCORES
from hazecli.quality.scores import Scores, external, score, score_names
from hazecli.scoring.maps import map_kind, map_measure, read_map, unscored_names
from hazecli.scoring.partners import Partners, blaming, earlier_photo


@dataclass
class Scored:
    """One file's scores, those of its earlier version, or why there are none."""

    input: Path
    scores: Scores = field(default_factory=Scores)
    before: Scores | None = None
    error: str | None = None

    def change(self, name: str) -> float | None:
        after, before = self.scores.values.get(name), (self.before or Scores()).values.get(name)
        return None if after is None or before is None else after - before


class Scoring:
    """The scores of the files in `paths`, in order. The files are found and paired at once, and read on iteration.

    A polarization map is scored if `reference` has a partner for it, and passed over if not.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        reference: Path | None = None,
        before: Path | None = None,
        metrics: Sequence[str] = (),
        recursive: bool = False,
        max_megapixels: float = MAX_MEGAPIXELS,
    ) -> None:
        self.scan, self.whole_folders = scan(paths, recursive), any(path.is_dir() for path in paths)
        self.reference = Partners("reference", reference, recursive, self.scan.inputs, paths) if reference else None
        self.before = Partners("earlier version", before, recursive, self.scan.inputs, paths) if before else None
        self.maps = {item: kind for item in self.scan.inputs if (kind := map_kind(item))}
        self.unscored = unscored_names(self.scan.inputs, self.maps)
        self.inputs = [item for item in self.scan.inputs if self.is_scored(item)]
        if not self.inputs:
            raise UsageError("polarization maps are scored against maps of the same names: give --reference")
        if passed_over := len(self.scan.inputs) - len(self.inputs):
            self.scan.passed_over["mask{s}, preview{s} or polarization map{s} with no reference"] += passed_over
        photo_names = score_names(reference is not None, metrics)
        self.names_by_kind = {
            self.maps.get(item, "photo"): MAP_SCORES[self.maps[item]] if item in self.maps else photo_names
            for item in self.inputs
        }
        self.names = list(dict.fromkeys(name for names in self.names_by_kind.values() for name in names))
        self.metrics, self.budget = metrics, PixelBudget(max_megapixels)

    def is_scored(self, item: Input) -> bool:
        if item not in self.maps:
            return item.name not in self.unscored
        if self.reference and self.reference.single:
            return len(self.scan.inputs) == 1 or self.reference.items[0].name == item.name
        return bool(self.reference and self.reference.matches(item))

    def __len__(self) -> int:
        return len(self.inputs)

    def __iter__(self) -> Iterator[Scored]:
        return in_order(self.score_file, self.inputs, 1 if self.metrics else None)  # torch has threads of its own

    def unpaired(self) -> Iterator[tuple[Path, str]]:
        """Inputs that have no partner, and what they lack; if folders are scored, also partners that have no input."""
        for partners in filter(None, (self.reference, self.before)):
            yield from ((item.path, partners.role) for item in self.inputs if not partners.matches(item))
            if self.whole_folders:  # which may lie inside the partners' folder
                used = {identity(other.path) for item in self.scan.inputs for other in (item, *partners.matches(item))}
                yield from ((other.path, "input") for other in partners.items if identity(other.path) not in used)

    def score_file(self, item: Input) -> Scored:
        with self.budget.share() as admit:
            try:
                if item.problem:
                    raise HazeError(item.problem)
                reference, before = (
                    partners.of(item) if partners else None for partners in (self.reference, self.before)
                )
                with blaming("reference", reference):
                    measure = self.measure_for(item, reference, admit)
                scored = Scored(item.path, measure((read_map if item in self.maps else read_photo)(item.path, admit)))
                with blaming("earlier version", before):
                    if before and item in self.maps:
                        scored.before = measure(read_map(before.path, admit))
                    elif before and (photo := earlier_photo(before, admit)) is not None:
                        scored.before = measure(photo)
                    elif before:
                        scored.scores.reasons["change"] = "its earlier version is a polarization frame"
                return scored
            except Exception as error:
                return Scored(item.path, error=cause(error))

    def measure_for(self, item: Input, reference: Input | None, admit: Admit) -> Callable[[np.ndarray], Scores]:
        """Reads the reference, and gives the function that scores a version of `item`."""
        if item in self.maps and reference:
            return map_measure(self.maps[item], reference.path, admit)
        return partial(self.score_photo, truth=read_photo(reference.path, admit) if reference else None)

    def score_photo(self, photo: np.ndarray, truth: np.ndarray | None) -> Scores:
        metrics = [name for name in self.metrics if truth is not None or not external(name)[1].needs_reference]
        scores = score(photo, truth, metrics)
        for name in (name for name in self.names_by_kind["photo"] if name not in scores.values):
            scores.values[name], scores.reasons[name] = None, "it has no reference"
        return scores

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
