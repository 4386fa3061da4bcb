"""What was done to a video, from shot to shot."""

from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from typing import Any

from hazecli.batch.outcome import Outcome

MOST_SHOTS = 10_000  # the latest are kept, so that an endless stream does not fill the memory


@dataclass(frozen=True)
class FrameFacts:
    task: str
    new_shot: bool
    confidence: float | None = None  # the probability of the task, if the model chose it
    haze: float | None = None  # the input's mean dark channel, 0 to 1, if it was measured on this frame
    dehazed: bool | None = None  # of a mosaic


@dataclass
class Shot:
    """Frames with one task and no cut among them."""

    facts: FrameFacts
    start: float  # seconds from the first frame
    end: float = 0.0
    frames: int = 0
    haze_sum: float = 0.0
    measured: int = 0  # frames in that sum

    def to_json(self) -> dict[str, Any]:
        haze = round(self.haze_sum / self.measured, 4) if self.measured else None
        row = {"start": round(self.start, 3), "end": round(self.end, 3), "frames": self.frames, "task": self.facts.task}
        optional = {"haze": haze, "dehazed": self.facts.dehazed}
        return row | {name: value for name, value in optional.items() if value is not None}


class ShotLog:
    def __init__(self) -> None:
        self.shots, self.tasks = deque[Shot](maxlen=MOST_SHOTS), Counter[str]()
        self.confidences = defaultdict[str, float](float)  # the sum for each task
        self.dehazed = set[bool | None]()

    def add(self, facts: FrameFacts, time: float, duration: float) -> None:
        last = self.shots[-1].facts if self.shots else None
        if not last or facts.new_shot or (facts.task, facts.dehazed) != (last.task, last.dehazed):
            self.shots.append(Shot(facts, time))
        shot = self.shots[-1]
        shot.end, shot.frames = time + duration, shot.frames + 1
        if facts.haze is not None:
            shot.haze_sum, shot.measured = shot.haze_sum + facts.haze, shot.measured + 1
        self.tasks[facts.task] += 1
        self.confidences[facts.task] += facts.confidence or 0
        self.dehazed.add(facts.dehazed)

    def summarize(self, outcome: Outcome) -> None:
        """The task is the one that most frames got, with its mean confidence; `dehazed` tells of any frame."""
        for task, count in self.tasks.most_common(1):
            outcome.task, outcome.confidence = task, self.confidences[task] / count or None
            outcome.dehazed = None if None in self.dehazed else True in self.dehazed
        outcome.shots = [shot.to_json() for shot in self.shots]
