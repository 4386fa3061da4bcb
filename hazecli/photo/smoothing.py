"""Deciding for the frames of a shot, so that their look does not flicker."""

from dataclasses import replace

import numpy as np

from hazecli.imaging.smoothing import TemporalSmoother
from hazecli.options import PhotoOptions
from hazecli.photo.analysis import Analysis, Observation
from hazecli.photo.restorer import PhotoRestorer
from hazecli.tasks import CHOICES

LEAD = 0.3  # in probability, by which another task must be ahead to take over
NEUTRAL_MAPS = np.array([0.7, 0.7, 0.7, 1, 1, 1, 1, 0, 0, 0, 1], np.float32)[:, None, None]  # they change nothing
INVISIBLE = 1e-3


class PhotoSmoother(TemporalSmoother):
    """Call it with each frame's observation, in order. When the task changes within a shot, the maps glide over."""

    def __init__(self, restorer: PhotoRestorer, options: PhotoOptions) -> None:
        super().__init__()
        restorer.check_options(options)
        self.restorer, self.options, self.task = restorer, options, options.task

    def __call__(self, seen: Observation) -> Analysis:
        self.advance(seen.thumbnail.mean(0))
        if seen.noise is not None:
            seen = replace(seen, noise=self.values("noise", seen.noise))
        maps = self.carried("maps") if self.can_carry("maps") else self.predicted(seen)
        if self.task == "none" and maps is not None and np.abs(maps - NEUTRAL_MAPS).max() < INVISIBLE:
            maps = None
        analysis = self.restorer.decide(seen, self.options, self.task, maps)
        return analysis.chosen(self.options.task, self.memory.get("probabilities"))

    def predicted(self, seen: Observation) -> np.ndarray | None:
        """Runs the network, chooses the task, and gives that task's smoothed maps."""
        if self.task == "denoise" or (prediction := self.restorer.predict(seen, self.options)) is None:
            return None
        probabilities = self.values("probabilities", prediction.probabilities)
        if self.options.task == "auto" and (
            self.new_shot or probabilities.max() > probabilities[CHOICES.index(self.task)] + LEAD
        ):
            self.task = CHOICES[probabilities.argmax()]
        if (maps := prediction.maps_for(self.task)) is None:
            maps = np.broadcast_to(NEUTRAL_MAPS, prediction.maps.shape[1:]).copy()
        return self.maps("maps", maps)
