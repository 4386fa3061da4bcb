"""What a handler is given, and what it must do."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from hazecli.batch.models import Models
from hazecli.batch.outcome import Outcome
from hazecli.inputs.scan import Input
from hazecli.options import BatchOptions
from hazecli.photo.analysis import Analysis
from hazecli.polar.restorer import PolarAnalysis

Progress = Callable[[Path, int, int], None]  # told a video, its frames that are done, and their number (0 if unknown)


@dataclass(frozen=True)
class Context:
    """One input in a run. Its handler fills in `outcome`."""

    item: Input
    options: BatchOptions
    models: Models
    outcome: Outcome
    analysis: Analysis | PolarAnalysis | None = None  # in a sequence: what temporal smoothing decided
    progress: Progress = lambda *_: None


class Handler(Protocol):
    """Takes one loaded input to its output files. Its methods raise HazeError or OSError if the input fails."""

    pipeline: str  # photo or dofp: whose settings decide the outputs
    kind: str  # as --json gives it
    names: list[str]  # of the outputs, under the output folder; the main one first

    def describe(self) -> None:
        """Sets the outcome's task without restoring, for a dry run."""

    def restore(self, targets: list[Path]) -> None:
        """Writes the output for each of `names` to its target, which is an empty file."""
