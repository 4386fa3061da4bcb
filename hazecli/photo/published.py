"""Restoring with an MKoIE of the published layout, which takes the whole photo at once."""

import numpy as np

from hazecli.errors import HazeError, UsageError
from hazecli.options import PhotoOptions
from hazecli.photo.analysis import Analysis, Observation
from hazecli.photo.restorer import PhotoRestorer, Put
from hazecli.tasks import TASKS

ATTENTION_BYTES = 2**31  # the most that one attention matrix may take


def check_attention_fits(height: int, width: int) -> None:
    """The network attends over all places at a quarter of the size; tiles would differ in exposure."""
    needed = 4 * (-(-height // 8) * -(-width // 8) * 4) ** 2
    if needed > ATTENTION_BYTES:
        most = 16 * (ATTENTION_BYTES / 4) ** 0.5 / 1e6
        raise HazeError(
            f"the published layout needs {needed / 1e9:.1f} GB for one attention matrix at {width}x{height}; "
            f"it takes up to {most:.2f} megapixels, and the default model any size"
        )


class PublishedRestorer(PhotoRestorer):
    thumbnail_side = 128  # only to find areas with no data, and cuts

    def check_options(self, options: PhotoOptions) -> None:
        if options.task == "auto":
            raise UsageError("a model of the published layout cannot choose the task: give --task id, llie or nhie")
        if options.task not in TASKS or options.denoise is not None or options.region:
            raise UsageError("a model of the published layout has no separate denoiser, and judges by no region")

    def predict(self, seen: Observation, options: PhotoOptions) -> None:
        return None

    def decide(self, seen: Observation, options: PhotoOptions, task: str, maps: np.ndarray | None) -> Analysis:
        check_attention_fits(*(part.stop - part.start for part in seen.picture))
        return Analysis(task, exposure=options.exposure, picture=seen.picture, void=seen.void)

    def restore(self, picture: np.ndarray, analysis: Analysis, put: Put) -> None:
        whole = slice(0, picture.shape[0]), slice(0, picture.shape[1])
        piece, inner = self.model.tiling(analysis.task, max(picture.shape)).cut(picture, whole)
        with self.engine.working():
            put(whole, self.engine.apply(analysis.task, self.planes_of(piece))[:, *inner])
