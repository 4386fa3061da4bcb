"""Temporal smoothing of what a model predicts for each frame: a running mean that moves with the picture."""

import cv2
import numpy as np

from hazecli.imaging.pixels import resized

LEAST_RATE = 0.015  # the share of a fresh prediction that is taken in for each frame, while the scene stays the same
RATE_PER_UNMATCHED, MOST_FOR_UNMATCHED = 0.6, 0.03  # more for the share of the frame that is new, up to so much
RATE_PER_EXPOSURE = 25.0  # and more for each unit of change in the logarithm of the exposure
STEADY_EXPOSURE = 0.002  # a smaller change is noise
MATCHED, UNMATCHED = 0.12, 0.3  # a cell's error after following the motion, in deviations of the picture
CUT = 0.22  # the mean of that error from which a frame starts a new shot
GRID = 32  # cells a side on which the error is measured
REFINEMENTS = 2  # of the flow; OpenCV's five cost a third more, and steady the picture no better
MOST_CARRIED = 7  # frames in a row that go without a prediction of their own
LEAST_MATCHED = 0.95  # share of a frame that the last one must have shown, for it to go without
CALM_RATE = 0.08  # and the highest rate at which it may


def moved(planes: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Square planes (C, n, n) of the last frame, at the places where `flow` finds their content in this one."""
    side = planes.shape[-1]
    grid = np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0)
    places = np.ascontiguousarray(grid + resized(flow, side, side) * (side / len(flow)))
    return np.stack([cv2.remap(p, places, None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REPLICATE) for p in planes])


class TemporalSmoother:
    """For each frame in order, call `advance`, and then `values` and `maps` for what was predicted from it."""

    def __init__(self) -> None:
        self.tracker = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self.tracker.setFinestScale(1)
        self.tracker.setVariationalRefinementIterations(REFINEMENTS)
        self.last: np.ndarray | None = None
        self.memory: dict[str, np.ndarray] = {}
        self.kept: dict[str, float] = {}  # the weight of each memory against a fresh prediction
        self.latest: dict[str, np.ndarray] = {}  # the last maps that were predicted, before smoothing
        self.waited = 0  # frames since the last maps were predicted

    def advance(self, grey: np.ndarray) -> None:
        """Takes the next frame's square thumbnail (S, S). A new shot forgets all that came before."""
        last, self.last = self.last, grey
        self.new_shot = last is None or not self.follow(last, grey)
        if self.new_shot:
            self.memory, self.kept = {}, {}

    def follow(self, last: np.ndarray, grey: np.ndarray) -> bool:
        """Measures the motion and the change of light; False at a cut."""
        level = abs(float(grey.mean())) + 1e-9
        spread = float(grey.std()) + 0.05 * level
        images = [np.clip(110 + 40 * (x - level) / spread, 0, 255).astype(np.uint8) for x in (grey, last)]
        self.flow = self.tracker.calc(images[0], images[1], None)  # type: ignore[call-overload]
        before, now = resized(moved(last[None], self.flow)[0], GRID, GRID), resized(grey, GRID, GRID)
        change = float(np.median((now - before) / (np.abs(now) + 0.1 * level)))
        error = np.abs(now - before) / spread
        near = cv2.blur(cv2.dilate(error, np.ones((3, 3), np.uint8)), (3, 3))
        self.matched = ((UNMATCHED - near) / (UNMATCHED - MATCHED)).clip(0, 1)
        for_motion = min(RATE_PER_UNMATCHED * (1 - float(self.matched.mean())), MOST_FOR_UNMATCHED)
        self.rate = min(LEAST_RATE + for_motion + RATE_PER_EXPOSURE * max(abs(change) - STEADY_EXPOSURE, 0), 1)
        self.kept = {name: kept * (1 - self.rate) for name, kept in self.kept.items()}
        return float(error.mean()) < CUT

    def values(self, name: str, fresh: np.ndarray) -> np.ndarray:
        """For what holds for the whole frame."""
        if name in self.memory:
            fresh = fresh + self.kept[name] * (self.memory[name] - fresh)
        self.memory[name], self.kept[name] = fresh, 1
        return fresh

    def maps(self, name: str, fresh: np.ndarray) -> np.ndarray:
        """For square maps (C, n, n).

        A place that the last frame did not show, as behind a moving thing, keeps no past of its own, and so no trail.
        It gets the mean correction of the other places, so that it does not stand out from them.
        """
        self.latest[name], self.waited = fresh, 0
        if name in self.memory:
            lag = moved(self.memory[name], self.flow) - fresh
            matched = resized(self.matched, *fresh.shape[1:])
            common = (lag * matched).sum((1, 2), keepdims=True) / (matched.sum() + 1)
            fresh = fresh + self.kept[name] * (common + matched * (lag - common))
        self.memory[name], self.kept[name] = fresh, 1
        return fresh

    def can_carry(self, name: str) -> bool:
        """Whether this frame is so like the last that it needs no prediction of its own."""
        calm = name in self.memory and self.rate < CALM_RATE and self.matched.mean() > LEAST_MATCHED
        return calm and self.waited < MOST_CARRIED

    def carried(self, name: str) -> np.ndarray:
        """In place of `maps`: the last prediction, moved with the picture, stands in for a fresh one."""
        waited = self.waited + 1
        smoothed, self.waited = self.maps(name, moved(self.latest[name], self.flow)), waited
        return smoothed
