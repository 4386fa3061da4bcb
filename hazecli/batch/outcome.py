"""What became of one input."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hazecli.quality.scores import Scores


@dataclass
class Outcome:
    input: Path | str  # text for standard input or a stream's address
    status: str = "failed"  # ok, skipped (done by an earlier run), planned (dry run), exists or failed
    kind: str | None = None
    task: str | None = None
    confidence: float | None = None  # the probability of `task`, if the model chose it
    device: str | None = None
    outputs: list[Path] = field(default_factory=list)  # the main one first
    error: str | None = None
    found: str | None = None  # a frame's form, sensor and layout
    dehazed: bool | None = None  # whether fog was removed from a polarization frame
    notes: list[str] = field(default_factory=list)
    megapixels: float = 0.0
    frames: int = 0  # of a video
    dropped: int = 0  # frames of a live source that came too fast
    shots: list[dict[str, Any]] = field(default_factory=list)  # of a video
    stages: dict[str, float] = field(default_factory=dict)  # seconds of decode, inference and encode
    before: Scores | None = None
    after: Scores | None = None

    @property
    def failed(self) -> bool:
        return self.status in ("failed", "exists")

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        """Time that an inner stage has counted is not counted again."""
        start = time.perf_counter() - sum(self.stages.values())
        try:
            yield
        finally:
            self.stages[stage] = self.stages.get(stage, 0) + time.perf_counter() - sum(self.stages.values()) - start

    def timed[T](self, stage: str, items: Iterable[T]) -> Iterator[T]:
        """The items, with the wait for each counted to `stage`."""
        rest = iter(items)
        while True:
            with self.timing(stage):
                item = next(rest, None)
            if item is None:
                return
            yield item

    def score_pairs(self) -> dict[str, tuple[float, float]]:
        """The scores that are defined both before and after."""
        before, after = (scores.values if scores else {} for scores in (self.before, self.after))
        return {name: (a, b) for name, a in before.items() if a is not None and (b := after[name]) is not None}

    def to_json(self) -> dict[str, Any]:
        outputs = list(map(str, self.outputs))
        always: dict[str, Any] = {
            "input": str(self.input),
            "output": next(iter(outputs), None),
            "kind": self.kind,
            "task": self.task,
        }
        always |= {"status": self.status, "device": self.device}
        where_known = {
            "outputs": outputs if len(outputs) > 1 else None,
            "confidence": self.confidence and round(self.confidence, 3),
            "error": self.error,
            "found": self.found,
            "frames": self.frames,
            "dropped": self.dropped,
            "shots": self.shots,
            "notes": self.notes,
            "before": self.before and self.before.values,
            "after": self.after and self.after.values,
        }
        always |= {} if self.dehazed is None else {"dehazed": self.dehazed}
        seconds = {"seconds": round(sum(self.stages.values()), 4)}
        return {**always, **seconds, **{key: value for key, value in where_known.items() if value}}
