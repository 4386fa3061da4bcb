"""Restoring and encoding a photo."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hazecli.batch.handlers.base import Context
from hazecli.files.image.decode import single_page
from hazecli.files.image.encode import encode_photo, output_format, output_type
from hazecli.files.picture import Picture, as_stored
from hazecli.imaging.colour_space import SRGB
from hazecli.inputs.scan import Input, stem_of
from hazecli.options import BatchOptions
from hazecli.photo.analysis import Analysis


def photo_name(item: Input, options: BatchOptions) -> str:
    """The input's name, with another suffix if the output has another format."""
    if options.save.format:
        return f"{stem_of(item)}.{options.save.format}"
    if item.format and (format := output_format(item.format, options.save)) is not item.format:
        return f"{stem_of(item)}.{format.suffixes[0]}"
    return item.name


class PhotoHandler:
    pipeline, kind = "photo", "photo"

    def __init__(self, context: Context, picture: Picture) -> None:
        self.context, self.picture, self.names = context, picture, [photo_name(context.item, context.options)]

    def analyse(self) -> tuple[np.ndarray, Analysis]:
        """The upright pixels (H, W, C), and what is to be done to them."""
        context, outcome, analysis = self.context, self.context.outcome, self.context.analysis
        with outcome.timing("decode"):
            pixels = single_page(self.picture)
        if self.picture.space is SRGB and not self.picture.bands:  # a turned photo is then in memory only once
            self.picture = replace(self.picture, pixels=as_stored(pixels, self.picture.orientation))
        if not isinstance(analysis, Analysis):
            with outcome.timing("inference"):
                analysis = context.models.photo.analyse(pixels, context.options.photo)
        outcome.task, outcome.megapixels = analysis.task, pixels.shape[0] * pixels.shape[1] / 1e6
        outcome.confidence = analysis.confidence
        return pixels, analysis

    def describe(self) -> None:
        self.analyse()

    def restore(self, targets: list[Path]) -> None:
        pixels, analysis = self.analyse()
        context, picture, outcome = self.context, self.picture, self.context.outcome
        choices, save, notes = context.options.photo, context.options.save, list(picture.notes)
        dtype = output_type(picture, save, notes)
        same_format = output_format(picture.format, save) is picture.format and dtype == picture.pixels.dtype
        if (analysis.changes_nothing or choices.strength == 0) and same_format and not (save.strip or save.quality):
            targets[0].write_bytes(context.item.path.read_bytes())  # encoding again would only lose
            return
        with outcome.timing("inference"):
            restored = context.models.photo.render(pixels, analysis, choices.strength, dtype)
        del pixels  # encoding needs the memory
        targets[0].write_bytes(encode_photo(restored, picture, save, notes))
        outcome.notes += notes
