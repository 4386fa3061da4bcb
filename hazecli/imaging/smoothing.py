"""Steadying what a model predicts from frame to frame: a running mean that moves with the picture."""

import cv2
import numpy as np

LEAST_RATE = 0.04  # the share of a fresh prediction that is taken in, while the light is constant
RATE_PER_EXPOSURE = 25.0  # and more for each unit of change in the logarithm of the exposure
STEADY_EXPOSURE = 0.002  # a smaller change is noise
MATCHED, UNMATCHED = 0.12, 0.3  # a cell's error after following the motion, in deviations of the picture
CUT = 0.22  # the mean of that error from which a frame starts a new shot
GRID = 32  # cells a side on which the error is measured


def reduced(plane: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(plane, (side, side), interpolation=cv2.INTER_AREA)


def moved(planes: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Square planes (C, n, n) of the last frame, at the places where `flow` finds their content in this one."""
    side = planes.shape[-1]
    grid = np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0)
    places = np.ascontiguousarray(grid + reduced(flow, side) * (side / len(flow)))
    return np.stack([cv2.remap(p, places, None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE) for p in planes])


class TemporalSmoother:
    """For each frame in order, call `advance`, and then `values` and `maps` for what was predicted from it."""

    def __init__(self) -> None:
        self.tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self.tracker.setFinestScale(1)
        self.last: np.ndarray | None = None
        self.memory: dict[str, np.ndarray] = {}

    def advance(self, grey: np.ndarray) -> None:
        """Takes the next frame's small square copy. A new shot forgets all that came before."""
        last, self.last = self.last, grey
        self.new_shot = last is None or not self.follow(last, grey)
        if self.new_shot:
            self.memory = {}

    def follow(self, last: np.ndarray, grey: np.ndarray) -> bool:
        level = abs(float(grey.mean())) + 1e-9
        spread = float(grey.std()) + 0.05 * level
        images = [np.clip(110 + 40 * (x - level) / spread, 0, 255).astype(np.uint8) for x in (grey, last)]
        self.flow = self.tracker.calc(images[0], images[1], None)  # type: ignore[call-overload]
        before, now = reduced(moved(last[None], self.flow)[0], GRID), reduced(grey, GRID)
        change = float(np.median((now - before) / (np.abs(now) + 0.1 * level)))
        self.rate = min(LEAST_RATE + RATE_PER_EXPOSURE * max(abs(change) - STEADY_EXPOSURE, 0), 1)
        error = np.abs(now - before) / spread
        near = cv2.blur(cv2.dilate(error, np.ones((3, 3), np.uint8)), (3, 3))
        self.matched = ((UNMATCHED - near) / (UNMATCHED - MATCHED)).clip(0, 1)
        return float(error.mean()) < CUT

    def values(self, name: str, fresh: np.ndarray) -> np.ndarray:
        """For what holds for the whole frame."""
        if name in self.memory:
            fresh = fresh + (1 - self.rate) * (self.memory[name] - fresh)
        self.memory[name] = fresh
        return fresh

    def maps(self, name: str, fresh: np.ndarray) -> np.ndarray:
        """For square maps (C, n, n).

        A place that the last frame did not show, as behind a moving thing, keeps no past of its own, and so no trail.
        It gets the mean correction of the other places, so that it does not stand out from them.
        """
        if name in self.memory:
            lag = moved(self.memory[name], self.flow) - fresh
            matched = reduced(self.matched, fresh.shape[-1])
            common = (lag * matched).sum((1, 2), keepdims=True) / (matched.sum() + 1)
            fresh = fresh + (1 - self.rate) * (common + matched * (lag - common))
        self.memory[name] = fresh
        return fresh
