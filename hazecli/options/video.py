"""The options for video and live sources."""

import math
import re
from dataclasses import dataclass

from hazecli.errors import UsageError
from hazecli.options.checks import bare_suffix, convert, one_of

CONTAINERS = ("mp4", "m4v", "mov", "mkv", "webm", "avi", "ts", "mts", "m2ts", "y4m")
VIDEO_SUFFIXES = tuple(f".{container}" for container in CONTAINERS)


def parse_time(text: str) -> float:
    """Seconds from "90", "1:30" or "0:01:30.5"."""
    if not re.fullmatch(r"(\d+:){0,2}\d+(\.\d+)?", text, re.ASCII):
        raise UsageError(f"a time is seconds or [HOURS:]MINUTES:SECONDS, such as 90 or 1:30.5; not {text!r}")
    return sum(float(part) * 60**n for n, part in enumerate(reversed(text.split(":"))))


@dataclass(frozen=True)
class VideoOptions:
    start: float = 0.0  # seconds from a video's beginning
    end: float | None = None
    reconnect: float = 60.0  # seconds for which a live source that broke is tried again
    container: str | None = None  # one of CONTAINERS; the input's if not given

    def __post_init__(self) -> None:
        convert(self, start=float, end=float, reconnect=float, container=bare_suffix)
        one_of("container", self.container, (None, *CONTAINERS))
        if not 0 <= self.start < (math.inf if self.end is None else self.end):
            raise UsageError(f"a time range ends after it starts; not {self.start} to {self.end}")
        if not self.reconnect >= 0:
            raise UsageError(f"reconnect is 0 or more seconds; not {self.reconnect}")
