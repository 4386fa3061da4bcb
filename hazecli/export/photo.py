"""The photo pipeline as a graph: `image` in and `restored` out, both uint8 RGB of shape (1, H, W, 3)."""

from dataclasses import replace

import numpy as np

from hazecli.errors import UsageError
from hazecli.export.builder import Builder
from hazecli.export.engine import TracingEngine
from hazecli.imaging.channels import thumbnail_of
from hazecli.imaging.pixels import Planes
from hazecli.options import PhotoOptions
from hazecli.photo.analysis import Observation
from hazecli.photo.bundled import BundledRestorer
from hazecli.photo.models import find_photo_model, restorer_for
from hazecli.photo.noise import measure_noise


def trace_photo(options: PhotoOptions, width: int, height: int) -> Builder:
    """The whole image is taken for the picture: a graph of fixed shapes cannot cut bars off."""
    if options != PhotoOptions(options.task, options.model, denoise=options.denoise) or options.task == "auto":
        raise UsageError("a graph is for one named task, and takes no option but the model and the denoising")
    engine = TracingEngine(find_photo_model(options.model))
    restorer = restorer_for(engine.model, engine)
    if isinstance(restorer, BundledRestorer):
        restorer.tiling = replace(restorer.tiling, side=max(width, height))
    image, whole = engine.input("image", np.uint8, (1, height, width, 3))[0], (slice(0, height), slice(0, width))
    thumbnail = thumbnail_of(image, restorer.thumbnail_side)
    noise = measure_noise(image, thumbnail) if options.denoising != 0 else None
    analysis = restorer.analyse_observation(Observation(whole, whole, thumbnail, False, noise, 0), options)

    def put(_: object, planes: Planes) -> None:
        engine.output("restored", engine.download(planes, np.uint8)[None])

    restorer.restore(image, analysis, put)
    return engine.builder
