"""Restoring a polarization frame, and encoding its picture, maps and preview."""

from pathlib import Path

from hazecli.batch.handlers.base import Context
from hazecli.files import formats
from hazecli.files.image.encode import encode_plain
from hazecli.inputs.scan import Input, stem_of
from hazecli.options import BatchOptions
from hazecli.options.polar import OUTPUT_ENDINGS
from hazecli.polar.frame import Frame
from hazecli.polar.outputs import output_description, output_image
from hazecli.polar.restorer import PolarAnalysis
from hazecli.polar.result import PolarResult


def frame_names(item: Input, options: BatchOptions) -> list[str]:
    return [stem_of(item) + OUTPUT_ENDINGS[name] for name in options.polar.outputs]


def write_output(target: Path, name: str, frame: Frame, result: PolarResult) -> None:
    from hazecli.files.image.maps import write_map

    image = output_image(name, frame, result)
    if name == "picture":  # its low bytes are noise, so deflating takes ten times as long to save a fifth
        target.write_bytes(encode_plain(image, formats.PNG, compressed=False))
    elif name == "preview":
        target.write_bytes(encode_plain(image, formats.JPEG))
    else:
        write_map(target, image, pages=name == "angles", description=output_description(name, result))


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
        outcome.dehazed = result.dehazed
        if dehaze:
            outcome.found = f"{outcome.found}; {'fog removed' if result.dehazed else 'no fog found'}"
        for target, name in zip(targets, context.options.polar.outputs, strict=True):
            write_output(target, name, self.frame, result)
