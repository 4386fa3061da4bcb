"""The fixed-size half of the bundled photo model: MKoIE reads a small copy and predicts maps that invert Eq. 1."""

from collections.abc import Sequence
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from hazecli.nets.photo.mkoie import Layout, MKoIE
from hazecli.nets.photo.mobilenet import TAP_WIDTHS, MobileNet
from hazecli.tasks import CHOICES, TASKS

CELL = 4  # pixels of the copy to one cell of the maps
MAP_SIZES = (3, 3, 1, 1, 1, 1, 1)  # airlight, gain, clearing, its slope, exponent - 1, shoulder, saturation
MAPS = sum(MAP_SIZES)
CELL_FEATURES, PHOTO_FEATURES = 37, 16
BLACK = 0.006  # keeps the power of a black pixel finite
HIDDEN = 128


def luma(image: Tensor) -> Tensor:
    red, green, blue = image.split(1, 1)
    return (red + green + blue) * (1 / 3)


def describe(copy: Tensor) -> tuple[Tensor, Tensor]:
    """Fixed statistics of each cell and of the whole photo, scaled to about 1.

    Haze shows in a cell's minimum and contrast, and exposure in logarithms. A network can learn these, but slowly.
    """
    mean, least, most = F.avg_pool2d(copy, CELL), -F.max_pool2d(-copy, CELL), F.max_pool2d(copy, CELL)
    level, floor, ceiling = mean.mean((2, 3), True), least.amin((2, 3), True), most.amax((2, 3), True)
    grey = F.pixel_unshuffle(luma(copy), CELL)
    spread = (grey - luma(level)).abs().mean((1, 2, 3), True) + 0.005
    texture = grey - luma(mean)
    contrast = texture.abs().mean(1, True) + 0.001
    height = torch.linspace(-1, 1, mean.shape[2], device=copy.device)[:, None].expand_as(contrast)

    def log(x: Tensor) -> Tensor:
        return torch.log(x + 0.004) * 0.7 + 1

    cells = [4 * mean - 2, 4 * least - 2, 4 * most - 2, log(mean), (mean - level) / spread * 0.6]
    cells += [(least - floor) / spread * 0.5 - 1, texture / (contrast + 0.2 * spread) * 0.4]
    cells += [log(contrast) + 1.5, log(least.amin(1, True)), height]
    photo = [4 * level - 2, log(level), 4 * floor - 1, 4 * ceiling - 3, log(spread) + 0.5]
    photo += [log(contrast.mean((2, 3), True)) + 1.5, log(luma(ceiling)), log(luma(floor)) + 1]
    return torch.cat(cells, 1), torch.cat(photo, 1)


def perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, HIDDEN, 1), nn.SiLU(), nn.Conv2d(HIDDEN, outputs, 1))


