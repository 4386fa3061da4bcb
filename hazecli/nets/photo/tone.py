"""The fixed-size half of the bundled photo model: MKoIE reads a thumbnail and predicts the maps of `curve`."""

from collections.abc import Sequence
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.layers import perceptron
from hazecli.nets.photo.curve import MAPS, bounded, luma
from hazecli.nets.photo.mkoie import Dimensions, MKoIE
from hazecli.nets.photo.mobilenet import TAP_WIDTHS, MobileNet
from hazecli.nets.photo.statistics import (
    CELL,
    CELL_FEATURES,
    PHOTO_FEATURES,
    area_ceiling,
    colourfulness,
    describe,
    without_small_lights,
)
from hazecli.tasks import CHOICES, TASKS


class Recognizer(nn.Module):
    """Tells the encoder's two smaller levels what the photo shows, since haze and darkness are relative to that."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.mobilenet = MobileNet()
        self.projections = nn.ModuleList(
            map(partial(nn.Conv2d, kernel_size=1), TAP_WIDTHS, (*widths[1:], widths[-1]), strict=True)
        )
        self.gist = perceptron(TAP_WIDTHS[-1], widths[-1])
        for layer in (*self.projections, self.gist[-1]):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    def forward(self, thumbnail: Tensor, levels: list[Tensor]) -> list[Tensor]:
        lifted = (thumbnail - thumbnail.amin((1, 2, 3), True) + 0.04).sqrt()
        centred = lifted - lifted.mean((1, 2, 3), True)
        taps = [0.3 * x for x in self.mobilenet(centred / (1.25 * centred.abs().mean((1, 2, 3), True) + 0.005))]
        fine, middle, coarse = (layer(x) for layer, x in zip(self.projections, taps, strict=True))
        coarse = F.interpolate(coarse + self.gist(taps[-1].mean((2, 3), True)), scale_factor=2, mode="bilinear")
        return [levels[0], levels[1] + fine, levels[2] + middle + coarse]


class ToneNet(nn.Module):
    """A thumbnail (N, 3, S, S) gives maps (N, MAPS, S/4, S/4) for `apply_maps`, and logits over `CHOICES`."""

    def __init__(self, dimensions: Dimensions, recognizing: bool = False, protected: bool = False) -> None:
        super().__init__()
        self.protected = protected
        outer, inner = dimensions.widths[0], dimensions.widths[-1]
        self.stem = nn.Conv2d(CELL_FEATURES, outer, 1)
        self.photo_stem = perceptron(PHOTO_FEATURES, outer)
        self.mkoie = MKoIE(dimensions)
        self.context = perceptron(2 * inner + PHOTO_FEATURES, inner + MAPS)
        self.chooser = perceptron(2 * inner + PHOTO_FEATURES, len(CHOICES))
        self.head = nn.Conv2d(outer, MAPS, 1)
        nn.init.zeros_(self.head.weight)
        self.recognizer = Recognizer(dimensions.widths) if recognizing else None

    def forward(self, thumbnail: Tensor, tasks: Sequence[int] | None = None) -> tuple[Tensor, Tensor]:
        """`tasks` is as in `MKoIE.route`. Without it, one thumbnail gives the maps of all three tasks."""
        ceiling, tint = None, None
        if self.protected:
            ceiling = area_ceiling(thumbnail)
            thumbnail = without_small_lights(thumbnail, ceiling)
            tint = colourfulness(thumbnail)
        cells, photo = describe(thumbnail, ceiling)
        levels = self.mkoie.encoder(self.stem(cells) + self.photo_stem(photo))
        levels = self.recognizer(thumbnail, levels) if self.recognizer else levels
        choice = self.chooser(pooled(levels[-1], photo)).flatten(1)
        if tasks is None:
            tasks = range(len(TASKS))
            photo, *levels = (x.expand(len(TASKS), -1, -1, -1) for x in (photo, *levels))
        routed = self.mkoie.route(levels[-1], tasks)
        context, shared = self.context(pooled(routed, photo)).split([routed.shape[1], MAPS], 1)
        raw = 0.1 * self.head(self.mkoie.decoder(routed + context, levels)) + 0.3 * shared
        return bounded(raw.float(), luma(F.avg_pool2d(thumbnail, CELL)), tint), choice


def pooled(features: Tensor, photo: Tensor) -> Tensor:
    return torch.cat([features.mean((2, 3), True), 0.3 * features.amax((2, 3), True), photo], 1)
