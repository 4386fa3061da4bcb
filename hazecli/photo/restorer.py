"""What every photo model does: observe a photo, decide what it needs, and render that."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from hazecli.imaging.borders import picture_window, void_in, without_data
from hazecli.imaging.channels import (
    checked_photo,
    colour_of,
    filled,
    has_alpha,
    is_grey,
    put_planes,
    rgb_planes,
    thumbnail_of,
)
from hazecli.imaging.pixels import Planes, Window, converted
from hazecli.options import PhotoOptions
from hazecli.photo.analysis import Analysis, Observation, Prediction
from hazecli.photo.exposure import exposed
from hazecli.photo.noise import measure_noise
from hazecli.photo.region import region_window
from hazecli.runtime.engine import Engine
from hazecli.runtime.records import StoredModel
from hazecli.tasks import CHOICES

Put = Callable[[Window, Planes], None]


class PhotoRestorer(ABC):
    """A loaded photo model. One instance serves any number of photos, from any number of threads."""

    thumbnail_side: int

    def __init__(self, model: StoredModel, engine: Engine) -> None:
        self.model, self.engine = model, engine

    @abstractmethod
    def check_options(self, options: PhotoOptions) -> None:
        """Raises UsageError for what this model cannot do."""

    @abstractmethod
    def predict(self, seen: Observation, options: PhotoOptions) -> Prediction | None:
        """None if the model has no maps."""

    @abstractmethod
    def decide(self, seen: Observation, options: PhotoOptions, task: str, maps: np.ndarray | None) -> Analysis:
        """`maps` are those of the thumbnail."""

    @abstractmethod
    def restore(self, picture: np.ndarray, analysis: Analysis, put: Put) -> None:
        """Hands every window of `picture` (H, W, C) to `put`, with its restored planes."""

    def read(self, image: np.ndarray, options: PhotoOptions, turns: int = 0) -> Observation:
        """`turns` quarter turns to the left make `image` upright."""
        photo = checked_photo(image)
        picture = picture_window(photo)
        judged = region_window(options.region, photo.shape, turns, picture) if options.region else picture
        thumbnail = thumbnail_of(photo[judged], self.thumbnail_side)
        if (void := void_in(thumbnail)) is not None:
            thumbnail = filled(thumbnail, np.float32(1) - void)
        noise = measure_noise(photo[judged], thumbnail) if options.denoising != 0 else None
        return Observation(picture, judged, thumbnail, void is not None, noise, turns)

    def analyse(self, image: np.ndarray, options: PhotoOptions) -> Analysis:
        return self.analyse_observation(self.read(image, options), options)

    def analyse_observation(self, seen: Observation, options: PhotoOptions) -> Analysis:
        self.check_options(options)
        task = options.task
        if task == "denoise" or (prediction := self.predict(seen, options)) is None:
            return self.decide(seen, options, task, None)
        task = CHOICES[prediction.probabilities.argmax()] if task == "auto" else task
        analysis = self.decide(seen, options, task, prediction.maps_for(task))
        return analysis.chosen(options.task, prediction.probabilities)

    def render(
        self, image: np.ndarray, analysis: Analysis, strength: float = 1.0, dtype: DTypeLike | None = None
    ) -> np.ndarray:
        """The restored photo, in the shape of `image`, and of its type unless `dtype` gives another."""
        photo, dtype = np.atleast_3d(image), np.dtype(dtype or image.dtype)
        if analysis.changes_nothing or strength == 0:
            return converted(image, dtype).copy()
        picture = photo[analysis.picture]
        grey = is_grey(picture)
        keeps_some = has_alpha(photo) or analysis.void or picture.shape != photo.shape
        result = np.array(converted(photo, dtype), order="C") if keeps_some else np.empty(photo.shape, dtype)

        def put(window: Window, planes: Planes) -> None:
            if grey:
                planes = planes.mean(0)[None][[0, 0, 0]]
            if analysis.exposure:
                planes = exposed(planes, analysis.exposure)
            if strength != 1:
                before = self.planes_of(picture[window])
                planes = before + strength * (planes.clip(0, 1) - before)
            target, kept = result[analysis.picture][window], without_data(picture[window], analysis.void)
            if kept is None or not kept.any():
                return put_planes(target, planes, self.engine.download)
            put_planes(restored := np.empty_like(target), planes, self.engine.download)
            np.copyto(colour_of(target), colour_of(restored), where=~kept[..., None])

        self.restore(picture, analysis, put)
        return result.reshape(image.shape)

    def planes_of(self, piece: np.ndarray) -> Planes:
        return rgb_planes(piece, self.engine.upload)
