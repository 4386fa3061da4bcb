"""What is known about a photo on its way: first what it shows, then what the model predicts, then what is done."""

from dataclasses import dataclass, replace

import numpy as np

from hazecli.imaging.pixels import Window
from hazecli.tasks import CHOICES, TASKS


@dataclass(frozen=True)
class Observation:
    """What is measured in one photo, with no network. Windows and the thumbnail lie as the pixels are stored."""

    picture: Window  # the part that is restored: all but bars and borders
    judged: Window  # the part of that which the thumbnail shows
    thumbnail: np.ndarray  # (3, S, S), 0 to 1
    void: bool  # pure black in this photo is no data
    noise: np.ndarray | None  # from `measure_noise`; None if the denoiser will not run
    turns: int  # quarter turns to the left that make the photo upright


@dataclass(frozen=True)
class Prediction:
    """What the network makes of a thumbnail."""

    maps: np.ndarray  # (MAPS, h, w) for each of TASKS
    probabilities: np.ndarray  # of each of CHOICES

    def maps_for(self, task: str) -> np.ndarray | None:
        """`task` is one of CHOICES; none has no maps."""
        return None if task == "none" else self.maps[TASKS.index(task)]


@dataclass(frozen=True)
class Analysis:
    """What is to be done to a photo."""

    task: str  # one of CHOICES, or denoise
    maps: np.ndarray | None = None  # (MAPS, h, w), spread over `picture`
    noise: np.ndarray | None = None
    denoising: float = 0.0  # the share of the denoiser's correction that is kept, 0 to 1
    exposure: float = 0.0  # stops
    confidence: float | None = None  # the probability of `task`, if the model chose it
    picture: Window = (slice(None), slice(None))
    void: bool = False

    @property
    def changes_nothing(self) -> bool:
        return self.task in ("none", "denoise") and self.maps is None and not (self.denoising or self.exposure)

    def chosen(self, asked: str, probabilities: np.ndarray | None) -> Analysis:
        """With its confidence, if the task that was `asked` for is auto."""
        if asked != "auto" or probabilities is None:
            return self
        return replace(self, confidence=float(probabilities[CHOICES.index(self.task)]))
