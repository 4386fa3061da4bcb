"""Deciding for the frames of a shot, so that their look does not flicker."""

from dataclasses import replace

import numpy as np

from hazecli.imaging.smoothing import TemporalSmoother
from hazecli.photo.restorer import Analysis, PhotoRestorer, Prediction
from hazecli.tasks import CHOICES, TASKS

LEAD = 0.3  # in probability, by which another task must be ahead to take over
NEUTRAL_MAPS = np.array([0.7, 0.7, 0.7, 1, 1, 1, 1, 0, 0, 0, 1], np.float32)[:, None, None]  # they change nothing
INVISIBLE = 1e-3


class PhotoSmoother(TemporalSmoother):
    """When the task changes within a shot, the maps glide from the old one's to the new one's."""

    def __init__(self, restorer: PhotoRestorer, task: str) -> None:
        super().__init__()
        self.restorer, self.asked, self.task = restorer, task, task

    def __call__(self, prediction: Prediction | None) -> Analysis:
        if prediction is None:
            return Analysis(self.asked)
        self.advance(prediction.copy.mean(0))
        odds = self.values("odds", prediction.odds)
        if self.asked == "auto" and (self.new_shot or odds.max() > odds[CHOICES.index(self.task)] + LEAD):
            self.task = CHOICES[odds.argmax()]
        neutral = np.broadcast_to(NEUTRAL_MAPS, prediction.maps.shape[1:]).copy()
        maps = self.maps("maps", neutral if self.task == "none" else prediction.maps[TASKS.index(self.task)])
        if self.task == "none":
            return Analysis("none", None if np.abs(maps - neutral).max() < INVISIBLE else maps)
        if prediction.grain is not None:
            prediction = replace(prediction, grain=self.values("grain", prediction.grain))
        return self.restorer.decide(prediction, self.task, maps)