class Recognizer(nn.Module):
    """Tells the encoder's two smaller levels what the photo shows, since haze and darkness are relative to that."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.mobilenet = MobileNet()
        self.projections = nn.ModuleList(map(partial(nn.Conv2d, kernel_size=1), TAP_WIDTHS, (*widths[1:], widths[-1])))
        self.gist = perceptron(TAP_WIDTHS[-1], widths[-1])
        for layer in (*self.projections, self.gist[-1]):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)

    def forward(self, copy: Tensor, levels: list[Tensor]) -> list[Tensor]:
        lifted = (copy - copy.amin((1, 2, 3), True) + 0.04).sqrt()
        centred = lifted - lifted.mean((1, 2, 3), True)
        taps = [0.3 * x for x in self.mobilenet(centred / (1.25 * centred.abs().mean((1, 2, 3), True) + 0.005))]
        fine, middle, coarse = (layer(x) for layer, x in zip(self.projections, taps, strict=True))
        coarse = F.interpolate(coarse + self.gist(taps[-1].mean((2, 3), True)), scale_factor=2, mode="bilinear")
        return [levels[0], levels[1] + fine, levels[2] + middle + coarse]


class ToneNet(nn.Module):
    """A square copy (N, 3, S, S) gives maps (N, MAPS, S/4, S/4) for `apply_maps`, and logits over `CHOICES`."""

    def __init__(self, layout: Layout, recognizing: bool = False) -> None:
        super().__init__()
        outer, inner = layout.widths[0], layout.widths[-1]
        self.stem = nn.Conv2d(CELL_FEATURES, outer, 1)
        self.photo_stem = perceptron(PHOTO_FEATURES, outer)
        self.mkoie = MKoIE(layout)
        self.context = perceptron(2 * inner + PHOTO_FEATURES, inner + MAPS)
        self.chooser = perceptron(2 * inner + PHOTO_FEATURES, len(CHOICES))
        self.head = nn.Conv2d(outer, MAPS, 1)
        nn.init.zeros_(self.head.weight)
        self.recognizer = Recognizer(layout.widths) if recognizing else None

    def forward(self, copy: Tensor, tasks: Sequence[int] | None = None) -> tuple[Tensor, Tensor]:
        """`tasks` is as in `MKoIE.route`. Without it, one copy gives the maps of all three tasks."""
        cells, photo = describe(copy)
        levels = self.mkoie.encoder(self.stem(cells) + self.photo_stem(photo))
        levels = self.recognizer(copy, levels) if self.recognizer else levels
        choice = self.chooser(pooled(levels[-1], photo)).flatten(1)
        if tasks is None:
            tasks = range(len(TASKS))
            photo, *levels = (x.expand(len(TASKS), -1, -1, -1) for x in (photo, *levels))
        routed = self.mkoie.route(levels[-1], tasks)
        context, shared = self.context(pooled(routed, photo)).split([routed.shape[1], MAPS], 1)
        raw = 0.1 * self.head(self.mkoie.decoder(routed + context, levels)) + 0.3 * shared
        return bounded(raw, luma(F.avg_pool2d(copy, CELL))), choice


def pooled(features: Tensor, photo: Tensor) -> Tensor:
    return torch.cat([features.mean((2, 3), True), 0.3 * features.amax((2, 3), True), photo], 1)


def bounded(raw: Tensor, brightness: Tensor) -> Tensor:
    """Network outputs as maps in their physical ranges; zeros change nothing."""
    airlight, gain, clearing, slope, exponent, shoulder, saturation = raw.split(MAP_SIZES, 1)

    def factor(x: Tensor, limit: float) -> Tensor:
        return torch.exp(limit * torch.tanh(x / limit))

    clearing = factor(2 * clearing, 3)
    slope = 2 * clearing * torch.tanh(slope)
    grey_airlight, grey_gain = luma(airlight), luma(gain)
    airlight = 1.2 * torch.sigmoid(0.5 + 0.5 * airlight + 2 * grey_airlight)
    gain = factor(0.5 * gain + grey_gain, 3)
    curve = [factor(exponent, 1.5) - 1, factor(2 * shoulder, 4) - 1, factor(saturation, 1.2)]
    return torch.cat([airlight, gain, clearing - slope * brightness, slope, *curve], 1)


def enlarge(maps: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """Interpolate maps (N, C, h, w) with the weights `rows` (N, H, h) and `columns` (N, W, w)."""
    return rows[:, None] @ (maps @ columns.mT[:, None])


def apply_maps(image: Tensor, maps: Tensor) -> Tensor:
    """Invert Eq. 1 at each pixel: take the airlight out, then undo the illumination. The result is not clipped.

    The clearing (1/t) and the illumination both depend on the pixel's own brightness, so they follow edges that the
    maps are too coarse to hold.
    """
    airlight, gain, clearing, slope, exponent, shoulder, saturation = maps.split(MAP_SIZES, 1)
    clear = (image - airlight) * (clearing + slope * luma(image)).clamp(min=0.3) + airlight
    grey = luma(clear)
    light = grey.clamp(0, 1)
    lift = torch.exp(exponent * torch.log(light + BLACK))
    lift = lift * (1 + shoulder) / (1 + shoulder * (lift * light).clamp(max=1))
    return (clear * (saturation * lift) + grey * (1 - saturation) * lift) * gain
