"""What was done to a video, from shot to shot."""

from collections import Counter, deque
from dataclasses import dataclass
from typing import Any

MOST_SHOTS = 10_000  # the latest are kept, so that an endless stream does not fill the memory


@dataclass(frozen=True)
class FrameFacts:
    task: str
    new_shot: bool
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

    def add(self, facts: FrameFacts, time: float, duration: float) -> None:
        last = self.shots[-1].facts if self.shots else None
        if not last or facts.new_shot or (facts.task, facts.dehazed) != (last.task, last.dehazed):
            self.shots.append(Shot(facts, time))
        shot = self.shots[-1]
        shot.end, shot.frames = time + duration, shot.frames + 1
        if facts.haze is not None:
            shot.haze_sum, shot.measured = shot.haze_sum + facts.haze, shot.measured + 1
        self.tasks[facts.task] += 1
