"""Restoring a polarization frame, and encoding its picture, maps and preview."""

from pathlib import Path

from hazecli.batch.handlers.base import Context
from hazecli.files import formats
from hazecli.files.image.encode import encode_plain
from hazecli.inputs.scan import Input, stem_of
from hazecli.options import BatchOptions
from hazecli.polar.frame import Frame
from hazecli.polar.preview import preview
from hazecli.polar.restorer import PolarAnalysis, PolarResult

FRAME_ENDINGS = (".png", "_s0.tif", "_dolp.tif", "_aop.tif", "_preview.jpg")


def frame_names(item: Input, options: BatchOptions) -> list[str]:
    return [stem_of(item) + ending for ending in FRAME_ENDINGS]


def encode_frame(frame: Frame, result: PolarResult) -> list[bytes]:
    """In the order of `frame_names`."""
    from hazecli.files.image.maps import encode_map

    maps = [encode_map(plane) for plane in (result.s0, result.dolp, result.aop)]
    return [encode_plain(result.picture, formats.PNG), *maps, encode_plain(preview(frame, result), formats.JPEG)]


class FrameHandler:
    pipeline = "dofp"

    def __init__(self, context: Context, frame: Frame) -> None:
        self.context, self.frame = context, frame
        self.kind, self.names = frame.kind, frame_names(context.item, context.options)

    def describe(self) -> None:
        outcome, frame = self.context.outcome, self.frame
        outcome.task = "polar" if self.context.options.polar.dehaze else "polar-no-dehaze"
        outcome.found, outcome.megapixels = frame.description, frame.size[0] * frame.size[1] / 1e6

    def restore(self, targets: list[Path]) -> None:
        self.describe()
        context, outcome, dehaze = self.context, self.context.outcome, self.context.options.polar.dehaze
        analysis = context.analysis if isinstance(context.analysis, PolarAnalysis) else None
        with outcome.timing("inference"):
            result = context.models.polar(self.frame, dehaze, analysis)
        if dehaze and not result.dehazed:
            outcome.found = f"{outcome.found}; no fog found"
        for target, content in zip(targets, encode_frame(self.frame, result), strict=True):
            target.write_bytes(content)
