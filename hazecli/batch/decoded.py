"""Keeping the frames of a sequence from their prediction to their restoring, so that each is decoded once."""

import threading

import numpy as np

from hazecli.files.limits import Admit
from hazecli.files.picture import Picture
from hazecli.inputs.scan import Input
from hazecli.polar.frame import Frame

KEPT_BYTES = 300_000_000


def pixels_of(loaded: Picture | Frame) -> np.ndarray:
    return loaded.mosaic if isinstance(loaded, Frame) else loaded.pixels


class DecodedFrames:
    """Thread-safe. A frame that does not fit in `room` bytes is not kept."""

    def __init__(self, room: int) -> None:
        self.room, self.lock = room, threading.Lock()
        self.frames: dict[Input, Picture | Frame] = {}

    def keep(self, item: Input, loaded: Picture | Frame) -> None:
        with self.lock:
            if (size := pixels_of(loaded).nbytes) <= self.room:
                self.frames[item], self.room = loaded, self.room - size

    def take(self, item: Input, admit: Admit = lambda *_: None) -> Picture | Frame | None:
        """The frame, which is then forgotten. `admit` is told its size, as if it were decoded now."""
        with self.lock:
            if (loaded := self.frames.pop(item, None)) is None:
                return None
            self.room += pixels_of(loaded).nbytes
        height, width = pixels_of(loaded).shape[:2]
        admit(width, height)
        return loaded
